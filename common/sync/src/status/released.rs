//! Reads a status of version 0.1, which does not say which tables are owned or lost, or which approval was used.
//!
//! The facts are derived as it is read, and stored with the next write that is needed anyway.

use tcaplus_api::{Action, Approval, Reason, TableState, TableStatus, TcaplusSpec, TcaplusStatus};
use tcaplus_schema::Change;

/// The resource when its status was first read. The facts depend on the spec that the status was written for, so a
/// process keeps this until it has written one.
#[derive(Clone, Debug)]
pub struct FirstSeen {
    suspended: bool,
    approved: Option<String>,
    /// How often the spec has changed.
    edits: i64,
    deleting: bool,
    has_finalizer: bool,
}

impl FirstSeen {
    /// Whether facts may have to be derived for this status.
    pub fn is_needed(status: &TcaplusStatus, spec: &TcaplusSpec) -> bool {
        lacks_ownership(status) || spec.approval().is_some() && status.used_approvals.is_none()
    }

    /// `generation` is `metadata.generation`, which a deletion also raises.
    pub fn new(spec: &TcaplusSpec, generation: i64, deleting: bool, has_finalizer: bool) -> Self {
        let (suspended, approved) = (spec.is_suspended(), spec.approval().map(Into::into));
        Self { suspended, approved, edits: generation - 1 - i64::from(deleting), deleting, has_finalizer }
    }

    fn is_described_by(&self, status: &TcaplusStatus) -> bool {
        status.observed_generation > self.edits
    }
}

/// Adds the facts that version 0.1 did not record. Any other status is returned as it is.
pub fn upgrade(mut status: TcaplusStatus, resource: &FirstSeen) -> TcaplusStatus {
    let approved = resource.approved.clone().filter(|_| resource.is_described_by(&status));
    if lacks_ownership(&status) {
        add_table_facts(&mut status, resource, approved.as_deref());
    }
    if status.used_approvals.is_none() {
        // One that was left in place cannot be told from one that was set in advance, and only the first does harm.
        let is_ready = status.ready().is_some_and(|ready| ready.status == "True");
        let under_way = status.approval.as_ref().map(|approval| approval.plan.clone());
        let under_way = under_way.filter(|plan| approved.as_ref() == Some(plan));
        status.used_approvals = under_way.or(approved.filter(|_| is_ready)).map(|plan| vec![plan]);
    }
    status
}

fn add_table_facts(status: &mut TcaplusStatus, resource: &FirstSeen, approved: Option<&str>) {
    let took_tables_on = took_tables_on(status, resource);
    let transient = has_reason(status, Reason::CloudUnavailable);
    let files_were_applied = status.applied_digest.is_some() && status.applied_digest == status.source_digest;
    for table in &mut status.tables {
        let in_conflict = table.state == Some(TableState::Conflict);
        table.owned = Some(took_tables_on && table.id.is_some() && !in_conflict);
        table.error_is_transient = transient && table.error.is_some();

        // It forgot a loss once that was approved. But a table of files that were applied has been live.
        let is_coming_back = files_were_applied && table.id.is_none() && !in_conflict;
        table.lost = is_coming_back || table.state == Some(TableState::Lost);
        if let (true, Some(plan)) = (is_coming_back, approved) {
            let approval = status.approval.get_or_insert(Approval { plan: plan.into(), changes: Vec::new() });
            approval.changes.push(Change::table_lost(&table.name, "").fingerprint());
        }
    }
}

/// Whether the resource surely got past the guard with this target, and not suspended.
///
/// `appliedDigest` alone does not show that: it survived when a target was added to files with no table.
fn took_tables_on(status: &TcaplusStatus, resource: &FirstSeen) -> bool {
    let had_target_from_the_start = resource.edits == 0 || status.observed_generation == 1;
    let was_applied =
        has_reason(status, Reason::Applied) || had_target_from_the_start && status.applied_digest.is_some();
    // A suspended resource is given no finalizer.
    let was_free =
        if resource.is_described_by(status) { !resource.suspended } else { resource.has_finalizer };

    // A deleted resource sent its deletes without asking the guard.
    let mut sent = status.tables.iter().filter_map(|table| table.operation.as_ref());
    let has_acted =
        status.leftover_files || sent.any(|it| it.action != Action::Recycle || !resource.deleting);
    has_acted || was_applied && was_free
}

/// Whether `next` must be written in place of `stored`. Facts that can be derived again, and better advice on the
/// same hold or conflict, are not worth a write.
pub fn differs(stored: &TcaplusStatus, next: &TcaplusStatus) -> bool {
    let may_be_released =
        stored.history.is_empty() && stored.tables.iter().all(|table| table.owned.is_none());
    stored != next && !(may_be_released && as_released(stored) == as_released(next))
}

fn lacks_ownership(status: &TcaplusStatus) -> bool {
    status.tables.iter().any(|table| table.state.is_some() && table.owned.is_none())
}

fn has_reason(status: &TcaplusStatus, reason: Reason) -> bool {
    status.ready().is_some_and(|ready| ready.reason == reason.as_str())
}

fn as_released(status: &TcaplusStatus) -> TcaplusStatus {
    let bare = |table: &TableStatus| TableStatus {
        owned: None,
        lost: false,
        error_is_transient: false,
        ..table.clone()
    };
    let mut conditions = status.conditions.clone();
    for condition in &mut conditions {
        if status.plan.is_some() {
            condition.message.clear();
        } else if has_reason(status, Reason::TableConflict) {
            condition.message.truncate(condition.message.find(". ").unwrap_or(condition.message.len()));
        }
    }
    TcaplusStatus {
        tables: status.tables.iter().map(bare).collect(),
        conditions,
        approval: None,
        used_approvals: None,
        unmanaged_tables: None,
        replaced_files: Vec::new(),
        pending: Vec::new(),
        pending_omitted: None,
        ..status.clone()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// A status of version 0.1 with one table, after this many edits of the spec.
    fn upgraded(reason: &str, edits: i64, spec: Value, table: Value, source_digest: &str) -> TcaplusStatus {
        let mut entry =
            json!({ "name": "t", "type": "GENERIC", "primaryKey": [], "id": "1", "state": "Live" });
        entry.as_object_mut().unwrap().extend(table.as_object().unwrap().clone());
        let ready = json!({
            "type": "Ready", "status": "", "reason": reason, "message": "", "lastTransitionTime": "2026-01-01T00:00:00Z",
        });
        let stored: TcaplusStatus = serde_json::from_value(json!({
            "observedGeneration": 1 + edits, "appliedDigest": "a", "sourceDigest": source_digest,
            "tables": [entry], "conditions": [ready],
        }))
        .unwrap();
        let spec = &serde_json::from_value(spec).unwrap();
        let upgraded = upgrade(stored.clone(), &FirstSeen::new(spec, 1 + edits, false, false));
        assert!(!differs(&stored, &upgraded));
        upgraded
    }

    #[test]
    fn a_table_is_owned_only_where_the_status_shows_it_applied_to_this_target() {
        let alter = json!({ "operation": { "action": "Alter", "startedAt": "2026-01-01T00:00:00Z" } });
        for (reason, edits, spec, table, owned) in [
            ("Applied", 5, json!({}), json!({}), true),
            ("Applied", 0, json!({ "suspend": true }), json!({}), false),
            ("ApprovalRequired", 0, json!({}), json!({}), true),
            ("ApprovalRequired", 1, json!({}), json!({}), false),
            ("Applying", 1, json!({}), alter, true),
            ("TableConflict", 0, json!({}), json!({ "state": "Conflict" }), false),
        ] {
            assert_eq!(
                upgraded(reason, edits, spec, table, "b").tables[0].owned,
                Some(owned),
                "{reason}, {edits}"
            );
        }
    }

    #[test]
    fn a_table_of_applied_files_that_is_being_created_was_lost() {
        let refused = json!({ "id": null, "state": "Failed", "error": "no" });
        let again = upgraded("CloudRejected", 1, json!({ "approvedPlan": "p" }), refused.clone(), "a");
        assert_eq!((again.tables[0].lost, again.approval.unwrap().plan.as_str()), (true, "p"));
        assert!(!upgraded("CloudRejected", 1, json!({}), refused, "b").tables[0].lost);
    }
}
