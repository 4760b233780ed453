//! A resync looks at every resource again, behind any change.
//!
//! Without a target there is only the ConfigMap to look at. Where a namespace has many such resources, one paged list
//! of metadata shows which ConfigMaps are unchanged, and only the others are read.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    time::Instant,
};

use tokio::sync::Notify;

use super::{Cause, Controller, Lane, State};
use crate::{
    api_server::{ApiError, config_maps, wire::Object},
    key::Key,
    resource::Resource,
    strategy::Strategy,
    watch::{count, list},
};

/// For fewer resources than this, a list saves next to nothing.
const WORTH_A_LIST: usize = 10;
/// Reading one ConfigMap costs the API server about as much as listing this many.
const LISTED_PER_READ: usize = 4;

/// By namespace, the resources whose resync waits for a list.
#[derive(Default)]
pub(super) struct Unlisted {
    resources: RefCell<BTreeMap<String, BTreeSet<Key>>>,
    added: Notify,
}

impl<S: Strategy> Controller<S> {
    /// Reconciles each of the covered resources.
    pub(super) fn resync(&self, covered: impl Fn(&Key) -> bool) {
        let keys = self.known(covered);
        self.queue_resyncs(&keys);
    }

    /// Reconciles each of the covered resources, unless its ConfigMap's resourceVersion shows that there is no need.
    pub(super) fn resync_changed(&self, covered: impl Fn(&Key) -> bool) {
        let (mut at_rest, mut others) = (Vec::new(), self.known(covered));
        // This holds the thread for all resources at once, so it decodes none.
        let is_at_rest = |key: &mut Key| {
            let State { store, queue, .. } = &*self.state.borrow();
            store.get(key).is_some_and(|it| it.lane == Lane::Local) && !queue.has(key)
        };
        at_rest.extend(others.extract_if(.., is_at_rest));
        for keys in at_rest.chunk_by(|a, b| a.namespace() == b.namespace()) {
            if keys.len() < WORTH_A_LIST {
                others.extend_from_slice(keys);
            } else {
                let unlisted = &mut *self.unlisted.resources.borrow_mut();
                unlisted.entry(keys[0].namespace().into()).or_default().extend(keys.iter().cloned());
                self.unlisted.added.notify_one();
            }
        }
        self.queue_resyncs(&others);
    }

    /// Runs beside the watches, so that no edit waits for a list.
    pub(super) async fn list_for_resyncs(&self) {
        loop {
            let next = self.unlisted.resources.borrow_mut().pop_first();
            let Some((namespace, mut resources)) = next else {
                self.unlisted.added.notified().await;
                continue;
            };
            if let Err(error) = self.resync_listed(&namespace, &mut resources).await {
                tracing::warn!(namespace, error = error.to_string(), "cannot list ConfigMaps; reading each");
            }
            self.queue_resyncs(&resources);
        }
    }

    /// Leaves in `resources` those that no listed ConfigMap concerns.
    async fn resync_listed(&self, namespace: &str, resources: &mut BTreeSet<Key>) -> Result<(), ApiError> {
        let requests = config_maps(Some(namespace));
        if count(self.api(), &requests).await? > resources.len() * LISTED_PER_READ {
            return Ok(());
        }
        let mut unchanged = 0;
        // One with a target was queued at once, and a second turn would call the database again.
        let is_local = |key: &Key| self.state.borrow().store.get(key).is_none_or(|it| it.lane == Lane::Local);
        let visit = |config_map: &Object<'_>| {
            for key in self.concerned(&config_map.metadata.key(), config_map).into_iter().filter(is_local) {
                // Several ConfigMaps may concern one resource, as when it has to let go of one.
                resources.remove(&key);
                if self.confirm(&key, &config_map.metadata.resource_version) {
                    unchanged += 1;
                } else {
                    self.queue_resyncs([&key]);
                }
            }
        };
        list(self.api(), None, |params| requests.list_metadata(params), visit).await?;
        tracing::info!(namespace, unchanged, "listed the ConfigMaps for a resync");
        Ok(())
    }

    /// Whether a reconcile on this version of its ConfigMap would do nothing. If so, notes what it would have noted.
    fn confirm(&self, key: &Key, version: &str) -> bool {
        let State { store, queue, .. } = &mut *self.state.borrow_mut();
        let Some(entry) = store.get_mut(key).filter(|_| !queue.has(key)) else { return false };
        let Ok(resource) = Resource::decode(key.clone(), entry.stored.clone()) else { return false };
        let is_seen = entry.config_map_version.as_deref() == Some(version) || resource.was_ready_on(version);
        if !(is_seen && resource.is_at_rest()) {
            return false;
        }
        self.metrics
            .reason_changed(std::mem::replace(&mut entry.reason, resource.reason()), resource.reason());
        entry.config_map_version.get_or_insert_with(|| version.into());
        true
    }

    fn queue_resyncs<'a>(&self, keys: impl IntoIterator<Item = &'a Key>) {
        let (State { store, foreign, queue, .. }, now) = (&mut *self.state.borrow_mut(), Instant::now());
        for key in keys {
            let is_held = || foreign.contains(key) && self.reconciler.strategy.holds(key);
            if let Some(lane) =
                store.get(key).map(|entry| entry.lane).or_else(|| is_held().then_some(Lane::Local))
            {
                queue.push(key, Cause::Resync, lane, now);
            }
        }
        self.wake.notify_one();
    }
}
