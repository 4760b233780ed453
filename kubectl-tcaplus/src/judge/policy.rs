//! The guard that applies between two versions, as far as manifests show it.

use std::collections::HashSet;

use tcaplus_planner::{Approvals, Guard};
use tcaplus_schema::Plan;

use super::guard;
use crate::{
    compile::Checked,
    finding::Finding,
    pair::Pair,
    report::{Comparison, Section, Standing},
};

#[derive(Clone, Default)]
pub struct Policy {
    pub guard: Guard,
    /// The old version has the same approval, so the operator may have used it.
    may_be_spent: bool,
}

impl Policy {
    /// `None` for plain files.
    pub fn of(pair: &Pair<'_>) -> Option<Self> {
        let guard = pair.new.input.declared()?.guard.clone();
        let may_be_spent =
            guard.approved.is_some() && earlier(pair).is_some_and(|old| old.approved == guard.approved);
        Some(Self { guard, may_be_spent })
    }

    /// A folder has what all the resources beside it allow, of those that lack their ConfigMap.
    pub fn for_plain_files(pairs: &[Pair<'_>]) -> Self {
        let lacking = || pairs.iter().filter(|pair| pair.new.sources().is_none());
        let common = lacking().filter_map(Self::of).reduce(|all, one| Self {
            guard: Guard {
                keeps: all.guard.keeps && one.guard.keeps,
                rebuild: &all.guard.rebuild & &one.guard.rebuild,
                approved: all.guard.approved.filter(|id| one.guard.approved.as_ref() == Some(id)),
            },
            may_be_spent: all.may_be_spent || one.may_be_spent,
        });
        let mut common = common.unwrap_or_default();
        // With more folders than ConfigMaps, one belongs to a resource that is not in sight.
        let config_maps = HashSet::<_>::from_iter(lacking().map(|pair| pair.new.input.config_map()));
        common.guard.keeps &=
            pairs.iter().filter(|pair| pair.new.input.declared().is_none()).count() <= config_maps.len();
        common
    }

    /// An approval that may be spent releases nothing, unless to assume that would hide a removal.
    pub fn rule(&self, plan: Plan, versions: &[&Checked], section: &mut Section<'_>) -> Comparison {
        let used = Vec::from_iter(self.guard.approved.clone().filter(|_| self.may_be_spent));
        let (spent, unspent) = (Approvals { used, under_way: None }, Approvals::default());
        let kept = |approvals| self.guard.rule(plan.clone(), approvals).kept.changes().len();
        if !self.may_be_spent || kept(&spent) == kept(&unspent) {
            return guard::rule(plan, &self.guard, &spent, versions, section);
        }
        let mut comparison = guard::rule(plan, &self.guard, &unspent, versions, section);
        if let Comparison::Made(_, Some(approval)) = &mut comparison {
            approval.standing = Standing::RemovesUnlessSpent;
        }
        comparison
    }

    pub fn key(&self) -> impl std::hash::Hash + Eq + use<> {
        let Guard { keeps, rebuild, approved } = self.guard.clone();
        (keeps, rebuild, approved, self.may_be_spent)
    }
}

/// What `Keep` kept earlier is in neither version, and these edits bear on it.
pub fn blind_spot(pair: &Pair<'_>, of_its_files: &Comparison) -> Option<Finding> {
    let adopted = pair.donors.iter().copied().filter(|old| pair.adopts(old));
    let mut olds = pair.predecessor().into_iter().chain(adopted).filter_map(|old| old.input.resource());
    let new = &pair.new.input.resource().filter(|_| olds.any(|old| old.guard.keeps))?.guard;
    let was_approved = earlier(pair).is_some_and(|old| old.approved == new.approved);
    let is_for_this_change =
        matches!(of_its_files, Comparison::Made(_, Some(approval)) if approval.standing == Standing::Given);
    let doubt = match &new.approved {
        Some(id) if !was_approved && !is_for_this_change => {
            format!(
                "spec.approvedPlan: {id:.80} is not for this change, and may remove what was kept earlier"
            )
        }
        _ if !new.keeps => {
            "removalPolicy is no longer Keep, so what was kept earlier will be held".to_owned()
        }
        _ => return None,
    };
    Some(Finding::warning(format!("{doubt}; kubectl tcaplus plan NAME knows what that is")))
}

/// An heir starts with a status of its own.
fn earlier<'a>(pair: &Pair<'a>) -> Option<&'a Guard> {
    Some(&pair.predecessor().filter(|old| !pair.adopts(old))?.input.resource()?.guard)
}
