//! Charges each finding to the tables that reach it.
//!
//! Tables times findings can be quadratic, so past a fixed budget each table gets one change that
//! stands for all of its own with that verdict.

use std::collections::BTreeSet;

use super::{
    change::Change,
    differences::{Differences, spread},
    finding::Finding,
    rule::Verdict,
};
use crate::{hash, model::Pairing};

/// For each verdict: the most changes to list, and the most steps to take in finding them.
const LISTED_CHANGES: usize = 10_000;
const STEPS: usize = 2_000_000;

pub fn tables(pairing: &Pairing<'_>, all: &[Differences<'_>]) -> Vec<Change> {
    // A pass for each verdict, so that safe changes cannot use up the budget and alter a plan's id.
    let passes =
        [Verdict::Safe, Verdict::NeedsApproval, Verdict::Incompatible].into_iter().flat_map(|verdict| {
            let pass = Pass::new(pairing, all, verdict);
            pass.in_full().unwrap_or_else(|| pass.in_brief())
        });
    passes.collect()
}

/// The findings of one verdict, and only the links that lead to any.
struct Pass<'d, 'a> {
    pairing: &'d Pairing<'a>,
    first: Vec<Option<&'d Finding<'a>>>,
    findings: Vec<Vec<&'d Finding<'a>>>,
    inner: Vec<Vec<usize>>,
}

impl<'d, 'a> Pass<'d, 'a> {
    fn new(pairing: &'d Pairing<'a>, all: &'d [Differences<'a>], verdict: Verdict) -> Self {
        let wanted = |finding: &Finding<'a>| finding.rule.verdict() == verdict;
        let first = spread(all, wanted);
        let findings =
            all.iter().map(|d| d.findings.iter().filter(|finding| wanted(finding)).collect()).collect();
        let inner =
            all.iter().map(|d| d.inner.iter().copied().filter(|&i| first[i].is_some()).collect()).collect();
        Self { pairing, first, findings, inner }
    }

    /// Every finding for every table, unless that passes the budget.
    fn in_full(&self) -> Option<Vec<Change>> {
        let mut charged = Vec::new();
        let mut last_visitor = vec![None; self.first.len()];
        let mut steps = 0;
        for (visitor, &(table, root)) in self.pairing.roots.iter().enumerate() {
            let mut pending = Vec::from_iter(self.first[root].map(|_| root));
            while let Some(pair) = pending.pop() {
                if last_visitor[pair].replace(visitor) != Some(visitor) {
                    charged.extend(self.findings[pair].iter().map(|finding| (table, finding)));
                    pending.extend(&self.inner[pair]);
                }
                steps += 1;
                if steps > STEPS || charged.len() > LISTED_CHANGES {
                    return None;
                }
            }
        }
        Some(charged.into_iter().map(|(table, finding)| finding.change(table, self.pairing)).collect())
    }

    /// One change for each table. Its fingerprint covers every finding, so that approving it
    /// approves exactly these.
    fn in_brief(&self) -> Vec<Change> {
        let keys: BTreeSet<_> = self.findings.iter().flatten().map(|finding| finding.key()).collect();
        let everything =
            hash::short(keys.iter().map(|(owner, number, name)| format!("{owner} {number} {name}")));
        let changes = self.pairing.roots.iter().filter_map(|&(table, root)| {
            let first = self.first[root]?.change(table, self.pairing);
            // It stands for the others too, and only removals are all alike.
            let lacking =
                first.lacking().filter(|_| first.verdict() == Verdict::NeedsApproval).map(Into::into);
            let message = first.message + "; the plan is too large to list every change";
            Some(Change::new(first.rule, table, message, &everything).at(first.site).for_lack_of(lacking))
        });
        changes.collect()
    }
}
