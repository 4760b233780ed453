//! Runs the [steps](crate::steps) of a reconcile against Kubernetes, and announces what came of them.

mod events;

use std::{collections::HashSet, rc::Rc};

use jiff::Timestamp;
use kube::{api::ListParams, core::ObjectList};
use tcaplus_api::{LabelSelector, Reason, Tcaplus, TcaplusStatus};
use tcaplus_planner::{Desired, OldPods, PodsUnknown, Proposal, Requeue, Turn, describe_version};
use tcaplus_runtime::{
    api_server::{ApiError, ApiServer},
    key::Key,
    offload::Offload,
    queue::Account,
};

use crate::{
    cloud::{Cloud, TableGroup, secrets},
    pods::PodIndex,
    resource::{Resource, resources},
    source::SourcesInUse,
    steps::{self, Cluster, Failure, Lookup, Memory},
    strategy::{Freshness, Loaded, Strategy},
    waves::Waves,
};

pub(crate) struct Outcome {
    pub requeue: Requeue,
    /// The resourceVersion of the ConfigMap that the reconcile went by.
    pub config_map_version: Option<String>,
}

pub(crate) struct Reconciler<S> {
    pub strategy: S,
    pub api: ApiServer,
    pub waves: Waves,
    pub pods: Rc<PodIndex>,
    cloud: Cloud,
    sources: SourcesInUse,
    offload: Offload,
    events: events::Events,
}

impl<S: Strategy> Reconciler<S> {
    pub fn new(strategy: S, api: ApiServer, cloud: Cloud) -> Self {
        let pods = Rc::new(PodIndex::default());
        Self {
            strategy,
            api,
            waves: Waves::new(pods.clone()),
            pods,
            cloud,
            sources: SourcesInUse::default(),
            offload: Offload::default(),
            events: events::Events::new(),
        }
    }

    /// `check_drift` makes it look at the database even if spec and files are unchanged.
    pub async fn reconcile(
        &self,
        resource: &mut Resource,
        freshness: Freshness<'_>,
        check_drift: bool,
    ) -> Result<Outcome, ApiError> {
        let (before, last_version) =
            (headline(resource.status()), resource.status().history.first().cloned());
        let was_applied = resource.status().applied_digest.clone();
        let mut turn = Kubernetes { reconciler: self, resource, freshness, config_map_version: None };
        let requeue = steps::reconcile(&mut turn, check_drift).await;
        let config_map_version = turn.config_map_version;
        self.waves.reconciled(resource);
        let is_unrepaired = self.warn_of_repair(resource);
        let requeue = match requeue? {
            Requeue::No if is_unrepaired => Requeue::Backoff,
            requeue => requeue,
        };

        let status = resource.status();
        let applied = status.history.first().filter(|version| Some(*version) != last_version.as_ref());
        let is_news = status.applied_digest != was_applied && !status.tables.is_empty();
        if let Some(change) =
            applied.filter(|it| it.changes.change_count > 0 || is_news).map(describe_version)
        {
            tracing::info!(resource = %resource.key, change, "applied");
            self.events.announce(resource, Some(change));
        } else if headline(status) != before {
            self.events.announce(resource, None);
        }
        Ok(Outcome { requeue, config_map_version })
    }

    pub async fn publish_events(&self, reconciles_wait: impl Fn() -> bool) {
        self.events.publish(&self.api, S::NAME, reconciles_wait).await;
    }

    pub async fn with_changed_secret(&self, resources: Vec<Key>) -> HashSet<Key> {
        secrets::changed(&self.api, &self.cloud.sessions, resources).await
    }

    pub fn account(&self, resource: &Key) -> Option<Account> {
        self.cloud.sessions.account(resource)
    }

    pub fn forget(&self, resource: &Key) {
        self.cloud.sessions.forget(resource);
        self.waves.forget(resource);
        self.pods.on_resource(resource, None);
    }

    /// Returns whether the strategy has put off a repair.
    fn warn_of_repair(&self, resource: &Resource) -> bool {
        let Some(unrepaired) = self.strategy.take_unrepaired(&resource.key) else { return false };
        if unrepaired.is_news {
            tracing::warn!(resource = %resource.key, warning = unrepaired.message, "repairs are being undone");
            self.events.warn(resource, Reason::ConfigMapConflict.as_str(), &unrepaired.message);
        }
        true
    }
}

/// What has to change for an event to be worth it: the reason, or the cause of a stall.
fn headline(status: &TcaplusStatus) -> Option<(String, Option<String>)> {
    let stall = status.condition("Stalled").map(|stalled| stalled.message.clone());
    status.ready().map(|ready| (ready.reason.clone(), stall))
}

/// The cluster, during one reconcile.
struct Kubernetes<'a, 'r, S> {
    reconciler: &'a Reconciler<S>,
    resource: &'r mut Resource,
    freshness: Freshness<'a>,
    config_map_version: Option<String>,
}

impl<'a, S: Strategy> Cluster for Kubernetes<'a, '_, S> {
    type Service = TableGroup<'a>;

    fn resource(&self) -> &Tcaplus {
        self.resource
    }

    fn memory(&self) -> Rc<Memory> {
        self.reconciler.cloud.sessions.of(self.resource).memory.clone()
    }

    fn offload(&self) -> &Offload {
        &self.reconciler.offload
    }

    fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    async fn load(&mut self) -> Result<Loaded, ApiError> {
        let mut loaded =
            self.reconciler.strategy.load(&self.reconciler.api, self.resource, self.freshness).await?;
        if let Loaded::Files { source, version } = &mut loaded {
            *source = self.reconciler.sources.share(source.clone());
            self.config_map_version = Some(version.clone());
        }
        Ok(loaded)
    }

    async fn set_finalizer(&mut self, wanted: bool) -> Result<(), ApiError> {
        self.resource.set_finalizer(&self.reconciler.api, wanted).await
    }

    async fn write_status(&mut self, status: TcaplusStatus) -> Result<(), ApiError> {
        self.resource.write_status(&self.reconciler.api, status).await
    }

    fn warn_of_tables(&self, message: &str) {
        tracing::warn!(resource = %self.resource.key, warning = message, "deleted, and tables stay live");
        self.reconciler.events.warn(self.resource, "TablesRetained", message);
    }

    async fn turn(&self, proposal: Proposal) -> Result<Turn, ApiError> {
        self.reconciler.waves.turn(&self.reconciler.api, self.resource, proposal).await
    }

    async fn old_pods(
        &self,
        selector: &LabelSelector,
        digest: Option<&str>,
    ) -> Result<Result<OldPods, PodsUnknown>, ApiError> {
        self.reconciler.pods.old(&self.reconciler.api, (&self.resource.key, selector), digest).await
    }

    /// Asks the API server, since it may be the other operator's or another shard's. A list needs no further right.
    async fn look_up(&self, resource: &str) -> Result<Lookup, ApiError> {
        let Some((namespace, name)) = resource.split_once('/') else { return Ok(Lookup::Forbidden) };
        let request =
            resources(Some(namespace)).list(&ListParams::default().fields(&format!("metadata.name={name}")));
        match self.reconciler.api.call::<ObjectList<Tcaplus>>(request).await {
            Err(error) if error.code() == Some(403) => Ok(Lookup::Forbidden),
            found => Ok(found?
                .items
                .pop()
                .map_or(Lookup::Gone, |it| Lookup::Exists(it.spec.target.and_then(|it| it.adopt_from)))),
        }
    }

    async fn connect(&self, desired: &Desired) -> Result<TableGroup<'a>, Failure> {
        let Reconciler { cloud, api, offload, .. } = self.reconciler;
        cloud.connect((api, offload), self.resource, desired.target(), self.freshness.asked_at).await
    }
}
