//! How a table and an uploaded file say whose they are. These formats are stored data.
//!
//! A table's mark is part of its memo, which is set in the same call that creates it. Marks name the resource
//! and not its UID, so they hold for a restored one. For that reason a mark alone never allows a delete.

use tcaplus_api::Target;

use crate::hash::short_hash;

const OWNED: &str = "[k8s-owner=";
const RELEASED: &str = "[k8s-released=";
/// What is left of a mark whose punctuation was dropped, or whose end was cut off.
const REMNANTS: [&str; 2] = ["k8s-owner", "k8s-released"];

/// What a memo says to one resource.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    Ours,
    /// Removed from our files and retained. We may take it back; anyone else must adopt it.
    Released,
    Other(String),
    /// Of the resource that we adopt from.
    Predecessor,
    /// Of that resource, which took the table from us.
    Yielded,
    /// A mark that the service did not store as it was sent.
    Garbled,
    /// One of several in the recycle bin that could each be meant.
    Ambiguous,
    /// In the recycle bin with no memo listed, and there are signs that it is someone else's.
    Hidden,
    None,
}

/// A resource, as it marks its tables and files in one table group.
#[derive(Clone, Debug)]
pub struct Owner {
    name: String,
    file_prefix: String,
    predecessor: Option<Box<Self>>,
}

impl Owner {
    /// `resource` is `NAMESPACE/NAME`.
    pub fn new(resource: &str, target: &Target) -> Self {
        let named = |name: &str| Self {
            name: name.into(),
            file_prefix: format!("k8s{}_", short_hash(&format!("{name}/{}", target.table_group_id))),
            predecessor: None,
        };
        let predecessor = target.adopt_from.as_deref().filter(|other| *other != resource);
        Self { predecessor: predecessor.map(named).map(Box::new), ..named(resource) }
    }

    pub(crate) fn has_predecessor(&self) -> bool {
        self.predecessor.is_some()
    }

    pub(crate) fn is_predecessors_file(&self, name: &str) -> bool {
        self.predecessor.as_ref().is_some_and(|other| name.starts_with(&other.file_prefix))
    }

    /// Starts the name of each file that it uploads, so that its leftovers are found even after a crash.
    pub fn file_prefix(&self) -> &str {
        &self.file_prefix
    }

    /// Whether a memo that was read back still has the mark that it was sent with.
    pub fn keeps_mark(&self, sent: &str, read_back: &str) -> bool {
        self.read(sent) == self.read(read_back)
    }

    pub(crate) fn read(&self, memo: &str) -> Mark {
        let is_predecessor = |name: &str| self.predecessor.as_ref().is_some_and(|other| other.name == name);
        match (find(memo, OWNED), find(memo, RELEASED)) {
            (Some(owner), _) if owner == self.name => Mark::Ours,
            (Some(owner), _) if is_predecessor(owner) => Mark::Predecessor,
            (Some(owner), _) => Mark::Other(owner.into()),
            (None, Some(former)) if former == self.name || is_predecessor(former) => Mark::Released,
            (None, None) if has_remnant(memo) => Mark::Garbled,
            (None, _) => Mark::None,
        }
    }

    pub(crate) fn owned(&self, memo: &str) -> String {
        self.marked(memo, OWNED)
    }

    pub(crate) fn released(&self, memo: &str) -> String {
        self.marked(memo, RELEASED)
    }

    /// What people wrote in the memo stays.
    fn marked(&self, memo: &str, opening: &str) -> String {
        let mut text = memo.to_owned();
        for earlier in [OWNED, RELEASED] {
            while let Some(name) = find(&text, earlier) {
                text = text.replace(&format!("{earlier}{name}]"), "");
            }
        }
        format!("{} {opening}{}]", text.trim(), self.name).trim_start().to_owned()
    }
}

/// The `NAMESPACE/NAME` that a table's memo marks as its owner.
pub fn marked_owner(memo: &str) -> Option<&str> {
    find(memo, OWNED)
}

/// The name that a stored file had in its ConfigMap, if some resource uploaded it.
pub fn without_file_prefix(name: &str) -> Option<&str> {
    let (hash, rest) = name.strip_prefix("k8s")?.split_once('_')?;
    (hash.len() == 10 && hash.bytes().all(|digit| digit.is_ascii_hexdigit())).then_some(rest)
}

/// Whether some resource, this one or another, uploaded the file of this name.
pub(crate) fn has_file_prefix(name: &str) -> bool {
    without_file_prefix(name).is_some()
}

/// People may use the same words, but not after a bracket or before a resource's name.
fn has_remnant(memo: &str) -> bool {
    let mut found = REMNANTS.iter().filter_map(|remnant| memo.split_once(remnant));
    found.any(|(before, after)| before.ends_with('[') || after.contains('/'))
}

fn find<'a>(memo: &'a str, opening: &str) -> Option<&'a str> {
    Some(memo.split_once(opening)?.1.split_once(']')?.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn us() -> Owner {
        let target =
            Target { table_group_id: "1".into(), adopt_from: Some("old/t".into()), ..Target::default() };
        Owner::new("game/t", &target)
    }

    #[test]
    fn stored_formats_never_change() {
        let us = us();
        assert_eq!(us.owned(""), "[k8s-owner=game/t]");
        assert_eq!(us.released("玩家 [k8s-owner=game/t]"), "玩家 [k8s-released=game/t]");
        assert_eq!(us.file_prefix(), "k8se9b9519270_");
    }

    #[test]
    fn a_mark_is_found_among_other_text() {
        let read = |memo| us().read(memo);
        assert_eq!(read("hot [k8s-owner=game/t] table"), Mark::Ours);
        assert_eq!(read("[k8s-owner=game/t2]"), Mark::Other("game/t2".into()));
        assert_eq!(read("[k8s-released=game/t]"), Mark::Released);
        assert_eq!(read("[k8s-released=game/t2]"), Mark::None);
        assert_eq!(read("[k8s-owner=game/t"), Mark::Garbled);
        assert_eq!(read("k8s-ownergame/t"), Mark::Garbled);
        assert_eq!(read("k8s-owner: platform team"), Mark::None);
        assert_eq!(read("[k8s-owner=old/t]"), Mark::Predecessor);
        assert_eq!(read("[k8s-released=old/t]"), Mark::Released);
    }
}
