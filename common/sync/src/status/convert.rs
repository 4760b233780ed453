//! Status to record, and back.

use tcaplus_api::{Action, AppliedCapacity, Operation, TableState, TableStatus, TcaplusStatus};

use crate::{
    capacity::Capacity,
    decision::Decision,
    failure::{Failure, Fault},
    guard::Approvals,
    history::stored_time,
    row::Step,
    state::{Entry, Instance, Ownership, Record, Request, State, Ticket},
};

/// The record in a status that has been through [`upgrade`](super::upgrade).
pub fn read(status: &TcaplusStatus) -> Record {
    let tables = status.tables.iter().map(|table| {
        let state = read_state(table, status.applied_capacity.get(&table.name).copied());
        (table.name.clone(), Entry { type_: table.type_, primary_key: table.primary_key.clone(), state })
    });
    Record {
        tables: tables.collect(),
        schema: status.schema.clone(),
        approvals: Approvals::of(status),
        applied: status.partly_applied.clone(),
        leftover_files: status.leftover_files,
    }
}

fn read_state(table: &TableStatus, capacity: Option<AppliedCapacity>) -> State {
    let ownership = match table.owned {
        Some(true) => Ownership::Owned,
        _ if table.unmarked => Ownership::Unmarked,
        _ => Ownership::Found,
    };
    // Version 0.1 forgot the id of a lost table once it began to bring it back.
    let instance = || Instance { id: table.id.clone().unwrap_or_default(), ownership, capacity };
    let was = (table.id.is_some() || table.lost).then(instance);
    let transient = table.error_is_transient;
    let failure = table.error.clone().map(|message| Failure::Reported(Fault { message, transient }));

    let Some(operation) = &table.operation else {
        return match (table.state, was) {
            (Some(TableState::Conflict), was) => State::Conflict { was, yielded: table.yielded },
            (_, None) => State::Absent { failure },
            (_, Some(was)) if table.lost => State::Lost { was, failure },
            (Some(TableState::Drifted), Some(table)) => State::Drifted { table, failure },
            (_, Some(table)) => State::Live { table, failure },
        };
    };
    let has_stopped = table.state == Some(TableState::Failed);
    let ticket = match (&operation.task, &operation.application) {
        (Some(task), _) => Ticket::Tasks(operation.other_tasks.iter().chain([task]).cloned().collect()),
        (_, Some(id)) if has_stopped && operation.action != Action::Recycle => Ticket::Declined(id.clone()),
        (_, Some(id)) => Ticket::Application(id.clone()),
        _ if operation.reported_done => Ticket::Done,
        _ => Ticket::Unanswered,
    };
    let request = |retries| Request {
        at: operation.started_at.0,
        revision: operation.revision.clone(),
        ticket,
        retries,
    };
    let (table, capacity) = (instance(), operation.capacity.map(Capacity::or_default));
    match (operation.action, failure) {
        (Action::Create, failure) => State::Creating { was, capacity, request: request(failure) },
        (Action::Recover, failure) => State::Recovering { was, request: request(failure) },
        (Action::Alter, failure) => {
            State::Altering { table, from_files: operation.from_files.clone(), request: request(failure) }
        }
        (Action::Resize, failure) => State::Resizing { table, to: capacity, request: request(failure) },
        (Action::Recycle, None) => State::Recycling { table, request: request(None) },
        (Action::Recycle, Some(failure)) => State::RecycleFailed { table, request: request(None), failure },
    }
}

pub(crate) fn write(decision: &Decision, status: &mut TcaplusStatus) {
    let Record { tables, schema, approvals, applied, leftover_files } = &decision.record;
    let entries = tables.values().zip(decision.rows());
    status.tables =
        entries.map(|(entry, (name, _, outlook))| write_table(name, entry, &outlook.step)).collect();
    let capacities =
        decision.rows().filter_map(|(name, state, ..)| Some((name.into(), state.instance()?.capacity?)));
    status.applied_capacity = capacities.collect();
    (status.schema, status.partly_applied, status.leftover_files) =
        (schema.clone(), applied.clone(), *leftover_files);
    approvals.write(status);
}

fn write_table(name: &str, Entry { type_, primary_key, state }: &Entry, step: &Step) -> TableStatus {
    let ownership = state.instance().map(|instance| instance.ownership);
    TableStatus {
        id: state.instance().map(|instance| instance.id.clone()).filter(|id| !id.is_empty()),
        state: Some(shown(state, step)),
        owned: Some(ownership == Some(Ownership::Owned)),
        lost: state.lost().is_some(),
        unmarked: ownership == Some(Ownership::Unmarked),
        yielded: matches!(state, State::Conflict { yielded: true, .. }),
        error: state.failure().map(Failure::text),
        error_is_transient: state.failure().is_some_and(Failure::is_transient),
        operation: state.request().map(|(action, request)| write_operation(state, action, request)),
        ..TableStatus::declared(name.into(), *type_, primary_key.clone())
    }
}

fn write_operation(state: &State, action: Action, request: &Request) -> Operation {
    let (mut tasks, application) = match &request.ticket {
        Ticket::Tasks(ids) => (ids.clone(), None),
        Ticket::Application(id) | Ticket::Declined(id) => (Vec::new(), Some(id.clone())),
        Ticket::Unanswered | Ticket::Done => (Vec::new(), None),
    };
    let (capacity, from_files) = match state {
        State::Creating { capacity, .. } | State::Resizing { to: capacity, .. } => (*capacity, None),
        State::Altering { from_files, .. } => (None, from_files.clone()),
        _ => (None, None),
    };
    Operation {
        action,
        started_at: stored_time(request.at),
        revision: request.revision.clone(),
        reported_done: request.ticket == Ticket::Done,
        task: tasks.pop(),
        other_tasks: tasks,
        application,
        capacity: capacity.map(Capacity::reservation),
        from_files,
    }
}

/// The state as users see it.
pub(crate) fn shown(state: &State, step: &Step) -> TableState {
    match (state, state.request()) {
        (State::RecycleFailed { .. }, _) => TableState::Failed,
        (_, Some((action, request))) => match (&request.ticket, action) {
            (Ticket::Declined(_), _) => TableState::Failed,
            (Ticket::Application(_), _) => TableState::AwaitingApproval,
            (_, Action::Create) => TableState::Creating,
            (_, Action::Alter) => TableState::Altering,
            (_, Action::Resize) => TableState::Resizing,
            (_, Action::Recover) => TableState::Recovering,
            (_, Action::Recycle) => TableState::Recycling,
        },
        _ if state.failure().is_some() => TableState::Failed,
        (State::Conflict { .. }, _) => TableState::Conflict,
        (State::Lost { .. }, _) => TableState::Lost,
        (State::Drifted { .. }, _) => TableState::Drifted,
        (State::Live { .. }, _) if *step == Step::Idle => TableState::Live,
        _ => TableState::Pending,
    }
}
