//! Where a table group is.

/// Where a table group is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    /// Such as `ap-shanghai`.
    pub region: String,
    /// The cluster's id, which is not its access id.
    pub cluster_id: String,
    /// The group's id within the cluster.
    pub table_group_id: String,
}

pub(crate) fn is_region(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}
