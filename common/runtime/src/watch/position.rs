//! Where a watch stands in the cluster's history, and how to tell that this is still the same history.
//!
//! After etcd is restored from an older copy, the server hands out the same resourceVersions again, for other
//! writes. It takes ours in silence, and skips every write up to it. So a watch that was broken resumes from just
//! *before* its last event, and the server must repeat that event. With no event to repeat, the server must at least
//! have come as far as we have; that proves less, since it may have caught up.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    mem,
    time::Duration,
};

use serde_json::value::RawValue;
use tokio::time::Instant;

use crate::api_server::wire::Object;

/// The server's watch cache keeps an event at least this long.
const SURELY_CACHED: Duration = Duration::from_secs(60);

/// The server has another history than the one that was watched.
#[derive(Debug, PartialEq)]
pub(super) struct Rewritten;

pub(super) struct Position {
    /// The resourceVersion up to which everything has been seen.
    reached: String,
    /// The resourceVersion of the list, or the one before the last event.
    anchor: String,
    /// The fingerprint of that event, and when it came.
    last_event: Option<(u64, Instant)>,
    awaits_repeat: bool,
}

impl Position {
    pub fn listed_at(version: String) -> Self {
        Self { anchor: version.clone(), reached: version, last_event: None, awaits_repeat: false }
    }

    /// The resourceVersion to watch from.
    pub fn start(&self) -> &str {
        if self.awaits_repeat { &self.anchor } else { &self.reached }
    }

    pub fn has_recent_event(&self) -> bool {
        self.last_event.is_some_and(|(_, at)| at.elapsed() < SURELY_CACHED)
    }

    pub fn awaits_repeat(&self) -> bool {
        self.awaits_repeat
    }

    /// Goes back to the anchor. A server that has restarted since then answers 410.
    pub fn rewind(&mut self) {
        match self.last_event {
            Some(_) => self.awaits_repeat = true,
            None => self.reached.clone_from(&self.anchor),
        }
    }

    pub fn is_ahead_of(&self, server: &str) -> bool {
        is_later(&self.reached, server)
    }

    pub fn on_bookmark(&mut self, version: &str) {
        if !self.awaits_repeat {
            version.clone_into(&mut self.reached);
        }
    }

    /// Returns whether the event is news.
    pub fn on_event(&mut self, object: &Object<'_>) -> Result<bool, Rewritten> {
        let (print, is_repeat) = (fingerprint(object), self.awaits_repeat);
        if is_repeat && self.last_event.is_none_or(|(expected, _)| expected != print) {
            return Err(Rewritten);
        }
        if !is_repeat {
            mem::swap(&mut self.anchor, &mut self.reached);
            self.last_event = Some((print, Instant::now()));
        }
        self.awaits_repeat = false;
        object.metadata.resource_version.as_ref().clone_into(&mut self.reached);
        Ok(!is_repeat)
    }
}

/// Kubernetes promises numbers from 1.35 on, and etcd has always given them. Anything else is not compared.
fn is_later(version: &str, than: &str) -> bool {
    matches!((version.parse::<u128>(), than.parse::<u128>()), (Ok(version), Ok(than)) if version > than)
}

fn fingerprint(Object { metadata, spec, status }: &Object<'_>) -> u64 {
    let mut hasher = DefaultHasher::new();
    (&metadata.uid, &metadata.resource_version, spec.map(RawValue::get), status.map(RawValue::get))
        .hash(&mut hasher);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn event(position: &mut Position, version: u32, spec: u32) -> Result<bool, Rewritten> {
        let json = format!(r#"{{"metadata":{{"uid":"u","resourceVersion":"{version}"}},"spec":{spec}}}"#);
        position.on_event(&serde_json::from_str(&json).unwrap())
    }

    fn rewound() -> Position {
        let mut position = Position::listed_at("5".into());
        position.on_bookmark("7");
        assert_eq!(event(&mut position, 9, 1), Ok(true));
        position.on_bookmark("12");
        assert_eq!(position.start(), "12");
        position.rewind();
        position
    }

    #[test]
    fn a_repeated_event_is_no_news_and_the_watch_goes_on_from_it() {
        let mut position = rewound();
        position.on_bookmark("8");
        assert_eq!(position.start(), "7");
        assert_eq!(event(&mut position, 9, 1), Ok(false));
        assert_eq!(position.start(), "9");
        assert_eq!(event(&mut position, 13, 2), Ok(true));
    }

    #[test]
    fn any_other_first_event_shows_another_history() {
        for (version, spec) in [(8, 1), (9, 2), (13, 1)] {
            assert_eq!(event(&mut rewound(), version, spec), Err(Rewritten));
        }
    }

    #[test]
    fn versions_are_compared_as_numbers_or_not_at_all() {
        let position = Position::listed_at("100".into());
        assert_eq!(
            ["99", "100", "1000", "a"].map(|it| position.is_ahead_of(it)),
            [true, false, false, false]
        );
    }
}
