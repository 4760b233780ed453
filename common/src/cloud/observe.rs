//! Reads a table group's work and tables from the service, in the form that `tcaplus_sync` takes.

use std::{collections::HashMap, time::Duration};

use jiff::{SignedDuration, Timestamp};
use tcaplus_api::Action;
use tcaplus_sync::{
    Application, ApplicationState, Capacity, Desired, File, Health, Observed, Record, Table, Task, TaskState,
    Work, needs_bin,
};
use tcaplus_tencent::{self as tencent, Error, Group, Progress, StoredFile, TableWithFiles, TaskEntry};

use super::failure::fault;

pub(super) struct Observer<'a> {
    pub group: &'a Group,
    pub desired: &'a Desired,
    pub record: &'a Record,
    /// Read all that a delete needs. A deleted resource always does.
    pub closely: bool,
}

/// An observation whose tables have no schemas yet.
pub(super) struct Listing {
    pub observed: Observed,
    /// Each table's stored files, by its id.
    pub files: HashMap<String, Vec<StoredFile>>,
}

impl Observer<'_> {
    pub async fn observe(&self, patience: Duration, uptime: Duration) -> Result<Listing, Error> {
        let closely = self.closely || self.desired.files.is_none();
        let work = self.work(closely, patience, uptime).await?;

        let mut files = HashMap::new();
        let mut take = |listed: Vec<TableWithFiles>| -> Vec<Table> {
            let tables = listed.iter().map(table).collect();
            files.extend(listed.into_iter().map(|listed| (listed.table.id, listed.files)));
            tables
        };
        let live = take(self.group.tables_with_files().await?);
        let bin = if closely || needs_bin(self.desired, self.record, &live) {
            Some(take(self.group.recycled_tables_with_files().await?))
        } else {
            None
        };
        Ok(Listing { observed: Observed { work, live, bin }, files })
    }

    /// Applications come before tasks, since one that is approved meanwhile becomes a task.
    async fn work(&self, closely: bool, patience: Duration, uptime: Duration) -> Result<Work, Error> {
        let signed = |duration| SignedDuration::try_from(duration).unwrap_or(SignedDuration::MAX);
        let mut work = Work {
            read_at: Timestamp::now(),
            patience: signed(patience),
            uptime: signed(uptime),
            applications: Vec::new(),
            tasks: Vec::new(),
            searched: false,
        };
        let applications = self.group.applications(&self.record.applications()).await?;
        work.applications = applications.into_iter().map(application).collect();
        work.tasks =
            self.group.task_entries(&self.record.tasks(&work)).await?.into_iter().map(task).collect();

        if closely || self.record.needs_search(&work) {
            let applications = self.group.all_applications().await?.into_iter().map(application).collect();
            let tasks = self.group.task_log().await?.into_iter().map(task).collect();
            work.add_search(applications, tasks);
        }
        Ok(work)
    }
}

fn application(tencent::Application { id, table, state }: tencent::Application) -> Application {
    let state = match state {
        tencent::ApplicationState::Pending => ApplicationState::Pending,
        tencent::ApplicationState::Submitted { task } => ApplicationState::Submitted(task),
        tencent::ApplicationState::Rejected | tencent::ApplicationState::Withdrawn => {
            ApplicationState::Declined
        }
    };
    Application { id, table, state }
}

fn task(TaskEntry { task, action, is_queued, started, .. }: TaskEntry) -> Task {
    let action = match action.as_str() {
        "CreateTables" => Some(Action::Create),
        "ModifyTables" => Some(Action::Alter),
        "ModifyTableQuotas" => Some(Action::Resize),
        "RecoverRecycleTables" => Some(Action::Recover),
        "DeleteTables" => Some(Action::Recycle),
        _ => None,
    };
    let state = match task.progress {
        Progress::Running if is_queued => TaskState::Queued,
        Progress::Running => TaskState::Running,
        Progress::Done => TaskState::Done,
        Progress::Failed => TaskState::Failed(task.detail),
    };
    Task { id: task.id, table: task.table, action, started, state }
}

fn table(TableWithFiles { table, files, .. }: &TableWithFiles) -> Table {
    let tencent::Capacity { volume_gb, read_cu, write_cu } = table.capacity;
    Table {
        name: table.name.clone(),
        id: table.id.clone(),
        memo: table.memo.clone(),
        health: match &table.error {
            _ if table.is_running() => Health::Running,
            Some(error) => Health::Broken(fault(error)),
            None => Health::Busy(table.status.clone()),
        },
        capacity: Capacity { volume_gb, read_cu, write_cu },
        files: files.iter().map(|file| File { id: file.id.0, name: file.name.clone() }).collect(),
        schema: Err("the service lists no file for it".into()),
    }
}
