//! Whether the earlier waves let a resource change its tables.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use jiff::{SignedDuration, Timestamp};
use tcaplus_api::{LabelSelector, Reason, Rollout, TcaplusSpec, TcaplusStatus};

use crate::{
    guard::Approvals,
    history,
    message::{self, count},
};

/// What later waves need to know of a resource.
#[derive(Clone, Debug, PartialEq)]
pub struct Peer {
    labels: BTreeMap<String, String>,
    after: Option<LabelSelector>,
    /// `None` until status describes its generation.
    reason: Option<Reason>,
    config_map: Option<String>,
    /// The digests that it has applied, and when, newest first.
    applied: Vec<(String, Timestamp)>,
}

/// The resources of one namespace, by name.
#[derive(Debug, Default)]
pub struct Peers(pub BTreeMap<String, Peer>);

/// A resource that has files to apply after others.
#[derive(Clone, Debug)]
pub struct Follower {
    /// Its name.
    pub name: String,
    /// Its `spec.rollout`.
    pub rollout: Rollout,
    /// The digest of its files.
    pub digest: String,
    /// The name of the ConfigMap that has them.
    pub config_map: String,
    /// What those files are to it.
    pub standing: Standing,
}

/// What a follower's files are to it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Standing {
    /// It has applied them, and what is due needs no approval, such as a resize.
    InForce,
    /// They are new to it, it goes back to them, or an approval may now remove what they lack.
    Due {
        /// The digests that it had before these, or all that it has had if these are new.
        earlier: Vec<String>,
    },
}

impl Standing {
    /// That of the files with this digest.
    pub fn of(digest: &str, spec: &TcaplusSpec, status: &TcaplusStatus) -> Self {
        let is_approved = spec.approval().is_some_and(|id| !Approvals::of(status).is_spent(id));
        if status.applied_digest.as_deref() == Some(digest) && !is_approved {
            return Self::InForce;
        }
        let had = history::digests(status);
        let since = had.iter().position(|it| it.0 == digest).map_or(0, |latest| latest + 1);
        Self::Due { earlier: had.into_iter().skip(since).map(|(digest, _)| digest).collect() }
    }
}

/// Why a resource may not change its tables yet.
#[derive(Clone, Debug, PartialEq)]
pub struct Wait {
    /// What it waits for.
    pub cause: WaitCause,
    /// The same, for a person. It stays as it is while a wave makes progress, or each resource of the next wave
    /// would be written for each of this one.
    pub message: String,
}

/// What a resource waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitCause {
    /// An earlier wave is at work, or has other files.
    EarlierWave,
    /// The end of the soak.
    Soak(Timestamp),
    /// A person: an earlier resource is in trouble, or there is none.
    Blocked,
    /// Itself.
    Cycle,
}

impl Wait {
    pub(crate) fn reason(&self) -> Reason {
        if self.cause == WaitCause::Cycle { Reason::RolloutCycle } else { Reason::WaitingForRollout }
    }
}

impl Peer {
    /// `generation` is `metadata.generation`.
    pub fn new(
        labels: BTreeMap<String, String>,
        generation: i64,
        rollout: Option<Rollout>,
        status: &TcaplusStatus,
    ) -> Self {
        let ready = status.ready().filter(|_| status.observed_generation == generation);
        let reason = ready.and_then(|ready| Reason::named(&ready.reason));
        let (after, config_map) = (rollout.map(|rollout| rollout.after), status.config_map.clone());
        Self { labels, after, reason, config_map, applied: history::digests(status) }
    }

    /// With `spec.suspend` set. That stops later waves even if it has nothing left to do, and so is Ready.
    #[must_use]
    pub fn suspended(self) -> Self {
        Self { reason: Some(Reason::Suspended), ..self }
    }

    fn is_ready(&self) -> bool {
        self.reason.is_some_and(Reason::is_ready)
    }

    fn trouble(&self) -> Option<Reason> {
        self.reason
            .filter(|it| !(it.is_ready() || matches!(it, Reason::Applying | Reason::WaitingForRollout)))
    }

    /// One that reads the follower's ConfigMap, and has other files in force, has yet to see the edit. That it
    /// had these once says nothing of the step back to them.
    fn applied_at(&self, Follower { digest, config_map, .. }: &Follower) -> Option<Timestamp> {
        let versions = if self.config_map.as_ref() == Some(config_map) { 1 } else { usize::MAX };
        self.applied.iter().take(versions).find(|(applied, _)| applied == digest).map(|(_, at)| *at)
    }

    /// Whether it went back from the follower's files to ones that it had before. When does not matter: a rollback
    /// that needs an approval may take effect long after it was asked for.
    fn has_rolled_back(&self, Follower { digest, standing, .. }: &Follower) -> bool {
        let Standing::Due { earlier } = standing else { return false };
        let Some(latest) = self.applied.iter().position(|it| it.0 == *digest) else { return false };
        let (newer, older) = self.applied.split_at(latest);
        // Its own history moves on while the follower waits, and may no longer reach back far enough.
        let earlier = || older.iter().map(|(digest, _)| digest).chain(earlier);
        newer.iter().any(|newer| earlier().any(|it| *it == newer.0))
    }
}

impl Peers {
    /// What each follower waits for, if anything. Those of one wave share the work.
    pub fn waits<'a>(
        &self,
        followers: impl IntoIterator<Item = &'a Follower>,
        now: Timestamp,
    ) -> Vec<Option<Wait>> {
        let (mut waves, mut waits) = (HashMap::new(), HashMap::new());
        let wait = |follower: &'a Follower| {
            let Follower { name, rollout, digest, config_map, standing } = follower;
            let (earlier, config_maps) = waves.entry(rollout).or_insert_with(|| {
                let earlier = self.earlier("", &rollout.after);
                let config_maps: HashSet<&String> =
                    earlier.iter().filter_map(|name| self.0[*name].config_map.as_ref()).collect();
                (earlier, config_maps)
            });
            if earlier.contains(name.as_str()) {
                return self.wait(name, follower, now);
            }
            let alike = (rollout, digest, standing, config_maps.get(config_map).copied());
            waits.entry(alike).or_insert_with(|| self.wait("", follower, now)).clone()
        };
        followers.into_iter().map(wait).collect()
    }

    fn wait(&self, name: &str, follower: &Follower, now: Timestamp) -> Option<Wait> {
        let Follower { rollout: Rollout { after, soak }, digest, .. } = follower;
        let wait = |cause, message| Some(Wait { cause, message });
        let selector = format!("spec.rollout.after ({})", message::fit(&after.to_string(), 256));
        let (direct, earlier) = (self.selected(name, after), self.earlier(name, after));
        if direct.is_empty() {
            let advice = "Label the resources that go first, or remove spec.rollout.";
            return wait(
                WaitCause::Blocked,
                format!("No other resource in this namespace matches {selector}. {advice}"),
            );
        }
        if let Some(own) = self.0.get(name) {
            let waits_for_it =
                |other: &&&str| self.0[**other].after.as_ref().is_some_and(|it| it.matcher()(&own.labels));
            let cycle = names(earlier.iter().filter(waits_for_it).copied());
            if !cycle.is_empty() {
                let advice = "Change a selector or a label.";
                return wait(
                    WaitCause::Cycle,
                    format!("Through {selector} it waits for resources that wait for it: {cycle}. {advice}"),
                );
            }
        }

        // A canary that fails stops every later wave, and not just the next.
        let in_trouble =
            earlier.iter().filter_map(|name| Some(format!("{name} is {}", self.0[*name].trouble()?)));
        let in_trouble = names(in_trouble);
        if !in_trouble.is_empty() {
            return wait(
                WaitCause::Blocked,
                format!("An earlier wave has stopped: {in_trouble}. This goes on once that is mended."),
            );
        }
        let wave = format!("{} of {selector}: {}", count(direct.len(), "resource"), names(direct.iter()));
        let applied: Option<Vec<Timestamp>> =
            direct.iter().map(|name| self.0[*name].applied_at(follower)).collect();
        let Some(applied) = applied.filter(|_| earlier.iter().all(|name| self.0[*name].is_ready())) else {
            return wait(
                WaitCause::EarlierWave,
                format!("Waiting until {digest} is applied and Ready in the {wave}."),
            );
        };

        let soak = soak.as_ref()?;
        // Status keeps whole seconds, so the true time may be a second later.
        let end = soak.parse::<SignedDuration>().ok().and_then(|soak| {
            let margin = SignedDuration::from_secs(soak.is_positive().into());
            applied.into_iter().max()?.checked_add(soak.checked_add(margin)?).ok()
        });
        let Some(end) = end else {
            return wait(
                WaitCause::Blocked,
                "spec.rollout.soak is no duration. Write it as 10m or 1h30m.".into(),
            );
        };
        match names(earlier.iter().filter(|name| self.0[**name].has_rolled_back(follower))) {
            none if none.is_empty() => {
                wait(WaitCause::Soak(end), format!("Soaking until {end} in the {wave}."))
                    .filter(|_| now < end)
            }
            some => wait(
                WaitCause::Blocked,
                format!(
                    "{digest} was rolled back in {some}. Give this resource the files that are in force there, or \
                     apply these there again. To go ahead anyway, remove spec.rollout.soak."
                ),
            ),
        }
    }

    fn selected(&self, by: &str, selector: &LabelSelector) -> Vec<&str> {
        let matches = selector.matcher();
        let others = self.0.iter().filter(|(name, peer)| *name != by && matches(&peer.labels));
        others.map(|(name, _)| name.as_str()).collect()
    }

    /// Every other resource that `name` waits for, directly or not.
    fn earlier(&self, name: &str, after: &LabelSelector) -> BTreeSet<&str> {
        let (mut earlier, mut known, mut open) = (BTreeSet::new(), HashSet::from([after]), vec![after]);
        while let Some(selector) = open.pop() {
            for other in self.selected(name, selector) {
                earlier.insert(other);
                open.extend(self.0[other].after.as_ref().filter(|after| known.insert(after)));
            }
        }
        earlier
    }
}

fn names(all: impl Iterator<Item = impl std::fmt::Display>) -> String {
    let mut all = all.map(|name| name.to_string());
    let first = Vec::from_iter(all.by_ref().take(3)).join(", ");
    match all.count() {
        0 => first,
        rest => format!("{first} and {rest} more"),
    }
}

#[cfg(test)]
mod tests;
