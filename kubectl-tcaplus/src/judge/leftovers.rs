//! Says what becomes of each old schema that nothing carries on.

use std::collections::{HashMap, HashSet};

use tcaplus_planner::{Approvals, Guard};
use tcaplus_schema::{Plan, Schema, Verdict, compare};

use super::{
    guard,
    sections::{Sections, section_of, subject_of},
};
use crate::{
    compile::Checked,
    console::list,
    finding::Finding,
    input::Target,
    pair::{Departure, Leftover},
    report::{Approval, Change, Comparison, Section, Standing, Subject},
};

const GONE: &str = "it is only in the old version";

pub fn report<'a>(sections: &mut Sections<'a>, leftovers: &[Leftover<'a>], new: &[Checked]) {
    if leftovers.is_empty() {
        return;
    }
    let mut digests = HashSet::new();
    let distinct = new.iter().filter(|new| digests.insert(new.input.digest()));
    let still_declared: HashSet<&str> = distinct.flat_map(Checked::table_names).collect();
    let mut ids = HashMap::new();

    for Leftover { old, tables, departure } in leftovers {
        let subject = match departure {
            Departure::OutsideThePaths => {
                if old.input.resource().is_some() || !tables.is_empty() || old.compiled().is_none() {
                    sections.note(format!("{} is gone too, but lies outside the paths", old.input.title));
                }
                continue;
            }
            Departure::PassedOver => warned(old, format!("{GONE}, and none of the new files are its own")),
            Departure::Dropped if old.input.target().is_some_and(Target::recycles) => {
                recycled(old, ids.entry(old.input.digest()).or_insert_with(|| removal(old).id()).clone())
            }
            Departure::Dropped if old.input.resource().is_some() => retained(old),
            Departure::Dropped if old.input.declared().is_some() => {
                config_map(old, tables.iter().filter(|table| !still_declared.contains(*table)))
            }
            Departure::Dropped => {
                files(sections, old, tables);
                continue;
            }
        };
        sections.add_alone(Section::default(), subject);
    }
}

/// For a folder that is still there, with nothing left in it.
pub fn emptied<'a>(sections: &mut Sections<'a>, old: &'a Checked) {
    if old.compiled().is_some() {
        files(sections, old, &Vec::from_iter(old.table_names()));
    }
}

fn removal(old: &Checked) -> Plan {
    old.compiled().map(|old| compare(&old.schema, &Schema::default())).unwrap_or_default()
}

/// Plain files belong to a resource that is not in sight, and that loses their tables.
fn files<'a>(sections: &mut Sections<'a>, old: &'a Checked, tables: &[&str]) {
    if old.compiled().is_none() {
        let findings =
            vec![Finding::error(format!("{GONE}, which does not compile, so its tables are not known"))];
        return sections.add_alone(section_of(old), Subject { findings, ..subject_of(old) });
    }
    let all = removal(old);
    let plan = Plan::from_iter(
        all.changes().iter().filter(|change| tables.binary_search(&&*change.table).is_ok()).cloned(),
    );
    if !plan.changes().is_empty() {
        let mut section = Section::default();
        let comparison = guard::rule(plan, &Guard::default(), &Approvals::default(), &[old], &mut section);
        sections.add_alone(section, Subject { comparison, ..subject_of(old) });
    }
}

/// The operator asks nobody when its resource is deleted, so this is the only place where that is held.
fn recycled<'a>(old: &'a Checked, id: Option<String>) -> Subject<'a> {
    let is_approved = old.input.declared().is_some_and(|declared| declared.guard.approved == id);
    let standing = if is_approved { Standing::Given } else { Standing::WantedBeforeDeletion };
    let comparison = Comparison::Made(Verdict::NeedsApproval, id.map(|id| Approval { id, standing }));
    let tables = match old.compiled() {
        Some(_) if old.tables().is_empty() => return warned(old, format!("{GONE}; it has no table")),
        Some(_) => format!("its tables ({})", list(old.table_names())),
        None => "its tables".to_owned(),
    };
    let change = Change {
        rule: "resource-removed",
        verdict: Verdict::NeedsApproval,
        table: (old.tables().len() == 1).then(|| old.table_names().collect()),
        message: format!(
            "{} is only in the old version and has deletionPolicy Recycle, so a prune moves {tables} to the recycle bin, \
             unless another resource names it in spec.target.adoptFrom",
            old.input.title
        ),
        place: old.input.place(),
    };
    Subject { changes: vec![change], comparison, ..subject_of(old) }
}

fn retained(old: &Checked) -> Subject<'_> {
    let fate = match old.input.target() {
        Some(_) => {
            "under Retain its tables stay live and marked as its own, so no other resource can take them without spec.target.adoptFrom"
        }
        None => "it has no target, so no table is deleted",
    };
    warned(old, format!("{GONE}; {fate}"))
}

/// Its resource is not in sight. That now lacks its ConfigMap, or has one without these tables.
fn config_map<'a, 't>(old: &'a Checked, lost: impl Iterator<Item = &'t &'t str>) -> Subject<'a> {
    match list(lost) {
        lost if lost.is_empty() => warned(old, GONE.to_owned()),
        lost => Subject {
            comparison: Comparison::Made(Verdict::NeedsApproval, None),
            ..warned(old, format!("{GONE}, and nothing declares its tables any more: {lost}"))
        },
    }
}

fn warned(old: &Checked, message: String) -> Subject<'_> {
    Subject { findings: vec![Finding::warning(message)], ..subject_of(old) }
}
