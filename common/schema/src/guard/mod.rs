//! Finds what differs between two schemas, and judges each difference.
//!
//! Types are paired once for all tables ([`Pairing`]), each pair is compared once ([`members`]), and
//! what is found is then charged to the tables that reach it ([`blame`]).

mod blame;
mod change;
mod declaration;
mod differences;
mod finding;
mod members;
mod plan;
mod rule;
mod site;
mod tables;
mod traits;

use std::collections::BTreeSet;

pub(crate) use self::site::Part;
pub use self::{
    change::Change,
    plan::Plan,
    rule::{Rule, Verdict},
};
use crate::model::{Pairing, Schema, Unrecorded};

/// What would change if `new` replaced `old`. This is what the operators go by; with the files of
/// both at hand, [`Compiled::changes_since`](crate::Compiled::changes_since) sees more.
pub fn compare(old: &Schema, new: &Schema) -> Plan {
    let mut changes = tables::compare(old, new);
    changes.extend(in_types(old, new, None));
    Plan::new(changes)
}

/// As [`compare`], and what a schema does not hold.
pub(crate) fn compare_files(schemas: [&Schema; 2], files: [&Unrecorded; 2]) -> Plan {
    let plan = compare(schemas[0], schemas[1]);
    if files.iter().all(|unrecorded| unrecorded.is_empty()) {
        return plan;
    }
    let [old, new] = [0, 1].map(|side| files[side].extended.as_ref().unwrap_or(schemas[side]));
    let mut changes = in_types(old, new, Some(files));
    // An approval is for the operator's plan, so nothing here may alter its id.
    changes.retain(|change| change.verdict() != Verdict::NeedsApproval);

    let place = |change: &Change| (change.table.clone(), change.site.clone());
    let refused: BTreeSet<_> = changes.iter().filter(|c| c.verdict() != Verdict::Safe).map(place).collect();
    let stands = |change: &&Change| change.verdict() != Verdict::Safe || !refused.contains(&place(change));
    changes.extend(plan.changes().iter().filter(stands).cloned());
    Plan::new(changes)
}

fn in_types(old: &Schema, new: &Schema, files: Option<[&Unrecorded; 2]>) -> Vec<Change> {
    let pairing = Pairing::new(old, new);
    if !pairing.is_complete {
        let too_large = |table: &str| {
            let message =
                format!("too many types of {table} are swapped at once to compare them; take smaller steps");
            Change::new(Rule::ChangeTooLarge, table, message, "")
        };
        return pairing.roots.iter().map(|&(table, _)| too_large(table)).collect();
    }
    let mut all = members::compare(&pairing);
    if let Some(files) = files {
        traits::compare(&pairing, files, &mut all);
    }
    members::judge_swaps(&pairing, &mut all);
    blame::tables(&pairing, &all)
}
