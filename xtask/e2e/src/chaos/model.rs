//! What the users have asked for, and so what must come of it.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tcaplus_api::Reason;

use crate::{
    Kind, Lab, Variant,
    proto::{self, Files},
};

pub const TABLES: [&str; 2] = ["guild", "player"];
pub const STRANGER: &str = "stranger";
/// A field that only versions which the guard must hold have.
pub const POISON: &str = "poison";
/// Every other resource of a name asks for one more, so that it resizes the tables that it finds.
pub const READ_CU: usize = 100;
const SLOTS: usize = 12;

/// Good files only ever grow, and each bad kind is bad against all of them. So the outcome does not depend on
/// which versions an operator happened to see.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Content {
    Good,
    Broken,
    Removal,
    Retype,
    /// An external ConfigMap that was deleted.
    Missing,
}

/// A resource name, which is created and deleted again and again.
#[derive(Debug)]
pub struct Slot {
    pub name: String,
    /// With a target: its table group.
    pub group: Option<String>,
    pub recycles: bool,
    /// `None` while there is no resource.
    pub variant: Option<Variant>,
    pub config_map: String,
    pub content: Content,
    pub fields: usize,
    pub deletions: usize,
}

pub struct Model {
    pub slots: Vec<Slot>,
    /// Each ConfigMap that no operator may write, with the resourceVersion that its owner left it at.
    pub untouchable: BTreeMap<String, Value>,
    pub serial: usize,
}

impl Model {
    pub fn new(lab: &Lab) -> Self {
        let slots = (0..SLOTS).map(|n| Slot {
            name: format!("r{n}"),
            group: (n % 3 > 0).then(|| n.to_string()),
            recycles: n % 3 == 2,
            variant: None,
            config_map: String::new(),
            content: Content::Good,
            fields: 1,
            deletions: 0,
        });
        let mut stranger = lab.create(Kind::ConfigMap, STRANGER, json!({ "data": { "a": "b" } }));
        let untouchable = [(STRANGER.into(), stranger["metadata"]["resourceVersion"].take())].into();
        Self { slots: slots.collect(), untouchable, serial: 0 }
    }
}

impl Slot {
    pub fn files(&self) -> Files {
        let good = proto::fields(self.fields);
        let poisoned = format!("{good}bool {POISON} = 999;");
        let [guild, player] = match self.content {
            Content::Good | Content::Missing => [good.clone(), good],
            Content::Broken => [poisoned, "uint32 = ;".into()],
            Content::Removal => [poisoned, good.replace("uint32 f2 = 2;", "")],
            Content::Retype => [poisoned, good.replace("uint32 f2 ", "string f2 ")],
        };
        proto::file(proto::table(TABLES[0], &guild) + &proto::table(TABLES[1], &player))
    }

    pub fn reason(&self) -> Reason {
        match self.content {
            _ if self.config_map == STRANGER => Reason::ConfigMapConflict,
            Content::Good if self.group.is_some() => Reason::Applied,
            Content::Good => Reason::Accepted,
            Content::Broken => Reason::InvalidSchema,
            Content::Removal => Reason::ApprovalRequired,
            Content::Retype => Reason::IncompatibleChange,
            Content::Missing => Reason::ConfigMapNotFound,
        }
    }
}
