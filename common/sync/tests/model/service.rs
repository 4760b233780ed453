//! One table group. A change shows only when its task ends, and a second delete erases.

use jiff::{SignedDuration, Timestamp};
use tcaplus_api::Action;
use tcaplus_sync::{
    Application, ApplicationState, Capacity, Change, Fault, File, Health, Reply, Table, Task, TaskState,
};

use crate::{
    Broken,
    files::{self, Shape},
    story::{Console, Ending, Quirks},
};

pub const PATIENCE: SignedDuration = SignedDuration::from_secs(60);
const REQUEST_LIFETIME: SignedDuration = SignedDuration::from_mins(5);
const SMALLEST: Capacity = Capacity { volume_gb: 1, read_cu: 80, write_cu: 26 };

#[derive(Clone, Debug)]
pub struct Stored {
    pub name: String,
    pub id: String,
    pub memo: String,
    pub binned: bool,
    pub shape: Shape,
    pub capacity: Capacity,
    file: File,
}

/// A request for one table.
#[derive(Clone, Debug)]
pub struct Job {
    pub table: String,
    pub id: Option<String>,
    pub change: Change,
    /// For a create or an alter: the uploaded file's name, and the table's shape in it.
    pub upload: Option<(String, Shape)>,
}

/// Which figures of a resize a task sets.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    All,
    Cu,
    Volume,
}

pub struct Service {
    pub quirks: Quirks,
    pub now: Timestamp,
    pub tables: Vec<Stored>,
    /// A task has its job until it ends, or sticks.
    tasks: Vec<(Task, Option<(Job, Part)>)>,
    applications: Vec<(Application, Job)>,
    /// Requests on their way, and the latest that each arrives.
    delayed: Vec<(Job, Timestamp)>,
    serial: i64,
    pub harm: Option<Broken>,
}

impl Service {
    pub fn new(quirks: Quirks) -> Self {
        let now = Timestamp::from_second(1_700_000_000).unwrap();
        let (tables, tasks, applications, delayed) = Default::default();
        Self { quirks, now, tables, tasks, applications, delayed, serial: 0, harm: None }
    }

    pub fn live(&self, name: &str) -> Option<&Stored> {
        self.tables.iter().find(|table| table.name == name && !table.binned)
    }

    pub fn list(&self, binned: bool) -> Vec<Table> {
        let listed = |table: &Stored| Table {
            name: table.name.clone(),
            id: table.id.clone(),
            memo: if binned && self.quirks.bin_hides_memos { String::new() } else { table.memo.clone() },
            health: Health::Running,
            capacity: match self.quirks.misreports_cu {
                true => Capacity { read_cu: 60, write_cu: 20, ..table.capacity },
                false => table.capacity,
            },
            files: vec![table.file.clone()],
            schema: Err("it was not read".into()),
        };
        self.tables.iter().filter(|table| table.binned == binned).map(listed).collect()
    }

    pub fn read_schema(&self, listed: &mut Table, as_listed: &[Stored]) {
        let stored = as_listed
            .iter()
            .chain(&self.tables)
            .find(|it| it.id == listed.id && it.file.id == listed.files[0].id);
        listed.schema = Ok(files::schema(&listed.name, stored.expect("it was listed").shape));
    }

    /// A task is queued for its first moments, as one that is stuck is for ever.
    pub fn tasks(&self) -> Vec<Task> {
        let shown = |(task, job): &(Task, Option<_>)| {
            let is_under_way = job.is_some() && task.started.is_some_and(|started| started < self.now);
            Task { state: if is_under_way { TaskState::Running } else { task.state.clone() }, ..task.clone() }
        };
        let mut tasks: Vec<Task> = self.tasks.iter().map(shown).collect();
        if self.quirks.lists_tasks_in_any_order {
            fastrand::Rng::with_seed(self.serial as u64).shuffle(&mut tasks);
        }
        tasks
    }

    pub fn applications(&self) -> Vec<Application> {
        self.applications.iter().map(|(application, _)| application.clone()).collect()
    }

    /// Every request that may yet take effect.
    pub fn open_jobs(&self) -> impl Iterator<Item = &Job> {
        let pending = self.applications.iter().filter(|(it, _)| it.state == ApplicationState::Pending);
        (self.tasks.iter().filter_map(|(_, job)| Some(&job.as_ref()?.0)))
            .chain(pending.map(|(_, job)| job))
            .chain(self.delayed.iter().map(|(job, _)| job))
    }

    pub fn receive(&mut self, job: Job) -> Reply {
        if let Err(message) = self.check(&job) {
            return Reply::Refused(Fault { message: message.into(), transient: false });
        }
        match job.change {
            Change::SetMemo(_) => {
                self.apply(job, Part::All);
                Reply::Done
            }
            _ if self.quirks.needs_approval && job.change != Change::Recover => {
                let (id, table) = (self.next_id().to_string(), job.table.clone());
                self.applications
                    .push((Application { id: id.clone(), table, state: ApplicationState::Pending }, job));
                Reply::Application(id)
            }
            Change::Resize(_) if self.quirks.resizes_in_two_tasks => {
                Reply::Tasks([Part::Cu, Part::Volume].map(|part| self.start(job.clone(), part)).into())
            }
            _ => Reply::Tasks(vec![self.start(job, Part::All)]),
        }
    }

    /// A delete can arrive for as long as its signature holds. Other calls are repeated once `PATIENCE` is over.
    pub fn delay(&mut self, job: Job) {
        let latest = self.now + if job.change == Change::Recycle { REQUEST_LIFETIME } else { PATIENCE };
        self.delayed.push((job, latest));
    }

    pub fn deliver_delayed(&mut self, by: Timestamp) {
        let due: Vec<_> = self.delayed.extract_if(.., |(_, latest)| *latest <= by).collect();
        due.into_iter().for_each(|(job, _)| drop(self.receive(job)));
    }

    pub fn wait(&mut self, seconds: i64) {
        let later = self.now + SignedDuration::from_secs(seconds);
        self.deliver_delayed(later);
        self.now = later;
    }

    /// Returns whether any task was running.
    pub fn end_task(&mut self, ending: Ending) -> bool {
        let Some(at) = self.tasks.iter().position(|(_, job)| job.is_some()) else { return false };
        let (job, part) = self.tasks[at].1.take().expect("it was found by its job");
        self.tasks[at].0.state = match (ending, self.check(&job)) {
            (Ending::StuckWithoutEffect, _) => TaskState::Queued,
            (Ending::Failed, _) => TaskState::Failed("the storage layer failed".into()),
            (_, Err(reason)) => TaskState::Failed(reason.into()),
            (Ending::Done | Ending::StuckWithEffect, Ok(())) => {
                self.apply(job, part);
                if ending == Ending::Done { TaskState::Done } else { TaskState::Queued }
            }
        };
        true
    }

    /// Returns whether any application was pending.
    pub fn decide_application(&mut self, approved: bool) -> bool {
        let pending = self.applications.iter().position(|(it, _)| it.state == ApplicationState::Pending);
        let Some(at) = pending else { return false };
        self.applications[at].0.state = match approved {
            true => ApplicationState::Submitted(self.start(self.applications[at].1.clone(), Part::All)),
            false => ApplicationState::Declined,
        };
        true
    }

    pub fn by_hand(&mut self, name: &str, action: &Console) {
        let newest = |binned| {
            self.tables.iter().rfind(|it| it.name == name && it.binned == binned).map(|it| it.id.clone())
        };
        let (live, binned) = (newest(false), newest(true));
        let is_being_deleted = self.open_jobs().any(|job| job.table == name && job.change == Change::Recycle);
        let (id, change, shape) = match action {
            Console::Create(shape) => {
                (None, Change::Create { capacity: SMALLEST, memo: String::new() }, Some(*shape))
            }
            Console::Alter(shape) => (live, Change::Alter, Some(*shape)),
            // That would be the second delete, or hand the table to someone who knows nothing of the first.
            Console::Bin | Console::Unmark if is_being_deleted => return,
            Console::Bin => (live, Change::Recycle, None),
            Console::Unmark => (live, Change::SetMemo(String::new()), None),
            Console::Recover => (binned, Change::Recover, None),
            Console::Erase => {
                return self.tables.retain(|table| Some(&table.id) != live.as_ref().or(binned.as_ref()));
            }
            Console::StuckTask => {
                self.start(
                    Job { table: name.into(), id: live, change: Change::Alter, upload: None },
                    Part::All,
                );
                return self.tasks.last_mut().expect("it was just started").1 = None;
            }
        };
        let job =
            Job { table: name.into(), id, change, upload: shape.map(|shape| ("by_hand".into(), shape)) };
        if self.check(&job).is_ok() {
            self.apply(job, Part::All);
        }
    }

    fn next_id(&mut self) -> i64 {
        self.serial += 1;
        self.serial
    }

    fn start(&mut self, job: Job, part: Part) -> String {
        let (id, action): (_, Option<Action>) = (self.next_id().to_string(), job.change.action());
        let task = Task {
            id: id.clone(),
            table: job.table.clone(),
            action,
            started: Some(self.now),
            state: TaskState::Queued,
        };
        self.tasks.push((task, Some((job, part))));
        id
    }

    /// It refuses only what cannot be done, so only the operator's own care keeps a table from harm.
    fn check(&self, job: &Job) -> Result<(), &'static str> {
        let takes_name =
            |table: &Stored| table.name == job.table && !(table.binned && self.quirks.frees_binned_names);
        match (&job.change, self.tables.iter().find(|table| Some(&table.id) == job.id.as_ref())) {
            (Change::Create { .. }, _) if self.tables.iter().any(takes_name) => Err("the name is taken"),
            (Change::Create { .. }, _) | (Change::Recycle, Some(_)) => Ok(()),
            (_, None) => Err("the table does not exist"),
            (Change::Recover, _) if self.live(&job.table).is_some() => Err("a table of this name is live"),
            (Change::Recover, _) => Ok(()),
            (_, Some(table)) if table.binned => Err("the table is in the recycle bin"),
            _ => Ok(()),
        }
    }

    fn apply(&mut self, Job { table: name, id, change, upload }: Job, part: Part) {
        let serial = self.next_id();
        let upload = upload.map(|(name, shape)| (File { id: serial, name }, shape));
        let drops_punctuation = self.quirks.memos_drop_punctuation;
        let kept = |memo: String| if drops_punctuation { memo.replace(['[', ']', '='], "") } else { memo };
        if let (Change::Create { capacity, memo }, Some((file, shape))) = (change.clone(), upload.clone()) {
            let id = format!("tcaplus-{serial}");
            return self.tables.push(Stored {
                name,
                id,
                memo: kept(memo),
                binned: false,
                shape,
                capacity,
                file,
            });
        }
        let table =
            self.tables.iter_mut().find(|table| Some(&table.id) == id.as_ref()).expect("it was checked");
        match change {
            Change::Create { .. } | Change::Alter => {
                (table.file, table.shape) = upload.expect("it has files")
            }
            Change::Resize(to) => {
                table.capacity = match part {
                    Part::All => to,
                    Part::Cu => Capacity { volume_gb: table.capacity.volume_gb, ..to },
                    Part::Volume => Capacity { volume_gb: to.volume_gb, ..table.capacity },
                }
            }
            Change::SetMemo(memo) => table.memo = kept(memo),
            Change::Recover => table.binned = false,
            Change::Recycle if table.binned => {
                self.harm = Some(format!("table {name} was erased by a second delete"))
            }
            Change::Recycle => table.binned = true,
        }
    }
}
