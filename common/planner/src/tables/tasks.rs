//! The service's tasks, and the applications that precede them where a person must approve in the console.

use jiff::{SignedDuration, Timestamp};
use tcaplus_api::Action;

/// The service's times carry no zone. A queued delete is written off only once it is old in every zone.
pub(crate) const DELETE_STALE_AFTER: SignedDuration = SignedDuration::from_hours(24);

/// What the service says about work in the table group. It must be read before the tables are, so that a
/// task which reads as finished has had its effect on what is listed.
#[derive(Clone, Debug)]
pub struct Activity {
    /// When the reading began. Only a read that starts after a wait shows that nothing came.
    pub read_at: Timestamp,
    /// How long a write that has arrived gets to show itself.
    pub patience: SignedDuration,
    /// For how long after it was recorded a write with no reply may still arrive.
    pub request_lifetime: SignedDuration,
    /// The applications that the record names.
    pub applications: Vec<Application>,
    /// The tasks that the record and those applications name. After a search, both lists also have everyone else's
    /// work in the group, back to [`search_since`](crate::Record::search_since), and its deletes of any age.
    pub tasks: Vec<Task>,
}

/// A change that a person must approve in the console.
#[derive(Clone, Debug)]
pub struct Application {
    /// Its id.
    pub id: String,
    /// The table's name.
    pub table: String,
    /// What was decided.
    pub state: ApplicationState,
}

/// What was decided about an [`Application`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ApplicationState {
    /// Nothing yet.
    Pending,
    /// Approved, and carried out by the task with this id.
    Submitted(String),
    /// Rejected or withdrawn.
    Declined,
}

/// A change that the service is making, or has made.
#[derive(Clone, Debug)]
pub struct Task {
    /// Its id.
    pub id: String,
    /// The table's name.
    pub table: String,
    /// What it does, if that is something that the operator also asks for.
    pub action: Option<Action>,
    /// When it began, by the service's account.
    pub started: Option<Timestamp>,
    /// How far it is.
    pub state: TaskState,
}

/// How far a [`Task`] is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TaskState {
    /// At progress 0, where the service leaves some tasks for good.
    Queued,
    /// Under way.
    Running,
    /// Finished.
    Done,
    /// Given up, for this reason.
    Failed(String),
}

impl Task {
    pub(crate) fn has_ended(&self) -> bool {
        matches!(self.state, TaskState::Done | TaskState::Failed(_))
    }

    /// Ids end in a number that counts upwards, which settles the order within one second.
    fn order(&self) -> (Option<Timestamp>, usize, &str) {
        (self.started, self.id.len(), &self.id)
    }
}

impl Activity {
    /// Takes in all the group's applications and tasks, which are newer than what was looked up by id.
    pub fn add_search(&mut self, applications: Vec<Application>, tasks: Vec<Task>) {
        // A task that does not name its group is found only by its id.
        self.tasks.retain(|ours| tasks.iter().all(|task| task.id != ours.id));
        self.tasks.extend(tasks);
        self.applications = applications;
    }

    /// Whether so much time has passed since then.
    pub(crate) fn is_past(&self, recorded: Timestamp, wait: SignedDuration) -> bool {
        // Another machine's clock may have been ahead.
        self.read_at.duration_since(recorded).abs() > wait
    }

    pub(crate) fn application(&self, id: &str) -> Option<&ApplicationState> {
        self.applications.iter().find(|application| application.id == id).map(|found| &found.state)
    }

    pub(crate) fn task(&self, id: &str) -> Option<&Task> {
        self.tasks.iter().find(|task| task.id == id)
    }

    pub(crate) fn pending_application(&self, table: &str) -> Option<&Application> {
        self.applications.iter().find(|it| it.table == table && it.state == ApplicationState::Pending)
    }

    /// Anyone's tasks on a table that may yet take effect.
    fn open_tasks(&self, table: &str) -> impl Iterator<Item = &Task> {
        let is_open = |task: &Task| !(task.has_ended() || self.is_stale(task) || self.is_overtaken(task));
        self.tasks.iter().filter(move |task| task.table == table && is_open(task))
    }

    pub(crate) fn is_busy_with(&self, table: &str) -> bool {
        self.pending_application(table).is_some() || self.open_tasks(table).next().is_some()
    }

    /// Whether it is still queued although a later task on its table has ended.
    pub(crate) fn is_overtaken(&self, task: &Task) -> bool {
        let overtakes = |other: &Task| other.table == task.table && other.order() > task.order();
        task.state == TaskState::Queued
            && self.tasks.iter().any(|other| other.has_ended() && overtakes(other))
    }

    /// Going ahead of a queued task costs a refusal at worst, unless it is a delete: two of those erase.
    fn is_stale(&self, task: &Task) -> bool {
        let may_delete = matches!(task.action, Some(Action::Recycle) | None);
        let limit = if may_delete { DELETE_STALE_AFTER } else { self.patience };
        task.state == TaskState::Queued
            && task.started.is_some_and(|started| self.read_at.duration_since(started) > limit)
    }
}
