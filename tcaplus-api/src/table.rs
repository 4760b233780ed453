use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::target::Reservation;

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

    /// With a target: whether this resource created the table, or took it on past the guard while not
    /// suspended. It deletes no other.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owned: Option<bool>,

    /// The table with this id was deleted outside the operator. Only an approval brings it back.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lost: bool,

    /// This resource created or recovered the table, and its memo came back without the owner's mark.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unmarked: bool,

    /// The resource that spec.target.adoptFrom names took the table from this one, which does not take it back.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub yielded: bool,

    /// Why the last attempt on this table failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,

    /// The error is the service's own trouble, and is expected to clear without help.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub error_is_transient: bool,

    /// The change under way. It is recorded before it is sent, so that it is followed across restarts, and
    /// removed if it was surely not sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operation: Option<Operation>,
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
            lost: false,
            unmarked: false,
            yielded: false,
            error: None,
            error_is_transient: false,
            operation: None,
        }
    }
}

/// The read and write CU that the operator last set on one table.
#[derive(JsonSchema, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[serde(rename_all = "camelCase")]
pub struct AppliedCapacity {
    /// Reserved reads. Absent after a resize of them whose result is not known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read_cu: Option<i64>,

    /// Reserved writes. Absent after a resize of them whose result is not known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub write_cu: Option<i64>,

    /// The service listed these figures as they were set, so its listing is believed for this table.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub read_back: bool,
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
    /// Create, Alter, Resize, Recover or Recycle.
    pub action: Action,

    /// When it was recorded.
    pub started_at: Time,

    /// Stands for the spec and files that asked for it. A declined change is asked for again once they differ.
    #[serde(default)]
    pub revision: String,

    /// The service has reported it done, and the table has yet to show it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub reported_done: bool,

    /// Id of the service's task, once known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,

    /// Ids of its other tasks, where the service started several.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_tasks: Vec<String>,

    /// Id of the application that waits for approval in the Tencent Cloud console.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub application: Option<String>,

    /// For Create and Resize: the figures asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub capacity: Option<Reservation>,

    /// For Alter: stands for the table's files before it. The alter has taken effect once they differ.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from_files: Option<String>,
}

/// What an operation does to its table.
#[derive(JsonSchema, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "documented variants would turn the CRD's enum into a oneOf")]
pub enum Action {
    Create,
    Alter,
    Resize,
    Recover,
    Recycle,
}
