//! One table during one reconcile.

use tcaplus_api::AppliedChange;

use super::{
    failure::Cause,
    observed::ListedTable,
    ownership::{Claim, Identified},
};
use crate::record::{Entry, Presence, Write};

/// A table that the files declare, the record names or the service marks as the resource's.
#[derive(Clone, Debug)]
pub(crate) struct ManagedTable {
    pub name: String,
    pub is_declared: bool,
    pub found: Option<Identified>,
    pub entry: Entry,
    pub next: Next,
    pub edit: Edit,
    /// The table that is found, live or binned, is to make way for a new one.
    pub is_rebuilt: bool,
    /// Its request has ended with no effect.
    pub has_lapsed: bool,
    /// What has happened to it since the last reconcile, beside changes to its schema.
    pub news: Option<AppliedChange>,
}

/// What this reconcile does about a table. Unlike its [`Entry`], this is not recorded.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Next {
    /// Nothing is under way, and so far nothing is due.
    Idle,
    /// The service is, or may be, working on it. With the rest of a sentence, if its state does not say enough.
    Wait(Option<String>),
    /// It has just failed, or it waits for a person.
    Halt,
    /// What it needs is paused by `spec.suspend`, or waits for its turn.
    Paused,
    Due(Write),
}

/// How its schema compares with the recorded one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Edit {
    /// It is the same, or a request of ours has changed it.
    Expected,
    ByHand,
    /// By hand, and the files have not caught up with that.
    Drifted,
}

impl ManagedTable {
    pub fn live(&self) -> Option<&ListedTable> {
        self.found.as_ref().filter(|found| !found.is_binned).map(|found| &found.table)
    }

    pub fn in_reach(&self) -> Option<&Identified> {
        self.found.as_ref().filter(|found| found.is_in_reach())
    }

    pub fn is_ours(&self) -> bool {
        self.found.as_ref().is_some_and(|found| found.claim == Claim::Ours && !found.is_binned)
    }

    /// Why it is not the resource's, if the files declare it.
    pub fn conflict(&self) -> Option<String> {
        let found = self.found.as_ref().filter(|_| self.is_declared)?;
        let Claim::Foreign(why) = &found.claim else { return None };
        Some(format!("table {}{} {why}", self.name, if found.is_binned { " in the recycle bin" } else { "" }))
    }

    pub fn presence(&self) -> Option<Presence> {
        Some(self.entry.instance.as_ref()?.presence)
    }

    pub fn is_waiting(&self) -> bool {
        matches!(self.next, Next::Wait(_))
    }

    pub fn is_leaving(&self) -> bool {
        matches!(self.next, Next::Due(Write::Recycle | Write::Release(_)))
    }

    /// It is being rebuilt, and the old table is in the recycle bin.
    pub fn replaces_binned(&self) -> bool {
        self.is_rebuilt && self.found.as_ref().is_some_and(|found| found.is_binned)
    }

    /// A realm is not left without the table that its rebuild has binned, whatever the earlier waves do meanwhile.
    pub fn is_half_rebuilt(&self) -> bool {
        self.live().is_none() && self.entry.instance.as_ref().is_some_and(|known| known.replacement.is_some())
    }

    /// It was deleted by hand, and the files want it back.
    pub fn needs_repair(&self) -> bool {
        self.is_declared && self.presence() == Some(Presence::Lost) && !self.is_rebuilt
    }

    pub fn halt(&mut self, cause: Cause) {
        (self.entry.failure, self.next) = (Some(cause.into()), Next::Halt);
    }

    pub fn tell(&mut self, rule: &str, what: &str) {
        let message = format!("table {} {what}", self.name);
        self.news = Some(AppliedChange { rule: rule.into(), table: self.name.clone(), message });
    }
}
