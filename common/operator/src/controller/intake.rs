//! From an event to the queue: update the store, tell the strategy, then filter.

use std::{rc::Rc, time::Instant};

use tcaplus_api::{Target, Tcaplus};
use tcaplus_runtime::{
    api_server::wire::Object,
    event::{EventType, Watch},
    filter::Event,
    key::Key,
    queue::{Account, Cause, Lane},
};

use super::{Bookkeeping, Controller};
use crate::{
    resource::{Stored, decode_spec},
    strategy::{ConfigMapEvent, Strategy},
};

/// An event that concerns one resource, not yet filtered.
pub(super) struct Notice {
    watch: Watch,
    change: EventType,
    object: Key,
    version: Rc<str>,
    /// For an event on the resource itself: the version that it replaced in the store.
    replaced: Option<Rc<str>>,
}

impl Notice {
    /// Whether it reports one of the writes that took the resource through `versions`.
    pub fn is_echo_of(&self, versions: &[Rc<str>]) -> bool {
        self.watch == Watch::Resources
            && versions.get(1..).is_some_and(|written| written.contains(&self.version))
    }
}

impl<S: Strategy> Controller<S> {
    pub(super) fn on_resource(&self, change: EventType, object: &Object<'_>) {
        let key = object.metadata.key();
        if change == EventType::Deleted {
            self.on_resource_gone(&key);
        } else if !self.state.borrow_mut().store.take_echo(&key, &object.metadata.resource_version)
            && let Some(notice) = self.store(&key, change, object)
        {
            self.notify(&mut self.state.borrow_mut(), &key, notice);
        }
    }

    pub(super) fn on_listed_resource(&self, object: &Object<'_>, resync_follows: bool) {
        let key = object.metadata.key();
        let Some(notice) = self.store(&key, EventType::Added, object) else { return };
        let state = &mut *self.state.borrow_mut();
        // Edits made while no operator ran go ahead of the first resync. The rest is left to it.
        if !(resync_follows && state.store.get(&key).is_some_and(|entry| entry.stored.is_observed())) {
            self.notify(state, &key, notice);
        }
    }

    pub(super) fn on_resource_gone(&self, key: &Key) {
        let state = &mut *self.state.borrow_mut();
        state.foreign.remove(key);
        self.drop_resource(state, key);
        self.reconciler.strategy.on_resource(key, None);
    }

    pub(super) fn on_config_map(&self, change: EventType, object: &Object<'_>) {
        let config_map = object.metadata.key();
        let state = &mut *self.state.borrow_mut();
        for key in self.concerned(&config_map, object) {
            let version = object.metadata.resource_version.as_ref().into();
            let notice = Notice {
                watch: Watch::ConfigMaps,
                change,
                object: config_map.clone(),
                version,
                replaced: None,
            };
            self.notify(state, &key, notice);
        }
    }

    /// Only the strategy needs to hear of it: the resync that follows reaches the resources.
    pub(super) fn on_recalled_config_map(&self, object: &Object<'_>) {
        self.concerned(&object.metadata.key(), object);
    }

    pub(super) fn wake(&self, key: &Key, cause: Cause) {
        let Bookkeeping { store, queue, .. } = &mut *self.state.borrow_mut();
        if let Some(entry) = store.get(key) {
            queue.push(key, cause, entry.lane, Instant::now());
            self.wake.notify_one();
        }
    }

    /// Reconciles each of the covered resources, behind any change.
    pub(super) fn resync(&self, covered: impl Fn(&Key) -> bool) {
        let (Bookkeeping { store, foreign, queue, .. }, now) =
            (&mut *self.state.borrow_mut(), Instant::now());
        let served = store.iter().map(|(key, entry)| (key, entry.lane));
        let held = foreign.iter().filter(|key| self.reconciler.strategy.holds(key));
        for (key, lane) in served.chain(held.map(|key| (key, Lane::Local))).filter(|(key, _)| covered(key)) {
            queue.push(key, Cause::Resync, lane, now);
        }
        self.wake.notify_one();
    }

    /// The served ones come first, by name.
    pub(super) fn known(&self, covered: impl Fn(&Key) -> bool) -> Vec<Key> {
        let state = self.state.borrow();
        state
            .store
            .iter()
            .map(|(key, _)| key)
            .chain(&state.foreign)
            .filter(|key| covered(key))
            .cloned()
            .collect()
    }

    /// Queues a reconcile if the filters agree. During a reconcile that cannot be judged yet: the event may be about a
    /// version which that reconcile is just reading or writing.
    pub(super) fn notify(&self, state: &mut Bookkeeping, key: &Key, notice: Notice) {
        if state.queue.is_running(key) {
            let deferred = state.deferred.entry(key.clone()).or_default();
            if notice.watch == Watch::ConfigMaps {
                deferred.retain(|earlier| (earlier.watch, &earlier.object) != (notice.watch, &notice.object));
            }
            return deferred.push(notice);
        }
        let entry = state.store.get(key);
        let (cause, known_version) = match notice.watch {
            Watch::Resources => (Cause::ResourceChanged, notice.replaced.as_deref()),
            Watch::Pods => (Cause::ServersChanged, None),
            Watch::ConfigMaps => {
                (Cause::ConfigMapChanged, entry.and_then(|entry| entry.config_map_version.as_deref()))
            }
        };
        let Notice { watch, change, object, version, .. } = &notice;
        let event = Event { watch: *watch, change: *change, object, version, known_version };
        if (entry.is_some() || self.reconciler.strategy.holds(key)) && self.filters.pass(&event) {
            state.queue.push(key, cause, entry.map_or(Lane::Local, |entry| entry.lane), Instant::now());
            self.wake.notify_one();
        }
    }

    fn concerned(&self, config_map: &Key, object: &Object<'_>) -> Vec<Key> {
        let controller = object.metadata.controller::<Tcaplus>();
        self.reconciler.strategy.on_config_map(&ConfigMapEvent { config_map, controller })
    }

    fn store(&self, key: &Key, change: EventType, object: &Object<'_>) -> Option<Notice> {
        let spec = match decode_spec(object.spec) {
            Ok(spec) => spec,
            Err(error) => {
                super::report_undecodable(key, &error);
                self.on_resource_gone(key);
                return None;
            }
        };
        self.reconciler.strategy.on_resource(key, Some(&spec));

        let state = &mut *self.state.borrow_mut();
        let replaced = if S::serves(&spec) {
            state.foreign.remove(key);
            self.reconciler.pods.on_resource(key, spec.servers.as_ref().map(|servers| &servers.selector));
            // Until the account is known, where it will come from stands for it.
            let presumed = |target: &Target| Account::of((key.namespace(), target.secret_name()));
            let account = |target| self.reconciler.account(key).unwrap_or_else(|| presumed(target));
            let lane = spec.target.as_ref().map(account).map_or(Lane::Local, Lane::Cloud);
            state.store.put(key, Stored::new(object), lane)
        } else {
            if state.foreign.insert(key.clone()) {
                self.drop_resource(state, key);
            }
            None
        };
        let version = object.metadata.resource_version.as_ref().into();
        Some(Notice { watch: Watch::Resources, change, object: key.clone(), version, replaced })
    }

    fn drop_resource(&self, state: &mut Bookkeeping, key: &Key) {
        if let Some(entry) = state.store.remove(key) {
            self.metrics.reason_changed(entry.reason, None);
            self.metrics.set_wait(key, None);
        }
        state.queue.forget(key);
        state.deferred.remove(key);
        self.reconciler.forget(key);
    }
}
