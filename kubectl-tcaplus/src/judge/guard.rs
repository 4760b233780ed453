//! From the guard's plan to the lines of a report.

use tcaplus_planner::{Approvals, Guard};
use tcaplus_schema::{Plan, Verdict};

use crate::{
    compile::Checked,
    report::{Approval, Change, Comparison, KEPT, Section, Standing},
};

/// Adds the operators' ruling on a plan to `section`. Each change is put in the first of `versions` that has its table.
pub fn rule(
    plan: Plan,
    guard: &Guard,
    approvals: &Approvals,
    versions: &[&Checked],
    section: &mut Section<'_>,
) -> Comparison {
    let ruling = guard.rule(plan, approvals);
    let located = |change: &tcaplus_schema::Change, rule, verdict, message| {
        let place = versions
            .iter()
            .find_map(|version| version.sources()?.place(&version.compiled()?.locate(change)?));
        let place = place.unwrap_or_else(|| versions[0].input.place());
        Change { rule, verdict, table: Some(change.table.clone()), message, place }
    };
    for change in ruling.plan.changes() {
        let message = match change.lacking().filter(|_| guard.keeps && ruling.is_held) {
            Some(line) => {
                format!("{}; its table also changes otherwise, so to keep it put back {line}", change.message)
            }
            None => change.message.clone(),
        };
        section.changes.push(located(change, change.rule.id(), change.verdict(), message));
    }
    for change in ruling.kept.changes() {
        let message = format!(
            "table {} is kept, although the files lack {}",
            change.table,
            change.lacking().unwrap_or("it")
        );
        section.changes.push(located(change, KEPT, Verdict::Safe, message));
    }
    section.removal = ruling.removable().id().filter(|_| ruling.plan.verdict() == Verdict::Safe);

    let approval = ruling.plan.id().map(|id| match &guard.approved {
        // What remains of a plan that is under way has another id.
        Some(approved) if !ruling.is_held => Approval { id: approved.clone(), standing: Standing::Given },
        Some(_) if approvals.used.contains(&id) => Approval { id, standing: Standing::Spent },
        _ => Approval { id, standing: Standing::Wanted },
    });
    Comparison::Made(ruling.plan.verdict(), approval)
}

/// A resource's own changes are safe or incompatible, so they leave its approval alone or make it moot.
pub fn with_own(comparison: Comparison, own: &[Change]) -> Comparison {
    let is_refused = own.iter().any(|change| change.verdict == Verdict::Incompatible);
    if is_refused { Comparison::Made(Verdict::Incompatible, None) } else { comparison }
}
