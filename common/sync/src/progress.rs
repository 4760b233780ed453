//! What became of a request, by the service's account of its work, and what to read to find out.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use tcaplus_api::Action;

use crate::{
    state::{Record, Request, Ticket},
    work::{ApplicationState, DELETE_STALE_AFTER, Task, TaskState, Work},
};

/// How long a task of ours may stay queued. The vendor's Terraform provider gives a whole task five minutes.
const STUCK_AFTER: SignedDuration = SignedDuration::from_mins(15);

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Progress {
    Running(Ticket),
    Finished,
    Failed(String),
    /// One of its tasks will never start.
    Stuck,
    /// A person said no to the application with this id.
    Declined(String),
    /// No trace of it, but it may still be on its way.
    Awaited,
    /// No trace of it, and none is to be expected.
    Untraceable,
}

pub(crate) fn of(table: &str, action: Action, request: &Request, work: &Work) -> Progress {
    if let Some(progress) = by_ticket(request, work) {
        return progress;
    }
    // An application can wait for days, and a person must be told. A delete's fate is never taken from a guess.
    if let (Ticket::Unanswered, Some(application)) = (&request.ticket, work.pending_application(table))
        && action != Action::Recycle
    {
        return Progress::Running(Ticket::Application(application.id.clone()));
    }
    if work.is_busy_with(table) {
        Progress::Running(request.ticket.clone())
    } else if work.had_time_to_show(request.at) {
        Progress::Untraceable
    } else {
        Progress::Awaited
    }
}

fn by_ticket(request: &Request, work: &Work) -> Option<Progress> {
    match &request.ticket {
        Ticket::Unanswered | Ticket::Done => None,
        Ticket::Declined(id) => Some(Progress::Declined(id.clone())),
        Ticket::Tasks(ids) => by_tasks(ids, Some(request), work),
        Ticket::Application(id) => match work.application(id)? {
            ApplicationState::Pending => Some(Progress::Running(request.ticket.clone())),
            ApplicationState::Declined => Some(Progress::Declined(id.clone())),
            ApplicationState::Submitted(task) => by_tasks(std::slice::from_ref(task), None, work),
        },
    }
}

/// `waiting` is the request, if these tasks have been its ticket since it was recorded.
fn by_tasks(ids: &[String], waiting: Option<&Request>, work: &Work) -> Option<Progress> {
    let tasks: Vec<&Task> = ids.iter().filter_map(|id| work.task(id)).collect();
    let is_stuck = |task: &Task| {
        waiting.is_some_and(|request| {
            let too_long = work.read_at.duration_since(request.at) > STUCK_AFTER;
            task.state == TaskState::Queued
                && (too_long || work.had_time_to_show(request.at) && work.is_overtaken(task))
        })
    };
    let failure = tasks.iter().find_map(|task| match &task.state {
        TaskState::Failed(detail) => Some(detail.clone()),
        _ => None,
    });
    match failure {
        _ if tasks.is_empty() => None,
        _ if tasks.iter().any(|task| !task.has_ended() && !is_stuck(task)) => {
            Some(Progress::Running(Ticket::Tasks(ids.to_vec())))
        }
        Some(detail) => Some(Progress::Failed(detail)),
        None if tasks.iter().all(|task| task.has_ended()) => Some(Progress::Finished),
        None => Some(Progress::Stuck),
    }
}

/// What to read of the service, and of its work in this order.
impl Record {
    /// How many tables to expect.
    pub fn table_count(&self) -> usize {
        self.tables.len()
    }

    /// The ids of the applications to look up.
    pub fn applications(&self) -> Vec<String> {
        let ids = self.requests().filter_map(|request| match &request.ticket {
            Ticket::Application(id) => Some(id.clone()),
            _ => None,
        });
        Vec::from_iter(BTreeSet::from_iter(ids))
    }

    /// The ids of the tasks to look up, once `work` has those applications.
    pub fn tasks(&self, work: &Work) -> Vec<String> {
        let ids = self.requests().flat_map(|request| match &request.ticket {
            Ticket::Tasks(ids) => ids.clone(),
            Ticket::Application(id) => match work.application(id) {
                Some(ApplicationState::Submitted(task)) => vec![task.clone()],
                _ => Vec::new(),
            },
            _ => Vec::new(),
        });
        Vec::from_iter(BTreeSet::from_iter(ids))
    }

    /// How far back a search must go: to every request that is open, and to every queued task that still counts.
    pub fn search_since(&self, work: &Work) -> Timestamp {
        let oldest = self.requests().map(|request| request.at).fold(work.read_at, Timestamp::min);
        oldest.checked_sub(DELETE_STALE_AFTER).unwrap_or(Timestamp::MIN)
    }

    /// Whether to search all the group's work as well, once `work` has those tasks. That finds a request whose
    /// ticket was never recorded, such as a retry, and shows whether a queued task was overtaken.
    pub fn needs_search(&self, work: &Work) -> bool {
        let is_queued = |id: &String| work.task(id).is_some_and(|task| task.state == TaskState::Queued);
        let is_unclear = |request: &Request| match &request.ticket {
            Ticket::Tasks(ids) if work.had_time_to_show(request.at) && ids.iter().any(is_queued) => true,
            _ => by_ticket(request, work).is_none(),
        };
        self.requests().any(is_unclear) || self.tables.values().any(|entry| entry.state.failure().is_some())
    }
}
