//! Says what becomes of each old schema that nothing carries on.

use std::collections::HashSet;

use tcaplus_api::DeletionPolicy;
use tcaplus_planner::{Clearance, Guard, Record};
use tcaplus_schema::Verdict;

use super::{
    guard,
    sections::{Sections, section_of, subject_of},
};
use crate::{
    compile::Checked,
    console::list,
    finding::Finding,
    input::Declared,
    memory::Known,
    report::{Approval, Comparison, Section, Standing, Subject},
};

const GONE: &str = "it is only in the old version";

pub fn report<'a, 'k>(
    sections: &mut Sections<'a>,
    left: impl Iterator<Item = (&'a Checked, &'k Known)>,
    new: &[Checked],
) {
    let mut digests = HashSet::new();
    let distinct = new.iter().filter(|new| digests.insert(new.input.digest()));
    let still_declared: HashSet<&str> = distinct.flat_map(Checked::table_names).collect();
    for (old, known) in left {
        if let Some(declared) = old.input.resource() {
            let Some(mut subject) = resource(old, declared, known.record.as_deref()) else { continue };
            if declared.is_suspended && !subject.changes.is_empty() {
                let message =
                    "it is suspended, so its deletion waits until spec.suspend is unset in the cluster";
                subject.findings.push(Finding::warning(message));
            }
            sections.add_dropped(subject);
        } else if old.input.declared().is_none() {
            match new.iter().find(|new| new.input.stand_in() == Some(old.input.path())) {
                Some(new) => stand_in(sections, old, new),
                None => files(sections, old),
            }
        } else {
            // Its resource is not in sight. That now lacks its ConfigMap, or has one without these tables.
            sections.add_dropped(
                match list(old.table_names().filter(|table| !still_declared.contains(table))) {
                    lost if lost.is_empty() => warned(old, GONE.to_owned()),
                    lost => Subject {
                        comparison: Comparison::Made(Verdict::NeedsApproval, None),
                        ..warned(old, format!("{GONE}, and nothing declares its tables any more: {lost}"))
                    },
                },
            );
        }
    }
}

/// Plain files belong to a resource that is not in sight, and that loses their tables.
pub fn files<'a>(sections: &mut Sections<'a>, old: &'a Checked) {
    match old.compiled() {
        Some(_) if old.tables().is_empty() => {}
        Some(compiled) => {
            let ruling = Guard::default().judge_deletion(&Record::starting_from(compiled.schema.clone()));
            let mut section = Section::default();
            let comparison = guard::show(&ruling, &[old], &mut section);
            sections.add_alone(section, Subject { comparison, ..subject_of(old) });
        }
        None => {
            let findings =
                vec![Finding::error(format!("{GONE}, which does not compile, so its tables are not known"))];
            sections.add_alone(section_of(old), Subject { findings, ..subject_of(old) });
        }
    }
}

/// A folder that has come to stand for a ConfigMap has not gone, and is judged as it was before.
fn stand_in<'a>(sections: &mut Sections<'a>, old: &'a Checked, new: &Checked) {
    let Some((was, is)) = old.compiled().zip(new.compiled()) else { return };
    let ruling = Guard::default().judge(&Record::starting_from(was.schema.clone()), is);
    if ruling.clearance == Clearance::Held {
        let mut section = Section::default();
        let comparison = guard::show(&ruling, &[old], &mut section);
        sections.add_alone(section, Subject { comparison, ..subject_of(old) });
    }
}

/// Only the old version can hold the approval, since the new one has no resource. `None` if another has taken all.
fn resource<'a>(old: &'a Checked, declared: &Declared, record: Option<&Record>) -> Option<Subject<'a>> {
    let Some(target) = &declared.target else {
        return Some(warned(old, format!("{GONE}; it has no target, so no table is deleted")));
    };
    let tables = record.map(|record| list(record.in_force().tables().iter().map(|table| table.name())));
    let ruling = record.map(|record| declared.guard.judge_deletion(record));
    let fate = match (target.deletion_policy, record.zip(ruling).zip(tables)) {
        (_, Some((_, tables))) if tables.is_empty() && !old.tables().is_empty() => return None,
        (_, Some((_, tables))) if tables.is_empty() => "it has no table".into(),
        (DeletionPolicy::Retain, _) => {
            "under Retain its tables stay live and marked as its own, so no other resource \
            can take them without spec.target.adoptFrom"
                .into()
        }
        (_, None) => {
            let reason = format!("{GONE}, and its tables are not known; give its files too");
            return Some(Subject { comparison: Comparison::Impossible(reason), ..subject_of(old) });
        }
        (_, Some(((record, ruling), _))) if ruling.is_approved() => {
            let message = |tables| format!("the resource is deleted, and moves {tables} to the recycle bin");
            let approval = ruling.id.map(|id| Approval { id, standing: Standing::Given });
            return Some(Subject {
                changes: vec![guard::deletion(record, message, old.input.place())],
                comparison: Comparison::Made(Verdict::NeedsApproval, approval),
                ..subject_of(old)
            });
        }
        (DeletionPolicy::Ephemeral, Some(((record, _), _))) => {
            let message = |tables| {
                format!("a prune moves to the recycle bin those of its tables that it created: {tables}")
            };
            let changes = vec![guard::deletion(record, message, old.input.place())];
            return Some(Subject {
                changes,
                ..warned(old, format!("{GONE}; under Ephemeral that needs no approval"))
            });
        }
        (_, Some(((_, ruling), tables))) => format!(
            "its deletion is not approved, so its tables stay live and billed: {tables}; to move them to the recycle \
             bin, first deploy it with spec.approvedPlan: {}",
            ruling.id.unwrap_or_default()
        ),
    };
    Some(warned(old, format!("{GONE}; {fate}")))
}

fn warned(old: &Checked, message: String) -> Subject<'_> {
    Subject { findings: vec![Finding::warning(message)], comparison: Comparison::Deleted, ..subject_of(old) }
}
