//! One table during one decision.

use tcaplus_api::Action;

use crate::{
    capacity::{self, Capacity},
    failure::Failure,
    hash::short_hash,
    observed::Table,
    seen::Seen,
    state::{Request, State},
};

/// What a call does to a table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    /// Sets its memo to this, which changes its mark. That takes effect at once, and can be repeated.
    SetMemo(String),
    /// Creates it from the files.
    Create {
        /// What to reserve.
        capacity: Capacity,
        /// Its memo, with the mark.
        memo: String,
    },
    /// Alters it to match the files.
    Alter,
    /// Changes what it reserves.
    Resize(Capacity),
    /// Brings it back from the recycle bin.
    Recover,
    /// Moves it to the recycle bin. **A second one erases it.**
    Recycle,
}

impl Change {
    /// The action that status records for it; `None` for a memo, which is not recorded.
    pub fn action(&self) -> Option<Action> {
        match self {
            Self::SetMemo(_) => None,
            Self::Create { .. } => Some(Action::Create),
            Self::Alter => Some(Action::Alter),
            Self::Resize(_) => Some(Action::Resize),
            Self::Recover => Some(Action::Recover),
            Self::Recycle => Some(Action::Recycle),
        }
    }
}

pub(crate) const IN_THE_CONSOLE: &str = "is waiting for approval in the Tencent Cloud console";

/// What this reconcile does about a table. Unlike its [`State`], this is not recorded.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Step {
    /// Nothing is under way, and so far nothing is due.
    Idle,
    /// The service is, or may be, working on it. With the rest of a sentence on it, if its state does not say enough.
    Wait(Option<String>),
    /// It has just failed, or it waits for a person.
    Halt,
    /// It is someone else's, as this says.
    Leave(String),
    /// This is what it needs next.
    Due(Change),
}

#[derive(Clone, Debug)]
pub(crate) struct Row<'a> {
    pub name: &'a str,
    pub wanted: bool,
    pub seen: Option<Seen<'a>>,
    pub state: State,
    pub step: Step,
    /// Its schema has changed, and not by a request of ours.
    pub changed_by_hand: bool,
    /// The files have not caught up with that change.
    pub is_drifted: bool,
    /// The table that is seen, live or binned, is to make way for a new one.
    pub is_rebuilt: bool,
}

impl<'a> Row<'a> {
    pub fn live(&self) -> Option<&'a Table> {
        self.seen.as_ref().filter(|seen| !seen.binned).map(|seen| seen.table)
    }

    pub fn is_waiting(&self) -> bool {
        matches!(self.step, Step::Wait(_))
    }

    pub fn is_leaving(&self) -> bool {
        !self.wanted || self.step == Step::Due(Change::Recycle)
    }

    /// It is being rebuilt, and the old table is in the recycle bin.
    pub fn replaces_binned(&self) -> bool {
        self.is_rebuilt && self.seen.as_ref().is_some_and(|seen| seen.binned)
    }

    pub fn set_failure(&mut self, failure: Option<Failure>) {
        self.state = self.state.clone().at_rest(failure);
    }

    pub fn halt(&mut self, failure: Failure) {
        self.set_failure(Some(failure));
        self.step = Step::Halt;
    }

    /// Stops vouching for the figures that a resize would change, however that ends and whether or not it is recorded.
    pub fn unsettle_capacity(&mut self, to: Capacity) {
        if let State::Live { table, .. } | State::Drifted { table, .. } = &mut self.state {
            table.capacity = table.capacity.map(|applied| capacity::unsettled(applied, to));
        }
    }

    /// Its state once `change` may have been sent; `None` for a change that is not recorded.
    pub fn sending(&self, change: &Change, request: Request) -> Option<State> {
        let known = self.state.instance().cloned();
        Some(match change {
            Change::SetMemo(_) => return None,
            Change::Create { capacity, .. } => {
                State::Creating { was: known, capacity: Some(*capacity), request }
            }
            Change::Recover => State::Recovering { was: known, request },
            Change::Alter => {
                let from_files = Some(short_hash(&self.live()?.version()));
                State::Altering { table: known?, from_files, request }
            }
            Change::Resize(to) => State::Resizing { table: known?, to: Some(*to), request },
            Change::Recycle => {
                State::Recycling { table: known?, request: Request { retries: None, ..request } }
            }
        })
    }
}
