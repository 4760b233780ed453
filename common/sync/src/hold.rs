//! What status says of a ruling: what is held or kept, and what a person can do about it.

use std::collections::BTreeSet;

use tcaplus_api::{HeldChange, HeldPlan, Reason, TcaplusStatus};
use tcaplus_schema::{Change, Plan, Rule, Schema, Verdict};

use crate::{
    guard::{Guard, Ruling},
    message::{self, count, list},
    report::{Report, notes},
};

const MOST_LISTED_CHANGES: usize = 100;
const USED_BEFORE: &str = " That approval was used before: clear spec.approvedPlan first, and set it once status \
    shows that. `kubectl tcaplus approve` does both.";

#[derive(Clone, Debug)]
pub(crate) struct Hold {
    pub reason: Reason,
    pub message: String,
    plan: Option<HeldPlan>,
}

impl Hold {
    /// `drifted` are the tables that were altered by hand.
    pub fn new(guard: &Guard, ruling: &Ruling, drifted: &BTreeSet<&str>) -> Self {
        let (plan, id) = (&ruling.plan, ruling.plan.id());
        let what = list(held(plan).map(|change| format!("{} [{}]", change.message, change.rule.id())));
        let is_lost = held(plan).any(|change| change.rule == Rule::TableLost);
        let lacking = |is_about: &dyn Fn(&Change) -> bool| {
            let lines: BTreeSet<_> =
                held(plan).filter(|it| is_about(it)).filter_map(Change::lacking).collect();
            list(lines)
        };

        // What keeps the data comes before what drops it.
        let mut message = match lacking(&|change| drifted.contains(change.table.as_str())) {
            _ if drifted.is_empty() => String::new(),
            none if none.is_empty() => {
                "To keep what was changed in the console, make the same change in the files; `kubectl tcaplus \
                 export` writes them as they are live. "
                    .into()
            }
            lines => format!("To keep what was added in the console, add to the files: {lines}. "),
        };
        message += &format!("Held: {what}. ");
        let lines = lacking(&|change| !drifted.contains(change.table.as_str()));
        if guard.keeps && !lines.is_empty() {
            message +=
                &format!("A table that also changes otherwise cannot be kept as it is. Put back: {lines}. ");
        }
        let mut incompatible = held(plan).filter(|change| change.verdict() == Verdict::Incompatible);
        message += &match &id {
            Some(id) if is_lost => format!(
                "To go ahead, set spec.approvedPlan to \"{id}\"; or recover the table in the console, or take it \
                 out of the files."
            ),
            Some(id) if !drifted.is_empty() => {
                format!("To undo it, and lose what it stores, set spec.approvedPlan to \"{id}\".")
            }
            Some(id) => format!("To go ahead, set spec.approvedPlan to \"{id}\"; or revert the files."),
            None if incompatible.all(|change| drifted.contains(change.table.as_str())) => {
                "No approval undoes it, unless spec.rebuild lists the table.".into()
            }
            None => "No approval releases an incompatible change: revert it, and put what you need in a new field \
                     or a new table. If the table's records may go, list it in spec.rebuild."
                .into(),
        };
        let keeping = Guard { keeps: true, ..Guard::default() };
        if !guard.keeps && drifted.is_empty() && keeping.split(plan.clone()).0.verdict() == Verdict::Safe {
            message += " For a rollback, which keeps the data, set spec.removalPolicy to Keep.";
        }
        message += match (&id, &guard.approved) {
            (Some(id), Some(approved)) if id == approved || ruling.idle.used.contains(id) => USED_BEFORE,
            (Some(_), Some(_)) => " The present approval is for another plan.",
            _ => "",
        };

        let reason = match id {
            _ if is_lost || !drifted.is_empty() => Reason::Drifted,
            Some(_) => Reason::ApprovalRequired,
            None => Reason::IncompatibleChange,
        };
        Self { reason, message, plan: Some(listed(plan)) }
    }

    pub fn report(self, status: TcaplusStatus) -> Report {
        Report::new(TcaplusStatus { plan: self.plan, ..status }, self.reason, self.message)
    }
}

/// Lists what `Keep` has kept, with the plan that would remove it. Returns what to add to the message.
pub(crate) fn write_kept(ruling: &Ruling, status: &mut TcaplusStatus) -> String {
    let kept = ruling.kept.changes().iter().map(|change| {
        (change.table.as_str(), format!("kept, although the files lack {}", change.lacking().unwrap_or("it")))
    });
    (status.retained, status.retained_omitted) = notes(kept);
    status.plan = Some(listed(&ruling.removable())).filter(|plan| plan.id.is_some());
    let id = status.plan.as_ref().and_then(|plan| plan.id.as_ref());
    let spent = id
        .filter(|id| ruling.idle.used.contains(id))
        .map(|id| format!(" To remove what is kept, approve {id}.{USED_BEFORE}"));
    match ruling.kept.changes().len() {
        0 => String::new(),
        some => format!(
            " Kept {} that the files lack; see status.retained.{}",
            count(some, "thing"),
            spent.unwrap_or_default()
        ),
    }
}

fn held(plan: &Plan) -> impl Iterator<Item = &Change> {
    plan.changes().iter().filter(|change| change.verdict() != Verdict::Safe)
}

fn listed(plan: &Plan) -> HeldPlan {
    let changes = held(plan).take(MOST_LISTED_CHANGES).map(|change| HeldChange {
        rule: change.rule.id().into(),
        table: change.table.clone(),
        message: message::fit(&change.message, 512),
    });
    let omitted = Some(held(plan).skip(MOST_LISTED_CHANGES).count() as i64).filter(|omitted| *omitted > 0);
    HeldPlan { id: plan.id(), changes: changes.collect(), omitted }
}

/// The schema recorded in status. One that cannot be read holds everything, since any change might be unsafe.
pub(crate) fn recorded(encoded: Option<&str>) -> Result<Schema, Hold> {
    let Some(encoded) = encoded else { return Ok(Schema::default()) };
    Schema::decode(encoded).map_err(|error| {
        let message = format!(
            "The schema in force cannot be read from status.schema: {error}. Run the release that wrote it, \
             or remove that field to start from the present files."
        );
        Hold { reason: Reason::IncompatibleChange, message, plan: None }
    })
}
