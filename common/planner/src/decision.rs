//! What was decided: the next record, the calls to make once that is stored, and what to report.

use std::sync::Arc;

use jiff::Timestamp;
use tcaplus_api::{Action, AppliedChange, Reason, TcaplusStatus};
use tcaplus_schema::UploadFile;

use crate::{
    desired::Desired,
    guard::{Clearance, Ruling},
    message::count,
    record::{CopyRef, Entry, Record, StoredFile},
    rollout::pace::Pace,
    status::{
        advice, history,
        report::{Report, Requeue, show_pending},
        summary,
        tables::{Others, is_shown, row},
    },
    tables::{
        calls::{self, Batch, Call, Reply},
        managed::{ManagedTable, Next},
        survey::going_with_resource,
    },
};

/// The next record, and the calls to make once it is stored.
#[derive(Debug)]
pub struct Decision {
    pub(crate) desired: Arc<Desired>,
    pub(crate) record: Record,
    /// That of the next copy.
    pub(crate) serial: i64,
    pub(crate) tables: Vec<ManagedTable>,
    pub(crate) ruling: Option<Ruling>,
    pub(crate) pace: Pace,
    pub(crate) batches: Vec<Batch>,
    pub(crate) rehearsal: Option<Batch>,
    /// By table, what would follow if nothing were paused.
    pub(crate) pending: Vec<(String, String)>,
    /// What has reached the tables since the last reconcile, and under which approval.
    pub(crate) applied: Vec<AppliedChange>,
    pub(crate) approval: Option<String>,
    pub(crate) others: Others,
    pub(crate) is_barred: bool,
    pub(crate) now: Timestamp,
}

/// A copy of the record, on its way to the service.
#[derive(Clone, Debug)]
pub struct NewCopy {
    /// The file to upload.
    pub file: UploadFile,
    essence: String,
}

impl Decision {
    pub(crate) fn with_entries(mut self) -> Self {
        let known = self.tables.iter().filter(|table| table.entry != Entry::default());
        self.record.facts.tables = known.map(|table| (table.name.clone(), table.entry.clone())).collect();
        self
    }

    /// What it goes towards.
    pub fn desired(&self) -> &Desired {
        &self.desired
    }

    /// The time of its requests.
    pub fn decided_at(&self) -> Timestamp {
        self.now
    }

    /// The next record.
    pub fn record(&self) -> &Record {
        &self.record
    }

    /// The calls to make, in this order.
    pub fn batches(&self) -> &[Batch] {
        &self.batches
    }

    /// Files to upload although no call follows, so that nobody is told to bin a table whose successor the service
    /// would refuse. A refusal needs its [`settle`](Self::settle).
    pub fn rehearsal(&self) -> Option<&Batch> {
        self.rehearsal.as_ref()
    }

    /// Whether a delete is due, or a write to tables that another resource may still be writing to. Observe again,
    /// with all the group's work, its recycle bin and its copies, and decide again.
    pub fn needs_closer_look(&self) -> bool {
        let is_shared = self.desired.predecessor().is_some();
        self.batches.iter().any(|batch| is_shared || batch.action == Action::Recycle)
    }

    /// Whether it waits for the service, and for nothing but alters, which show in their own tables alone.
    pub fn awaits_only_alters(&self) -> bool {
        let only_alters = self.record.requests().all(|(_, request)| request.write.action() == Action::Alter);
        only_alters && self.tables.iter().any(ManagedTable::is_waiting)
    }

    /// Whether each table is at rest or at work, and nothing is paused, held or amiss.
    pub fn goes_as_planned(&self) -> bool {
        let is_on_course = |table: &ManagedTable| {
            matches!(table.next, Next::Idle | Next::Wait(None)) && table.entry.failure.is_none()
        };
        let is_clear = self.ruling.as_ref().is_some_and(|ruling| ruling.clearance != Clearance::Held);
        is_clear && self.tables.iter().all(is_on_course)
    }

    /// Whether a new copy must be in the service before any call is sent, or before the resource is Ready.
    pub fn needs_copy(&self) -> bool {
        let is_outdated = || match &self.record.facts.copy {
            Some(last) => last.essence != self.record.essence(),
            None => self.tables.iter().any(ManagedTable::is_ours),
        };
        !self.batches.is_empty() || self.is_at_rest() && is_outdated()
    }

    /// That copy.
    pub fn copy(&self) -> Option<NewCopy> {
        let essence = self.needs_copy().then(|| self.record.essence())?;
        let mut record = self.record.clone();
        (record.facts.serial, record.facts.copy) = (self.serial, None);
        Some(NewCopy {
            file: UploadFile { name: self.desired.record_name(), text: record.to_file() },
            essence,
        })
    }

    /// The service has stored that copy.
    pub fn copied(&mut self, copy: NewCopy, file: StoredFile) {
        let facts = &mut self.record.facts;
        facts.has_leftovers |= facts.copy.replace(CopyRef { file, essence: copy.essence }).is_some();
        facts.serial = self.serial;
    }

    /// Takes in the reply to one call.
    pub fn settle(&mut self, call: &Call, reply: Reply, now: Timestamp) {
        if let Ok(index) = self.tables.binary_search_by(|table| table.name.cmp(&call.table)) {
            calls::settle(&mut self.tables[index], reply, now);
            self.record.facts.tables.insert(call.table.clone(), self.tables[index].entry.clone());
        }
        // With no call under way, a closed window has nothing to let finish.
        self.record.facts.begun.take_if(|_| !self.tables.iter().any(ManagedTable::is_waiting));
    }

    /// Whether to prune the uploaded files that nothing uses. A table that is being created lists none yet.
    pub fn may_prune(&self) -> bool {
        self.record.has_leftovers() && self.is_at_rest()
    }

    /// An upload has failed, and may have stored its files all the same.
    pub fn upload_failed(&mut self) {
        self.record.facts.has_leftovers = true;
    }

    /// The copy that the record names is not the newest, so another is due.
    pub fn forget_copy(&mut self) {
        self.record.forget_copy();
    }

    /// No unused file is left.
    pub fn pruned(&mut self) {
        self.record.facts.has_leftovers = false;
    }

    fn is_at_rest(&self) -> bool {
        !self.desired.is_suspended && !self.tables.iter().any(ManagedTable::is_waiting)
    }

    /// `status` with the next record in it, and all that is derived from that.
    pub fn status(&self, mut status: TcaplusStatus) -> TcaplusStatus {
        let Self { desired, record, tables, ruling, .. } = self;
        let is_held = self.hold().is_some();
        let shown = tables.iter().filter(|table| is_shown(table, is_held));
        let schemas = || [&record.in_force].into_iter().chain(desired.schema()).chain([&record.former]);
        status.tables = shown.map(|table| row(table, schemas())).collect();
        self.others.show(&mut status);
        if let Some(ruling) = ruling.as_ref().filter(|_| desired.files.is_some()) {
            advice::show(ruling, &mut status);
        }
        status.deletion_plan = desired.guard.judge_deletion(record).id;
        show_pending(&self.pending, &self.pace, ruling.as_ref(), &mut status);
        history::count(&mut status, self.applied.iter().cloned(), self.approval.as_deref());
        status.record = Some(record.encode());
        status
    }

    /// How far the tables are. `Applied` only when nothing is left to do.
    pub fn report(&self, status: TcaplusStatus) -> Report {
        let (mut status, tables) = (self.status(status), &self.tables);
        if let Some(report) = summary::conflicts(tables, self.is_barred, &status) {
            // The same deploy may be about to delete the owner, or to have it release the table.
            return report.with_grace(self.is_barred || self.desired.target.adopt);
        }
        if let Some(ruling) = self.hold() {
            let (reason, message) = advice::hold(ruling, &self.desired, &self.record);
            let requeue = match reason {
                _ if tables.iter().any(ManagedTable::is_waiting) => Requeue::Poll,
                // Drift is usually mended in the console, which no watch reports.
                Reason::Drifted => Requeue::Backoff,
                _ => Requeue::No,
            };
            return Report::new(status, reason, message + &summary::beside_hold(tables)).then(requeue);
        }
        if let Some(report) = summary::work(tables, &status) {
            return report;
        }
        let is_paused = tables.iter().any(|table| table.next == Next::Paused);
        let Self { desired, pace, .. } = self;
        let is_ready =
            |ruling: &&Ruling| !is_paused || pace.waits_only_to_remove(desired, ruling.plan.changes());
        let Some(ruling) = self.ruling.as_ref().filter(is_ready) else {
            return Report::paused(status, &pace.turn);
        };
        history::complete(&mut status, desired, self.now);
        if is_paused {
            return Report::removal_pending(status, &pace.turn);
        }
        let headline = match self.desired.schema().map_or(0, |files| files.tables().len()) {
            0 => "No message sets a primary key, so there is no table.".into(),
            tables => format!("Applied: {} live with this schema.", count(tables, "table")),
        };
        Report::new(status, Reason::Applied, advice::ready(headline, ruling, desired) + &pace.warning())
    }

    /// A deletion that is not approved holds nothing: the tables just stay.
    fn hold(&self) -> Option<&Ruling> {
        self.ruling
            .as_ref()
            .filter(|ruling| ruling.clearance == Clearance::Held && self.desired.files.is_some())
    }
}

/// Whether a deleted resource has anything to do in the service before it goes (rule 3).
pub fn deletion_has_work(desired: &Desired, record: &Record) -> bool {
    let ruling = desired.guard.judge_deletion(record);
    let going = going_with_resource(desired, record, &ruling, |name| record.facts.tables.get(name));
    let is_deleting = record.requests().any(|(_, request)| request.write.action() == Action::Recycle);
    desired.target.deletion_policy.recycles() && (is_deleting || !going.is_empty())
}
