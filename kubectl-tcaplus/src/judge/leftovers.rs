//! Says what becomes of each old schema that nothing carries on.

use std::collections::HashSet;

use tcaplus_api::DeletionPolicy;
use tcaplus_planner::{Guard, Record};
use tcaplus_schema::{Schema, Verdict};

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
    report::{Approval, Comparison, Section, Standing, Subject},
};

const GONE: &str = "it is only in the old version";

pub fn report<'a>(sections: &mut Sections<'a>, leftovers: &[Leftover<'a>], new: &[Checked]) {
    if leftovers.is_empty() {
        return;
    }
    let mut digests = HashSet::new();
    let distinct = new.iter().filter(|new| digests.insert(new.input.digest()));
    let still_declared: HashSet<&str> = distinct.flat_map(Checked::table_names).collect();

    for Leftover { old, tables, departure } in leftovers {
        let subject = match departure {
            Departure::OutsideThePaths => {
                if old.input.resource().is_some() || !tables.is_empty() || old.compiled().is_none() {
                    sections.note(format!("{} is gone too, but lies outside the paths", old.input.title));
                }
                continue;
            }
            Departure::PassedOver => warned(old, format!("{GONE}, and none of the new files are its own")),
            Departure::Dropped if old.input.target().is_some_and(Target::recycles) => recycled(old),
            Departure::Dropped if old.input.resource().is_some() => retained(old),
            Departure::Dropped if old.input.declared().is_some() => {
                config_map(old, tables.iter().filter(|table| !still_declared.contains(*table)))
            }
            Departure::Dropped => {
                files(sections, old, tables);
                continue;
            }
        };
        sections.add_dropped(subject);
    }
}

/// For a folder that is still there, with nothing left in it.
pub fn emptied<'a>(sections: &mut Sections<'a>, old: &'a Checked) {
    if old.compiled().is_some() {
        files(sections, old, &Vec::from_iter(old.table_names()));
    }
}

/// Plain files belong to a resource that is not in sight, and that loses their tables.
fn files<'a>(sections: &mut Sections<'a>, old: &'a Checked, tables: &[&str]) {
    let Some(compiled) = old.compiled() else {
        let findings =
            vec![Finding::error(format!("{GONE}, which does not compile, so its tables are not known"))];
        return sections.add_alone(section_of(old), Subject { findings, ..subject_of(old) });
    };
    if !tables.is_empty() {
        let record =
            Record::starting_from(Schema::gather(tables.iter().map(|table| (&compiled.schema, *table))));
        let mut section = Section::default();
        let comparison = guard::show(&Guard::default().judge_deletion(&record), &[old], &mut section);
        sections.add_alone(section, Subject { comparison, ..subject_of(old) });
    }
}

/// Only the old version can hold the approval, since the new one has no resource.
fn recycled(old: &Checked) -> Subject<'_> {
    let (Some(compiled), Some(resource)) = (old.compiled(), old.input.resource()) else {
        let reason = format!("{GONE}, and its tables are not known; give its files too");
        return Subject { comparison: Comparison::Impossible(reason), ..subject_of(old) };
    };
    let record = Record::starting_from(compiled.schema.clone());
    let ruling = resource.guard.judge_deletion(&record);
    let Some(id) = ruling.id.clone() else {
        return warned(old, format!("{GONE}; its files declare no table"));
    };
    if ruling.is_approved() {
        let message = |tables| format!("the resource is deleted, and moves {tables} to the recycle bin");
        let comparison =
            Comparison::Made(Verdict::NeedsApproval, Some(Approval { id, standing: Standing::Given }));
        return Subject {
            changes: vec![guard::deletion(&record, message, old.input.place())],
            comparison,
            ..subject_of(old)
        };
    }
    let tables = list(old.table_names());
    let fate = match old.input.target().map(|target| target.deletion_policy) {
        Some(DeletionPolicy::Ephemeral) => {
            format!(
                "under Ephemeral a prune moves to the recycle bin, unasked, those of its tables that it created: {tables}"
            )
        }
        _ => format!(
            "its deletion is not approved, so its tables stay live and billed: {tables}; to move them to the recycle \
             bin, first deploy it with spec.approvedPlan: {id}"
        ),
    };
    warned(old, format!("{GONE}; {fate}"))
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
