//! Gives out the workers: to each lane its own, and among accounts first to the one that has fewest.

use std::collections::{BTreeSet, HashMap, VecDeque};

use super::{Cause, Lane, Ticket};
use crate::key::Key;

/// One reconcile in this many goes to a waiting resync, so that steady changes cannot starve it.
const RESYNC_SHARE: u32 = 8;
/// All accounts together get the workers of this many, which bounds memory. The last of those shares is only for
/// accounts with nothing running.
const ACCOUNT_SHARES: usize = 4;
/// One account may have so many of them, since its reconciles mostly wait for calls that they share.
const SHARES_OF_ONE: usize = 2;

#[derive(Default)]
struct Line {
    changes: VecDeque<Key>,
    resync: VecDeque<Key>,
    running: usize,
    share: Share,
    /// When one of its reconciles last began or ended, or else when it first joined.
    turn: u64,
}

/// Chooses between changes and resyncs.
#[derive(Default)]
struct Share {
    changes_served: u32,
}

/// A lane's place among those that wait: by its running reconciles, and then by its turn.
type Rank = (usize, u64, Lane);

pub(super) struct Lines {
    workers_per_lane: usize,
    /// Only lanes with something waiting or running.
    lines: HashMap<Lane, Line>,
    /// The accounts for which a change waits, and those for which only resyncs do.
    ranks: [BTreeSet<Rank>; 2],
    share: Share,
    in_cloud: usize,
    turns: u64,
}

impl Share {
    fn is_resyncs_turn(&self, changes_wait: bool, resyncs_wait: bool) -> bool {
        !changes_wait || resyncs_wait && self.changes_served >= RESYNC_SHARE - 1
    }

    fn count(&mut self, passed_a_resync: bool) {
        self.changes_served = if passed_a_resync { self.changes_served + 1 } else { 0 };
    }
}

impl Line {
    fn is_waiting(&self) -> bool {
        !(self.changes.is_empty() && self.resync.is_empty())
    }

    fn start(&mut self, mut claim: impl FnMut(&Key) -> Option<Ticket>) -> Option<(Key, Ticket)> {
        loop {
            let resyncs_turn = self.share.is_resyncs_turn(!self.changes.is_empty(), !self.resync.is_empty());
            let key = if resyncs_turn { &mut self.resync } else { &mut self.changes }.pop_front()?;
            if let Some(ticket) = claim(&key) {
                self.running += 1;
                self.share.count(!resyncs_turn && !self.resync.is_empty());
                return Some((key, ticket));
            }
        }
    }
}

impl Lines {
    pub fn new(workers_per_lane: usize) -> Self {
        Self {
            workers_per_lane,
            lines: HashMap::new(),
            ranks: Default::default(),
            share: Share::default(),
            in_cloud: 0,
            turns: 0,
        }
    }

    pub fn join(&mut self, key: Key, ticket: Ticket) {
        self.change(ticket.lane, |line| match ticket.cause {
            Cause::FollowUp => line.changes.push_front(key),
            cause if cause.is_change() => line.changes.push_back(key),
            _ => line.resync.push_back(key),
        });
    }

    /// The next in line for a free worker. `claim` gives a resource's ticket, if it still waits in that lane.
    pub fn start(&mut self, mut claim: impl FnMut(&Key, Lane) -> Option<Ticket>) -> Option<(Key, Ticket)> {
        loop {
            let (lane, turn) = (self.next_lane()?, self.turns);
            let started = self.change(lane, |line| {
                line.turn = turn;
                line.start(|key| claim(key, lane))
            });
            if started.is_some() {
                return started;
            }
        }
    }

    pub fn finish(&mut self, lane: Lane) {
        let turn = self.turns;
        self.change(lane, |line| (line.running, line.turn) = (line.running - 1, turn));
    }

    #[cfg(test)]
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty() && self.ranks.iter().all(BTreeSet::is_empty)
    }

    fn next_lane(&mut self) -> Option<Lane> {
        let workers = self.workers_per_lane;
        if self.lines.get(&Lane::Local).is_some_and(|line| line.is_waiting() && line.running < workers) {
            return Some(Lane::Local);
        }
        let allowed = match self.in_cloud / workers {
            ACCOUNT_SHARES.. => 0,
            shares if shares + 1 == ACCOUNT_SHARES => 1,
            _ => workers * SHARES_OF_ONE,
        };
        let [change, resync] =
            self.ranks.each_ref().map(|ranks| ranks.first().filter(|(running, ..)| *running < allowed));
        let resyncs_turn = self.share.is_resyncs_turn(change.is_some(), resync.is_some());
        let (.., lane) = if resyncs_turn { resync } else { change }?;
        self.share.count(!resyncs_turn && resync.is_some());
        Some(*lane)
    }

    /// Every change to a line goes through here, which keeps its rank in step.
    fn change<T>(&mut self, lane: Lane, change: impl FnOnce(&mut Line) -> T) -> T {
        let line = self.lines.entry(lane).or_insert_with(|| Line { turn: self.turns, ..Line::default() });
        self.turns += 1;
        let is_account = lane != Lane::Local;
        if is_account {
            self.ranks[usize::from(line.changes.is_empty())].remove(&(line.running, line.turn, lane));
            self.in_cloud -= line.running;
        }
        let result = change(line);
        if is_account {
            let rank = line.is_waiting().then_some((line.running, line.turn, lane));
            self.ranks[usize::from(line.changes.is_empty())].extend(rank);
            self.in_cloud += line.running;
        }
        if line.running == 0 && !line.is_waiting() {
            self.lines.remove(&lane);
        }
        result
    }
}
