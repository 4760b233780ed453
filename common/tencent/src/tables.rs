//! The tables of a group, live and in the recycle bin.

use std::collections::BTreeSet;

use futures::future::join_all;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    Error, Fault, FileId, Group, StoredFile,
    paging::{Listed, Listing},
    shared_reads::Ask,
    stored_file::LANGUAGE,
};

const RECYCLING: &str = "RECYCLING";
/// Each name takes a call, so beyond this a few groups are better off with a listing each.
const MOST_NAMES: usize = 4;

/// What a table reserves, and is billed for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Capacity {
    /// Storage, in GB.
    pub volume_gb: i64,
    /// Read capacity units.
    pub read_cu: i64,
    /// Write capacity units.
    pub write_cu: i64,
}

/// A table as the service describes it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Table {
    /// The name of its protobuf message, without the package.
    pub name: String,
    /// The instance id, such as `tcaplus-1f224454`. It survives the recycle bin.
    pub id: String,
    /// Free text kept with the table.
    pub memo: String,
    /// Such as `RUNNING`. The service publishes no full list.
    pub status: String,
    /// What it reserves.
    pub capacity: Capacity,
    /// The stored files that its schema came from. A name or size that the service left out is empty or zero.
    pub files: Vec<StoredFile>,
    /// The name of its group, or empty if the service left that out.
    pub group_name: String,
    /// What the service says is wrong with it.
    pub error: Option<Fault>,
}

impl Table {
    /// The ids of its files.
    pub fn file_ids(&self) -> BTreeSet<FileId> {
        self.files.iter().map(|file| file.id).collect()
    }

    /// Whether it is serving. The vendor's examples spell that both `RUNNING` and `normal`.
    pub fn is_running(&self) -> bool {
        ["RUNNING", "NORMAL"].iter().any(|status| self.status.eq_ignore_ascii_case(status))
    }

    /// Whether it is in the recycle bin, or on its way there.
    pub fn is_recycled(&self) -> bool {
        self.status.eq_ignore_ascii_case(RECYCLING)
    }
}

impl Group {
    /// The live tables, and none if the group does not exist. If few are `expected`, the call may be shared.
    ///
    /// A mistyped id thus looks like an empty group. [`name`](Self::name) tells them apart.
    pub async fn list_live(&self, expected: usize) -> Result<Vec<Table>, Error> {
        self.describe("DescribeTables", expected).await
    }

    /// These live tables, from calls that other groups share, as when a fleet alters one table in every realm.
    ///
    /// `None` unless each was found, and the caller must then [list](Self::list_live) the group. The API does not say
    /// how its filter matches, so it is never believed that a table is missing. A group that has no company makes no
    /// call and gets `None`, since its listing costs no more.
    pub async fn find_live(&self, names: &[&str]) -> Option<Vec<Table>> {
        let ids = std::slice::from_ref(&self.location.table_group_id);
        let find = async |name: &&str| {
            let filters = json!([{ "Name": "TableName", "Value": name }]);
            let query = json!({ "ClusterId": self.location.cluster_id, "Filters": filters });
            let ask =
                Ask { action: "DescribeTables", query, member: "TableGroupIds", ids, items: 1, bulk: 0.0 };
            let mut listed = self.read_shared::<TableInfo>(ask).await?.into_iter();
            listed.find(|info| info.table_name == *name && info.table_group_id == ids[0]).map(Table::from)
        };
        join_all(Some(names).filter(|names| names.len() <= MOST_NAMES)?.iter().map(find))
            .await
            .into_iter()
            .collect()
    }

    /// The tables in the recycle bin, and none if the group does not exist. The call may be shared.
    pub async fn list_bin(&self) -> Result<Vec<Table>, Error> {
        let mut listed = self.describe("DescribeTablesInRecycle", 0).await?;
        listed.iter_mut().for_each(|listed| RECYCLING.clone_into(&mut listed.status));
        Ok(listed)
    }

    pub(crate) fn identify(&self, table: &Table) -> Value {
        json!({
            "TableGroupId": self.location.table_group_id,
            "TableName": table.name,
            "TableInstanceId": table.id,
        })
    }

    /// A table as the actions that touch its schema or capacity name it.
    pub(crate) fn select(&self, table: &Table) -> Value {
        let mut selected = self.identify(table);
        selected["TableIdlType"] = LANGUAGE.into();
        selected
    }

    async fn describe(&self, action: &'static str, items: usize) -> Result<Vec<Table>, Error> {
        let ids = std::slice::from_ref(&self.location.table_group_id);
        let mut query = json!({ "ClusterId": self.location.cluster_id });
        let ask = Ask { action, query: query.clone(), member: "TableGroupIds", ids, items, bulk: 0.0 };
        let mut listed = match self.read_shared::<TableInfo>(ask).await {
            // A table that names no group could be any member's.
            Some(listed) if listed.iter().all(|info| !info.table_group_id.is_empty()) => listed,
            _ => {
                query["TableGroupIds"] = json!(ids);
                self.list(action, Listing::Current, query).await?
            }
        };
        listed.retain(|info| self.holds(&info.table_group_id));
        Ok(listed.into_iter().map(Table::from).collect())
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
struct TableInfo {
    table_name: String,
    table_instance_id: String,
    table_group_id: String,
    table_group_name: String,
    memo: String,
    status: String,
    reserved_volume: i64,
    reserved_read_qps: i64,
    reserved_write_qps: i64,
    idl_files: Vec<FileRef>,
    error: Option<Fault>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
struct FileRef {
    file_id: Option<FileId>,
    file_name: String,
    file_type: String,
    file_ext_type: String,
    file_size: i64,
}

impl Listed for TableInfo {
    type Key = (String, String, String);

    fn key(&self) -> Self::Key {
        (self.table_group_id.clone(), self.table_name.clone(), self.table_instance_id.clone())
    }
}

impl From<TableInfo> for Table {
    fn from(info: TableInfo) -> Self {
        let files = info.idl_files.into_iter().filter_map(|file| {
            let FileRef {
                file_id,
                file_name: name,
                file_type: language,
                file_ext_type: extension,
                file_size: size,
            } = file;
            Some(StoredFile { id: file_id?, name, language, extension, size })
        });
        Self {
            name: info.table_name,
            id: info.table_instance_id,
            memo: info.memo,
            status: info.status,
            capacity: Capacity {
                volume_gb: info.reserved_volume,
                read_cu: info.reserved_read_qps,
                write_cu: info.reserved_write_qps,
            },
            files: files.collect(),
            group_name: info.table_group_name,
            error: info.error,
        }
    }
}
