//! The steps of a decision, in order.

use std::collections::BTreeSet;

use jiff::Timestamp;
use tcaplus_api::TableType;
use tcaplus_schema::{Schema, compare};

use crate::{
    decision::{Call, Decision, Outlook, Verdict},
    desired::{Desired, Pause},
    follow::follow,
    guard::Ruling,
    hold::{self, Hold},
    in_force,
    judge::Judge,
    mark::Mark,
    observed::Observed,
    removal,
    report::describe,
    row::{Change, Row, Step},
    seen,
    state::{Entry, Ownership, Record, Request, State, Ticket},
    steps, summary,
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
        Err(hold) => return Decision::unchanged(record, Verdict::Unreadable(hold), now),
    };
    let mut next = record.clone();
    let judge = desired.schema().map(|wanted| Judge { guard: &desired.guard, wanted, recorded: &recorded });
    let mut rows = rows(desired, record, (judge.as_ref(), &recorded), observed);
    let unmanaged = seen::unmanaged(desired, &rows, observed);

    // An approval bins a table once, so a rebuild stops where a person has brought the old table back.
    let was_gone = |name| record.state(name).is_some_and(|it| it.instance().is_none() || it.lost().is_some());
    if rows.iter().any(|row| row.is_rebuilt && row.live().is_some() && was_gone(row.name)) {
        next.approvals.under_way = None;
    }

    // A deleted resource has no guard.
    let ruling = judge.as_ref().and_then(|judge| judge.judge(&mut rows, &next.approvals));
    let mut verdict = match (&judge, &ruling) {
        (Some(_), None) => Verdict::Blocked,
        (Some(judge), Some(ruling)) if ruling.is_held => Verdict::Held(judge.hold(ruling, &rows)),
        _ => desired.pause.clone().map_or(Verdict::Proceed, Verdict::Paused),
    };
    if judge.is_some() {
        in_force::record(&rows, ruling.is_some(), (record, &recorded), &mut next);
    }

    let (mut calls, mut pending) = (Vec::new(), Vec::new());
    match verdict {
        Verdict::Held(_) => set_aside(&mut rows),
        Verdict::Paused(Pause::Suspended) => {
            pending = steps::choose(&mut rows, desired, ruling.as_ref(), true)
        }
        Verdict::Paused(Pause::Wave(_)) => {
            pending = steps::choose(&mut rows, desired, ruling.as_ref(), true);
            // A realm is not left without the table that its rebuild has binned.
            let has_begun = ruling.as_ref().is_some_and(Ruling::has_begun);
            calls = begin(&mut rows, desired, now, |row| has_begun && row.replaces_binned());
            if rows.iter().all(|row| row.step == Step::Idle) {
                verdict = Verdict::Proceed;
            }
        }
        Verdict::Proceed => {
            steps::choose(&mut rows, desired, ruling.as_ref(), false);
            calls = begin(&mut rows, desired, now, |_| true);
        }
        _ => {}
    }
    if let Some(ruling) = &ruling {
        next.approvals =
            if matches!(verdict, Verdict::Proceed) { ruling.begun() } else { ruling.idle.clone() };
        // The files have taken a table back, but its delete may still arrive, so that plan is not over yet.
        if rows
            .iter()
            .any(|row| row.wanted && !row.is_rebuilt && matches!(row.state, State::Recycling { .. }))
        {
            next.approvals.under_way = next.approvals.under_way.or(record.approvals.under_way.clone());
        }
    }
    if needs_all_work(&calls, &rows) && !removal::is_verified(observed) {
        return Decision::unchanged(record, Verdict::Unverified, now);
    }
    next.leftover_files |=
        calls.iter().any(|call| matches!(call.change, Change::Create { .. } | Change::Alter));
    next.tables = rows.iter().map(|row| (row.name.into(), entry(row, desired, record))).collect();
    let outlooks = rows.iter().map(|row| (row.name.into(), Outlook::of(row))).collect();
    let notes = summary::notes(desired);
    Decision { record: next, calls, outlooks, verdict, ruling, pending, unmanaged, notes, at: now }
}

/// Before a delete; and before taking a table from a resource that may have a delete of its own under way.
fn needs_all_work(calls: &[Call], rows: &[Row<'_>]) -> bool {
    let is_taken_over = |row: &Row<'_>| row.seen.as_ref().is_some_and(|seen| seen.mark == Mark::Predecessor);
    calls.iter().any(|call| call.change == Change::Recycle)
        || !calls.is_empty() && rows.iter().any(is_taken_over)
}

fn recorded_schema(desired: &Desired, record: &Record) -> Result<Schema, Hold> {
    let schema = hold::recorded(record.schema.as_deref().filter(|_| !desired.is_deleted()))?;
    // What was recorded before there was a target says nothing about the database.
    let saw_tables = record.tables.values().any(|entry| entry.state.instance().is_some());
    Ok(if saw_tables { schema } else { Schema::default() })
}

/// Each table that concerns the resource, with its state brought up to date.
fn rows<'a>(
    desired: &'a Desired,
    record: &'a Record,
    (judge, recorded): (Option<&Judge<'_>>, &Schema),
    observed: &'a Observed,
) -> Vec<Row<'a>> {
    let mut seen = seen::tables(desired, record, observed);
    let changes = compare(recorded, &Schema::gather(seen.values().filter_map(|seen| seen.table.part())));
    let rebuilt = judge.map(|judge| judge.rebuilt(&seen)).unwrap_or_default();
    let names: BTreeSet<&str> = seen.keys().copied().chain(seen::names(desired, record)).collect();

    let rows = names.into_iter().map(|name| {
        let (seen, state) = (seen.remove(name), record.state(name).cloned());
        let was = state.as_ref().and_then(State::instance).cloned();
        let was_live = was.is_some();
        let mut row = Row {
            name,
            wanted: desired.wants(name),
            changed_by_hand: was_live && changes.touches(name) && seen.as_ref().is_some_and(|it| !it.binned),
            is_drifted: false,
            is_rebuilt: rebuilt.contains(name),
            seen,
            state: state.unwrap_or(State::Absent { failure: None }),
            step: Step::Idle,
        };
        follow(&mut row, desired, &observed.work);
        // An absent table leaves the recorded schema, and this one would then seem fit to recover.
        if let (State::Absent { .. }, Some(was), Some(seen)) = (&row.state, was, &row.seen)
            && judge.is_some_and(|judge| judge.needs_memory_of(seen))
        {
            row.state = State::Lost { was, failure: None };
        }
        row
    });
    let concerns_us = |row: &Row<'a>| match &row.state {
        _ if row.wanted => true,
        State::Conflict { yielded, .. } => *yielded && !desired.is_deleted(),
        State::Absent { .. } => false,
        // The files may take the table back while the guard holds them, and it is then still lost.
        State::Lost { .. } => !desired.is_deleted(),
        State::Live { table, .. } if desired.is_deleted() => {
            table.ownership == Ownership::Owned || observed.work.may_delete(row.name)
        }
        _ => row.is_waiting() || row.live().is_some(),
    };
    rows.filter(concerns_us).collect()
}

/// Under a hold no table is on its way, and no attempt to undo a change by hand is.
fn set_aside(rows: &mut Vec<Row<'_>>) {
    rows.retain(|row| row.seen.is_some() || row.is_waiting() || row.state.instance().is_some());
    for row in rows.iter_mut().filter(|row| matches!(row.state, State::Lost { .. } | State::Drifted { .. })) {
        row.set_failure(None);
    }
}

/// Picks the changes to send now, and records them.
///
/// Nothing starts while anything runs, so the guard always judges tables at rest. Removals come last, and alone.
fn begin(
    rows: &mut [Row<'_>],
    desired: &Desired,
    now: Timestamp,
    may: impl Fn(&Row<'_>) -> bool,
) -> Vec<Call> {
    if rows.iter().any(Row::is_waiting) {
        return Vec::new();
    }
    let only_removals_remain = rows.iter().all(|row| row.is_leaving() || row.step == Step::Idle);
    let due = rows.iter_mut().filter(|row| may(row) && row.is_leaving() == only_removals_remain).filter_map(
        |row| {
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
            let existing = row.seen.as_ref().filter(|_| !matches!(change, Change::Create { .. }));
            let id = existing.map(|seen| seen.table.id.clone());
            Some(Call { table: row.name.into(), id, change, sent, unsent })
        },
    );
    due.take(if only_removals_remain { MOST_REMOVALS } else { usize::MAX }).collect()
}

/// A table is described as it is in the service, or else as it is declared, or else as it was.
fn entry(row: &Row<'_>, desired: &Desired, record: &Record) -> Entry {
    let existing = row.seen.as_ref().filter(|_| !row.replaces_binned());
    let existing = existing.and_then(|seen| seen.table.part()).map(|(schema, _)| schema);
    let described = [existing, desired.schema()].into_iter().find_map(|schema| schema?.table(row.name));
    let (type_, primary_key) = match (described.map(describe), record.tables.get(row.name)) {
        (Some(table), _) => (table.type_, table.primary_key),
        (None, Some(earlier)) => (earlier.type_, earlier.primary_key.clone()),
        (None, None) => (TableType::Generic, Vec::new()),
    };
    Entry { type_, primary_key, state: row.state.clone() }
}
