//! `approve`: sets `spec.approvedPlan` to the plan that a person has just seen.

use std::{fmt, io};

use anyhow::{Context, Result};
use kube::ResourceExt;
use tcaplus_api::{HeldPlan, Tcaplus};
use tcaplus_schema::Printable;

use super::{
    record,
    session::Session,
    state::{self, Plan},
    status::held_changes,
};
use crate::{
    args::Approve,
    console::{self, list},
    group::group_by,
    outcome::Outcome,
};

/// Equal plans are shown once, with one question. A resource that cannot be approved does not stop the others.
pub fn approve(session: &Session, resources: &[Tcaplus], args: &Approve) -> Result<Outcome> {
    let (current, behind): (Vec<_>, Vec<_>) =
        resources.iter().partition(|resource| state::is_current(resource));
    let mut outcome = Outcome::Fine;
    if !behind.is_empty() {
        outcome = console::refuse(format_args!(
            "the status of {} is behind its spec; wait for the operator",
            names(&behind)
        ));
    }
    let (retiring, current): (Vec<_>, Vec<_>) = current.into_iter().partition(|resource| {
        let is_also_held = |id| matches!(state::plan(resource), Some(Plan::Held(it) | Plan::Kept(it)) if it.id.as_deref() == Some(id));
        state::deletion_plan(resource).is_some_and(|id| args.plan.as_deref() == Some(id) && !is_also_held(id))
    });
    for (deletion, group) in group_by(retiring, state::deletion) {
        console::print(format_args!("{}: {}\n", names(&group), Printable(&deletion)))?;
        outcome = outcome.max(set_approval(session, args.plan.as_deref().unwrap_or_default(), group, args)?);
    }
    for (plan, group) in group_by(current, state::plan) {
        let holds = if group.len() == 1 { "holds" } else { "hold" };
        let nothing = format!("{} {holds} no change; there is nothing to approve", names(&group));
        match plan {
            None => console::print(format_args!("{nothing}\n"))?,
            // Or else `approve --yes` in a deploy job would turn each rollback into a removal.
            Some(Plan::Kept(plan)) if args.plan.is_none() => {
                let id = Printable(plan.id.as_deref().unwrap_or_default());
                console::print(format_args!(
                    "{nothing}. To remove what is retained, with its data, add --plan {id}\n"
                ))?;
            }
            Some(Plan::Held(plan) | Plan::Kept(plan)) => {
                if resources.len() > 1 {
                    console::print(format_args!("{}:\n", names(&group)))?;
                }
                outcome = outcome.max(approve_plan(session, plan, group, args)?);
            }
        }
    }
    Ok(outcome)
}

fn approve_plan(session: &Session, plan: &HeldPlan, group: Vec<&Tcaplus>, args: &Approve) -> Result<Outcome> {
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
    set_approval(session, id, group, args)
}

fn set_approval(session: &Session, id: &str, group: Vec<&Tcaplus>, args: &Approve) -> Result<Outcome> {
    let shown = Printable(id);
    let (mut approved, open): (Vec<_>, Vec<_>) =
        group.into_iter().partition(|it| it.spec.approval() == Some(id));
    let (deployed, open): (Vec<_>, Vec<_>) = open.into_iter().partition(|it| state::deployer(it).is_some());
    let mut outcome = Outcome::Fine;
    for (manager, group) in group_by(deployed, state::deployer) {
        outcome = console::refuse(Printable(&format!(
            "{} manages spec.approvedPlan of {}, so the next deploy would fail on a conflict or undo this; {}",
            manager.unwrap_or_default(),
            names(&group),
            state::approval_in_git(id)
        )));
    }
    if !open.is_empty() && !args.yes && !confirm(format_args!("Approve {shown} for {}?", titles(&open)))? {
        console::note("not approved; answer y, or pass --yes");
        return Ok(outcome.max(Outcome::NeedsApproval));
    }
    let bar = console::progress("Approving", open.len());
    for resource in open {
        bar.tick();
        match record::approval(session, resource, id) {
            Ok(()) => approved.push(resource),
            Err(error) => {
                let message = format!("cannot approve {}: {error:#}", resource.name_any());
                bar.suspend(|| console::complain(Printable(&message)));
                outcome = outcome.max(Outcome::CannotTell);
            }
        }
        bar.inc(1);
    }
    drop(bar);
    if !approved.is_empty() {
        console::print(format_args!("approved {shown} for {}\n", titles(&approved)))?;
    }
    Ok(outcome)
}

fn names(resources: &[&Tcaplus]) -> String {
    list(resources.iter().map(|resource| resource.name_any()))
}

fn titles(resources: &[&Tcaplus]) -> String {
    list(resources.iter().copied().map(state::title))
}

fn confirm(question: impl fmt::Display) -> Result<bool> {
    console::print(format_args!("{question} [y/N] "))?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer).context("cannot read the answer")?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
