//! Since when the files and the tables have had each change, for the waves that come later.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tcaplus_schema::{Change, Verdict};

/// Older changes count as made at the time of the last one that was dropped, which only lengthens a soak.
const MOST_STAMPS: usize = 64;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Timeline {
    /// All that has no stamp has been as it is since this second, at the latest.
    since: i64,
    /// Oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    stamps: Vec<Stamp>,
}

/// A table, a place in it, the second of its last change, and what that did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Stamp(String, Vec<i32>, i64, Fate);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Fate {
    Changed,
    Removed,
    Returned,
}

/// Whether all of a realm's servers are Ready.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Readiness {
    /// They have been since this second.
    Since(i64),
    /// One is not.
    Unready,
}

impl Timeline {
    pub fn starting(at: Timestamp) -> Self {
        Self { since: at.as_second(), stamps: Vec::new() }
    }

    pub fn stamp<'a>(&mut self, changes: impl IntoIterator<Item = &'a Change>, now: Timestamp) {
        let now = now.as_second();
        if self.since == 0 {
            self.since = now;
            return;
        }
        for change in changes {
            let earlier = self.position(change).map(|at| self.stamps.remove(at).3);
            let fate = match earlier {
                _ if is_removal(change) => Fate::Removed,
                Some(Fate::Removed | Fate::Returned) => Fate::Returned,
                _ => Fate::Changed,
            };
            self.stamps.push(Stamp(change.table.clone(), change.place().into(), now, fate));
            if self.stamps.len() > MOST_STAMPS {
                self.since = self.since.max(self.stamps.remove(0).2);
            }
        }
    }

    /// When the place of this change was last touched: itself, or anything around it or inside it.
    pub fn of(&self, change: &Change) -> Timestamp {
        let asked = change.place();
        // Two realms may reach one type by different fields, so an equal last number counts too.
        let overlaps = |place: &[i32]| {
            place.starts_with(asked) || asked.starts_with(place) || place.last() == asked.last()
        };
        let stamps =
            self.stamps.iter().filter(|Stamp(table, place, ..)| *table == change.table && overlaps(place));
        let second = stamps.map(|stamp| stamp.2).fold(self.since, i64::max);
        Timestamp::from_second(second).unwrap_or(Timestamp::MAX)
    }

    /// Whether the last thing that happened there took this change back.
    pub fn undoes(&self, change: &Change) -> bool {
        let undoing = if is_removal(change) { Fate::Returned } else { Fate::Removed };
        self.position(change).is_some_and(|at| self.stamps[at].3 == undoing)
    }

    fn position(&self, change: &Change) -> Option<usize> {
        self.stamps
            .iter()
            .position(|Stamp(table, place, ..)| *table == change.table && place == change.place())
    }
}

fn is_removal(change: &Change) -> bool {
    change.verdict() == Verdict::NeedsApproval && change.lacking().is_some()
}
