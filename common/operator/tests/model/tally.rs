//! How far the stories got.

use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Count {
    Operations,
    Reconciles,
    Faults,
    Crashes,
    Pauses,
    LateCalls,
    Restores,
    Calls,
    FollowUps,
    ApprovedLosses,
    KeptAlters,
    Deletes,
    DeletesWithResource,
    Rebuilds,
    Takeovers,
    ChangesAfterAWave,
    ChangesWithoutTarget,
    WaitsForServers,
    LossesAfterServers,
    WaitsForWindow,
    SoaksRestarted,
}

#[derive(Clone, Debug, Default)]
pub struct Tally(BTreeMap<Count, u64>);

impl Tally {
    pub fn add(&mut self, count: Count) {
        *self.0.entry(count).or_default() += 1;
    }

    pub fn of(&self, count: Count) -> u64 {
        self.0.get(&count).copied().unwrap_or_default()
    }
}

impl std::iter::Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        let mut sum = Self::default();
        all.flat_map(|tally| tally.0).for_each(|(count, times)| *sum.0.entry(count).or_default() += times);
        sum
    }
}
