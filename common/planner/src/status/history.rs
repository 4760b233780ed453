//! What changed, when, and under which approval.
//!
//! A change is counted in the status write that takes it into the record, and so exactly once.

use std::cmp::Reverse;

use jiff::Timestamp;
use tcaplus_api::{AppliedChange, AppliedChanges, AppliedVersion, TcaplusStatus};
use tcaplus_schema::{Change, Rule, Verdict};

use super::report::stored_time;
use crate::{desired::Desired, message};

const MOST_VERSIONS: usize = 10;
const MOST_CHANGES: usize = 5;

pub(crate) fn entry(change: &Change) -> AppliedChange {
    AppliedChange {
        rule: change.rule.id().into(),
        table: change.table.clone(),
        message: message::fit(&change.message, 256),
    }
}

/// Counts changes that have reached the tables. `approval` is the plan that was being carried out.
pub(crate) fn count(
    status: &mut TcaplusStatus,
    changes: impl IntoIterator<Item = AppliedChange>,
    approval: Option<&str>,
) {
    let verdict = |change: &AppliedChange| change.rule.parse().map_or(Verdict::Safe, Rule::verdict);
    for change in changes {
        let applied = status.partly_applied.get_or_insert_default();
        applied.change_count += 1;
        if let (Verdict::NeedsApproval, Some(plan)) = (verdict(&change), approval) {
            applied.approved_plan = Some(plan.into());
        }
        applied.changes.push(change);
        applied.changes.sort_by_key(|change| Reverse(verdict(change)));
        applied.changes.truncate(MOST_CHANGES);
    }
}

/// Every table has followed the files last seen. That is a new version if they are new, or any table has changed.
pub(crate) fn complete(status: &mut TcaplusStatus, desired: &Desired, now: Timestamp) {
    if status.applied_digest == status.source_digest && status.partly_applied.is_none() {
        return;
    }
    status.applied_digest.clone_from(&status.source_digest);
    let causes = desired.change_causes.iter().flatten().map(|cause| cause.trim()).filter(|it| !it.is_empty());
    let mut causes = Vec::from_iter(causes);
    causes.dedup();
    let version = AppliedVersion {
        digest: status.source_digest.clone().unwrap_or_default(),
        applied_at: stored_time(now),
        change_cause: (!causes.is_empty()).then(|| message::fit(&causes.join("; "), 256)),
        changes: status.partly_applied.take().unwrap_or_default(),
    };
    status.history.insert(0, version);
    status.history.truncate(MOST_VERSIONS);
}

/// One line that names a version's changes and its approval, for the log and for an event.
pub fn describe_version(version: &AppliedVersion) -> String {
    let AppliedChanges { approved_plan, changes, change_count } = &version.changes;
    let approval = approved_plan.as_ref().map(|plan| format!(", approved as {plan}")).unwrap_or_default();
    let rest = Some(change_count - changes.len() as i64).filter(|rest| *rest > 0);
    let listed = changes.iter().map(|change| change.message.clone());
    match message::list(listed.chain(rest.map(|rest| format!("and {rest} more")))) {
        none if none.is_empty() => format!("Version {} changed no table.", version.digest),
        changes => format!("Version {}{approval}: {changes}.", version.digest),
    }
}
