//! What is recorded of one table.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tcaplus_api::{Action, Reservation};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Entry {
    /// `None` until a table of this name is known to have existed.
    pub instance: Option<Instance>,
    /// While there is one, the table gets no other write.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<Request>,
    /// Of the last attempt. It stays until a retry succeeds, so that `Ready` does not flap.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
}

/// One table in the service.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Instance {
    pub id: String,
    pub presence: Presence,
    /// The id of its newest file.
    pub version: Option<i64>,
    /// This very object created it.
    pub created: bool,
    /// It was created or recovered by this resource, and has not been seen with its mark since.
    pub awaits_mark: bool,
    /// Its files say that it had a record, and none was found.
    pub lacks_record: bool,
    /// It was changed by hand, so its recorded schema is not the live one.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_drifted: bool,
    pub capacity: Option<AppliedCapacity>,
    /// What the table that replaces it in a rebuild is to reserve.
    pub replacement: Option<Capacity>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Presence {
    #[default]
    Live,
    /// Deleted by hand. Only an approval brings it back.
    Lost,
    /// Removed to the recycle bin, where it may or may not still be.
    Recycled,
    /// Removed under `Retain`, and so still live.
    Released,
    /// Someone else has it now.
    Foreign,
}

/// What a table reserves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Capacity {
    /// Storage, in GB.
    pub volume_gb: i64,
    /// Read capacity units.
    pub read_cu: i64,
    /// Write capacity units.
    pub write_cu: i64,
}

impl Capacity {
    /// The vendor's own defaults.
    pub(crate) const DEFAULT: Self = Self { volume_gb: 1, read_cu: 80, write_cu: 26 };

    /// The figures asked for, and the default for each that is left out.
    pub(crate) fn or_default(asked: Reservation) -> Self {
        Self {
            volume_gb: asked.volume_gb.unwrap_or(Self::DEFAULT.volume_gb),
            read_cu: asked.read_cu.unwrap_or(Self::DEFAULT.read_cu),
            write_cu: asked.write_cu.unwrap_or(Self::DEFAULT.write_cu),
        }
    }

    pub(crate) fn reservation(self) -> Reservation {
        Reservation {
            volume_gb: Some(self.volume_gb),
            read_cu: Some(self.read_cu),
            write_cu: Some(self.write_cu),
        }
    }
}

/// The CU that were last set. A figure is absent after a resize of it whose result is not known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct AppliedCapacity {
    pub read_cu: Option<i64>,
    pub write_cu: Option<i64>,
    /// The service listed these figures as they were set, so its listing is believed for this table.
    pub read_back: bool,
}

/// What a call does to a table.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Write {
    /// Creates it from uploaded files, with this capacity and memo.
    Create(Capacity, String),
    /// Alters it to match uploaded files, which are newer than the one with this id.
    Alter(Option<i64>),
    /// Changes what it reserves.
    Resize(Capacity),
    /// Sets a memo that marks it as the resource's.
    Mark(String),
    /// Sets a memo that marks it as released.
    Release(String),
    /// Brings it back from the recycle bin.
    Recover,
    /// Moves it to the recycle bin. **A second one erases it.**
    Recycle,
}

impl Write {
    /// Writes with one action can share a request.
    pub fn action(&self) -> Action {
        match self {
            Self::Create(..) => Action::Create,
            Self::Alter(_) => Action::Alter,
            Self::Resize(_) => Action::Resize,
            Self::Mark(_) | Self::Release(_) => Action::Mark,
            Self::Recover => Action::Recover,
            Self::Recycle => Action::Recycle,
        }
    }
}

/// A write that may have reached the service, or may yet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Request {
    pub write: Write,
    pub ticket: Ticket,
    /// When it was recorded, or its ticket last changed.
    pub at: Timestamp,
    /// Stands for the spec and files that asked for it.
    pub revision: String,
    /// This very object sent it.
    pub is_own: bool,
    /// False where it was only found in the service, so that what it reserves is not known.
    pub has_figures: bool,
}

/// What the service has said of a request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Ticket {
    /// Nothing, so it may still be on its way.
    Unanswered,
    /// It arrived, and the answer did not settle it.
    Unclear,
    Application(String),
    /// The application with this id was turned down.
    Declined(String),
    Tasks(Vec<String>),
    /// Done, and the table has yet to show it.
    Done,
}

impl Request {
    pub fn advance(&mut self, ticket: Ticket, now: Timestamp) {
        if ticket != self.ticket {
            (self.ticket, self.at) = (ticket, now);
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Failure {
    pub kind: FailureKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum FailureKind {
    /// The service's own trouble, which is expected to clear without help.
    Transient,
    /// The next step is a person's.
    Manual,
    Refused,
}
