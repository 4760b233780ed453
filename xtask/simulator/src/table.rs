//! What the simulator holds, as a test sees it.

use serde::{Deserialize, Serialize};

use crate::schema::Definition;

/// A table's group and name.
pub(crate) type Place = (String, String);

pub(crate) fn place(group: &str, name: &str) -> Place {
    (group.to_owned(), name.to_owned())
}

/// A table. It serializes as one entry of `GET /tables`.
#[derive(Clone, Debug, Serialize)]
pub struct Table {
    /// Its table group's id.
    pub group: String,
    /// Its name.
    pub name: String,
    /// Its instance id.
    pub id: String,
    /// `GENERIC`, `LIST` or `SORTLIST`.
    #[serde(rename = "type")]
    pub table_type: String,
    /// The names of its key and value fields, as declared.
    pub fields: Vec<String>,
    /// Its memo.
    pub memo: String,
    /// Where it is.
    pub state: TableState,
    /// What it reserves.
    pub capacity: Capacity,
    /// The stored files that its schema came from.
    #[serde(skip)]
    pub file_ids: Vec<i64>,
    #[serde(skip)]
    pub(crate) definition: Definition,
}

impl Table {
    pub(crate) fn redefine(&mut self, definition: Definition, file_ids: Vec<i64>) {
        self.fields = definition.field_names();
        self.table_type.clone_from(&definition.table_type);
        (self.definition, self.file_ids) = (definition, file_ids);
    }
}

/// Where a table is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TableState {
    /// Serving.
    Live,
    /// In the recycle bin, with its data.
    Recycled,
    /// Gone for good. The API no longer knows it.
    Erased,
}

/// What a table reserves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Capacity {
    /// Storage, in GB.
    pub volume_gb: i64,
    /// Read capacity units.
    pub read_cu: i64,
    /// Write capacity units.
    pub write_cu: i64,
}

impl Default for Capacity {
    /// The defaults of the vendor's command-line tool.
    fn default() -> Self {
        Self { volume_gb: 1, read_cu: 80, write_cu: 26 }
    }
}

/// An uploaded schema file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredFile {
    /// Its id.
    pub id: i64,
    /// Its name, without the extension.
    pub name: String,
    /// Its content.
    pub text: String,
}

/// What the API was asked to do to one table name. Changes by hand do not count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// `CreateTables`.
    pub creates: Count,
    /// `ModifyTables`.
    pub alters: Count,
    /// `ModifyTableQuotas`.
    pub resizes: Count,
    /// `ModifyTableMemos`.
    pub memos: Count,
    /// `DeleteTables`.
    pub deletes: Count,
    /// `RecoverRecycleTables`.
    pub recoveries: Count,
}

/// One kind of change to one table name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Count {
    /// Requests that the service looked at: not those throttled, badly signed or lost on the way in.
    pub received: usize,
    /// Those that took effect.
    pub carried_out: usize,
}
