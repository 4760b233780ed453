//! What can happen. Any step may follow any other, and one that does not apply does nothing, so a story
//! stays valid when steps are taken out.

use std::fmt;

use fastrand::Rng;
use tcaplus_api::{DeletionPolicy, Reservation};

use crate::files::{Shape, TABLES};

pub const LENGTH: usize = 100;

#[derive(Clone)]
pub struct Story {
    pub quirks: Quirks,
    pub steps: Vec<Step>,
}

/// Where the real service may behave either way.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Quirks {
    pub misreports_cu: bool,
    pub bin_hides_memos: bool,
    pub resizes_in_two_tasks: bool,
    pub lists_tasks_in_any_order: bool,
    pub memos_drop_punctuation: bool,
    pub frees_binned_names: bool,
    pub needs_approval: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// On resource 0 or 1, which share the table group.
    User(usize, User),
    Console(&'static str, Console),
    Reconcile(usize, Faults),
    Restart,
    /// The oldest running task ends.
    Task(Ending),
    /// The oldest pending application is approved, or rejected.
    Application {
        approved: bool,
    },
    DelayedRequestsArrive,
    Seconds(i64),
}

#[derive(Clone, Debug, PartialEq)]
pub enum User {
    Create {
        target: bool,
        policy: DeletionPolicy,
        suspend: bool,
    },
    Delete,
    AddTarget,
    Declare(&'static str, Option<Shape>),
    /// An incompatible change.
    Retype(&'static str),
    /// From the other resource.
    CopyFiles,
    /// The files become invalid, or the ConfigMap goes.
    BreakFiles,
    MendFiles,
    Approve,
    Withdraw,
    Suspend(bool),
    WaitForWave(bool),
    Policy(DeletionPolicy),
    Adopt(bool),
    /// From the other resource.
    AdoptFrom(bool),
    Keep(bool),
    Rebuild(&'static str, bool),
    Capacity(Reservation),
    /// As a restore from a backup does.
    WipeStatus,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Console {
    Create(Shape),
    Alter(Shape),
    Bin,
    Recover,
    Erase,
    Unmark,
    /// Someone's task that stays at progress 0.
    StuckTask,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Done,
    Failed,
    StuckWithEffect,
    StuckWithoutEffect,
}

/// What goes wrong at each step of one reconcile.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Faults {
    pub observe: Option<Observe>,
    pub record: Option<Write>,
    pub send: Option<Fate>,
    pub report: Option<Write>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Observe {
    Outage,
    TaskEndsAfterWorkIsRead,
    TaskEndsBeforeBinIsRead,
}

/// Of a write to status.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Write {
    Conflict,
    RequestLost,
    ReplyLost,
    CrashBefore,
    CrashAfter,
}

/// Of the calls to the service.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    RequestLost,
    RequestDelayed,
    ReplyLost,
    Throttled,
    Denied,
    FirstTableRefused,
    FirstTableUnavailable,
    ServedThenFailed,
}

impl Story {
    pub fn random(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let quirks = Quirks {
            misreports_cu: rng.bool(),
            bin_hides_memos: rng.bool(),
            resizes_in_two_tasks: rng.bool(),
            lists_tasks_in_any_order: rng.bool(),
            memos_drop_punctuation: rng.u8(..20) == 0,
            frees_binned_names: rng.bool(),
            needs_approval: rng.u8(..6) == 0,
        };
        // Stories differ in how rough they are: a calm one gets further.
        let (rival, faults, by_hand) = (rng.f32().powi(3) / 2.0, rng.f32() * 0.4, rng.u8(..14));
        let mut opening =
            Vec::from([create(rng), declare(rng), declare(rng)].map(|user| Step::User(0, user)));
        let rebuilds = rng.u8(..3) == 0;
        opening.extend(
            TABLES.map(|table| Step::User(0, User::Rebuild(table, true))).into_iter().filter(|_| rebuilds),
        );
        let renames_at = if rng.u8(..4) == 0 { rng.usize(20..70) } else { LENGTH };
        let later = (opening.len()..LENGTH).flat_map(|at| {
            let resource = usize::from(rng.f32() < if at > renames_at { 0.6 } else { rival });
            let step = match rng.u8(..100 + by_hand) {
                _ if at == renames_at => {
                    return Vec::from(
                        [User::CopyFiles, create(rng), User::AdoptFrom(true)].map(|user| Step::User(1, user)),
                    );
                }
                0..36 => Step::Reconcile(resource, Faults::random(rng, faults)),
                36..40 if rebuilds => Step::User(resource, User::Retype(pick(rng, TABLES))),
                36..68 => Step::User(resource, user(rng)),
                68..84 => Step::Task(Ending::Done),
                84..87 => Step::Task(pick(
                    rng,
                    [Ending::Failed, Ending::StuckWithEffect, Ending::StuckWithoutEffect],
                )),
                87..91 => Step::Application { approved: rng.u8(..4) > 0 },
                91 => Step::Restart,
                92..94 => Step::DelayedRequestsArrive,
                94..100 => Step::Seconds(pick(rng, [1, 30, 70, 70, 70, 700, 1000, 100_000])),
                100.. => Step::Console(pick(rng, TABLES), console(rng)),
            };
            if matches!(step, Step::User(_, User::Delete)) && rng.u8(..4) == 0 {
                let delayed = Faults { send: Some(Fate::RequestDelayed), ..Faults::default() };
                return vec![step, Step::Reconcile(resource, delayed), Step::Seconds(70)];
            }
            // People mostly approve what they have just asked for, and some think again when it fails.
            let is_edit = matches!(
                step,
                Step::User(_, User::Declare(..) | User::Retype(_))
                    | Step::Console(_, Console::Bin | Console::Erase)
            );
            let denied = Faults { send: Some(Fate::Denied), ..Faults::default() };
            let sequel = [
                Step::Reconcile(resource, Faults::default()),
                Step::User(resource, User::Approve),
                Step::Reconcile(resource, denied),
                Step::User(resource, User::Withdraw),
            ];
            let length = if is_edit { pick(rng, [0, 0, 0, 0, 2, 2, 2, 4]) } else { 0 };
            std::iter::once(step).chain(sequel.into_iter().take(length)).collect()
        });
        Self { quirks, steps: opening.into_iter().chain(later).take(LENGTH).collect() }
    }

    /// Each story that lacks one or two steps, one fault, or the quirks.
    pub fn simpler(&self) -> impl Iterator<Item = Self> + use<> {
        let mut all = Vec::new();
        let mut with = |change: &dyn Fn(&mut Self)| {
            let mut story = self.clone();
            change(&mut story);
            if (&story.steps, story.quirks) != (&self.steps, self.quirks) {
                all.push(story);
            }
        };
        with(&|story| story.quirks = Quirks::default());
        for length in [16, 4, 2, 1] {
            for end in (length..=self.steps.len()).rev() {
                with(&|story| drop(story.steps.drain(end - length..end)));
            }
        }
        for (at, step) in self.steps.iter().enumerate() {
            let Step::Reconcile(resource, faults) = *step else { continue };
            for fewer in [
                Faults { observe: None, ..faults },
                Faults { record: None, ..faults },
                Faults { send: None, ..faults },
                Faults { report: None, ..faults },
            ] {
                with(&|story| story.steps[at] = Step::Reconcile(resource, fewer));
            }
        }
        all.into_iter()
    }
}

fn pick<T, const N: usize>(rng: &mut Rng, choices: [T; N]) -> T {
    rng.choice(choices).expect("there is a choice")
}

fn policy(rng: &mut Rng) -> DeletionPolicy {
    if rng.u8(..3) == 0 { DeletionPolicy::Retain } else { DeletionPolicy::Recycle }
}

fn create(rng: &mut Rng) -> User {
    User::Create { target: rng.u8(..5) > 0, policy: policy(rng), suspend: rng.u8(..10) == 0 }
}

fn declare(rng: &mut Rng) -> User {
    User::Declare(pick(rng, TABLES), Some(Shape::random(rng)))
}

fn user(rng: &mut Rng) -> User {
    let mut figure = |figures: [i64; 2]| rng.bool().then(|| pick(rng, figures));
    let capacity =
        Reservation { volume_gb: figure([1, 5]), read_cu: figure([80, 200]), write_cu: figure([26, 50]) };
    match rng.u8(..61) {
        0..7 => create(rng),
        7..10 => User::Delete,
        10..13 => User::AddTarget,
        13..20 => declare(rng),
        20..24 => User::Declare(pick(rng, TABLES), None),
        24 => User::BreakFiles,
        25..28 => User::MendFiles,
        28..37 => User::Approve,
        37..39 => User::Withdraw,
        39..42 => User::Suspend(rng.u8(..4) == 0),
        42..45 => User::Policy(policy(rng)),
        45..47 => User::Adopt(rng.u8(..4) > 0),
        50..52 => User::AdoptFrom(rng.u8(..4) > 0),
        52..55 => User::Keep(rng.bool()),
        55..58 => User::Rebuild(pick(rng, TABLES), rng.u8(..6) > 0),
        58..61 => User::WaitForWave(rng.u8(..3) == 0),
        49 if rng.bool() => User::WipeStatus,
        _ => User::Capacity(capacity),
    }
}

fn console(rng: &mut Rng) -> Console {
    let shape = Shape::random(rng);
    use Console::*;
    pick(rng, [Create(shape), Alter(shape), Alter(shape), Bin, Bin, Recover, Erase, Erase, Unmark, StuckTask])
}

impl Faults {
    fn random(rng: &mut Rng, rate: f32) -> Self {
        fn maybe<T, const N: usize>(rng: &mut Rng, rate: f32, choices: [T; N]) -> Option<T> {
            (rng.f32() < rate).then(|| pick(rng, choices))
        }
        use {Fate as F, Observe as O, Write as W};
        let writes = [W::Conflict, W::RequestLost, W::ReplyLost, W::CrashBefore, W::CrashAfter];
        let fates = [
            F::RequestLost,
            F::RequestDelayed,
            F::ReplyLost,
            F::Throttled,
            F::Denied,
            F::FirstTableRefused,
            F::FirstTableUnavailable,
            F::ServedThenFailed,
        ];
        Self {
            observe: maybe(rng, rate, [O::Outage, O::TaskEndsAfterWorkIsRead, O::TaskEndsBeforeBinIsRead]),
            record: maybe(rng, rate / 2.0, writes),
            send: maybe(rng, rate * 2.0, fates),
            report: maybe(rng, rate, writes),
        }
    }
}

impl fmt::Debug for Faults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let named = [
            self.observe.map(|fault| format!("observe: {fault:?}")),
            self.record.map(|fault| format!("record: {fault:?}")),
            self.send.map(|fault| format!("send: {fault:?}")),
            self.report.map(|fault| format!("report: {fault:?}")),
        ];
        write!(f, "[{}]", Vec::from_iter(named.into_iter().flatten()).join(", "))
    }
}

impl fmt::Display for Story {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.quirks != Quirks::default() {
            writeln!(f, "  with {:?}", self.quirks)?;
        }
        self.steps.iter().zip(1..).try_for_each(|(step, number)| writeln!(f, "{number:>4}. {step:?}"))
    }
}
