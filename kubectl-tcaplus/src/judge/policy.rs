//! The guard that applies between two versions, and what two versions cannot tell about its approval.

use std::collections::HashSet;

use tcaplus_planner::{Guard, Record, Ruling};
use tcaplus_schema::Compiled;

use crate::{finding::Finding, pair::Pair};

/// How often one loss is taken to have come back, when an approval is looked for among its later ids.
const MOST_RETURNS: usize = 8;
const WHO_KNOWS: &str = "kubectl tcaplus plan NAME knows";

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Policy {
    pub guard: Guard,
    /// The old version has the same approval, so it may be spent.
    pub was_approved: bool,
    /// The old version may have kept something.
    kept: bool,
}

impl Policy {
    /// `None` for plain files.
    pub fn of(pair: &Pair<'_>) -> Option<Self> {
        let guard = pair.new.input.declared()?.guard.clone();
        let adopted = pair.donors.iter().copied().filter(|old| pair.adopts(old));
        let olds =
            || pair.predecessor().into_iter().chain(adopted.clone()).filter_map(|old| old.input.resource());
        let was_approved = guard.approved.is_some() && olds().any(|old| old.guard.approved == guard.approved);
        Some(Self { guard, was_approved, kept: olds().any(|old| old.guard.keeps) })
    }

    /// A folder has what all the resources beside it allow, of those that lack their ConfigMap.
    pub fn for_plain_files(pairs: &[Pair<'_>]) -> Self {
        let lacking = || pairs.iter().filter(|pair| pair.new.sources().is_none());
        let common = lacking().filter_map(Self::of).reduce(|all, one| Self {
            guard: Guard {
                keeps: all.guard.keeps && one.guard.keeps,
                rebuild: &all.guard.rebuild & &one.guard.rebuild,
                approved: all.guard.approved.filter(|id| one.guard.approved.as_ref() == Some(id)),
                retains: all.guard.retains || one.guard.retains,
            },
            was_approved: all.was_approved || one.was_approved,
            kept: all.kept || one.kept,
        });
        let mut common = common.unwrap_or_default();
        // With more folders than ConfigMaps, one belongs to a resource that is not in sight.
        let config_maps = HashSet::<_>::from_iter(lacking().map(|pair| pair.new.input.config_map()));
        if pairs.iter().filter(|pair| pair.new.input.declared().is_none()).count() > config_maps.len() {
            (common.guard.keeps, common.guard.approved) = (false, None);
        }
        common
    }

    /// Why the cluster, which remembers more than the old version, may rule otherwise.
    pub fn doubt(&self, record: &Record, files: &Compiled, ruling: &Ruling) -> Option<String> {
        let id = self.guard.approved.as_ref()?;
        if ruling.is_approved() {
            return self.was_approved.then(|| {
                format!("the old version has spec.approvedPlan: {id} too, so it may be spent; {WHO_KNOWS}")
            });
        }
        let (mut later, mut next) = (record.clone(), ruling.id.clone());
        for _ in 0..MOST_RETURNS {
            let Some(spent) = next else { break };
            later.spend(&spent);
            next = self.guard.judge(&later, files).id;
            if next.as_ref() == Some(id) {
                return Some(format!(
                    "{id} approves this only if the same loss has happened before; {WHO_KNOWS}"
                ));
            }
        }
        let is_explained = self.was_approved || self.guard.judge_deletion(record).is_approved();
        (self.kept && !is_explained && ruling.plan.id().is_none()).then(|| {
            format!("spec.approvedPlan: {id:.80} is not for this change, and may remove what was kept earlier; {WHO_KNOWS}")
        })
    }

    /// What `Keep` kept earlier is in neither version.
    pub fn blind_spot(&self) -> Option<Finding> {
        (self.kept && !self.guard.keeps).then(|| {
            Finding::warning(format!(
                "removalPolicy is no longer Keep, so what was kept earlier will be held; {WHO_KNOWS} what that is"
            ))
        })
    }
}
