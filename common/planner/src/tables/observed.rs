//! What the service shows.

use std::{collections::BTreeSet, sync::Arc};

use tcaplus_schema::Schema;

use super::tasks::Activity;
use crate::record::{Capacity, StoredFile};

/// What the service shows of one table group, read in the order of these fields.
#[derive(Clone, Debug)]
pub struct Observed {
    /// Its tasks and applications.
    pub activity: Activity,
    /// Its live tables.
    pub live: Vec<ListedTable>,
    /// Its recycle bin, if that was read.
    pub bin: Option<Vec<ListedTable>>,
    /// Why the tables of the resource that `adoptFrom` names may not be taken yet, if so.
    pub adoption_bar: Option<String>,
}

/// A table, live or in the recycle bin.
#[derive(Clone, Debug)]
pub struct ListedTable {
    /// Its name.
    pub name: String,
    /// Its instance id, which survives the recycle bin.
    pub id: String,
    /// Its memo.
    pub memo: String,
    /// Whether it is serving.
    pub health: Health,
    /// Its capacity, as listed.
    pub capacity: Capacity,
    /// The stored files that its schema came from.
    pub files: Vec<StoredFile>,
    /// A schema that has this table, or why there is none. See [`needs_schemas`](crate::needs_schemas).
    pub schema: Result<Arc<Schema>, String>,
}

/// Whether a live table is serving.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Health {
    /// It is.
    Running,
    /// It has this other status.
    Busy(String),
    /// It is not, and the service says why.
    Broken(Fault),
}

/// The service's reason for a refusal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// One line, the same on every try.
    pub message: String,
    /// The service is at fault and not the request, so a retry may succeed with nobody's help.
    pub transient: bool,
}

impl Observed {
    /// The live tables, then those in the bin.
    pub fn tables(&self) -> impl Iterator<Item = &ListedTable> {
        self.live.iter().chain(self.bin.iter().flatten())
    }
}

impl ListedTable {
    /// Stands for its schema as stored. Plan ids depend on this, so its form must never change.
    pub(crate) fn file_ids(&self) -> String {
        let ids: BTreeSet<String> = self.files.iter().map(|file| file.id.to_string()).collect();
        Vec::from_iter(ids).join(",")
    }

    /// Rises with each upload that alters it.
    pub(crate) fn version(&self) -> Option<i64> {
        self.files.iter().map(|file| file.id).max()
    }

    /// What [`Schema::gather`] needs of it.
    pub(crate) fn part(&self) -> Option<(&Schema, &str)> {
        Some((self.schema.as_deref().ok()?, &self.name))
    }
}
