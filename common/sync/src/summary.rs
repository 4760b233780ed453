//! From a decision to its report.

use tcaplus_api::{Reason, TableState, TcaplusStatus};

use crate::{
    decision::{Decision, Verdict},
    desired::Desired,
    history, hold,
    message::{count, list},
    report::{HOW_TO_DECLARE, Report, Requeue, notes as bounded, unknown_rebuilds, with_warnings},
    row::{IN_THE_CONSOLE, Step},
    state::{Ownership, State},
    status,
};

const NAME_IN_THE_BIN: &str = " The old table is in the recycle bin, where it may still hold the name. To have it \
    back, revert the files. Only if the create failed for its name, erase it in the console, which cannot be undone.";
const OWNS_NOTHING: &str =
    " It owns no table, so delete it if it has been replaced or names the wrong group.";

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
        let kept = self.ruling.as_ref().map(|ruling| hold::write_kept(ruling, &mut status));
        (status.pending, status.pending_omitted) =
            bounded(self.pending.iter().map(|(table, message)| (table.as_str(), message.clone())));
        status.unmanaged_tables = Some(self.unmanaged as i64).filter(|tables| *tables > 0);

        let is_busy = self.is_busy();
        let is_due = self.outlooks.values().any(|outlook| matches!(outlook.step, Step::Due(_)));
        match &self.verdict {
            Verdict::Held(hold) => hold.clone().report(status).then(match hold.reason {
                _ if is_busy => Requeue::Poll,
                // Drift is usually mended in the console, which no watch reports.
                Reason::Drifted => Requeue::Backoff,
                _ => Requeue::No,
            }),
            Verdict::Paused(pause) if is_due && !is_busy => Report::paused(status, pause),
            _ => self.progress(status, &kept.unwrap_or_default()),
        }
    }

    fn progress(&self, mut status: TcaplusStatus, kept: &str) -> Report {
        let conflicts = list(self.rows().filter_map(|(.., outlook)| match &outlook.step {
            Step::Leave(conflict) => Some(conflict),
            _ => None,
        }));
        if !conflicts.is_empty() {
            // To delete a resource that has other tables could recycle those.
            let has_tables = self.rows().any(|(_, state, _)| {
                state.request().is_some()
                    || state.instance().is_some_and(|it| it.ownership != Ownership::Found)
            });
            let deletion = if has_tables { "" } else { OWNS_NOTHING };
            let message = format!(
                "Not this resource's: {conflicts}. To leave them alone, take them out of this resource's \
                 files.{deletion} To take over an unmarked table, set spec.target.adopt; to take every table away \
                 from another resource, spec.target.adoptFrom."
            );
            return Report::new(status, Reason::TableConflict, message).then(Requeue::Backoff);
        }

        let failures: Vec<_> =
            self.rows().filter_map(|(name, state, ..)| Some((name, state.failure()?))).collect();
        let in_hand = self.rows().filter(|(_, state, outlook)| match outlook.step {
            _ if state.failure().is_some() => false,
            Step::Wait(_) => true,
            // Removals wait for the other tables, so they are no work in hand while one of those has failed.
            Step::Due(_) => !outlook.is_leaving || failures.is_empty(),
            _ => false,
        });
        let in_hand = list(in_hand.map(|(name, state, outlook)| activity(name, state, &outlook.step)));
        if !in_hand.is_empty() {
            let message = format!("Waiting for TcaplusDB: {in_hand}.");
            return Report::new(status, Reason::Applying, message).then(Requeue::Poll);
        }
        if !failures.is_empty() {
            let transient = failures.iter().all(|(_, failure)| failure.is_transient());
            let reason = if transient { Reason::CloudUnavailable } else { Reason::CloudRejected };
            let failures =
                list(failures.iter().map(|(name, failure)| format!("table {name}: {}", failure.text())));
            let may_be_taken = self.rows().any(|(_, state, it)| {
                it.replaces_binned && state.failure().is_some_and(|it| !it.is_transient())
            });
            let advice = if may_be_taken { NAME_IN_THE_BIN } else { "" };
            return Report::new(status, reason, format!("TcaplusDB did not apply {failures}.{advice}"))
                .then(if self.is_busy() { Requeue::Poll } else { Requeue::Backoff });
        }

        history::applied(&mut status, self.at);
        status.approval = None;
        let summary = match self.rows().filter(|(.., outlook)| outlook.wanted).count() {
            0 => format!("No message sets a primary key, so there is no table. {HOW_TO_DECLARE}"),
            tables => format!("Applied: {} live with this schema.", count(tables, "table")),
        };
        Report::new(status, Reason::Applied, summary + kept + &self.notes)
    }
}

fn activity(name: &str, state: &State, step: &Step) -> String {
    match (status::shown(state, step), step) {
        (_, Step::Wait(Some(news))) => format!("{name} {news}"),
        (TableState::AwaitingApproval, _) => format!("{name} {IN_THE_CONSOLE}"),
        (state, _) => format!("{name} is {}", format!("{state:?}").to_lowercase()),
    }
}

/// Mistakes that stop nothing.
pub(crate) fn notes(desired: &Desired) -> String {
    let Some(files) = &desired.files else { return String::new() };
    let overrides = desired.target.capacity.iter().flat_map(|capacity| capacity.tables.keys());
    let mut notes = match list(overrides.filter(|table| !desired.wants(table))) {
        none if none.is_empty() => none,
        some => format!(" spec.target.capacity.tables names what is no table: {some}."),
    };
    notes += &unknown_rebuilds(&desired.guard, &files.schema);
    if desired.target.adopt_from.is_some() && !desired.owner.has_predecessor() {
        notes += " spec.target.adoptFrom names this resource itself, and does nothing.";
    }
    with_warnings(notes, files)
}
