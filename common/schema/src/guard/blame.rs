//! Charges each finding to the tables that reach it.
//!
//! Tables times findings can be quadratic, so past a fixed budget each table gets one change that
//! stands for all of its own with that verdict.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::{
    change::{Change, Extent},
    differences::{Differences, spread},
    finding::Finding,
    rule::{Rule, Verdict},
};
use crate::{
    hash,
    model::{Link, Pairing},
};

/// For each verdict: the most changes to list, and the most steps to take in finding them.
const LISTED_CHANGES: usize = 10_000;
const STEPS: usize = 2_000_000;
/// The most numbers in a change's place. The service nests no deeper than half of this.
const PLACE_NUMBERS: usize = 256;

pub fn tables(pairing: &Pairing<'_>, all: &[Differences<'_>]) -> Vec<Change> {
    // A pass for each verdict, so that safe changes cannot use up the budget and alter a plan's id.
    let passes =
        [Verdict::Safe, Verdict::NeedsApproval, Verdict::Incompatible].into_iter().flat_map(|verdict| {
            let pass = Pass::new(pairing, all, verdict);
            pass.in_full().unwrap_or_else(|| pass.in_brief(all))
        });
    passes.collect()
}

/// The findings of one verdict, and only the links that lead to any.
struct Pass<'d, 'a> {
    pairing: &'d Pairing<'a>,
    first: Vec<Option<&'d Finding<'a>>>,
    findings: Vec<Vec<&'d Finding<'a>>>,
    inner: Vec<Vec<&'d Link<'a>>>,
}

impl<'d, 'a> Pass<'d, 'a> {
    fn new(pairing: &'d Pairing<'a>, all: &'d [Differences<'a>], verdict: Verdict) -> Self {
        let wanted = |finding: &Finding<'a>| finding.rule.verdict() == verdict;
        // A returning field is one addition, whatever its type has gained, but no approval is skipped.
        let through_revived = verdict != Verdict::Safe;
        let first = spread(all, through_revived, wanted);
        let findings =
            all.iter().map(|d| d.findings.iter().filter(|finding| wanted(finding)).collect()).collect();
        let leads = |link: &&Link<'a>| first[link.pair].is_some() && (through_revived || !link.is_revived);
        let inner = all.iter().map(|d| d.inner.iter().filter(leads).collect()).collect();
        Self { pairing, first, findings, inner }
    }

    /// Every finding for every table, unless that passes the budget.
    fn in_full(&self) -> Option<Vec<Change>> {
        let mut charged = Vec::new();
        let mut last_visitor = vec![None; self.first.len()];
        // For each visit, the one before it and the number that leads from there.
        let mut trail: Vec<Option<(usize, i32)>> = Vec::new();
        let mut steps = 0;
        for (visitor, &(table, root)) in self.pairing.roots.iter().enumerate() {
            let mut pending = VecDeque::from_iter(self.first[root].map(|_| (root, None)));
            while let Some((pair, from)) = pending.pop_front() {
                if last_visitor[pair].replace(visitor) != Some(visitor) {
                    let visit = trail.len();
                    trail.push(from);
                    charged.extend(self.findings[pair].iter().map(|finding| (table, finding, visit)));
                    pending.extend(
                        self.inner[pair].iter().map(|link| (link.pair, Some((visit, link.new.number)))),
                    );
                }
                steps += 1;
                if steps > STEPS || charged.len() > LISTED_CHANGES {
                    return None;
                }
            }
        }
        let changes = charged.into_iter().map(|(table, finding, visit)| {
            let back = std::iter::successors(trail[visit], |&(visit, _)| trail[visit]);
            let mut path: Vec<_> = back.map(|(_, number)| number).take(PLACE_NUMBERS).collect();
            path.reverse();
            let is_too_deep = path.len() == PLACE_NUMBERS;
            let change = finding.change(table, self.pairing, path);
            if is_too_deep { change.about(Extent::Abridged, Vec::new()) } else { change }
        });
        Some(changes.collect())
    }

    /// One change for each table. Its fingerprint covers every finding, so that approving it
    /// approves exactly these.
    fn in_brief(&self, all: &[Differences<'a>]) -> Vec<Change> {
        let mut identities: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for finding in self.findings.iter().flatten() {
            identities.entry(finding.key()).or_default().insert(finding.identity());
        }
        let everything = hash::short(identities.into_values().flatten());
        let repurposed = spread(all, true, |finding| finding.rule == Rule::NumberRepurposed);
        let changes = self.pairing.roots.iter().filter_map(|&(table, root)| {
            let first = self.first[root]?;
            let is_peer = |other: &&Finding<'a>| other.rule.verdict() == first.rule.verdict();
            let first =
                repurposed[root].filter(is_peer).unwrap_or(first).change(table, self.pairing, Vec::new());
            // It stands for the others too, and only removals are all alike.
            let lacking =
                first.lacking().filter(|_| first.verdict() == Verdict::NeedsApproval).map(Into::into);
            let message = first.message + "; the plan is too large to list every change";
            let change =
                Change::new(first.rule, table, message, &everything).about(Extent::Abridged, Vec::new());
            Some(change.at(first.site).for_lack_of(lacking))
        });
        changes.collect()
    }
}
