//! What `decide` returns, and how the replies to its calls are taken in.

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::{
    desired::Pause,
    failure::{Failure, Fault},
    guard::Ruling,
    hold::Hold,
    row::{Change, Row, Step},
    state::{Ownership, Record, Request, State, Ticket},
};

/// The next record, and the calls to make once it is stored.
#[derive(Clone, Debug)]
pub struct Decision {
    pub(crate) record: Record,
    pub(crate) calls: Vec<Call>,
    pub(crate) outlooks: BTreeMap<String, Outlook>,
    pub(crate) verdict: Verdict,
    pub(crate) ruling: Option<Ruling>,
    /// By table, what would follow if the resource were free to act.
    pub(crate) pending: Vec<(String, String)>,
    /// How many live tables in the group no resource manages.
    pub(crate) unmanaged: usize,
    /// What to add to the message of `Applied`.
    pub(crate) notes: String,
    pub(crate) at: Timestamp,
}

/// What a report needs of a [`Row`], beside its state.
#[derive(Clone, Debug)]
pub(crate) struct Outlook {
    pub step: Step,
    pub wanted: bool,
    pub is_leaving: bool,
    /// It is being rebuilt, and the old table is in the recycle bin.
    pub replaces_binned: bool,
}

impl Outlook {
    pub fn of(row: &Row<'_>) -> Self {
        let replaces_binned = row.replaces_binned();
        Self { step: row.step.clone(), wanted: row.wanted, is_leaving: row.is_leaving(), replaces_binned }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Verdict {
    Proceed,
    Paused(Pause),
    Held(Hold),
    /// The guard cannot judge some table.
    Blocked,
    /// The recorded schema cannot be read.
    Unreadable(Hold),
    /// A delete or a takeover is due, and what was observed is not enough for one.
    Unverified,
}

/// A change to send to one table.
#[derive(Clone, Debug)]
pub struct Call {
    /// The table's name.
    pub table: String,
    /// Its instance id, unless it is to be created.
    pub id: Option<String>,
    /// What to do to it.
    pub change: Change,
    /// Its state if the call may have arrived; `None` for a change that is not followed.
    pub(crate) sent: Option<State>,
    /// Its state if the call surely did nothing.
    pub(crate) unsent: State,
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
    /// The service reported a memo as set, and it reads back without its mark.
    MarkNotKept,
    /// The service refused this table, and answered for the others.
    Refused(Fault),
    /// The request failed as a whole.
    Failed {
        /// Why.
        fault: Fault,
        /// False only if it surely did nothing.
        may_have_happened: bool,
    },
    /// The reply does not settle it.
    Unknown,
    /// The request was never made.
    NotSent,
}

impl Decision {
    pub(crate) fn unchanged(record: &Record, verdict: Verdict, at: Timestamp) -> Self {
        Self {
            record: record.clone(),
            calls: Vec::new(),
            outlooks: BTreeMap::new(),
            verdict,
            ruling: None,
            pending: Vec::new(),
            unmanaged: 0,
            notes: String::new(),
            at,
        }
    }

    pub(crate) fn rows(&self) -> impl Iterator<Item = (&str, &State, &Outlook)> {
        let rows = self.record.tables.iter().zip(self.outlooks.values());
        rows.map(|((name, entry), outlook)| (name.as_str(), &entry.state, outlook))
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.outlooks.values().any(|outlook| matches!(outlook.step, Step::Wait(_)))
    }

    /// The calls to make, in any order. Each needs its [`settle`](Self::settle).
    pub fn calls(&self) -> &[Call] {
        &self.calls
    }

    /// Whether a delete or a takeover is due. Observe again, with a search of all work and the recycle bin, and decide again.
    pub fn needs_closer_look(&self) -> bool {
        matches!(self.verdict, Verdict::Unverified)
    }

    /// Whether to prune the uploaded files that no table uses. A table that is being created lists none yet.
    pub fn may_prune(&self) -> bool {
        self.record.leftover_files && matches!(self.verdict, Verdict::Proceed) && !self.is_busy()
    }

    /// Takes in the reply to one call.
    pub fn settle(&mut self, call: &Call, reply: Reply, now: Timestamp) {
        if let (Some(entry), Some(Outlook { step, .. })) =
            (self.record.tables.get_mut(&call.table), self.outlooks.get_mut(&call.table))
        {
            (entry.state, *step) = call.after(reply, now);
        }
    }
}

impl Call {
    fn after(&self, reply: Reply, now: Timestamp) -> (State, Step) {
        let due = Step::Due(self.change.clone());
        let failed = |failure| (self.unsent.clone().at_rest(Some(failure)), Step::Halt);
        let is_delete = self.change == Change::Recycle;
        let ticket = match reply {
            Reply::Tasks(ids) => Ticket::Tasks(ids),
            Reply::Application(id) => Ticket::Application(id),
            Reply::Done => Ticket::Done,
            Reply::Unknown => Ticket::Unanswered,
            // No other change does harm if repeated, so a reason is shown and the search finds any work begun.
            Reply::Failed { fault, may_have_happened: true } if fault.transient || is_delete => {
                Ticket::Unanswered
            }
            Reply::Refused(fault) => match self.sent.clone() {
                // Nothing promises that a refused delete did nothing.
                Some(State::Recycling { table, request }) => {
                    let (request, failure) =
                        (Request { at: now, ..request }, Failure::delete_unconfirmed(&fault.message));
                    return (State::RecycleFailed { table, request, failure }, Step::Halt);
                }
                _ => return failed(Failure::Reported(fault)),
            },
            Reply::Failed { fault, .. } if !fault.transient => return failed(Failure::Reported(fault)),
            Reply::MarkNotKept => return failed(Failure::MarkNotKept),
            Reply::Failed { .. } | Reply::NotSent => return (self.unsent.clone(), due),
        };
        let Some((sent, (_, request))) = self.sent.as_ref().and_then(|sent| Some((sent, sent.request()?)))
        else {
            // The next reconcile reads the memo. A resource that adopts from this one may have replaced it by
            // then, and only a table that was owned is not taken back.
            let mut state = self.unsent.clone().at_rest(None);
            if let (State::Live { table, .. }, Ticket::Done) = (&mut state, ticket) {
                table.ownership = Ownership::Owned;
            }
            return (state, due);
        };
        // The wait for an unanswered request runs from here, however long it queued.
        (sent.clone().with_request(Request { at: now, ticket, ..request.clone() }), Step::Wait(None))
    }
}
