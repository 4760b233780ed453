//! The tables as they are now, and the guard's ruling on them.

use std::collections::{BTreeSet, HashSet};

use tcaplus_api::DeletionPolicy;
use tcaplus_schema::{Change, Compiled, Plan, Rule, Schema, Verdict, compare};

use super::{
    failure::Cause,
    managed::{Edit, ManagedTable, Next},
    observed::Observed,
    ownership::{identify, names},
    refresh::refresh,
};
use crate::{
    desired::Desired,
    guard::{Clearance, Ruling},
    record::{Entry, Presence, Record, Request, Ticket, Write, parts},
};

#[derive(Debug)]
pub(crate) struct Survey {
    pub tables: Vec<ManagedTable>,
    /// What the record has of the tables that are still the same instance.
    remembered: Schema,
    /// The tables in reach, live or binned, with what is remembered of them.
    pub existing: Schema,
    /// From `remembered` to the service.
    differences: Plan,
}

impl Survey {
    pub fn new(desired: &Desired, record: &Record, observed: &Observed) -> Self {
        let mut found = identify(desired, record, observed);
        let names: BTreeSet<String> =
            found.keys().map(String::as_str).chain(names(desired, record)).map(Into::into).collect();
        let mut tables = Vec::from_iter(names.into_iter().map(|name| ManagedTable {
            is_declared: desired.declares(&name),
            found: found.remove(&name),
            entry: record.facts.tables.get(&name).cloned().unwrap_or_default(),
            next: Next::Idle,
            edit: Edit::Expected,
            is_rebuilt: false,
            has_lapsed: false,
            news: None,
            name,
        }));

        // A table that was created anew holds no old records.
        let is_same = |table: &&ManagedTable| {
            let known = table.entry.instance.as_ref();
            known.is_some_and(|known| table.in_reach().is_none_or(|found| found.table.id == known.id))
        };
        let remembered = Schema::gather(tables.iter().filter(is_same).map(|table| record.part(&table.name)));
        let listed = Schema::gather(tables.iter().filter_map(|table| table.in_reach()?.table.part()));
        let differences = compare(&remembered, &listed);
        let is_in_both = |it: &&Change| remembered.table(&it.table).and(listed.table(&it.table)).is_some();
        let differences: Plan = differences.changes().iter().filter(is_in_both).cloned().collect();
        let existing = listed.succeeding(&remembered).with_reserved_of(&remembered);

        for table in &mut tables {
            let was_ours = matches!(table.presence(), Some(Presence::Live | Presence::Lost));
            if was_ours && table.live().is_some() && differences.touches(&table.name) {
                table.edit = Edit::ByHand;
            }
            // An edit asks again, so the next attempt counts as a first one.
            table.entry.failure.take_if(|_| record.facts.revision != desired.revision);
            refresh(table, desired, &observed.activity);
        }
        Self { tables, remembered, existing, differences }
    }

    /// `None` if some table is someone else's, or its schema cannot be read.
    pub fn judge(&mut self, desired: &Desired, files: &Compiled, record: &Record) -> Option<Ruling> {
        if !self.can_be_judged() {
            return None;
        }
        let mut plan = compare(&self.existing, &files.schema);
        self.find_drift(&plan, &files.schema);
        for table in &self.tables {
            by_hand(table).into_iter().for_each(|change| plan.push(change));
        }
        let ruling = desired.guard.rule(plan, &self.existing, files, &record.facts.approvals);
        let rebuilt = ruling.tables(|change| change.rule == Rule::TableRebuilt);
        self.tables.iter_mut().for_each(|table| table.is_rebuilt = rebuilt.contains(table.name.as_str()));
        Some(ruling)
    }

    fn can_be_judged(&mut self) -> bool {
        let mut all = true;
        for table in &mut self.tables {
            let unreadable = table.in_reach().and_then(|found| found.table.schema.clone().err());
            all &= unreadable.is_none() && table.conflict().is_none();
            if let Some(cause) = unreadable.filter(|_| !table.is_waiting() && table.entry.request.is_none()) {
                table.halt(Cause::Unreadable(cause));
            }
        }
        all
    }

    /// A change by hand is drift while the plan would undo any of it, that is, while the plan has a change that the
    /// files do not ask of the recorded table too.
    fn find_drift(&mut self, plan: &Plan, files: &Schema) {
        if self.tables.iter().all(|table| table.edit == Edit::Expected) {
            return;
        }
        let key = |it: &Change| {
            (it.table.clone(), it.place().to_vec(), (it.verdict() != Verdict::Safe).then(|| it.fingerprint()))
        };
        let asked: HashSet<_> = compare(&self.remembered, files).changes().iter().map(key).collect();
        let undoing = plan.changes().iter().filter(|change| !asked.contains(&key(change)));
        let drifted: HashSet<&String> = undoing.map(|change| &change.table).collect();
        for table in self.tables.iter_mut().filter(|it| it.edit == Edit::ByHand && drifted.contains(&it.name))
        {
            table.edit = Edit::Drifted;
        }
    }

    /// Takes the tables' schemas into the record, and returns how they have changed. The record of a table that is
    /// in dispute stays as it was.
    pub fn update(
        &self,
        record: &mut Record,
        files: Option<&Schema>,
        ruling: Option<&Ruling>,
    ) -> Vec<Change> {
        let is_accepted = |table: &ManagedTable| {
            let is_at_rest = table.entry.request.is_none() || !self.differences.touches(&table.name);
            let is_settled = table.edit == Edit::Expected || table.edit == Edit::ByHand && ruling.is_some();
            is_at_rest && is_settled && self.existing.table(&table.name).is_some()
        };
        let (accepted, others): (Vec<_>, Vec<_>) = self
            .tables
            .iter()
            .filter(|table| table.entry.instance.is_some())
            .partition(|table| is_accepted(table));
        // Records may have been stored with what was added by hand, so an undoing must not forget its numbers.
        let disputed =
            Schema::gather(others.iter().map(|it| (&self.remembered, &*it.name))).succeeding(&self.existing);
        let mut all =
            Schema::gather(accepted.iter().map(|it| (&self.existing, &*it.name)).chain(parts(&disputed)));

        // Reserving a number alters no table, so the files have the last word on it.
        if let Some((files, ruling)) =
            files.zip(ruling).filter(|(_, ruling)| ruling.clearance != Clearance::Held)
        {
            let rebuilt = ruling.tables(|change| change.rule == Rule::TableRebuilt);
            all = all
                .with_reserved_of(&Schema::gather(parts(files).filter(|(_, name)| !rebuilt.contains(name))));
        }
        let live = self.tables.iter().filter(|table| table.presence() == Some(Presence::Live));
        let live: HashSet<&str> = live.map(|table| table.name.as_str()).collect();
        [record.in_force, record.former] = [true, false]
            .map(|is_live| Schema::gather(parts(&all).filter(|(_, name)| live.contains(name) == is_live)));

        let accepted: HashSet<&String> = accepted.iter().map(|table| &table.name).collect();
        self.differences.changes().iter().filter(|change| accepted.contains(&change.table)).cloned().collect()
    }
}

/// What the plan has beside the differences between the schemas. It stays until the table is back, so an approval
/// that is withdrawn before then stops the repair.
fn by_hand(table: &ManagedTable) -> Vec<Change> {
    let (Some(known), name) = (&table.entry.instance, &table.name) else { return Vec::new() };
    let listed = table.in_reach().map(|found| found.table.file_ids());
    let changes = [
        (table.is_declared && known.presence == Presence::Lost).then(|| Change::table_lost(name, &known.id)),
        (table.is_declared && known.presence == Presence::Recycled).then(|| Change::table_added(name)),
        listed
            .as_ref()
            .filter(|_| table.edit == Edit::Drifted)
            .map(|files| Change::table_drifted(name, files)),
        listed.as_ref().filter(|_| known.lacks_record).map(|files| Change::record_lost(name, files)),
    ];
    changes.into_iter().flatten().collect()
}

/// The tables that go to the recycle bin with a deleted resource (rule 3). `entry` is the latest that is known of one.
pub(crate) fn going_with_resource<'a, 'e>(
    desired: &Desired,
    record: &'a Record,
    ruling: &Ruling,
    entry: impl Fn(&str) -> Option<&'e Entry>,
) -> BTreeSet<&'a str> {
    let policy = desired.target.deletion_policy;
    let approved = parts(&record.in_force).filter(|_| policy.recycles() && ruling.is_approved());
    let is_ephemeral =
        |name: &&str| policy == DeletionPolicy::Ephemeral && entry(name).is_some_and(is_own_creation);
    let unasked = record.facts.tables.keys().map(String::as_str).filter(is_ephemeral);
    approved.map(|(_, name)| name).chain(unasked).collect()
}

/// Whether this very object has created the table, and it is live or on its way to that.
fn is_own_creation(Entry { instance, request, .. }: &Entry) -> bool {
    let created = instance.as_ref().filter(|instance| instance.created);
    match request.as_ref().filter(|request| !matches!(request.ticket, Ticket::Declined(_))) {
        Some(Request { write: Write::Create(..), is_own, .. }) => *is_own,
        Some(Request { write: Write::Recover, .. }) => created.is_some(),
        _ => created.is_some_and(|instance| instance.presence == Presence::Live),
    }
}
