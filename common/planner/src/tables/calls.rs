//! The writes to send now, and how the replies are taken in.

use std::collections::BTreeMap;

use jiff::Timestamp;
use tcaplus_api::Action;
use tcaplus_schema::{Schema, UploadFile};

use super::{
    capacity,
    failure::Cause,
    managed::{ManagedTable, Next},
    observed::{Fault, ListedTable},
};
use crate::{
    desired::Desired,
    message,
    record::{Entry, FailureKind, Record, Request, Ticket, Write},
};

/// As many as one request may name, so that little lies between the last look and a delete.
const MOST_REMOVALS: usize = 20;
/// The rest follow in later reconciles, so that each write leaves soon after it was recorded.
const MOST_CALLS: usize = 200;

/// Calls with one action, and the files that the service must accept before they are sent.
#[derive(Clone, Debug)]
pub struct Batch {
    /// What they do.
    pub action: Action,
    /// For a create, an alter, and the delete of a rebuild.
    pub files: Vec<UploadFile>,
    /// Each needs its [`settle`](crate::Decision::settle).
    pub calls: Vec<Call>,
}

/// A write to one table.
#[derive(Clone, Debug)]
pub struct Call {
    /// The table's name.
    pub table: String,
    /// Its instance id, unless it is to be created.
    pub id: Option<String>,
    /// What to do to it.
    pub write: Write,
    /// The live table that it was decided for.
    seen: Option<Sighting>,
}

type Sighting = (String, Option<i64>, String);

fn sighting(live: &ListedTable) -> Sighting {
    (live.id.clone(), live.version(), live.memo.clone())
}

impl Call {
    /// Whether its table is still as it was when this was decided.
    pub fn still_fits(&self, live: &[ListedTable]) -> bool {
        live.iter().find(|table| table.name == self.table).map(sighting) == self.seen
    }
}

/// What came of a [`Call`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reply {
    /// The service started the tasks with these ids.
    Tasks(Vec<String>),
    /// It waits for a person to approve the application with this id.
    Application(String),
    /// The service reported success, and gave nothing to follow.
    Done,
    /// The service refused this table, or failed in the middle of the request.
    Refused(Fault),
    /// The service answered, and that does not settle it.
    Unclear,
    /// The service did not answer, so it may still arrive.
    Unanswered,
    /// It surely did nothing, for this reason.
    Rejected(Fault),
    /// It surely did nothing, and can be tried again.
    NotSent,
}

/// Picks the writes to send now, and records them. `outcome` is what the tables are altered to.
///
/// Nothing starts while anything runs, so the guard always judges tables at rest. Removals come last, and alone.
pub(crate) fn begin(
    tables: &mut [ManagedTable],
    desired: &Desired,
    outcome: impl Fn() -> Schema,
    now: Timestamp,
) -> Vec<Batch> {
    if tables.iter().any(ManagedTable::is_waiting) {
        return Vec::new();
    }
    let only_removals_remain =
        tables.iter().all(|it| it.is_leaving() || matches!(it.next, Next::Idle | Next::Paused));
    let due = tables
        .iter_mut()
        .filter(|it| matches!(it.next, Next::Due(_)) && it.is_leaving() == only_removals_remain);
    // Those that have failed go last, or they could keep the others from ever having their turn.
    let mut due = Vec::from_iter(due);
    due.sort_by_key(|table| table.entry.failure.is_some());

    let mut alike: BTreeMap<_, BTreeMap<String, &mut ManagedTable>> = BTreeMap::new();
    for table in due.into_iter().take(if only_removals_remain { MOST_REMOVALS } else { MOST_CALLS }) {
        let Next::Due(write) = &table.next else { continue };
        let has_files = matches!(write, Write::Create(..) | Write::Alter(_))
            || *write == Write::Recycle && table.is_rebuilt;
        alike.entry((!has_files, write.action())).or_default().insert(table.name.clone(), table);
    }

    let mut batches = Vec::new();
    for ((needs_no_files, action), mut tables) in alike {
        let names = Vec::from_iter(tables.keys().map(String::as_str));
        let prefix = desired.file_prefix();
        let uploads = match desired.files.as_ref().filter(|_| !needs_no_files) {
            Some(files) if action == Action::Alter => files.uploads(&outcome(), &names, &prefix),
            Some(files) => files.uploads(&files.schema, &names, &prefix),
            None => Ok(vec![tcaplus_schema::Upload {
                tables: tables.keys().cloned().collect(),
                files: Vec::new(),
            }]),
        };
        match uploads {
            Ok(uploads) => batches.extend(uploads.into_iter().map(|upload| {
                let calls =
                    upload.tables.iter().filter_map(|name| record(tables.remove(name)?, desired, now));
                Batch { action, calls: calls.collect(), files: upload.files }
            })),
            Err(invalid) => {
                let causes = message::list(invalid.diagnostics.iter().map(|diagnostic| &diagnostic.message));
                tables.into_values().for_each(|table| table.halt(Cause::CannotKeep(causes.clone())));
            }
        }
    }
    batches
}

/// The new files of the rebuilds that a person is about to be asked to make way for. Its calls are never sent.
pub(crate) fn rehearsal(tables: &[ManagedTable], desired: &Desired, before: &Record) -> Option<Batch> {
    let is_manual = |entry: &Entry| entry.failure.as_ref().is_some_and(|it| it.kind == FailureKind::Manual);
    let was_asked = |name| {
        before.facts.revision == desired.revision && before.facts.tables.get(name).is_some_and(is_manual)
    };
    let asked = tables
        .iter()
        .filter(|it| it.is_rebuilt && it.live().is_some() && is_manual(&it.entry) && !was_asked(&it.name));
    let calls = Vec::from_iter(asked.map(|it| Call {
        table: it.name.clone(),
        id: None,
        write: Write::Recycle,
        seen: None,
    }));
    let files = desired.files.as_ref().filter(|_| !calls.is_empty() && !desired.is_suspended)?;
    let names = Vec::from_iter(calls.iter().map(|call| call.table.as_str()));
    let upload = files.uploads(&files.schema, &names, &desired.file_prefix()).ok()?.pop()?;
    Some(Batch { action: Action::Recycle, files: upload.files, calls })
}

fn record(table: &mut ManagedTable, desired: &Desired, now: Timestamp) -> Option<Call> {
    let Next::Due(write) = std::mem::replace(&mut table.next, Next::Wait(None)) else { return None };
    // However the resize ends, the figures that it would change can no longer be vouched for.
    if let (Write::Resize(to), Some(known)) = (&write, &mut table.entry.instance) {
        known.capacity = known.capacity.map(|applied| capacity::unsettled(applied, *to));
    }
    let (ticket, revision) = (Ticket::Unanswered, desired.revision.clone());
    table.entry.request =
        Some(Request { write: write.clone(), ticket, at: now, revision, is_own: true, has_figures: true });
    let id =
        table.found.as_ref().filter(|_| write.action() != Action::Create).map(|found| found.table.id.clone());
    Some(Call { table: table.name.clone(), id, write, seen: table.live().map(sighting) })
}

pub(crate) fn settle(table: &mut ManagedTable, reply: Reply, now: Timestamp) {
    let Some(request) = table.entry.request.take() else {
        return if let Reply::Rejected(fault) = reply {
            table.halt(Cause::Reported(fault))
        };
    };
    let ticket = match reply {
        Reply::Tasks(ids) => Ticket::Tasks(ids),
        Reply::Application(id) => Ticket::Application(id),
        Reply::Done => Ticket::Done,
        Reply::Unclear => Ticket::Unclear,
        Reply::Unanswered => Ticket::Unanswered,
        // Nothing promises that a refused delete did nothing.
        Reply::Refused(fault) if request.write == Write::Recycle => {
            table.entry.failure = Some(Cause::Reported(fault).into());
            Ticket::Unclear
        }
        Reply::Refused(fault) | Reply::Rejected(fault) => return table.halt(Cause::Reported(fault)),
        Reply::NotSent => return table.next = Next::Due(request.write),
    };
    // The wait for it runs from here, however long it queued.
    table.entry.request = Some(Request { ticket, at: now, ..request });
}
