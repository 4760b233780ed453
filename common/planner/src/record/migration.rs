//! Reads a status of format 1 or 2, which had the record spread over its fields. Nothing else knows those.
//!
//! Format 1 is format 2 without `usedApprovals`, `history`, `lost` and the figures of an operation.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, de::DeserializeOwned};
use tcaplus_api::{
    Action, AppliedChanges, AppliedVersion, HeldPlan, Operation, Reason, Reservation, TableState,
    TableStatus, Tcaplus, TcaplusStatus, UnknownFields,
};
use tcaplus_schema::{Change, Plan, Schema, Verdict};

use super::{
    AppliedCapacity, Approvals, Capacity, Entry, Facts, Failure, FailureKind, Instance, Presence, Record,
    Request, Ticket, Timeline, UnderWay, Unreadable, Write, parts,
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct OldStatus {
    schema: Option<String>,
    approval: Option<OldApproval>,
    used_approvals: Option<Vec<String>>,
    applied_capacity: BTreeMap<String, AppliedCapacity>,
    leftover_files: bool,
}

#[derive(Deserialize)]
struct OldApproval {
    plan: String,
    changes: BTreeSet<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct OldTable {
    lost: bool,
    unmarked: bool,
    error_is_transient: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct OldOperation {
    revision: String,
    reported_done: bool,
    other_tasks: Vec<String>,
    capacity: Option<Reservation>,
}

fn read<T: DeserializeOwned>(fields: &UnknownFields) -> Result<T, Unreadable> {
    serde_json::to_value(fields).and_then(serde_json::from_value).map_err(|_| Unreadable::Damaged)
}

/// `None` if the status is of neither format.
pub(super) fn record(resource: &Tcaplus, status: &TcaplusStatus) -> Result<Option<Record>, Unreadable> {
    let old: OldStatus = read(&status.unknown)?;
    let Some(schema) = old.schema.as_deref().map(Schema::decode).transpose()? else { return Ok(None) };
    // Only the spec that the status was written for says anything about the past.
    let is_current = resource.metadata.generation == Some(status.observed_generation);
    let standing = resource.spec.approval().filter(|_| is_current);
    // Format 1 did not say whether an approval was used.
    let approved = standing.filter(|_| old.used_approvals.is_none());

    let mut approvals = Approvals::default();
    let in_history = status.history.iter().map(|version| &version.changes).chain(&status.partly_applied);
    let used = in_history.filter_map(|changes| changes.approved_plan.as_deref());
    let used = used.chain(old.used_approvals.iter().flatten().map(String::as_str));
    // One that was left in place, or came with a shared base, cannot be told from one that was set in advance.
    let left_in_place = standing.filter(|_| reason(status).is_some_and(Reason::is_ready));
    let under_way = old.approval.as_ref().map(|approval| approval.plan.as_str());
    used.chain(left_in_place).chain(under_way).for_each(|id| approvals.spend(id));
    approvals.under_way = old.approval.map(|it| UnderWay { id: it.plan, losses: it.changes });

    let mut tables = BTreeMap::new();
    for table in status.tables.iter().filter(|table| table.state.is_some()) {
        let mut entry = entry(table, old.applied_capacity.get(&table.name).copied(), status)?;
        // Format 1 forgot a loss once that was approved. But a table of files that were applied has been live.
        let was_live = table.owned.is_none() && status.applied_digest == status.source_digest;
        if entry.instance.is_none() && was_live && table.state != Some(TableState::Conflict) {
            entry.instance = Some(Instance { presence: Presence::Lost, ..Instance::default() });
            if let Some(id) = approved {
                let plan =
                    approvals.under_way.get_or_insert(UnderWay { id: id.into(), losses: BTreeSet::new() });
                plan.losses.insert(Change::table_lost(&table.name, "").fingerprint());
                approvals.spend(id);
            }
        }
        tables.insert(table.name.clone(), entry);
    }

    let presence = |table: &str| Some(tables.get(table)?.instance.as_ref()?.presence);
    let those = |wanted: &dyn Fn(Option<Presence>) -> bool| {
        Schema::gather(parts(&schema).filter(|(_, table)| wanted(presence(table))))
    };
    let (in_force, former) = match tables.is_empty() {
        true => (schema.clone(), Schema::default()),
        false => {
            (those(&|it| it == Some(Presence::Live)), those(&|it| it.is_some_and(|it| it != Presence::Live)))
        }
    };
    let facts = Facts {
        approvals,
        timeline: history(status).first().map(|it| Timeline::starting(it.applied_at.0)).unwrap_or_default(),
        uid: resource.metadata.uid.clone().filter(|_| !tables.is_empty()).unwrap_or_default(),
        has_leftovers: old.leftover_files,
        tables,
        ..Facts::default()
    };
    Ok(Some(Record { in_force, former, declared: Schema::default(), facts }))
}

fn entry(
    table: &TableStatus,
    capacity: Option<AppliedCapacity>,
    status: &TcaplusStatus,
) -> Result<Entry, Unreadable> {
    let old: OldTable = read(&table.unknown)?;
    let presence = match table.state {
        Some(TableState::Conflict) => Presence::Foreign,
        state if old.lost || state == Some(TableState::Lost) => Presence::Lost,
        _ => Presence::Live,
    };
    let id = table.id.clone().or(old.lost.then(String::new));
    let instance =
        id.map(|id| Instance { id, presence, awaits_mark: old.unmarked, capacity, ..Instance::default() });
    let is_transient = old.error_is_transient || reason(status) == Some(Reason::CloudUnavailable);
    let kind = if is_transient { FailureKind::Transient } else { FailureKind::Refused };
    let request = table.operation.as_ref().map(|it| request(it, table.state)).transpose()?;
    Ok(Entry { instance, request, failure: table.error.clone().map(|message| Failure { kind, message }) })
}

fn request(operation: &Operation, state: Option<TableState>) -> Result<Request, Unreadable> {
    let old: OldOperation = read(&operation.unknown)?;
    let is_declined = state == Some(TableState::Failed) && operation.action != Action::Recycle;
    let ticket = match (operation.task.clone(), operation.application.clone()) {
        (Some(task), _) => Ticket::Tasks(old.other_tasks.into_iter().chain([task]).collect()),
        (_, Some(id)) if is_declined => Ticket::Declined(id),
        (_, Some(id)) => Ticket::Application(id),
        _ if old.reported_done => Ticket::Done,
        _ => Ticket::Unanswered,
    };
    let figures = Capacity::or_default(old.capacity.unwrap_or_default());
    let write = match operation.action {
        Action::Create => Write::Create(figures, String::new()),
        Action::Alter => Write::Alter(None),
        Action::Resize => Write::Resize(figures),
        Action::Recover => Write::Recover,
        Action::Recycle => Write::Recycle,
        Action::Mark => return Err(Unreadable::Damaged),
    };
    let (at, has_figures) = (operation.started_at.0, old.capacity.is_some());
    Ok(Request { write, ticket, at, revision: old.revision, is_own: false, has_figures })
}

/// Format 1 had no history. What it applied has been in force at least since Ready last changed.
fn history(status: &TcaplusStatus) -> Vec<AppliedVersion> {
    match (&status.applied_digest, status.ready()) {
        (Some(digest), Some(ready)) if status.history.is_empty() => vec![AppliedVersion {
            change_cause: None,
            digest: digest.clone(),
            applied_at: ready.last_transition_time.clone(),
            changes: AppliedChanges::default(),
        }],
        _ => status.history.clone(),
    }
}

fn reason(status: &TcaplusStatus) -> Option<Reason> {
    status.reason()
}

/// What people read in a status, without the fields that [`record`] has taken in.
pub(crate) fn display(mut status: TcaplusStatus) -> TcaplusStatus {
    if status.record.is_none() {
        status.history = history(&status);
    }
    status.unknown.clear();
    for table in &mut status.tables {
        table.unknown.clear();
        table.operation.iter_mut().for_each(|operation| operation.unknown.clear());
    }
    status
}

/// Whether the record shows the files too. These formats had only the tables, which a resource at rest has in common
/// with its files unless it keeps something.
pub(crate) fn shows_files(status: &TcaplusStatus) -> bool {
    status.record.is_some() || status.retained.is_empty() && reason(status).is_some_and(Reason::is_ready)
}

/// The plan that such a status holds, unless it was held against an approval that is used.
pub(crate) fn held_plan(resource: &Tcaplus) -> Option<HeldPlan> {
    let status = resource.status.as_ref().filter(|status| status.record.is_none())?;
    let used = read::<OldStatus>(&status.unknown).ok()?.used_approvals.unwrap_or_default();
    let is_held = matches!(reason(status), Some(Reason::ApprovalRequired | Reason::Drifted));
    status.plan.clone().filter(|plan| is_held && plan.id.as_ref().is_some_and(|id| !used.contains(id)))
}

/// Lets a held plan keep its id. That could be one from history, and under `Keep` it left out the tables that only
/// kept something.
pub(crate) fn keep_id(held: &HeldPlan, present: &Plan, approvals: &mut Approvals) {
    let losses = present.changes().iter().filter(|change| change.verdict() == Verdict::NeedsApproval);
    let is_listed = |change: &&Change| held.changes.iter().any(|listed| listed.table == change.table);
    let candidates: [Plan; 2] =
        [losses.clone().cloned().collect(), losses.filter(is_listed).cloned().collect()];
    if let (Some(id), Some(plan)) = (held.id.clone(), candidates.iter().find(|plan| plan.id() == held.id)) {
        approvals.under_way =
            Some(UnderWay { id, losses: plan.changes().iter().map(Change::fingerprint).collect() });
    }
}
