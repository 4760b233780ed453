//! The third watch relation: from a resource to those that wait for it.
//!
//! A namespace in which some resource has `spec.rollout` gets one more watch of its resources. It has no selector, so
//! it also sees other shards and the other operator's, and nothing is polled.

use std::{
    cell::RefCell,
    collections::{BTreeMap, HashMap},
    rc::Rc,
    time::Duration,
};

use futures::{StreamExt, stream::FuturesUnordered};
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, Time};
use kube::{api::WatchParams, core::request::Error as BuildError};
use tcaplus_api::Tcaplus;
use tcaplus_planner::{Follower, Peers, Proposal, Turn, WaitCause};
use tcaplus_runtime::{
    api_server::{ApiError, ApiServer, wire::Object},
    event::{EventType, Watch},
    key::Key,
    watch::{Feed, latest_version, list},
};
use tokio::{
    sync::{Notify, SetOnce, watch},
    time::{sleep, timeout},
};

use crate::{
    metrics::Metrics,
    pods::PodIndex,
    resource::{Resource, decode_spec, resources},
    source::Source,
};

/// How long a reconcile waits for the watch, before it gives its worker back.
const PATIENCE: Duration = Duration::from_secs(10);
/// A message names the last few realms that are at work, and each new one costs every waiting realm a reconcile.
const REWORD_AFTER: SignedDuration = SignedDuration::from_secs(3);

#[derive(Default)]
pub(crate) struct Waves {
    pods: Rc<PodIndex>,
    namespaces: RefCell<HashMap<String, Rc<Namespace>>>,
    unwatched: RefCell<Vec<Rc<Namespace>>>,
    changed: Notify,
}

#[derive(Default)]
struct Namespace {
    name: String,
    peers: RefCell<Peers>,
    /// While its watch is down, a canary may have failed unseen.
    is_connected: watch::Sender<bool>,
    /// Those that have asked, with what they wait for while they do.
    followers: RefCell<BTreeMap<Key, Option<Waiter>>>,
    closed: SetOnce<()>,
}

struct Waiter {
    follower: Follower,
    /// What it was last told, or woken for.
    turn: Turn,
    /// Set while only the words of that are out of date.
    reword_at: Option<Timestamp>,
}

impl Waiter {
    /// Returns whether to wake it.
    fn update(&mut self, turn: Turn, now: Timestamp) -> bool {
        if turn == self.turn {
            self.reword_at = None;
            return false;
        }
        if turn.is_like(&self.turn) && now < *self.reword_at.get_or_insert(now + REWORD_AFTER) {
            return false;
        }
        (self.turn, self.reword_at) = (turn, None);
        true
    }
}

impl Namespace {
    /// A proposal holds the compiled files, so realms that ask the same share one.
    fn share(&self, proposal: Proposal) -> Rc<Proposal> {
        let followers = self.followers.borrow();
        let same =
            followers.values().flatten().map(|it| &it.follower.proposal).find(|it| it.id() == proposal.id());
        same.cloned().unwrap_or_else(|| Rc::new(proposal))
    }
}

impl Waves {
    pub fn new(pods: Rc<PodIndex>) -> Self {
        Self { pods, ..Self::default() }
    }

    /// Which of these changes the resource may make. It is woken when that changes.
    pub async fn turn(
        &self,
        api: &ApiServer,
        resource: &Resource,
        proposal: Proposal,
    ) -> Result<Turn, ApiError> {
        let Some(rollout) = resource.spec.rollout.clone() else { return Ok(Turn::Go) };
        let (key, namespace) = (&resource.key, self.namespace(resource.key.namespace()));
        namespace.followers.borrow_mut().insert(key.clone(), None);
        let mut is_connected = namespace.is_connected.subscribe();
        drop(
            timeout(PATIENCE, is_connected.wait_for(|it| *it))
                .await
                .map_err(|_| ApiError::TimedOut(PATIENCE))?,
        );
        let servers = Vec::from_iter(namespace.peers.borrow().earlier_servers(&rollout).into_iter().cloned());
        self.pods.follow(&namespace.name, servers).await;
        // Its watch may have broken meanwhile.
        if !*is_connected.borrow() {
            return Err(ApiError::TimedOut(PATIENCE));
        }

        let config_map = resource.spec.config_map_name().unwrap_or_default().into();
        let follower =
            Follower { name: key.name().into(), rollout, config_map, proposal: namespace.share(proposal) };
        let turn = self.turns(&namespace, [&follower], Timestamp::now()).remove(0);
        let sources = match turn {
            Turn::Wait(_) => BTreeMap::new(),
            _ => namespace.peers.borrow().sources(&follower),
        };
        namespace
            .followers
            .borrow_mut()
            .insert(key.clone(), Some(Waiter { follower, turn: turn.clone(), reword_at: None }));

        // An edit of a ConfigMap changes no generation, so only the ConfigMap can show that a status is behind.
        for (config_map, realms) in sources {
            let source = Source::read(api, &key.sibling(&config_map)).await?;
            let digest = source.as_ref().map(|(source, _)| source.digest());
            if let Some((realm, _)) = realms.iter().find(|(_, seen)| Some(seen.as_str()) != digest) {
                return Ok(Turn::behind(realm));
            }
        }
        Ok(turn)
    }

    pub fn reconciled(&self, resource: &Resource) {
        if resource.spec.rollout.is_none() || resource.stored.deleting {
            return self.forget(&resource.key);
        }
        if let Some(namespace) = self.namespaces.borrow().get(resource.key.namespace())
            && let Some(entry) = namespace.followers.borrow_mut().get_mut(&resource.key)
        {
            entry.take_if(|_| resource.status().waiting.is_none());
            self.changed.notify_one();
        }
    }

    pub fn forget(&self, resource: &Key) {
        let mut namespaces = self.namespaces.borrow_mut();
        let Some(namespace) = namespaces.get(resource.namespace()) else { return };
        if namespace.followers.borrow_mut().remove(resource).is_some() {
            self.changed.notify_one();
        }
        if namespace.followers.borrow().is_empty() {
            namespace.closed.set(()).ok();
            self.pods.unfollow(resource.namespace(), |_| false);
            namespaces.remove(resource.namespace());
        }
    }

    /// Keeps the watches running with `follow`, and wakes each resource whose wait has changed.
    pub async fn run(
        &self,
        api: &ApiServer,
        metrics: &Metrics,
        follow: impl AsyncFn(PeerFeed<'_>),
        wake: impl Fn(&Key),
    ) {
        let (mut watches, follow) = (FuturesUnordered::new(), &follow);
        loop {
            watches.extend(self.unwatched.take().into_iter().map(|namespace| async move {
                tokio::select! {
                    () = follow(PeerFeed { api, waves: self, namespace: &namespace }) => {}
                    _ = namespace.closed.wait() => {}
                }
            }));
            let now = Timestamp::now();
            let (causes, next) = self.review(now, &wake);
            metrics.set_rollout_waiting(&causes);
            tokio::select! {
                () = self.changed.notified() => {}
                () = self.pods.readiness_changed.notified() => {}
                Some(()) = watches.next() => {}
                () = sleep(next.map_or(Duration::MAX, |next| now.duration_until(next).unsigned_abs())) => {}
            }
        }
    }

    /// Returns what each waiting resource waits for, and when time alone next changes something.
    fn review(&self, now: Timestamp, wake: impl Fn(&Key)) -> (Vec<WaitCause>, Option<Timestamp>) {
        let (mut causes, mut rewordings) = (Vec::new(), Vec::new());
        for namespace in self.namespaces.borrow().values() {
            let mut followers = namespace.followers.borrow_mut();
            let waiting =
                Vec::from_iter(followers.iter_mut().filter_map(|(key, entry)| Some((key, entry.as_mut()?))));
            self.pods.unfollow(&namespace.name, |selector| namespace.peers.borrow().has_servers(selector));
            let turns = self.turns(namespace, waiting.iter().map(|(_, waiter)| &waiter.follower), now);
            for ((key, waiter), turn) in waiting.into_iter().zip(turns) {
                causes.extend(turn.wait().map(|wait| wait.cause));
                if waiter.update(turn, now) {
                    wake(key);
                }
                rewordings.extend(waiter.reword_at);
            }
        }
        let next = causes.iter().filter_map(|cause| cause.until()).chain(rewordings).min();
        (causes, next)
    }

    fn turns<'a>(
        &self,
        namespace: &Namespace,
        followers: impl IntoIterator<Item = &'a Follower>,
        now: Timestamp,
    ) -> Vec<Turn> {
        namespace.peers.borrow().turns(
            followers,
            &|selector| self.pods.readiness(&namespace.name, selector),
            now,
        )
    }

    fn namespace(&self, name: &str) -> Rc<Namespace> {
        let open = || {
            let namespace = Rc::new(Namespace { name: name.into(), ..Namespace::default() });
            self.unwatched.borrow_mut().push(namespace.clone());
            self.changed.notify_one();
            namespace
        };
        self.namespaces.borrow_mut().entry(name.into()).or_insert_with(open).clone()
    }
}

pub(crate) struct PeerFeed<'a> {
    api: &'a ApiServer,
    waves: &'a Waves,
    namespace: &'a Namespace,
}

impl Feed for PeerFeed<'_> {
    const WATCH: Watch = Watch::Resources;

    /// A list that is half read would pass for a smaller wave, so it replaces the old one only when whole.
    async fn relist(&self, _: bool) -> Result<String, ApiError> {
        let (requests, mut peers) = (resources(Some(&self.namespace.name)), Peers::default());
        let visit = |object: &Object<'_>| peers.insert(&peer(object));
        let resource_version = list(self.api, None, |params| requests.list(params), visit).await?;
        self.namespace.peers.replace(peers);
        self.waves.changed.notify_one();
        Ok(resource_version)
    }

    async fn latest_version(&self) -> Result<String, ApiError> {
        latest_version(self.api, &resources(Some(&self.namespace.name))).await
    }

    fn request(
        &self,
        params: WatchParams,
        resource_version: &str,
    ) -> Result<http::Request<Vec<u8>>, BuildError> {
        resources(Some(&self.namespace.name)).watch(&params, resource_version)
    }

    fn deliver(&self, change: EventType, object: &Object<'_>) {
        match change {
            EventType::Deleted => self.namespace.peers.borrow_mut().remove(&object.metadata.name),
            EventType::Added | EventType::Modified => self.namespace.peers.borrow_mut().insert(&peer(object)),
        }
        self.waves.changed.notify_one();
    }

    fn set_connected(&self, is_connected: bool) {
        self.namespace.is_connected.send_replace(is_connected);
    }
}

/// One that cannot be decoded has no change.
fn peer(Object { metadata, spec, status, .. }: &Object<'_>) -> Tcaplus {
    let spec = decode_spec(*spec).ok();
    let status = status.filter(|_| spec.is_some()).and_then(|status| serde_json::from_str(status.get()).ok());
    let metadata = ObjectMeta {
        name: Some(metadata.name.to_string()),
        uid: Some(metadata.uid.to_string()),
        generation: Some(metadata.generation),
        labels: metadata.labels.and_then(|labels| serde_json::from_str(labels.get()).ok()),
        deletion_timestamp: metadata.deletion_timestamp.map(|_| Time(Default::default())),
        ..ObjectMeta::default()
    };
    Tcaplus { metadata, spec: spec.unwrap_or_default(), status }
}
