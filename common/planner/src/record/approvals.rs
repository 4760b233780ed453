//! Which ids are spent (rule 2).

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::hash::hex_digest;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Approvals {
    pub spent: BTreeSet<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub under_way: Option<UnderWay>,
}

/// A plan keeps its id while it is carried out, although less and less of it remains.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct UnderWay {
    pub id: String,
    /// The fingerprints of its losses that have yet to happen.
    pub losses: BTreeSet<String>,
}

impl Approvals {
    pub fn is_spent(&self, id: &str) -> bool {
        self.spent.contains(id)
    }

    /// Text that is no id can name no plan, and is not worth remembering.
    pub fn spend(&mut self, id: &str) {
        let digits = id.strip_prefix("plan-").unwrap_or_default();
        if digits.len() == 16 && digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            self.spent.insert(id.into());
        }
    }

    /// The id of a loss whose first id is `first`. Each follows from the one before, so realms with the same past
    /// agree on it.
    pub fn unspent(&self, first: String) -> String {
        let mut id = first;
        while self.is_spent(&id) {
            id = format!("plan-{}", hex_digest(&id, 16));
        }
        id
    }

    /// Spends an id that stands in the spec and names no present plan. Once a table gains something, or goes unasked
    /// and may return, that id could come to name the loss of just that.
    pub fn spend_stray(&mut self, standing: Option<&str>, present: Option<&str>) {
        if let Some(id) = standing.filter(|id| Some(*id) != present) {
            self.spend(id);
            self.under_way.take_if(|plan| plan.id == id);
        }
    }
}
