//! May the files go ahead? One verdict and one id, for the operators and the plugin alike (rules 1, 2, 3 and 6).

mod admission;

use std::collections::{BTreeSet, HashSet};

use tcaplus_api::{RemovalPolicy, TcaplusSpec};
use tcaplus_schema::{Change, Compiled, Keep, Plan, Rule, Schema, Verdict, compare};

pub use self::admission::{MOST_TABLES, Refusal, check_pin, check_table_count};
use crate::{
    message,
    record::{Approvals, Presence, Record, UnderWay, parts},
};

/// What a spec says about changes that are not safe.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Guard {
    /// `spec.removalPolicy` is `Keep`.
    pub keeps: bool,
    /// `spec.rebuild`.
    pub rebuild: BTreeSet<String>,
    /// `spec.approvedPlan`.
    pub approved: Option<String>,
    /// It has a target in which the operator may delete nothing.
    pub retains: bool,
}

/// What the guard says of the differences between tables and files.
#[derive(Clone, Debug)]
pub struct Ruling {
    /// The changes to make, or to hold.
    pub plan: Plan,
    /// The changes that `Keep` leaves undone.
    pub kept: Plan,
    /// The losses that [`id`](Self::id) releases, whether they are in `plan` or in `kept`.
    pub losses: Plan,
    /// `None` if nothing is lost, or if no approval would help.
    pub id: Option<String>,
    /// Whether `plan` goes ahead.
    pub clearance: Clearance,
    /// Why the tables cannot both gain what the files add and keep what they lack, if so.
    pub cannot_keep: Option<String>,
}

/// Whether a plan goes ahead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clearance {
    /// It loses nothing.
    Safe,
    /// Its losses are approved.
    Approved,
    /// They are, but it rebuilds a table that only a person may move to the recycle bin.
    Manual,
    /// No table changes.
    Held,
}

impl Guard {
    /// The guard of a resource with this spec.
    pub fn of(spec: &TcaplusSpec) -> Self {
        Self {
            keeps: spec.removal_policy == Some(RemovalPolicy::Keep),
            rebuild: spec.rebuild.iter().cloned().collect(),
            approved: spec.approval().map(Into::into),
            retains: spec.target.as_ref().is_some_and(|target| !target.deletion_policy.recycles()),
        }
    }

    /// Judges files against the tables as the record has them.
    pub fn judge(&self, record: &Record, files: &Compiled) -> Ruling {
        let returning =
            Vec::from_iter(parts(&record.former).filter(|(_, name)| files.schema.table(name).is_some()));
        if returning.is_empty() {
            let plan = compare(&record.in_force, &files.schema);
            return self.rule(plan, &record.in_force, files, &record.facts.approvals);
        }
        let tables = Schema::gather(parts(&record.in_force).chain(returning.iter().copied()));
        let mut plan = compare(&tables, &files.schema);
        for (_, name) in returning {
            plan.push(match record.instance(name).filter(|it| it.presence == Presence::Lost) {
                Some(lost) => Change::table_lost(name, &lost.id),
                None => Change::table_added(name),
            });
        }
        self.rule(plan, &tables, files, &record.facts.approvals)
    }

    /// Whether the approval releases what the files that were last judged would lose, for those who have only status.
    pub fn releases_files_of(&self, record: &Record) -> bool {
        let files = record.files();
        let returning = parts(&record.former).filter(|(_, name)| files.table(name).is_some());
        let plan = compare(&Schema::gather(parts(&record.in_force).chain(returning)), &files);
        self.rule_on_losses(self.rebuilding(plan), &record.facts.approvals).is_approved()
    }

    /// Judges the deletion of the resource, which is a loss like any other.
    pub fn judge_deletion(&self, record: &Record) -> Ruling {
        let plan = compare(&record.in_force, &Schema::default());
        Self { keeps: false, ..self.clone() }.rule_on_losses(plan, &record.facts.approvals)
    }

    /// `plan` leads from `tables` to `files`, and has whatever else the caller knows to need an approval.
    pub(crate) fn rule(
        &self,
        plan: Plan,
        tables: &Schema,
        files: &Compiled,
        approvals: &Approvals,
    ) -> Ruling {
        let (plan, stuck) = beside_what_is_kept(self.rebuilding(plan), tables, &files.schema);
        let mut ruling = self.rule_on_losses(plan, approvals);
        let mixed =
            Vec::from_iter(ruling.tables(alters).into_iter().filter(|table| ruling.kept.touches(table)));
        if ruling.clearance == Clearance::Held || mixed.is_empty() {
            return ruling;
        }
        let cause = match files.uploads(&ruling.outcome(tables, &files.schema, true), &mixed, "") {
            _ if mixed.iter().any(|table| stuck.contains(*table)) => {
                "the tables are too large to merge".into()
            }
            Err(invalid) => message::list(invalid.diagnostics.iter().map(|diagnostic| &diagnostic.message)),
            Ok(_) => return ruling,
        };
        (ruling.clearance, ruling.cannot_keep) = (Clearance::Held, Some(cause));
        ruling
    }

    /// A smaller size is no cause for a rebuild where `Keep` can keep the larger one.
    pub(crate) fn rebuilding(&self, plan: Plan) -> Plan {
        let incompatible = plan.changes().iter().filter(|change| change.verdict() == Verdict::Incompatible);
        let causes =
            incompatible.filter(|change| !self.can_keep(change) && self.rebuild.contains(&change.table));
        let rebuilt = causes.map(|change| change.table.clone()).collect();
        plan.rebuilding(&rebuilt)
    }

    fn rule_on_losses(&self, plan: Plan, approvals: &Approvals) -> Ruling {
        let all = plan.changes().iter();
        let is_refused = all.clone().any(|it| it.verdict() == Verdict::Incompatible && !self.can_keep(it));
        let losses: Plan = all.clone().filter(|it| it.verdict() == Verdict::NeedsApproval).cloned().collect();
        let (id, losses) = match approvals.under_way.as_ref().and_then(|begun| self.rest_of(begun, &losses)) {
            _ if is_refused => (None, losses),
            Some((id, rest)) => (Some(id), rest),
            None => (losses.id().map(|first| approvals.unspent(first)), losses),
        };
        let is_approved = id.is_some() && id == self.approved;

        let is_released =
            |it: &Change| is_approved && it.verdict() == Verdict::NeedsApproval && losses.touches(&it.table);
        let (kept, plan): (Vec<_>, Vec<_>) =
            all.cloned().partition(|it| self.can_keep(it) && !is_released(it));
        let (kept, plan) = (Plan::from_iter(kept), Plan::from_iter(plan));
        let clearance = match plan.verdict() {
            Verdict::Safe => Clearance::Safe,
            _ if !is_approved => Clearance::Held,
            _ if self.retains && plan.changes().iter().any(|it| it.rule == Rule::TableRebuilt) => {
                Clearance::Manual
            }
            _ => Clearance::Approved,
        };
        Ruling { plan, kept, losses, id, clearance, cannot_keep: None }
    }

    /// What remains of a plan that has begun, if any other loss can wait: it is kept, and in another table.
    fn rest_of(&self, begun: &UnderWay, losses: &Plan) -> Option<(String, Plan)> {
        let (rest, others): (Vec<_>, Vec<_>) =
            losses.changes().iter().cloned().partition(|loss| begun.losses.contains(&loss.fingerprint()));
        let rest = Plan::from_iter(rest);
        let can_wait = others.iter().all(|loss| self.can_keep(loss) && !rest.touches(&loss.table));
        (can_wait && !rest.changes().is_empty()).then(|| (begun.id.clone(), rest))
    }

    pub(crate) fn can_keep(&self, change: &Change) -> bool {
        self.keeps && change.lacking().is_some()
    }
}

impl Ruling {
    /// Whether `spec.approvedPlan` releases its losses.
    pub fn is_approved(&self) -> bool {
        matches!(self.clearance, Clearance::Approved | Clearance::Manual)
    }

    /// The tables that `plan` has a change of this kind for.
    pub(crate) fn tables(&self, is_wanted: impl Fn(&Change) -> bool) -> BTreeSet<&str> {
        self.plan.changes().iter().filter(|it| is_wanted(it)).map(|change| change.table.as_str()).collect()
    }

    /// The tables with a loss that they cannot keep for now, so that their additions cannot go ahead of it.
    pub(crate) fn bound_to_losses(&self) -> BTreeSet<&str> {
        self.tables(|change| change.verdict() != Verdict::Safe && change.lacking().is_none())
    }

    /// What the files' tables become: the files, plus whatever each keeps.
    pub(crate) fn outcome(&self, tables: &Schema, files: &Schema, with_losses: bool) -> Schema {
        let (loses, waits) = (self.is_approved() && with_losses, self.is_approved() && !with_losses);
        files.keeping(tables, |table| match (self.losses.touches(table), self.kept.touches(table)) {
            (true, true) if loses => Keep::Sizes,
            (true, _) if waits => Keep::Everything,
            (_, true) => Keep::Everything,
            _ => Keep::Nothing,
        })
    }

    /// Forgets those losses of a begun plan that have happened, or that the files have taken back.
    pub(crate) fn trim(&self, approvals: &mut Approvals) {
        let Some(begun) = &mut approvals.under_way else { return };
        let open = self.plan.changes().iter().chain(self.kept.changes());
        let open: HashSet<String> = open.map(Change::fingerprint).collect();
        begun.losses.retain(|loss| open.contains(loss));
        approvals.under_way.take_if(|begun| begun.losses.is_empty());
    }

    /// Work on the approved losses begins, which spends their id.
    pub(crate) fn begin(&self, approvals: &mut Approvals) {
        if let Some(id) = self.id.clone().filter(|_| self.is_approved()) {
            approvals.spend(&id);
            let losses = self.losses.changes().iter().map(Change::fingerprint).collect();
            approvals.under_way = Some(UnderWay { id, losses });
        }
    }
}

/// A table that keeps a field also keeps its package, or the id of that loss would change, so such a rename is no change
/// of its own. Also returns the tables that cannot have some other addition while they keep what they have.
fn beside_what_is_kept(plan: Plan, tables: &Schema, files: &Schema) -> (Plan, BTreeSet<String>) {
    let lacking: HashSet<&String> =
        plan.changes().iter().filter(|it| it.lacking().is_some()).map(|it| &it.table).collect();
    let is_in_doubt =
        |it: &Change| it.verdict() == Verdict::Safe && alters(it) && lacking.contains(&it.table);
    if !plan.changes().iter().any(is_in_doubt) {
        return (plan, BTreeSet::new());
    }
    let possible = compare(tables, &files.keeping(tables, |_| Keep::Everything));
    let possible: HashSet<String> = possible.changes().iter().map(Change::fingerprint).collect();
    let is_left_out = |it: &Change| is_in_doubt(it) && !possible.contains(&it.fingerprint());
    let rest = plan.changes().iter().filter(|it| !(it.rule == Rule::TypeRenamed && is_left_out(it)));
    (rest.clone().cloned().collect(), rest.filter(|it| is_left_out(it)).map(|it| it.table.clone()).collect())
}

/// Whether it takes an alter of a table that exists, as opposed to its coming or going.
pub(crate) fn alters(change: &Change) -> bool {
    !matches!(
        change.rule,
        Rule::TableAdded | Rule::TableRemoved | Rule::TableRebuilt | Rule::TableLost | Rule::RecordLost
    )
}
