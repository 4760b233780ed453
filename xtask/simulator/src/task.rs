//! The tasks and applications that delay a change.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    job::{Job, Kind},
    table::Place,
};

pub(crate) struct Task {
    pub(crate) id: String,
    pub(crate) place: Place,
    pub(crate) kind: Kind,
    pub(crate) stage: Stage,
    /// It is listed at progress 0 for good, whatever its stage.
    pub(crate) is_stuck: bool,
    pub(crate) started: Timestamp,
    pub(crate) updated: Timestamp,
}

pub(crate) enum Stage {
    Running(Box<Job>),
    Done,
    Failed(String),
}

impl Task {
    /// What it has yet to do.
    pub(crate) fn job(&self) -> Option<&Job> {
        match &self.stage {
            Stage::Running(job) => Some(job),
            Stage::Done | Stage::Failed(_) => None,
        }
    }

    pub(crate) fn age(&self) -> Duration {
        Timestamp::now().duration_since(self.started).try_into().unwrap_or_default()
    }
}

pub(crate) struct Application {
    pub(crate) id: String,
    pub(crate) job: Job,
    pub(crate) decision: Decision,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Decision {
    Pending,
    Approved { task: String },
    Rejected,
    Withdrawn,
}
