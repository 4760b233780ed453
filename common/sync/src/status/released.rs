//! Reads a status of version 0.1, which says neither which tables are owned nor which are lost.
//!
//! The facts are derived as it is read, and stored with the next write that is needed anyway.

use tcaplus_api::{Action, Approval, Reason, TableState, TableStatus, TcaplusSpec, TcaplusStatus};
use tcaplus_schema::Change;

/// The resource that a status is stored in.
#[derive(Clone, Copy, Debug)]
pub struct Stored<'a> {
    /// Its spec.
    pub spec: &'a TcaplusSpec,
    /// Its `metadata.generation`, which a deletion also raises.
    pub generation: i64,
    /// Whether it has a `deletionTimestamp`.
    pub deleting: bool,
}

/// Adds the facts that version 0.1 did not record. Any other status is returned as it is.
pub fn upgrade(mut status: TcaplusStatus, resource: Stored<'_>) -> TcaplusStatus {
    if !is_released(&status) {
        return status;
    }
    let took_tables_on = took_tables_on(&status, resource);
    let transient = has_reason(&status, Reason::CloudUnavailable);
    let files_were_applied = status.applied_digest.is_some() && status.applied_digest == status.source_digest;
    for table in &mut status.tables {
        let in_conflict = table.state == Some(TableState::Conflict);
        table.owned = Some(took_tables_on && table.id.is_some() && !in_conflict);
        table.error_is_transient = transient && table.error.is_some();

        // It forgot a loss once that was approved. But a table of files that were applied has been live.
        let is_coming_back = files_were_applied && table.id.is_none() && !in_conflict;
        table.lost = is_coming_back || table.state == Some(TableState::Lost);
        if let (true, Some(plan)) = (is_coming_back, &resource.spec.approved_plan) {
            let approval =
                status.approval.get_or_insert(Approval { plan: plan.trim().into(), changes: Vec::new() });
            approval.changes.push(Change::table_lost(&table.name, "").fingerprint());
        }
    }
    status
}

/// Whether the resource surely got past the guard with this target, and not suspended.
///
/// `appliedDigest` alone does not show that: it survived when a target was added to files with no table.
fn took_tables_on(status: &TcaplusStatus, resource: Stored<'_>) -> bool {
    let edits = resource.generation - 1 - i64::from(resource.deleting);
    let is_of_this_spec = status.observed_generation > edits;
    let had_target_from_the_start = edits == 0 || status.observed_generation == 1;
    let was_applied =
        has_reason(status, Reason::Applied) || had_target_from_the_start && status.applied_digest.is_some();

    // A deleted resource sent its deletes without asking the guard.
    let mut sent = status.tables.iter().filter_map(|table| table.operation.as_ref());
    let has_acted =
        status.leftover_files || sent.any(|it| it.action != Action::Recycle || !resource.deleting);
    has_acted || was_applied && !(resource.spec.is_suspended() && is_of_this_spec)
}

/// Whether `next` must be written in place of `stored`. Facts that can be derived again are not worth a write.
pub fn differs(stored: &TcaplusStatus, next: &TcaplusStatus) -> bool {
    if is_released(stored) { without_facts(stored) != without_facts(next) } else { stored != next }
}

fn is_released(status: &TcaplusStatus) -> bool {
    status.tables.iter().any(|table| table.state.is_some() && table.owned.is_none())
}

fn has_reason(status: &TcaplusStatus, reason: Reason) -> bool {
    status.ready().is_some_and(|ready| ready.reason == reason.as_str())
}

fn without_facts(status: &TcaplusStatus) -> TcaplusStatus {
    let bare = |table: &TableStatus| TableStatus {
        owned: None,
        lost: false,
        error_is_transient: false,
        ..table.clone()
    };
    TcaplusStatus { tables: status.tables.iter().map(bare).collect(), approval: None, ..status.clone() }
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
        let upgraded = upgrade(stored.clone(), Stored { spec, generation: 1 + edits, deleting: false });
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
