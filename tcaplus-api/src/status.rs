use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::table::{AppliedCapacity, TableStatus};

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

    /// With a target: how many live tables in the group no resource manages. Absent for none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unmanaged_tables: Option<i64>,

    /// The changes that the guard holds; or, if it holds none, the removals that Keep leaves undone and an
    /// approval would carry out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<HeldPlan>,

    /// What the files lack and removalPolicy Keep has kept; at most 50.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub retained: Vec<TableNote>,

    /// How much more is kept than retained lists.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retained_omitted: Option<i64>,

    /// While suspended or waiting for a wave: each create, alter, resize, mark and delete that would follow; at most 50.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pending: Vec<TableNote>,

    /// How much more would follow than pending lists.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pending_omitted: Option<i64>,

    /// The last 10 applied versions, newest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<AppliedVersion>,

    /// What has reached the tables since the newest entry of history. It becomes the next one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partly_applied: Option<AppliedChanges>,

    /// The schema in force, in the compact form that the guard compares with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schema: Option<String>,

    /// An approved plan that is partly carried out, so that the rest needs no second approval.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<Approval>,

    /// The plans that were approved and acted on since spec.approvedPlan was last cleared. None of them is
    /// released a second time. Present only while spec.approvedPlan is set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub used_approvals: Option<Vec<String>>,

    /// True while files that the operator uploaded may be unused and still have to be removed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub leftover_files: bool,

    /// Ids of uploaded files that a change under way replaces, and that are removed after it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub replaced_files: Vec<i64>,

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
            unmanaged_tables: None,
            plan: None,
            retained: Vec::new(),
            retained_omitted: None,
            pending: Vec::new(),
            pending_omitted: None,
            history: Vec::new(),
            partly_applied: None,
            schema: None,
            approval: None,
            used_approvals: None,
            leftover_files: false,
            replaced_files: Vec::new(),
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

    /// A fingerprint of each change in that plan that has yet to take effect.
    pub changes: Vec<String>,
}

/// What is kept of one table, or what would be done to it.
#[derive(JsonSchema, Serialize, Deserialize, Clone, Debug, PartialEq, Eq)]
pub struct TableNote {
    /// The table's name.
    pub table: String,

    /// What is kept, or would be done.
    pub message: String,
}

/// One version of the files that came into force.
#[derive(JsonSchema, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[serde(rename_all = "camelCase")]
pub struct AppliedVersion {
    /// Digest of the files.
    pub digest: String,

    /// When every table had followed.
    pub applied_at: Time,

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
