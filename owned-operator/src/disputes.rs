//! Slows down repairs that do not last. It reads no clock.
//!
//! The queue's backoff cannot do that: each write, ours or a rival's, is an event, and an event starts it again.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use tcaplus_operator::{Key, Unrepaired};

use crate::drift::Drift;

/// A repair that lasts this long ends the dispute.
const CALM: Duration = Duration::from_secs(60);
const LONGEST_WAIT: Duration = Duration::from_secs(300);
/// A person at work changes something else each time, and gets more repairs at once than a controller does.
const STRIKES_FOR_A_REPEAT: u32 = 4;
const STRIKES_ALLOWED: u32 = 12;

/// A resource's uid and generation. Any edit gets a fresh start.
pub type Revision = (String, i64);

struct Dispute {
    revision: Revision,
    strikes: u32,
    last_drift: Drift,
    repaired_at: Instant,
    /// What admission made of the last repair, if it did not store it as sent.
    altered: Option<String>,
    /// What has undone the last repair. Kept, so that the message does not follow each write of the rival.
    undone: Option<String>,
    is_announced: bool,
    is_waiting: bool,
}

/// Why a repair is not made now.
#[derive(Debug, PartialEq)]
pub enum Wait {
    Altered(String),
    Undone(String),
}

#[derive(Default)]
pub struct Disputes(HashMap<Key, Dispute>);

impl Disputes {
    /// Asked when the ConfigMap is out of order. `complaint` says who is undoing the repairs.
    pub fn wait(
        &mut self,
        resource: &Key,
        revision: &Revision,
        now: Instant,
        complaint: impl FnOnce() -> String,
    ) -> Option<Wait> {
        let dispute = self.0.get_mut(resource)?;
        if dispute.revision != *revision || dispute.is_over(now) {
            self.0.remove(resource);
            return None;
        }
        let complaint = dispute.undone.get_or_insert_with(complaint).clone();
        let doublings = dispute.strikes.checked_sub(STRIKES_ALLOWED)? / STRIKES_FOR_A_REPEAT;
        let wait = Duration::from_secs(2u64.saturating_pow(doublings)).min(LONGEST_WAIT);
        (now < dispute.repaired_at + wait)
            .then(|| dispute.altered.clone().map_or(Wait::Undone(complaint), Wait::Altered))
    }

    pub fn repaired(
        &mut self,
        resource: &Key,
        revision: Revision,
        drift: Drift,
        altered: Option<String>,
        now: Instant,
    ) {
        let earlier = self.0.get(resource);
        let strikes = earlier.map_or(1, |earlier| {
            let is_repeat = earlier.last_drift == drift || earlier.strikes >= STRIKES_ALLOWED;
            earlier.strikes.saturating_add(if is_repeat { STRIKES_FOR_A_REPEAT } else { 1 })
        });
        let dispute = Dispute {
            revision,
            // Admission will do the same again.
            strikes: if altered.is_some() { strikes.max(STRIKES_ALLOWED) } else { strikes },
            last_drift: drift,
            repaired_at: now,
            altered,
            undone: None,
            is_announced: earlier.is_some_and(|earlier| earlier.is_announced),
            is_waiting: false,
        };
        self.0.insert(resource.clone(), dispute);
    }

    pub fn found_in_order(&mut self, resource: &Key, now: Instant) {
        if self.0.get(resource).is_some_and(|dispute| now > dispute.repaired_at + CALM) {
            self.forget(resource);
        }
    }

    /// The reconcile goes on with the files although the repair waits.
    pub fn leave_unrepaired(&mut self, resource: &Key) {
        self.0.entry(resource.clone()).and_modify(|dispute| dispute.is_waiting = true);
    }

    pub fn take_unrepaired(&mut self, resource: &Key) -> Option<Unrepaired> {
        let dispute = self.0.get_mut(resource).filter(|dispute| dispute.is_waiting)?;
        dispute.is_waiting = false;
        let is_news = !std::mem::replace(&mut dispute.is_announced, true);
        Some(Unrepaired { message: dispute.undone.clone()?, is_news })
    }

    pub fn is_open(&self, resource: &Key) -> bool {
        self.0.get(resource).is_some_and(|dispute| dispute.undone.is_some() || dispute.altered.is_some())
    }

    pub fn forget(&mut self, resource: &Key) {
        self.0.remove(resource);
    }
}

impl Dispute {
    fn is_over(&self, now: Instant) -> bool {
        self.altered.is_none() && self.undone.is_none() && now > self.repaired_at + CALM
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The seconds at which repairs are made, if each is undone `lasts` seconds later.
    fn repairs(lasts: u64, until: u64, altered: bool, drift: impl Fn(usize) -> Drift) -> Vec<u64> {
        let (mut disputes, key, start) = (Disputes::default(), Key::new("game", "t"), Instant::now());
        let (revision, mut made, mut second) = (("u".to_owned(), 1), Vec::new(), 0);
        while second < until {
            let now = start + Duration::from_secs(second);
            if disputes.wait(&key, &revision, now, String::new).is_some() {
                second += 1;
                continue;
            }
            disputes.repaired(&key, revision.clone(), drift(made.len()), altered.then(String::new), now);
            made.push(second);
            second += lasts;
        }
        assert_eq!(
            disputes.wait(&key, &("u".into(), 2), start, String::new),
            None,
            "an edit is written at once"
        );
        made
    }

    #[test]
    fn repairs_that_are_undone_come_ever_more_slowly() {
        let made = repairs(0, 1200, false, |_| Drift::Deleted);
        assert_eq!(made, [0, 0, 0, 0, 1, 3, 7, 15, 31, 63, 127, 255, 511, 811, 1111]);
    }

    #[test]
    fn a_rival_that_varies_its_key_is_slowed_too() {
        let made = repairs(0, 8, false, |n| Drift::Added(vec![n.to_string()]));
        assert_eq!(made[11..], [0, 1, 3, 7]);
    }

    #[test]
    fn a_write_that_admission_alters_is_not_repeated_at_once() {
        assert_eq!(repairs(0, 8, true, |_| Drift::Deleted), [0, 1, 3, 7]);
    }

    #[test]
    fn repairs_that_last_a_minute_are_never_put_off() {
        assert_eq!(repairs(61, 6100, false, |_| Drift::Deleted).len(), 100);
    }
}
