//! The steps of a decision, in order.

use std::collections::BTreeSet;

use jiff::Timestamp;
use tcaplus_api::{Action, TableType};
use tcaplus_schema::{Schema, compare};

use crate::{
    capacity::{self, Capacity},
    decision::{Call, Decision, Verdict},
    desired::Desired,
    failure::Failure,
    follow::follow,
    guard,
    judge::{Judge, Judgement},
    mark::Mark,
    observed::Observed,
    removal,
    report::describe,
    row::{Change, Row, Step},
    seen,
    state::{Entry, Ownership, Record, Request, State, Ticket},
    summary,
};

/// Far above what a table group holds, and low enough that every table's state and error fit in status.
pub const MOST_TABLES: usize = 1000;
/// As many as one request may name, so that nothing but that request lies between recording a delete and
/// sending it.
const MOST_REMOVALS: usize = 20;

/// Takes each table one step towards what is desired.
///
/// The decision's record must be stored, on condition that the resource is unchanged, before its calls are sent.
pub fn decide(desired: &Desired, record: &Record, observed: &Observed, now: Timestamp) -> Decision {
    let recorded = match recorded_schema(desired, record) {
        Ok(schema) => schema,
        Err(hold) => return Decision::unchanged(record, Verdict::Unreadable(hold)),
    };
    let mut next = record.clone();
    let mut rows = rows(desired, record, &recorded, observed);

    let judgement = match desired.schema() {
        None => Judgement::Passed { approval: None, altered: BTreeSet::new() },
        Some(wanted) => {
            let (approved, under_way) = (desired.approved_plan.as_deref(), record.approval.as_ref());
            let judgement = Judge { wanted, recorded: &recorded, approved, under_way }.judge(&mut rows);
            next.schema = Some(in_force(&rows, &recorded, &judgement).encode());
            judgement
        }
    };
    let verdict = match judgement {
        Judgement::Impossible => Verdict::Blocked,
        Judgement::Held(hold) => {
            set_aside(&mut rows);
            Verdict::Held(hold)
        }
        Judgement::Passed { approval, altered } => {
            next.approval = approval;
            choose_steps(&mut rows, desired, &altered);
            if desired.suspended { Verdict::Suspended } else { Verdict::Proceed }
        }
    };

    let calls = if matches!(verdict, Verdict::Proceed) { begin(&mut rows, desired, now) } else { Vec::new() };
    if calls.iter().any(|call| call.change == Change::Recycle) && !removal::is_verified(observed) {
        return Decision::unchanged(record, Verdict::Unverified);
    }
    next.leftover_files |=
        calls.iter().any(|call| matches!(call.change, Change::Create { .. } | Change::Alter));
    next.tables = rows.iter().map(|row| (row.name.into(), entry(row, desired, record))).collect();
    let steps = rows.into_iter().map(|row| (row.name.into(), (row.step, row.wanted))).collect();
    Decision { record: next, calls, steps, verdict, notes: summary::notes(desired) }
}

fn recorded_schema(desired: &Desired, record: &Record) -> Result<Schema, guard::Hold> {
    let schema = guard::recorded(record.schema.as_deref().filter(|_| !desired.is_deleted()))?;
    // What was recorded before there was a target says nothing about the database.
    let saw_tables = record.tables.values().any(|entry| entry.state.instance().is_some());
    Ok(if saw_tables { schema } else { Schema::default() })
}

/// Each table that concerns the resource, with its state brought up to date.
fn rows<'a>(
    desired: &'a Desired,
    record: &'a Record,
    recorded: &Schema,
    observed: &'a Observed,
) -> Vec<Row<'a>> {
    let mut seen = seen::tables(desired, record, observed);
    let changes = compare(recorded, &Schema::gather(seen.values().filter_map(|seen| seen.table.part())));
    let names: BTreeSet<&str> = seen.keys().copied().chain(seen::names(desired, record)).collect();

    let rows = names.into_iter().map(|name| {
        let (seen, state) = (seen.remove(name), record.state(name).cloned());
        let was_live = state.as_ref().is_some_and(|state| state.instance().is_some());
        let mut row = Row {
            name,
            wanted: desired.wants(name),
            changed_by_hand: was_live && changes.touches(name) && seen.as_ref().is_some_and(|it| !it.binned),
            seen,
            state: state.unwrap_or(State::Absent { failure: None }),
            step: Step::Idle,
        };
        follow(&mut row, desired, &observed.work);
        row
    });
    let is_being_deleted = |name| observed.work.open_tasks(name).any(|it| it.action == Some(Action::Recycle));
    let concerns_us = |row: &Row<'a>| match &row.state {
        _ if row.wanted => true,
        State::Absent { .. } | State::Conflict { .. } => false,
        // The files may take the table back while the guard holds them, and it is then still lost.
        State::Lost { .. } => !desired.is_deleted(),
        State::Live { table, .. } if desired.is_deleted() => {
            table.ownership == Ownership::Owned || is_being_deleted(row.name)
        }
        _ => row.is_waiting() || row.live().is_some(),
    };
    rows.filter(concerns_us).collect()
}

/// The schema to record. While a table is in flux or in dispute, the record of it stays as it was.
fn in_force(rows: &[Row<'_>], recorded: &Schema, judgement: &Judgement) -> Schema {
    let parts = rows.iter().filter_map(|row| {
        let unjudged = row.changed_by_hand && matches!(judgement, Judgement::Impossible);
        let live = row.live().filter(|_| matches!(row.state, State::Live { .. }) && !unjudged);
        let earlier = row.state.instance().map(|_| (recorded, row.name));
        live.and_then(|live| live.part()).or(earlier)
    });
    Schema::gather(parts).succeeding(recorded)
}

/// Under a hold no table is on its way, and no attempt to undo a change by hand is.
fn set_aside(rows: &mut Vec<Row<'_>>) {
    rows.retain(|row| row.seen.is_some() || row.is_waiting() || row.state.instance().is_some());
    for row in rows.iter_mut().filter(|row| matches!(row.state, State::Lost { .. } | State::Drifted { .. })) {
        row.set_failure(None);
    }
}

/// Past the guard, the resource takes its marked tables on, and each idle one gets the change that it needs.
fn choose_steps(rows: &mut Vec<Row<'_>>, desired: &Desired, altered: &BTreeSet<String>) {
    rows.retain(|row| row.wanted || desired.suspended || !matches!(row.state, State::Lost { .. }));
    for row in rows {
        let is_marked = row.seen.as_ref().is_some_and(|seen| seen.mark == Mark::Ours);
        if let State::Live { table, .. } | State::Drifted { table, .. } = &mut row.state
            && is_marked
            && !(desired.suspended || desired.is_deleted())
        {
            table.ownership = Ownership::Owned;
        }

        if !row.wanted && desired.suspended && row.step == Step::Idle && row.live().is_some() {
            // It would be taken on first, so whether it is owned yet makes no difference to what is pending.
            row.step = Step::Due(Change::Recycle);
        } else if !row.wanted {
            removal::choose(row, desired);
        } else if row.step == Step::Idle {
            match change(row, desired, altered.contains(row.name)) {
                Ok(Some(change)) => row.step = Step::Due(change),
                Ok(None) => row.set_failure(None),
                Err(failure) => row.halt(failure),
            }
        }
    }
}

/// The next change that a wanted table needs.
fn change(row: &Row<'_>, desired: &Desired, altered: bool) -> Result<Option<Change>, Failure> {
    let asked = desired.capacity(row.name);
    Ok(Some(match &row.seen {
        None => Change::Create { capacity: Capacity::or_default(asked), memo: desired.owner.owned("") },
        Some(seen) if seen.binned => Change::Recover,
        // Another try would only add to what is left of the last.
        Some(seen) if seen.mark == Mark::Garbled => return Err(Failure::MarkNotKept),
        Some(seen) if seen.mark != Mark::Ours => Change::SetMemo(desired.owner.owned(&seen.table.memo)),
        Some(_) if altered => Change::Alter,
        Some(seen) => {
            let applied = row.state.instance().and_then(|table| table.capacity);
            return Ok(capacity::resize(asked, applied, seen.table.capacity)?.map(Change::Resize));
        }
    }))
}

/// Picks the changes to send now, and records them.
///
/// Nothing starts while anything runs, so the guard always judges tables at rest. Removals come last, and alone.
fn begin(rows: &mut [Row<'_>], desired: &Desired, now: Timestamp) -> Vec<Call> {
    if rows.iter().any(Row::is_waiting) {
        return Vec::new();
    }
    let only_removals_remain = rows.iter().all(|row| !row.wanted || row.step == Step::Idle);
    let due = rows.iter_mut().filter(|row| row.wanted != only_removals_remain).filter_map(|row| {
        let Step::Due(change) = row.step.clone() else { return None };
        if let Change::Resize(to) = change {
            row.unsettle_capacity(to);
        }
        let retries = row.state.failure().cloned();
        // To record each retry of a refused change would rewrite status for ever. Its failure makes the next
        // reconcile search for the work instead. A delete is always recorded.
        let record_first = retries.is_none() || change == Change::Recycle;
        let request =
            Request { at: now, revision: desired.revision.clone(), ticket: Ticket::Unanswered, retries };
        let (sent, unsent) = (row.sending(&change, request), row.state.clone());
        if let Some(sent) = sent.clone().filter(|_| record_first) {
            (row.state, row.step) = (sent, Step::Wait(None));
        }
        let id = row.seen.as_ref().map(|seen| seen.table.id.clone());
        Some(Call { table: row.name.into(), id, change, sent, unsent })
    });
    due.take(if only_removals_remain { MOST_REMOVALS } else { usize::MAX }).collect()
}

/// A table is described as it is in the service, or else as it is declared, or else as it was.
fn entry(row: &Row<'_>, desired: &Desired, record: &Record) -> Entry {
    let existing = row.seen.as_ref().and_then(|seen| seen.table.part()).map(|(schema, _)| schema);
    let described = [existing, desired.schema()].into_iter().find_map(|schema| schema?.table(row.name));
    let (type_, primary_key) = match (described.map(describe), record.tables.get(row.name)) {
        (Some(table), _) => (table.type_, table.primary_key),
        (None, Some(earlier)) => (earlier.type_, earlier.primary_key.clone()),
        (None, None) => (TableType::Generic, Vec::new()),
    };
    Entry { type_, primary_key, state: row.state.clone() }
}
