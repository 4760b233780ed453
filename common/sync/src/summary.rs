//! From a decision to its report.

use tcaplus_api::{Reason, TableState, TcaplusStatus};

use crate::{
    decision::{Decision, Verdict},
    desired::Desired,
    message::{count, list},
    report::{HOW_TO_DECLARE, Report, Requeue, with_warnings},
    row::Step,
    state::State,
    status,
};

impl Decision {
    /// `status` with the next record in it, and how far the tables are. `Applied` only when nothing is left to do.
    pub fn report(&self, mut status: TcaplusStatus) -> Report {
        match &self.verdict {
            Verdict::Unreadable(hold) => return hold.clone().report(status),
            Verdict::Unverified => {
                return Report::new(status, Reason::Applying, "Looking before a delete.").then(Requeue::Poll);
            }
            _ => status::write(self, &mut status),
        }
        let is_busy = self.rows().any(|(_, _, step, _)| matches!(step, Step::Wait(_)));
        let is_due = self.rows().any(|(_, _, step, _)| matches!(step, Step::Due(_)));
        match &self.verdict {
            Verdict::Held(hold) => hold.clone().report(status).then(match hold.reason {
                _ if is_busy => Requeue::Poll,
                // Drift is usually mended in the console, which no watch reports.
                Reason::Drifted => Requeue::Backoff,
                _ => Requeue::No,
            }),
            Verdict::Suspended if is_due && !is_busy => Report::suspended(status),
            _ => self.progress(status, is_busy),
        }
    }

    fn progress(&self, mut status: TcaplusStatus, is_busy: bool) -> Report {
        let conflicts = list(self.rows().filter_map(|(_, _, step, _)| match step {
            Step::Leave(conflict) => Some(conflict),
            _ => None,
        }));
        if !conflicts.is_empty() {
            let message = format!(
                "Not this resource's: {conflicts}. Set spec.target.adopt to take over an unmarked table; to take \
                 one from another resource, first remove its mark from the table's memo."
            );
            return Report::new(status, Reason::TableConflict, message).then(Requeue::Backoff);
        }

        let failures: Vec<_> =
            self.rows().filter_map(|(name, state, ..)| Some((name, state.failure()?))).collect();
        let in_hand = self.rows().filter(|(_, state, step, wanted)| match step {
            _ if state.failure().is_some() => false,
            Step::Wait(_) => true,
            // Removals wait for the other tables, so they are no work in hand while one of those has failed.
            Step::Due(_) => *wanted || failures.is_empty(),
            _ => false,
        });
        let in_hand = list(in_hand.map(|(name, state, step, _)| activity(name, state, step)));
        if !in_hand.is_empty() {
            let message = format!("Waiting for TcaplusDB: {in_hand}.");
            return Report::new(status, Reason::Applying, message).then(Requeue::Poll);
        }
        if !failures.is_empty() {
            let transient = failures.iter().all(|(_, failure)| failure.is_transient());
            let reason = if transient { Reason::CloudUnavailable } else { Reason::CloudRejected };
            let failures =
                list(failures.iter().map(|(name, failure)| format!("table {name}: {}", failure.text())));
            return Report::new(status, reason, format!("TcaplusDB did not apply {failures}."))
                .then(if is_busy { Requeue::Poll } else { Requeue::Backoff });
        }

        status.applied_digest.clone_from(&status.source_digest);
        status.approval = None;
        let summary = match self.rows().filter(|(.., wanted)| *wanted).count() {
            0 => format!("No message sets a primary key, so there is no table. {HOW_TO_DECLARE}"),
            tables => format!("Applied: {} live with this schema.", count(tables, "table")),
        };
        Report::new(status, Reason::Applied, summary + &self.notes)
    }
}

fn activity(name: &str, state: &State, step: &Step) -> String {
    match (status::shown(state, step), step) {
        (TableState::AwaitingApproval, _) => {
            format!("{name} is waiting for approval in the Tencent Cloud console")
        }
        (_, Step::Wait(Some(status))) => format!("{name} has the status {status:?}"),
        (state, _) => format!("{name} is {}", format!("{state:?}").to_lowercase()),
    }
}

/// Mistakes that stop nothing.
pub(crate) fn notes(desired: &Desired) -> String {
    let Some(files) = &desired.files else { return String::new() };
    let overrides = desired.target.capacity.iter().flat_map(|capacity| capacity.tables.keys());
    let notes = match list(overrides.filter(|table| !desired.wants(table))) {
        none if none.is_empty() => none,
        some => format!(" spec.target.capacity.tables names what is no table: {some}."),
    };
    with_warnings(notes, files)
}
