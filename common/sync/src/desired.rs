//! What the user asks for.

use std::sync::Arc;

use tcaplus_api::{DeletionPolicy, Reservation, Target};
use tcaplus_schema::{Compiled, Schema};

use crate::{guard::Guard, mark::Owner, waves::Wait};

/// What the user asks for.
#[derive(Clone, Debug)]
pub struct Desired {
    /// The resource.
    pub owner: Owner,
    /// Its files; `None` while it is being deleted, when it wants no table and has no guard.
    pub files: Option<Arc<Compiled>>,
    /// `spec.target`.
    pub target: Target,
    /// What the spec says about changes that are not safe.
    pub guard: Guard,
    /// What keeps it from changing tables for now.
    pub pause: Option<Pause>,
    /// Stands for the present spec and files.
    pub revision: String,
    /// Spec or files have changed since status was written.
    pub edited: bool,
}

/// Why a resource that has passed the guard only looks and reports.
#[derive(Clone, Debug, PartialEq)]
pub enum Pause {
    /// `spec.suspend`.
    Suspended,
    /// `spec.rollout`.
    Wave(Wait),
}

impl Desired {
    pub(crate) fn is_suspended(&self) -> bool {
        self.pause == Some(Pause::Suspended)
    }

    pub(crate) fn schema(&self) -> Option<&Schema> {
        self.files.as_ref().map(|files| &files.schema)
    }

    pub(crate) fn wants(&self, table: &str) -> bool {
        self.schema().is_some_and(|schema| schema.table(table).is_some())
    }

    pub(crate) fn is_deleted(&self) -> bool {
        self.files.is_none()
    }

    pub(crate) fn recycles(&self) -> bool {
        self.target.deletion_policy == DeletionPolicy::Recycle
    }

    pub(crate) fn capacity(&self, table: &str) -> Reservation {
        self.target.capacity.as_ref().map_or(Reservation::default(), |capacity| capacity.of(table))
    }
}
