//! Which table in the service each name stands for, and whose it is.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    desired::Desired,
    mark::{Mark, has_file_prefix},
    observed::{Observed, Table},
    row::Row,
    state::{Ownership, Record, State},
};

/// The table of one name.
#[derive(Clone, Debug)]
pub(crate) struct Seen<'a> {
    pub table: &'a Table,
    pub mark: Mark,
    pub binned: bool,
    /// The resource may look at it and, past the guard, change it. Otherwise it is a conflict.
    pub in_reach: bool,
    /// The bin holds another table of the same name.
    pub has_binned_twin: bool,
}

impl Seen<'_> {
    /// Whether it concerns the resource even if the files lack it.
    fn is_claimed(&self) -> bool {
        matches!(self.mark, Mark::Ours | Mark::Predecessor)
    }
}

/// Whether the recycle bin must be read, given the live tables.
pub fn needs_bin(desired: &Desired, record: &Record, live: &[Table]) -> bool {
    let live: BTreeSet<&str> = live.iter().map(|table| table.name.as_str()).collect();
    !names(desired, record).is_subset(&live)
}

/// The ids of the tables whose schemas must be read.
pub fn needs_schemas(desired: &Desired, record: &Record, observed: &Observed) -> BTreeSet<String> {
    let judged = tables(desired, record, observed).into_values().filter(|seen| seen.in_reach);
    judged.filter(|_| !desired.is_deleted()).map(|seen| seen.table.id.clone()).collect()
}

/// The tables that the files or the record name.
pub(crate) fn names<'a>(desired: &'a Desired, record: &'a Record) -> BTreeSet<&'a str> {
    let declared = desired.schema().into_iter().flat_map(|schema| schema.tables()).map(|table| table.name());
    declared.chain(record.tables.keys().map(String::as_str)).collect()
}

/// The live tables that are named or marked as ours, and the binned ones that the files want back.
pub(crate) fn tables<'a>(
    desired: &Desired,
    record: &Record,
    observed: &'a Observed,
) -> BTreeMap<&'a str, Seen<'a>> {
    let names = names(desired, record);
    let see = |table: &'a Table, binned| see(desired, record.state(&table.name), table, binned);
    let live = observed.live.iter().map(|table| (table.name.as_str(), see(table, false)));
    let mut seen: BTreeMap<_, _> =
        live.filter(|(name, seen)| seen.is_claimed() || names.contains(name)).collect();

    for table in observed.bin.iter().flatten() {
        match seen.get_mut(table.name.as_str()) {
            Some(live) if !live.binned && live.table.id != table.id => live.has_binned_twin = true,
            Some(other) if other.binned => *other = one_of(other.clone(), see(table, true), record),
            // This also replaces a table that went to the bin between the two reads.
            _ if desired.wants(&table.name) => drop(seen.insert(&table.name, see(table, true))),
            _ => drop(seen.remove(table.name.as_str())),
        }
    }
    seen
}

/// Of two in the bin, the one that was last live counts, or else ours. After a rebuild both are ours.
fn one_of<'a>(a: Seen<'a>, b: Seen<'a>, record: &Record) -> Seen<'a> {
    let known = record.state(&a.table.name).and_then(State::instance);
    let rank = |seen: &Seen<'_>| {
        (
            known.is_some_and(|known| known.id == seen.table.id),
            seen.is_claimed() || seen.mark == Mark::Ambiguous,
        )
    };
    match (rank(&a), rank(&b)) {
        ((false, true), (false, true)) => Seen { mark: Mark::Ambiguous, in_reach: false, ..a },
        (first, second) if first > second => a,
        _ => b,
    }
}

/// How many live tables have no owner's mark, and are not about to get ours.
pub(crate) fn unmanaged(desired: &Desired, rows: &[Row<'_>], observed: &Observed) -> usize {
    let in_reach = rows.iter().filter_map(|row| row.seen.as_ref().filter(|seen| seen.in_reach));
    let in_reach: BTreeSet<&String> = in_reach.map(|seen| &seen.table.id).collect();
    let is_unmarked = |table: &&Table| matches!(desired.owner.read(&table.memo), Mark::None | Mark::Released);
    observed.live.iter().filter(is_unmarked).filter(|table| !in_reach.contains(&table.id)).count()
}

fn see<'a>(desired: &Desired, state: Option<&State>, table: &'a Table, binned: bool) -> Seen<'a> {
    let known = state.and_then(State::instance).filter(|instance| instance.id == table.id);
    let has_our_files = table.files.iter().any(|file| file.name.starts_with(desired.owner.file_prefix()));
    let is_familiar = match state {
        Some(State::Conflict { .. }) => false,
        _ => known.is_some() || has_our_files,
    };
    let seems_foreign = known.is_some() || table.files.iter().any(|file| has_file_prefix(&file.name));
    // The bin may list a table without its memo.
    let may_hide_mark = binned && table.memo.is_empty();
    let was_ours = known.is_some_and(|known| known.ownership == Ownership::Owned);
    let has_yielded =
        desired.owner.has_predecessor() && matches!(state, Some(State::Conflict { yielded: true, .. }));
    let has_inherited_files = table.files.iter().any(|file| desired.owner.is_predecessors_file(&file.name));
    let mark = match desired.owner.read(&table.memo) {
        Mark::Predecessor if was_ours || has_yielded || desired.is_deleted() => Mark::Yielded,
        _ if may_hide_mark && has_yielded => Mark::Yielded,
        _ if may_hide_mark && has_inherited_files && !was_ours => Mark::Predecessor,
        _ if may_hide_mark && is_familiar => Mark::Ours,
        // To adopt it would bring back what its owner has just deleted.
        _ if may_hide_mark && seems_foreign && desired.target.adopt => Mark::Hidden,
        mark => mark,
    };
    let brought_by_us = match state {
        Some(State::Creating { .. } | State::Recovering { .. }) => is_familiar,
        _ => known.is_some_and(|instance| instance.ownership == Ownership::Unmarked),
    };
    let in_reach = match mark {
        Mark::Ours | Mark::Predecessor => true,
        Mark::Other(_) | Mark::Yielded | Mark::Hidden | Mark::Ambiguous => false,
        Mark::Released => desired.wants(&table.name),
        Mark::Garbled | Mark::None => desired.wants(&table.name) && (desired.target.adopt || brought_by_us),
    };
    Seen { table, mark, binned, in_reach, has_binned_twin: false }
}
