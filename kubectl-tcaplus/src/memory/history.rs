//! Deploys the versions of a history in turn.
//!
//! Realms that opened at different times remember different things, so each version costs a replay for each of them. But
//! most commits only add, and of a run of those the last does all that the others would.

use std::collections::HashMap;

use tcaplus_schema::{Verdict, compare};

use super::Memory;
use crate::{compile::Checked, finding::Finding};

/// They are kept until it is known that the last goes through.
const MOST_IN_A_RUN: usize = 64;

#[derive(Default)]
pub struct History {
    memory: Option<Memory>,
    /// The versions since, each of which only adds to the one before.
    run: Vec<Vec<Checked>>,
}

impl History {
    /// `is_whole` says of the first version that nothing was deployed before it.
    pub fn push(&mut self, version: Vec<Checked>, is_whole: bool) {
        let Some(memory) = &self.memory else {
            let first =
                if is_whole { Memory::default().after(version) } else { Memory::starting_from(version) };
            self.memory = Some(first);
            return;
        };
        let last = self.run.last().unwrap_or(&memory.schemas);
        if self.run.len() < MOST_IN_A_RUN && is_settled(memory) && only_adds(last, &version) {
            self.run.push(version);
        } else {
            self.memory = Some(std::mem::take(self).finish().after(version));
        }
    }

    pub fn finish(mut self) -> Memory {
        let memory = self.memory.unwrap_or_default();
        let Some(last) = self.run.pop() else { return memory };
        match memory.known_after(&last) {
            (known, true) => Memory { schemas: last, known },
            // What went before the version that is held has reached the tables.
            _ => self.run.into_iter().chain([last]).fold(memory, Memory::after),
        }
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

fn only_adds(old: &[Checked], new: &[Checked]) -> bool {
    fn spec(checked: &Checked) -> Option<impl PartialEq> {
        let it =
            checked.input.resource().filter(|_| !checked.input.findings.iter().any(Finding::is_error))?;
        Some((it.name(), &it.labels, &it.pin, &it.guard, it.is_suspended, &it.rollout, &it.target))
    }
    let mut verdicts = HashMap::new();
    old.len() == new.len()
        && old.iter().zip(new).all(|(old, new)| {
            let is_safe = || {
                let both = old.compiled().zip(new.compiled());
                both.is_some_and(|(old, new)| compare(&old.schema, &new.schema).verdict() == Verdict::Safe)
            };
            spec(old).is_some_and(|old| Some(old) == spec(new))
                && *verdicts.entry([old.input.digest(), new.input.digest()]).or_insert_with(is_safe)
        })
}
