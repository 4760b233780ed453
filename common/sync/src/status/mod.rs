//! The record, as it is stored in a resource's status. Nothing else reads or writes those fields.

mod convert;
mod released;
mod unsaved;

use tcaplus_api::{TableState, TableStatus, TcaplusSpec, TcaplusStatus};

use crate::hold;

pub use convert::read;
pub(crate) use convert::{shown, write};
pub use released::{FirstSeen, differs, upgrade};
pub use unsaved::Unsaved;

/// The status that a reconcile starts from: what is in force, without what the last one had to say. Whatever else
/// stops the reconcile, it notices that `approvedPlan` was cleared.
pub fn begin(status: TcaplusStatus, spec: &TcaplusSpec) -> TcaplusStatus {
    let used_approvals = spec.approval().map(|_| status.used_approvals.unwrap_or_default());
    TcaplusStatus { used_approvals, plan: None, pending: Vec::new(), pending_omitted: None, ..status }
}

/// Whether deleting the resource could leave anything to recycle or to wait for. If not, the deletion needs no
/// credentials.
pub fn may_have_tables(status: &TcaplusStatus) -> bool {
    let concerns_us = |table: &TableStatus| table.owned == Some(true) || table.operation.is_some();
    // A delete may be running although `tables` was lost. Once it is found, its table is listed as pending.
    let may_have_forgotten = status.applied_digest.is_some()
        && status.tables.iter().all(|table| table.id.is_some() && table.state == Some(TableState::Pending));
    status.tables.iter().any(concerns_us) || may_have_forgotten
}

/// Forgets the applied digest unless it was applied to the target: one that is new has no table in force.
pub fn start_on_target(status: &mut TcaplusStatus) {
    let had_tables = || !hold::recorded(status.schema.as_deref()).is_ok_and(|it| it.tables().is_empty());
    if status.tables.iter().all(|table| table.state.is_none()) && had_tables() {
        status.applied_digest = None;
    }
}
