//! How much of a plan may go ahead now, and what the rest waits for.

use jiff::Timestamp;
use tcaplus_api::{Reason, WaitingFor};

/// Which of a resource's changes may go ahead. Each lets fewer go than the one before.
#[derive(Clone, Debug, PartialEq)]
pub enum Turn {
    /// All.
    Go,
    /// The additions, while the losses wait.
    Additions(Wait),
    /// The new tables, while the live ones wait.
    NewTables(Wait),
    /// None.
    Wait(Wait),
}

/// Why a change may not be made yet.
#[derive(Clone, Debug, PartialEq)]
pub struct Wait {
    /// What it waits for.
    pub cause: WaitCause,
    /// The same, for a person.
    pub message: String,
}

/// What a change waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitCause {
    /// An earlier realm lacks it.
    EarlierWave,
    /// An earlier realm has yet to see an edit of its ConfigMap. Nothing announces that the edit was undone.
    UnseenEdit,
    /// An earlier realm has a server that is not Ready, so its soak starts again.
    UnreadyServers,
    /// The end of the soak.
    Soak {
        /// When that is.
        until: Timestamp,
        /// Since when the earlier realms' servers have been Ready, if any has servers.
        ready_since: Option<Timestamp>,
    },
    /// A person: an earlier realm is stalled or suspended, its pods cannot be read, or there is none.
    Blocked,
    /// A person: an earlier realm had it, and has given it up.
    Abandoned,
    /// Itself.
    Cycle,
    /// The end of its own old servers.
    OldServers,
    /// A window, which opens no earlier than this. With `None` it never does.
    Window(Option<Timestamp>),
}

impl Turn {
    /// The turn while the status of this earlier realm is behind its ConfigMap.
    pub fn behind(realm: &str) -> Self {
        let message = format!("Waiting for {realm} to see an edit of its ConfigMap.");
        Self::Wait(Wait { cause: WaitCause::UnseenEdit, message })
    }

    /// What some change waits for.
    pub fn wait(&self) -> Option<&Wait> {
        match self {
            Self::Go => None,
            Self::Additions(wait) | Self::NewTables(wait) | Self::Wait(wait) => Some(wait),
        }
    }

    /// Whether the two differ at most in their words.
    pub fn is_like(&self, other: &Self) -> bool {
        let essence = |turn: &Self| (std::mem::discriminant(turn), turn.wait().map(|wait| wait.cause));
        essence(self) == essence(other)
    }

    /// The one that lets fewer changes go. Of two alike, this one.
    pub(crate) fn and(self, other: Self) -> Self {
        let strictness = |turn: &Self| match turn {
            Self::Go => 0,
            Self::Additions(_) => 1,
            Self::NewTables(_) => 2,
            Self::Wait(_) => 3,
        };
        if strictness(&other) > strictness(&self) { other } else { self }
    }
}

impl WaitCause {
    pub(crate) fn reason(self) -> Reason {
        match self.subject() {
            _ if self == Self::Cycle => Reason::RolloutCycle,
            WaitingFor::Wave => Reason::WaitingForRollout,
            WaitingFor::Servers => Reason::WaitingForServers,
            WaitingFor::Window => Reason::WaitingForWindow,
        }
    }

    pub(crate) fn subject(self) -> WaitingFor {
        match self {
            Self::OldServers => WaitingFor::Servers,
            Self::Window(_) => WaitingFor::Window,
            _ => WaitingFor::Wave,
        }
    }

    /// When time alone ends it.
    pub fn until(self) -> Option<Timestamp> {
        match self {
            Self::Soak { until, .. } => Some(until),
            Self::Window(until) => until,
            _ => None,
        }
    }
}
