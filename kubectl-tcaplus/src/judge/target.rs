//! Changes to a resource's `spec.target`, which comparing files cannot show.

use std::collections::BTreeMap;

use tcaplus_api::Reservation;
use tcaplus_schema::{Printable, Verdict};

use super::check::field;
use crate::{
    compile::Checked,
    console::list,
    finding::Finding,
    input::{GROUP_FIELDS, Target},
    report::Change,
};

/// `had` says whether a table was there before.
pub fn changes(old: Option<&Target>, new: &Checked, had: impl Fn(&str) -> bool) -> Vec<Change> {
    let change = |rule, verdict, message: String, place| Change {
        rule,
        verdict,
        is_approved: false,
        table: None,
        message: Printable(&message).to_string(),
        place,
    };
    let (old, target) = match (old, new.input.target()) {
        (Some(old), Some(target)) => (old, target),
        (None, None) => return Vec::new(),
        (None, Some(target)) => {
            let message =
                format!("spec.target is added, so the tables go to table group {}", target.group[2]);
            return vec![change("target-added", Verdict::Safe, message, field(new, target.lines.group[2]))];
        }
        (Some(_), None) => {
            let message =
                "spec.target is removed, which the API server refuses; set spec.suspend instead".into();
            return vec![change("target-changed", Verdict::Incompatible, message, new.input.place())];
        }
    };

    let mut changes = Vec::new();
    for (index, name) in
        GROUP_FIELDS.iter().enumerate().filter(|(index, _)| old.group[*index] != target.group[*index])
    {
        let (from, to) = (&old.group[index], &target.group[index]);
        let message = format!("spec.target.{name} changes from {from} to {to}, which the API server refuses");
        changes.push(change(
            "target-changed",
            Verdict::Incompatible,
            message,
            field(new, target.lines.group[index]),
        ));
    }
    if old.deletion_policy != target.deletion_policy {
        let (from, to) = (old.deletion_policy, target.deletion_policy);
        let message = format!("spec.target.deletionPolicy changes from {from:?} to {to:?}");
        changes.push(change(
            "deletion-policy-changed",
            Verdict::Safe,
            message,
            field(new, target.lines.deletion_policy),
        ));
    }
    if old.capacity != target.capacity {
        for (figures, tables) in resizes(old, target, new, had) {
            let subject = match tables[..] {
                [] => "every table is".to_owned(),
                [table] => format!("table {table} is"),
                _ => format!("tables {} are", list(&tables)),
            };
            let message = format!("{subject} resized: {figures}");
            let resize = change("table-resized", Verdict::Safe, message, field(new, target.lines.capacity));
            changes.push(Change { table: (tables.len() == 1).then(|| tables[0].to_owned()), ..resize });
        }
    }
    changes
}

/// The operator never renames a group, and stalls on one of another name.
pub fn renamed_group(old: Option<&Target>, new: &Checked) -> Option<Finding> {
    let target = new.input.target()?;
    let (from, to) = (old?.group_name.as_ref()?, target.group_name.as_ref()?);
    let message = format!(
        "spec.target.tableGroupName changes from {from:.40} to {to:.40}; no table changes until the group has that \
         name, so rename it in the console too"
    );
    (from != to).then(|| Finding::warning(message).at(field(new, target.lines.group_name)))
}

/// For an `adoptFrom` whose resource is not in sight.
pub fn unseen_adoption(old: Option<&Target>, new: &Checked) -> Option<Finding> {
    let target = new.input.target()?;
    let named = target
        .adopt_from
        .as_ref()
        .filter(|&named| old.is_none_or(|old| old.adopt_from.as_ref() != Some(named)))?;
    let message = format!(
        "cannot know which tables {named:.320} has in this table group; the operator compares the files with them, \
         and may refuse"
    );
    Some(Finding::warning(message).at(field(new, target.lines.adopt_from)))
}

pub fn adoption(old: &Checked, new: &Checked) -> Option<Change> {
    Some(Change {
        rule: "tables-adopted",
        verdict: Verdict::Safe,
        is_approved: false,
        table: None,
        message: format!("{} takes over the tables of {}", new.input.title, old.input.title),
        place: field(new, new.input.target()?.lines.adopt_from),
    })
}

/// The tables, by what happens to their figures. Without the files, none stands for all.
fn resizes<'a>(
    old: &'a Target,
    target: &'a Target,
    new: &'a Checked,
    had: impl Fn(&str) -> bool,
) -> BTreeMap<String, Vec<&'a str>> {
    let mut resizes: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let mut tables = Vec::from_iter(new.table_names().filter(|table| had(table)));
    if new.compiled().is_none() {
        tables.extend(old.capacity.tables.keys().chain(target.capacity.tables.keys()).map(String::as_str));
        tables.sort_unstable();
        tables.dedup();
        resizes.insert(figures(old.capacity.defaults, target.capacity.defaults), Vec::new());
    }
    let asked = |table| (old.capacity.of(table), target.capacity.of(table));
    for run in tables.chunk_by(|a, b| asked(a) == asked(b)) {
        let (from, to) = asked(run[0]);
        resizes.entry(figures(from, to)).or_default().extend(run);
    }
    resizes.remove("");
    resizes
}

/// A figure that is left out stays as it is on the live table.
fn figures(old: Reservation, new: Reservation) -> String {
    let figures = [
        ("volumeGb", old.volume_gb, new.volume_gb),
        ("readCu", old.read_cu, new.read_cu),
        ("writeCu", old.write_cu, new.write_cu),
    ];
    let changed = figures.into_iter().filter(|(_, from, to)| from != to).filter_map(|(name, from, to)| {
        Some(format!("{name} {}to {}", from.map(|from| format!("from {from} ")).unwrap_or_default(), to?))
    });
    Vec::from_iter(changed).join(", ")
}
