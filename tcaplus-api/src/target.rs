use std::collections::BTreeMap;

use kube::KubeSchema;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::object_name::object_name;

/// A TcaplusDB table group, and how to treat the tables in it.
#[derive(KubeSchema, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
#[serde(rename_all = "camelCase")]
pub struct Target {
    /// Tencent Cloud region, such as ap-shanghai. Fixed once it has a table.
    #[schemars(length(max = 64), pattern("^[a-z0-9-]+$"))]
    pub region: String,

    /// Id of the TcaplusDB cluster, as a string. This is not its access id. Fixed once it has a table.
    #[schemars(length(max = 64), pattern("^[A-Za-z0-9_-]+$"))]
    pub cluster_id: String,

    /// Id of the table group inside that cluster, as a string. Fixed once it has a table.
    #[schemars(length(max = 64), pattern("^[A-Za-z0-9_-]+$"))]
    pub table_group_id: String,

    /// Create the table group under this name if it is missing. If it exists under another name, no table is
    /// changed. A group is never renamed or deleted.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 32), pattern("^[A-Za-z0-9_\u{4e00}-\u{9fff}-]+$"))]
    pub table_group_name: Option<String>,

    /// The Secret that holds TENCENTCLOUD_SECRET_ID, TENCENTCLOUD_SECRET_KEY and, optionally,
    /// TENCENTCLOUD_SECURITY_TOKEN. Left out, the operator's own TKE identity is used, if its
    /// --tencent-identity-namespace lists this namespace.
    #[serde(default, skip_serializing_if = "SecretRef::is_left_out")]
    pub credentials_secret_ref: SecretRef,

    /// Reserved capacity, which is billed. A figure left out stays as it is on a live table, and is 1 GB,
    /// 80 read CU or 26 write CU on a new one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub capacity: Option<Capacity>,

    /// Take over existing tables that no resource has marked as its own.
    #[serde(default)]
    pub adopt: bool,

    /// NAMESPACE/NAME of a resource from which this one takes over the tables that its own files declare, live or
    /// in the recycle bin. For a rename or a move. One in another namespace must be gone first.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 317))]
    #[x_kube(validation = Rule::new(
        "self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?/[a-z0-9]([-.a-z0-9]*[a-z0-9])?$')"
    ).message("must be NAMESPACE/NAME"))]
    pub adopt_from: Option<String>,

    /// What becomes of a table whose removal is approved. Retain leaves it live. Recycle moves it to the recycle
    /// bin, and so does deleting this resource while approvedPlan equals status.deletionPlan. Ephemeral is like
    /// Recycle, and deleting this resource also bins, unasked, the tables that it created.
    #[serde(default)]
    pub deletion_policy: DeletionPolicy,
}

impl Target {
    /// The name of the Secret with the credentials, or `None` for the operator's own identity.
    pub fn secret_name(&self) -> Option<&str> {
        (!self.credentials_secret_ref.is_left_out()).then_some(&self.credentials_secret_ref.name)
    }

    /// Its region, cluster and table group, as one word.
    pub fn group_path(&self) -> String {
        format!("{}/{}/{}", self.region, self.cluster_id, self.table_group_id)
    }

    /// Whether both name one table group.
    pub fn is_same_group(&self, other: &Self) -> bool {
        (&self.region, &self.cluster_id, &self.table_group_id)
            == (&other.region, &other.cluster_id, &other.table_group_id)
    }
}

/// A Secret in the resource's namespace.
#[derive(KubeSchema, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
pub struct SecretRef {
    /// Name of the Secret, in the resource's namespace.
    #[schemars(length(max = 253))]
    #[x_kube(validation = object_name())]
    pub name: String,
}

impl SecretRef {
    /// The CRD refuses an empty name, so that stands only for a reference that is not there.
    fn is_left_out(&self) -> bool {
        self.name.is_empty()
    }
}

/// What becomes of a table that is no longer wanted.
#[derive(JsonSchema, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "documented variants would turn the CRD's enum into a oneOf")]
pub enum DeletionPolicy {
    #[default]
    Retain,
    Recycle,
    Ephemeral,
}

impl DeletionPolicy {
    /// Whether the operator may move a table to the recycle bin.
    pub fn recycles(self) -> bool {
        self != Self::Retain
    }
}

/// Reserved capacity for all tables, with exceptions.
#[derive(JsonSchema, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
pub struct Capacity {
    /// The figures for every table.
    #[serde(flatten)]
    pub defaults: Reservation,

    /// Figures for single tables, by table name. They override the ones above.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub tables: BTreeMap<String, Reservation>,
}

impl Capacity {
    /// The figures asked for one table.
    pub fn of(&self, table: &str) -> Reservation {
        let own = self.tables.get(table).copied().unwrap_or_default();
        Reservation {
            volume_gb: own.volume_gb.or(self.defaults.volume_gb),
            read_cu: own.read_cu.or(self.defaults.read_cu),
            write_cu: own.write_cu.or(self.defaults.write_cu),
        }
    }
}

/// Reserved capacity of one table.
#[derive(JsonSchema, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[serde(rename_all = "camelCase")]
pub struct Reservation {
    /// Reserved storage, in GB.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub volume_gb: Option<i64>,

    /// Reserved reads, in capacity units.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub read_cu: Option<i64>,

    /// Reserved writes, in capacity units.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub write_cu: Option<i64>,
}
