//! `spec.target`, from a manifest or from a cluster.

use kubectl_tcaplus::manifest::{Node, Scalar};
use tcaplus_api::{Capacity, DeletionPolicy, Reservation};

/// The fields that name a table group. The API server refuses a change to any of them.
pub const GROUP_FIELDS: [&str; 3] = ["region", "clusterId", "tableGroupId"];

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Target {
    /// As in [`GROUP_FIELDS`].
    pub group: [String; 3],
    pub deletion_policy: DeletionPolicy,
    pub capacity: Capacity,
    pub adopt_from: Option<String>,
    pub group_name: Option<String>,
    pub lines: Lines,
}

/// Where the fields are in their manifest.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Lines {
    pub group: [usize; 3],
    pub deletion_policy: usize,
    pub capacity: usize,
    pub adopt_from: usize,
    pub group_name: usize,
}

impl Target {
    /// Takes what it can. What is malformed is reported where the fields are checked.
    pub fn read(target: Node<'_>) -> Self {
        let text = |name| target.get(name).and_then(Node::text).unwrap_or_default();
        let line = |name| target.get(name).unwrap_or(target).line();
        Self {
            group: GROUP_FIELDS.map(|name| text(name).to_owned()),
            deletion_policy: serde_json::from_value(text("deletionPolicy").into()).unwrap_or_default(),
            capacity: target.get("capacity").map(capacity).unwrap_or_default(),
            adopt_from: target.get("adoptFrom").and_then(Node::text).map(Into::into),
            group_name: target.get("tableGroupName").and_then(Node::text).map(Into::into),
            lines: Lines {
                group_name: line("tableGroupName"),
                group: GROUP_FIELDS.map(line),
                deletion_policy: line("deletionPolicy"),
                capacity: line("capacity"),
                adopt_from: line("adoptFrom"),
            },
        }
    }

    /// The namespace and name in `adoptFrom`.
    pub fn predecessor(&self) -> Option<(&str, &str)> {
        self.adopt_from.as_ref()?.split_once('/')
    }

    pub fn recycles(&self) -> bool {
        self.deletion_policy.recycles()
    }
}

impl From<&tcaplus_api::Target> for Target {
    fn from(target: &tcaplus_api::Target) -> Self {
        Self {
            group: [&target.region, &target.cluster_id, &target.table_group_id].map(String::clone),
            deletion_policy: target.deletion_policy,
            capacity: target.capacity.clone().unwrap_or_default(),
            adopt_from: target.adopt_from.clone(),
            group_name: target.table_group_name.clone(),
            lines: Lines::default(),
        }
    }
}

fn capacity(node: Node<'_>) -> Capacity {
    let tables = node.get("tables").and_then(Node::members).into_iter().flatten();
    let tables = tables.map(|(table, (_, figures))| (table.to_owned(), reservation(figures)));
    Capacity { defaults: reservation(node), tables: tables.collect() }
}

fn reservation(node: Node<'_>) -> Reservation {
    let figure = |name| match node.get(name)?.scalar()? {
        Scalar::Number(number) => Some(number as i64),
        _ => None,
    };
    Reservation { volume_gb: figure("volumeGb"), read_cu: figure("readCu"), write_cu: figure("writeCu") }
}
