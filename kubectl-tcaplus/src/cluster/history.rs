//! `history`: what changed, when, why, and under which approval.

use std::fmt::{self, Formatter};

use anyhow::Result;
use serde_json::json;
use tcaplus_api::{AppliedChanges, AppliedVersion, Tcaplus};
use tcaplus_schema::Printable;

use super::state;
use crate::{
    console::{self, HELD, STRONG},
    outcome::Outcome,
    output::{View, print_json},
};

pub fn history(resource: &Tcaplus, view: View) -> Result<Outcome> {
    let versions = resource.status.as_ref().map_or(&[][..], |status| &status.history);
    let partly = resource.status.as_ref().and_then(|status| status.partly_applied.as_ref());
    match view {
        View::Json => print_json(&json!({ "history": versions, "partlyApplied": partly }))?,
        View::Text if versions.is_empty() && partly.is_none() => console::print(format_args!(
            "{} has no history yet; it starts with the next version that is applied\n",
            state::title(resource)
        ))?,
        View::Text => console::print(fmt::from_fn(|f| describe(f, partly, versions)))?,
    }
    Ok(Outcome::Fine)
}

fn describe(
    f: &mut Formatter<'_>,
    partly: Option<&AppliedChanges>,
    versions: &[AppliedVersion],
) -> fmt::Result {
    if let Some(partly) = partly {
        write!(f, "{HELD}partly applied{HELD:#}")?;
        changes(f, partly, None)?;
    }
    for (index, version) in versions.iter().enumerate() {
        write!(f, "{STRONG}{}{STRONG:#}  {}", version.applied_at.0, Printable(&version.digest))?;
        // An approval that removes what was kept is a version with the digest of the one before.
        if let Some(distance @ 1..) =
            versions[index + 1..].iter().position(|earlier| earlier.digest == version.digest)
        {
            let earlier = &versions[index + 1 + distance];
            write!(f, "  back to the files of {}", earlier.applied_at.0)?;
        }
        // The oldest may stand for what version 0.1 applied, whose changes are not known.
        let cause = version.change_cause.as_deref();
        if index + 1 == versions.len() && version.changes.change_count == 0 && cause.is_none() {
            return writeln!(f, "\n  no change recorded");
        }
        changes(f, &version.changes, cause)?;
    }
    Ok(())
}

/// Ends the line of the heading.
fn changes(f: &mut Formatter<'_>, applied: &AppliedChanges, cause: Option<&str>) -> fmt::Result {
    match &applied.approved_plan {
        Some(id) => writeln!(f, "  {HELD}approved{HELD:#} as {}", Printable(id))?,
        None => writeln!(f)?,
    }
    if let Some(cause) = cause {
        writeln!(f, "  Cause: {}", Printable(cause))?;
    }
    for change in &applied.changes {
        writeln!(f, "  {} [{}]", Printable(&change.message), Printable(&change.rule))?;
    }
    match applied.change_count - applied.changes.len() as i64 {
        more @ 1.. => writeln!(f, "  and {more} more"),
        _ if applied.changes.is_empty() => writeln!(f, "  no table changed"),
        _ => Ok(()),
    }
}
