#![allow(clippy::duplicated_attributes, reason = "each printer column has its own type_")]

use std::collections::BTreeMap;

use kube::{CustomResource, KubeSchema};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Rollout, Servers, Target, TcaplusStatus, Window, object_name::object_name};

/// Where the table definitions come from, and where the tables live.
#[derive(CustomResource, KubeSchema, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
#[kube(
    group = "example.blazehu.com",
    version = "v1",
    kind = "Tcaplus",
    plural = "tcaplus",
    namespaced,
    status = "TcaplusStatus",
    derive = "PartialEq",
    doc = "Turns the .proto files of a ConfigMap into TcaplusDB tables, and keeps the tables in step.",
    selectable = ".spec.configMapRef.name",
    printcolumn(name = "ConfigMap", type_ = "string", json_path = ".status.configMap"),
    printcolumn(name = "Tables", type_ = "integer", json_path = ".status.tableCount"),
    printcolumn(
        name = "Ready",
        type_ = "string",
        json_path = r#".status.conditions[?(@.type=="Ready")].status"#
    ),
    printcolumn(
        name = "Reason",
        type_ = "string",
        json_path = r#".status.conditions[?(@.type=="Ready")].reason"#
    ),
    printcolumn(name = "Suspended", type_ = "boolean", json_path = ".spec.suspend"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"),
    printcolumn(name = "Group", type_ = "string", json_path = ".spec.target.tableGroupId", priority = 1),
    printcolumn(name = "Digest", type_ = "string", json_path = ".status.appliedDigest", priority = 1),
    printcolumn(name = "Applied", type_ = "date", json_path = ".status.history[0].appliedAt", priority = 1)
)]
#[x_kube(
    validation = Rule::new("has(self.configMapTemplate) != has(self.configMapRef)")
        .message("set exactly one of configMapTemplate and configMapRef")
)]
#[serde(rename_all = "camelCase")]
pub struct TcaplusSpec {
    /// The ConfigMap that owned-operator creates, owns and repairs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config_map_template: Option<ConfigMapTemplate>,

    /// The ConfigMap that external-operator follows and never writes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config_map_ref: Option<ConfigMapRef>,

    /// "sha256:" and a hex digest pins the source: nothing is applied until the files have that digest.
    /// Any other value is opaque, and changing it forces a sync.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checksum: Option<String>,

    /// The id of the one loss that may go ahead, from status.plan.id, status.deletionPlan or "kubectl tcaplus plan".
    /// An id releases its loss once, and is then spent for good.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approved_plan: Option<String>,

    /// What to do when the files merely lack live fields, enum values or tables, or ask for a smaller size or
    /// ListNum. Hold, the default, holds every change. Keep leaves those in the tables and applies the rest,
    /// which makes a rollback safe.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub removal_policy: Option<RemovalPolicy>,

    /// Tables whose records may go. An incompatible change to one of them, once approved, moves it to the
    /// recycle bin and creates it anew, empty.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 1000), inner(length(max = 253), pattern("^[A-Za-z_][A-Za-z0-9_]*$")))]
    pub rebuild: Vec<String>,

    /// The resources that make each change before this one does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rollout: Option<Rollout>,

    /// The game servers. An approved loss waits while one of them was built from other files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub servers: Option<Servers>,

    /// A live table is altered or removed only inside an Allow window, if there is any, and outside every Deny.
    /// New tables and resizes do not wait.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 32))]
    pub windows: Vec<Window>,

    /// Look and report, but write nothing except status.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suspend: Option<bool>,

    /// The TcaplusDB table group. Without it the schema is checked, guarded and recorded, and no database
    /// is called. It can be corrected or removed until status has a table there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<Target>,
}

impl TcaplusSpec {
    /// The name of the ConfigMap, in either variant.
    pub fn config_map_name(&self) -> Option<&str> {
        let owned = self.config_map_template.as_ref().map(|template| template.name.as_str());
        owned.or(self.config_map_ref.as_ref().map(|reference| reference.name.as_str()))
    }

    /// The digest that the files must have, if `checksum` is a pin.
    pub fn pin(&self) -> Option<String> {
        let checksum = self.checksum.as_ref()?.trim().to_ascii_lowercase();
        checksum.starts_with("sha256:").then_some(checksum)
    }

    /// `approvedPlan`, unless it is blank.
    pub fn approval(&self) -> Option<&str> {
        self.approved_plan.as_deref().map(str::trim).filter(|plan| !plan.is_empty())
    }

    /// Whether only status may be written.
    pub fn is_suspended(&self) -> bool {
        self.suspend == Some(true)
    }
}

/// What to do about live fields and tables that the files lack.
#[derive(JsonSchema, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "documented variants would turn the CRD's enum into a oneOf")]
pub enum RemovalPolicy {
    #[default]
    Hold,
    Keep,
}

/// The ConfigMap to own.
#[derive(KubeSchema, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
pub struct ConfigMapTemplate {
    /// Name of the ConfigMap, in the resource's namespace. After a rename the old one is deleted.
    #[schemars(length(max = 253))]
    #[x_kube(validation = object_name())]
    pub name: String,

    /// The ConfigMap's data. Keys that end in .proto are the table definitions.
    #[serde(default)]
    #[schemars(extend("maxProperties" = 2000))]
    #[x_kube(validation = Rule::new(
        "self.all(key, key.matches('^[-._a-zA-Z0-9]{1,253}$') && key != '.' && !key.startsWith('..'))"
    ).message("keys are file names of at most 253 letters, digits, '-', '_' and '.', with no folder"))]
    pub data: BTreeMap<String, String>,
}

/// The ConfigMap to follow.
#[derive(KubeSchema, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
pub struct ConfigMapRef {
    /// Name of the ConfigMap, in the resource's namespace. It need not exist yet.
    #[schemars(length(max = 253))]
    #[x_kube(validation = object_name())]
    pub name: String,
}
