//! What became of a request, by the service's account of its work, and what to read to find out.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};

use super::tasks::{Activity, ApplicationState, DELETE_STALE_AFTER, Task, TaskState};
use crate::record::{Record, Request, Ticket, Write};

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
    /// No trace of it, but it may yet arrive or show.
    Awaited,
    /// No trace of it, and none is to be expected.
    Untraceable,
}

impl Progress {
    pub fn of(table: &str, request: &Request, activity: &Activity) -> Self {
        if let Some(progress) = by_ticket(request, activity) {
            return progress;
        }
        let is_delete = request.write == Write::Recycle;
        // An application can wait for days, and a person must be told. A delete's fate is never taken from a guess.
        if let (Ticket::Unanswered | Ticket::Unclear, false) = (&request.ticket, is_delete)
            && let Some(application) = activity.pending_application(table)
        {
            return Self::Running(Ticket::Application(application.id.clone()));
        }
        let may_arrive = request.ticket == Ticket::Unanswered || is_delete;
        if activity.is_busy_with(table) {
            Self::Running(request.ticket.clone())
        } else if activity
            .is_past(request.at, if may_arrive { activity.request_lifetime } else { activity.patience })
        {
            Self::Untraceable
        } else {
            Self::Awaited
        }
    }
}

fn by_ticket(request: &Request, activity: &Activity) -> Option<Progress> {
    match &request.ticket {
        Ticket::Unanswered | Ticket::Unclear | Ticket::Done => None,
        Ticket::Declined(id) => Some(Progress::Declined(id.clone())),
        Ticket::Tasks(ids) => by_tasks(ids, Some(request), activity),
        Ticket::Application(id) => match activity.application(id)? {
            ApplicationState::Pending => Some(Progress::Running(request.ticket.clone())),
            ApplicationState::Declined => Some(Progress::Declined(id.clone())),
            ApplicationState::Submitted(task) => by_tasks(std::slice::from_ref(task), None, activity),
        },
    }
}

/// `waiting` is the request, if these tasks have been its ticket since it was recorded.
fn by_tasks(ids: &[String], waiting: Option<&Request>, activity: &Activity) -> Option<Progress> {
    let tasks: Vec<&Task> = ids.iter().filter_map(|id| activity.task(id)).collect();
    let is_stuck = |task: &Task| {
        let has_waited = |wait| waiting.is_some_and(|request| activity.is_past(request.at, wait));
        task.state == TaskState::Queued
            && (has_waited(STUCK_AFTER) || has_waited(activity.patience) && activity.is_overtaken(task))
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

/// What to read of the service's work, in this order.
impl Record {
    /// The ids of the applications to look up.
    pub fn applications(&self) -> Vec<String> {
        let ids = self.requests().filter_map(|(_, request)| match &request.ticket {
            Ticket::Application(id) => Some(id.clone()),
            _ => None,
        });
        Vec::from_iter(BTreeSet::from_iter(ids))
    }

    /// The ids of the tasks to look up, once `activity` has those applications.
    pub fn tasks(&self, activity: &Activity) -> Vec<String> {
        let ids = self.requests().flat_map(|(_, request)| match &request.ticket {
            Ticket::Tasks(ids) => ids.clone(),
            Ticket::Application(id) => match activity.application(id) {
                Some(ApplicationState::Submitted(task)) => vec![task.clone()],
                _ => Vec::new(),
            },
            _ => Vec::new(),
        });
        Vec::from_iter(BTreeSet::from_iter(ids))
    }

    /// Whether to search all the group's work as well, once `activity` has those tasks. That finds a request whose
    /// ticket was never recorded or that was said to have failed, and shows whether a queued task was overtaken.
    pub fn needs_search(&self, activity: &Activity) -> bool {
        let is_queued = |id: &String| activity.task(id).is_some_and(|task| task.state == TaskState::Queued);
        self.facts.tables.values().any(|entry| entry.failure.is_some())
            || self.requests().any(|(_, request)| match (&request.write, &request.ticket) {
                (Write::Mark(_) | Write::Release(_), _) => false,
                (_, Ticket::Tasks(ids)) if ids.iter().any(is_queued) => {
                    activity.is_past(request.at, activity.patience)
                }
                _ => by_ticket(request, activity).is_none(),
            })
    }

    /// How far back a search must go: to every request that is open, and to every queued task that still counts.
    pub fn search_since(&self, activity: &Activity) -> Timestamp {
        let oldest = self.requests().map(|(_, request)| request.at).fold(activity.read_at, Timestamp::min);
        oldest.checked_sub(DELETE_STALE_AFTER).unwrap_or(Timestamp::MIN)
    }
}
