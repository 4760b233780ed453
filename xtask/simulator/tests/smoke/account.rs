//! One run's view of the account, and how it follows a change to its end.

use std::{
    cell::RefCell,
    collections::HashSet,
    slice,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use jiff::Timestamp;
use tcaplus_tencent::{
    ApplicationState, Credentials, Endpoint, Group, Location, Outcome, Request, Settings, Table,
    TaskProgress, Tencent,
};
use tokio::time::{Instant, sleep};

use crate::{Assumption, Report};

/// The role of the table that goes through everything.
pub const MAIN: &str = "main";

#[derive(Clone, Copy)]
pub struct Pace {
    pub calls_per_second: u32,
    /// How long a change may take.
    pub patience: Duration,
    /// How long a task may run on once its effect shows.
    pub grace: Duration,
}

pub struct Smoke {
    pub group: Group,
    /// A group of the same cluster that does not exist.
    pub missing_group: Group,
    /// Starts the name of each of its tables.
    pub stem: String,
    /// Starts the name of each of its files, and has the form of an operator's.
    pub file_prefix: String,
    pub pace: Pace,
    pub report: RefCell<Report>,
    /// Tables that were sent a delete and have not been seen in the bin since. Another would erase them.
    pub deleted: RefCell<HashSet<String>>,
    /// Tasks that ran on long after their effect, and are not waited for again.
    pub stuck: RefCell<HashSet<String>>,
    writes: Arc<AtomicUsize>,
}

impl Smoke {
    pub fn new(endpoint: Endpoint, credentials: Credentials, location: Location, pace: Pace) -> Self {
        let settings = Settings {
            timeout: Duration::from_secs(60),
            calls_per_second: pace.calls_per_second,
            ..Settings::new(endpoint)
        };
        let writes = Arc::new(AtomicUsize::new(0));
        let counter = Arc::clone(&writes);
        let may_write = move || {
            counter.fetch_add(1, Relaxed);
            true
        };
        let tencent = Tencent::new(settings, Arc::new(may_write));
        let missing = Location { table_group_id: "99999".into(), ..location.clone() };
        let unique = format!("{:010x}", fastrand::u64(..1 << 40));
        Self {
            group: tencent.group(credentials.clone(), location),
            missing_group: tencent.group(credentials, missing),
            stem: format!("smoke_{unique}"),
            file_prefix: format!("k8s{unique}r_"),
            pace,
            report: RefCell::default(),
            deleted: RefCell::default(),
            stuck: RefCell::default(),
            writes,
        }
    }

    pub fn table_name(&self, role: &str) -> String {
        format!("{}_{role}", self.stem)
    }

    /// How many writes the client has sent.
    pub fn writes(&self) -> usize {
        self.writes.load(Relaxed)
    }

    /// A failure counts against the assumption, and a success does not yet show that it holds.
    pub fn attempt<T>(
        &self,
        assumption: Assumption,
        result: Result<T, impl Into<anyhow::Error>>,
    ) -> Option<T> {
        result.map_err(|error| self.report.borrow_mut().blame(assumption, &error.into())).ok()
    }

    /// The result settles the assumption either way.
    pub fn check<T>(&self, assumption: Assumption, result: Result<T, impl Into<anyhow::Error>>) -> Option<T> {
        self.attempt(assumption, result).inspect(|_| self.report.borrow_mut().confirm(assumption))
    }

    pub fn expect<T: PartialEq + std::fmt::Debug>(&self, assumption: Assumption, found: T, expected: T) {
        let evidence = || anyhow!("expected {expected:?}, and found {found:?}");
        self.check(assumption, (found == expected).then_some(()).ok_or_else(evidence));
    }

    /// The value of a result that no assumption is about.
    pub fn require<T>(&self, result: Result<T, impl Into<anyhow::Error>>) -> Option<T> {
        result.map_err(|error| self.report.borrow_mut().mishaps.push(format!("{:#}", error.into()))).ok()
    }

    /// The table and id of each pending application and running task.
    pub async fn unfinished(&self) -> Result<Vec<(String, String)>> {
        // Applications come first, since one that is approved meanwhile becomes a task.
        let applications = self.group.all_applications().await?.into_iter();
        let pending =
            applications.filter(|it| it.state == ApplicationState::Pending).map(|it| (it.table, it.id));
        let search = self.group.search_tasks(Timestamp::now() - Duration::from_hours(24), None).await?;
        let running = search.tasks().filter(|task| task.progress == TaskProgress::Running);
        Ok(pending.chain(running.map(|task| (task.table.clone(), task.id.clone()))).collect())
    }

    /// The table, if it is running and is as `wanted`.
    pub async fn running(&self, name: &str, wanted: impl Fn(&Table) -> bool) -> Result<Option<Table>> {
        let tables = self.group.list_live(usize::MAX).await?;
        Ok(tables.into_iter().find(|table| table.name == name && table.is_running() && wanted(table)))
    }

    /// Follows a change to one table until `effect` finds what it should have done.
    pub async fn follow<T>(
        &self,
        table: &str,
        outcomes: Vec<Outcome>,
        effect: impl AsyncFn() -> Result<Option<T>>,
    ) -> Result<T> {
        let task = match &outcomes[..] {
            [Outcome::Done] => return self.until("the change to show", effect).await,
            [Outcome::Tasks(tasks)] => tasks.last().context("no task is named")?.clone(),
            [Outcome::Application(id)] => self.approved(id).await?,
            other => bail!("the change was not accepted: {other:?}"),
        };
        let listed = self.group.tasks(slice::from_ref(&task)).await?;
        self.expect(Assumption::TaskListed, listed.first().map(|task| &*task.table), Some(table));

        let has_ended = async || match self.group.tasks(slice::from_ref(&task)).await?.pop() {
            Some(task) if task.progress == TaskProgress::Failed => {
                bail!("task {} failed: {}", task.id, task.detail)
            }
            listed => Ok(listed.filter(|task| task.progress == TaskProgress::Done)),
        };
        let shows = async || {
            has_ended().await?;
            effect().await
        };
        self.until(&format!("the effect of task {task}"), shows).await?;
        let ended = self.within(self.pace.grace, has_ended).await?;
        if self.check(Assumption::TaskEnds, ended.with_context(|| format!("task {task} runs on"))).is_none() {
            self.stuck.borrow_mut().insert(task);
        }
        // Read again, since the first sign of a change need not be all of it.
        self.until("the change to show", effect).await
    }

    async fn approved(&self, id: &String) -> Result<String> {
        println!("approve application {id} in the console");
        let decided = async || {
            let state = self.group.applications(slice::from_ref(id)).await?.pop().map(|it| it.state);
            Ok(state.filter(|state| *state != ApplicationState::Pending))
        };
        let decision = self.until(&format!("a decision on application {id}"), decided).await;
        let task = decision.and_then(|state| match state {
            ApplicationState::Submitted { task } => Ok(task),
            state => bail!("application {id} is {state:?}"),
        });
        self.check(Assumption::Approval, task).context("the change was not approved")
    }

    /// Sends a live table its one delete, and gives it as the bin lists it.
    pub async fn recycle(&self, table: &Table) -> Result<Table> {
        let is_first = self.deleted.borrow_mut().insert(table.name.clone());
        ensure!(is_first, "an earlier delete may still arrive, and a second would erase it");
        let binned = async || {
            let binned = self.group.list_bin().await?.into_iter().find(|it| it.id == table.id);
            let is_live = self.group.list_live(usize::MAX).await?.iter().any(|it| it.id == table.id);
            Ok(binned.filter(|_| !is_live))
        };
        let binned =
            self.follow(&table.name, self.group.submit(Request::Recycle(&[table])).await?, binned).await?;
        self.deleted.borrow_mut().remove(&table.name);
        Ok(binned)
    }

    pub async fn until<T>(&self, what: &str, probe: impl AsyncFn() -> Result<Option<T>>) -> Result<T> {
        self.within(self.pace.patience, probe).await?.with_context(|| format!("gave up waiting for {what}"))
    }

    async fn within<T>(
        &self,
        time: Duration,
        probe: impl AsyncFn() -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let deadline = Instant::now() + time;
        loop {
            let is_last = Instant::now() >= deadline;
            let found = probe().await?;
            if found.is_some() || is_last {
                return Ok(found);
            }
            sleep(Duration::from_secs(4) / self.pace.calls_per_second).await;
        }
    }
}
