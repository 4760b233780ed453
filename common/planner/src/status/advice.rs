//! What status says of a ruling: what is held or kept, and what a person can do about it.

use std::collections::BTreeSet;

use tcaplus_api::{HeldChange, HeldPlan, Reason, TcaplusStatus};
use tcaplus_schema::{Change, Rule, Verdict};

use super::report::notes;
use crate::{
    desired::Desired,
    guard::{Clearance, Ruling},
    message::{self, count, list},
    record::Record,
};

const MOST_LISTED_CHANGES: usize = 100;
const HOW_TO_DECLARE: &str = "To declare a table, import \"tcaplusservice.optionv1.proto\" and set \
    option (tcaplusservice.tcaplus_primary_key) = \"id\" in a message.";

/// Fills in `status.plan` and `status.retained`.
pub(crate) fn show(ruling: &Ruling, status: &mut TcaplusStatus) {
    let bound = ruling.bound_to_losses();
    let kept = ruling.kept.changes().iter().filter(|change| !bound.contains(change.table.as_str()));
    let note =
        |change: &Change| format!("kept, although the files lack {}", change.lacking().unwrap_or("it"));
    (status.retained, status.retained_omitted) =
        notes(kept.map(|change| (change.table.as_str(), note(change))));

    let listed = open(ruling).take(MOST_LISTED_CHANGES).map(|change| HeldChange {
        rule: change.rule.id().into(),
        table: change.table.clone(),
        message: message::fit(&change.message, 512),
    });
    let omitted = Some(open(ruling).skip(MOST_LISTED_CHANGES).count() as i64).filter(|omitted| *omitted > 0);
    let plan = HeldPlan { id: ruling.id.clone(), changes: listed.collect(), omitted };
    status.plan = Some(plan).filter(|plan| !plan.changes.is_empty() && !ruling.is_approved());
}

/// All that its id would release; or with no id, all that is held.
fn open(ruling: &Ruling) -> impl Iterator<Item = &Change> {
    let plan = if ruling.id.is_some() { &ruling.losses } else { &ruling.plan };
    plan.changes().iter().filter(|change| change.verdict() != Verdict::Safe)
}

/// The reason and message of a ruling that holds.
pub(crate) fn hold(ruling: &Ruling, desired: &Desired, record: &Record) -> (Reason, String) {
    debug_assert_eq!(ruling.clearance, Clearance::Held);
    let has = |rule| open(ruling).any(|change| change.rule == rule);
    let drifted = ruling.tables(|change| change.rule == Rule::TableDrifted);
    let lacking = |is_about: &dyn Fn(&Change) -> bool| {
        list(BTreeSet::from_iter(open(ruling).filter(|it| is_about(it)).filter_map(Change::lacking)))
    };

    // What keeps the data comes before what drops it.
    let mut message = match lacking(&|change| drifted.contains(change.table.as_str())) {
        _ if drifted.is_empty() => String::new(),
        none if none.is_empty() => {
            "To keep what was changed in the console, make the same change in the files; \
            `kubectl tcaplus export` writes them as they are live. "
                .into()
        }
        lines => format!("To keep what was added in the console, add to the files: {lines}. "),
    };
    message +=
        &format!("Held: {}. ", list(open(ruling).map(|it| format!("{} [{}]", it.message, it.rule.id()))));
    if let Some(cause) = &ruling.cannot_keep {
        message += &format!("What the files add does not fit beside what is kept: {cause}. ");
    }
    let kept = lacking(&|change| desired.guard.keeps && !drifted.contains(change.table.as_str()));
    if ruling.id.is_some() && !kept.is_empty() {
        message +=
            &format!("An approval also removes what is kept, unless the files have it again: {kept}. ");
    }
    let mut incompatible = open(ruling).filter(|change| change.verdict() == Verdict::Incompatible);
    message += &match &ruling.id {
        Some(id) if has(Rule::TableLost) => format!(
            "To go ahead, set spec.approvedPlan to \"{id}\"; or recover the table in the console, or take it out of \
             the files."
        ),
        Some(id) if !drifted.is_empty() => format!("To undo it, and lose what it stores, set spec.approvedPlan to \"{id}\"."),
        Some(id) if has(Rule::RecordLost) => format!("To go ahead, set spec.approvedPlan to \"{id}\"."),
        Some(id) => format!("To go ahead, set spec.approvedPlan to \"{id}\"; or revert the files."),
        None if incompatible.all(|change| drifted.contains(change.table.as_str())) => {
            "No approval undoes it, unless spec.rebuild lists the table.".into()
        }
        None => "No approval releases an incompatible change: revert it, and put what you need in a new field or a \
            new table. If the table's records may go, list it in spec.rebuild."
            .into(),
    };
    if !desired.guard.keeps && open(ruling).all(|change| change.lacking().is_some()) {
        message += " For a rollback, which keeps the data, set spec.removalPolicy to Keep.";
    }
    message += match desired.guard.approved.as_ref().filter(|_| ruling.id.is_some()) {
        Some(id) if record.is_spent(id) => " The present approval is spent.",
        Some(_) => " The present approval is for another plan.",
        None => "",
    };

    let reason = match ruling.id {
        _ if has(Rule::TableLost) || has(Rule::RecordLost) || !drifted.is_empty() => Reason::Drifted,
        Some(_) => Reason::ApprovalRequired,
        None => Reason::IncompatibleChange,
    };
    (reason, message + &unknown_rebuilds(desired))
}

/// The message of a resource that is Ready: `headline`, what is kept, and mistakes that stop nothing.
pub(crate) fn ready(headline: String, ruling: &Ruling, desired: &Desired) -> String {
    let Some(files) = &desired.files else { return headline };
    let mut message = headline;
    if files.schema.tables().is_empty() {
        message += &format!(" {HOW_TO_DECLARE}");
    }
    if let kept @ 1.. = ruling.kept.changes().len() {
        message += &format!(" Kept {} that the files lack; see status.retained.", count(kept, "thing"));
    }
    if desired.is_suspended {
        message += " It is suspended, with nothing pending.";
    }
    let overrides = desired.target.capacity.iter().flat_map(|capacity| capacity.tables.keys());
    message += &unknown("spec.target.capacity.tables", overrides, desired);
    message += &unknown_rebuilds(desired);
    if desired.target.adopt_from.is_some() && desired.predecessor().is_none() {
        message += " spec.target.adoptFrom names this resource itself, and does nothing.";
    }
    if let some @ 1.. = files.warnings.len() {
        message += &format!(" {}: {}", count(some, "warning"), list(&files.warnings));
    }
    message
}

fn unknown_rebuilds(desired: &Desired) -> String {
    unknown("spec.rebuild", desired.guard.rebuild.iter(), desired)
}

fn unknown<'a>(field: &str, names: impl Iterator<Item = &'a String>, desired: &Desired) -> String {
    match list(names.filter(|table| !desired.declares(table))) {
        none if none.is_empty() => none,
        some => format!(" {field} names what is no table: {some}."),
    }
}
