//! What the operator makes of one version, wave by wave.

use std::{
    collections::{HashMap, HashSet},
    rc::Rc,
};

use tcaplus_planner::{Acceptance, Clearance, Guard, Record};
use tcaplus_schema::{Change, Compiled, Verdict};

use super::known::{Known, Obstacle, Start, is_suspended, wrong_pin};
use crate::{compile::Checked, finding::Finding, waves};

pub struct Deployed {
    pub known: Known,
    /// It is stalled or suspended, which stops the later waves too.
    pub(super) is_stopped: bool,
    /// The index of an earlier realm that keeps a change of its own waiting.
    pub waits_for: Option<usize>,
}

/// Where a record and a spec lead with some files, if no wave is in the way.
#[derive(Clone)]
struct Replay {
    /// `None` if the files are held.
    next: Option<Rc<Record>>,
    is_manual: bool,
}

/// Realms mostly share their record, files and spec, and then the work.
type Key<'a> = (*const Record, Option<&'a str>, Option<&'a Guard>, bool);

/// One for each schema.
pub fn deploy(schemas: &[Checked], starts: &[Start]) -> Vec<Deployed> {
    let mut all =
        Vec::from_iter(schemas.iter().zip(starts).map(|(new, start)| before_any_change(new, start)));
    // These stay, so that no other record gets the address of one.
    let records = Vec::from_iter(all.iter().map(|it| it.known.record.clone()));
    let (mut replays, mut distinct) = (HashMap::<Key<'_>, _>::new(), Vec::new());
    for wave in waves::in_order(schemas) {
        let (mut kinds, mut turns) = (HashSet::new(), HashMap::new());
        let earlier = Vec::from_iter(wave.earlier.into_iter().filter(|&index| {
            let Deployed { known, is_stopped, .. } = &all[index];
            kinds.insert((known.record.as_ref().map(Rc::as_ptr), schemas[index].input.digest(), *is_stopped))
        }));
        for index in wave.members {
            let new = &schemas[index];
            let inputs = records[index].as_ref().zip(new.compiled()).filter(|_| !all[index].is_stopped);
            let Some((record, files)) = inputs else { continue };
            let (guard, has_target) =
                (new.input.resource().map(|it| &it.guard), new.input.target().is_some());
            let key = (Rc::as_ptr(record), new.input.digest(), guard, has_target);
            let mut replay = |guard: &Guard| {
                Acceptance::replay(guard, files, record, has_target).map(|next| shared(next, &mut distinct))
            };
            let Replay { next, is_manual } = replays.entry(key).or_insert_with(|| match guard {
                Some(guard) => Replay { next: replay(guard), is_manual: is_manual(guard, record, files) },
                None => Replay { next: replay(&allowing_all(record, new)), is_manual: false },
            });
            let wait = turns.entry(key).or_insert_with(|| {
                let earlier = earlier.iter().map(|&index| (index, &schemas[index], &all[index]));
                let (other, are_additions_free) = first_wait(new, record, next.as_ref()?, earlier)?;
                let additions =
                    are_additions_free.then(|| replay(&Guard { keeps: true, ..Guard::default() }));
                Some((other, additions.flatten()))
            });
            let Deployed { known, is_stopped, waits_for } = &mut all[index];
            (known.is_held, *is_stopped, known.is_guess) = (next.is_none(), next.is_none(), false);
            *waits_for = wait.as_ref().map(|(other, _)| *other);
            if *is_manual && wait.is_none() {
                known.before_manual_step = Some(Rc::clone(record));
            }
            let next = wait.as_ref().map_or(&*next, |(_, additions)| additions);
            known.record = Some(Rc::clone(next.as_ref().unwrap_or(record)));
        }
    }
    all
}

fn before_any_change(new: &Checked, start: &Start) -> Deployed {
    let is_resource = new.input.resource().is_some();
    let known = match start.known.record {
        _ if new.sources().is_none() => Known::default(),
        _ if is_resource && start.is_borrowed => Known::nothing(),
        None => Known::starting_from(new),
        Some(_) => start.known.clone(),
    };
    let is_stopped = wrong_pin(new).is_some()
        || is_suspended(new)
        || new.sources().is_some() && new.compiled().is_none()
        || is_resource && new.input.findings.iter().any(Finding::is_error)
        || matches!(start.obstacle, Some(Obstacle::Conflict(_)));
    Deployed { known: known.of(new), is_stopped, waits_for: None }
}

/// Rule 4: an earlier realm that is stopped or lacks a change, and whether all have at least the additions.
fn first_wait<'a>(
    new: &Checked,
    record: &Record,
    next: &Rc<Record>,
    earlier: impl Iterator<Item = (usize, &'a Checked, &'a Deployed)>,
) -> Option<(usize, bool)> {
    let is_level = |files: &Checked, other: &Deployed| {
        let has_tables = |it: &Rc<Record>| Rc::ptr_eq(it, next) || it.in_force() == next.in_force();
        !other.is_stopped
            && files.input.digest() == new.input.digest()
            && other.known.record.as_ref().is_some_and(has_tables)
    };
    let others = Vec::from_iter(earlier.filter(|(_, files, other)| !is_level(files, other)));
    let wanted = new.compiled().filter(|_| !others.is_empty())?;
    let ruling = new.input.resource()?.guard.judge(record, wanted);
    let lacking = |change: &Change| {
        let lacks = |(_, files, other): &&(usize, &Checked, &Deployed)| {
            let (files, tables) = (files.compiled().map(|it| &it.schema), other.known.record.as_deref());
            let mut schemas = files.into_iter().chain(tables.map(Record::in_force));
            other.is_stopped || schemas.any(|schema| !schema.has(change, &wanted.schema))
        };
        Some((others.iter().find(lacks)?.0, change.verdict() != Verdict::Safe))
    };
    ruling.plan.changes().iter().filter_map(lacking).min_by_key(|(_, is_loss)| *is_loss)
}

fn is_manual(guard: &Guard, record: &Record, files: &Compiled) -> bool {
    let may_be = guard.retains && guard.approved.is_some() && !guard.rebuild.is_empty();
    may_be && guard.judge(record, files).clearance == Clearance::Manual
}

/// Realms that opened at different times mostly come to the same record.
fn shared(record: Record, distinct: &mut Vec<Rc<Record>>) -> Rc<Record> {
    let index = distinct.iter().position(|it| **it == record).unwrap_or_else(|| {
        distinct.push(Rc::new(record));
        distinct.len() - 1
    });
    Rc::clone(&distinct[index])
}

/// Where the resource is not in sight, neither are its approvals. So each version counts as applied.
fn allowing_all(record: &Record, new: &Checked) -> Guard {
    let guard = Guard { rebuild: new.table_names().map(Into::into).collect(), ..Guard::default() };
    Guard { approved: new.compiled().and_then(|files| guard.judge(record, files).id), ..guard }
}
