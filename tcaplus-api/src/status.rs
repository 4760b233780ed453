use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    reason::Reason,
    table::{OtherTable, TableStatus, UnknownFields},
};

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

    /// With a target: the group's other tables, live or in the recycle bin; at most 1,000.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_tables: Vec<OtherTable>,

    /// With a target: how many live tables in the group no resource manages. Absent for none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unmanaged_tables: Option<i64>,

    /// The changes that wait for an approval, whether they are held or kept, or that no approval releases.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<HeldPlan>,

    /// With a target: the id of the plan that removes every table. Under Recycle, deleting this resource moves them
    /// to the recycle bin only while spec.approvedPlan equals it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deletion_plan: Option<String>,

    /// What the files lack and removalPolicy Keep has kept; at most 50.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub retained: Vec<TableNote>,

    /// How much more is kept than retained lists.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retained_omitted: Option<i64>,

    /// While suspended or waiting: each create, alter, resize, mark and delete that would follow; at most 50.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pending: Vec<TableNote>,

    /// How much more would follow than pending lists.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pending_omitted: Option<i64>,

    /// What the pending changes wait for, unless that is spec.suspend.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiting: Option<Waiting>,

    /// The last 10 applied versions, newest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<AppliedVersion>,

    /// What has reached the tables since the newest entry of history. It becomes the next one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partly_applied: Option<AppliedChanges>,

    /// All that the operator remembers, in a versioned form that only it and the plugin read. With a target it keeps
    /// a copy among the TcaplusDB cluster's files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub record: Option<String>,

    /// Ready always; Reconciling, Stalled and RolloutAbandoned only while true.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,

    #[serde(flatten)]
    #[doc(hidden)]
    pub unknown: UnknownFields,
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
            other_tables: Vec::new(),
            unmanaged_tables: None,
            plan: None,
            deletion_plan: None,
            retained: Vec::new(),
            retained_omitted: None,
            pending: Vec::new(),
            pending_omitted: None,
            waiting: None,
            history: Vec::new(),
            partly_applied: None,
            record: None,
            conditions: Vec::new(),
            unknown: UnknownFields::new(),
        }
    }
}

impl TcaplusStatus {
    /// Whether the API server would refuse to move or remove the target, since it has a table.
    pub fn fixes_target(&self) -> bool {
        self.deletion_plan.is_some()
            || self.tables.iter().any(|table| table.id.is_some() || table.operation.is_some())
    }

    /// The condition of that type.
    pub fn condition(&self, type_: &str) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.type_ == type_)
    }

    /// The `Ready` condition, once an operator has seen the resource.
    pub fn ready(&self) -> Option<&Condition> {
        self.condition("Ready")
    }

    /// The reason of that condition, if this release knows it.
    pub fn reason(&self) -> Option<Reason> {
        self.ready()?.reason.parse().ok()
    }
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

/// What is kept of one table, or what would be done to it.
#[derive(JsonSchema, Serialize, Deserialize, Clone, Debug, PartialEq, Eq)]
pub struct TableNote {
    /// The table's name.
    pub table: String,

    /// What is kept, or would be done.
    pub message: String,
}

/// A wait of changes that are cleared to go ahead.
#[derive(JsonSchema, Serialize, Deserialize, Clone, Debug, PartialEq)]
pub struct Waiting {
    /// Wave, Servers or Window.
    #[serde(rename = "for")]
    pub cause: WaitingFor,

    /// When that began.
    pub since: Time,

    /// When the soak ends or the window opens, if that is what is left.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<Time>,
}

/// What changes can wait for.
#[derive(JsonSchema, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs, reason = "documented variants would turn the CRD's enum into a oneOf")]
pub enum WaitingFor {
    Wave,
    Servers,
    Window,
}

/// One version of the files that came into force.
#[derive(JsonSchema, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[serde(rename_all = "camelCase")]
pub struct AppliedVersion {
    /// Digest of the files.
    pub digest: String,

    /// When every table had followed.
    pub applied_at: Time,

    /// The annotation kubernetes.io/change-cause at that time, of the ConfigMap and of the resource.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change_cause: Option<String>,

    /// What changed.
    #[serde(flatten)]
    pub changes: AppliedChanges,
}

/// Changes that have reached the tables.
#[derive(JsonSchema, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
#[serde(rename_all = "camelCase")]
pub struct AppliedChanges {
    /// The approval that released some of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approved_plan: Option<String>,

    /// The first five, those that lose data first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<AppliedChange>,

    /// How many there are in all.
    #[serde(default)]
    pub change_count: i64,
}

/// One change that has reached a table.
#[derive(JsonSchema, Serialize, Deserialize, Clone, Debug, PartialEq)]
pub struct AppliedChange {
    /// The stable id of its rule.
    pub rule: String,

    /// The table that it changed.
    pub table: String,

    /// What changed.
    pub message: String,
}
