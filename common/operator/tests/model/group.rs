//! One table group in the service. A change shows only when its task ends, and a second delete erases.
//!
//! It refuses only what cannot be done, so only the operator's own care keeps a table from harm.

use jiff::{SignedDuration, Timestamp};
use tcaplus_planner::{
    Application, ApplicationState, Capacity, Fault, Health, ListedTable, Reply, StoredFile, Task, TaskState,
    Write,
};
use tcaplus_schema::UploadFile;

use crate::{
    files::{Shape, TABLES},
    story::{Console, Ending, Setup, Trait},
};

/// For how long a request's signature holds.
const LATEST_ARRIVAL: SignedDuration = SignedDuration::from_mins(5);
pub const SMALLEST: Capacity = Capacity { volume_gb: 1, read_cu: 80, write_cu: 26 };

#[derive(Clone, Debug)]
pub struct Table {
    pub index: usize,
    pub id: String,
    pub memo: String,
    pub is_binned: bool,
    pub shape: Shape,
    pub capacity: Capacity,
    pub file: StoredFile,
    /// The uid of the object that created it.
    pub creator: String,
}

pub struct File {
    pub stored: StoredFile,
    pub text: String,
    /// The uid of the object that uploaded it, for as long as that can know that it is there and what uses it.
    pub keeper: Option<String>,
}

/// A request for one table.
#[derive(Clone, Debug)]
pub struct Job {
    pub table: usize,
    pub id: Option<String>,
    pub write: Write,
    /// The uploaded file that declares the table, and what it says.
    pub file: Option<(StoredFile, Shape)>,
    pub sender: Sender,
}

/// For the rules only: the service does not look at it.
#[derive(Clone, Debug, Default)]
pub struct Sender {
    pub name: String,
    pub uid: String,
    pub approved: Option<String>,
    /// The table's shape and [`Group::touches`] when it last looked.
    pub seen: Option<Shape>,
    pub touches: u32,
}

/// A job has been carried out.
pub struct Effect {
    pub job: Job,
    pub before: Option<Table>,
    pub id: String,
}

pub enum Request {
    Job(Box<Job>),
    Upload(Vec<UploadFile>),
    DeleteFiles(Vec<StoredFile>),
}

pub struct Group {
    setup: Setup,
    pub now: Timestamp,
    pub tables: Vec<Table>,
    pub files: Vec<File>,
    /// How often a person has changed each table in the console.
    pub touches: [u32; TABLES.len()],
    pub effects: Vec<Effect>,
    /// A task has its job until it ends or sticks.
    tasks: Vec<(Task, Option<Job>)>,
    applications: Vec<(Application, Job)>,
    /// With the latest time that each arrives.
    on_the_way: Vec<(Request, Timestamp)>,
    serial: i64,
}

impl Table {
    pub fn is_owned_by(&self, resource: &str) -> bool {
        self.owner() == Some(resource)
    }

    pub fn owner(&self) -> Option<&str> {
        self.memo.strip_prefix("[k8s-owner=")?.strip_suffix(']')
    }
}

impl Group {
    pub fn new(setup: &Setup, realm: usize, now: Timestamp) -> Self {
        let (tables, files, touches, effects, tasks, applications, on_the_way) = Default::default();
        let (setup, serial) = (setup.clone(), 100_000 * (realm as i64 + 1));
        Self { setup, now, tables, files, touches, effects, tasks, applications, on_the_way, serial }
    }

    pub fn live(&self, table: usize) -> Option<&Table> {
        self.tables.iter().find(|it| it.index == table && !it.is_binned)
    }

    pub fn list(&self, binned: bool) -> Vec<ListedTable> {
        let listed = |table: &Table| ListedTable {
            name: TABLES[table.index].into(),
            id: table.id.clone(),
            memo: if binned && self.setup.has(Trait::BinHidesMemos) {
                String::new()
            } else {
                table.memo.clone()
            },
            health: Health::Running,
            capacity: match self.setup.has(Trait::MisreportsCu) {
                true => Capacity { read_cu: 60, write_cu: 20, ..table.capacity },
                false => table.capacity,
            },
            files: vec![table.file.clone()],
            schema: Err("it was not read".into()),
        };
        self.tables.iter().filter(|table| table.is_binned == binned).map(listed).collect()
    }

    pub fn text(&self, file: &StoredFile) -> Option<&str> {
        self.files.iter().find(|it| it.stored.id == file.id).map(|it| it.text.as_str())
    }

    /// A task is queued for its first moments, as one that is stuck is for ever.
    pub fn tasks(&self, is_wanted: impl Fn(&Task) -> bool) -> Vec<Task> {
        let shown = |(task, job): &(Task, Option<Job>)| {
            let is_under_way = job.is_some() && task.started.is_some_and(|started| started < self.now);
            Task { state: if is_under_way { TaskState::Running } else { task.state.clone() }, ..task.clone() }
        };
        let mut tasks = Vec::from_iter(self.tasks.iter().filter(|(task, _)| is_wanted(task)).map(shown));
        if self.setup.has(Trait::ListsNewestTaskFirst) {
            tasks.reverse();
        }
        tasks
    }

    pub fn applications(&self) -> impl Iterator<Item = &Application> {
        self.applications.iter().map(|(application, _)| application)
    }

    pub fn jobs_on_the_way(&self) -> impl Iterator<Item = &Job> {
        self.on_the_way.iter().filter_map(|(request, _)| match request {
            Request::Job(job) => Some(&**job),
            _ => None,
        })
    }

    pub fn store(&mut self, file: &UploadFile, keeper: Option<String>) -> StoredFile {
        let stored = StoredFile { id: self.next_id(), name: file.name.clone(), size: file.text.len() as i64 };
        self.files.push(File { stored: stored.clone(), text: file.text.clone(), keeper });
        stored
    }

    /// It keeps those that a table uses.
    pub fn delete_files(&mut self, files: &[StoredFile]) {
        let is_used = |file: &StoredFile| self.tables.iter().any(|table| table.file.id == file.id);
        self.files.retain(|file| !files.contains(&file.stored) || is_used(&file.stored));
    }

    pub fn receive(&mut self, job: Job) -> Reply {
        if let Err(message) = self.check(&job) {
            return Reply::Refused(Fault { message: message.into(), transient: false });
        }
        match job.write {
            Write::Mark(_) | Write::Release(_) => {
                self.apply(job);
                Reply::Done
            }
            _ if self.setup.has(Trait::NeedsConsoleApproval) && job.write != Write::Recover => {
                let (id, table) = (self.next_id().to_string(), TABLES[job.table].into());
                self.applications
                    .push((Application { id: id.clone(), table, state: ApplicationState::Pending }, job));
                Reply::Application(id)
            }
            Write::Resize(to) if self.setup.has(Trait::ResizesInTwoTasks) => {
                let volume_gb = self.live(job.table).map_or(to.volume_gb, |table| table.capacity.volume_gb);
                let first = Job { write: Write::Resize(Capacity { volume_gb, ..to }), ..job.clone() };
                Reply::Tasks(vec![self.start(first), self.start(job)])
            }
            _ => Reply::Tasks(vec![self.start(job)]),
        }
    }

    pub fn delay(&mut self, request: Request) {
        self.on_the_way.push((request, self.now + LATEST_ARRIVAL));
    }

    /// Delivers what cannot arrive after that time.
    pub fn deliver(&mut self, by: Timestamp) {
        for (request, _) in Vec::from_iter(self.on_the_way.extract_if(.., |(_, latest)| *latest <= by)) {
            match request {
                Request::Job(job) => drop(self.receive(*job)),
                Request::Upload(files) => files.iter().for_each(|file| drop(self.store(file, None))),
                Request::DeleteFiles(files) => self.delete_files(&files),
            }
        }
    }

    /// Returns whether any task was running.
    pub fn end_task(&mut self, ending: Ending) -> bool {
        let running = self.tasks.iter_mut().enumerate().find_map(|(at, (_, job))| Some((at, job.take()?)));
        let Some((at, job)) = running else { return false };
        self.tasks[at].0.state = match (ending, self.check(&job)) {
            (Ending::StuckWithoutEffect, _) => TaskState::Queued,
            (Ending::Failed, _) => TaskState::Failed("the storage layer failed".into()),
            (_, Err(reason)) => TaskState::Failed(reason.into()),
            (Ending::Done | Ending::StuckWithEffect, Ok(())) => {
                self.apply(job);
                if ending == Ending::Done { TaskState::Done } else { TaskState::Queued }
            }
        };
        true
    }

    /// Returns whether any application was pending.
    pub fn decide_application(&mut self, is_approved: bool) -> bool {
        let Some(at) = self.applications().position(|it| it.state == ApplicationState::Pending) else {
            return false;
        };
        self.applications[at].0.state = match is_approved {
            true => ApplicationState::Submitted(self.start(self.applications[at].1.clone())),
            false => ApplicationState::Declined,
        };
        true
    }

    /// Returns whether that changed anything.
    pub fn by_hand(&mut self, table: usize, action: Console) -> bool {
        let live = self.live(table).map(|it| (it.id.clone(), it.shape));
        let binned = self.tables.iter().rfind(|it| it.index == table && it.is_binned).map(|it| it.id.clone());
        let (id, write, shape) = match (action, live, binned) {
            (Console::Create, ..) => (None, Write::Create(SMALLEST, String::new()), Some(Shape::first())),
            (Console::Set(number, member), Some((id, shape)), _) => {
                (Some(id), Write::Alter(None), Some(shape.with(number, member)))
            }
            (Console::Bin, Some((id, _)), _) => (Some(id), Write::Recycle, None),
            (Console::Unmark, Some((id, _)), _) => (Some(id), Write::Mark(String::new()), None),
            (Console::Recover, _, Some(id)) => (Some(id), Write::Recover, None),
            (Console::Erase, Some((id, _)), _) | (Console::Purge, _, Some(id)) => {
                self.erase(&id);
                self.touches[table] += 1;
                return true;
            }
            _ => return false,
        };
        let file = shape.map(|shape| (self.store_by_hand(table, shape), shape));
        let job = Job { table, id, write, file, sender: Sender::default() };
        let is_possible = self.check(&job).is_ok();
        if is_possible {
            self.apply(job);
            self.effects.pop();
            self.touches[table] += 1;
        }
        is_possible
    }

    pub fn store_by_hand(&mut self, table: usize, shape: Shape) -> StoredFile {
        let text = crate::files::text(crate::files::only(table, shape));
        self.store(&UploadFile { name: "by_hand".into(), text }, None)
    }

    pub fn erase(&mut self, id: &str) {
        for table in Vec::from_iter(self.tables.extract_if(.., |table| table.id == id)) {
            self.let_go(&table.file, "");
        }
    }

    pub fn apply(&mut self, job: Job) {
        let at = self.tables.iter().position(|table| Some(&table.id) == job.id.as_ref());
        let before = at.map(|at| self.tables[at].clone());
        let id = job.id.clone().unwrap_or_else(|| format!("tcaplus-{}", self.next_id()));
        match (job.write.clone(), job.file.clone(), at.map(|at| &mut self.tables[at])) {
            (Write::Create(capacity, memo), Some((file, shape)), _) => {
                let (index, id, creator) = (job.table, id.clone(), job.sender.uid.clone());
                self.tables.push(Table { index, id, memo, is_binned: false, shape, capacity, file, creator });
            }
            (Write::Alter(_), Some((file, shape)), Some(table)) => {
                table.shape = shape;
                let old = std::mem::replace(&mut table.file, file);
                self.let_go(&old, &job.sender.uid);
            }
            (Write::Resize(to), _, Some(table)) => table.capacity = to,
            (Write::Mark(memo) | Write::Release(memo), _, Some(table)) => table.memo = memo,
            (Write::Recover, _, Some(table)) => table.is_binned = false,
            (Write::Recycle, _, Some(table)) if table.is_binned => self.erase(&id),
            (Write::Recycle, _, Some(table)) => table.is_binned = true,
            _ => panic!("{job:?} lacks its table or its files"),
        }
        self.effects.push(Effect { job, before, id });
    }

    /// Nothing tells a file's keeper that someone else has taken a table off it.
    fn let_go(&mut self, file: &StoredFile, by: &str) {
        for file in self.files.iter_mut().filter(|it| it.stored.id == file.id) {
            file.keeper.take_if(|keeper| keeper != by);
        }
    }

    fn check(&self, job: &Job) -> Result<(), &'static str> {
        let frees_names = self.setup.has(Trait::BinFreesNames);
        let takes_name = |table: &Table| table.index == job.table && !(table.is_binned && frees_names);
        match (&job.write, self.tables.iter().find(|table| Some(&table.id) == job.id.as_ref())) {
            (Write::Recycle, Some(_)) => Ok(()),
            _ if job.file.as_ref().is_some_and(|(file, _)| self.text(file).is_none()) => {
                Err("its file is gone")
            }
            (Write::Create(..), _) if self.tables.iter().any(takes_name) => Err("the name is taken"),
            (Write::Create(..), _) => Ok(()),
            (_, None) => Err("the table does not exist"),
            (Write::Recover, _) if self.live(job.table).is_some() => Err("a table of this name is live"),
            (Write::Recover, _) => Ok(()),
            (_, Some(table)) if table.is_binned => Err("the table is in the recycle bin"),
            _ => Ok(()),
        }
    }

    fn start(&mut self, job: Job) -> String {
        let (id, table, action) =
            (self.next_id().to_string(), TABLES[job.table].into(), Some(job.write.action()));
        self.tasks.push((
            Task { id: id.clone(), table, action, started: Some(self.now), state: TaskState::Queued },
            Some(job),
        ));
        id
    }

    fn next_id(&mut self) -> i64 {
        self.serial += 1;
        self.serial
    }
}
