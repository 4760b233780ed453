//! What `decide` returns, and how the replies to its calls are taken in.

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::{
    failure::{Failure, Fault},
    guard::Hold,
    row::{Change, Step},
    state::{Record, Request, State, Ticket},
};

/// The next record, and the calls to make once it is stored.
#[derive(Clone, Debug)]
pub struct Decision {
    pub(crate) record: Record,
    pub(crate) calls: Vec<Call>,
    /// Each table's step, and whether the files want the table.
    pub(crate) steps: BTreeMap<String, (Step, bool)>,
    pub(crate) verdict: Verdict,
    /// What to add to the message of `Applied`.
    pub(crate) notes: String,
}

#[derive(Clone, Debug)]
pub(crate) enum Verdict {
    Proceed,
    Suspended,
    Held(Hold),
    /// The guard cannot judge some table.
    Blocked,
    /// The recorded schema cannot be read.
    Unreadable(Hold),
    /// A delete is due, and what was observed is not enough for one.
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
    pub(crate) fn unchanged(record: &Record, verdict: Verdict) -> Self {
        Self {
            record: record.clone(),
            calls: Vec::new(),
            steps: BTreeMap::new(),
            verdict,
            notes: String::new(),
        }
    }

    /// Each table's name, state and step, and whether the files want it.
    pub(crate) fn rows(&self) -> impl Iterator<Item = (&str, &State, &Step, bool)> {
        let rows = self.record.tables.iter().zip(self.steps.values());
        rows.map(|((name, entry), (step, wanted))| (name.as_str(), &entry.state, step, *wanted))
    }

    /// The calls to make, in any order. Each needs its [`settle`](Self::settle).
    pub fn calls(&self) -> &[Call] {
        &self.calls
    }

    /// Whether a delete is due. Observe again, with a search of all work and the recycle bin, and decide again.
    pub fn needs_closer_look(&self) -> bool {
        matches!(self.verdict, Verdict::Unverified)
    }

    /// Whether to prune the uploaded files that no table uses. A table that is being created lists none yet.
    pub fn may_prune(&self) -> bool {
        let is_busy = self.steps.values().any(|(step, _)| matches!(step, Step::Wait(_)));
        self.record.leftover_files && matches!(self.verdict, Verdict::Proceed) && !is_busy
    }

    /// Takes in the reply to one call.
    pub fn settle(&mut self, call: &Call, reply: Reply, now: Timestamp) {
        if let (Some(entry), Some((step, _))) =
            (self.record.tables.get_mut(&call.table), self.steps.get_mut(&call.table))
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
            // The next reconcile reads the memo.
            return (self.unsent.clone().at_rest(None), due);
        };
        // The wait for an unanswered request runs from here, however long it queued.
        (sent.clone().with_request(Request { at: now, ticket, ..request.clone() }), Step::Wait(None))
    }
}
