//! Changes to a resource's spec, which comparing files cannot show.

use std::collections::BTreeMap;

use kubectl_tcaplus::manifest::Name;
use tcaplus_api::{Capacity, Reservation, Target, Window};
use tcaplus_planner::{Record, Ruling};
use tcaplus_schema::{Printable, Verdict};

use crate::{
    compile::Checked,
    console::list,
    finding::Finding,
    input::{Declared, group_of},
    report::{Change, Subject},
};

/// The fields that name a table group. The API server refuses a change to any of them once there is a table.
const GROUP_FIELDS: [&str; 3] = ["region", "clusterId", "tableGroupId"];
const TARGET_CHANGED: &str = "target-changed";

pub fn moves_target(subject: &Subject<'_>) -> bool {
    subject.changes.iter().any(|change| change.rule == TARGET_CHANGED)
}

fn change(rule: &'static str, new: &Checked, field: &str, message: &str) -> Change {
    let verdict = if rule == TARGET_CHANGED { Verdict::Incompatible } else { Verdict::Safe };
    let (message, place) = (Printable(message).to_string(), new.input.place_of(field));
    Change { rule, verdict, is_approved: false, table: None, message, place }
}

/// `had` says whether a table was there before.
pub fn of_target(old: Option<&Target>, new: &Checked, had: impl Fn(&str) -> bool, subject: &mut Subject<'_>) {
    let mut add = |rule, field, message: &str| subject.changes.push(change(rule, new, field, message));
    let (old, target) = match (old, new.input.target()) {
        (Some(old), Some(target)) => (old, target),
        (None, Some(target)) => {
            let message =
                format!("spec.target is added, so the tables go to table group {}", target.table_group_id);
            return add("target-added", "tableGroupId", &message);
        }
        // One that is malformed is reported as that.
        (Some(_), None) if !new.input.findings.iter().any(Finding::is_error) => {
            return add(
                TARGET_CHANGED,
                "",
                "spec.target is removed, which the API server refuses once it has a table; set spec.suspend instead",
            );
        }
        (_, None) => return,
    };
    for (name, (from, to)) in GROUP_FIELDS.into_iter().zip(group_of(old).into_iter().zip(group_of(target))) {
        if from != to {
            add(
                TARGET_CHANGED,
                name,
                &format!(
                    "spec.target.{name} changes from {from} to {to}, which the API server refuses once the target has a table"
                ),
            );
        }
    }
    let (from, to) = (old.deletion_policy, target.deletion_policy);
    if from != to {
        add(
            "deletion-policy-changed",
            "deletionPolicy",
            &format!("spec.target.deletionPolicy changes from {from:?} to {to:?}"),
        );
    }
    if old.capacity != target.capacity {
        let [from, to] = [old, target].map(|it| it.capacity.clone().unwrap_or_default());
        for (figures, tables) in resizes(&from, &to, new, had) {
            let which = match tables[..] {
                [] => "every table is".to_owned(),
                [table] => format!("table {table} is"),
                _ => format!("tables {} are", list(&tables)),
            };
            let resize = change("table-resized", new, "capacity", &format!("{which} resized: {figures}"));
            subject
                .changes
                .push(Change { table: (tables.len() == 1).then(|| tables[0].to_owned()), ..resize });
        }
    }
    // The operator never renames a group, and stalls on one of another name.
    if let Some((from, to)) =
        old.table_group_name.as_ref().zip(target.table_group_name.as_ref()).filter(|(a, b)| a != b)
    {
        let message = format!(
            "spec.target.tableGroupName changes from {from:.40} to {to:.40}; no table changes until the group has that \
             name, so rename it in the console too"
        );
        subject.findings.push(Finding::warning(message).at(new.input.place_of("tableGroupName")));
    }
}

/// What decides when changes are made.
pub fn of_release(old: &Declared, new: &Checked, subject: &mut Subject<'_>) {
    let Some(declared) = new.input.resource() else { return };
    let mut add = |rule, field, message: &str| subject.changes.push(change(rule, new, field, message));
    match (old.is_suspended, declared.is_suspended) {
        (false, true) => {
            add("suspended", "suspend", "spec.suspend is set, so no table changes here or in a later wave")
        }
        (true, false) => {
            add("resumed", "suspend", "spec.suspend is unset, so whatever is pending goes ahead")
        }
        _ => {}
    }
    if old.rollout != declared.rollout {
        let message =
            declared.rollout.as_ref().map_or("it no longer waits for an earlier wave".into(), |rollout| {
                let soak =
                    rollout.soak.as_ref().map(|soak| format!(", and then for {soak}")).unwrap_or_default();
                format!("it now waits for {}{soak}", rollout.after)
            });
        add("rollout-changed", "rollout", &message);
    }
    // Each realm has a selector of its own, which would make a line of its own.
    let servers = match (&old.servers, &declared.servers) {
        (None, Some(_)) => Some("spec.servers is set, so an approved loss waits for the last old pod"),
        (Some(_), None) => Some("spec.servers is removed, so an approved loss no longer waits for old pods"),
        (from, to) => (from != to).then_some("spec.servers selects other pods"),
    };
    servers.into_iter().for_each(|message| add("servers-changed", "servers", message));
    for (verb, these, others) in
        [("gains", &declared.windows, &old.windows), ("loses", &old.windows, &declared.windows)]
    {
        for window in these.iter().filter(|window| !others.contains(window)) {
            add("windows-changed", "windows", &format!("spec.windows {verb} {}", describe(window)));
        }
    }
}

fn describe(Window { kind, schedule, duration, time_zone, from, until, reason }: &Window) -> String {
    let [duration, from, until] = [duration, from, until].map(|text| text.as_deref().unwrap_or_default());
    let times = match schedule {
        Some(schedule) => {
            format!("at \"{schedule:.256}\" {:.64} for {duration:.32}", time_zone.as_deref().unwrap_or("UTC"))
        }
        None => format!("from {from:.64} until {until:.64}"),
    };
    format!(
        "{kind:?} {times}{}",
        reason.as_ref().map(|reason| format!(" ({reason:.256})")).unwrap_or_default()
    )
}

/// The history counts an approved loss as made, while the cluster may have had it waiting ever since. Then a change
/// that takes its approval away, or adds another loss, is held.
pub fn may_undo_approval(old: &Declared, new: &Declared, record: &Record, ruling: &Ruling) -> bool {
    let may_wait = old.servers.is_some() || !old.windows.is_empty() || old.rollout.is_some();
    let has_released = old.guard.approved.as_ref().is_some_and(|id| record.is_spent(id));
    may_wait && has_released && (old.guard.approved != new.guard.approved || ruling.id.is_some())
}

pub fn of_adoption(old: Option<&Target>, new: &Checked, adopted: Option<&Name>, subject: &mut Subject<'_>) {
    let named = |target: Option<&Target>| target?.adopt_from.clone();
    if let Some(other) = adopted {
        subject.changes.push(change(
            "tables-adopted",
            new,
            "adoptFrom",
            &format!("it takes over tables of Tcaplus {other}"),
        ));
    } else if let Some(other) = named(new.input.target()).filter(|it| named(old).as_ref() != Some(it)) {
        let message = format!(
            "cannot know which tables {other:.320} has in this table group; the operator compares the files with them, \
             and may refuse"
        );
        subject.findings.push(Finding::warning(message).at(new.input.place_of("adoptFrom")));
    }
}

/// The tables, by what happens to their figures. Without the files, none stands for all.
fn resizes<'a>(
    old: &'a Capacity,
    capacity: &'a Capacity,
    new: &'a Checked,
    had: impl Fn(&str) -> bool,
) -> BTreeMap<String, Vec<&'a str>> {
    let mut resizes: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let mut tables = Vec::from_iter(new.table_names().filter(|table| had(table)));
    if new.compiled().is_none() {
        tables.extend(old.tables.keys().chain(capacity.tables.keys()).map(String::as_str));
        tables.sort_unstable();
        tables.dedup();
        resizes.insert(figures(old.defaults, capacity.defaults), Vec::new());
    }
    let asked = |table| (old.of(table), capacity.of(table));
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
