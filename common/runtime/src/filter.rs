//! Filters decide which events cause a reconcile.
//!
//! They never hide an event from the store or the strategy, and no resync goes through them.

use crate::{
    event::{EventType, Watch},
    key::Key,
};

/// What a filter sees.
#[derive(Clone, Copy, Debug)]
pub struct Event<'a> {
    /// The watch that delivered it.
    pub watch: Watch,
    /// What happened.
    pub change: EventType,
    /// The resource or ConfigMap to which it happened.
    pub object: &'a Key,
    /// That object's resourceVersion.
    pub version: &'a str,
    /// Its resourceVersion as the operator last read or wrote it.
    pub known_version: Option<&'a str>,
}

/// Passes an event unless its resourceVersion is unchanged. A deletion always passes.
pub fn new_version(event: &Event<'_>) -> bool {
    event.change == EventType::Deleted || event.known_version != Some(event.version)
}

type Filter = Box<dyn Fn(&Event<'_>) -> bool>;

/// An event must pass the filters set on its own watch and those set on all.
#[derive(Default)]
pub struct Filters(Vec<(Option<Watch>, Filter)>);

impl Filters {
    pub fn add(&mut self, only: Option<Watch>, filter: impl Fn(&Event<'_>) -> bool + 'static) {
        self.0.push((only, Box::new(filter)));
    }

    pub fn pass(&self, event: &Event<'_>) -> bool {
        self.0.iter().all(|(only, filter)| only.is_some_and(|watch| watch != event.watch) || filter(event))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(filters: &Filters, watch: Watch, change: EventType, name: &str, version: &str) -> bool {
        filters.pass(&Event {
            watch,
            change,
            object: &Key::new("game", name),
            version,
            known_version: Some("7"),
        })
    }

    #[test]
    fn a_filter_applies_to_its_own_watch_or_to_all() {
        let mut filters = Filters::default();
        filters.add(None, new_version);
        filters.add(Some(Watch::ConfigMaps), |event| event.object.name() != "noisy");

        assert!(passes(&filters, Watch::Resources, EventType::Modified, "noisy", "8"));
        assert!(!passes(&filters, Watch::ConfigMaps, EventType::Modified, "noisy", "8"));
        for watch in [Watch::Resources, Watch::ConfigMaps] {
            assert!(passes(&filters, watch, EventType::Modified, "p", "8"));
            assert!(!passes(&filters, watch, EventType::Modified, "p", "7"));
            assert!(passes(&filters, watch, EventType::Deleted, "p", "7"));
        }
    }
}
