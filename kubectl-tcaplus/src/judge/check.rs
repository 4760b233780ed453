//! What is wrong with one version, apart from its files: pins, and resources that get in each other's way.

use std::collections::{HashMap, HashSet};

use kubectl_tcaplus::manifest::Owner;
use tcaplus_planner::{check_pin, check_table_count};

use super::sections::{Identity, Sections, section_of, subject_of};
use crate::{
    compile::Checked,
    console::list,
    finding::{Finding, Line, Place},
    input::Target,
    report::{Command, Report, Subject},
};

pub fn check(schemas: &[Checked]) -> Report<'_> {
    let mut sections = Sections::default();
    for (checked, subject) in schemas.iter().zip(subjects(schemas)) {
        let section = sections.find((Identity::of(checked), None, 0), || section_of(checked));
        sections.add(section, subject);
    }
    sections.finish(Command::Check)
}

/// One for each schema, in order.
pub fn subjects(schemas: &[Checked]) -> impl Iterator<Item = Subject<'_>> {
    let (mut groups, stand_in) = (HashMap::new(), stand_in(schemas));
    schemas.iter().map(move |checked| {
        let mut findings = checked.input.findings.clone();
        let files = stand_in.filter(|_| checked.sources().is_none()).unwrap_or(checked);
        findings.extend(wrong_pin(checked, files).map(Finding::error));
        if let Some(target) = checked.input.target() {
            let group = groups
                .entry(&target.group)
                .or_insert_with(|| Group { first: (checked, files), owners: HashMap::new() });
            findings.extend(group.conflict(checked, files, target));
            findings.extend(capacity_of_nothing(checked, target));
            findings.extend(adoption_from_itself(checked, target));
            findings.extend(too_many_tables(files));
        }
        findings.extend(rebuild_of_nothing(checked, files));
        findings.shrink_to_fit();
        Subject { findings, ..subject_of(checked) }
    })
}

/// The only schema of plain files, if the manifests lack only one ConfigMap: it is what that is made from.
pub fn stand_in(schemas: &[Checked]) -> Option<&Checked> {
    let mut plain = schemas.iter().filter(|checked| checked.input.declared().is_none());
    let lacking = schemas.iter().filter(|checked| checked.sources().is_none());
    let missing = HashSet::<_>::from_iter(lacking.map(|checked| checked.input.config_map()));
    plain.next().filter(|_| plain.next().is_none() && missing.len() == 1)
}

pub fn wrong_pin(checked: &Checked, files: &Checked) -> Option<String> {
    Some(check_pin(checked.input.declared()?.pin.as_deref(), files.input.digest()?).err()?.message)
}

pub fn too_many_tables(files: &Checked) -> Option<Finding> {
    Some(Finding::error(check_table_count(&files.compiled()?.schema).err()?.message))
}

/// The resources that have one table group.
struct Group<'a> {
    /// The first resource, and its files.
    first: (&'a Checked, &'a Checked),
    /// Who declares each table. It is filled once there is a second resource, which is rare.
    owners: HashMap<&'a str, &'a Checked>,
}

impl<'a> Group<'a> {
    fn conflict(&mut self, checked: &'a Checked, files: &'a Checked, target: &Target) -> Option<Finding> {
        let (first, first_files) = self.first;
        if std::ptr::eq(first, checked) {
            return None;
        }
        if self.owners.is_empty() {
            self.owners.extend(first_files.table_names().map(|table| (table, first)));
        }
        let name = |checked: &'a Checked| checked.input.declared().map(|declared| &declared.owner);
        let (table, other) = files.table_names().find_map(|table| {
            let owner = *self.owners.entry(table).or_insert(checked);
            (name(owner) != name(checked)).then_some((table, owner))
        })?;
        let place = field(checked, target.lines.group[2]);
        for (adopter, old) in [(&checked.input, &other.input), (&other.input, &checked.input)] {
            if adopter.adopts_from(old) && !old.adopts_from(adopter) {
                let message = format!(
                    "{} adopts the tables of {}, which gets TableConflict; delete that one",
                    adopter.title, old.title
                );
                return Some(Finding::warning(message).at(place));
            }
        }
        let message = format!(
            "{} and {} both declare table {table} in table group {}; one of them would get TableConflict",
            other.input.title, checked.input.title, target.group[2]
        );
        Some(Finding::error(message).at(place))
    }
}

fn capacity_of_nothing(checked: &Checked, target: &Target) -> Option<Finding> {
    checked.compiled()?;
    let table = target.capacity.tables.keys().find(|table| !checked.declares(table))?;
    let message = format!("spec.target.capacity.tables names {table:.80}, which is no table of these files");
    Some(Finding::warning(message).at(field(checked, target.lines.capacity)))
}

fn rebuild_of_nothing(checked: &Checked, files: &Checked) -> Option<Finding> {
    let resource = files.compiled().and(checked.input.resource())?;
    let unknown = list(resource.guard.rebuild.iter().filter(|table| !files.declares(table)));
    let message = format!("spec.rebuild names what is no table of these files: {unknown:.400}");
    (!unknown.is_empty()).then(|| Finding::warning(message).at(field(checked, resource.rebuild_line)))
}

fn adoption_from_itself(checked: &Checked, target: &Target) -> Option<Finding> {
    let ((namespace, name), Owner::Tcaplus(own)) = (target.predecessor()?, &checked.input.resource()?.owner)
    else {
        return None;
    };
    let message = "spec.target.adoptFrom names this resource itself, and has no effect";
    (own.name == name && own.namespace.as_deref() == Some(namespace))
        .then(|| Finding::warning(message).at(field(checked, target.lines.adopt_from)))
}

/// A line of a resource's manifest.
pub fn field(checked: &Checked, number: usize) -> Place {
    Place::Manifest(Line { number, ..checked.input.place().line().clone() })
}
