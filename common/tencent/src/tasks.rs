//! Work that outlives its request: tasks, and the applications that precede them where approval is needed.

use jiff::{Timestamp, civil::DateTime, tz};
use serde::Deserialize;
use serde_json::json;

use crate::{
    BATCH, Error, Group,
    paging::{Listed, Listing},
    shared_reads::Ask,
};

pub(crate) const DESCRIBE: &str = "DescribeTasks";
/// What comes before the group's id in a task's description.
pub(crate) const GROUP_LABEL: &str = "TableGroup(";

/// A change that the service is making, or has made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Task {
    /// Its id.
    pub id: String,
    /// The table's name, or empty if the service does not say.
    pub table: String,
    /// How far it is.
    pub progress: TaskProgress,
    /// The service's description. A task has no other place for the reason of a failure.
    pub detail: String,
    /// The API action that started it, such as `ModifyTables`.
    pub action: String,
    /// It is at progress 0, where the service leaves some tasks for good.
    pub is_queued: bool,
    /// When it began. The service names no zone, and this assumes Beijing's.
    pub started: Option<Timestamp>,
}

/// How far a [`Task`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TaskProgress {
    /// Queued or under way.
    Running,
    /// Finished.
    Done,
    /// Given up.
    Failed,
}

/// A change that a person must approve in the console.
#[derive(Clone, Debug, PartialEq, Eq)]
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
    /// Nothing yet, or approved and not yet started.
    Pending,
    /// Approved and started.
    Submitted {
        /// The task that carries it out.
        task: String,
    },
    /// Turned down.
    Rejected,
    /// Taken back by the applicant.
    Withdrawn,
}

impl Group {
    /// The tasks with these ids. One that the service does not list is absent.
    pub async fn tasks(&self, ids: &[String]) -> Result<Vec<Task>, Error> {
        let mut tasks = Vec::new();
        for ids in ids.chunks(BATCH) {
            let found = match self.shared_tasks(ids).await {
                Some(found) => found,
                None => self.tasks_by_id(ids).await?,
            };
            if found.is_empty() && ids.len() > 1 {
                // One unknown id may have made the service answer `ResourceNotFound` for them all.
                for id in ids.chunks(1) {
                    tasks.extend(self.tasks_by_id(id).await?);
                }
            }
            tasks.extend(found);
        }
        Ok(tasks)
    }

    /// This group's applications with these ids. One that the service does not list is absent.
    pub async fn applications(&self, ids: &[String]) -> Result<Vec<Application>, Error> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let mut applications = self.all_applications().await?;
        applications.retain(|application| ids.contains(&application.id));
        Ok(applications)
    }

    /// `None` unless a shared call found them all.
    async fn shared_tasks(&self, ids: &[String]) -> Option<Vec<Task>> {
        let query = json!({ "ClusterIds": [self.location.cluster_id] });
        let ask = Ask { action: DESCRIBE, query, member: "TaskIds", ids, items: ids.len(), bulk: 0.0 };
        let mut listed: Vec<TaskInfo> = self.read_shared(ask).await?;
        listed.retain(|info| ids.contains(&info.task_id));
        (listed.len() == ids.len()).then(|| listed.into_iter().map(Task::from).collect())
    }

    async fn tasks_by_id(&self, ids: &[String]) -> Result<Vec<Task>, Error> {
        let query = json!({ "ClusterIds": [self.location.cluster_id], "TaskIds": ids });
        let listed: Vec<TaskInfo> = self.list(DESCRIBE, Listing::History, query).await?;
        Ok(listed.into_iter().filter(|info| ids.contains(&info.task_id)).map(Task::from).collect())
    }

    /// Every application in this group, decided or not. The international site lacks the action, and so has none.
    pub async fn all_applications(&self) -> Result<Vec<Application>, Error> {
        let query =
            json!({ "ClusterId": self.location.cluster_id, "TableGroupId": self.location.table_group_id });
        let listed: Vec<ApplicationInfo> =
            match self.list("DescribeApplications", Listing::History, query).await {
                Err(error) if error.is("InvalidAction") || error.is("ActionOffline") => Vec::new(),
                listed => listed?,
            };
        Ok(listed
            .into_iter()
            .filter(|info| self.holds(&info.table_group_id))
            .map(Application::from)
            .collect())
    }
}

/// The service has three spellings for "no id".
pub(crate) fn is_id(id: &str) -> bool {
    !matches!(id, "" | "0" | "null")
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct TaskInfo {
    task_id: String,
    #[serde(default)]
    progress: i64,
    #[serde(default)]
    pub content: String,
    #[serde(default)]
    pub task_type: String,
    #[serde(default)]
    start_time: String,
    #[serde(default)]
    table_name: String,
    #[serde(default)]
    table_group_id: String,
}

impl TaskInfo {
    /// Its group's id, or empty if it does not say.
    pub fn group(&self) -> &str {
        self.or_described(&self.table_group_id, GROUP_LABEL)
    }

    /// `member`, or else what follows `label` in the description. Older tasks name their table only there,
    /// as in `modify table(players)'s structure of Cluster(56) TableGroup(1)`.
    fn or_described<'a>(&'a self, member: &'a str, label: &str) -> &'a str {
        let described = || Some(self.content.split_once(label)?.1.split_once(')')?.0);
        if member.is_empty() { described().unwrap_or_default() } else { member }
    }
}

impl Listed for TaskInfo {
    type Key = String;

    fn key(&self) -> String {
        self.task_id.clone()
    }

    fn time(&self) -> Option<Timestamp> {
        self.start_time.parse::<DateTime>().and_then(|time| tz::offset(8).to_timestamp(time)).ok()
    }
}

impl From<TaskInfo> for Task {
    fn from(info: TaskInfo) -> Self {
        let progress = match info.progress {
            ..0 => TaskProgress::Failed,
            0..100 => TaskProgress::Running,
            100.. => TaskProgress::Done,
        };
        let table = info.or_described(&info.table_name, "table(").to_owned();
        let started = info.time();
        Self {
            id: info.task_id,
            table,
            progress,
            detail: info.content,
            action: info.task_type,
            is_queued: info.progress == 0,
            started,
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct ApplicationInfo {
    application_id: String,
    #[serde(default)]
    application_status: i64,
    #[serde(default)]
    task_id: String,
    #[serde(default)]
    table_name: String,
    #[serde(default)]
    table_group_id: String,
}

impl Listed for ApplicationInfo {
    type Key = String;

    fn key(&self) -> String {
        self.application_id.clone()
    }
}

impl From<ApplicationInfo> for Application {
    fn from(info: ApplicationInfo) -> Self {
        let state = match info.application_status {
            -1 => ApplicationState::Withdrawn,
            1 if is_id(&info.task_id) => ApplicationState::Submitted { task: info.task_id },
            2 => ApplicationState::Rejected,
            // Waiting is the safe reading of a status that is not documented.
            _ => ApplicationState::Pending,
        };
        Self { id: info.application_id, table: info.table_name, state }
    }
}
