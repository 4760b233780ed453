//! The record, as it is stored in a resource's status. Nothing else reads or writes those fields.

mod convert;
mod released;
mod unsaved;

use tcaplus_api::TcaplusStatus;

pub use convert::read;
pub(crate) use convert::{shown, write};
pub use released::{Stored, differs, upgrade};
pub use unsaved::Unsaved;

/// Whether deleting the resource could leave anything to recycle or to wait for. If not, the deletion needs no
/// credentials. `appliedDigest` counts because a delete may be running although `tables` was lost.
pub fn may_have_tables(status: &TcaplusStatus) -> bool {
    let concerns_us =
        |table: &tcaplus_api::TableStatus| table.owned == Some(true) || table.operation.is_some();
    status.tables.iter().any(concerns_us) || status.tables.is_empty() && status.applied_digest.is_some()
}

/// Forgets the applied digest unless it was applied to the target: one that is new has nothing in force.
pub fn start_on_target(status: &mut TcaplusStatus) {
    if status.tables.iter().all(|table| table.state.is_none()) {
        status.applied_digest = None;
    }
}
