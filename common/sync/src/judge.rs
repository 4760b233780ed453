//! Runs the guard against the tables as they are in the service.

use std::collections::BTreeSet;

use tcaplus_api::{Approval, Reason};
use tcaplus_schema::{Change, Plan, Schema, Verdict, compare};

use crate::{
    failure::Failure,
    guard::{self, Hold, Ruling},
    message,
    row::{Row, Step},
    state::{State, Ticket},
};

pub(crate) enum Judgement {
    /// Some table is someone else's, or its schema cannot be read.
    Impossible,
    Held(Hold),
    Passed {
        approval: Option<Approval>,
        altered: BTreeSet<String>,
    },
}

pub(crate) struct Judge<'a> {
    pub wanted: &'a Schema,
    /// The tables' schemas as last seen at rest, which also remember removed fields.
    pub recorded: &'a Schema,
    pub approved: Option<&'a str>,
    pub under_way: Option<&'a Approval>,
}

impl Judge<'_> {
    pub fn judge(&self, rows: &mut [Row<'_>]) -> Judgement {
        if !all_can_be_judged(rows) {
            return Judgement::Impossible;
        }
        let existing = Schema::gather(rows.iter().filter_map(|row| row.seen.as_ref()?.table.part()));
        let mut plan = compare(&existing.succeeding(self.recorded), self.wanted);
        let altered = plan.changes().iter().map(|change| change.table.clone()).collect();
        let drift = self.drift(&plan, rows);
        let has_drift = !drift.is_empty();
        drift.into_iter().for_each(|change| plan.push(change));

        match guard::rule(&plan, self.approved, self.under_way) {
            Ruling::Proceed(approval) => Judgement::Passed { approval, altered },
            Ruling::Hold(mut hold) => {
                if has_drift {
                    hold.reason = Reason::Drifted;
                }
                hold.message += &already_sent(&plan, rows);
                Judgement::Held(hold)
            }
        }
    }

    /// What was done by hand, as changes whose undoing needs approval. They stay in the plan until the undoing
    /// has taken effect, so an approval that is withdrawn before then stops it.
    ///
    /// A change by hand is no drift once the files have caught up with it, or moved safely past it.
    fn drift(&self, plan: &Plan, rows: &mut [Row<'_>]) -> Vec<Change> {
        let edits = rows.iter().any(|row| row.changed_by_hand).then(|| compare(self.recorded, self.wanted));
        let mut drift = Vec::new();
        for row in rows {
            if let (true, Some(was)) = (row.wanted, row.state.lost()) {
                drift.push(Change::table_lost(row.name, &was.id));
            } else if let (true, Some(live)) = (row.changed_by_hand && plan.touches(row.name), row.live())
                && (holds(plan, row.name) || !edits.as_ref().is_some_and(|edits| edits.touches(row.name)))
            {
                drift.push(Change::table_drifted(row.name, &live.version()));
                if let State::Live { table, failure } = row.state.clone() {
                    row.state = State::Drifted { table, failure };
                }
            }
        }
        drift
    }
}

fn all_can_be_judged(rows: &mut [Row<'_>]) -> bool {
    let mut all = true;
    for row in rows {
        let Some(Err(cause)) = row.seen.as_ref().map(|seen| &seen.table.schema) else {
            all &= !matches!(row.step, Step::Leave(_));
            continue;
        };
        all = false;
        if matches!(row.step, Step::Idle | Step::Halt) && row.state.request().is_none() {
            row.halt(Failure::Unreadable(cause.clone()));
        }
    }
    all
}

fn holds(plan: &Plan, table: &str) -> bool {
    plan.changes().iter().any(|change| change.table == table && change.verdict() != Verdict::Safe)
}

/// The operator has no right to decide applications, so it cannot take one back.
fn already_sent(plan: &Plan, rows: &[Row<'_>]) -> String {
    let in_console = rows.iter().filter(|row| {
        let applied_for =
            |(_, request): (_, &crate::state::Request)| matches!(request.ticket, Ticket::Application(_));
        row.state.request().is_some_and(applied_for) && holds(plan, row.name)
    });
    match message::list(in_console.map(|row| row.name)) {
        none if none.is_empty() => none,
        tables => format!(
            " An earlier change still waits in the Tencent Cloud console; reject it there to stop it: {tables}."
        ),
    }
}
