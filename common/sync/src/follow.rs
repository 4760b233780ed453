//! Brings one table's state up to date with what the service shows. It decides no change.

use tcaplus_api::Action;

use crate::{
    capacity,
    desired::Desired,
    failure::Failure,
    hash::short_hash,
    mark::Mark,
    observed::Health,
    progress::{self, Progress},
    removal,
    row::{IN_THE_CONSOLE, Row, Step},
    seen::Seen,
    state::{Instance, Ownership, Request, State, Ticket},
    work::Work,
};

const OVERTAKEN: &str = "was changed by hand while the operator's change to it waits in the Tencent Cloud console. \
    Reject that application: a delete would now erase the table";

/// On entry `row.changed_by_hand` says only that its schema differs from the recorded one.
pub(crate) fn follow(row: &mut Row<'_>, desired: &Desired, work: &Work) {
    if let Some((action, request)) = row.state.request().map(|(action, request)| (action, request.clone())) {
        let progress = progress::of(row.name, action, &request, work);
        // Until a person has decided our application, whatever the table shows is someone else's work.
        let is_undecided = matches!(&progress, Progress::Running(ticket @ Ticket::Application(_)) if *ticket == request.ticket);
        let effect = effect(row, desired, &progress);
        if is_undecided && effect.is_some() {
            row.step = Step::Wait(Some(OVERTAKEN.into()));
        } else if let Some(state) = effect {
            row.changed_by_hand &= action == Action::Resize;
            row.state = state;
        } else {
            row.changed_by_hand &= !matches!(action, Action::Create | Action::Recover);
            (row.state, row.step) = without_effect(row, request, progress, desired, work);
        }
    }
    if row.state.request().is_none() {
        place(row, desired);
        check_health(row, desired, work);
    }
}

/// The state that the open request has led to, if the table shows it. That ends a request whatever its task
/// says, since the service leaves some tasks unfinished for good.
fn effect(row: &Row<'_>, desired: &Desired, progress: &Progress) -> Option<State> {
    // The service may list a table while it is still making it.
    let arrived =
        row.live().filter(|live| live.health == Health::Running || !matches!(progress, Progress::Running(_)));
    let table = match &row.state {
        State::Recycling { table, .. } | State::RecycleFailed { table, .. } => {
            let is_gone = row.live().is_none_or(|live| live.id != table.id);
            return is_gone.then(|| match progress {
                Progress::Declined(_) | Progress::Failed(_) => {
                    State::Lost { was: table.clone(), failure: None }
                }
                _ => State::Absent { failure: None },
            });
        }
        State::Creating { was: Some(was), .. } | State::Recovering { was: Some(was), .. }
            if was.id == arrived?.id =>
        {
            Instance { ownership: brought(row, desired), ..was.clone() }
        }
        // Then the table that is there is someone else's work.
        State::Creating { .. } if matches!(progress, Progress::Failed(_)) => Instance::found(&arrived?.id),
        State::Creating { capacity, .. } => {
            let (id, listed) = (arrived?.id.clone(), arrived?.capacity);
            let capacity = capacity.map(|set| match progress {
                Progress::Finished => capacity::applied(set),
                _ => capacity::presumed(set, desired.capacity(row.name), listed),
            });
            Instance { id, ownership: brought(row, desired), capacity }
        }
        State::Recovering { .. } => {
            Instance { ownership: brought(row, desired), ..Instance::found(&arrived?.id) }
        }
        State::Altering { table, from_files, .. } => {
            let files = short_hash(&row.live()?.version());
            let altered = from_files.as_ref().map_or(row.changed_by_hand, |before| *before != files);
            altered.then(|| table.clone())?
        }
        State::Resizing { table, to, request } => {
            let listed = row.live()?.capacity;
            let asked = to.map_or(desired.capacity(row.name), |to| to.reservation());
            let is_shown = capacity::resize(asked, table.capacity, listed) == Ok(None);
            // Of the three figures, only the volume is sure to be listed as it was set.
            let is_done = (*progress == Progress::Finished || request.ticket == Ticket::Done)
                && asked.volume_gb.is_none_or(|volume| volume == listed.volume_gb);
            (is_shown || is_done)
                .then(|| Instance { capacity: to.map(capacity::applied), ..table.clone() })?
        }
        _ => return None,
    };
    Some(State::Live { table, failure: None })
}

/// Whose the table is that has appeared after our create or recovery.
fn brought(row: &Row<'_>, desired: &Desired) -> Ownership {
    match &row.seen {
        Some(seen) if seen.mark == Mark::Ours => Ownership::Owned,
        Some(seen) if seen.mark == Mark::Predecessor => Ownership::Found,
        Some(seen) if seen.in_reach && !desired.target.adopt => Ownership::Unmarked,
        _ => Ownership::Found,
    }
}

fn without_effect(
    row: &Row<'_>,
    request: Request,
    progress: Progress,
    desired: &Desired,
    work: &Work,
) -> (State, Step) {
    let (state, now) = (row.state.clone(), work.read_at);
    if let State::Recycling { table, .. } | State::RecycleFailed { table, .. } = &state {
        let is_ours = row.seen.as_ref().is_some_and(|seen| seen.mark == Mark::Ours);
        let is_to_stay = row.wanted && !row.is_rebuilt || !desired.recycles() || !is_ours;
        return removal::follow(
            (table.clone(), request, state.failure().cloned()),
            progress,
            is_to_stay,
            now,
        );
    }
    let failure = match progress {
        Progress::Running(ticket @ Ticket::Application(_)) if request.ticket == Ticket::Unanswered => {
            return (state.without_figures().with_request(request.with(ticket, now)), Step::Wait(None));
        }
        Progress::Running(ticket) => {
            return (state.with_request(request.with(ticket, now)), Step::Wait(None));
        }
        Progress::Finished => return (state.with_request(request.with(Ticket::Done, now)), Step::Wait(None)),
        Progress::Awaited => return (state, Step::Wait(None)),
        // A no stands until the spec or the files change.
        Progress::Declined(id) if request.revision == desired.revision => {
            let declined =
                Request { ticket: Ticket::Declined(id), retries: Some(Failure::Declined), ..request };
            return (state.with_request(declined), Step::Halt);
        }
        Progress::Declined(_) => return (state.at_rest(None), Step::Idle),
        Progress::Untraceable if request.ticket == Ticket::Done => Failure::NoEffect,
        Progress::Untraceable => return (state.at_rest(request.retries), Step::Idle),
        Progress::Failed(detail) => Failure::TaskFailed(detail),
        Progress::Stuck => Failure::TaskStuck,
    };
    (state.at_rest(Some(failure)), Step::Halt)
}

/// Decides whether a table with no request open is someone else's, live, lost or absent. A failure is kept
/// only while that stays the same.
fn place(row: &mut Row<'_>, desired: &Desired) {
    let known = row.state.instance().cloned();
    let was_live = matches!(row.state, State::Live { .. } | State::Drifted { .. });
    let failure = row.state.failure().filter(|_| was_live == row.live().is_some()).cloned();
    row.state = match (&row.seen, known) {
        (Some(seen), was) if !seen.in_reach => {
            row.step = Step::Leave(conflict(row.name, seen, desired));
            State::Conflict {
                was: was.map(|was| Instance::found(&was.id)),
                yielded: seen.mark == Mark::Yielded,
            }
        }
        (Some(seen), known) if !seen.binned => {
            let table = known.filter(|known| known.id == seen.table.id);
            State::Live { table: refreshed(table.unwrap_or(Instance::found(&seen.table.id)), seen), failure }
        }
        // Its owner has binned it before we could take it over.
        (Some(seen), _) if seen.mark == Mark::Predecessor => State::Absent { failure },
        (_, Some(was)) => State::Lost { was, failure },
        (_, None) => State::Absent { failure },
    };
    if row.step == Step::Halt && row.state.failure().is_none() {
        row.step = Step::Idle;
    }
}

/// Ownership ends with the mark, which is how a person takes a table away.
fn refreshed(table: Instance, seen: &Seen<'_>) -> Instance {
    let ownership = match (table.ownership, &seen.mark) {
        (Ownership::Owned | Ownership::Unmarked, Mark::Ours) => Ownership::Owned,
        (Ownership::Unmarked, Mark::None | Mark::Garbled) => Ownership::Unmarked,
        _ => Ownership::Found,
    };
    let capacity = table.capacity.map(|applied| capacity::compared(applied, seen.table.capacity));
    Instance { ownership, capacity, ..table }
}

fn conflict(name: &str, seen: &Seen<'_>, desired: &Desired) -> String {
    let place = if seen.binned { " in the recycle bin" } else { "" };
    match &seen.mark {
        Mark::Other(owner) => format!("table {name}{place} is owned by Tcaplus {owner}"),
        Mark::Yielded => format!(
            "table {name}{place} was taken over by Tcaplus {}: clear spec.target.adoptFrom first, and to \
             take the table back set it again once status shows that",
            desired.target.adopt_from.as_deref().unwrap_or_default()
        ),
        Mark::Ambiguous => {
            format!("the recycle bin holds several tables named {name}; recover the right one in the console")
        }
        Mark::Garbled => format!(
            "table {name}{place} has a damaged mark: the service may drop '[', ']' or '=' from a memo, or cut it"
        ),
        Mark::Hidden => format!(
            "table {name}{place} may be another resource's; recover it in the console to see its mark"
        ),
        _ => format!("table {name}{place} is unmarked"),
    }
}

fn check_health(row: &mut Row<'_>, desired: &Desired, work: &Work) {
    match row.live().map(|live| &live.health) {
        _ if matches!(row.step, Step::Leave(_)) => {}
        Some(Health::Busy(status)) => row.step = Step::Wait(Some(format!("has the status {status:?}"))),
        _ if work.pending_application(row.name).is_some() => {
            row.step = Step::Wait(Some(IN_THE_CONSOLE.into()))
        }
        _ if work.is_busy_with(row.name) => row.step = Step::Wait(None),
        Some(Health::Broken(fault)) => row.halt(Failure::Reported(fault.clone())),
        _ => {}
    }
    // An edit asks again, so the next attempt is recorded as a first one.
    if desired.edited && row.step != Step::Halt {
        row.set_failure(None);
    }
}
