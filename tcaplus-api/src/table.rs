use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Fields that another release has stored. The CRD keeps them, so that the operator can migrate them.
pub type UnknownFields = std::collections::BTreeMap<String, serde_json::Value>;

/// One table.
#[derive(JsonSchema, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[serde(rename_all = "camelCase")]
pub struct TableStatus {
    /// The message's name, without its package.
    pub name: String,

    /// GENERIC, LIST or SORTLIST.
    #[serde(rename = "type")]
    pub type_: TableType,

    /// The key fields, in order.
    pub primary_key: Vec<String>,

    /// With a target: the table's instance id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,

    /// With a target: where the table stands. Live means that it is running with the schema in force.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<TableState>,

    /// With a target: whether the table bears this resource's mark. It deletes no other.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owned: Option<bool>,

    /// Why the last attempt on this table failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,

    /// The change under way.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operation: Option<Operation>,

    #[serde(flatten)]
    #[doc(hidden)]
    pub unknown: UnknownFields,
}

impl TableStatus {
    /// A table as the files declare it, with nothing known of the database.
    pub fn declared(name: String, type_: TableType, primary_key: Vec<String>) -> Self {
        Self {
            name,
            type_,
            primary_key,
            id: None,
            state: None,
            owned: None,
            error: None,
            operation: None,
            unknown: UnknownFields::new(),
        }
    }
}

/// A table in the group that is not among the resource's own.
#[derive(JsonSchema, Serialize, Deserialize, Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct OtherTable {
    /// Its name.
    pub name: String,

    /// NAMESPACE/NAME of the resource whose mark it bears.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,

    /// This resource has removed it under Retain. It is still live, and billed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub released: bool,

    /// It is in the recycle bin.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub recycled: bool,
}

/// How many records a table keeps per key, and in which order.
#[derive(JsonSchema, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[serde(rename_all = "UPPERCASE")]
#[allow(missing_docs, reason = "documented variants would turn the CRD's enum into a oneOf")]
pub enum TableType {
    Generic,
    List,
    SortList,
}

/// Where a table stands in the database.
#[derive(JsonSchema, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "documented variants would turn the CRD's enum into a oneOf")]
pub enum TableState {
    Live,
    Pending,
    Creating,
    Altering,
    Resizing,
    Recovering,
    Recycling,
    AwaitingApproval,
    Failed,
    Conflict,
    Drifted,
    Lost,
}

/// A change to one table that was sent to the service, or is about to be.
#[derive(JsonSchema, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[serde(rename_all = "camelCase")]
pub struct Operation {
    /// Create, Alter, Resize, Recover, Recycle or Mark.
    pub action: Action,

    /// When it was recorded.
    pub started_at: Time,

    /// Id of the service's task, once known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,

    /// Id of the application that waits for approval in the Tencent Cloud console.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub application: Option<String>,

    #[serde(flatten)]
    #[doc(hidden)]
    pub unknown: UnknownFields,
}

/// What an operation does to its table.
#[derive(JsonSchema, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "documented variants would turn the CRD's enum into a oneOf")]
pub enum Action {
    Create,
    Alter,
    Resize,
    Recover,
    Recycle,
    Mark,
}
