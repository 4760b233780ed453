//! Joins the watches to the reconciler: events fill the store and the queue, and the queue starts reconciles.

mod feeds;
mod intake;
mod store;

use std::{
    cell::RefCell,
    collections::{HashMap, HashSet},
    panic::AssertUnwindSafe,
    pin::pin,
    rc::Rc,
    time::{Duration, Instant},
};

use futures::{FutureExt, future::join_all};
use jiff::Timestamp;
use tcaplus_api::Reason;
use tcaplus_planner::Requeue;
use tcaplus_runtime::{
    api_server::{ApiError, ApiServer},
    filter::Filters,
    key::Key,
    queue::{Cause, Lane, Next, Queue, Ticket},
    watch::{Feed, Restores, follow},
};
use tokio::{
    sync::Notify,
    task::{JoinError, JoinSet},
    time::{sleep, sleep_until},
};

use feeds::{ConfigMapFeed, ResourceFeed, Scope};

use crate::{
    metrics::{Metrics, ReconcileResult},
    pods::PodFeed,
    reconcile::{Outcome, Reconciler},
    resource::{Resource, Undecodable, stranded_advice},
    strategy::{Freshness, Strategy},
    waves::PeerFeed,
};

/// How often the Secrets of refused resources are looked at. Their own backoff grows to minutes.
const SECRET_PERIOD: Duration = Duration::from_secs(15);

pub(crate) struct Settings {
    /// Empty for all.
    pub namespaces: Vec<String>,
    pub selector: Option<String>,
    pub concurrency: usize,
    pub resync: Option<Duration>,
    pub watch_timeout: Duration,
}

struct Bookkeeping {
    store: store::Store,
    /// The other operator's resources: names only, so that a relist can tell the strategy which have gone.
    foreign: HashSet<Key>,
    queue: Queue,
    /// Events that arrived during their resource's reconcile.
    deferred: HashMap<Key, Vec<intake::Notice>>,
}

pub(crate) struct Controller<S> {
    reconciler: Reconciler<S>,
    filters: Filters,
    metrics: Rc<Metrics>,
    scopes: Vec<Scope>,
    resync: Option<Duration>,
    watch_timeout: Duration,
    state: RefCell<Bookkeeping>,
    wake: Notify,
    restores: Restores,
}

impl<S: Strategy> Controller<S> {
    pub fn new(
        reconciler: Reconciler<S>,
        filters: Filters,
        metrics: Rc<Metrics>,
        settings: Settings,
    ) -> Rc<Self> {
        let Settings { namespaces, selector, concurrency, resync, watch_timeout } = settings;
        let all = namespaces.is_empty().then_some(None);
        let scopes = namespaces
            .into_iter()
            .map(Some)
            .chain(all)
            .map(|one| Scope::new(one, selector.clone()))
            .collect();
        let state = RefCell::new(Bookkeeping {
            store: store::Store::default(),
            foreign: HashSet::new(),
            queue: Queue::new(concurrency),
            deferred: HashMap::new(),
        });
        Rc::new(Self {
            reconciler,
            filters,
            metrics,
            scopes,
            resync,
            watch_timeout,
            state,
            wake: Notify::new(),
            restores: Restores::default(),
        })
    }

    /// Returns once every watch has a resourceVersion and its first resync is queued, or its namespace is refused.
    pub async fn synced(&self) {
        join_all(self.scopes.iter().map(|scope| scope.settled.wait())).await;
    }

    /// Watches and reconciles until `stop`, then lets the running reconciles finish.
    ///
    /// It fails if a background task panics: an operator that has lost a watch would go stale in silence.
    pub async fn run(self: &Rc<Self>, stop: impl Future<Output = ()>) -> Result<(), JoinError> {
        let mut background = self.spawn_background();
        let mut reconciles = JoinSet::new();
        let mut stop = pin!(stop);
        loop {
            let next_retry = {
                let queue = &mut self.state.borrow_mut().queue;
                // While the API server asks for a pause, edits of one resource merge in the queue.
                let pause = self.api().throttle().paused_until().map(Into::into);
                while pause.is_none()
                    && let Some((key, ticket)) = queue.pop(Instant::now())
                {
                    reconciles.spawn_local(self.clone().reconcile(key, ticket));
                }
                self.metrics.set_load(queue.depth(), reconciles.len());
                pause.or(queue.next_retry())
            };
            tokio::select! {
                biased;
                () = &mut stop => break,
                Some(ended) = background.join_next() => ended?,
                () = self.wake.notified() => {}
                Some(ended) = reconciles.join_next() => ended.expect("a reconcile catches its own panics"),
                Some(()) = async { sleep_until(next_retry?.into()).map(Some).await } => {}
            }
        }
        reconciles.join_all().await;
        Ok(())
    }

    pub fn api(&self) -> &ApiServer {
        &self.reconciler.api
    }

    fn spawn_background(self: &Rc<Self>) -> JoinSet<()> {
        let mut tasks = JoinSet::new();
        for scope in 0..self.scopes.len() {
            let this = self.clone();
            tasks.spawn_local(async move { this.follow(ResourceFeed(&this, &this.scopes[scope])).await });
            let this = self.clone();
            tasks.spawn_local(async move { this.follow(ConfigMapFeed(&this, &this.scopes[scope])).await });
        }
        let this = self.clone();
        tasks.spawn_local(async move {
            let follow = async |feed: PeerFeed<'_>| this.follow(feed).await;
            this.reconciler
                .waves
                .run(this.api(), &this.metrics, follow, |key| this.wake(key, Cause::WaveChanged))
                .await
        });
        let this = self.clone();
        tasks.spawn_local(async move {
            let follow = async |feed: PodFeed<'_>| this.follow(feed).await;
            this.reconciler.pods.run(this.api(), follow, |key, cause| this.wake(key, cause)).await
        });
        let this = self.clone();
        tasks.spawn_local(async move {
            this.reconciler.publish_events(|| this.state.borrow().queue.depth() > 0).await
        });
        tasks.spawn_local(self.clone().retry_with_repaired_secrets());
        if let Some(period) = self.resync {
            let this = self.clone();
            tasks.spawn_local(async move {
                loop {
                    sleep(period.mul_f64(1.0 - fastrand::f64() / 10.0)).await;
                    this.resync(|_| true);
                }
            });
        }
        tasks
    }

    async fn follow(&self, feed: impl Feed) {
        follow(feed, self.api(), self.watch_timeout, &self.metrics.watches, &self.restores).await
    }

    async fn retry_with_repaired_secrets(self: Rc<Self>) {
        loop {
            sleep(SECRET_PERIOD).await;
            let refused = self.state.borrow().store.with_reason(Reason::CloudRejected);
            let repaired = self.reconciler.with_changed_secret(refused).await;
            if !repaired.is_empty() {
                self.resync(|key| repaired.contains(key));
            }
        }
    }

    async fn reconcile(self: Rc<Self>, key: Key, ticket: Ticket) {
        let started = Instant::now();
        let found =
            self.state.borrow().store.get(&key).map(|e| (e.stored.clone(), e.config_map_version.clone()));
        let (stored, last_version) = found.unzip();
        let mut resource = match stored.map(|stored| Resource::decode(key.clone(), stored)).transpose() {
            Ok(resource) => resource,
            Err(error) => {
                report_undecodable(&key, &error);
                return self.finish(&key, None, Next::Rest, None);
            }
        };

        let freshness = Freshness {
            asked_at: ticket.asked_at,
            last_version: last_version.as_ref().and_then(Option::as_deref),
        };
        let work = async {
            match &mut resource {
                Some(resource) => self.reconciler.reconcile(resource, freshness, ticket.check_drift).await,
                None => self
                    .reconciler
                    .strategy
                    .release(self.api(), &key)
                    .await
                    .map(|()| Outcome { requeue: Requeue::No, config_map_version: None }),
            }
        };
        let result = AssertUnwindSafe(work).catch_unwind().await.ok();

        let (kind, next) = log(&key, ticket.cause, resource.as_ref(), result.as_ref());
        self.metrics.reconcile_ended(kind, started.elapsed());
        self.finish(&key, resource, next, result.and_then(|result| result.ok()?.config_map_version));
    }

    fn finish(&self, key: &Key, resource: Option<Resource>, next: Next, config_map_version: Option<String>) {
        let state = &mut *self.state.borrow_mut();
        let mut deferred = state.deferred.remove(key).unwrap_or_default();
        if let (Some(resource), Some(entry)) = (resource, state.store.get_mut(key)) {
            deferred.retain(|notice| !notice.is_echo_of(&resource.versions));
            let reason = resource.reason();
            self.metrics.reason_changed(std::mem::replace(&mut entry.reason, reason), reason);
            self.metrics.set_wait(key, resource.status().waiting.as_ref());
            if entry.stored.uid == resource.stored.uid {
                entry.lane = self.reconciler.account(key).map_or(entry.lane, Lane::Cloud);
                entry.config_map_version = config_map_version.map(Into::into);
                entry.write_through(resource.stored, &resource.versions);
            }
        }
        if state.store.get(key).is_none() {
            // It went during this reconcile, which may have remembered something since.
            self.reconciler.forget(key);
        }
        state.queue.finish(key, next, Instant::now());
        for notice in deferred {
            self.notify(state, key, notice);
        }
    }
}

/// Writes the reconcile's one log line. `result` is `None` after a panic.
fn log(
    key: &Key,
    cause: Cause,
    resource: Option<&Resource>,
    result: Option<&Result<Outcome, ApiError>>,
) -> (ReconcileResult, Next) {
    let (name, cause) = (key, cause.as_str());
    match result {
        Some(Ok(outcome)) => {
            let ready = resource.and_then(Resource::reason).map_or("-", |reason| reason.as_str());
            tracing::info!(resource = %name, cause, ready = %ready, "reconciled");
            let next = match outcome.requeue {
                Requeue::No => Next::Rest,
                Requeue::Poll => Next::Poll,
                Requeue::Backoff => Next::AfterRefusal,
                Requeue::At(time) => {
                    Next::After(Timestamp::now().duration_until(time).try_into().unwrap_or_default())
                }
            };
            (ReconcileResult::Ok, next)
        }
        Some(Err(error)) if error.is_conflict() || error.is_not_found() => {
            tracing::info!(resource = %name, cause, "overtaken by another write; will run again");
            (ReconcileResult::Conflict, Next::AfterError)
        }
        Some(Err(error)) if error.code() == Some(403) && resource.is_some_and(|it| it.stored.deleting) => {
            let advice = stranded_advice(key.namespace(), Some(key.name()));
            tracing::warn!(resource = %name, cause, error = error.to_string(), "cannot finish a deletion; will retry. {advice}");
            (ReconcileResult::Error, Next::AfterError)
        }
        Some(Err(error)) => {
            tracing::warn!(resource = %name, cause, error = error.to_string(), "reconcile failed; will retry");
            (ReconcileResult::Error, Next::AfterError)
        }
        None => {
            tracing::error!(resource = %name, cause, "reconcile panicked; will retry");
            (ReconcileResult::Error, Next::AfterRefusal)
        }
    }
}

fn report_undecodable(key: &Key, error: &Undecodable) {
    tracing::warn!(resource = %key, error = error.to_string(), "cannot read this resource; skipping it until it is corrected");
}
