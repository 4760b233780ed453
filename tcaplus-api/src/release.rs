use kube::KubeSchema;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{LabelSelector, rollout::DURATION};

/// The game servers that use the tables.
#[derive(KubeSchema, Serialize, Deserialize, Clone, Debug, Default, PartialEq, Eq)]
pub struct Servers {
    /// Selects pods in this namespace. Each names the digest of the files that it was built from in the annotation
    /// example.blazehu.com/tables. Pods that have ended do not count.
    pub selector: LabelSelector,
}

/// A time in which live tables may, or may not, be altered and removed.
#[derive(KubeSchema, Serialize, Deserialize, Clone, Debug, PartialEq, Eq)]
#[x_kube(validation = Rule::new(
    "has(self.schedule) ? has(self.duration) && !has(self.from) && !has(self.until) \
     : has(self.from) && has(self.until) && !has(self.duration) && !has(self.timeZone)"
).message("set either schedule, duration and timeZone, or from and until"))]
#[serde(rename_all = "camelCase")]
pub struct Window {
    /// Allow or Deny. Where they overlap, Deny wins.
    pub kind: WindowKind,

    /// When it starts: a cron expression of five fields, such as "0 4 * * TUE".
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 256))]
    pub schedule: Option<String>,

    /// How long it lasts from each start, such as 2h or 1h30m.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 2, max = 32), pattern(DURATION))]
    pub duration: Option<String>,

    /// The IANA time zone of the schedule, such as Asia/Shanghai. The default is UTC.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 64))]
    pub time_zone: Option<String>,

    /// The start of a single window, in RFC 3339, such as "2027-02-05T00:00:00+08:00".
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 64))]
    pub from: Option<String>,

    /// Its end, likewise.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 64))]
    pub until: Option<String>,

    /// Why, for whoever finds a change waiting.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 256))]
    pub reason: Option<String>,
}

/// Whether a window permits changes or forbids them.
#[derive(JsonSchema, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "documented variants would turn the CRD's enum into a oneOf")]
pub enum WindowKind {
    Allow,
    Deny,
}
