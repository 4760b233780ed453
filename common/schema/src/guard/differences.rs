//! What differs in each pair of types, and how that reaches the pairs that hold it.

use super::finding::Finding;
use crate::model::Link;

/// What differs in one pair of types.
#[derive(Default)]
pub struct Differences<'a> {
    pub findings: Vec<Finding<'a>>,
    /// To the pairs whose differences also count for whatever holds this one.
    pub inner: Vec<Link<'a>>,
}

/// For each pair, the first wanted finding in it or beneath it.
pub fn spread<'d, 'a>(
    all: &'d [Differences<'a>],
    through_revived: bool,
    wanted: impl Fn(&Finding<'a>) -> bool,
) -> Vec<Option<&'d Finding<'a>>> {
    let order = |finding: &Finding<'a>| (finding.key(), finding.rule);
    let first_in = |differences: &'d Differences<'a>| {
        differences.findings.iter().filter(|finding| wanted(finding)).min_by_key(|finding| order(finding))
    };
    let mut sources: Vec<_> =
        all.iter().enumerate().filter_map(|(pair, d)| Some((pair, first_in(d)?))).collect();
    let mut reached = vec![None; all.len()];
    if sources.is_empty() {
        return reached;
    }
    sources.sort_by_key(|(_, finding)| order(finding));

    let mut holders = vec![Vec::new(); all.len()];
    for (pair, differences) in all.iter().enumerate() {
        let links = differences.inner.iter().filter(|link| through_revived || !link.is_revived);
        links.for_each(|link| holders[link.pair].push(pair));
    }
    for (source, finding) in sources {
        let mut pending = vec![source];
        while let Some(pair) = pending.pop() {
            if reached[pair].is_none() {
                reached[pair] = Some(finding);
                pending.extend(&holders[pair]);
            }
        }
    }
    reached
}
