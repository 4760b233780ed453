//! Whether a plan may go ahead.

use std::{cmp::Reverse, collections::HashSet};

use tcaplus_api::{Approval, HeldChange, HeldPlan, Reason, TcaplusStatus};
use tcaplus_schema::{Change, Plan, Schema, Verdict};

use crate::{message, report::Report};

const MOST_LISTED_CHANGES: usize = 100;

pub(crate) enum Ruling {
    /// With the approval that releases it, if it needs one.
    Proceed(Option<Approval>),
    Hold(Hold),
}

#[derive(Clone, Debug)]
pub(crate) struct Hold {
    pub reason: Reason,
    pub message: String,
    plan: Option<HeldPlan>,
}

impl Hold {
    pub fn report(self, status: TcaplusStatus) -> Report {
        Report::new(TcaplusStatus { plan: self.plan, ..status }, self.reason, self.message)
    }
}

/// `under_way` is an approved plan that is partly carried out. What remains of it has another id, and is
/// released as long as it holds nothing that was not approved.
pub(crate) fn rule(plan: &Plan, approved: Option<&str>, under_way: Option<&Approval>) -> Ruling {
    let mut held: Vec<&Change> =
        plan.changes().iter().filter(|change| change.verdict() != Verdict::Safe).collect();
    if held.is_empty() {
        return Ruling::Proceed(None);
    }
    let (id, approved) = (plan.id(), approved.map(str::trim).filter(|approved| !approved.is_empty()));
    if let (Some(id), Some(approved)) = (&id, approved) {
        let changes: Vec<String> = held.iter().map(|change| change.fingerprint()).collect();
        if id == approved {
            return Ruling::Proceed(Some(Approval { plan: id.clone(), changes }));
        }
        if let Some(approval) = under_way.filter(|approval| approval.plan == approved) {
            let released: HashSet<&String> = approval.changes.iter().collect();
            if changes.iter().all(|change| released.contains(change)) {
                return Ruling::Proceed(Some(approval.clone()));
            }
        }
    }

    held.sort_by_key(|change| Reverse(change.verdict()));
    let what = message::list(held.iter().map(|change| format!("{} [{}]", change.message, change.rule.id())));
    let (reason, advice) = match &id {
        Some(id) => (
            Reason::ApprovalRequired,
            format!("To go ahead, set spec.approvedPlan to \"{id}\"; or revert the files."),
        ),
        None => (
            Reason::IncompatibleChange,
            "No approval releases this: revert it, or add a table under a new name.".into(),
        ),
    };
    let other_plan =
        if id.is_some() && approved.is_some() { " The present approval is for another plan." } else { "" };
    let listed = held.iter().take(MOST_LISTED_CHANGES).map(|change| HeldChange {
        rule: change.rule.id().into(),
        table: change.table.clone(),
        message: message::fit(&change.message, 512),
    });
    let omitted = Some(held.len().saturating_sub(MOST_LISTED_CHANGES) as i64).filter(|omitted| *omitted > 0);
    Ruling::Hold(Hold {
        reason,
        plan: Some(HeldPlan { id, changes: listed.collect(), omitted }),
        message: format!("Held: {what}. {advice}{other_plan}"),
    })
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

#[cfg(test)]
mod tests {
    use super::*;

    fn losing(tables: &[&str]) -> Plan {
        let mut plan = tcaplus_schema::compare(&Schema::default(), &Schema::default());
        tables.iter().for_each(|table| plan.push(Change::table_lost(table, "id")));
        plan
    }

    #[test]
    fn an_approval_releases_its_plan_and_what_remains_of_it_and_nothing_else() {
        let id = losing(&["a", "b"]).id().unwrap();
        let Ruling::Proceed(Some(approval)) = rule(&losing(&["a", "b"]), Some(&id), None) else {
            panic!("held")
        };
        let proceeds = |tables, approved, under_way| {
            matches!(rule(&losing(tables), approved, under_way), Ruling::Proceed(_))
        };

        assert!(proceeds(&["b"], Some(&id), Some(&approval)));
        assert!(!proceeds(&["b"], Some(&id), None));
        assert!(!proceeds(&["b"], None, Some(&approval)));
        assert!(!proceeds(&["b", "c"], Some(&id), Some(&approval)));
    }
}
