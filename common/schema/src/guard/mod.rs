//! Finds what differs between two schemas, and judges each difference.
//!
//! Types are paired once for all tables ([`Pairing`]), each pair is compared once ([`members`]), and
//! what is found is then charged to the tables that reach it ([`blame`]).

mod blame;
mod change;
mod differences;
mod finding;
mod members;
mod plan;
mod rule;
mod site;
mod tables;

pub(crate) use self::site::Part;
pub use self::{
    change::Change,
    plan::Plan,
    rule::{Rule, Verdict},
};
use crate::model::{Pairing, Schema};

/// What would change if `new` replaced `old`.
pub fn compare(old: &Schema, new: &Schema) -> Plan {
    let mut changes = tables::compare(old, new);
    let pairing = Pairing::new(old, new);
    if pairing.is_complete {
        changes.extend(blame::tables(&pairing, &members::compare(&pairing)));
    } else {
        changes.extend(pairing.roots.iter().map(|&(table, _)| {
            let message =
                format!("too many types of {table} are swapped at once to compare them; take smaller steps");
            Change::new(Rule::ChangeTooLarge, table, message, "")
        }));
    }
    Plan::new(changes)
}
