//! A realm's game servers: which were built from other files, and since when all have been Ready.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::turn::{Wait, WaitCause};
use crate::record::Readiness;

/// The others go uncounted, or status would be written for each pod that is replaced.
const MOST_NAMES: usize = 3;

pub(crate) const NO_RIGHT: &str = "The operator may not list and watch pods: install it with the kustomize component \
    servers, or the chart value servers.enabled.";

/// A pod that has not ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pod {
    /// The digest of the files that it was built from.
    pub digest: Option<Box<str>>,
    /// `None` while it is not Ready.
    pub ready_since: Option<Timestamp>,
}

/// The pods that one selector selects.
#[derive(Clone, Debug, Default)]
pub struct Pods {
    by_name: BTreeMap<Box<str>, Pod>,
    unready: usize,
    /// When one was last not Ready. It never goes back, so it outlasts that pod.
    ready_since: Timestamp,
}

/// Why nothing is known of a namespace's pods.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PodsUnknown {
    /// The operator lacks the right.
    Forbidden,
    /// Their watch is not connected.
    Disconnected,
}

/// The first few pods that were not built from the present files.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct OldPods {
    names: Vec<String>,
    has_more: bool,
}

impl Pods {
    /// Takes in a pod that is new or has changed. With `None` it has ended, or is not selected. Returns whether that
    /// is news.
    pub fn set(&mut self, name: &str, pod: Option<Pod>, now: Timestamp) -> bool {
        if self.by_name.get(name) == pod.as_ref() {
            return false;
        }
        let is_unready = |pod: &Option<Pod>| pod.as_ref().is_some_and(|pod| pod.ready_since.is_none());
        let (was_unready, is_unready) = (is_unready(&self.by_name.remove(name)), is_unready(&pod));
        self.unready = self.unready + usize::from(is_unready) - usize::from(was_unready);
        let times = [pod.as_ref().and_then(|pod| pod.ready_since), was_unready.then_some(now)];
        self.ready_since = times.into_iter().flatten().fold(self.ready_since, Timestamp::max);
        self.by_name.extend(pod.map(|pod| (name.into(), pod)));
        true
    }

    /// Takes the pods of a new list, and keeps what is known of the past.
    pub fn replace(&mut self, listed: Self, now: Timestamp) {
        let last_unready = if self.unready > 0 { now } else { self.ready_since };
        *self = Self { ready_since: listed.ready_since.max(last_unready), ..listed };
    }

    /// Whether all are Ready.
    pub fn readiness(&self) -> Readiness {
        match self.unready {
            0 => Readiness::Since(self.ready_since.as_second()),
            _ => Readiness::Unready,
        }
    }

    /// Those with another digest, or none.
    pub fn old(&self, digest: &str) -> OldPods {
        let is_new = |pod: &Pod| !digest.is_empty() && pod.digest.as_deref() == Some(digest);
        let mut old = self.by_name.iter().filter(|(_, pod)| !is_new(pod)).map(|(name, _)| name.to_string());
        OldPods { names: old.by_ref().take(MOST_NAMES).collect(), has_more: old.next().is_some() }
    }
}

impl OldPods {
    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }
}

/// What a loss waits for, if anything. A deleted resource has no `digest`.
pub(super) fn wait(old: &Result<OldPods, PodsUnknown>, digest: &str) -> Option<Wait> {
    let message = match old {
        Ok(old) if old.is_empty() => return None,
        Ok(OldPods { names, has_more }) => {
            let names = names.join(", ") + if *has_more { " and more" } else { "" };
            match digest {
                "" => format!("Waiting for the servers to end: {names}."),
                _ => format!("Waiting for the servers that were not built from {digest} to end: {names}."),
            }
        }
        Err(PodsUnknown::Forbidden) => format!("Waiting to see the servers. {NO_RIGHT}"),
        Err(PodsUnknown::Disconnected) => {
            "Waiting to see the servers: the watch of pods is not connected.".into()
        }
    };
    Some(Wait { cause: WaitCause::OldServers, message })
}
