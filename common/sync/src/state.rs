//! What is recorded of each table from one reconcile to the next. `docs/architecture.md` has the diagram.

use std::collections::BTreeMap;

use jiff::Timestamp;
use tcaplus_api::{Action, AppliedCapacity, AppliedChanges, TableType};

use crate::{capacity::Capacity, failure::Failure, guard::Approvals};

/// What a resource knows of its tables. It is stored as status; see [`status`](crate::status).
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record {
    pub(crate) tables: BTreeMap<String, Entry>,
    /// The tables' schemas as last seen at rest, encoded.
    pub(crate) schema: Option<String>,
    pub(crate) approvals: Approvals,
    /// What has reached the tables since the files were last applied in full.
    pub(crate) applied: Option<AppliedChanges>,
    /// Files were uploaded that no table may be using.
    pub(crate) leftover_files: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Entry {
    pub type_: TableType,
    pub primary_key: Vec<String>,
    pub state: State,
}

/// A `failure` is that of the last attempt. `was` is the table that was lost, if this brings one back.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum State {
    /// Declared, and not known to have been live.
    Absent {
        failure: Option<Failure>,
    },
    Live {
        table: Instance,
        failure: Option<Failure>,
    },
    /// Altered by hand, and it stays so until an approved alter has taken effect.
    Drifted {
        table: Instance,
        failure: Option<Failure>,
    },
    /// Deleted by hand, and it stays so until a table of its name is live again.
    Lost {
        was: Instance,
        failure: Option<Failure>,
    },
    /// The table of this name is not this resource's. One that it `yielded` to the resource that it adopts from
    /// is not taken back, or the two would never stop.
    Conflict {
        was: Option<Instance>,
        yielded: bool,
    },

    // `capacity`, `from_files` and `to` are `None` where they are not known, as in a request of version 0.1.
    Creating {
        was: Option<Instance>,
        capacity: Option<Capacity>,
        request: Request,
    },
    Recovering {
        was: Option<Instance>,
        request: Request,
    },
    Altering {
        table: Instance,
        from_files: Option<String>,
        request: Request,
    },
    Resizing {
        table: Instance,
        to: Option<Capacity>,
        request: Request,
    },
    /// A delete may have been sent. One that surely was not leaves the table `Live`.
    Recycling {
        table: Instance,
        request: Request,
    },
    /// A delete may have been sent, and has had no effect. Only a person can go on.
    RecycleFailed {
        table: Instance,
        request: Request,
        failure: Failure,
    },
}

/// One table in the service, known to have been live.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Instance {
    pub id: String,
    pub ownership: Ownership,
    pub capacity: Option<AppliedCapacity>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ownership {
    /// Only seen, whatever its mark says: an earlier resource of the same name may have left that.
    Found,
    /// Created by this resource, or taken on past the guard while not suspended.
    Owned,
    /// Created or recovered by this resource, and then listed without the mark. Owned once that is back.
    Unmarked,
}

/// A call that may have reached the service.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Request {
    /// When it was recorded, or its ticket last changed.
    pub at: Timestamp,
    /// Stands for the spec and files that asked for it.
    pub revision: String,
    pub ticket: Ticket,
    /// The failure that it retries, which is shown until a retry succeeds so that `Ready` does not flap.
    pub retries: Option<Failure>,
}

/// What the service has said of a request.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Ticket {
    Unanswered,
    Application(String),
    /// The application with this id was turned down.
    Declined(String),
    Tasks(Vec<String>),
    /// Done, and the table has yet to show it.
    Done,
}

impl Instance {
    pub fn found(id: &str) -> Self {
        Self { id: id.into(), ownership: Ownership::Found, capacity: None }
    }
}

impl Request {
    pub fn with(self, ticket: Ticket, now: Timestamp) -> Self {
        if ticket == self.ticket { self } else { Self { at: now, ticket, ..self } }
    }
}

impl State {
    pub fn instance(&self) -> Option<&Instance> {
        match self {
            Self::Absent { .. } => None,
            Self::Conflict { was, .. } | Self::Creating { was, .. } | Self::Recovering { was, .. } => {
                was.as_ref()
            }
            Self::Lost { was: table, .. }
            | Self::Live { table, .. }
            | Self::Drifted { table, .. }
            | Self::Altering { table, .. }
            | Self::Resizing { table, .. }
            | Self::Recycling { table, .. }
            | Self::RecycleFailed { table, .. } => Some(table),
        }
    }

    /// The table that was deleted by hand, until one of its name is live again.
    pub fn lost(&self) -> Option<&Instance> {
        let not_live = matches!(self, Self::Lost { .. } | Self::Creating { .. } | Self::Recovering { .. });
        self.instance().filter(|_| not_live)
    }

    pub fn request(&self) -> Option<(Action, &Request)> {
        match self {
            Self::Creating { request, .. } => Some((Action::Create, request)),
            Self::Recovering { request, .. } => Some((Action::Recover, request)),
            Self::Altering { request, .. } => Some((Action::Alter, request)),
            Self::Resizing { request, .. } => Some((Action::Resize, request)),
            Self::Recycling { request, .. } | Self::RecycleFailed { request, .. } => {
                Some((Action::Recycle, request))
            }
            _ => None,
        }
    }

    pub fn failure(&self) -> Option<&Failure> {
        match self {
            Self::Absent { failure }
            | Self::Live { failure, .. }
            | Self::Drifted { failure, .. }
            | Self::Lost { failure, .. } => failure.as_ref(),
            Self::RecycleFailed { failure, .. } => Some(failure),
            _ => self.request()?.1.retries.as_ref(),
        }
    }

    /// The same request, after news of it.
    pub fn with_request(mut self, next: Request) -> Self {
        if let Self::Creating { request, .. }
        | Self::Recovering { request, .. }
        | Self::Altering { request, .. }
        | Self::Resizing { request, .. }
        | Self::Recycling { request, .. } = &mut self
        {
            *request = next;
        }
        self
    }

    /// For a request that was found and may be someone else's, so that its figures are not known.
    pub fn without_figures(mut self) -> Self {
        if let Self::Creating { capacity: figures, .. } | Self::Resizing { to: figures, .. } = &mut self {
            *figures = None;
        }
        self
    }

    /// With no request open, as if any had had no effect.
    pub fn at_rest(self, failure: Option<Failure>) -> Self {
        match self {
            Self::Conflict { .. } => self,
            Self::Absent { .. } | Self::Creating { was: None, .. } | Self::Recovering { was: None, .. } => {
                Self::Absent { failure }
            }
            Self::Lost { was, .. }
            | Self::Creating { was: Some(was), .. }
            | Self::Recovering { was: Some(was), .. } => Self::Lost { was, failure },
            Self::Drifted { table, .. } => Self::Drifted { table, failure },
            Self::Live { table, .. }
            | Self::Altering { table, .. }
            | Self::Resizing { table, .. }
            | Self::Recycling { table, .. }
            | Self::RecycleFailed { table, .. } => Self::Live { table, failure },
        }
    }
}

impl Record {
    pub(crate) fn state(&self, table: &str) -> Option<&State> {
        self.tables.get(table).map(|entry| &entry.state)
    }

    pub(crate) fn requests(&self) -> impl Iterator<Item = &Request> {
        self.tables.values().filter_map(|entry| Some(entry.state.request()?.1))
    }

    /// The tables whose files an earlier upload may yet become.
    pub fn changing(&self) -> impl Iterator<Item = &str> {
        let is_changing = |state: &State| state.request().is_some() || state.failure().is_some();
        self.tables.iter().filter(move |(_, entry)| is_changing(&entry.state)).map(|(name, _)| name.as_str())
    }
}
