//! One reconcile, in the order of the operators' own: observe, decide, record, send, report.

use jiff::Timestamp;
use tcaplus_api::{Reason, TcaplusStatus};
use tcaplus_sync::{
    Call, Change, Decision, Desired, Fault, Guard, Observed, Owner, Record, Reply, Report, Work, accept,
    decide, needs_bin, needs_schemas,
    status::{self, Unsaved},
};

use crate::{
    Broken,
    files::{compiled, index},
    resource::{Resource, Source},
    rules::Witness,
    service::{Job, PATIENCE, Service},
    story::{Ending, Fate, Faults, Observe, Write},
    tally::Tally,
};

/// How a reconcile ended.
#[derive(Debug, PartialEq)]
pub enum End {
    Finished,
    Crashed,
    /// The finalizer is off, and the resource is gone.
    Gone,
}

pub struct Reconcile<'a> {
    pub resource: &'a mut Resource,
    pub source: Source,
    pub unsaved: &'a mut Unsaved,
    pub witness: &'a mut Witness,
    pub service: &'a mut Service,
    pub process_started: Timestamp,
    pub faults: Faults,
    /// The other resource adopts from this one.
    pub has_heir: bool,
    pub tally: &'a mut Tally,
}

impl Reconcile<'_> {
    pub fn run(mut self) -> Result<End, Broken> {
        self.witness.starting();
        let mut status = status::begin(self.resource.status.clone(), &self.resource.spec());
        self.unsaved.recall(&mut status);
        let Resource { deleting, suspend, has_target, .. } = *self.resource;
        if deleting && !(self.resource.recycles() && status::may_have_tables(&status) && !self.has_heir) {
            return Ok(End::Gone);
        }
        if !deleting {
            self.resource.has_finalizer =
                if suspend { self.resource.has_finalizer } else { self.resource.recycles() };
            status.source_digest = Some(format!("{:?}", self.source));
            if self.source.is_broken {
                return Ok(self.report(Report::new(status, Reason::InvalidSchema, "")));
            } else if !has_target {
                let (files, guard) = (compiled(self.source.files), Guard::of(&self.resource.spec()));
                let pause = self.resource.pause();
                return Ok(self.report(accept(status, &files, &guard, pause.as_ref(), self.service.now)));
            }
            status::start_on_target(&mut status);
        }
        if self.faults.observe == Some(Observe::Outage) {
            return Ok(self.report(Report::new(status, Reason::CloudUnavailable, "")));
        }

        let (desired, record) = (self.desired(&status), status::read(&status));
        let mut decision = self.observe_and_decide(&desired, &record, deleting);
        if decision.needs_closer_look() {
            decision = self.observe_and_decide(&desired, &record, true);
        }
        let calls = decision.calls().to_vec();
        if !calls.is_empty() {
            let intent = decision.report(status.clone());
            if let Some(end) = self.write(&intent, self.faults.record) {
                if matches!(self.faults.record, Some(Write::RequestLost | Write::ReplyLost)) {
                    calls.iter().for_each(|call| decision.settle(call, Reply::NotSent, self.service.now));
                    self.unsaved.remember(&intent.status, &decision.report(status).status);
                }
                return Ok(end);
            }
            self.send(&desired, &calls, &mut decision)?;
            self.unsaved.remember(&intent.status, &decision.report(status.clone()).status);
        }
        let mut report = decision.report(status);
        if report.reason == Reason::Applied && deleting {
            return Ok(End::Gone);
        }
        if deleting && !status::may_have_tables(&report.status) {
            return Err("a deletion waits, and the next reconcile would end it without a look".into());
        }
        report.status.leftover_files &= !(decision.may_prune() && report.reason == Reason::Applied);
        Ok(self.report(report))
    }

    fn desired(&self, status: &TcaplusStatus) -> Desired {
        let Resource { name, generation, target, status: stored, .. } = &*self.resource;
        Desired {
            owner: Owner::new(name, target),
            files: (!self.resource.deleting).then(|| compiled(self.source.files)),
            target: target.clone(),
            guard: Guard::of(&self.resource.spec()),
            pause: self.resource.pause(),
            revision: format!("{generation} {:?}", status.source_digest),
            edited: stored.observed_generation != *generation || stored.source_digest != status.source_digest,
        }
    }

    fn observe_and_decide(&mut self, desired: &Desired, record: &Record, closely: bool) -> Decision {
        let service = &mut *self.service;
        let mut work = Work {
            read_at: service.now,
            patience: PATIENCE,
            uptime: service.now.duration_since(self.process_started),
            applications: service.applications(),
            tasks: service.tasks(),
            searched: false,
        };
        work.applications.retain(|application| record.applications().contains(&application.id));
        let ours = record.tasks(&work);
        work.tasks.retain(|task| ours.contains(&task.id));
        if closely || record.needs_search(&work) {
            work.add_search(service.applications(), service.tasks());
        }

        if self.faults.observe == Some(Observe::TaskEndsAfterWorkIsRead) {
            service.end_task(Ending::Done);
        }
        let (live, as_listed) = (service.list(false), service.tables.clone());
        self.witness.reconciling(self.resource, self.source, service);
        if self.faults.observe == Some(Observe::TaskEndsBeforeBinIsRead) {
            service.end_task(Ending::Done);
        }
        let bin = (closely || needs_bin(desired, record, &live)).then(|| service.list(true));

        let mut observed = Observed { work, live, bin };
        let needed = needs_schemas(desired, record, &observed);
        let tables = observed.live.iter_mut().chain(observed.bin.iter_mut().flatten());
        tables
            .filter(|table| needed.contains(&table.id))
            .for_each(|table| service.read_schema(table, &as_listed));
        decide(desired, record, &observed, service.now)
    }

    fn send(&mut self, desired: &Desired, calls: &[Call], decision: &mut Decision) -> Result<(), Broken> {
        for call in calls {
            let approved = self.witness.check(call, self.resource, self.source, self.service)?;
            let (is_delete, live) = (call.change == Change::Recycle, self.service.live(&call.table));
            let is_declared = !self.resource.deleting && self.source.files[index(&call.table)].is_some();
            self.tally.calls += 1;
            self.tally.approved_calls += usize::from(approved);
            self.tally.deletes += usize::from(is_delete);
            self.tally.rebuilds += usize::from(is_delete && is_declared);
            self.tally.takeovers += usize::from(live.is_some_and(|table| self.resource.adopts(&table.memo)));
        }
        for (position, call) in calls.iter().enumerate() {
            let upload = self.source.files[index(&call.table)]
                .map(|shape| (format!("{}game", desired.owner.file_prefix()), shape));
            let job =
                Job { table: call.table.clone(), id: call.id.clone(), change: call.change.clone(), upload };
            let mut reply = self.request(job, position);
            if let (Change::SetMemo(sent), Reply::Done, Some(live)) =
                (&call.change, &reply, self.service.live(&call.table))
                && !desired.owner.keeps_mark(sent, &live.memo)
            {
                reply = Reply::MarkNotKept;
            }
            decision.settle(call, reply, self.service.now);
        }
        Ok(())
    }

    fn request(&mut self, job: Job, position: usize) -> Reply {
        let fault = |transient| Fault { message: "a fault".into(), transient };
        let failed =
            |transient, may_have_happened| Reply::Failed { fault: fault(transient), may_have_happened };
        match self.faults.send {
            Some(Fate::Throttled) if position > 0 => Reply::NotSent,
            Some(Fate::Throttled) => failed(true, false),
            Some(Fate::Denied) => failed(false, false),
            Some(Fate::FirstTableRefused) if position == 0 => Reply::Refused(fault(false)),
            Some(Fate::FirstTableUnavailable) if position == 0 => Reply::Refused(fault(true)),
            Some(Fate::RequestLost) => failed(true, true),
            Some(Fate::RequestDelayed) => {
                self.service.delay(job);
                failed(true, true)
            }
            Some(fate @ (Fate::ReplyLost | Fate::ServedThenFailed)) => {
                self.service.receive(job);
                failed(fate == Fate::ReplyLost, true)
            }
            Some(Fate::FirstTableRefused | Fate::FirstTableUnavailable) | None => self.service.receive(job),
        }
    }

    fn report(&mut self, report: Report) -> End {
        self.write(&report, self.faults.report).unwrap_or(End::Finished)
    }

    /// Returns how the reconcile ends, if it cannot go on.
    fn write(&mut self, report: &Report, fault: Option<Write>) -> Option<End> {
        if matches!(fault, None | Some(Write::ReplyLost | Write::CrashAfter)) {
            self.resource.store(report);
            self.witness.stored();
        }
        match fault {
            None => {
                *self.unsaved = Unsaved::default();
                None
            }
            Some(Write::CrashBefore | Write::CrashAfter) => Some(End::Crashed),
            Some(_) => Some(End::Finished),
        }
    }
}
