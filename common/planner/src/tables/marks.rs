//! How a table and an uploaded file say whose they are. These formats are stored data.
//!
//! A table's mark is part of its memo, which is set in the same call that creates it. Marks name the resource and not
//! its UID, so they hold for a restored one.

use crate::{desired::Desired, hash::hex_digest};

const OWNED: &str = "[k8s-owner=";
const RELEASED: &str = "[k8s-released=";
/// What is left of a mark whose punctuation was dropped, or whose end was cut off.
const REMNANTS: [&str; 2] = ["k8s-owner", "k8s-released"];
/// `k8s` and ten hex digits.
const SIGNATURE_BYTES: usize = 13;

/// What a memo says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark<'a> {
    Owner(&'a str),
    /// That resource may take it back. Any other must adopt it.
    Released(&'a str),
    /// A mark that the service did not store as it was sent.
    Garbled,
    None,
}

impl<'a> Mark<'a> {
    pub fn of(memo: &'a str) -> Self {
        // People may use the same words, but not after a bracket or before a resource's name.
        let mut remnants = REMNANTS.iter().filter_map(|remnant| memo.split_once(remnant));
        match (find(memo, OWNED), find(memo, RELEASED)) {
            (Some(owner), _) => Self::Owner(owner),
            (None, Some(former)) => Self::Released(former),
            _ if remnants.any(|(before, after)| before.ends_with('[') || after.contains('/')) => {
                Self::Garbled
            }
            _ => Self::None,
        }
    }
}

pub(crate) fn owned_by(resource: &str, memo: &str) -> String {
    marked(memo, OWNED, resource)
}

pub(crate) fn released_by(resource: &str, memo: &str) -> String {
    marked(memo, RELEASED, resource)
}

/// What people wrote in the memo stays.
fn marked(memo: &str, opening: &str, resource: &str) -> String {
    let mut text = memo.to_owned();
    for earlier in [OWNED, RELEASED] {
        while let Some(name) = find(&text, earlier) {
            text = text.replace(&format!("{earlier}{name}]"), "");
        }
    }
    format!("{} {opening}{resource}]", text.trim()).trim_start().to_owned()
}

fn find<'a>(memo: &'a str, opening: &str) -> Option<&'a str> {
    Some(memo.split_once(opening)?.1.split_once(']')?.0)
}

/// The `NAMESPACE/NAME` that a table's memo marks as its owner.
pub fn marked_owner(memo: &str) -> Option<&str> {
    find(memo, OWNED)
}

/// A stored file's name, if some resource uploaded it: who did, and the rest.
fn split_signature(name: &str) -> Option<(&str, &str)> {
    let (signature, rest) = name.split_at_checked(SIGNATURE_BYTES)?;
    signature.strip_prefix("k8s")?.bytes().all(|digit| digit.is_ascii_hexdigit()).then_some((signature, rest))
}

/// The name that a stored file had in its ConfigMap, if some resource uploaded it.
pub fn without_file_prefix(name: &str) -> Option<&str> {
    let (_, rest) = split_signature(name)?;
    rest.strip_prefix('r').unwrap_or(rest).strip_prefix('_')
}

/// Whether a stored file is the copy of some resource's record.
pub fn is_record_file(name: &str) -> bool {
    split_signature(name).is_some_and(|(_, rest)| rest.starts_with("record"))
}

/// Whether a table's file was uploaded together with a copy of the record.
pub(crate) fn came_with_record(name: &str) -> bool {
    split_signature(name).is_some_and(|(_, rest)| rest.starts_with("r_"))
}

impl Desired {
    /// Starts the name of each file that this resource uploads, so that its leftovers are found even after a crash.
    pub fn signature(&self) -> String {
        self.signature_of(&self.name)
    }

    pub(crate) fn signature_of(&self, resource: &str) -> String {
        format!("k8s{}", hex_digest(&format!("{resource}/{}", self.target.table_group_id), 10))
    }

    pub(crate) fn file_prefix(&self) -> String {
        self.signature() + "r_"
    }

    /// The name of the file that holds the copy of its record.
    pub fn record_name(&self) -> String {
        format!("{}record{}", self.signature(), self.target.table_group_id)
    }

    /// Whether a file of this name holds the record of any resource in this table group.
    pub fn is_record_name(&self, name: &str) -> bool {
        split_signature(name).and_then(|(_, rest)| rest.strip_prefix("record"))
            == Some(&self.target.table_group_id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stored_formats_never_change() {
        assert_eq!(owned_by("game/t", ""), "[k8s-owner=game/t]");
        assert_eq!(released_by("game/t", "玩家 [k8s-owner=game/t]"), "玩家 [k8s-released=game/t]");
        let resource = serde_json::json!({
            "metadata": { "namespace": "game", "name": "t" },
            "spec": { "target": { "region": "r", "clusterId": "c", "tableGroupId": "1" } },
        });
        let desired = Desired::new(&serde_json::from_value(resource).unwrap(), None);
        assert_eq!(
            [desired.file_prefix(), desired.record_name()],
            ["k8se9b9519270r_", "k8se9b9519270record1"]
        );
        assert!(
            desired.is_record_name("k8s0123456789record1")
                && !desired.is_record_name("k8s0123456789record11")
        );
        let names = ["k8se9b9519270_r_a", "k8se9b9519270r_a", "k8se9b9519270record1", "k8s_a"];
        assert_eq!(names.map(without_file_prefix), [Some("r_a"), Some("a"), None, None]);
    }

    #[test]
    fn a_mark_is_found_among_other_text() {
        assert_eq!(Mark::of("hot [k8s-owner=game/t] table"), Mark::Owner("game/t"));
        assert_eq!(Mark::of("[k8s-released=game/t]"), Mark::Released("game/t"));
        assert_eq!(Mark::of("[k8s-owner=game/t"), Mark::Garbled);
        assert_eq!(Mark::of("k8s-ownergame/t"), Mark::Garbled);
        assert_eq!(Mark::of("k8s-owner: platform team"), Mark::None);
    }
}
