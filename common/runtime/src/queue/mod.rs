//! Who is reconciled next. One reconcile per resource at a time, changes ahead of resyncs, and no timer between
//! an event and its reconcile. It does no I/O and reads no clock.

mod lines;

use std::{
    collections::{BTreeSet, HashMap},
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash},
    time::{Duration, Instant},
};

use self::lines::Lines;
use crate::{backoff::Backoff, key::Key};

const AFTER_ERROR: Backoff = Backoff { first: Duration::from_millis(100), most: Duration::from_secs(30) };
const AFTER_REFUSAL: Backoff = Backoff { first: Duration::from_secs(1), most: Duration::from_secs(300) };
const POLLING: Backoff = Backoff { first: Duration::from_millis(200), most: Duration::from_secs(15) };
/// So many polls go ahead of changes, so that a fleet finishes what it has begun. Later ones wait with the resyncs.
const FOLLOW_UPS: u32 = 2;

/// Why a reconcile runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    ResourceChanged,
    ConfigMapChanged,
    WaveChanged,
    ServersChanged,
    FollowUp,
    Retry,
    Resync,
}

impl Cause {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::ResourceChanged => "the resource changed",
            Self::ConfigMapChanged => "its ConfigMap changed",
            Self::WaveChanged => "an earlier wave changed",
            Self::ServersChanged => "its servers changed",
            Self::FollowUp | Self::Retry => "a retry",
            Self::Resync => "a resync",
        }
    }

    fn is_change(self) -> bool {
        !matches!(self, Self::FollowUp | Self::Retry | Self::Resync)
    }
}

/// Whose calls to the cloud a resource makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Account(u64);

impl Account {
    pub fn of(identity: impl Hash) -> Self {
        Self(BuildHasherDefault::<DefaultHasher>::default().hash_one(identity))
    }
}

/// Each account has workers of its own, so a slow one holds up neither another nor the resources that need none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Lane {
    Local,
    Cloud(Account),
}

/// When a resource wants its next reconcile, if nothing happens before then.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    Rest,
    /// Work is under way elsewhere, or has to wait its turn.
    Poll,
    /// The API server failed.
    AfterError,
    /// Something was refused, and asking often would not help.
    AfterRefusal,
    /// It has nothing to do for this long.
    After(Duration),
}

/// All the requests for one reconcile, merged.
#[derive(Clone, Copy, Debug)]
pub struct Ticket {
    pub cause: Cause,
    pub lane: Lane,
    /// The latest of them.
    pub asked_at: Instant,
    /// Whether to look outside the cluster even if nothing in it has changed.
    pub check_drift: bool,
}

#[derive(Default)]
struct Slot {
    waiting: Option<Ticket>,
    running: Option<Lane>,
    retry: Option<(Instant, Lane)>,
    failures: u32,
    polls: u32,
}

pub struct Queue {
    /// Only resources that are waiting, running or due for a retry.
    slots: HashMap<Key, Slot>,
    lines: Lines,
    timers: BTreeSet<(Instant, Key)>,
    depth: usize,
}

impl Queue {
    pub fn new(workers_per_lane: usize) -> Self {
        Self { slots: HashMap::new(), lines: Lines::new(workers_per_lane), timers: BTreeSet::new(), depth: 0 }
    }

    pub fn push(&mut self, key: &Key, cause: Cause, lane: Lane, now: Instant) {
        let slot = self.slots.entry(key.clone()).or_default();
        let earlier = slot.waiting;
        let ticket = Ticket {
            cause: earlier.map(|ticket| ticket.cause).filter(|cause| cause.is_change()).unwrap_or(cause),
            lane,
            asked_at: now,
            check_drift: !cause.is_change()
                || slot.failures > 0
                || earlier.is_some_and(|ticket| ticket.check_drift),
        };
        slot.waiting = Some(ticket);
        if cause.is_change() {
            (slot.failures, slot.polls) = (0, 0);
        }
        self.depth += usize::from(earlier.is_none());
        let in_line = earlier.is_some_and(|earlier| place(earlier) == place(ticket));
        if slot.running.is_none() && !in_line {
            self.lines.join(key.clone(), ticket);
        }
    }

    /// The next reconcile to start, if a worker is free.
    pub fn pop(&mut self, now: Instant) -> Option<(Key, Ticket)> {
        while let Some((_, key)) = self.timers.first().filter(|(due, _)| *due <= now).cloned() {
            if let Some(lane) = self.cancel_retry(&key) {
                let follows_up = (1..=FOLLOW_UPS).contains(&self.slots[&key].polls);
                self.push(&key, if follows_up { Cause::FollowUp } else { Cause::Retry }, lane, now);
            }
        }
        let (key, ticket) = self.lines.start(|key, lane| {
            // A resource that moved up or away leaves its old place behind.
            let slot = self.slots.get_mut(key).filter(|slot| slot.running.is_none())?;
            let ticket = slot.waiting.take_if(|ticket| ticket.lane == lane)?;
            slot.running = Some(lane);
            Some(ticket)
        })?;
        self.depth -= 1;
        self.cancel_retry(&key);
        Some((key, ticket))
    }

    pub fn finish(&mut self, key: &Key, next: Next, now: Instant) {
        let Some(slot) = self.slots.get_mut(key) else { return };
        let Some(lane) = slot.running.take() else { return };
        self.lines.finish(lane);

        let delay = match next {
            Next::Rest => None,
            Next::After(delay) => Some(delay),
            Next::Poll => Some(POLLING.delay(slot.polls)),
            Next::AfterError => Some(AFTER_ERROR.delay(slot.failures)),
            Next::AfterRefusal => Some(AFTER_REFUSAL.delay(slot.failures)),
        };
        (slot.failures, slot.polls) = match next {
            Next::Rest | Next::After(_) => (0, 0),
            Next::Poll => (slot.failures, slot.polls + 1),
            Next::AfterError | Next::AfterRefusal => (slot.failures + 1, 0),
        };
        if let Some(ticket) = &mut slot.waiting {
            ticket.check_drift |= delay.is_some();
            // The next reconcile must not go by a read older than the one that this reconcile went by.
            ticket.asked_at = now;
            let ticket = *ticket;
            self.lines.join(key.clone(), ticket);
        } else if let Some(delay) = delay {
            slot.retry = Some((now + delay, lane));
            self.timers.insert((now + delay, key.clone()));
        } else {
            self.slots.remove(key);
            // A resync makes room for every resource at once.
            self.slots.shrink_to(self.slots.len() * 4 + 64);
        }
    }

    /// Drops what is pending for a resource that is gone. A running reconcile still has to finish.
    pub fn forget(&mut self, key: &Key) {
        self.cancel_retry(key);
        let Some(slot) = self.slots.get_mut(key) else { return };
        self.depth -= usize::from(slot.waiting.take().is_some());
        if slot.running.is_none() {
            self.slots.remove(key);
        }
    }

    pub fn is_running(&self, key: &Key) -> bool {
        self.slots.get(key).is_some_and(|slot| slot.running.is_some())
    }

    pub fn next_retry(&self) -> Option<Instant> {
        self.timers.first().map(|(due, _)| *due)
    }

    pub fn depth(&self) -> usize {
        self.depth
    }

    fn cancel_retry(&mut self, key: &Key) -> Option<Lane> {
        let (due, lane) = self.slots.get_mut(key)?.retry.take()?;
        self.timers.remove(&(due, key.clone()));
        Some(lane)
    }
}

fn place(ticket: Ticket) -> (Lane, bool) {
    (ticket.lane, ticket.cause.is_change())
}

#[cfg(test)]
mod tests;
