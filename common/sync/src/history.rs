//! What changed, when, and under which approval.
//!
//! A change is counted in the status write that takes it into the recorded schema, and so exactly once.

use std::cmp::Reverse;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use tcaplus_api::{AppliedChange, AppliedChanges, AppliedVersion, TcaplusStatus};
use tcaplus_schema::{Change, Rule, Verdict};

use crate::message;

const MOST_VERSIONS: usize = 10;
const MOST_CHANGES: usize = 5;

/// Counts changes that have reached the tables. `approval` is the plan that was being carried out.
pub(crate) fn count(
    applied: &mut Option<AppliedChanges>,
    changes: impl IntoIterator<Item = Change>,
    approval: Option<&str>,
) {
    let verdict = |id: &str| Rule::ALL.iter().find(|rule| rule.id() == id).map(|rule| rule.verdict());
    for change in changes {
        let applied = applied.get_or_insert_default();
        applied.change_count += 1;
        if let (Verdict::NeedsApproval, Some(plan)) = (change.verdict(), approval) {
            applied.approved_plan = Some(plan.into());
        }
        let (rule, message) = (change.rule.id().into(), message::fit(&change.message, 256));
        applied.changes.push(AppliedChange { rule, table: change.table, message });
        applied.changes.sort_by_key(|change| Reverse(verdict(&change.rule)));
        applied.changes.truncate(MOST_CHANGES);
    }
}

/// Every table has followed the files last seen. That is a new version if they are new, or if an approval has
/// removed what was kept under them.
pub(crate) fn applied(status: &mut TcaplusStatus, now: Timestamp) {
    let was_approved = status.partly_applied.as_ref().is_some_and(|changes| changes.approved_plan.is_some());
    if status.applied_digest == status.source_digest && !was_approved {
        return;
    }
    status.history.extend(unlisted(status));
    status.applied_digest.clone_from(&status.source_digest);
    let version = AppliedVersion {
        digest: status.source_digest.clone().unwrap_or_default(),
        applied_at: stored_time(now),
        changes: status.partly_applied.take().unwrap_or_default(),
    };
    status.history.insert(0, version);
    status.history.truncate(MOST_VERSIONS);
}

/// The digests that have been in force, and since when, newest first.
pub(crate) fn digests(status: &TcaplusStatus) -> Vec<(String, Timestamp)> {
    let unlisted = unlisted(status);
    status.history.iter().chain(&unlisted).map(|it| (it.digest.clone(), it.applied_at.0)).collect()
}

/// What version 0.1 applied has no entry, and a return to it must still count as a rollback. It has been in force at
/// least since Ready last changed.
fn unlisted(status: &TcaplusStatus) -> Option<AppliedVersion> {
    let digest = status.applied_digest.as_ref().filter(|_| status.history.is_empty())?.clone();
    let applied_at = status.ready()?.last_transition_time.clone();
    Some(AppliedVersion { digest, applied_at, changes: AppliedChanges::default() })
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

/// Kubernetes stores whole seconds, and a finer time would never equal what is read back.
pub fn stored_time(time: Timestamp) -> Time {
    Time(Timestamp::from_second(time.as_second()).unwrap_or(time))
}
