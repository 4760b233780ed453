//! The tables of a group, live and in the recycle bin.

use serde::Deserialize;
use serde_json::json;

use crate::{
    Error, Fault, FileId, Group, StoredFile,
    paging::{Listed, Listing},
    sharing::Ask,
};

const RECYCLING: &str = "RECYCLING";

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
    /// The stored files that its schema came from.
    pub file_ids: Vec<FileId>,
    /// What the service says is wrong with it.
    pub error: Option<Fault>,
}

impl Table {
    /// Whether it is serving. The vendor's examples spell that both `RUNNING` and `normal`.
    pub fn is_running(&self) -> bool {
        ["RUNNING", "NORMAL"].iter().any(|status| self.status.eq_ignore_ascii_case(status))
    }

    /// Whether it is in the recycle bin, or on its way there.
    pub fn is_recycled(&self) -> bool {
        self.status.eq_ignore_ascii_case(RECYCLING)
    }
}

/// A table, with what its listing says of its files.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TableWithFiles {
    /// The table.
    pub table: Table,
    /// Its files. A name or size that the service left out is empty or zero.
    pub files: Vec<StoredFile>,
    /// The name of its group, or empty if the service left that out.
    pub group_name: String,
}

impl Group {
    /// The live tables. A cluster or group that does not exist is [`Error::GroupNotFound`].
    pub async fn tables(&self) -> Result<Vec<Table>, Error> {
        Ok(self.tables_with_files().await?.into_iter().map(|listed| listed.table).collect())
    }

    /// The tables in the recycle bin. Each [`is_recycled`](Table::is_recycled).
    pub async fn recycled_tables(&self) -> Result<Vec<Table>, Error> {
        Ok(self.recycled_tables_with_files().await?.into_iter().map(|listed| listed.table).collect())
    }

    /// [`tables`](Self::tables), with the names and sizes of their files.
    pub async fn tables_with_files(&self) -> Result<Vec<TableWithFiles>, Error> {
        self.of_existing_group(self.list_live(usize::MAX).await?).await
    }

    /// [`recycled_tables`](Self::recycled_tables), with the names and sizes of their files.
    pub async fn recycled_tables_with_files(&self) -> Result<Vec<TableWithFiles>, Error> {
        self.of_existing_group(self.list_bin().await?).await
    }

    /// The live tables, and none if the group does not exist. If few are `expected`, the call may be shared.
    pub async fn list_live(&self, expected: usize) -> Result<Vec<TableWithFiles>, Error> {
        self.describe("DescribeTables", expected).await
    }

    /// The tables in the recycle bin, and none if the group does not exist. The call may be shared.
    pub async fn list_bin(&self) -> Result<Vec<TableWithFiles>, Error> {
        let mut listed = self.describe("DescribeTablesInRecycle", 0).await?;
        listed.iter_mut().for_each(|listed| RECYCLING.clone_into(&mut listed.table.status));
        Ok(listed)
    }

    /// A mistyped id looks just like an empty group.
    async fn of_existing_group(&self, listed: Vec<TableWithFiles>) -> Result<Vec<TableWithFiles>, Error> {
        if listed.is_empty() {
            self.name().await?;
        }
        Ok(listed)
    }

    async fn describe(&self, action: &'static str, items: usize) -> Result<Vec<TableWithFiles>, Error> {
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
        Ok(listed.into_iter().map(TableWithFiles::from).collect())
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

impl From<TableInfo> for TableWithFiles {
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
        let files: Vec<StoredFile> = files.collect();
        let table = Table {
            name: info.table_name,
            id: info.table_instance_id,
            memo: info.memo,
            status: info.status,
            capacity: Capacity {
                volume_gb: info.reserved_volume,
                read_cu: info.reserved_read_qps,
                write_cu: info.reserved_write_qps,
            },
            file_ids: files.iter().map(|file| file.id).collect(),
            error: info.error,
        };
        Self { table, files, group_name: info.table_group_name }
    }
}
