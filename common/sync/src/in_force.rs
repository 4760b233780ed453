//! The schema to record, and the changes that have reached the tables since the last one was.

use std::{borrow::Cow, collections::BTreeSet};

use tcaplus_schema::{Change, Rule, Schema, compare};

use crate::{
    history,
    row::Row,
    state::{Record, State},
};

/// Records the tables' schemas in `next`. While a table is in flux or in dispute, the record of it stays as it was.
pub(crate) fn record(
    rows: &[Row<'_>],
    judged: bool,
    (last, recorded): (&Record, &Schema),
    next: &mut Record,
) {
    let at_rest = |row: &Row<'_>| matches!(row.state, State::Live { .. }) && (judged || !row.changed_by_hand);
    let parts = rows.iter().filter_map(|row| {
        let earlier = row.state.instance().map(|_| (recorded, row.name));
        row.live().filter(|_| at_rest(row)).and_then(|live| live.part()).or(earlier)
    });
    let is_replaced = |row: &&Row<'_>| {
        let was = last.state(row.name).and_then(State::lost).filter(|was| !was.id.is_empty());
        at_rest(row) && was.zip(row.live()).is_some_and(|(was, live)| was.id != live.id)
    };
    let replaced: BTreeSet<&str> = rows.iter().filter(is_replaced).map(|row| row.name).collect();
    let schema = Schema::gather(parts).succeeding(&forgetting(recorded, &replaced));
    next.schema = Some(schema.encode());

    if next.schema != last.schema {
        let plan = compare(recorded, &schema).rebuilding(&replaced.into_iter().map(Into::into).collect());
        let changes = plan.changes().iter().filter_map(|change| as_it_happened(change.clone(), rows, last));
        let approval = last.approvals.under_way.as_ref().map(|approval| approval.plan.as_str());
        history::count(&mut next.applied, changes, approval);
    }
}

/// A table can come into a record, or leave it, for other reasons than a create or a removal.
fn as_it_happened(mut change: Change, rows: &[Row<'_>], last: &Record) -> Option<Change> {
    let table = change.table.clone();
    let mut approved = last.approvals.under_way.iter().flat_map(|approval| &approval.changes);
    match (change.rule, last.state(&table)) {
        (Rule::TableAdded, Some(State::Creating { .. } | State::Absent { failure: Some(_) })) => {}
        (Rule::TableAdded, Some(State::Recovering { .. })) => {
            change.message = format!("table {table} is recovered from the recycle bin");
        }
        (Rule::TableAdded, _) => change.message = format!("table {table} exists already, and is taken on"),
        (Rule::TableRemoved, _) if rows.iter().any(|row| row.name == table && row.is_rebuilt) => {
            change.rule = Rule::TableRebuilt;
            change.message = format!("table {table} goes to the recycle bin with its records, to be rebuilt");
        }
        (Rule::TableRemoved, _) => drop(approved.find(|approved| **approved == change.fingerprint())?),
        _ => {}
    }
    Some(change)
}

/// A table that was created anew holds no old records, so its removed fields need not be remembered.
pub(crate) fn forgetting<'a>(schema: &'a Schema, tables: &BTreeSet<&str>) -> Cow<'a, Schema> {
    if tables.is_empty() {
        return Cow::Borrowed(schema);
    }
    Cow::Owned(Schema::gather(parts(schema).filter(|(_, name)| !tables.contains(name))))
}

/// Each table, as [`Schema::gather`] takes it.
pub(crate) fn parts(schema: &Schema) -> impl Iterator<Item = (&Schema, &str)> {
    schema.tables().iter().map(move |table| (schema, table.name()))
}
