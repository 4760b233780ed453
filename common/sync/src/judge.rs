//! Runs the guard against the tables as they are in the service.

use std::collections::{BTreeMap, BTreeSet};

use tcaplus_schema::{Change, Plan, Rule, Schema, Verdict, compare};

use crate::{
    failure::Failure,
    guard::{Approvals, Guard, Ruling},
    hold::Hold,
    mark::Mark,
    message,
    report::unknown_rebuilds,
    row::{Row, Step},
    seen::Seen,
    state::{State, Ticket},
};

pub(crate) struct Judge<'a> {
    pub guard: &'a Guard,
    pub wanted: &'a Schema,
    /// The tables' schemas as last seen at rest, which also remember removed fields.
    pub recorded: &'a Schema,
}

impl Judge<'_> {
    /// The tables that only a rebuild can bring to the files. One in the recycle bin is among them until the new
    /// one is live, so it is not recovered.
    pub fn rebuilt(&self, seen: &BTreeMap<&str, Seen<'_>>) -> BTreeSet<String> {
        if self.guard.rebuild.is_empty() {
            return BTreeSet::new();
        }
        let (plan, _) = self.guard.split(self.compare(seen.values()));
        let rebuilt = plan.changes().iter().filter(|change| change.rule == Rule::TableRebuilt);
        rebuilt.map(|change| change.table.clone()).collect()
    }

    /// Whether the files reuse a number that only the recorded schema knows this table to have had.
    pub fn needs_memory_of(&self, seen: &Seen<'_>) -> bool {
        self.compare([seen].into_iter()).changes().iter().any(|change| change.rule == Rule::FieldNumberReused)
    }

    /// `None` if some table is someone else's, or its schema cannot be read.
    pub fn judge(&self, rows: &mut [Row<'_>], approvals: &Approvals) -> Option<Ruling> {
        if !all_can_be_judged(rows) {
            return None;
        }
        let mut plan = self.compare(rows.iter().filter_map(|row| row.seen.as_ref()));
        let by_hand = [self.drift(&plan, rows), self.erased_for_a_rebuild(rows)].concat();
        by_hand.into_iter().for_each(|change| plan.push(change));
        let ruling = self.guard.rule(plan, approvals);

        let rebuilt = ruling.plan.changes().iter().filter(|change| change.rule == Rule::TableRebuilt);
        let rebuilt: BTreeSet<&str> = rebuilt.map(|change| change.table.as_str()).collect();
        rows.iter_mut().for_each(|row| row.is_rebuilt = rebuilt.contains(row.name));
        Some(ruling)
    }

    pub fn hold(&self, ruling: &Ruling, rows: &[Row<'_>]) -> Hold {
        let drifted = rows.iter().filter(|row| row.is_drifted).map(|row| row.name).collect();
        let mut hold = Hold::new(self.guard, ruling, &drifted);
        let mut add = |text: &str, applies: &dyn Fn(&Row<'_>) -> bool| {
            let tables = rows.iter().filter(|row| applies(row) && holds(&ruling.plan, row.name));
            match message::list(tables.map(|row| row.name)) {
                none if none.is_empty() => {}
                tables => hold.message += &format!(" {text}: {tables}."),
            }
        };
        // The operator has no right to decide applications, so it cannot take one back.
        add(
            "An earlier change still waits in the Tencent Cloud console; reject it there to stop it",
            &|row| {
                row.state
                    .request()
                    .is_some_and(|(_, request)| matches!(request.ticket, Ticket::Application(_)))
            },
        );
        add("In the recycle bin now", &|row| {
            row.state.lost().is_none() && row.seen.as_ref().is_some_and(|seen| seen.binned)
        });
        add("spec.target.adoptFrom takes over every table of that resource. Unset it, or declare", &|row| {
            !row.wanted && row.seen.as_ref().is_some_and(|seen| seen.mark == Mark::Predecessor)
        });
        hold.message += &unknown_rebuilds(self.guard, self.wanted);
        hold
    }

    fn compare<'s>(&self, seen: impl Iterator<Item = &'s Seen<'s>>) -> Plan {
        let existing = Schema::gather(seen.filter_map(|seen| seen.table.part()));
        compare(&existing.succeeding(self.recorded), self.wanted)
    }

    /// What was done by hand, as changes whose undoing needs approval. They stay in the plan until the undoing
    /// has taken effect, so an approval that is withdrawn before then stops it.
    ///
    /// A change by hand is no drift once the files have caught up with it, or moved safely past it.
    fn drift(&self, plan: &Plan, rows: &mut [Row<'_>]) -> Vec<Change> {
        let edits = rows.iter().any(|row| row.changed_by_hand).then(|| compare(self.recorded, self.wanted));
        let edits = edits.unwrap_or_default();
        let is_only_kept = |table: &str| {
            let was_kept = |change: &Change| change.lacking().is_some() && edits.changes().contains(change);
            self.guard.keeps && plan.changes().iter().filter(|change| change.table == table).all(was_kept)
        };
        let mut drift = Vec::new();
        for row in rows {
            if let (true, Some(was)) = (row.wanted, row.state.lost()) {
                drift.push(Change::table_lost(row.name, &was.id));
            } else if let (true, Some(live)) = (row.changed_by_hand && plan.touches(row.name), row.live())
                && (holds(plan, row.name) || !edits.touches(row.name))
                && !is_only_kept(row.name)
            {
                drift.push(Change::table_drifted(row.name, &live.version()));
                row.is_drifted = true;
                if let State::Live { table, failure } = row.state.clone() {
                    row.state = State::Drifted { table, failure };
                }
            }
        }
        drift
    }

    /// A person who makes way for a rebuild may also clear the bin. It is the same rebuild, under the same approval.
    fn erased_for_a_rebuild(&self, rows: &[Row<'_>]) -> Vec<Change> {
        let is_erased = |row: &&Row<'_>| row.seen.is_none() && row.state.lost().is_some();
        let listed = rows.iter().filter(is_erased).filter(|row| self.guard.rebuild.contains(row.name));
        let erased = Schema::gather(listed.map(|row| (self.recorded, row.name)));
        if erased.tables().is_empty() {
            return Vec::new();
        }
        let plan = compare(&erased, self.wanted);
        plan.changes().iter().filter(|change| change.verdict() == Verdict::Incompatible).cloned().collect()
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
