//! Tables, and the set of them.

use serde::{Deserialize, Serialize};

use super::types::{Type, TypeId};

/// A set of tables. Files that differ only in comments, order or layout give equal schemas.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Schema {
    /// Sorted by name.
    pub(crate) tables: Vec<Table>,
    /// In the order that the tables reach them. Two may share a name, as versions of one type.
    pub(crate) types: Vec<Type>,
}

impl Schema {
    /// The tables, sorted by name.
    pub fn tables(&self) -> &[Table] {
        &self.tables
    }

    /// The table of that name.
    pub fn table(&self, name: &str) -> Option<&Table> {
        self.tables.binary_search_by(|table| table.name().cmp(name)).ok().map(|index| &self.tables[index])
    }

    pub(crate) fn ty(&self, id: TypeId) -> &Type {
        &self.types[id.index()]
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = TypeId> {
        (0..self.types.len()).map(TypeId::new)
    }

    /// Each table, as [`gather`](Self::gather) takes them.
    pub(crate) fn each_table(&self) -> impl Iterator<Item = (&Self, &str)> {
        self.tables.iter().map(move |table| (self, table.name()))
    }

    /// Counts each type as one too.
    pub(crate) fn member_count(&self) -> usize {
        self.types.iter().map(|ty| ty.member_count() + 1).sum()
    }
}

/// A message that sets a primary key.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Table {
    pub(crate) name: String,
    pub(crate) record: TypeId,
    pub(crate) primary_key: Vec<String>,
    /// Sorted.
    pub(crate) indexes: Vec<Index>,
    /// Empty for the default, even if that is spelled out.
    pub(crate) shard_key: Vec<String>,
    pub(crate) attributes: Attributes,
    /// A hash of the cipher options, one of which is derived from a password.
    pub(crate) cipher: Option<String>,
}

impl Table {
    /// The message's name, without its package.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How many records a key holds, and in what order.
    pub fn kind(&self) -> TableType {
        self.attributes.kind
    }

    /// The key fields, in their declared order.
    pub fn primary_key(&self) -> &[String] {
        &self.primary_key
    }

    /// `ListNum`: the most records that one key of a list holds.
    pub fn list_num(&self) -> Option<u32> {
        self.attributes.list_num
    }
}

/// The kinds of table. They display as the service spells them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display)]
#[strum(serialize_all = "UPPERCASE")]
pub enum TableType {
    /// One record for each key.
    #[default]
    Generic,
    /// Up to `ListNum` records for each key.
    List,
    /// A list that is kept in the order of some value fields.
    SortList,
}

/// A local index.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Index {
    pub name: String,
    /// Sorted: clients ignore their order.
    pub columns: Vec<String>,
}

/// The content of `tcaplus_customattr`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Attributes {
    pub kind: TableType,
    pub list_num: Option<u32>,
    /// The `Sort...=value` entries, sorted.
    pub sorting: Vec<String>,
    /// Entries of unknown meaning, sorted.
    pub unknown: Vec<String>,
}
