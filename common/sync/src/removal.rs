//! When a table is deleted. Nothing else in the project asks for a delete.

use jiff::{SignedDuration, Timestamp};

use crate::{
    desired::Desired,
    failure::Failure,
    mark::Mark,
    observed::Observed,
    progress::Progress,
    row::{Change, Row, Step},
    state::{Instance, Ownership, Request, State, Ticket},
};

/// Gives a table that is to go its step. The caller has seen the guard release its removal or its rebuild, or
/// else the resource is being deleted; and it sends nothing while the resource is paused.
pub(crate) fn choose(row: &mut Row<'_>, desired: &Desired) {
    // Any other state has a request open, an earlier delete among them, or no live table.
    let (State::Live { table, .. } | State::Drifted { table, .. }) = &row.state else { return };
    // Anyone's task or application on it makes the step `Wait`: that could be a delete too.
    let (Step::Idle, Some(seen)) = (&row.step, &row.seen) else { return };
    let owned = table.ownership == Ownership::Owned && table.id == seen.table.id && seen.mark == Mark::Ours;

    if !desired.recycles() && row.is_rebuilt {
        row.halt(Failure::RebuildUnderRetain);
    } else if !desired.recycles() {
        row.step = Step::Due(Change::SetMemo(desired.owner.released(&seen.table.memo)));
    } else if seen.has_binned_twin {
        row.halt(Failure::BinnedTwin);
    } else if owned {
        row.step = Step::Due(Change::Recycle);
    }
}

/// Status can be lost, so before a delete the service itself must show that none is under way or done.
pub(crate) fn is_verified(observed: &Observed) -> bool {
    observed.work.searched && observed.bin.is_some()
}

/// The service takes a signed request for five minutes, and clocks may differ by as much again.
const REQUEST_LIFETIME: SignedDuration = SignedDuration::from_mins(10);

/// Follows a delete that has not taken effect. A second one would erase the table, so the first is forgotten
/// only once the table is to stay, and the delete can no longer arrive.
pub(crate) fn follow(
    (table, request, failure): (Instance, Request, Option<Failure>),
    progress: Progress,
    is_to_stay: bool,
    now: Timestamp,
) -> (State, Step) {
    let is_over = matches!(progress, Progress::Failed(_) | Progress::Declined(_))
        || now.duration_since(request.at) >= REQUEST_LIFETIME;
    let wait = |table, request| (State::Recycling { table, request }, Step::Wait(None));
    let outcome = match progress {
        Progress::Running(ticket) => return wait(table, request.with(ticket, now)),
        Progress::Finished => return wait(table, request.with(Ticket::Done, now)),
        _ if is_to_stay && is_over => return (State::Live { table, failure: None }, Step::Idle),
        _ if is_to_stay => return wait(table, request),
        Progress::Awaited if failure.is_none() => return wait(table, request),
        Progress::Declined(_) => "it was declined in the console".into(),
        Progress::Failed(detail) => format!("its task failed: {detail}"),
        Progress::Stuck => "its task never started".into(),
        Progress::Awaited | Progress::Untraceable => "it may or may not have arrived".into(),
    };
    let failure = failure.unwrap_or_else(|| Failure::delete_unconfirmed(&outcome));
    (State::RecycleFailed { table, request, failure }, Step::Halt)
}
