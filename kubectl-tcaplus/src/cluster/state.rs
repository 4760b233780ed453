//! What a resource's spec and status say together.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::ResourceExt;
use serde::Serialize;
use tcaplus_api::{HeldPlan, Reason, TableState, Tcaplus, Waiting, WaitingFor};
use tcaplus_planner::{Guard, Record};

use crate::console::list;

pub const OUT_OF_DATE: &str = "OutOfDate";

/// `status.plan`, which has two meanings.
#[derive(Clone, Copy, PartialEq)]
pub enum Plan<'a> {
    /// Nothing goes on until it is approved or reverted.
    Held(&'a HeldPlan),
    /// Nothing waits for it. It would remove what `Keep` has kept.
    Kept(&'a HeldPlan),
}

/// What has become of `spec.approvedPlan`.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Approval {
    /// No operator has seen it.
    Unseen,
    Unused,
    /// It is `status.deletionPlan`.
    Deletion,
    /// It releases the present loss, which has not begun.
    Waiting,
    UnderWay,
    Spent,
}

pub fn title(resource: &Tcaplus) -> String {
    format!("{}/{}", resource.namespace().unwrap_or_default(), resource.name_any())
}

/// Whether an operator has seen the resource's latest spec. A restored status may name a later generation.
pub fn is_current(resource: &Tcaplus) -> bool {
    resource
        .status
        .as_ref()
        .is_some_and(|status| Some(status.observed_generation) == resource.metadata.generation)
}

/// The `Stalled` condition, if it is about the latest spec.
pub fn stall(resource: &Tcaplus) -> Option<&Condition> {
    let stalled = resource.status.as_ref()?.condition("Stalled")?;
    (stalled.status == "True" && stalled.observed_generation == resource.metadata.generation)
        .then_some(stalled)
}

/// For the latest spec. The ConfigMap may have changed since.
pub fn is_ready(resource: &Tcaplus) -> bool {
    let ready = resource.status.as_ref().and_then(|status| status.ready());
    is_current(resource) && stall(resource).is_none() && ready.is_some_and(|ready| ready.status == "True")
}

/// Its reason and message. For a resource that no operator has caught up with, they are this command's own.
pub fn condition(resource: &Tcaplus) -> (&str, &str) {
    let ready = resource.status.as_ref().and_then(|status| status.ready()).filter(|_| is_current(resource));
    match stall(resource).or(ready) {
        Some(condition) => (&condition.reason, &condition.message),
        None if resource.spec.config_map_ref.is_some() => {
            (OUT_OF_DATE, "external-operator has not seen the latest spec.")
        }
        None => (OUT_OF_DATE, "owned-operator has not seen the latest spec."),
    }
}

/// `status.waiting`, if it is about the latest spec and nothing worse has happened.
pub fn waiting(resource: &Tcaplus) -> Option<&Waiting> {
    resource.status.as_ref()?.waiting.as_ref().filter(|_| is_current(resource) && stall(resource).is_none())
}

/// What follows "waits for".
pub fn awaited(waiting: &Waiting) -> &'static str {
    match waiting.cause {
        WaitingFor::Wave if waiting.until.is_some() => "the soak",
        WaitingFor::Wave => "an earlier wave",
        WaitingFor::Servers => "old servers to go",
        WaitingFor::Window => "a window",
    }
}

/// Whether nothing is left to do. A resource can be ready while a removal waits.
pub fn is_at_rest(resource: &Tcaplus) -> bool {
    is_ready(resource) && condition(resource).0 != Reason::RemovalPending.as_str()
}

/// Since when it has been stalled, waiting or at work; or else since when it has had its files.
pub fn since(resource: &Tcaplus) -> Option<Timestamp> {
    let status = resource.status.as_ref().filter(|_| is_current(resource))?;
    let applied = status.history.first().filter(|_| is_ready(resource)).map(|version| &version.applied_at);
    let condition = stall(resource).or(status.condition("Reconciling")).or(status.ready());
    let time = waiting(resource).map(|it| &it.since).or(applied);
    Some(time.or(condition.map(|it| &it.last_transition_time))?.0)
}

/// The digests of the files that it wants and of those that it has, as short as a commit's.
pub fn wants_and_has(resource: &Tcaplus) -> [Option<String>; 2] {
    let Some(status) = &resource.status else { return [None, None] };
    [&status.source_digest, &status.applied_digest].map(|digest| digest.as_deref().map(short))
}

pub fn short(digest: &str) -> String {
    format!("{:.12}", digest.trim_start_matches("sha256:"))
}

/// What its reason does not say.
pub fn notes(resource: &Tcaplus) -> Vec<String> {
    let total = |listed: usize, omitted: Option<i64>, what: &str| {
        Some(listed as i64 + omitted.unwrap_or(0)).filter(|all| *all > 0).map(|all| format!("{all} {what}"))
    };
    let status = resource.status.as_ref();
    let notes = [
        resource.metadata.deletion_timestamp.as_ref().map(|_| "being deleted".into()),
        resource.spec.is_suspended().then(|| "suspended".into()),
        status.and_then(|it| total(it.retained.len(), it.retained_omitted, "retained")),
        status
            .filter(|it| it.waiting.is_none())
            .and_then(|it| total(it.pending.len(), it.pending_omitted, "pending")),
        status.and_then(|it| total(0, it.unmanaged_tables, "unmanaged")),
        approval(resource).and_then(|(_, standing)| match standing {
            Approval::Unused => Some("unused approval".into()),
            Approval::Deletion => Some("deletion approved".into()),
            Approval::Waiting => Some("loss approved".into()),
            Approval::Unseen | Approval::UnderWay | Approval::Spent => None,
        }),
    ];
    notes.into_iter().flatten().collect()
}

pub fn plan(resource: &Tcaplus) -> Option<Plan<'_>> {
    let status = resource.status.as_ref()?;
    let reason = status.reason();
    let is_held = status.retained.is_empty()
        || matches!(reason, Some(Reason::ApprovalRequired | Reason::IncompatibleChange | Reason::Drifted));
    status.plan.as_ref().map(if is_held { Plan::Held } else { Plan::Kept })
}

pub fn approval(resource: &Tcaplus) -> Option<(&str, Approval)> {
    let id = resource.spec.approval()?;
    let standing = match Record::of(resource).ok().filter(|_| is_current(resource)) {
        None => Approval::Unseen,
        Some(record) if record.under_way() == Some(id) => Approval::UnderWay,
        Some(record) if record.is_spent(id) => Approval::Spent,
        Some(record) if Guard::of(&resource.spec).releases_files_of(&record) || repair_waits(resource) => {
            Approval::Waiting
        }
        Some(_) if deletion_plan(resource) == Some(id) => Approval::Deletion,
        Some(_) => Approval::Unused,
    };
    Some((id, standing))
}

/// A table that was changed by hand is held until its repair is approved.
fn repair_waits(resource: &Tcaplus) -> bool {
    resource.status.as_ref().is_some_and(|status| {
        let mut states = status.tables.iter().filter_map(|table| table.state);
        !status.pending.is_empty() && states.any(|it| matches!(it, TableState::Lost | TableState::Drifted))
    })
}

/// `status.deletionPlan`, where an approval of it has any effect.
pub fn deletion_plan(resource: &Tcaplus) -> Option<&str> {
    resource.spec.target.as_ref().filter(|target| target.deletion_policy.recycles())?;
    resource.status.as_ref()?.deletion_plan.as_deref()
}

/// What deleting the resource does to the tables, once that is approved.
pub fn deletion(resource: &Tcaplus) -> String {
    let status = resource.status.iter();
    let tables = status.clone().flat_map(|status| &status.tables);
    let live =
        tables.filter(|it| it.owned != Some(false) && it.id.is_some() && it.state != Some(TableState::Lost));
    let going = format!("deleting the resource moves {} to the recycle bin", list(live.map(|it| &it.name)));
    match list(status.flat_map(|status| &status.other_tables).filter(|it| it.released).map(|it| &it.name)) {
        none if none.is_empty() => going,
        released => format!("{going}; these were released earlier, and stay live and billed: {released}"),
    }
}

/// The field manager that sets `spec.approvedPlan` with each deploy, if that is Helm or a server-side apply.
pub fn deployer(resource: &Tcaplus) -> Option<&str> {
    resource.managed_fields().iter().find_map(|entry| {
        let manager = entry.manager.as_deref()?;
        let owns = entry.fields_v1.as_ref()?.0["f:spec"].get("f:approvedPlan").is_some();
        let deploys = entry.operation.as_deref() == Some("Apply") || manager.starts_with("helm");
        (owns && deploys).then_some(manager)
    })
}

pub fn approval_in_git(id: &str) -> String {
    format!("approve in Git: set spec.approvedPlan: {id}")
}
