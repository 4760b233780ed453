//! All the changes between two schemas.

use std::{cmp::Reverse, collections::BTreeSet};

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
        changes.sort_by(|a, b| order(a).cmp(&order(b)).then_with(|| a.site.cmp(&b.site)));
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

    /// Adds a change that comparing files cannot show.
    pub fn push(&mut self, change: Change) {
        if let Err(place) = self.changes.binary_search_by(|other| order(other).cmp(&order(&change))) {
            self.touched.insert(change.table.clone());
            self.changes.insert(place, change);
        }
    }
}

fn order(change: &Change) -> impl Ord {
    (Reverse(change.verdict()), &change.table, change.rule, &change.message, &change.subject)
}
