//! `status`: a resource's tables, held changes and next step.

use std::fmt::{self, Formatter};

use anyhow::Result;
use kube::ResourceExt;
use tcaplus_api::{HeldPlan, Reason, TableStatus, Tcaplus, TcaplusStatus};
use tcaplus_schema::{Printable, Rule, Verdict};

use super::session::is_current;
use crate::{
    console::{self, BAD, GOOD, HELD, STRONG},
    outcome::Outcome,
    output::text,
};

pub fn status(resource: &Tcaplus) -> Result<Outcome> {
    let unseen = TcaplusStatus::default();
    console::print(fmt::from_fn(|f| describe(f, resource, resource.status.as_ref().unwrap_or(&unseen))))?;
    Ok(Outcome::Fine)
}

fn describe(f: &mut Formatter<'_>, resource: &Tcaplus, status: &TcaplusStatus) -> fmt::Result {
    write!(f, "{STRONG}{}/{}{STRONG:#}: ", resource.namespace().unwrap_or_default(), resource.name_any())?;
    match status.ready() {
        Some(ready) => {
            let (style, state) = match ready.status.as_str() {
                _ if !is_current(resource) => (HELD, "out of date"),
                "True" => (GOOD, "ready"),
                _ => (BAD, "not ready"),
            };
            writeln!(
                f,
                "{style}{state}{style:#} ({})\n  {}",
                Printable(&ready.reason),
                Printable(&ready.message)
            )?;
        }
        None => writeln!(f, "{HELD}not seen by an operator yet{HELD:#}")?,
    }
    let sources = [
        ("ConfigMap", &status.config_map),
        ("Source", &status.source_digest),
        ("In force", &status.applied_digest),
    ];
    let rows = sources.into_iter().filter_map(|(label, value)| Some([format!("{label}:"), value.clone()?]));
    text::columns(f, &rows.collect::<Vec<_>>())?;

    if !status.tables.is_empty() {
        writeln!(f, "\n{STRONG}Tables{STRONG:#}")?;
        text::columns(f, &status.tables.iter().map(row).collect::<Vec<_>>())?;
    }
    if let Some(plan) = &status.plan {
        writeln!(f, "\n{STRONG}Held changes{STRONG:#}")?;
        held_changes(f, plan)?;
    }
    writeln!(f, "\n{STRONG}Next:{STRONG:#} {}", Printable(&next_step(resource, status)))
}

fn row(table: &TableStatus) -> [String; 6] {
    [
        table.name.clone(),
        format!("{:?}", table.type_).to_uppercase(),
        table.primary_key.join(", "),
        table.id.clone().unwrap_or_default(),
        table.state.map(|state| format!("{state:?}")).unwrap_or_default(),
        table.error.clone().unwrap_or_default(),
    ]
}

pub fn held_changes(f: &mut Formatter<'_>, plan: &HeldPlan) -> fmt::Result {
    // A newer operator may have rules that this command does not know.
    let otherwise = if plan.id.is_some() { Verdict::NeedsApproval } else { Verdict::Incompatible };
    for change in &plan.changes {
        let rule = Rule::ALL.iter().find(|rule| rule.id() == change.rule);
        text::change(f, rule.map_or(otherwise, |rule| rule.verdict()), &change.rule, &change.message)?;
        writeln!(f)?;
    }
    match plan.omitted {
        Some(omitted @ 1..) => writeln!(f, "  and {omitted} more, which `kubectl tcaplus plan` lists"),
        _ => Ok(()),
    }
}

fn next_step(resource: &Tcaplus, status: &TcaplusStatus) -> String {
    let (name, namespace) = (resource.name_any(), resource.namespace().unwrap_or_default());
    let Some(ready) = status.ready().filter(|_| is_current(resource)) else {
        let operator = if resource.spec.config_map_ref.is_some() { "external" } else { "owned" };
        return format!(
            "wait for {operator}-operator to see the latest spec; if it does not, check that it is running"
        );
    };
    if let Some(id) = status.plan.as_ref().and_then(|plan| plan.id.as_ref())
        && resource.spec.approved_plan.as_ref() != Some(id)
    {
        return format!(
            "revert the change, set spec.approvedPlan: {id}, or run kubectl tcaplus approve {name} -n {namespace}"
        );
    }
    let step = match Reason::named(&ready.reason) {
        Some(Reason::Accepted | Reason::Applied) => "nothing to do",
        Some(Reason::NoTables) => "declare a table with option (tcaplusservice.tcaplus_primary_key)",
        Some(Reason::ConfigMapNotFound) => "create the ConfigMap",
        Some(Reason::ChecksumMismatch) => {
            "apply the pinned files, or set spec.checksum to the source's digest"
        }
        Some(Reason::Applying | Reason::CloudUnavailable) => "wait; the operator goes on by itself",
        Some(Reason::InvalidSchema) => "mend the files; kubectl tcaplus check shows every error",
        Some(Reason::IncompatibleChange) => "revert the change; no approval releases it",
        Some(Reason::Suspended) => "unset spec.suspend",
        _ => "do what the message above says",
    };
    step.to_owned()
}
