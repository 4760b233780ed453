//! Deploys the versions of a history in turn.
//!
//! Realms that opened at different times remember different things, so each version costs a replay for each of them. But
//! most commits only add, and of a run of those the last does all that the others would. A rollback changes no table, so a
//! run can start with one.

use std::collections::HashMap;

use tcaplus_schema::{Change, Rule, Verdict, compare};

use super::Memory;
use crate::{compile::Checked, finding::Finding};

/// They are kept until it is known that the last goes through.
const MOST_IN_A_RUN: usize = 128;

#[derive(Default)]
pub struct History {
    memory: Option<Memory>,
    /// The versions since: first any that only lack what the one before has, then those that only add to it.
    run: Vec<Vec<Checked>>,
    /// The tables have all that the latest version declares, so nothing is lost by skipping to one that has less.
    is_in_force: bool,
}

impl History {
    /// `is_whole` says of the first version that nothing was deployed before it.
    pub fn push(&mut self, version: Vec<Checked>, is_whole: bool) {
        if self.memory.is_none() && !is_whole {
            self.memory = Some(Memory::starting_from(version));
            return;
        }
        let Err(version) = self.extend_run(version) else { return };
        self.end_run();
        self.extend_run(version).unwrap_or_else(|version| self.deploy(version));
    }

    pub fn finish(mut self) -> Memory {
        self.end_run();
        self.memory.unwrap_or_default()
    }

    fn extend_run(&mut self, version: Vec<Checked>) -> Result<(), Vec<Checked>> {
        let memory = self.memory.as_ref().filter(|it| self.run.len() < MOST_IN_A_RUN && is_settled(it));
        let Some(last) = memory.map(|memory| self.run.last().unwrap_or(&memory.schemas)) else {
            return Err(version);
        };
        // A table that goes may go to another resource.
        let lacks = |change: &Change| change.lacking().is_some() && change.rule != Rule::TableRemoved;
        if !(self.is_in_force && differs_only_by(last, &version, lacks)) {
            if !differs_only_by(last, &version, |change| change.verdict() == Verdict::Safe) {
                return Err(version);
            }
            self.is_in_force = false;
        }
        self.run.push(version);
        Ok(())
    }

    fn end_run(&mut self) {
        let mut run = std::mem::take(&mut self.run);
        let Some((memory, last)) = self.memory.as_ref().zip(run.pop()) else { return };
        match memory.known_after(&last) {
            (known, true) => (self.memory, self.is_in_force) = (Some(Memory { schemas: last, known }), true),
            // What went before the version that is held has reached the tables.
            _ => run.into_iter().chain([last]).for_each(|version| self.deploy(version)),
        }
    }

    fn deploy(&mut self, schemas: Vec<Checked>) {
        let (known, is_applied) = self.memory.take().unwrap_or_default().known_after(&schemas);
        (self.memory, self.is_in_force) = (Some(Memory { schemas, known }), is_applied);
    }
}

/// No version in between can meet an approval or a pin.
fn is_settled(memory: &Memory) -> bool {
    memory.schemas.iter().zip(&memory.known).all(|(checked, known)| {
        checked.input.resource().zip(known.record.as_ref()).is_some_and(|(resource, record)| {
            resource.pin.is_none()
                && known.before_manual_step.is_none()
                && resource.guard.approved.as_ref().is_none_or(|id| record.is_spent(id))
        })
    })
}

fn differs_only_by(old: &[Checked], new: &[Checked], is_allowed: impl Fn(&Change) -> bool) -> bool {
    fn spec(checked: &Checked) -> Option<impl PartialEq> {
        let it =
            checked.input.resource().filter(|_| !checked.input.findings.iter().any(Finding::is_error))?;
        Some((it.name(), &it.labels, &it.pin, &it.guard, it.is_suspended, &it.rollout, &it.target))
    }
    let mut verdicts = HashMap::new();
    old.len() == new.len()
        && old.iter().zip(new).all(|(old, new)| {
            let fits = || {
                let both = old.compiled().zip(new.compiled());
                both.is_some_and(|(old, new)| {
                    compare(&old.schema, &new.schema).changes().iter().all(&is_allowed)
                })
            };
            spec(old).is_some_and(|old| Some(old) == spec(new))
                && *verdicts.entry([old.input.digest(), new.input.digest()]).or_insert_with(fits)
        })
}
