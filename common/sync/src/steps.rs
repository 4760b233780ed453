//! Past the guard: what each table needs, and in which order.

use std::collections::BTreeSet;

use tcaplus_schema::Plan;

use crate::{
    capacity::{self, Capacity},
    desired::Desired,
    failure::Failure,
    guard::{Ruling, alterations},
    mark::Mark,
    message::list,
    removal,
    row::{Change, Row, Step},
    state::{Ownership, State},
};

/// The resource takes its marked tables on, and each idle one gets the first change that it needs.
///
/// Returns all that would follow, by table, if `looks_ahead`. Nothing is sent then.
pub(crate) fn choose(
    rows: &mut Vec<Row<'_>>,
    desired: &Desired,
    ruling: Option<&Ruling>,
    looks_ahead: bool,
) -> Vec<(String, String)> {
    let no_plan = Plan::default();
    let (plan, kept) = ruling.map_or((&no_plan, &no_plan), |ruling| (&ruling.plan, &ruling.kept));
    let altered: BTreeSet<&str> = alterations(plan).map(|change| change.table.as_str()).collect();
    let mut pending = Vec::new();

    rows.retain(|row| row.wanted || desired.is_suspended() || !matches!(row.state, State::Lost { .. }));
    for row in rows {
        let is_marked = row.seen.as_ref().is_some_and(|seen| seen.mark == Mark::Ours);
        if let State::Live { table, .. } | State::Drifted { table, .. } = &mut row.state
            && is_marked
            && !(desired.is_suspended() || desired.is_deleted())
        {
            table.ownership = Ownership::Owned;
        }
        if row.step != Step::Idle {
            continue;
        }

        let changes = needs(row, desired, altered.contains(row.name), kept.touches(row.name));
        if looks_ahead {
            let described = changes.iter().flatten().map(|change| describe(change, row, desired, plan));
            pending.extend(described.map(|message| (row.name.to_owned(), message)));
        }
        match changes.into_iter().next() {
            // It would be taken on first, so whether it is owned yet makes no difference to what is pending.
            Some(Ok(Change::Recycle)) if !looks_ahead => removal::choose(row, desired),
            Some(Ok(change)) => row.step = Step::Due(change),
            Some(Err(failure)) => row.halt(failure),
            None => row.set_failure(None),
        }
    }
    pending
}

/// The changes that a table needs, in order. `Recycle` stands for its removal, which is for [`removal`] to decide.
fn needs(row: &Row<'_>, desired: &Desired, altered: bool, kept: bool) -> Vec<Result<Change, Failure>> {
    let asked = desired.capacity(row.name);
    let create = || Change::Create { capacity: Capacity::or_default(asked), memo: desired.owner.owned("") };
    let Some(seen) = row.seen.as_ref().filter(|_| !row.replaces_binned()) else {
        return Vec::from_iter(row.wanted.then(create).map(Ok));
    };

    let mut changes = Vec::from_iter(seen.binned.then_some(Ok(Change::Recover)));
    match seen.mark {
        Mark::Ours => {}
        // Another try would only add to what is left of the last.
        Mark::Garbled => changes.push(Err(Failure::MarkNotKept)),
        _ => changes.push(Ok(Change::SetMemo(desired.owner.owned(&seen.table.memo)))),
    }
    if row.is_rebuilt {
        changes.extend([Ok(Change::Recycle), Ok(create())]);
    } else if row.wanted {
        let applied = row.state.instance().and_then(|table| table.capacity);
        let resize = capacity::resize(asked, applied, seen.table.capacity).transpose();
        changes.extend(altered.then_some(Ok(Change::Alter)));
        changes.extend(resize.map(|to| to.map(Change::Resize)));
    } else if !kept {
        changes.push(Ok(Change::Recycle));
    }
    changes
}

fn describe(change: &Change, row: &Row<'_>, desired: &Desired, plan: &Plan) -> String {
    match change {
        Change::Create { capacity, .. } => {
            format!("create it, with {}", capacity::describe(capacity.reservation()))
        }
        Change::Recover => "recover it from the recycle bin".into(),
        Change::SetMemo(_) => "mark it as this resource's".into(),
        Change::Alter => {
            let changes = alterations(plan).filter(|change| change.table == row.name);
            format!("alter it: {}", list(changes.map(|change| &change.message)))
        }
        Change::Resize(to) => {
            let applied = row.state.instance().and_then(|table| table.capacity);
            let listed = row.seen.as_ref().map_or(*to, |seen| seen.table.capacity);
            let from = capacity::in_force(desired.capacity(row.name), applied, listed);
            format!("resize it from {} to {}", capacity::describe(from), capacity::describe(to.reservation()))
        }
        Change::Recycle if desired.recycles() => "delete it, to the recycle bin".into(),
        Change::Recycle if row.is_rebuilt => "wait for a person to move it to the recycle bin".into(),
        Change::Recycle => "release it: it stays live, and loses this resource's mark".into(),
    }
}
