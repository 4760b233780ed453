//! A realm makes a change only when every realm before it has that change now (rule 4).

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    rc::Rc,
};

use jiff::{SignedDuration, Timestamp};
use tcaplus_api::{LabelSelector, Rollout, Tcaplus};
use tcaplus_schema::Change;

use super::{
    peer::{Lack, Peer, Schemas},
    pods::{NO_RIGHT, PodsUnknown},
    proposal::{Part, Proposal},
    turn::{Turn, Wait, WaitCause},
};
use crate::{message, record::Readiness};

/// Looks up the pods that a selector selects.
pub type ReadinessOf<'a> = &'a dyn Fn(&LabelSelector) -> Result<Readiness, PodsUnknown>;

/// While more than this are at work they go unnamed, or each realm of the next wave would be written for each of them.
const MOST_NAMES: usize = 3;

/// A resource that has changes to make after others.
#[derive(Clone, Debug)]
pub struct Follower {
    /// Its name.
    pub name: String,
    /// Its `spec.rollout`.
    pub rollout: Rollout,
    /// The name of its ConfigMap.
    pub config_map: String,
    /// Its changes.
    pub proposal: Rc<Proposal>,
}

/// The resources of one namespace.
#[derive(Debug, Default)]
pub struct Peers {
    by_name: BTreeMap<String, Peer>,
    schemas: Schemas,
    /// What each selector matches. Only labels change that, so a release goes by without a search.
    matches: RefCell<HashMap<LabelSelector, Rc<[String]>>>,
}

impl Peers {
    /// Takes in a resource that is new or has changed.
    pub fn insert(&mut self, resource: &Tcaplus) {
        let (name, peer) =
            (resource.metadata.name.clone().unwrap_or_default(), Peer::of(resource, &mut self.schemas));
        if self.by_name.get(&name).is_none_or(|earlier| earlier.labels != peer.labels) {
            self.matches.take();
        }
        self.by_name.insert(name, peer);
    }

    /// Forgets a resource that is gone.
    pub fn remove(&mut self, name: &str) {
        self.by_name.remove(name);
        self.matches.take();
    }

    /// The turn of each follower. Those of one wave share the work.
    pub fn turns<'a>(
        &self,
        followers: impl IntoIterator<Item = &'a Follower>,
        pods: ReadinessOf<'_>,
        now: Timestamp,
    ) -> Vec<Turn> {
        let (mut waves, mut turns) = (HashMap::new(), HashMap::new());
        let turn = |follower: &'a Follower| {
            let Follower { name, rollout, config_map, proposal } = follower;
            let (earlier, config_maps) = waves.entry(&rollout.after).or_insert_with(|| {
                let earlier = self.earlier(&rollout.after);
                let config_maps: HashSet<&str> =
                    earlier.values().map(|peer| peer.config_map.as_str()).collect();
                (earlier, config_maps)
            });
            let own = earlier.contains_key(name.as_str()).then_some(name);
            let alike = (rollout, proposal.id(), own, config_maps.get(config_map.as_str()).copied());
            turns.entry(alike).or_insert_with(|| self.turn(follower, earlier, pods, now)).clone()
        };
        followers.into_iter().map(turn).collect()
    }

    /// The other ConfigMaps that the earlier realms refer to. For each, those realms and the digest that they have seen.
    pub fn sources(&self, follower: &Follower) -> BTreeMap<String, Vec<(String, String)>> {
        let mut sources = BTreeMap::<_, Vec<_>>::new();
        for (name, peer) in self.earlier(&follower.rollout.after) {
            if peer.is_external && peer.config_map != follower.config_map {
                sources.entry(peer.config_map.clone()).or_default().push((name.into(), peer.digest.clone()));
            }
        }
        sources
    }

    /// The selectors of the pods on which its soak depends.
    pub fn earlier_servers<'a>(&'a self, rollout: &'a Rollout) -> Vec<&'a LabelSelector> {
        let earlier = rollout.soak.iter().flat_map(|_| self.earlier(&rollout.after).into_values());
        earlier.filter_map(|peer| peer.servers.as_ref()).collect()
    }

    /// Whether some resource has this `spec.servers.selector`.
    pub fn has_servers(&self, selector: &LabelSelector) -> bool {
        self.by_name.values().any(|peer| peer.servers.as_ref() == Some(selector))
    }

    fn turn(
        &self,
        follower: &Follower,
        earlier: &BTreeMap<&str, &Peer>,
        pods: ReadinessOf<'_>,
        now: Timestamp,
    ) -> Turn {
        if let Some(wait) = self.check_selector(&follower.name, &follower.rollout.after, earlier) {
            return Turn::Wait(wait);
        }
        let others = earlier.iter().filter(|(name, _)| **name != follower.name);
        let others = Vec::from_iter(others.map(|(name, peer)| (*name, *peer)));
        match wait(follower, Part::Additions, &others, pods, now) {
            Some(wait) => Turn::Wait(wait),
            None => wait(follower, Part::Losses, &others, pods, now).map_or(Turn::Go, Turn::Additions),
        }
    }

    /// The resources that can make no change, whatever the others do: their selector matches nothing, or leads back.
    pub fn stuck(&self) -> Vec<(&str, Wait)> {
        let mut waves = HashMap::new();
        let stuck = self.by_name.iter().filter_map(|(name, peer)| {
            let after = peer.after.as_ref()?;
            let earlier = waves.entry(after).or_insert_with(|| self.earlier(after));
            Some((name.as_str(), self.check_selector(name, after, earlier)?))
        });
        stuck.collect()
    }

    /// The resources that a selector leads to, directly or not.
    pub fn names_before<'a>(&'a self, after: &'a LabelSelector) -> impl Iterator<Item = &'a str> {
        self.earlier(after).into_keys()
    }

    fn check_selector(
        &self,
        name: &String,
        after: &LabelSelector,
        earlier: &BTreeMap<&str, &Peer>,
    ) -> Option<Wait> {
        let selector = || format!("spec.rollout.after ({})", message::fit(&after.to_string(), 256));
        if self.matching(after).iter().all(|other| other == name) {
            let advice = "Label the resources that go first, or remove spec.rollout.";
            let message = format!("No other resource in this namespace matches {}. {advice}", selector());
            return Some(Wait { cause: WaitCause::Blocked, message });
        }
        earlier.get(name.as_str())?;
        let waits_for_it =
            |peer: &Peer| peer.after.as_ref().is_some_and(|it| self.matching(it).contains(name));
        let cycle = earlier.iter().filter(|(other, peer)| *other != name && waits_for_it(peer));
        let cycle = Some(names(cycle.map(|(other, _)| other))).filter(|cycle| !cycle.is_empty())?;
        let advice = "Change a selector or a label.";
        let message =
            format!("Through {} it waits for resources that wait for it: {cycle}. {advice}", selector());
        Some(Wait { cause: WaitCause::Cycle, message })
    }

    fn matching(&self, selector: &LabelSelector) -> Rc<[String]> {
        if let Some(known) = self.matches.borrow().get(selector) {
            return known.clone();
        }
        let matches = selector.matcher();
        let found =
            self.by_name.iter().filter(|(_, peer)| matches(&peer.labels)).map(|(name, _)| name.clone());
        self.matches.borrow_mut().entry(selector.clone()).or_insert(found.collect()).clone()
    }

    /// Every resource that the selector leads to, directly or not.
    fn earlier<'a>(&'a self, after: &'a LabelSelector) -> BTreeMap<&'a str, &'a Peer> {
        let (mut earlier, mut known, mut open) = (BTreeMap::new(), HashSet::from([after]), vec![after]);
        while let Some(selector) = open.pop() {
            for (name, peer) in self.matching(selector).iter().filter_map(|it| self.by_name.get_key_value(it))
            {
                earlier.insert(name.as_str(), peer);
                open.extend(peer.after.as_ref().filter(|after| known.insert(after)));
            }
        }
        earlier
    }
}

/// What needs a person is said before what mends itself.
fn wait(
    follower: &Follower,
    part: Part,
    earlier: &[(&str, &Peer)],
    pods: ReadinessOf<'_>,
    now: Timestamp,
) -> Option<Wait> {
    let changes = follower.proposal.changes(part);
    changes.first()?;
    let wait = |cause, message| Some(Wait { cause, message });
    let lacks = Vec::from_iter(earlier.iter().filter_map(|(name, peer)| {
        Some((*name, peer.lack(&follower.proposal, &follower.config_map, part)?))
    }));
    let those = |kind: Lack| {
        let mut by_change: BTreeMap<usize, BTreeSet<&str>> = BTreeMap::new();
        for (name, (_, change)) in lacks.iter().filter(|(_, (lack, _))| *lack == kind) {
            by_change.entry(*change).or_default().insert(name);
        }
        by_change
    };
    let say = |by_change: BTreeMap<usize, BTreeSet<&str>>, sentence: &dyn Fn(String, &Change) -> String| {
        message::list(by_change.into_iter().map(|(change, realms)| sentence(names(realms), &changes[change])))
    };

    let given_up = say(those(Lack::GivenUp), &|realms, it| format!("given up in {realms}: {}", it.message));
    if !given_up.is_empty() {
        let advice = "Give this resource the same files, or release the change there again.";
        return wait(WaitCause::Abandoned, format!("A change was {given_up}. {advice}"));
    }
    let stopped = names(earlier.iter().filter_map(|(name, peer)| Some(format!("{name} is {}", peer.stop?))));
    if !stopped.is_empty() {
        let message = format!("An earlier wave has stopped: {stopped}. This goes on once that is mended.");
        return wait(WaitCause::Blocked, message);
    }
    let left_live = say(those(Lack::LeftLive), &|realms, it| format!("{} in {realms}", it.table));
    if !left_live.is_empty() {
        let advice = "Delete it in the console, or clear spec.target.adoptFrom there to leave it.";
        let message = format!("A table was not adopted, and is still live: {left_live}. {advice}");
        return wait(WaitCause::Blocked, message);
    }
    let in_files = say(those(Lack::Files), &|realms, it| format!("the files of {realms}: {}", it.message));
    if !in_files.is_empty() {
        return wait(WaitCause::EarlierWave, format!("Waiting for a change to reach {in_files}."));
    }
    if lacks.len() > MOST_NAMES {
        let message =
            format!("Waiting for a change to reach the tables of the earlier waves: {}.", changes[0].message);
        return wait(WaitCause::EarlierWave, message);
    } else if !lacks.is_empty() {
        let in_tables =
            say(those(Lack::Tables), &|realms, it| format!("the tables of {realms}: {}", it.message));
        return wait(WaitCause::EarlierWave, format!("Waiting for a change to reach {in_tables}."));
    }

    soak(follower, changes, earlier, pods, now)
}

/// It runs from when the last realm got the last change, or a server was last not Ready.
fn soak(
    follower: &Follower,
    changes: &[Change],
    earlier: &[(&str, &Peer)],
    pods: ReadinessOf<'_>,
    now: Timestamp,
) -> Option<Wait> {
    let wait = |cause, message| Some(Wait { cause, message });
    let soak = follower.rollout.soak.as_ref()?.parse::<SignedDuration>().ok();
    let servers = earlier.iter().filter_map(|(name, peer)| Some((*name, pods(peer.servers.as_ref()?))));
    let servers = Vec::from_iter(servers);
    let those = |state| names(servers.iter().filter(|(_, own)| *own == state).map(|(name, _)| name));
    if let Some(unknown) = servers.iter().find_map(|(_, state)| state.err()) {
        let why =
            if unknown == PodsUnknown::Forbidden { NO_RIGHT } else { "The watch of pods is not connected." };
        return wait(
            WaitCause::Blocked,
            format!("Waiting to see the servers of {}. {why}", those(Err(unknown))),
        );
    }
    let unready = those(Ok(Readiness::Unready));
    if !unready.is_empty() {
        let message =
            format!("Waiting for the servers of {unready} to be Ready. The soak starts again then.");
        return wait(WaitCause::UnreadyServers, message);
    }

    let remembered = follower.proposal.earlier_servers.filter(|_| !servers.is_empty());
    let seconds =
        servers.iter().filter_map(|(_, state)| state.ok()).chain(remembered).map(|state| match state {
            Readiness::Since(second) => second,
            Readiness::Unready => now.as_second(),
        });
    let ready_since = seconds.max().map(|second| Timestamp::from_second(second).unwrap_or(Timestamp::MAX));
    let times = earlier.iter().flat_map(|(_, peer)| changes.iter().map(|change| peer.timeline.of(change)));
    let end = soak.zip(times.chain(ready_since).max()).and_then(|(soak, latest)| {
        // The record keeps whole seconds, so the true time may be a second later.
        latest.checked_add(soak.checked_add(SignedDuration::from_secs(soak.is_positive().into()))?).ok()
    });
    match end {
        Some(until) if until <= now => None,
        Some(until) => wait(
            WaitCause::Soak { until, ready_since },
            format!("Soaking until {until}: {}.", changes[0].message),
        ),
        None => {
            wait(WaitCause::Blocked, "spec.rollout.soak is no duration. Write it as 10m or 1h30m.".into())
        }
    }
}

fn names(all: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    let mut all = all.into_iter().map(|name| name.to_string());
    let first = Vec::from_iter(all.by_ref().take(MOST_NAMES)).join(", ");
    match all.count() {
        0 => first,
        rest => format!("{first} and {rest} more"),
    }
}
