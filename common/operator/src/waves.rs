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
use jiff::Timestamp;
use kube::{api::WatchParams, core::request::Error as BuildError};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::value::RawValue;
use tcaplus_api::{Reason, Rollout, TcaplusStatus};
use tcaplus_runtime::{
    api_server::{ApiError, ApiServer, wire::Object},
    event::{EventType, Watch},
    key::Key,
    watch::{Feed, latest_version, list},
};
use tcaplus_sync::{Follower, Peer, Peers, Standing, Wait, WaitCause};
use tokio::{
    sync::{Notify, SetOnce, watch},
    time::{sleep, timeout},
};

use crate::{
    metrics::Metrics,
    resource::{Resource, resources},
};

/// How long a reconcile waits for the watch, before it gives its worker back.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(crate) struct Waves {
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
    followers: RefCell<BTreeMap<Key, Entry>>,
    closed: SetOnce<()>,
}

struct Entry {
    follower: Follower,
    /// What its last reconcile went by.
    wait: Option<Wait>,
    /// It reports a wait, or is being reconciled.
    is_waiting: bool,
}

impl Waves {
    /// What keeps the resource from applying the files with this digest. It is woken when that changes.
    pub async fn wait(
        &self,
        resource: &Resource,
        digest: &str,
        status: &TcaplusStatus,
    ) -> Result<Option<Wait>, ApiError> {
        let Some(rollout) = resource.spec.rollout.clone() else { return Ok(None) };
        let (key, namespace) = (&resource.key, self.namespace(resource.key.namespace()));
        let config_map = resource.spec.config_map_name().unwrap_or_default().into();
        let standing = Standing::of(digest, &resource.spec, status);
        let follower =
            Follower { name: key.name().into(), rollout, digest: digest.into(), config_map, standing };
        let entry = |wait| Entry { follower: follower.clone(), wait, is_waiting: true };
        namespace.followers.borrow_mut().insert(key.clone(), Entry { is_waiting: false, ..entry(None) });

        let mut is_connected = namespace.is_connected.subscribe();
        drop(
            timeout(PATIENCE, is_connected.wait_for(|it| *it))
                .await
                .map_err(|_| ApiError::TimedOut(PATIENCE))?,
        );
        let wait = namespace.peers.borrow().waits([&follower], Timestamp::now()).remove(0);
        namespace.followers.borrow_mut().insert(key.clone(), entry(wait.clone()));
        Ok(wait)
    }

    pub fn reconciled(&self, resource: &Resource) {
        if resource.spec.rollout.is_none() || resource.stored.deleting {
            return self.forget(&resource.key);
        }
        if let Some(namespace) = self.namespaces.borrow().get(resource.key.namespace())
            && let Some(entry) = namespace.followers.borrow_mut().get_mut(&resource.key)
        {
            entry.is_waiting =
                matches!(resource.reason(), Some(Reason::WaitingForRollout | Reason::RolloutCycle));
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
            let causes = self.review(now, &wake);
            metrics.set_waiting(&causes);
            let ends = causes.iter().filter_map(|cause| match cause {
                WaitCause::Soak(end) => Some(now.duration_until(*end).unsigned_abs()),
                _ => None,
            });
            tokio::select! {
                () = self.changed.notified() => {}
                Some(()) = watches.next() => {}
                () = sleep(ends.min().unwrap_or(Duration::MAX)) => {}
            }
        }
    }

    /// Returns what each waiting resource waits for.
    fn review(&self, now: Timestamp, wake: impl Fn(&Key)) -> Vec<WaitCause> {
        let mut causes = Vec::new();
        for namespace in self.namespaces.borrow().values() {
            let mut followers = namespace.followers.borrow_mut();
            let waiting: Vec<_> = followers.iter_mut().filter(|(_, entry)| entry.is_waiting).collect();
            let waits = namespace.peers.borrow().waits(waiting.iter().map(|(_, entry)| &entry.follower), now);
            for ((key, entry), wait) in waiting.into_iter().zip(waits) {
                causes.extend(wait.as_ref().map(|wait| wait.cause));
                if entry.wait != wait {
                    entry.wait = wait;
                    wake(key);
                }
            }
        }
        causes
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
        let visit =
            |object: &Object<'_>| drop(peers.0.insert(object.metadata.name.to_string(), peer(object)));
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
        let (Peers(peers), name) = (&mut *self.namespace.peers.borrow_mut(), object.metadata.name.as_ref());
        match change {
            EventType::Deleted => peers.remove(name),
            EventType::Added | EventType::Modified => peers.insert(name.into(), peer(object)),
        };
        self.waves.changed.notify_one();
    }

    fn set_connected(&self, is_connected: bool) {
        self.namespace.is_connected.send_replace(is_connected);
    }
}

/// One that cannot be decoded is never Ready.
fn peer(object: &Object<'_>) -> Peer {
    #[derive(Deserialize, Default)]
    struct Spec {
        rollout: Option<Rollout>,
        suspend: Option<bool>,
    }
    fn decode<T: DeserializeOwned + Default>(raw: Option<&RawValue>) -> T {
        raw.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default()
    }
    let Spec { rollout, suspend } = decode(object.spec);
    let peer = Peer::new(
        decode(object.metadata.labels),
        object.metadata.generation,
        rollout,
        &decode(object.status),
    );
    if suspend == Some(true) { peer.suspended() } else { peer }
}
