//! Past the guard: what each table needs, and which of that may be done now.

use std::collections::BTreeSet;

use tcaplus_schema::Verdict;

use super::{
    capacity,
    failure::Cause,
    managed::{ManagedTable, Next},
    marks::{Mark, owned_by},
    ownership::Claim,
    removal,
};
use crate::{
    desired::Desired,
    guard::{Ruling, alters},
    message::list,
    record::{Capacity, FailureKind, Presence, Write},
    rollout::{Turn, pace::Pace},
};

/// A write, and what keeps it from being sent.
type Need = (Write, Option<Cause>);

/// What a ruling asks of the tables, and what may go now.
pub(crate) struct Orders<'a> {
    desired: &'a Desired,
    ruling: &'a Ruling,
    pace: &'a Pace,
    altered: BTreeSet<&'a str>,
    removed: &'a BTreeSet<&'a str>,
    /// The tables whose additions can go ahead of the losses.
    growing: BTreeSet<&'a str>,
}

impl<'a> Orders<'a> {
    pub fn new(
        desired: &'a Desired,
        ruling: &'a Ruling,
        pace: &'a Pace,
        removed: &'a BTreeSet<&'a str>,
    ) -> Self {
        let growing = &ruling.tables(|change| change.verdict() == Verdict::Safe) - &ruling.bound_to_losses();
        Self { desired, ruling, pace, altered: ruling.tables(alters), removed, growing }
    }

    /// Gives an idle table the first write that it needs and may have. Returns what it would get if nothing were
    /// paused, and does not.
    pub fn choose(&self, table: &mut ManagedTable) -> Vec<String> {
        let is_free = !self.desired.is_suspended && self.pace.turn == Turn::Go;
        let replacement = self.replacement(table);
        if let Some(instance) = &mut table.entry.instance {
            if table.is_rebuilt && is_free {
                instance.replacement = replacement.clone().ok();
            }
            // A lost table that is rebuilt, or that the files lack too, is as good as removed.
            if is_free && instance.presence == Presence::Lost && (table.is_rebuilt || !table.is_declared) {
                instance.presence = Presence::Recycled;
            }
            instance.lacks_record &= !is_free;
        }
        if table.next != Next::Idle {
            return Vec::new();
        }

        let needs = self.needs(table, replacement);
        // Nothing but its recovery can be done to a table in the bin.
        let reachable = if table.live().is_some() { needs.len() } else { 1 };
        let (allowed, paused): (Vec<_>, Vec<_>) = needs
            .into_iter()
            .enumerate()
            .partition(|(at, (write, _))| self.allows(table, write) && (is_free || *at < reachable));
        let paused = Vec::from_iter(paused.iter().map(|(_, (write, _))| self.describe(table, write)));
        match allowed.into_iter().next() {
            Some((_, (_, Some(obstacle)))) => {
                table.halt(obstacle);
                // Nothing was asked of the service yet, so what stops a rebuild is a person's to see to.
                table
                    .entry
                    .failure
                    .iter_mut()
                    .filter(|_| table.is_rebuilt)
                    .for_each(|it| it.kind = FailureKind::Manual);
            }
            Some((_, (write, None))) => {
                // The person has taken the step, although the write may have to wait for other tables.
                table.entry.failure.take_if(|failure| failure.kind == FailureKind::Manual);
                table.next = Next::Due(write);
            }
            None => {
                (table.entry.failure, table.next) =
                    (None, if paused.is_empty() { Next::Idle } else { Next::Paused })
            }
        }
        paused
    }

    /// In order.
    fn needs(&self, table: &ManagedTable, replacement: Result<Capacity, Cause>) -> Vec<Need> {
        let (desired, asked) = (self.desired, self.desired.capacity(&table.name));
        let create = || {
            let figures = replacement.clone().unwrap_or(Capacity::or_default(asked));
            (Write::Create(figures, owned_by(&desired.name, "")), replacement.clone().err())
        };
        let Some(found) = table.in_reach().filter(|_| !table.replaces_binned()) else {
            return Vec::from_iter(table.is_declared.then(create));
        };

        let mut needs = Vec::from_iter(found.is_binned.then_some((Write::Recover, None)));
        if found.claim == Claim::Adoptable {
            // Another try would only add to what is left of the last.
            let obstacle = (Mark::of(&found.table.memo) == Mark::Garbled).then_some(Cause::MarkNotKept);
            needs.push((Write::Mark(owned_by(&desired.name, &found.table.memo)), obstacle));
        }
        if table.is_rebuilt {
            let ((write, obstacle), create) = (removal::write(table, found, desired), create());
            needs.extend([(write, create.1.clone().or(obstacle)), create]);
        } else if table.is_declared {
            needs.extend(
                self.altered.contains(&*table.name).then(|| (Write::Alter(found.table.version()), None)),
            );
            let applied = table.entry.instance.as_ref().and_then(|known| known.capacity);
            needs.extend(
                capacity::resize(asked, applied, found.table.capacity)
                    .transpose()
                    .map(|to| (Write::Resize(to.clone().unwrap_or(Capacity::or_default(asked))), to.err())),
            );
        } else if self.removed.contains(&*table.name) {
            needs.push(removal::write(table, found, desired));
        }
        needs
    }

    /// What a new table of this name reserves. After a rebuild that is what the old one did.
    fn replacement(&self, table: &ManagedTable) -> Result<Capacity, Cause> {
        let (asked, known) = (self.desired.capacity(&table.name), table.entry.instance.as_ref());
        match (table.in_reach().filter(|_| table.is_rebuilt), known.and_then(|known| known.replacement)) {
            (old, Some(kept)) if old.is_none_or(|old| old.is_binned) => {
                capacity::complete(asked, kept.reservation())
            }
            (Some(old), _) => {
                let now =
                    capacity::in_force(asked, known.and_then(|known| known.capacity), old.table.capacity);
                capacity::complete(asked, now)
            }
            _ => Ok(Capacity::or_default(asked)),
        }
    }

    fn allows(&self, table: &ManagedTable, write: &Write) -> bool {
        match (&self.pace.turn, write) {
            _ if self.desired.is_suspended => false,
            (Turn::Go, _) | (_, Write::Mark(_) | Write::Resize(_)) => true,
            (_, Write::Create(..)) if table.is_half_rebuilt() => true,
            (_, Write::Create(..) | Write::Recover) if table.needs_repair() => self.pace.lets_repair,
            (Turn::Additions(_), Write::Create(..) | Write::Recover | Write::Alter(_)) => {
                self.growing.contains(&*table.name)
            }
            (Turn::NewTables(_), Write::Create(..) | Write::Recover) => self.growing.contains(&*table.name),
            _ => false,
        }
    }

    fn describe(&self, table: &ManagedTable, write: &Write) -> String {
        match write {
            Write::Create(figures, _) => {
                format!("create it, with {}", capacity::describe(figures.reservation()))
            }
            Write::Recover => "recover it from the recycle bin".into(),
            Write::Mark(_) => "mark it as this resource's".into(),
            Write::Alter(_) => {
                let changes =
                    self.ruling.plan.changes().iter().filter(|it| it.table == table.name && alters(it));
                format!("alter it: {}", list(changes.map(|change| &change.message)))
            }
            Write::Resize(to) => {
                let applied = table.entry.instance.as_ref().and_then(|known| known.capacity);
                let listed = table.found.as_ref().map_or(*to, |found| found.table.capacity);
                let from = capacity::in_force(self.desired.capacity(&table.name), applied, listed);
                format!(
                    "resize it from {} to {}",
                    capacity::describe(from),
                    capacity::describe(to.reservation())
                )
            }
            Write::Recycle if self.desired.guard.retains => {
                "wait for a person to move it to the recycle bin".into()
            }
            Write::Recycle => "delete it, to the recycle bin".into(),
            Write::Release(_) => "release it: it stays live, and loses this resource's mark".into(),
        }
    }
}
