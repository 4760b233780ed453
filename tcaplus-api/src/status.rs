use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Reservation;

/// What the operator last saw and did.
#[derive(JsonSchema, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[serde(rename_all = "camelCase")]
pub struct TcaplusStatus {
    /// The generation that this status describes; -1 until an operator has seen the resource.
    #[serde(default = "unobserved")]
    pub observed_generation: i64,

    /// Name of the ConfigMap that the files last came from, or were expected in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config_map: Option<String>,

    /// Digest of the files last seen, valid or not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_digest: Option<String>,

    /// Digest of the files now in force.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub applied_digest: Option<String>,

    /// The number of entries in tables.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub table_count: Option<i64>,

    /// The tables in force and, with a target, the ones on their way.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tables: Vec<TableStatus>,

    /// The read and write CU that the operator last set, by table name. The service may list other figures.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub applied_capacity: BTreeMap<String, AppliedCapacity>,

    /// The changes that the guard holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<HeldPlan>,

    /// The schema in force, in the compact form that the guard compares with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schema: Option<String>,

    /// An approved plan that is partly carried out, so that the rest needs no second approval.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<Approval>,

    /// True while files that the operator uploaded may be unused and still have to be removed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub leftover_files: bool,

    /// Ready always; Reconciling or Stalled only while true.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
}

fn unobserved() -> i64 {
    -1
}

impl Default for TcaplusStatus {
    fn default() -> Self {
        Self {
            observed_generation: unobserved(),
            config_map: None,
            source_digest: None,
            applied_digest: None,
            table_count: None,
            tables: Vec::new(),
            applied_capacity: BTreeMap::new(),
            plan: None,
            schema: None,
            approval: None,
            leftover_files: false,
            conditions: Vec::new(),
        }
    }
}

impl TcaplusStatus {
    /// The condition of that type.
    pub fn condition(&self, type_: &str) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.type_ == type_)
    }

    /// The `Ready` condition, once an operator has seen the resource.
    pub fn ready(&self) -> Option<&Condition> {
        self.condition("Ready")
    }
}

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

/// The changes that the guard holds.
#[derive(JsonSchema, Serialize, Deserialize, Clone, Debug, PartialEq)]
pub struct HeldPlan {
    /// Set spec.approvedPlan to this to release the changes. Absent if no approval can.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,

    /// The held changes, incompatible ones first; at most 100.
    pub changes: Vec<HeldChange>,

    /// How many more changes are held than are listed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub omitted: Option<i64>,
}

/// One held change.
#[derive(JsonSchema, Serialize, Deserialize, Clone, Debug, PartialEq)]
pub struct HeldChange {
    /// The stable id of the rule that holds it.
    pub rule: String,

    /// The table that it would change.
    pub table: String,

    /// What would change.
    pub message: String,
}

/// An approved plan that is being carried out.
#[derive(JsonSchema, Serialize, Deserialize, Clone, Debug, PartialEq)]
pub struct Approval {
    /// The plan's id. The approval lapses when spec.approvedPlan no longer names it.
    pub plan: String,

    /// A fingerprint of each change in that plan.
    pub changes: Vec<String>,
}
