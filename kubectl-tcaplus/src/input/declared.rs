//! What a manifest says about a schema.

use std::{collections::BTreeMap, path::Path, rc::Rc};

use kubectl_tcaplus::manifest::{Name, Node, Owner};
use serde::de::DeserializeOwned;
use tcaplus_api::{Rollout, Servers, Target, TcaplusSpec, Window};
use tcaplus_planner::Guard;

use super::origins::Origins;
use crate::finding::{Line, Place};

/// The fields that a finding or a change may point to.
const FIELDS: [&str; 13] = [
    "checksum",
    "rebuild",
    "rollout",
    "servers",
    "windows",
    "suspend",
    "region",
    "clusterId",
    "tableGroupId",
    "tableGroupName",
    "adoptFrom",
    "capacity",
    "deletionPolicy",
];

/// The region, cluster and id of a table group.
pub type Group<'a> = [&'a str; 3];

/// A `Tcaplus`, or a ConfigMap that no resource names. What is malformed is left out here, and reported where the
/// fields are checked.
#[derive(Clone)]
pub struct Declared {
    /// With the namespace of `-n`, if it names none.
    pub owner: Owner,
    pub line: Line,
    /// The ConfigMap that a resource follows.
    pub reference: Option<String>,
    /// The one that it owns.
    pub template: Option<String>,
    /// That ConfigMap is not given, and this folder stands for it.
    pub stand_in: Option<Rc<Path>>,
    pub labels: BTreeMap<String, String>,
    pub pin: Option<String>,
    pub guard: Guard,
    pub is_suspended: bool,
    pub rollout: Option<Box<Rollout>>,
    pub servers: Option<Box<Servers>>,
    pub windows: Vec<Window>,
    pub target: Option<Box<Target>>,
    /// If it was rendered, so that its lines are in no file.
    pub origins: Option<Rc<Origins>>,
    lines: [u32; FIELDS.len()],
}

impl Declared {
    pub fn read(owner: Owner, line: Line, node: Node<'_>) -> Self {
        let field = |name| node.get("spec")?.get(name);
        let config_map = |name| Some(field(name)?.get("name")?.text()?.to_owned());
        let spec = TcaplusSpec {
            checksum: parse(field("checksum")),
            approved_plan: parse(field("approvedPlan")),
            removal_policy: parse(field("removalPolicy")),
            rebuild: parse(field("rebuild")).unwrap_or_default(),
            suspend: parse(field("suspend")),
            rollout: parse(field("rollout")),
            servers: parse(field("servers")),
            windows: parse(field("windows")).unwrap_or_default(),
            target: parse(field("target")),
            ..TcaplusSpec::default()
        };
        let holders = [node.get("spec"), field("target")];
        let line_of =
            |name| holders.iter().flatten().find_map(|it| it.get(name)).unwrap_or(node).line() as u32;
        Self {
            owner,
            line,
            reference: config_map("configMapRef"),
            template: config_map("configMapTemplate"),
            stand_in: None,
            labels: parse(node.get("metadata").and_then(|it| it.get("labels"))).unwrap_or_default(),
            pin: spec.pin(),
            guard: Guard::of(&spec),
            is_suspended: spec.is_suspended(),
            rollout: spec.rollout.map(Box::new),
            servers: spec.servers.map(Box::new),
            windows: spec.windows,
            target: spec.target.map(Box::new),
            origins: None,
            lines: FIELDS.map(line_of),
        }
    }

    pub fn name(&self) -> &Name {
        let (Owner::Tcaplus(name) | Owner::ConfigMap(name)) = &self.owner;
        name
    }

    /// Where a field is, or else the object.
    pub fn place_of(&self, field: &str) -> Place {
        let number = FIELDS.iter().position(|known| *known == field).map(|index| self.lines[index] as usize);
        Place::Manifest(match &self.origins {
            // Of all that a realm has, its group's id is most likely to be written in its own files.
            Some(origins) => {
                let own =
                    self.lines[FIELDS.iter().position(|known| *known == "tableGroupId").unwrap_or_default()];
                origins.of(number.into_iter().chain([own as usize]))
            }
            None => Line { number: number.unwrap_or(self.line.number), ..self.line.clone() },
        })
    }
}

pub fn group_of(target: &Target) -> Group<'_> {
    [&target.region, &target.cluster_id, &target.table_group_id]
}

/// Whether `adoptFrom` may name that resource. It surely does, unless that one names no namespace.
pub fn adopts_from(target: &Target, other: &Name) -> bool {
    target.adopt_from.as_ref().and_then(|named| named.split_once('/')).is_some_and(|(namespace, name)| {
        other.name == name && other.namespace.as_ref().is_none_or(|other| other == namespace)
    })
}

fn parse<T: DeserializeOwned>(node: Option<Node<'_>>) -> Option<T> {
    serde_json::from_value(node?.to_json()).ok()
}
