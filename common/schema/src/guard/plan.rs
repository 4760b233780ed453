//! All the changes between two schemas.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use super::{change::Change, rule::Verdict};
use crate::hash;

/// The changes between two schemas. One held change holds them all.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Plan {
    changes: Vec<Change>,
    touched: BTreeSet<String>,
}

impl Plan {
    pub(super) fn new(mut changes: Vec<Change>) -> Self {
        changes.sort_by(|a, b| order(a).cmp(&order(b)).then_with(|| nearest(a).cmp(&nearest(b))));
        changes.dedup_by(|a, b| order(a).cmp(&order(b)).is_eq());
        let touched = changes.chunk_by(|a, b| a.table == b.table).map(|run| run[0].table.clone()).collect();
        Self { changes, touched }
    }

    /// Every change, safe ones too: the worst first, then by table.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    /// The worst verdict of any change.
    pub fn verdict(&self) -> Verdict {
        self.changes.first().map_or(Verdict::Safe, Change::verdict)
    }

    /// The id that approves this plan, if approval would release it. It depends only on the changes
    /// that need approval, and its prefix keeps YAML from reading it as a number.
    pub fn id(&self) -> Option<String> {
        (self.verdict() == Verdict::NeedsApproval).then(|| {
            let held = self.changes.iter().filter(|change| change.verdict() == Verdict::NeedsApproval);
            format!("plan-{}", hash::short(held.map(Change::fingerprint).collect::<BTreeSet<_>>()))
        })
    }

    /// Whether any change concerns that table.
    pub fn touches(&self, table: &str) -> bool {
        self.touched.contains(table)
    }

    /// This plan, in which each listed table that has an incompatible change is rebuilt instead.
    #[must_use]
    pub fn rebuilding(self, listed: &BTreeSet<String>) -> Self {
        let mut causes: BTreeMap<&str, Vec<&Change>> = BTreeMap::new();
        for change in self.changes.iter().take_while(|change| change.verdict() == Verdict::Incompatible) {
            if listed.contains(&change.table) {
                causes.entry(&change.table).or_default().push(change);
            }
        }
        if causes.is_empty() {
            return self;
        }
        let others = self.changes.iter().filter(|change| !causes.contains_key(change.table.as_str()));
        others
            .cloned()
            .chain(causes.values().map(|causes| Change::table_rebuilt(causes[0], causes)))
            .collect()
    }

    /// Adds a change that comparing files cannot show.
    pub fn push(&mut self, change: Change) {
        if let Err(place) = self.changes.binary_search_by(|other| order(other).cmp(&order(&change))) {
            self.touched.insert(change.table.clone());
            self.changes.insert(place, change);
        }
    }
}

impl FromIterator<Change> for Plan {
    fn from_iter<I: IntoIterator<Item = Change>>(changes: I) -> Self {
        Self::new(changes.into_iter().collect())
    }
}

/// Of changes that read the same, the first in this order is kept.
fn nearest(change: &Change) -> impl Ord {
    (&change.site, change.place().len(), change.place())
}

fn order(change: &Change) -> impl Ord {
    (Reverse(change.verdict()), &change.table, change.rule, &change.message, &change.subject)
}
