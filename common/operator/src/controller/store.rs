//! The resources that this operator serves, including its own writes before the watch reports them.

use std::{collections::BTreeMap, rc::Rc};

use tcaplus_api::Reason;
use tcaplus_runtime::{key::Key, queue::Lane};

use crate::resource::Stored;

pub(super) struct Entry {
    pub stored: Stored,
    pub lane: Lane,
    /// The resourceVersion of the ConfigMap that the last complete reconcile loaded.
    pub config_map_version: Option<Rc<str>>,
    /// The `Ready` reason after the last reconcile.
    pub reason: Option<Reason>,
    /// Our own writes that `stored` includes and the watch has yet to deliver.
    echoes: Vec<Rc<str>>,
}

#[derive(Default)]
pub(super) struct Store {
    entries: BTreeMap<Key, Box<Entry>>,
}

impl Store {
    pub fn get(&self, key: &Key) -> Option<&Entry> {
        self.entries.get(key).map(Box::as_ref)
    }

    pub fn get_mut(&mut self, key: &Key) -> Option<&mut Entry> {
        self.entries.get_mut(key).map(Box::as_mut)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Key, &Entry)> {
        self.entries.iter().map(|(key, entry)| (key, entry.as_ref()))
    }

    pub fn with_reason(&self, reason: Reason) -> Vec<Key> {
        self.iter().filter(|(_, entry)| entry.reason == Some(reason)).map(|(key, _)| key.clone()).collect()
    }

    pub fn remove(&mut self, key: &Key) -> Option<Box<Entry>> {
        self.entries.remove(key)
    }

    /// Stores what the server sent, and returns the resourceVersion that it replaces.
    pub fn put(&mut self, key: &Key, mut stored: Stored, lane: Lane) -> Option<Rc<str>> {
        let Some(entry) = self.get_mut(key) else {
            let entry = Entry { stored, lane, config_map_version: None, reason: None, echoes: Vec::new() };
            self.entries.insert(key.clone(), Box::new(entry));
            return None;
        };
        if entry.stored.uid == stored.uid {
            // The garbage collector soon removes the finalizer that shows it.
            stored.orphaning |= entry.stored.orphaning;
        } else {
            entry.config_map_version = None;
        }
        // A list can be older than our writes. Their events are then news again.
        entry.echoes = Vec::new();
        entry.lane = lane;
        Some(std::mem::replace(&mut entry.stored, stored).version)
    }

    /// Whether this version is one of our own writes, which the store already has.
    pub fn take_echo(&mut self, key: &Key, version: &str) -> bool {
        let Some(entry) = self.get_mut(key) else { return false };
        let Some(position) = entry.echoes.iter().position(|echo| **echo == *version) else { return false };
        entry.echoes = entry.echoes.split_off(position + 1);
        true
    }
}

impl Entry {
    /// Takes in a reconcile's writes, so that the next one never decides on a status older than one that we wrote.
    ///
    /// `versions` is an unbroken stretch of the object's history, since each write was conditional on the one
    /// before. If the store is outside it, the watch has brought something else, and that stands.
    pub fn write_through(&mut self, written: Stored, versions: &[Rc<str>]) {
        if let Some(position) = versions.iter().position(|version| *version == self.stored.version) {
            self.echoes.extend_from_slice(&versions[position + 1..]);
            self.stored = written;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(version: &str) -> Stored {
        let json = format!(r#"{{"metadata":{{"uid":"u","resourceVersion":"{version}"}}}}"#);
        Stored::new(&serde_json::from_str(&json).unwrap())
    }

    /// The store after a reconcile that went from version 1 through 2 to 3, while the watch got as far as `watched`.
    fn after_reconcile(watched: &str) -> (Store, Key) {
        let (mut store, key) = (Store::default(), Key::new("game", "t"));
        store.put(&key, at(watched), Lane::Local);
        store.get_mut(&key).unwrap().write_through(at("3"), &["1".into(), "2".into(), "3".into()]);
        (store, key)
    }

    #[test]
    fn own_writes_are_stored_at_once_and_their_events_are_no_news() {
        let (mut store, key) = after_reconcile("1");
        assert_eq!(&*store.get(&key).unwrap().stored.version, "3");
        assert_eq!(["2", "3", "4"].map(|version| store.take_echo(&key, version)), [true, true, false]);
    }

    #[test]
    fn a_later_write_by_someone_else_is_not_overwritten() {
        let (store, key) = after_reconcile("4");
        assert_eq!(&*store.get(&key).unwrap().stored.version, "4");
    }

    #[test]
    fn after_a_list_older_than_our_writes_their_events_count_again() {
        let (mut store, key) = after_reconcile("1");
        store.put(&key, at("1"), Lane::Local);
        assert!(!store.take_echo(&key, "3"));
    }
}
