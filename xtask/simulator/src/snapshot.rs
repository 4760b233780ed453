//! The account as JSON, so that a test can start where another run stopped. Fixtures hold this form.

use std::{collections::BTreeMap, time::Duration};

use anyhow::{Context, Result, anyhow};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    Capacity, Handle, Simulator, StoredFile, Table, TableState,
    cloud::{Cloud, first_groups},
    job::{Effect, Job, Kind, Part},
    schema::Definition,
    table::Place,
    task::{Application, Decision, Stage, Task},
};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Snapshot {
    last_id: i64,
    /// Unless they are those of the start.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    groups: Option<BTreeMap<String, String>>,
    files: Vec<StoredFile>,
    tables: Vec<SavedTable>,
    tasks: Vec<SavedTask>,
    applications: Vec<SavedApplication>,
    rejected: Vec<(Place, String)>,
    approval: bool,
    outage: bool,
    tasks_held: bool,
}

#[derive(Serialize, Deserialize)]
struct SavedTable {
    place: Place,
    id: String,
    memo: String,
    state: TableState,
    capacity: Capacity,
    files: Vec<i64>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct SavedTask {
    id: String,
    place: Place,
    kind: Kind,
    stage: SavedStage,
    stuck: bool,
    /// An age and not a time, so that a fixture does not grow stale.
    age_seconds: u64,
}

#[derive(Serialize, Deserialize)]
enum SavedStage {
    Running(SavedJob),
    Done,
    Failed(String),
}

#[derive(Serialize, Deserialize)]
struct SavedApplication {
    id: String,
    place: Place,
    job: SavedJob,
    decision: Decision,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct SavedJob {
    table_id: String,
    change: SavedChange,
}

#[derive(Serialize, Deserialize)]
enum SavedChange {
    Create(SavedTable),
    Alter { files: Vec<i64> },
    Resize(Capacity, Part),
    SetMemo(String),
    Delete,
    Recover,
}

impl Handle {
    /// The groups, tables, files, tasks and applications, and what holds them up: rejected tables, approval, an outage
    /// and held tasks. Erased tables, calls, counts and every other setting are left out.
    pub fn snapshot(&self) -> Value {
        let cloud = self.cloud();
        let mut rejected = Vec::from_iter(cloud.behaviour.rejected.clone());
        rejected.sort();
        json!(Snapshot {
            last_id: cloud.last_id,
            groups: Some(cloud.groups.clone()).filter(|groups| *groups != first_groups()),
            files: cloud.files.values().cloned().collect(),
            tables: cloud.tables.values().map(SavedTable::of).collect(),
            tasks: cloud.tasks.iter().map(SavedTask::of).collect(),
            applications: cloud.applications.iter().map(SavedApplication::of).collect(),
            rejected,
            approval: cloud.behaviour.approval,
            outage: cloud.behaviour.outage,
            tasks_held: cloud.behaviour.tasks_held,
        })
    }
}

impl Simulator {
    /// Starts a simulator from a [`snapshot`](Handle::snapshot).
    pub fn restore(snapshot: &Value) -> Result<Self> {
        let saved = Snapshot::deserialize(snapshot).context("this is no snapshot of the simulator")?;
        let mut cloud = Cloud::new();
        cloud.last_id = saved.last_id;
        cloud.groups = saved.groups.unwrap_or_else(first_groups);
        cloud.files = saved.files.into_iter().map(|file| (file.id, file)).collect();
        for table in saved.tables {
            let (place, table) = (table.place.clone(), table.restore(&mut cloud)?);
            cloud.tables.insert(place, table);
        }
        for task in saved.tasks {
            let task = task.restore(&mut cloud)?;
            cloud.tasks.push(task);
        }
        for SavedApplication { id, place, job, decision } in saved.applications {
            let job = job.restore(&mut cloud, &place)?;
            cloud.applications.push(Application { id, job, decision });
        }
        cloud.behaviour.rejected = saved.rejected.into_iter().collect();
        cloud.behaviour.approval = saved.approval;
        cloud.behaviour.outage = saved.outage;
        cloud.behaviour.tasks_held = saved.tasks_held;

        let simulator = Self::start();
        *simulator.cloud() = cloud;
        Ok(simulator)
    }
}

impl SavedTable {
    fn of(table: &Table) -> Self {
        let Table { group, name, id, memo, state, capacity, file_ids: files, .. } = table.clone();
        Self { place: (group, name), id, memo, state, capacity, files }
    }

    fn restore(self, cloud: &mut Cloud) -> Result<Table> {
        let Self { place: (group, name), id, memo, state, capacity, files: file_ids } = self;
        let definition = definition(cloud, &name, &file_ids)?;
        let (table_type, fields) = (definition.table_type.clone(), definition.field_names());
        Ok(Table { group, name, id, table_type, fields, memo, state, capacity, file_ids, definition })
    }
}

impl SavedTask {
    fn of(task: &Task) -> Self {
        let stage = match &task.stage {
            Stage::Running(job) => SavedStage::Running(SavedJob::of(job)),
            Stage::Done => SavedStage::Done,
            Stage::Failed(reason) => SavedStage::Failed(reason.clone()),
        };
        let (id, place) = (task.id.clone(), task.place.clone());
        Self { id, place, kind: task.kind, stage, stuck: task.is_stuck, age_seconds: task.age().as_secs() }
    }

    fn restore(self, cloud: &mut Cloud) -> Result<Task> {
        let Self { id, place, kind, stage, stuck: is_stuck, age_seconds } = self;
        let stage = match stage {
            SavedStage::Running(job) => Stage::Running(job.restore(cloud, &place)?.into()),
            SavedStage::Done => Stage::Done,
            SavedStage::Failed(reason) => Stage::Failed(reason),
        };
        let started = Timestamp::now().checked_sub(Duration::from_secs(age_seconds))?;
        Ok(Task { id, place, kind, stage, is_stuck, started, updated: started })
    }
}

impl SavedApplication {
    fn of(Application { id, job, decision }: &Application) -> Self {
        Self { id: id.clone(), place: job.place.clone(), job: SavedJob::of(job), decision: decision.clone() }
    }
}

impl SavedJob {
    fn of(job: &Job) -> Self {
        let change = match &job.change {
            Effect::Create(table) => SavedChange::Create(SavedTable::of(table)),
            Effect::Alter(_, files) => SavedChange::Alter { files: files.clone() },
            Effect::Resize(capacity, part) => SavedChange::Resize(*capacity, *part),
            Effect::SetMemo(memo) => SavedChange::SetMemo(memo.clone()),
            Effect::Delete => SavedChange::Delete,
            Effect::Recover => SavedChange::Recover,
        };
        Self { table_id: job.table_id.clone(), change }
    }

    fn restore(self, cloud: &mut Cloud, place: &Place) -> Result<Job> {
        let change = match self.change {
            SavedChange::Create(table) => Effect::Create(table.restore(cloud)?.into()),
            SavedChange::Alter { files } => Effect::Alter(definition(cloud, &place.1, &files)?, files),
            SavedChange::Resize(capacity, part) => Effect::Resize(capacity, part),
            SavedChange::SetMemo(memo) => Effect::SetMemo(memo),
            SavedChange::Delete => Effect::Delete,
            SavedChange::Recover => Effect::Recover,
        };
        Ok(Job { place: place.clone(), table_id: self.table_id, change })
    }
}

fn definition(cloud: &mut Cloud, table: &str, files: &[i64]) -> Result<Definition> {
    let schema = cloud.compile(files).map_err(|reason| anyhow!("the files of table {table}: {reason}"))?;
    schema.get(table).cloned().with_context(|| format!("the files of table {table} do not define it"))
}
