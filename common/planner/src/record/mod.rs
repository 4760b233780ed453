//! What is remembered? One versioned [`Record`] (rule 5).
//!
//! `status.record` holds the newest. With a target, a copy goes to the service ahead of every write to a table, so
//! that whoever comes next, under any name and in any cluster, finds what was removed, spent and sent.

mod approvals;
mod entry;
mod format;
pub(crate) mod migration;
mod timeline;

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tcaplus_api::{Action, Target, Tcaplus};
use tcaplus_schema::{Plan, Schema, compare};

pub(crate) use self::{
    approvals::{Approvals, UnderWay},
    entry::{AppliedCapacity, Entry, Failure, FailureKind, Instance, Presence, Request, Ticket},
    format::Sections,
    timeline::Timeline,
};
pub use self::{
    entry::{Capacity, Write},
    format::Unreadable,
    timeline::Readiness,
};
use crate::hash::hex_digest;

/// All that a resource remembers.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record {
    /// The live tables as last seen at rest, with their reserved numbers and removed members.
    pub(crate) in_force: Schema,
    /// The same of tables that are not live, or not ours, and may return.
    pub(crate) former: Schema,
    /// Each table of the files that differs from the one in force.
    pub(crate) declared: Schema,
    pub(crate) facts: Facts,
}

/// What the record holds beside schemas.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Facts {
    #[serde(skip_serializing_if = "is_default")]
    pub approvals: Approvals,
    pub timeline: Timeline,
    /// The tables in force that the files lack.
    #[serde(skip_serializing_if = "is_default")]
    pub undeclared: BTreeSet<String>,
    /// While a change waits for its soak: what was last seen of the earlier realms' servers.
    #[serde(skip_serializing_if = "is_default")]
    pub earlier_servers: Option<Readiness>,

    // The rest is empty without a target.
    #[serde(skip_serializing_if = "is_default")]
    pub tables: BTreeMap<String, Entry>,
    /// The object whose record this is; empty until the service has been searched for an earlier one's.
    #[serde(skip_serializing_if = "is_default")]
    pub uid: String,
    /// The table group that was searched.
    #[serde(skip_serializing_if = "is_default")]
    pub group: String,
    /// Stands for the spec and files that the tables' failures are about.
    #[serde(skip_serializing_if = "is_default")]
    pub revision: String,
    /// With `spec.windows`: the work on live tables that is going on for that revision.
    #[serde(skip_serializing_if = "is_default")]
    pub begun: Option<Begun>,
    /// Rises with each copy, and follows the clock so that it also rises from one object to the next.
    #[serde(skip_serializing_if = "is_default")]
    pub serial: i64,
    #[serde(skip_serializing_if = "is_default")]
    pub copy: Option<CopyRef>,
    /// Files were uploaded that nothing may be using.
    #[serde(skip_serializing_if = "is_default")]
    pub has_leftovers: bool,
}

impl Facts {
    /// The tables that may not be as the schema in force has them.
    pub fn unsettled(&self) -> BTreeSet<String> {
        let is_unsettled = |entry: &Entry| {
            let action = entry.request.as_ref().map(|request| request.write.action());
            !matches!(action, None | Some(Action::Mark | Action::Resize))
                || entry.instance.as_ref().is_some_and(|known| known.is_drifted)
        };
        self.tables.iter().filter(|(_, entry)| is_unsettled(entry)).map(|(name, _)| name.clone()).collect()
    }
}

/// What a window that has closed lets finish.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Begun {
    Additions,
    /// And the additions.
    Losses,
}

/// The newest copy in the service.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct CopyRef {
    pub file: StoredFile,
    pub essence: String,
}

/// A file in the service.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct StoredFile {
    /// Its id, which always means the same content. Ids count upwards.
    pub id: i64,
    /// Its name, without the extension.
    pub name: String,
    /// Its length in bytes.
    pub size: i64,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Record {
    /// The record of a resource, whichever release wrote its status. A new resource has an empty one.
    ///
    /// # Errors
    ///
    /// Any change might be unsafe then, so the caller must make none.
    pub fn of(resource: &Tcaplus) -> Result<Self, Unreadable> {
        let Some(status) = &resource.status else { return Ok(Self::default()) };
        let mut record = match &status.record {
            Some(text) => Self::decode(text)?,
            None => match migration::record(resource, status)? {
                Some(record) => record,
                // With a target there is the copy in the service.
                None if status.applied_digest.is_some() && resource.spec.target.is_none() => {
                    return Err(Unreadable::Missing);
                }
                None => Self::default(),
            },
        };
        let group = resource.spec.target.as_ref().map(Target::group_path);
        let has_moved = !record.facts.group.is_empty() && group.as_ref() != Some(&record.facts.group);
        if has_moved || group.is_some() && record.facts.uid.is_empty() {
            // What was accepted before there was a target, or seen in another group, says nothing about these tables.
            let facts = Facts { approvals: record.facts.approvals, ..Facts::default() };
            record = Self { facts, ..Self::default() };
        }
        Ok(record)
    }

    /// The record of a resource that has these tables, and no past.
    pub fn starting_from(in_force: Schema) -> Self {
        Self { in_force, ..Self::default() }
    }

    /// The same once it has adopted these tables, with all that `other` remembers of them and has spent.
    #[must_use]
    pub fn adopting(&self, other: &Self, tables: &[&str]) -> Self {
        let taken =
            |own, theirs| Schema::gather(parts(own).chain(tables.iter().map(|table| (theirs, *table))));
        let (in_force, former) = (taken(&self.in_force, &other.in_force), taken(&self.former, &other.former));
        let mut facts = self.facts.clone();
        facts.approvals.spent.extend(other.facts.approvals.spent.iter().cloned());
        Self { in_force, former, facts, ..Self::default() }
    }

    /// The same without some tables, live or not.
    #[must_use]
    pub fn without(&self, is_gone: impl Fn(&str) -> bool) -> Self {
        let [in_force, former] = [&self.in_force, &self.former]
            .map(|all| Schema::gather(parts(all).filter(|(_, it)| !is_gone(it))));
        Self { in_force, former, facts: self.facts.clone(), ..Self::default() }
    }

    /// The same once an approved deletion has moved every table to the recycle bin.
    #[must_use]
    pub fn recycled(&self) -> Self {
        let former = Schema::gather(parts(&self.in_force).chain(parts(&self.former)));
        Self { former, facts: self.facts.clone(), ..Self::default() }
    }

    /// The live tables.
    pub fn in_force(&self) -> &Schema {
        &self.in_force
    }

    /// The tables of the files that were last judged.
    pub(crate) fn files(&self) -> Schema {
        let same = parts(&self.in_force).filter(|(_, table)| !self.facts.undeclared.contains(*table));
        Schema::gather(parts(&self.declared).chain(same))
    }

    /// Whether it has the schema of this table, live or not.
    pub fn knows(&self, table: &str) -> bool {
        self.in_force.table(table).or(self.former.table(table)).is_some()
    }

    /// Whether this id has been used up. It may still release the rest of its own plan.
    pub fn is_spent(&self, id: &str) -> bool {
        self.facts.approvals.is_spent(id)
    }

    /// The id of the plan that has been begun and not finished.
    pub fn under_way(&self) -> Option<&str> {
        self.facts.approvals.under_way.as_ref().map(|plan| plan.id.as_str()).filter(|id| self.is_spent(id))
    }

    /// Uses up an id.
    pub fn spend(&mut self, id: &str) {
        self.facts.approvals.spend(id);
    }

    /// Tells the record that goes with one set of writes from any other.
    pub fn serial(&self) -> i64 {
        self.facts.serial
    }

    /// Whether uploaded files have yet to be pruned.
    pub fn has_leftovers(&self) -> bool {
        self.facts.has_leftovers
    }

    /// The file that holds the newest copy.
    pub fn copy(&self) -> Option<&StoredFile> {
        self.facts.copy.as_ref().map(|copy| &copy.file)
    }

    /// That file is gone, so another is due.
    pub fn forget_copy(&mut self) {
        self.facts.copy.iter_mut().for_each(|copy| copy.essence.clear());
    }

    /// How many tables to expect.
    pub fn table_count(&self) -> usize {
        self.facts.tables.len()
    }

    /// The tables that an upload may yet change.
    pub fn changing(&self) -> impl Iterator<Item = &str> {
        self.requests().map(|(table, _)| table)
    }

    pub(crate) fn requests(&self) -> impl Iterator<Item = (&str, &Request)> {
        self.facts.tables.iter().filter_map(|(name, entry)| Some((name.as_str(), entry.request.as_ref()?)))
    }

    pub(crate) fn instance(&self, table: &str) -> Option<&Instance> {
        self.facts.tables.get(table)?.instance.as_ref()
    }

    /// What is remembered of a table, as [`Schema::gather`] takes it.
    pub(crate) fn part<'a>(&'a self, table: &'a str) -> (&'a Schema, &'a str) {
        (if self.in_force.table(table).is_some() { &self.in_force } else { &self.former }, table)
    }

    /// The tables that have come into force since then, or gone.
    pub(crate) fn tables_since(&self, before: &Self) -> Plan {
        let only_in = |a: &Self, b: &Self| {
            Schema::gather(parts(&a.in_force).filter(|(_, it)| b.in_force.table(it).is_none()))
        };
        compare(&only_in(before, self), &only_in(self, before))
    }

    /// Notes where the files differ from the tables in force, for the waves after this resource. `before` is the
    /// record as this reconcile found it.
    pub(crate) fn declare(
        &mut self,
        before: &Self,
        files: &Schema,
        differs: impl Fn(&str) -> bool,
        now: Timestamp,
    ) {
        self.declared = Schema::gather(parts(files).filter(|(_, table)| differs(table)));
        let undeclared = parts(&self.in_force).filter(|(_, table)| files.table(table).is_none());
        self.facts.undeclared = undeclared.map(|(_, table)| table.into()).collect();

        // Where files and tables agreed and still do, a change to one was stamped as a change to the other.
        let is_apart = |record: &Self, table: &str| {
            record.declared.table(table).is_some() || record.facts.undeclared.contains(table)
        };
        let is_news = |(_, table): &(&Schema, &str)| is_apart(before, table) || is_apart(self, table);
        let earlier = parts(&before.declared).chain(parts(&before.in_force));
        let earlier = earlier.filter(|(_, table)| !before.facts.undeclared.contains(*table));
        let edits =
            compare(&Schema::gather(earlier.filter(is_news)), &Schema::gather(parts(files).filter(is_news)));
        self.facts.timeline.stamp(edits.changes(), now);
    }

    /// Stands for all that the tables themselves could not tell a successor. An alter that only adds leaves it as
    /// it is, so the copy that went ahead of that alter stays good.
    pub(crate) fn essence(&self) -> String {
        let tables = self.facts.tables.iter().filter_map(|(name, entry)| {
            let instance =
                entry.instance.clone().map(|it| Instance { version: None, is_drifted: false, ..it });
            let action = entry.request.as_ref().map(|it| it.write.action()).filter(|it| *it != Action::Alter);
            (instance.is_some() || action.is_some()).then_some((name, instance, action))
        });
        let memory = [&self.in_force, &self.former].map(Schema::memory_digest);
        let essence = serde_json::to_string(&(Vec::from_iter(tables), &self.facts.approvals, memory));
        hex_digest(&essence.expect("a record is plain data"), 16)
    }
}

/// Each table, as [`Schema::gather`] takes it.
pub(crate) fn parts(schema: &Schema) -> impl Iterator<Item = (&Schema, &str)> {
    schema.tables().iter().map(move |table| (schema, table.name()))
}
