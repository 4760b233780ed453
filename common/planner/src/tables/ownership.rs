//! Which table in the service each name stands for, and whose it is.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    marks::{Mark, without_file_prefix},
    observed::{ListedTable, Observed},
};
use crate::{
    desired::Desired,
    record::{Entry, Presence, Record, Write},
};

/// The table of one name.
#[derive(Clone, Debug)]
pub(crate) struct Identified {
    pub table: ListedTable,
    pub claim: Claim,
    pub is_binned: bool,
    /// The bin holds another table of the same name.
    pub has_binned_twin: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Claim {
    /// It bears this resource's mark.
    Ours,
    /// The files declare it, and past the guard this resource may mark it.
    Adoptable,
    /// It is not this resource's, as the rest of a sentence says.
    Foreign(String),
}

impl Identified {
    pub fn is_in_reach(&self) -> bool {
        !matches!(self.claim, Claim::Foreign(_))
    }
}

/// Whether the recycle bin must be read, given the live tables.
pub fn needs_bin(desired: &Desired, record: &Record, live: &[ListedTable]) -> bool {
    let live: BTreeSet<&str> = live.iter().map(|table| table.name.as_str()).collect();
    let is_settled = |name: &str| {
        !desired.declares(name) && record.instance(name).is_some_and(|it| it.presence == Presence::Recycled)
    };
    names(desired, record).any(|name| !live.contains(name) && !is_settled(name))
}

/// The ids of the tables whose schemas must be read.
pub fn needs_schemas(desired: &Desired, record: &Record, observed: &Observed) -> BTreeSet<String> {
    let judged = identify(desired, record, observed).into_values().filter(Identified::is_in_reach);
    judged.filter(|_| desired.files.is_some()).map(|it| it.table.id).collect()
}

/// The tables that the files or the record name.
pub(crate) fn names<'a>(desired: &'a Desired, record: &'a Record) -> impl Iterator<Item = &'a str> {
    let declared = desired.schema().into_iter().flat_map(|schema| schema.tables()).map(|table| table.name());
    declared.chain(record.facts.tables.keys().map(String::as_str))
}

/// The live tables that are named or marked as ours, and the binned ones that the files want back.
pub(crate) fn identify(
    desired: &Desired,
    record: &Record,
    observed: &Observed,
) -> BTreeMap<String, Identified> {
    let names: BTreeSet<&str> = names(desired, record).collect();
    let signatures = (desired.signature(), desired.predecessor().map(|it| desired.signature_of(it)));
    let one = |table: &ListedTable, is_binned| {
        let entry = record.facts.tables.get(&table.name);
        let mark = match is_binned && table.memo.is_empty() {
            true => hidden_mark(desired, entry, table, &signatures),
            false => Ok(Mark::of(&table.memo)),
        };
        let claim = mark.map_or_else(Claim::Foreign, |mark| claim(desired, entry, (table, mark), observed));
        (table.name.clone(), Identified { table: table.clone(), claim, is_binned, has_binned_twin: false })
    };
    let concerns_us =
        |it: &&ListedTable| names.contains(&*it.name) || Mark::of(&it.memo) == Mark::Owner(&desired.name);
    let mut all: BTreeMap<_, _> =
        observed.live.iter().filter(concerns_us).map(|table| one(table, false)).collect();

    for table in observed.bin.iter().flatten() {
        match all.get_mut(&table.name) {
            Some(live) if !live.is_binned && live.table.id != table.id => live.has_binned_twin = true,
            _ if was_replaced(table, record) => {}
            Some(other) if other.is_binned => *other = one_of(other.clone(), one(table, true).1, record),
            // This also replaces a table that went to the bin between the two reads.
            _ if desired.declares(&table.name) => all.extend([one(table, true)]),
            _ => drop(all.remove(&table.name)),
        }
    }
    all
}

/// Whether another table has had its name since, as after a rebuild. Nothing is remembered of it, so it stays binned.
fn was_replaced(binned: &ListedTable, record: &Record) -> bool {
    record
        .instance(&binned.name)
        .is_some_and(|known| known.id != binned.id && binned.version() < known.version)
}

/// Of two in the bin, the one that was last live counts, or else ours. After a rebuild both are ours.
fn one_of(a: Identified, b: Identified, record: &Record) -> Identified {
    let rank = |it: &Identified| {
        (record.instance(&it.table.name).is_some_and(|known| known.id == it.table.id), it.is_in_reach())
    };
    let several =
        Claim::Foreign("is one of several of that name; recover the right one in the console".into());
    match (rank(&a), rank(&b)) {
        (_, (false, _)) if a.claim == several => a,
        ((false, true), (false, true)) => Identified { claim: several, ..a },
        (first, second) if first > second => a,
        _ => b,
    }
}

/// The bin may list a table without its memo. Then it is known by its id, or by who uploaded its files.
fn hidden_mark<'a>(
    desired: &'a Desired,
    entry: Option<&Entry>,
    table: &ListedTable,
    (ours, predecessors): &(String, Option<String>),
) -> Result<Mark<'a>, String> {
    let known = entry.and_then(|entry| entry.instance.as_ref()).filter(|known| known.id == table.id);
    let has_files_of = |signature: &String| table.files.iter().any(|file| file.name.starts_with(signature));
    let is_foreign = known.is_some_and(|known| known.presence == Presence::Foreign);
    let has_files_of_another = table.files.iter().any(|file| without_file_prefix(&file.name).is_some());
    match desired.predecessor() {
        _ if !is_foreign && (known.is_some() || has_files_of(ours)) => Ok(Mark::Owner(&desired.name)),
        Some(other) if !is_foreign && predecessors.as_ref().is_some_and(has_files_of) => {
            Ok(Mark::Owner(other))
        }
        // To adopt it would bring back what its owner has just deleted.
        _ if is_foreign || has_files_of_another => {
            Err("may be another resource's; recover it in the console to see its mark".into())
        }
        _ => Ok(Mark::None),
    }
}

fn claim(
    desired: &Desired,
    entry: Option<&Entry>,
    (table, mark): (&ListedTable, Mark<'_>),
    observed: &Observed,
) -> Claim {
    let is_predecessor = |name: &str| desired.predecessor() == Some(name);
    let is_adoptable = match mark {
        Mark::Owner(name) if name == desired.name => return Claim::Ours,
        Mark::Released(name) if name == desired.name => true,
        Mark::Owner(name) | Mark::Released(name)
            if is_predecessor(name) && observed.adoption_bar.is_none() =>
        {
            true
        }
        Mark::Owner(_) => false,
        Mark::Released(_) => desired.target.adopt,
        Mark::Garbled | Mark::None => {
            desired.target.adopt || entry.is_some_and(|it| awaits_mark(desired, it, table))
        }
    };
    if is_adoptable && desired.declares(&table.name) {
        return Claim::Adoptable;
    }
    Claim::Foreign(match (mark, &observed.adoption_bar) {
        (Mark::Owner(name), Some(bar)) if is_predecessor(name) => {
            format!("is owned by Tcaplus {name}, which {bar}")
        }
        (Mark::Owner(name), _) => format!("is owned by Tcaplus {name}"),
        (Mark::Garbled, _) => {
            "has a damaged mark: the service may drop '[', ']' or '=' from a memo, or cut it".into()
        }
        _ => "is unmarked".into(),
    })
}

/// Whether this resource has brought the table, so that a missing mark is the service's doing and not a person's.
fn awaits_mark(desired: &Desired, entry: &Entry, table: &ListedTable) -> bool {
    let known = entry.instance.as_ref().filter(|known| known.id == table.id);
    match entry.request.as_ref().map(|request| &request.write) {
        Some(Write::Create(..)) => table.files.iter().any(|file| file.name.starts_with(&desired.signature())),
        Some(Write::Recover) => known.is_some(),
        _ => known.is_some_and(|known| known.awaits_mark),
    }
}
