//! From the planner's rulings to the lines of a report.

use tcaplus_api::{Servers, Window};
use tcaplus_planner::{Clearance, Guard, Record, Ruling};
use tcaplus_schema::{Rule, Verdict};

use crate::{
    compile::Checked,
    console::list,
    finding::{Finding, Place},
    report::{Approval, Change, Comparison, Delay, KEPT, Section, Standing, Subject},
};

pub const RESOURCE_REMOVED: &str = "resource-removed";

/// Adds a ruling to `section`. Each change is put in the first of `versions` that has its table.
pub fn show(ruling: &Ruling, versions: &[&Checked], section: &mut Section<'_>) -> Comparison {
    let located = |change: &tcaplus_schema::Change, rule, verdict, message| {
        let place = versions
            .iter()
            .find_map(|version| version.sources()?.place(&version.compiled()?.locate(change)?));
        let place = place.unwrap_or_else(|| versions[0].input.place());
        let is_approved = ruling.is_approved() && verdict == Verdict::NeedsApproval;
        Change { rule, verdict, is_approved, table: Some(change.table.clone()), message, place }
    };
    let is_held = ruling.clearance == Clearance::Held;
    for change in ruling.plan.changes() {
        section.changes.push(located(change, change.rule.id(), change.verdict(), change.message.clone()));
    }
    for change in ruling.kept.changes() {
        let (table, lacking) = (&change.table, change.lacking().unwrap_or("it"));
        section.changes.push(
            if is_held && ruling.id.is_some() && change.verdict() == Verdict::NeedsApproval {
                let message = format!("{}; it is kept now, and the approval removes it too", change.message);
                located(change, change.rule.id(), change.verdict(), message)
            } else {
                let message = format!("table {table} is kept, although the files lack {lacking}");
                located(change, KEPT, Verdict::Safe, message)
            },
        );
    }
    if let Some(cause) = &ruling.cannot_keep {
        let message = format!("what the files add does not fit beside what is kept: {cause}");
        section.findings.push(Finding::warning(message));
    }
    let standing = match ruling.clearance {
        Clearance::Safe => {
            section.removal.clone_from(&ruling.id);
            return Comparison::Made(Verdict::Safe, None);
        }
        Clearance::Approved => Standing::Given,
        Clearance::Manual => Standing::Manual,
        Clearance::Held => Standing::Wanted,
    };
    match ruling.id.clone() {
        Some(id) => Comparison::Made(Verdict::NeedsApproval, Some(Approval { id, standing })),
        None => Comparison::Made(Verdict::Incompatible, None),
    }
}

/// For a resource with these `spec.servers` and `spec.windows`.
pub fn delay(ruling: &Ruling, servers: Option<&Servers>, windows: &[Window]) -> Delay {
    // A repair loses nothing that a server reads.
    let is_loss =
        |rule: Rule| rule.verdict() != Verdict::Safe && !matches!(rule, Rule::TableLost | Rule::RecordLost);
    let loses = ruling.is_approved() && ruling.plan.changes().iter().any(|change| is_loss(change.rule));
    Delay { servers: loses && servers.is_some(), window: loses && !windows.is_empty() }
}

/// A resource's own changes are safe or incompatible, so they leave its approval alone or make it moot.
pub fn with_own(comparison: Comparison, own: &[Change]) -> Comparison {
    let is_refused = own.iter().any(|change| change.verdict == Verdict::Incompatible);
    if is_refused { Comparison::Made(Verdict::Incompatible, None) } else { comparison }
}

/// The row for a deletion that goes ahead, now or when the resource is deleted.
pub fn deletion(record: &Record, message: impl FnOnce(String) -> String, place: Place) -> Change {
    let tables = record.in_force().tables();
    Change {
        rule: RESOURCE_REMOVED,
        verdict: Verdict::NeedsApproval,
        is_approved: true,
        table: (tables.len() == 1).then(|| tables[0].name().to_owned()),
        message: message(list(tables.iter().map(|table| table.name()))),
        place,
    }
}

/// Whether the approval is that of deleting the resource, which it then says. `released` are the tables that would stay
/// all the same.
pub fn approved_deletion(
    guard: &Guard,
    record: &Record,
    ruling: &Ruling,
    released: &str,
    subject: &mut Subject<'_>,
) -> bool {
    let is_approved = || !ruling.is_approved() && guard.judge_deletion(record).is_approved();
    let Some(id) = guard.approved.clone().filter(|_| is_approved()) else { return false };
    if ruling.plan.changes().iter().any(|change| change.verdict() == Verdict::Safe) {
        subject.findings.push(Finding::warning(format!(
            "spec.approvedPlan: {id} approves the deletion of the resource, and this change spends it; approve the \
             deletion after this change"
        )));
    } else if ruling.clearance == Clearance::Safe {
        let message = |tables| {
            format!("deleting the resource will move {tables} to the recycle bin{}", staying(released))
        };
        subject.changes.push(deletion(record, message, (*subject.place).clone()));
        subject.comparison =
            Comparison::Made(Verdict::NeedsApproval, Some(Approval { id, standing: Standing::Given }));
    }
    true
}

fn staying(released: &str) -> String {
    match released {
        "" => String::new(),
        _ => format!("; these were released earlier, and stay live and billed: {released}"),
    }
}
