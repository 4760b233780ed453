//! What each call cost, for the caller's metrics.

use std::time::Duration;

use crate::Error;

/// Every action that the client calls.
pub const ACTIONS: &[&str] = &[
    "AssumeRoleWithWebIdentity",
    "CompareIdlFiles",
    "CreateTableGroup",
    "CreateTables",
    "DeleteIdlFiles",
    "DeleteTables",
    "DescribeApplications",
    "DescribeIdlFileInfos",
    "DescribeTableGroups",
    "DescribeTables",
    "DescribeTablesInRecycle",
    "DescribeTasks",
    "ModifyTableMemos",
    "ModifyTableQuotas",
    "ModifyTables",
    "RecoverRecycleTables",
    "VerifyIdlFiles",
];

/// One try of one call. A call that several groups share is one.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Usage {
    /// One of [`ACTIONS`].
    pub action: &'static str,
    /// How it ended.
    pub ending: Ending,
    /// How long the rate limit held it back.
    pub waited: Duration,
}

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Ending {
    /// The service answered, though it may have refused single items.
    Ok,
    /// Calls came too fast.
    Throttled,
    /// It failed in a way that another try will not mend.
    Refused,
    /// The network or the service failed, or the process may no longer write.
    Failed,
}

impl Ending {
    pub(crate) fn of<T>(result: &Result<T, Error>) -> Self {
        match result {
            Ok(_) => Self::Ok,
            Err(error) if error.is_throttled() => Self::Throttled,
            Err(error) if error.is_transient() => Self::Failed,
            Err(_) => Self::Refused,
        }
    }
}
