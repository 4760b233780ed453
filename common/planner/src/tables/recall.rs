//! Takes in what the copies in the service know and the record does not: after a restore, a rename, an adoption or a
//! move to another cluster (rule 5).

use std::collections::BTreeMap;

use tcaplus_schema::Schema;

use super::{
    marks::{Mark, came_with_record},
    observed::Observed,
    ownership::{Claim, Identified, identify},
};
use crate::{
    desired::Desired,
    record::{CopyRef, Entry, Instance, Presence, Record, Request, StoredFile, Timeline, Unreadable, parts},
};

/// A copy of some resource's record, as the service stores it.
#[derive(Clone, Debug)]
pub struct RecordCopy {
    /// Its file.
    pub file: StoredFile,
    /// What that holds.
    pub record: Result<Record, Unreadable>,
}

/// Whether someone else may know more: this is a new object, or a table is not as the record left it.
pub fn needs_copies(desired: &Desired, record: &Record, observed: &Observed) -> bool {
    let is_strange = |(name, found): (&String, &Identified)| {
        let entry = record.facts.tables.get(name);
        let is_as_left = record.instance(name).is_some_and(|known| {
            known.id == found.table.id && known.version.is_none_or(|it| Some(it) == found.table.version())
        });
        let is_explained =
            entry.is_some_and(|entry| entry.request.is_some()) || is_as_left && found.claim == Claim::Ours;
        (found.is_in_reach() || found.is_binned) && !is_explained
    };
    record.facts.uid != desired.uid || identify(desired, record, observed).iter().any(is_strange)
}

/// The record, with what the table group's copies add to it.
///
/// # Errors
///
/// A copy that it depends on cannot be read.
pub fn recall(
    desired: &Desired,
    record: &Record,
    observed: &Observed,
    copies: &[RecordCopy],
) -> Result<Record, Unreadable> {
    let predecessor = desired.predecessor().filter(|_| observed.adoption_bar.is_none());
    let (ours, predecessors) = (desired.signature(), predecessor.map(|it| desired.signature_of(it)));
    let mut newest: BTreeMap<&str, Source<'_>> = BTreeMap::new();
    for RecordCopy { file, record } in copies {
        let is_predecessor = predecessors.as_ref().is_some_and(|it| file.name.starts_with(it));
        match record {
            Ok(record)
                if newest.get(&*file.name).is_none_or(|other| other.record.serial() < record.serial()) =>
            {
                newest.insert(&file.name, Source { file, record, is_predecessor });
            }
            Err(error) if is_predecessor || file.name.starts_with(&ours) => return Err(*error),
            _ => {}
        }
    }
    let own = newest.remove(&*desired.record_name());
    let others = Vec::from_iter(newest.into_values());

    let is_new = record.facts.uid.is_empty();
    let mut next = match own.filter(|own| is_new || own.record.serial() > record.serial()) {
        Some(own) => continued(record, &own, observed),
        None => record.clone(),
    };
    next.facts.group = desired.target.group_path();
    if next.facts.uid != desired.uid {
        next.facts.uid.clone_from(&desired.uid);
        for entry in next.facts.tables.values_mut() {
            entry.instance.iter_mut().for_each(|instance| instance.created = false);
            entry.request.iter_mut().for_each(|request| request.is_own = false);
        }
    }
    let found = identify(desired, &next, observed);
    let before = next.clone();
    inherit(desired, &mut next, &found, &others);
    // A table's soak starts when it comes to this resource.
    let came = next.tables_since(&before);
    next.facts.timeline.stamp(came.changes(), observed.activity.read_at);
    await_requests(desired, &mut next, &others, observed);

    for (name, Identified { table, is_binned, .. }) in found.iter().filter(|(_, found)| found.is_in_reach()) {
        let is_about_it = |entry: &Entry| {
            entry.request.is_some() || entry.instance.as_ref().is_none_or(|it| it.id == table.id)
        };
        let is_recorded = |record: &Record| record.facts.tables.get(name).is_some_and(is_about_it);
        if is_recorded(&next) || others.iter().any(|other| is_recorded(other.record)) {
            continue;
        }
        if table.files.iter().any(|file| came_with_record(&file.name)) {
            let presence = if *is_binned { Presence::Recycled } else { Presence::Live };
            let instance =
                Instance { id: table.id.clone(), presence, lacks_record: true, ..Instance::default() };
            next.facts.tables.insert(name.clone(), Entry { instance: Some(instance), ..Entry::default() });
        } else if is_new && Mark::of(&table.memo) != Mark::None {
            // It has had an owner that left no copy, and that may have used this id.
            desired.guard.approved.iter().for_each(|id| next.spend(id));
        }
    }
    Ok(next)
}

struct Source<'a> {
    file: &'a StoredFile,
    record: &'a Record,
    is_predecessor: bool,
}

/// Goes on from the resource's own copy, as after a crash just before the writes that it went ahead of.
fn continued(record: &Record, own: &Source<'_>, observed: &Observed) -> Record {
    let mut next = own.record.clone();
    next.facts.copy = Some(CopyRef { file: own.file.clone(), essence: next.essence() });
    next.facts.approvals.spent.extend(record.facts.approvals.spent.iter().cloned());
    // The files may have come and gone since, and so may a window.
    next.facts.begun = None;
    next.facts.timeline = Timeline::starting(observed.activity.read_at);
    next
}

/// A table that comes from another resource brings its past along.
fn inherit(
    desired: &Desired,
    next: &mut Record,
    found: &BTreeMap<String, Identified>,
    others: &[Source<'_>],
) {
    let named = desired.predecessor().map(|it| desired.signature_of(it));
    let is_named = |other: &Source<'_>| named.as_ref().is_some_and(|it| other.file.name.starts_with(it));
    // By table: the record that saw it last, and every record that knows it.
    let mut inherited: BTreeMap<&str, (&Source<'_>, Vec<&Record>)> = BTreeMap::new();
    for other in others {
        for (name, entry) in &other.record.facts.tables {
            let known = next.instance(name);
            let is_of_use = match (found.get(name), &entry.instance) {
                // There is nothing to take, so this need not wait until the other has gone.
                (None, _) => {
                    is_named(other)
                        && desired.declares(name)
                        && (known.is_none() || has_lost(other.record, next, name))
                }
                (Some(found), Some(theirs)) if theirs.id == found.table.id => {
                    let is_known = known.is_some_and(|known| known.id == theirs.id);
                    let is_ours = is_known
                        && found.claim == Claim::Ours
                        && known.and_then(|it| it.version) >= theirs.version;
                    !is_ours && (found.is_in_reach() || found.is_binned)
                }
                (Some(found), _) => other.is_predecessor && found.is_in_reach() && known.is_none(),
            };
            if is_of_use {
                let (last, all) = inherited.entry(name).or_insert((other, Vec::new()));
                all.push(other.record);
                if age(other.record, name) > age(last.record, name) {
                    *last = other;
                }
            }
        }
    }

    let before = next.clone();
    for other in others {
        let tables =
            inherited.iter().filter(|(_, (_, all))| all.iter().any(|it| std::ptr::eq(*it, other.record)));
        let tables = Vec::from_iter(tables.map(|(name, (last, _))| (*name, std::ptr::eq(*last, other))));
        if tables.is_empty() {
            continue;
        }
        next.facts.approvals.spent.extend(other.record.facts.approvals.spent.iter().cloned());
        let theirs = Schema::gather(tables.iter().map(|(name, _)| other.record.part(name)));
        let mut taken = Vec::new();
        for (name, is_last) in tables {
            let is_same =
                before.instance(name).map(|it| &it.id) == other.record.instance(name).map(|it| &it.id);
            let is_lost = !found.contains_key(name) && has_lost(other.record, &before, name);
            if is_last && (!is_same || is_lost || age(other.record, name) > age(&before, name)) {
                let is_hidden = found.get(name).is_some_and(|it| it.is_binned && it.table.memo.is_empty());
                next.facts.tables.insert(
                    name.into(),
                    taken_over(&other.record.facts.tables[name], is_hidden && !other.is_predecessor),
                );
                taken.push(name);
                // The record is now at least as new as that one, and so takes the table in only once.
                next.facts.serial = next.serial().max(other.record.serial());
            }
        }
        let ours = Schema::gather(parts(&next.in_force).chain(parts(&next.former)));
        let all = Schema::gather(taken.iter().map(|name| (&theirs, *name)).chain(parts(&ours)));
        let all = all.succeeding(&ours).succeeding(&theirs);
        let is_live = |name: &str| next.instance(name).is_some_and(|it| it.presence == Presence::Live);
        let split =
            [true, false].map(|live| Schema::gather(parts(&all).filter(|(_, name)| is_live(name) == live)));
        [next.in_force, next.former] = split;
    }
}

/// Of a table that is nowhere: whether this resource had given it up, and the other had not.
fn has_lost(theirs: &Record, ours: &Record, table: &str) -> bool {
    let is_idle = ours.changing().all(|changing| changing != table);
    theirs.instance(table).zip(ours.instance(table)).is_some_and(|(theirs, ours)| {
        matches!(theirs.presence, Presence::Live | Presence::Lost)
            && matches!(ours.presence, Presence::Recycled | Presence::Released)
            && ours.replacement.is_none()
            && is_idle
    })
}

/// Orders what two records say of one table.
fn age(record: &Record, table: &str) -> (Option<i64>, i64) {
    (record.instance(table).and_then(|it| it.version), record.serial())
}

fn taken_over(theirs: &Entry, stays_theirs: bool) -> Entry {
    let instance = theirs.instance.clone().map(|it| Instance {
        presence: if stays_theirs { Presence::Foreign } else { it.presence },
        created: false,
        awaits_mark: false,
        ..it
    });
    Entry {
        instance,
        request: theirs.request.clone().map(|it| Request { is_own: false, ..it }),
        failure: None,
    }
}

/// While another resource's write may still arrive, its table gets none from this one.
fn await_requests(desired: &Desired, next: &mut Record, others: &[Source<'_>], observed: &Observed) {
    let activity = &observed.activity;
    for (name, request) in others.iter().flat_map(|other| other.record.requests()) {
        let concerns_us = desired.declares(name) || next.facts.tables.contains_key(name);
        if concerns_us && !activity.is_past(request.at, activity.request_lifetime) {
            let entry = next.facts.tables.entry(name.into()).or_default();
            entry.request.get_or_insert_with(|| Request { is_own: false, ..request.clone() });
        }
    }
}
