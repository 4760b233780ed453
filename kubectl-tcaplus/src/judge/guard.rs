//! From the guard's plan to the lines of a report.

use tcaplus_schema::{Plan, Verdict};

use crate::{
    compile::Checked,
    report::{Approval, Change, Comparison},
};

/// Each change is put in the first of `versions` that has its table.
pub fn changes(plan: &Plan, versions: &[&Checked]) -> Vec<Change> {
    let located = |change: &tcaplus_schema::Change| {
        let place = versions
            .iter()
            .find_map(|version| version.sources()?.place(&version.compiled()?.locate(change)?));
        Change {
            rule: change.rule.id(),
            verdict: change.verdict(),
            table: Some(change.table.clone()),
            message: change.message.clone(),
            place: place.unwrap_or_else(|| versions[0].input.place()),
        }
    };
    plan.changes().iter().map(located).collect()
}

/// The verdict and id of a plan, worked out once for all who share it.
#[derive(Clone)]
pub struct Ruling(Verdict, Option<String>);

impl Ruling {
    pub fn of(plan: &Plan) -> Self {
        Self(plan.verdict(), plan.id())
    }

    pub fn given(&self, approved: Option<&str>, is_for_deletion: bool) -> Comparison {
        let approval = |id: &String| Approval {
            id: id.clone(),
            is_given: approved.map(str::trim) == Some(id),
            is_for_deletion,
        };
        Comparison::Made(self.0, self.1.as_ref().map(approval))
    }
}

/// A resource's own changes are safe or incompatible, so they leave its approval alone or make it moot.
pub fn with_own(comparison: Comparison, own: &[Change]) -> Comparison {
    let is_refused = own.iter().any(|change| change.verdict == Verdict::Incompatible);
    if is_refused { Comparison::Made(Verdict::Incompatible, None) } else { comparison }
}

pub fn plan_of<'c>(changes: impl Iterator<Item = &'c tcaplus_schema::Change>) -> Plan {
    let mut plan = Plan::default();
    changes.for_each(|change| plan.push(change.clone()));
    plan
}
