//! Without a target, applying a schema means recording it in status.

use std::collections::BTreeSet;

use jiff::Timestamp;
use tcaplus_api::{Reason, TcaplusStatus};
use tcaplus_schema::{Compiled, Rule, Schema, compare};

use crate::{
    desired::Pause,
    guard::{Approvals, Guard},
    history,
    hold::{self, Hold},
    in_force::{forgetting, parts},
    message::count,
    report::{HOW_TO_DECLARE, Report, describe, notes, unknown_rebuilds, with_warnings},
};

/// Guards the files against the schema in `status`, and records them there. For a resource without a target.
pub fn accept(
    mut status: TcaplusStatus,
    compiled: &Compiled,
    guard: &Guard,
    pause: Option<&Pause>,
    now: Timestamp,
) -> Report {
    let in_force = match hold::recorded(status.schema.as_deref()) {
        Ok(schema) => schema,
        Err(hold) => return hold.report(status),
    };
    let ruling = guard.rule(compare(&in_force, &compiled.schema), &Approvals::of(&status));
    let unknown = unknown_rebuilds(guard, &compiled.schema);
    let kept = hold::write_kept(&ruling, &mut status);
    if ruling.is_held {
        let mut hold = Hold::new(guard, &ruling, &BTreeSet::new());
        hold.message += &unknown;
        return hold.report(status);
    }
    let changes = ruling.plan.changes();
    let is_new = status.applied_digest != status.source_digest;
    // Files that change no table do not wait for a wave.
    if let Some(pause) = pause.filter(|pause| !changes.is_empty() || is_new && **pause == Pause::Suspended) {
        (status.pending, status.pending_omitted) =
            notes(changes.iter().map(|change| (change.table.as_str(), change.message.clone())));
        return Report::paused(status, pause);
    }

    let kept_tables = ruling.kept.changes().iter().map(|change| (&in_force, change.table.as_str()));
    let schema = match ruling.kept.changes() {
        [] => &compiled.schema,
        _ => &Schema::gather(kept_tables.chain(parts(&compiled.schema))),
    };
    let rebuilt = changes.iter().filter(|change| change.rule == Rule::TableRebuilt);
    let earlier = forgetting(&in_force, &rebuilt.map(|change| change.table.as_str()).collect());
    status.schema = Some(schema.succeeding(&earlier).encode());
    status.tables = schema.tables().iter().map(describe).collect();

    Approvals { under_way: None, ..ruling.begun() }.write(&mut status);
    history::count(&mut status.partly_applied, changes.iter().cloned(), guard.approved.as_deref());
    history::applied(&mut status, now);
    let (reason, summary) = match compiled.schema.tables().len() {
        0 => (
            Reason::NoTables,
            format!("The files are valid, and no message sets a primary key. {HOW_TO_DECLARE}"),
        ),
        tables => (
            Reason::Accepted,
            format!("Accepted {}. Without spec.target no database is called.", count(tables, "table")),
        ),
    };
    Report::new(status, reason, with_warnings(summary + &kept + &unknown, compiled))
}
