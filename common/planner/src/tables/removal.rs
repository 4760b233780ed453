//! When a table is deleted. Nothing else in the project asks for a delete.

use super::{
    failure::Cause,
    managed::{ManagedTable, Next},
    marks::released_by,
    ownership::Identified,
};
use crate::{desired::Desired, record::Write};

/// How a table goes whose removal or rebuild is approved, and what keeps it from going.
///
/// It is idle, so nobody's task or application is open on it, and no earlier delete. It bears the resource's mark, or
/// a write that sets the mark comes first.
pub(crate) fn write(table: &ManagedTable, found: &Identified, desired: &Desired) -> (Write, Option<Cause>) {
    match desired.target.deletion_policy.recycles() {
        true => (Write::Recycle, found.has_binned_twin.then_some(Cause::BinnedTwin)),
        false if table.is_rebuilt => (Write::Recycle, Some(Cause::RebuildUnderRetain)),
        false => (Write::Release(released_by(&desired.name, &found.table.memo)), None),
    }
}

/// A second delete would erase the table if the first had an effect after all. So one that can no longer arrive is
/// still forgotten only once the table is to stay.
pub(crate) fn give_up(table: &mut ManagedTable, desired: &Desired, is_to_go: bool) {
    let is_over =
        table.next == Next::Halt && table.entry.request.as_ref().is_some_and(|it| it.write == Write::Recycle);
    if is_over && !(is_to_go && table.is_ours() && desired.target.deletion_policy.recycles()) {
        (table.entry.request, table.entry.failure, table.next) = (None, None, Next::Idle);
    }
}
