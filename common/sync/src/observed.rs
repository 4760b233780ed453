//! What the service shows.

use std::{collections::BTreeSet, sync::Arc};

use tcaplus_schema::Schema;

use crate::{capacity::Capacity, failure::Fault, work::Work};

/// What the service shows of one table group, read in the order of these fields.
#[derive(Clone, Debug)]
pub struct Observed {
    /// Its tasks and applications.
    pub work: Work,
    /// Its live tables.
    pub live: Vec<Table>,
    /// Its recycle bin. Needed where [`needs_bin`](crate::needs_bin) says so, and before a delete.
    pub bin: Option<Vec<Table>>,
}

/// A table, live or in the recycle bin.
#[derive(Clone, Debug)]
pub struct Table {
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
    pub files: Vec<File>,
    /// A schema that has this table, or why there is none. See [`needs_schemas`](crate::needs_schemas).
    pub schema: Result<Arc<Schema>, String>,
}

/// A stored file.
#[derive(Clone, Debug)]
pub struct File {
    /// Its id, which always means the same content.
    pub id: i64,
    /// Its name.
    pub name: String,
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

impl Table {
    /// Stands for its schema as stored. Plan ids depend on this, so its form must never change.
    pub(crate) fn version(&self) -> String {
        let ids: BTreeSet<String> = self.files.iter().map(|file| file.id.to_string()).collect();
        Vec::from_iter(ids).join(",")
    }

    /// What [`Schema::gather`] needs of it.
    pub(crate) fn part(&self) -> Option<(&Schema, &str)> {
        Some((self.schema.as_deref().ok()?, &self.name))
    }
}
