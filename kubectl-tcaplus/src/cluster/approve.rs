//! `approve`: sets `spec.approvedPlan` to the plan that a person has just seen.

use std::{fmt, io};

use anyhow::{Context, Result};
use kube::ResourceExt;
use serde_json::json;
use tcaplus_api::Tcaplus;
use tcaplus_schema::Printable;

use super::{
    session::{Session, is_current},
    status::held_changes,
};
use crate::{args::Approve, console, outcome::Outcome};

pub fn approve(session: &Session, args: &Approve) -> Result<Outcome> {
    let resource = session.get(&args.name)?;
    let name = resource.name_any();
    if !is_current(&resource) {
        return Ok(console::refuse(format_args!(
            "the status of {name} is behind its spec; wait for the operator"
        )));
    }
    let Some(plan) = resource.status.as_ref().and_then(|status| status.plan.as_ref()) else {
        return console::print(format_args!("{name} holds no change; there is nothing to approve\n"))
            .map(|()| Outcome::Fine);
    };
    console::print(fmt::from_fn(|f| held_changes(f, plan)))?;
    let Some(id) = &plan.id else {
        return Ok(console::refuse(
            "this plan is incompatible, and no approval releases it; revert the change",
        ));
    };
    let shown = Printable(id);
    if let Some(wanted) = args.plan.as_ref().filter(|&wanted| wanted != id) {
        return Ok(console::refuse(format_args!("the held plan is {shown}, not {}", Printable(wanted))));
    }
    if resource.spec.approved_plan.as_ref() != Some(id) {
        if !args.yes && !confirm(format_args!("Approve {shown} for {}/{name}?", session.namespace))? {
            console::note("not approved; answer y, or pass --yes");
            return Ok(Outcome::NeedsApproval);
        }
        record(session, &resource, id).with_context(|| format!("cannot approve {name}"))?;
    }
    console::print(format_args!("approved {shown} for {}/{name}\n", session.namespace))?;
    Ok(Outcome::Fine)
}

fn confirm(question: impl fmt::Display) -> Result<bool> {
    console::print(format_args!("{question} [y/N] "))?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer).context("cannot read the answer")?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

/// The version makes the write fail if the resource is no longer the one that was shown.
fn record(session: &Session, resource: &Tcaplus, id: &str) -> Result<Tcaplus> {
    let patch = json!({ "metadata": { "resourceVersion": resource.resource_version() }, "spec": { "approvedPlan": id } });
    session.patch(&resource.name_any(), patch)
}
