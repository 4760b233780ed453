//! A long read that each scope makes one at a time, and whose answer serves all for whom it is new enough.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use crate::{Error, Scope, rate_limit::lock};

/// An answer that nobody waits for and that is older than this goes at the next read, so rotated keys do not pile up.
const KEPT_FOR: Duration = Duration::from_secs(120);

/// The last answer, and when its read began. Locked during a read.
type Turn<T> = tokio::sync::Mutex<Option<(Instant, Result<T, Error>)>>;

pub(crate) struct Turns<T>(Mutex<HashMap<Scope, Arc<Turn<T>>>>);

impl<T: Clone> Turns<T> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    /// The answer of a read that began after `since`. A failure reaches only those who had asked before it began.
    ///
    /// If the caller that reads is dropped, the next takes over.
    pub async fn share(
        &self,
        scope: Scope,
        since: Instant,
        read: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        let (asked, turn) = (Instant::now(), self.of(scope));
        let mut last = turn.lock().await;
        let too_early = |answer: &Result<T, Error>| if answer.is_ok() { since } else { asked };
        match &*last {
            Some((began, answer)) if *began > too_early(answer) => answer.clone(),
            _ => last.insert((Instant::now(), read.await)).1.clone(),
        }
    }

    fn of(&self, scope: Scope) -> Arc<Turn<T>> {
        let mut turns = lock(&self.0);
        let is_recent = |turn: &Turn<T>| {
            turn.try_lock()
                .is_ok_and(|last| last.as_ref().is_some_and(|(began, _)| began.elapsed() < KEPT_FOR))
        };
        turns.retain(|_, turn| Arc::strong_count(turn) > 1 || is_recent(turn));
        turns.entry(scope).or_default().clone()
    }
}
