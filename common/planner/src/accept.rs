//! The steps for a resource without a target, whose only tables are those in its record.

use std::sync::Arc;

use jiff::Timestamp;
use tcaplus_api::{Reason, TcaplusStatus};
use tcaplus_schema::{Change, Compiled, Rule, Schema, Verdict};

use crate::{
    desired::Desired,
    guard::{Clearance, Guard, Ruling},
    message::count,
    record::{Record, migration, parts},
    rollout::{
        Proposal, Turn,
        pace::{Impact, Pace, Surroundings, remember_readiness},
    },
    status::{
        advice, history,
        report::{Report, show_pending},
        tables::describe,
    },
};

/// Files that have been judged, and have yet to be recorded.
#[derive(Debug)]
pub struct Acceptance {
    desired: Desired,
    files: Arc<Compiled>,
    record: Record,
    ruling: Ruling,
}

impl Acceptance {
    /// Judges the desired files.
    pub fn new(desired: Desired, files: Arc<Compiled>, mut record: Record) -> Self {
        let mut ruling = desired.guard.judge(&record, &files);
        if let Some(held) = &desired.held_before {
            migration::keep_id(held, &ruling.losses, &mut record.facts.approvals);
            ruling = desired.guard.judge(&record, &files);
        }
        ruling.trim(&mut record.facts.approvals);
        Self { desired, files, record, ruling }
    }

    /// What to ask the earlier waves about, if anything.
    pub fn proposal(&self) -> Option<Proposal> {
        Proposal::new(&self.desired, &self.record, &self.ruling, |_| false)
    }

    /// Whether a table in force is to lose something, which waits for old servers.
    pub fn has_loss(&self) -> bool {
        self.impact().loses
    }

    fn impact(&self) -> Impact {
        Impact::of(&self.desired, &self.ruling, |table| self.record.in_force.table(table).is_some())
    }

    /// Records what may go ahead.
    pub fn finish(self, around: Surroundings, mut status: TcaplusStatus, now: Timestamp) -> Report {
        let Self { desired, files, record: before, ruling } = &self;
        let pace = Pace::new(desired, (self.impact(), None), around.clone(), now);
        let (turn, is_held) = (&pace.turn, ruling.clearance == Clearance::Held);
        let is_stopped = is_held || desired.is_suspended || matches!(turn, Turn::Wait(_));
        let bound = ruling.bound_to_losses();
        let goes = |change: &&Change| match turn {
            Turn::Go => true,
            Turn::Additions(_) => change.verdict() == Verdict::Safe && !bound.contains(&*change.table),
            _ => change.rule == Rule::TableAdded,
        };
        let (made, pending): (Vec<_>, Vec<_>) =
            ruling.plan.changes().iter().partition(|it| !is_stopped && goes(it));

        let mut record = match turn {
            _ if is_stopped => before.clone(),
            Turn::NewTables(_) => {
                let in_force = Schema::gather(parts(&before.in_force).chain(parts(&files.schema)));
                Record { in_force, ..before.clone() }
            }
            _ => applied(before, files, ruling, *turn == Turn::Go),
        };
        remember_readiness(&mut record.facts, &around.waves);
        if made.iter().any(|change| change.verdict() == Verdict::Safe) {
            record.facts.approvals.spend_stray(desired.guard.approved.as_deref(), ruling.id.as_deref());
        }
        record.facts.timeline.stamp(made.iter().copied(), now);
        let differs =
            |table: &str| ruling.kept.touches(table) || !pending.is_empty() && ruling.plan.touches(table);
        record.declare(before, &files.schema, differs, now);

        history::count(&mut status, made.into_iter().map(history::entry), ruling.id.as_deref());
        advice::show(ruling, &mut status);
        status.tables = record.in_force.tables().iter().map(describe).collect();
        status.record = Some(record.encode());
        if is_held {
            let (reason, message) = advice::hold(ruling, desired, &record);
            return Report::new(status, reason, message);
        }
        let notes = Vec::from_iter(pending.iter().map(|it| (it.table.clone(), it.message.clone())));
        show_pending(&notes, &pace, Some(ruling), &mut status);
        if !pending.is_empty() && pace.waits_only_to_remove(desired, pending) {
            history::complete(&mut status, desired, now);
            return Report::removal_pending(status, turn);
        }
        if !notes.is_empty() || desired.is_suspended && status.applied_digest != status.source_digest {
            return Report::paused(status, turn);
        }
        history::complete(&mut status, desired, now);
        let (reason, headline) = match files.schema.tables().len() {
            0 => (Reason::NoTables, "The files are valid, and no message sets a primary key.".into()),
            tables => (
                Reason::Accepted,
                format!("Accepted {}. Without spec.target no database is called.", count(tables, "table")),
            ),
        };
        Report::new(status, reason, advice::ready(headline, ruling, desired) + &pace.warning())
    }

    /// The record once every wave has had its turn and any service has obeyed, for those who know the files that a
    /// resource has had and not its status. With a target, a table that leaves is remembered. `None` if it is held.
    pub fn replay(guard: &Guard, files: &Compiled, before: &Record, has_target: bool) -> Option<Record> {
        let ruling = guard.judge(before, files);
        if ruling.clearance == Clearance::Held {
            return None;
        }
        let returning = parts(&before.former).filter(|(_, table)| files.schema.table(table).is_some());
        let in_force = Schema::gather(parts(&before.in_force).chain(returning));
        let mut record = applied(
            &Record { in_force, facts: before.facts.clone(), ..Record::default() },
            files,
            &ruling,
            true,
        );
        if ruling.plan.changes().iter().any(|change| change.verdict() == Verdict::Safe) {
            record.facts.approvals.spend_stray(guard.approved.as_deref(), ruling.id.as_deref());
        }
        let known = parts(&before.in_force).chain(parts(&before.former));
        record.former =
            Schema::gather(known.filter(|(_, table)| has_target && record.in_force.table(table).is_none()));
        Some(record)
    }
}

/// The record once the tables have followed the files.
fn applied(
    Record { in_force, facts, .. }: &Record,
    files: &Compiled,
    ruling: &Ruling,
    with_losses: bool,
) -> Record {
    let (bound, rebuilt) =
        (ruling.bound_to_losses(), ruling.tables(|change| change.rule == Rule::TableRebuilt));
    let stays = |table: &str| match files.schema.table(table) {
        Some(_) => !with_losses && bound.contains(table),
        None => !with_losses || ruling.kept.touches(table),
    };
    let outcome = ruling.outcome(in_force, &files.schema, with_losses);
    let tables = Schema::gather(parts(in_force).filter(|(_, table)| stays(table)).chain(parts(&outcome)));
    // A table that is created anew holds no old records.
    let earlier =
        Schema::gather(parts(in_force).filter(|(_, table)| !(with_losses && rebuilt.contains(table))));

    let mut record =
        Record { in_force: tables.succeeding(&earlier), facts: facts.clone(), ..Record::default() };
    if with_losses && ruling.is_approved() {
        ruling.begin(&mut record.facts.approvals);
        record.facts.approvals.under_way = None;
    }
    record
}
