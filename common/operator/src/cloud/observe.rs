//! Reads a table group's work and tables from the service, in the form that `tcaplus_sync` takes.

use std::{cell::Cell, time::Duration};

use jiff::{SignedDuration, Timestamp};
use tcaplus_api::Action;
use tcaplus_sync::{
    Application, ApplicationState, Capacity, Desired, File, Health, Observed, Record, Table, Task, TaskState,
    Work, needs_bin,
};
use tcaplus_tencent::{self as tencent, Error, Group, StoredFile, TaskProgress, TaskSearch};

use super::{failure::fault, table_group};

pub(super) struct Observer<'a> {
    pub group: &'a Group,
    pub desired: &'a Desired,
    pub record: &'a Record,
    /// Read all that a delete needs. A deleted resource does so unasked, unless its own tasks are still running.
    pub closely: bool,
    /// The resource's last search, which is dropped once it is at rest.
    pub last_search: &'a Cell<Option<Box<TaskSearch>>>,
}

/// What was seen, beside what a decision needs.
pub(super) struct Sight {
    pub live: Vec<tencent::Table>,
    pub bin: Option<Vec<tencent::Table>>,
    /// The name to create the table group under, if it is missing.
    pub missing_group: Option<String>,
}

impl Sight {
    pub fn files(&self) -> impl Iterator<Item = &StoredFile> {
        self.live.iter().chain(self.bin.iter().flatten()).flat_map(|listed| &listed.files)
    }
}

impl Observer<'_> {
    /// The tables have no schemas yet.
    pub async fn observe(&self, patience: Duration, uptime: Duration) -> Result<(Observed, Sight), Error> {
        let is_deleted = self.desired.files.is_none();
        let work = self.work(self.closely || is_deleted, patience, uptime).await?;
        let is_running =
            |id: &String| work.tasks.iter().any(|it| it.id == *id && it.state == TaskState::Running);
        let may_delete = self.closely || is_deleted && !self.record.tasks(&work).iter().any(is_running);

        let declared = self.desired.files.as_ref().map_or(0, |files| files.schema.tables().len());
        let listed = self.group.list_live(declared.max(self.record.table_count())).await?;
        let missing_group = table_group::to_create(self.group, self.desired, &listed).await?;
        let live: Vec<Table> = listed.iter().map(table).collect();
        let binned = if may_delete || needs_bin(self.desired, self.record, &live) {
            Some(self.group.list_bin().await?)
        } else {
            None
        };
        let bin = binned.as_ref().map(|binned| binned.iter().map(table).collect());
        Ok((Observed { work, live, bin }, Sight { live: listed, bin: binned, missing_group }))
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
        let earlier = self.last_search.take();
        if !closely {
            let applications = self.group.applications(&self.record.applications()).await?;
            work.applications = applications.into_iter().map(application).collect();
            self.look_up_tasks(&mut work).await?;
        }
        if closely || self.record.needs_search(&work) {
            let applications = self.group.all_applications().await?.into_iter().map(application).collect();
            let since = self.record.search_since(&work);
            let search = self.group.search_tasks(since, earlier.map(|search| *search)).await?;
            work.add_search(applications, search.tasks().cloned().map(task).collect());
            self.last_search.set(Some(search.into()));
        } else if !work.tasks.is_empty() {
            // More deletes may follow these tasks.
            self.last_search.set(earlier);
        }
        if closely {
            self.look_up_tasks(&mut work).await?;
        }
        Ok(work)
    }

    /// Adds the record's tasks that `work` lacks.
    async fn look_up_tasks(&self, work: &mut Work) -> Result<(), Error> {
        let mut ids = self.record.tasks(work);
        ids.retain(|id| work.tasks.iter().all(|task| task.id != *id));
        work.tasks.extend(self.group.tasks(&ids).await?.into_iter().map(task));
        Ok(())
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

fn task(task: tencent::Task) -> Task {
    let action = match task.action.as_str() {
        "CreateTables" => Some(Action::Create),
        "ModifyTables" => Some(Action::Alter),
        "ModifyTableQuotas" => Some(Action::Resize),
        "RecoverRecycleTables" => Some(Action::Recover),
        "DeleteTables" => Some(Action::Recycle),
        _ => None,
    };
    let state = match task.progress {
        TaskProgress::Running if task.is_queued => TaskState::Queued,
        TaskProgress::Running => TaskState::Running,
        TaskProgress::Done => TaskState::Done,
        TaskProgress::Failed => TaskState::Failed(task.detail),
    };
    Task { id: task.id, table: task.table, action, started: task.started, state }
}

fn table(table: &tencent::Table) -> Table {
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
        files: table.files.iter().map(|file| File { id: file.id.0, name: file.name.clone() }).collect(),
        schema: Err("the service lists no file for it".into()),
    }
}
