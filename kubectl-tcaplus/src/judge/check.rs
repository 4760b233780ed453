//! What is wrong with one version, apart from its files.

use std::collections::HashMap;

use tcaplus_planner::check_table_count;

use super::{
    fleet,
    sections::{Identity, Sections, section_of, subject_of},
};
use crate::{
    compile::Checked,
    console::list,
    finding::Finding,
    input::adopts_from,
    memory::wrong_pin,
    report::{Command, Report, Subject},
};

pub fn check(schemas: &[Checked]) -> Report<'_> {
    let (mut sections, mut known) = (Sections::default(), HashMap::new());
    for (checked, subject) in schemas.iter().zip(subjects(schemas, None)) {
        let section = *known
            .entry(Identity::of(checked))
            .or_insert_with(|| sections.find(checked, section_of(checked)));
        sections.add(section, subject);
    }
    sections.finish(Command::Check)
}

/// One for each schema, in order.
pub fn subjects<'a>(schemas: &'a [Checked], old: Option<&[Checked]>) -> Vec<Subject<'a>> {
    let mut subjects = Vec::from_iter(schemas.iter().map(|checked| {
        let findings = checked.input.findings.iter().cloned().chain(of_resource(checked)).collect();
        Subject { findings, ..subject_of(checked) }
    }));
    fleet::findings(schemas, old)
        .into_iter()
        .for_each(|(index, finding)| subjects[index].findings.push(finding));
    subjects
}

pub fn too_many_tables(files: &Checked) -> Option<Finding> {
    Some(Finding::error(check_table_count(&files.compiled()?.schema).err()?.message))
}

fn of_resource(checked: &Checked) -> Vec<Finding> {
    let Some(resource) = checked.input.resource() else { return Vec::new() };
    let of_nothing = |field: &str, path, tables: &mut dyn Iterator<Item = &String>| {
        let unknown = list(tables.filter(|table| checked.compiled().is_some() && !checked.declares(table)));
        let message = || format!("{path} names what is no table of these files: {unknown:.400}");
        (!unknown.is_empty()).then(|| Finding::warning(message()).at(resource.place_of(field)))
    };
    let mut findings =
        Vec::from_iter(wrong_pin(checked).map(|it| Finding::error(it).at(resource.place_of("checksum"))));
    findings.extend(of_nothing("rebuild", "spec.rebuild", &mut resource.guard.rebuild.iter()));
    if let Some(target) = &resource.target {
        let mut sized = target.capacity.iter().flat_map(|capacity| capacity.tables.keys());
        findings.extend(of_nothing("capacity", "spec.target.capacity.tables", &mut sized));
        findings.extend(too_many_tables(checked));
        if resource.name().namespace.is_some() && adopts_from(target, resource.name()) {
            let message = "spec.target.adoptFrom names this resource itself, and has no effect";
            findings.push(Finding::warning(message).at(resource.place_of("adoptFrom")));
        }
    }
    findings
}
