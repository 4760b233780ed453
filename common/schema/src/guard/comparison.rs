//! The one comparison of two schemas.

use super::{blame, change::Change, members, plan::Plan, rule::Rule, tables};
use crate::model::{Follow, Pairing, Schema};

/// What would change if `new` replaced `old`.
pub fn compare(old: &Schema, new: &Schema) -> Plan {
    let mut changes = tables::compare(old, new);
    let pairing = Pairing::new(old, new, Follow::Revived);
    if pairing.is_complete {
        let mut all = members::compare(&pairing);
        members::judge_swaps(&pairing, &mut all);
        changes.extend(blame::tables(&pairing, &all));
    } else {
        changes.extend(pairing.roots.iter().map(|&(table, _)| {
            let message =
                format!("too many types of {table} are swapped at once to compare them; take smaller steps");
            Change::new(Rule::ChangeTooLarge, table, message, "")
        }));
    }
    Plan::new(changes)
}
