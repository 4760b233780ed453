//! What a reconcile has to say, and the status that says it.

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use tcaplus_api::{ABANDONED, Reason, TableNote, Tcaplus, TcaplusStatus, Waiting};

use crate::{
    guard::{Guard, Ruling},
    message,
    record::{Record, migration},
    rollout::{Turn, WaitCause, pace::Pace},
};

const MESSAGE_BYTES: usize = 2048;
const MOST_NOTES: usize = 50;
/// Helm, Flux and Argo CD give up on Stalled at once. This is well within Helm's timeout of five minutes.
const GRACE: SignedDuration = SignedDuration::from_mins(2);
const GRACE_NOTE: &str =
    " The rest of a deploy may mend this, so it counts as stalled only after two minutes.";

/// What a reconcile has to say.
#[derive(Clone, Debug)]
pub struct Report {
    /// The next status, but for its conditions.
    pub status: TcaplusStatus,
    /// The reason of `Ready`.
    pub reason: Reason,
    /// Its message.
    pub message: String,
    /// When to reconcile again.
    pub requeue: Requeue,
    wait: Option<WaitCause>,
    has_grace: bool,
}

/// When a resource wants its next reconcile, if no event comes before then.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Requeue {
    /// At the next resync.
    No,
    /// Soon: work is under way elsewhere, or has to wait its turn.
    Poll,
    /// After a growing pause: something was refused, and asking often would not help.
    Backoff,
    /// When a window opens.
    At(Timestamp),
}

/// The status that a reconcile starts from: what is in force, without what the last one had to say.
pub fn carried_over(resource: &Tcaplus, record: &Record) -> TcaplusStatus {
    let mut status = migration::display(resource.status.clone().unwrap_or_default());
    // Files that were accepted before there was a target are in force in no database.
    if resource.spec.target.is_some() && status.tables.iter().any(|table| table.state.is_none()) {
        (status.applied_digest, status.tables) = (None, Vec::new());
    }
    if resource.spec.target.is_none() {
        (status.other_tables, status.unmanaged_tables) = (Vec::new(), None);
    }
    if resource.spec.target.is_some() && status.record.is_none() {
        status.deletion_plan = Guard::default().judge_deletion(record).id;
    }
    TcaplusStatus {
        config_map: resource.spec.config_map_name().map(Into::into),
        record: status
            .record
            .clone()
            .or_else(|| Some(record.encode()).filter(|_| *record != Record::default())),
        plan: None,
        pending: Vec::new(),
        pending_omitted: None,
        ..status
    }
}

impl Report {
    /// A report that asks for no requeue.
    pub fn new(status: TcaplusStatus, reason: Reason, message: impl Into<String>) -> Self {
        // A rename passes through the first, and a new order of waves through the second.
        let has_grace = matches!(reason, Reason::ConfigMapConflict | Reason::RolloutCycle);
        Self { status, reason, message: message.into(), requeue: Requeue::No, wait: None, has_grace }
    }

    /// Work is pending. If it is not the `turn` that keeps it from being done, it is `spec.suspend`.
    pub fn paused(status: TcaplusStatus, turn: &Turn) -> Self {
        let Some(wait) = turn.wait() else {
            return Self::new(
                status,
                Reason::Suspended,
                "Changes are pending. Unset spec.suspend to apply them.",
            );
        };
        let requeue = match wait.cause {
            WaitCause::UnseenEdit => Requeue::Poll,
            WaitCause::Window(Some(opening)) => Requeue::At(opening),
            _ => Requeue::No,
        };
        Self { wait: Some(wait.cause), requeue, ..Self::new(status, wait.cause.reason(), &wait.message) }
    }

    /// The tables have all that the files declare, and only a removal waits for the `turn`.
    pub(crate) fn removal_pending(status: TcaplusStatus, turn: &Turn) -> Self {
        let paused = Self::paused(status, turn);
        let message = format!(
            "The tables have all that the files declare, and an approved removal is pending. {}",
            paused.message
        );
        Self { reason: Reason::RemovalPending, message, ..paused }
    }

    /// The same report with another requeue.
    #[must_use]
    pub fn then(self, requeue: Requeue) -> Self {
        Self { requeue, ..self }
    }

    /// If `applies`, another object of the same deploy may yet mend the cause, so it is Reconciling before it is Stalled.
    #[must_use]
    pub fn with_grace(self, applies: bool) -> Self {
        Self { has_grace: applies, ..self }
    }

    /// When the grace began, while it lasts. Each generation and reason has its own.
    fn grace_since(&self, resource: &Tcaplus, now: Timestamp) -> Option<Timestamp> {
        let earlier = |type_| {
            let condition = resource.status.as_ref()?.condition(type_)?;
            (condition.reason == self.reason.as_str()
                && condition.observed_generation == resource.metadata.generation)
                .then_some(condition.last_transition_time.0)
        };
        let since = earlier("Reconciling").unwrap_or(stored_time(now).0);
        (self.has_grace && earlier("Stalled").is_none() && now.duration_since(since) < GRACE).then_some(since)
    }

    /// [`Self::requeue`], or sooner if a grace has to be ended.
    pub fn next_look(&self, resource: &Tcaplus, now: Timestamp) -> Requeue {
        match (self.grace_since(resource, now), self.requeue) {
            (Some(since), Requeue::No) => since.checked_add(GRACE).map_or(Requeue::Poll, Requeue::At),
            (Some(_), Requeue::Backoff) => Requeue::Poll,
            (_, requeue) => requeue,
        }
    }

    /// `now` is used only for a condition that flips, so the same report always gives the same status.
    pub fn into_status(self, resource: &Tcaplus, now: Timestamp) -> TcaplusStatus {
        let grace_since = self.grace_since(resource, now);
        let Self { mut status, reason, message, wait, .. } = self;
        let (message, generation) = (message::fit(&message, MESSAGE_BYTES), resource.metadata.generation);
        let earlier = resource.status.iter().flat_map(|status| &status.conditions);
        let condition = |type_: &str, holds: bool| {
            let value = if holds { "True" } else { "False" };
            let unchanged = earlier.clone().find(|earlier| earlier.type_ == type_ && earlier.status == value);
            Condition {
                type_: type_.into(),
                status: value.into(),
                reason: reason.as_str().into(),
                message: message.clone(),
                observed_generation: generation,
                last_transition_time: unchanged
                    .map_or(stored_time(now), |it| it.last_transition_time.clone()),
            }
        };
        let while_true = [
            ("Reconciling", reason.is_reconciling()),
            ("Stalled", reason.is_stalled() && grace_since.is_none()),
            (ABANDONED, wait == Some(WaitCause::Abandoned)),
        ];
        let is_anothers =
            |it: &&Condition| it.type_ != "Ready" && while_true.iter().all(|(type_, _)| it.type_ != *type_);
        status.conditions = std::iter::once(condition("Ready", reason.is_ready()))
            .chain(grace_since.map(|since| Condition {
                message: message.clone() + GRACE_NOTE,
                last_transition_time: Time(since),
                ..condition("Reconciling", true)
            }))
            .chain(while_true.iter().filter(|(_, holds)| *holds).map(|(type_, _)| condition(type_, true)))
            .chain(earlier.clone().filter(is_anothers).cloned())
            .collect();
        status.waiting = wait.map(|wait| {
            let earlier = resource.status.as_ref().and_then(|status| status.waiting.as_ref());
            let since = earlier.filter(|it| it.cause == wait.subject()).map(|it| it.since.clone());
            Waiting {
                cause: wait.subject(),
                since: since.unwrap_or(stored_time(now)),
                until: wait.until().map(stored_time),
            }
        });
        status.observed_generation = generation.unwrap_or_default();
        status.table_count = Some(status.tables.len() as i64);
        status
    }
}

/// Kubernetes stores whole seconds, and a finer time would never equal what is read back.
pub(crate) fn stored_time(time: Timestamp) -> Time {
    Time(Timestamp::from_second(time.as_second()).unwrap_or(time))
}

/// Fills in `status.pending`. The first loss names the pods that it waits for.
pub(crate) fn show_pending(
    pending: &[(String, String)],
    pace: &Pace,
    ruling: Option<&Ruling>,
    status: &mut TcaplusStatus,
) {
    let loses = |table: &String| ruling.is_some_and(|ruling| ruling.losses.touches(table));
    let first = pending.iter().map(|(table, _)| table).find(|table| loses(table));
    let pods = first.zip(pace.servers.as_ref()).map(|(table, wait)| (table.as_str(), wait.message.clone()));
    let writes = pending.iter().map(|(table, what)| (table.as_str(), what.clone()));
    (status.pending, status.pending_omitted) = notes(pods.into_iter().chain(writes));
}

/// A bounded list of tables and messages, and a count of the rest.
pub(crate) fn notes<'a>(mut all: impl Iterator<Item = (&'a str, String)>) -> (Vec<TableNote>, Option<i64>) {
    let note =
        |(table, text): (&str, String)| TableNote { table: table.into(), message: message::fit(&text, 400) };
    let listed = all.by_ref().take(MOST_NOTES).map(note).collect();
    (listed, Some(all.count() as i64).filter(|rest| *rest > 0))
}
