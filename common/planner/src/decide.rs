//! The steps for a resource with a target: review the tables, ask whose turn it is, decide.

use std::{collections::BTreeSet, sync::Arc};

use jiff::Timestamp;
use tcaplus_api::Action;
use tcaplus_schema::{Change, Rule, Schema, Verdict, compare};

use crate::{
    decision::Decision,
    desired::Desired,
    guard::{Clearance, Ruling},
    record::{Begun, Presence, Record, Write, migration, parts},
    rollout::{
        Proposal, Turn,
        pace::{Impact, Pace, Surroundings, remember_readiness},
    },
    status::{history, tables::Others},
    tables::{
        calls::{self, Batch},
        managed::{Edit, ManagedTable, Next},
        observed::Observed,
        removal,
        survey::{Survey, going_with_resource},
        writes::Orders,
    },
};

/// The tables as they are now, judged against the files.
#[derive(Debug)]
pub struct Review {
    desired: Arc<Desired>,
    observed: Observed,
    before: Record,
    record: Record,
    survey: Survey,
    /// `None` while some table cannot be judged.
    ruling: Option<Ruling>,
    /// How the tables' schemas have changed since the record saw them.
    changes: Vec<Change>,
}

impl Review {
    /// Follows what was sent, and has the guard judge what is there.
    pub fn new(desired: Arc<Desired>, before: Record, observed: Observed) -> Self {
        let mut record = before.clone();
        let mut survey = Survey::new(&desired, &record, &observed);
        // An approval bins a table once, so a rebuild stops where a person has brought the old table back.
        if survey.tables.iter().any(|table| is_back(table, &before)) {
            record.facts.approvals.under_way = None;
        }
        let mut judge = |record: &Record| match &desired.files {
            Some(files) => survey.judge(&desired, files, record),
            None => Some(desired.guard.judge_deletion(record)),
        };
        let mut ruling = judge(&record);
        if let Some((held, present)) = desired.held_before.as_ref().zip(ruling.as_ref()) {
            migration::keep_id(held, &present.losses, &mut record.facts.approvals);
            ruling = judge(&record);
        }
        ruling.iter().for_each(|ruling| ruling.trim(&mut record.facts.approvals));
        let changes = survey.update(&mut record, desired.schema(), ruling.as_ref());
        Self { desired, observed, before, record, survey, ruling, changes }
    }

    /// What to ask the earlier waves about, if anything.
    pub fn proposal(&self) -> Option<Proposal> {
        let files = self.desired.schema()?;
        let returns_as_it_was = |table: &ManagedTable| {
            let only = |part| Schema::gather([part]);
            table.presence() == Some(Presence::Lost)
                && compare(&only(self.record.part(&table.name)), &only((files, &table.name)))
                    .changes()
                    .is_empty()
        };
        let due = self.survey.tables.iter().filter(|it| it.is_half_rebuilt() || returns_as_it_was(it));
        let due: BTreeSet<&str> = due.map(|table| table.name.as_str()).collect();
        Proposal::new(&self.desired, &self.record, self.ruling.as_ref()?, |table| due.contains(table))
    }

    /// Whether a live table is to lose something, which waits for old servers.
    pub fn has_loss(&self) -> bool {
        self.impact().loses
    }

    /// Takes each table one step towards the files.
    ///
    /// The decision's record must be stored, on condition that the resource is unchanged, before its calls are sent.
    pub fn decide(mut self, around: Surroundings, now: Timestamp) -> Decision {
        remember_readiness(&mut self.record.facts, &around.waves);
        let (impact, begun) = (self.impact(), self.begun());
        let pace = Pace::new(&self.desired, (impact, begun), around, now);
        let pending = self.choose_writes(&pace);
        let batches = self.begin_calls(&pace.turn, now);
        self.note_work(begun, impact.loses && pace.turn == Turn::Go, &batches);
        self.spend_approval(&pace.turn, &batches);
        self.note_changes(now);
        self.into_decision(pace, pending, batches, now)
    }

    fn impact(&self) -> Impact {
        let Some(ruling) = &self.ruling else { return Impact::default() };
        let live = self.survey.tables.iter().filter(|table| table.live().is_some());
        let live: BTreeSet<&str> = live.map(|table| table.name.as_str()).collect();
        if self.desired.files.is_some() {
            return Impact::of(&self.desired, ruling, |table| live.contains(table));
        }
        let going = going(&self.desired, &self.before, ruling, &self.survey);
        Impact { adds: false, loses: !self.desired.is_suspended && !going.is_disjoint(&live) }
    }

    /// An edit or a failure ends the work, so neither a freeze nor a retry can be taken for part of it.
    fn begun(&self) -> Option<Begun> {
        let has_failed =
            self.survey.tables.iter().any(|table| table.entry.failure.is_some() || table.has_lapsed);
        self.before.facts.begun.filter(|_| self.before.facts.revision == self.desired.revision && !has_failed)
    }

    /// Work on live tables goes on for as long as one call follows another.
    fn note_work(&mut self, begun: Option<Begun>, with_losses: bool, batches: &[Batch]) {
        let mut writes = batches.iter().flat_map(|batch| &batch.calls).map(|call| &call.write);
        let begins =
            writes.any(|write| matches!(write, Write::Alter(_) | Write::Recycle | Write::Release(_)));
        let begins = begins.then_some(if with_losses { Begun::Losses } else { Begun::Additions });
        let goes_on = self.survey.tables.iter().any(ManagedTable::is_waiting);
        self.record.facts.begun = begun.max(begins).filter(|_| goes_on && !self.desired.windows.is_empty());
    }

    /// Returns what is paused, by table.
    fn choose_writes(&mut self, pace: &Pace) -> Vec<(String, String)> {
        let Self { desired, before, survey, ruling, .. } = self;
        let ruling = ruling.as_ref().filter(|it| it.clearance != Clearance::Held || desired.files.is_none());
        let going = ruling.map(|ruling| going(desired, before, ruling, survey)).unwrap_or_default();
        let orders = ruling.map(|ruling| Orders::new(desired, ruling, pace, &going));
        let mut pending = Vec::new();
        for table in &mut survey.tables {
            let is_going = going.contains(table.name.as_str());
            removal::give_up(table, desired, is_going);
            if table.live().is_some() && !is_going {
                table.entry.instance.iter_mut().for_each(|instance| instance.replacement = None);
            }
            match &orders {
                Some(orders) => {
                    pending.extend(orders.choose(table).into_iter().map(|it| (table.name.clone(), it)))
                }
                None if table.next == Next::Idle => table.entry.failure = None,
                None => {}
            }
        }
        pending
    }

    fn begin_calls(&mut self, turn: &Turn, now: Timestamp) -> Vec<Batch> {
        let Self { desired, survey: Survey { tables, existing, .. }, ruling, .. } = self;
        let outcome = || match ruling.as_ref().zip(desired.schema()) {
            Some((ruling, files)) => ruling.outcome(existing, files, *turn == Turn::Go),
            None => Default::default(),
        };
        calls::begin(tables, desired, outcome, now)
    }

    /// Rule 2. An id is spent ahead of the calls that carry it out, or that could give it something to remove.
    fn spend_approval(&mut self, turn: &Turn, batches: &[Batch]) {
        let (approvals, ruling) = (&mut self.record.facts.approvals, self.ruling.as_ref());
        let is_repairing =
            self.survey.tables.iter().any(|it| it.needs_repair() && it.entry.request.is_some());
        let begins = (*turn == Turn::Go || is_repairing && !batches.is_empty()) && !self.desired.is_suspended;
        if let Some(ruling) = ruling.filter(|_| begins) {
            ruling.begin(approvals);
        }
        let is_gain =
            |batch: &Batch| matches!(batch.action, Action::Create | Action::Recover | Action::Alter);
        let has_gained = self.changes.iter().any(|change| change.verdict() == Verdict::Safe)
            || parts(&self.record.in_force).any(|(_, table)| self.before.in_force.table(table).is_none());
        // What `Ephemeral` bins unasked may come back, and an id that was meant for it must not bin it again.
        let bins_with_resource = self.desired.files.is_none() && !batches.is_empty();
        if has_gained || bins_with_resource || batches.iter().any(is_gain) {
            approvals.spend_stray(
                self.desired.guard.approved.as_deref(),
                ruling.and_then(|ruling| ruling.id.as_deref()),
            );
        }
    }

    /// Rule 4. Later waves go by what the files and the tables have, and since when.
    fn note_changes(&mut self, now: Timestamp) {
        let Self { desired, before, record, ruling, changes, survey, .. } = self;
        for table in survey.tables.iter_mut().filter(|_| ruling.is_some()) {
            let Some(known) = &mut table.entry.instance else { continue };
            if std::mem::replace(&mut known.is_drifted, table.edit == Edit::Drifted) && !known.is_drifted {
                record.facts.timeline.stamp([&Change::table_added(&table.name)], now);
            }
        }
        let came_or_went = record.tables_since(before);
        record.facts.timeline.stamp(changes.iter().chain(came_or_went.changes()), now);
        if let Some((ruling, files)) = ruling.as_ref().zip(desired.schema()) {
            record.declare(
                before,
                files,
                |table| ruling.plan.touches(table) || ruling.kept.touches(table),
                now,
            );
        }
    }

    fn into_decision(
        self,
        pace: Pace,
        pending: Vec<(String, String)>,
        batches: Vec<Batch>,
        now: Timestamp,
    ) -> Decision {
        let Self { desired, observed, before, mut record, survey, ruling, changes, .. } = self;
        let mut tables = survey.tables;
        let news = tables.iter_mut().filter_map(|table| table.news.take());
        let applied = news.chain(changes.iter().map(history::entry)).collect();
        let others = Others::new(&desired, &tables, &observed);

        tables.retain(|table| is_worth_recording(table, &observed));
        let recorded: BTreeSet<&str> = tables.iter().map(|table| table.name.as_str()).collect();
        record.former = Schema::gather(parts(&record.former).filter(|(_, it)| recorded.contains(it)));
        record.facts.revision.clone_from(&desired.revision);
        let serial = (record.serial() + 1).max(now.as_millisecond());
        if !batches.is_empty() {
            (record.facts.serial, record.facts.has_leftovers) = (serial, true);
        }
        let rehearsal = calls::rehearsal(&tables, &desired, &before);
        record.facts.has_leftovers |= rehearsal.is_some();
        let approval = before.under_way().map(Into::into);
        let is_barred = observed.adoption_bar.is_some();
        Decision {
            desired,
            record,
            serial,
            tables,
            ruling,
            pace,
            batches,
            rehearsal,
            pending,
            applied,
            approval,
            others,
            is_barred,
            now,
        }
        .with_entries()
    }
}

/// The tables that are to be deleted or released.
fn going<'a>(
    desired: &Desired,
    before: &'a Record,
    ruling: &'a Ruling,
    survey: &Survey,
) -> BTreeSet<&'a str> {
    if desired.files.is_some() {
        return ruling.tables(|change| matches!(change.rule, Rule::TableRemoved | Rule::TableRebuilt));
    }
    let entry = |name: &str| Some(&survey.tables.iter().find(|table| table.name == name)?.entry);
    going_with_resource(desired, before, ruling, entry)
}

fn is_back(table: &ManagedTable, before: &Record) -> bool {
    let was = before
        .instance(&table.name)
        .filter(|was| was.presence != Presence::Live && was.replacement.is_some());
    let is_recovering = before
        .facts
        .tables
        .get(&table.name)
        .and_then(|it| it.request.as_ref())
        .is_some_and(|it| it.write == Write::Recover);
    !is_recovering && was.zip(table.live()).is_some_and(|(was, live)| was.id == live.id)
}

/// A table is remembered for as long as it is declared or exists, so the record does not grow with the years.
fn is_worth_recording(table: &ManagedTable, observed: &Observed) -> bool {
    let Some(known) = &table.entry.instance else {
        return table.is_declared || table.entry.request.is_some();
    };
    let may_be_binned =
        observed.bin.as_ref().is_none_or(|bin| bin.iter().any(|binned| binned.id == known.id));
    table.is_declared
        || table.entry.request.is_some()
        || known.presence != Presence::Recycled
        || may_be_binned
}
