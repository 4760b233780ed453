//! What can happen. Any step can follow any other, so a story stays valid as steps are taken out.

use std::fmt;

use tcaplus_api::{DeletionPolicy, Reservation};

use crate::files::Member;

#[derive(Clone)]
pub struct Story {
    pub setup: Setup,
    pub steps: Vec<Step>,
}

/// Realm 0 is the canary, and each realm has a table group of its own.
#[derive(Clone, Debug)]
pub struct Setup {
    pub realms: usize,
    pub without_target: Option<usize>,
    pub traits: Vec<Trait>,
}

/// How the fleet is laid out, and how the service behaves where its documents leave that open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trait {
    SharedConfigMap,
    ThreeWaves,
    Soak,
    Servers,
    Windows,
    BinHidesMemos,
    BinFreesNames,
    MisreportsCu,
    NeedsConsoleApproval,
    ResizesInTwoTasks,
    ListsNewestTaskFirst,
}

/// The first number is a realm.
#[derive(Clone, Debug)]
pub enum Step {
    Release(usize, Release),
    Edit(usize, Edit),
    /// Every realm approves this one's plan, as through a base that they share.
    ApproveEverywhere(usize),
    /// Creates the resource that the manifest names, or updates it.
    Deploy(usize),
    /// Gives the manifest another name, which adopts from the last. It is not deployed yet.
    Rename(usize, Alias),
    /// Goes so many manifests back, with their files. It is not deployed yet.
    Revert(usize, usize),
    /// Deletes the resources that the manifest does not name.
    Prune(usize),
    Delete(usize),
    Backup(usize),
    Restore(usize, Restore),
    Console(usize, &'static str, Console),
    /// The second number is one of its two pods.
    Server(usize, usize, Server),
    /// Whether the operator may read pods.
    AllowPods(bool),
    Reconcile(usize, Option<Fault>),
    /// A reconcile that looks at the tables even if nothing has changed.
    Resync(usize),
    /// Of the resources that the manifest does not name.
    ReconcileFormer(usize, Option<Fault>),
    /// A person does what status asks.
    Mend(usize),
    /// Unsets `spec.suspend` in every resource of the realm.
    Unsuspend(usize),
    /// The paused reconciles go on.
    Resume,
    Restart,
    Seconds(i64),
    /// Applications are approved, and tasks end well.
    Work(usize),
    EndTask(usize, Ending),
    Decline(usize),
    /// What is on its way arrives.
    Arrive(usize),
}

#[derive(Clone, Debug)]
pub enum Release {
    Set(&'static str, usize, Option<Member>),
    AddTable(&'static str),
    RemoveTable(&'static str),
    RollBack,
    /// The canary's files.
    Promote,
}

#[derive(Clone, Debug)]
pub enum Edit {
    Keep(bool),
    Policy(DeletionPolicy),
    Rebuild(&'static str, bool),
    Suspend(bool),
    Capacity(Reservation),
    Adopt(bool),
    AdoptFrom(Option<Alias>),
    Approve,
    ApproveDeletion,
    /// The id that was approved so many approvals ago, in any realm.
    ApproveAgain(usize),
    Withdraw,
    LeaveWaves,
    /// Changes `spec.checksum`.
    AskAgain,
}

#[derive(Clone, Copy, Debug)]
pub enum Server {
    /// Built from the present files, and not Ready yet.
    Start,
    StartWithoutDigest,
    Ready,
    Fail,
    End,
}

/// The names that a realm's resource goes by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Alias {
    First,
    Renamed,
    Moved,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Restore {
    /// A new object from the manifest.
    WithoutStatus,
    /// A new object with the backup's spec and status.
    WithOldStatus,
    /// The very object that was backed up.
    Etcd,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Console {
    Create,
    Set(usize, Option<Member>),
    Bin,
    Recover,
    Erase,
    /// Those in the bin.
    Purge,
    Unmark,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Done,
    Failed,
    StuckWithEffect,
    StuckWithoutEffect,
}

/// What goes wrong in a reconcile, and at which of its calls of that kind.
#[derive(Clone, Copy, Debug)]
pub struct Fault(pub Mishap, pub Io, pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Io {
    Read,
    Status,
    Upload,
    Submit,
    Prune,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mishap {
    /// It is turned away.
    Refused,
    /// The service finds fault with it.
    Rejected,
    /// It fails with an error that does not say that nothing was done.
    Failed,
    /// It fails so, and is carried out.
    FailedWithEffect,
    RequestLost,
    ReplyLost,
    /// It times out, and arrives later.
    Late,
    CrashBefore,
    CrashAfter,
    /// The process dies while it is on its way.
    CrashWhileLate,
    PauseBefore,
    PauseAfter,
}

impl Alias {
    pub const ALL: [Self; 3] = [Self::First, Self::Renamed, Self::Moved];

    /// `NAMESPACE/NAME`.
    pub fn name(self, realm: usize) -> String {
        match self {
            Self::First => format!("game/realm{realm}"),
            Self::Renamed => format!("game/renamed{realm}"),
            Self::Moved => format!("other/realm{realm}"),
        }
    }
}

impl Setup {
    pub fn has(&self, wanted: Trait) -> bool {
        self.traits.contains(&wanted)
    }

    pub fn has_target(&self, realm: usize) -> bool {
        self.without_target != Some(realm)
    }

    pub fn wave(&self, realm: usize) -> usize {
        realm.min(if self.has(Trait::ThreeWaves) { 2 } else { 1 })
    }

    pub fn config_map(&self, realm: usize) -> usize {
        if self.has(Trait::SharedConfigMap) { 0 } else { realm }
    }

    pub fn soak_seconds(&self) -> i64 {
        if self.has(Trait::Soak) { 600 } else { 0 }
    }
}

impl Story {
    /// Takes out every step, fault and trait that the failure does not need.
    pub fn shrink(mut self, fails: impl Fn(&Self) -> bool) -> Self {
        loop {
            let size = self.to_string().len();
            let mut attempt = |story: &mut Self, simplify: &dyn Fn(&mut Self)| {
                let mut simpler = story.clone();
                simplify(&mut simpler);
                if simpler.to_string() != story.to_string() && fails(&simpler) {
                    *story = simpler;
                }
            };
            self.simplify_with(&mut attempt);
            if self.to_string().len() == size {
                return self;
            }
        }
    }

    fn simplify_with(&mut self, attempt: &mut impl FnMut(&mut Self, &dyn Fn(&mut Self))) {
        for length in [32, 8, 3, 2, 1] {
            for at in (0..self.steps.len()).rev().step_by(if length > 3 { length } else { 1 }) {
                attempt(self, &|it| {
                    let end = it.steps.len();
                    it.steps.drain(at.min(end)..(at + length).min(end));
                });
            }
        }
        for at in 0..self.steps.len() {
            attempt(self, &|it| {
                if let Step::Reconcile(_, fault) | Step::ReconcileFormer(_, fault) = &mut it.steps[at] {
                    *fault = None;
                }
            });
        }
        for unneeded in self.setup.traits.clone() {
            attempt(self, &|it| it.setup.traits.retain(|other| *other != unneeded));
        }
        attempt(self, &|it| it.setup.without_target = None);
    }
}

impl fmt::Display for Story {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:?}", self.setup)?;
        self.steps.iter().try_for_each(|step| writeln!(f, "  {step:?}"))
    }
}
