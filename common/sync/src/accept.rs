//! Without a target, applying a schema means recording it in status.

use tcaplus_api::{Reason, TcaplusStatus};
use tcaplus_schema::Compiled;

use crate::{
    guard::{self, Ruling},
    message::count,
    report::{HOW_TO_DECLARE, Report, describe, with_warnings},
};

/// Guards the files against the schema in `status`, and records them there. For a resource without a target.
pub fn accept(
    mut status: TcaplusStatus,
    compiled: &Compiled,
    approved: Option<&str>,
    suspended: bool,
) -> Report {
    let in_force = match guard::recorded(status.schema.as_deref()) {
        Ok(schema) => schema,
        Err(hold) => return hold.report(status),
    };
    let plan = tcaplus_schema::compare(&in_force, &compiled.schema);
    if let Ruling::Hold(hold) = guard::rule(&plan, approved, None) {
        return hold.report(status);
    }
    if suspended && status.applied_digest != status.source_digest {
        return Report::suspended(status);
    }

    status.applied_digest.clone_from(&status.source_digest);
    status.schema = Some(compiled.schema.succeeding(&in_force).encode());
    status.tables = compiled.schema.tables().iter().map(describe).collect();
    let (reason, summary) = match status.tables.len() {
        0 => (
            Reason::NoTables,
            format!("The files are valid, and no message sets a primary key. {HOW_TO_DECLARE}"),
        ),
        tables => (
            Reason::Accepted,
            format!("Accepted {}. Without spec.target no database is called.", count(tables, "table")),
        ),
    };
    Report::new(status, reason, with_warnings(summary, compiled))
}
