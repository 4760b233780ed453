//! Whether a plan may go ahead, and which part of it.

use std::collections::{BTreeSet, HashSet};

use tcaplus_api::{Approval, RemovalPolicy, TcaplusSpec, TcaplusStatus};
use tcaplus_schema::{Change, Plan, Rule, Verdict};

/// Far more than `git revert` goes back.
const MOST_USED: usize = 20;

/// What a spec says about changes that are not safe. The operators and `kubectl tcaplus plan` both go by this.
#[derive(Clone, Debug, Default)]
pub struct Guard {
    /// `spec.removalPolicy` is `Keep`.
    pub keeps: bool,
    /// `spec.rebuild`.
    pub rebuild: BTreeSet<String>,
    /// `spec.approvedPlan`.
    pub approved: Option<String>,
}

/// What has become of approvals so far.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Approvals {
    /// The plans acted on since `spec.approvedPlan` was last cleared, newest first.
    pub used: Vec<String>,
    /// What remains of a plan that is partly carried out. That has another id, and needs no second approval.
    pub under_way: Option<Approval>,
}

/// What the guard says of a plan.
#[derive(Clone, Debug)]
pub struct Ruling {
    /// The changes to make.
    pub plan: Plan,
    /// The changes that `Keep` leaves undone.
    pub kept: Plan,
    /// Whether `plan` must wait.
    pub is_held: bool,
    /// The approvals if nothing is done.
    pub(crate) idle: Approvals,
    /// The approval that releases part of `plan`.
    pub(crate) approval: Option<Approval>,
}

impl Guard {
    /// The guard of a resource with this spec.
    pub fn of(spec: &TcaplusSpec) -> Self {
        Self {
            keeps: spec.removal_policy == Some(RemovalPolicy::Keep),
            rebuild: spec.rebuild.iter().cloned().collect(),
            approved: spec.approval().map(Into::into),
        }
    }

    /// Rules on all that differs between the tables and the files.
    ///
    /// The id of what is held releases that alone, so that to approve one thing never removes what was kept of
    /// another. The id that the plan has under `Hold` releases both.
    pub fn rule(&self, plan: Plan, approvals: &Approvals) -> Ruling {
        let (plan, kept) = self.split(plan);
        let whole = with_tables(&plan, &kept, |change| change.verdict() == Verdict::NeedsApproval);

        let open: HashSet<String> = fingerprints(&whole).collect();
        let remainder = approvals.under_way.clone().map(|mut approval| {
            approval.changes.retain(|change| open.contains(change));
            approval
        });
        let idle = Approvals {
            used: approvals.used.clone(),
            under_way: remainder.filter(|approval| !approval.changes.is_empty()),
        };
        let approval = self.approved.as_ref().and_then(|id| {
            let named = [&plan, &whole].into_iter().find(|plan| plan.id().as_ref() == Some(id));
            let fresh = named.filter(|_| !idle.used.contains(id));
            let fresh =
                fresh.map(|plan| Approval { plan: id.clone(), changes: fingerprints(plan).collect() });
            fresh.or_else(|| idle.under_way.clone().filter(|approval| approval.plan == *id))
        });

        let released: HashSet<&String> = approval.iter().flat_map(|approval| &approval.changes).collect();
        let plan = with_tables(&plan, &kept, |change| released.contains(&change.fingerprint()));
        let made: HashSet<&str> = alterations(&plan).map(|change| change.table.as_str()).collect();
        let kept =
            kept.changes().iter().filter(|change| !made.contains(change.table.as_str())).cloned().collect();
        let is_held = fingerprints(&plan).any(|change| !released.contains(&change));
        Ruling { plan, kept, is_held, idle, approval }
    }

    /// The changes to make, and those to leave undone. An alter sets a whole table to the files, so a table is
    /// kept whole or not at all.
    pub(crate) fn split(&self, plan: Plan) -> (Plan, Plan) {
        if !self.keeps {
            return (plan.rebuilding(&self.rebuild), Plan::default());
        }
        let gains = alterations(&plan).filter(|change| change.lacking().is_none());
        let gaining: HashSet<&String> = gains.map(|change| &change.table).collect();
        let is_kept = |change: &Change| change.lacking().is_some() && !gaining.contains(&change.table);
        let (kept, made): (Vec<_>, Vec<_>) = plan.changes().iter().cloned().partition(is_kept);
        (Plan::from_iter(made).rebuilding(&self.rebuild), Plan::from_iter(kept))
    }
}

impl Approvals {
    /// As a resource's status records them.
    pub fn of(status: &TcaplusStatus) -> Self {
        Self { used: status.used_approvals.clone().unwrap_or_default(), under_way: status.approval.clone() }
    }

    /// Whether the approval with this id can release nothing more.
    pub(crate) fn is_spent(&self, id: &str) -> bool {
        self.used.iter().any(|used| used == id) && self.under_way.as_ref().is_none_or(|it| it.plan != id)
    }

    pub(crate) fn write(&self, status: &mut TcaplusStatus) {
        status.approval.clone_from(&self.under_way);
        if !self.used.is_empty() {
            status.used_approvals = Some(self.used.clone());
        }
    }
}

impl Ruling {
    /// What an approval would remove of what is kept. A table that would also shrink stays as it is.
    pub fn removable(&self) -> Plan {
        with_tables(&Plan::default(), &self.kept, |change| change.verdict() == Verdict::NeedsApproval)
    }

    /// Whether work on the approved plan began earlier.
    pub(crate) fn has_begun(&self) -> bool {
        self.approval.is_some() && self.approval == self.idle.under_way
    }

    /// The approvals once work on the plan has begun.
    pub(crate) fn begun(&self) -> Approvals {
        let Some(approval) = &self.approval else { return self.idle.clone() };
        let others = self.idle.used.iter().filter(|used| **used != approval.plan);
        let used = std::iter::once(&approval.plan).chain(others).take(MOST_USED).cloned().collect();
        Approvals { used, under_way: Some(approval.clone()) }
    }
}

/// All but the recovery of a lost table, which brings it back as it was.
pub(crate) fn alterations(plan: &Plan) -> impl Iterator<Item = &Change> {
    plan.changes().iter().filter(|change| change.rule != Rule::TableLost)
}

fn fingerprints(plan: &Plan) -> impl Iterator<Item = String> {
    plan.changes().iter().filter(|change| change.verdict() != Verdict::Safe).map(Change::fingerprint)
}

/// `plan`, and each table of `kept` whose every change qualifies.
fn with_tables(plan: &Plan, kept: &Plan, qualifies: impl Fn(&Change) -> bool) -> Plan {
    let staying: HashSet<&String> =
        kept.changes().iter().filter(|change| !qualifies(change)).map(|change| &change.table).collect();
    let going = kept.changes().iter().filter(|change| !staying.contains(&change.table));
    plan.changes().iter().chain(going).cloned().collect()
}

#[cfg(test)]
mod tests;
