//! One reconcile of one resource. It is the same for both operators, and never asks which it is in.

mod events;
mod heirs;
mod warnings;

use std::collections::HashSet;

use tcaplus_api::{DeletionPolicy, Reason, TcaplusStatus};
use tcaplus_runtime::{
    api_server::{ApiError, ApiServer},
    key::Key,
    offload::Offload,
    queue::Account,
};
use tcaplus_sync::{Guard, MOST_TABLES, Pause, Report, Requeue, describe_version, message, status};

use crate::{
    cloud::{Cloud, Tables, secrets},
    conditions,
    resource::Resource,
    source::Source,
    strategy::{Freshness, Loaded, Strategy},
    waves::Waves,
};

pub(crate) struct Outcome {
    pub requeue: Requeue,
    /// The resourceVersion of the ConfigMap that the reconcile went by.
    pub config_map_version: Option<String>,
}

impl Outcome {
    pub fn only(requeue: Requeue) -> Self {
        Self { requeue, config_map_version: None }
    }
}

pub(crate) struct Reconciler<S> {
    pub strategy: S,
    pub api: ApiServer,
    pub waves: Waves,
    /// Those that are served. Empty for all.
    namespaces: Vec<String>,
    cloud: Cloud,
    offload: Offload,
    events: events::Events,
}

impl<S: Strategy> Reconciler<S> {
    pub fn new(strategy: S, api: ApiServer, cloud: Cloud, namespaces: Vec<String>) -> Self {
        Self {
            strategy,
            api,
            waves: Waves::default(),
            namespaces,
            cloud,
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
        self.cloud.memories.meet(resource);
        let (before, last_version) = (headline(&resource.status), resource.status.history.first().cloned());
        let mut outcome = if resource.stored.deleting {
            self.finalize(resource).await.map(Outcome::only)
        } else {
            self.sync(resource, freshness, check_drift).await
        };
        self.waves.reconciled(resource);
        self.follow_up_repair(resource, outcome.as_mut().ok());
        if let Some(fields) = outcome.as_ref().err().and_then(ApiError::unknown_fields) {
            return self.report_outdated_crd(resource, fields).await;
        }
        let outcome = outcome?;
        let applied =
            resource.status.history.first().filter(|version| Some(*version) != last_version.as_ref());
        let applied = applied.filter(|it| it.changes.change_count > 0 || !resource.status.tables.is_empty());
        if let Some(change) = applied.map(describe_version) {
            tracing::info!(resource = %resource.key, change, "applied");
            self.events.announce(resource, Some(change));
        } else if headline(&resource.status) != before {
            self.events.announce(resource, None);
        }
        Ok(outcome)
    }

    pub async fn publish_events(&self, reconciles_wait: impl Fn() -> bool) {
        self.events.publish(&self.api, S::NAME, reconciles_wait).await;
    }

    pub async fn with_changed_secret(&self, resources: Vec<Key>) -> HashSet<Key> {
        secrets::changed(&self.api, &self.cloud.memories, resources).await
    }

    pub fn account(&self, resource: &Key) -> Option<Account> {
        self.cloud.memories.account(resource)
    }

    pub fn forget(&self, resource: &Key) {
        self.cloud.memories.forget(resource);
        self.waves.forget(resource);
    }

    async fn sync(
        &self,
        resource: &mut Resource,
        freshness: Freshness<'_>,
        check_drift: bool,
    ) -> Result<Outcome, ApiError> {
        if !resource.spec.is_suspended() {
            resource.set_finalizer(&self.api, recycles(resource)).await?;
        }
        let (source, config_map_version) = match self.strategy.load(&self.api, resource, freshness).await? {
            Loaded::Files { source, version } => (source, Some(version)),
            Loaded::Unwritten(source) => (source, None),
            Loaded::Unavailable { reason, message, retry } => {
                let requeue = if retry { Requeue::Backoff } else { Requeue::No };
                let report = Report::new(self.next_status(resource, None), reason, message).then(requeue);
                return self.write(resource, report).await.map(Outcome::only);
            }
        };
        if !source.is_compiled() && self.offload.is_crowded(source.size()) {
            return Ok(Outcome::only(Requeue::Poll));
        }

        let applied = async {
            let mut report = self.apply(resource, &source, check_drift).await?;
            if config_map_version.is_none() && report.reason.is_ready() {
                report = Report::paused(report.status, &Pause::Suspended);
            }
            self.write(resource, report).await
        };
        let requeue = match applied.await {
            Err(error) if error.is_too_large() => self.report_too_large(resource, &source).await?,
            written => written?,
        };
        Ok(Outcome { requeue, config_map_version })
    }

    /// Checks the pin, compiles, and then guards and applies: in the database, or else in status alone.
    async fn apply(
        &self,
        resource: &mut Resource,
        source: &Source,
        check_drift: bool,
    ) -> Result<Report, ApiError> {
        let mut status = self.next_status(resource, Some(source));
        if let Some(pin) = resource.spec.pin().filter(|pin| pin != source.digest()) {
            let (pin, digest) = (message::fit(&pin, 128), source.digest());
            let message =
                format!("spec.checksum pins {pin}, and the files have {digest}. Update one of the two.");
            return Ok(Report::new(status, Reason::ChecksumMismatch, message));
        }
        let compiled = match source.compile(&self.offload).await {
            Ok(compiled) => compiled.clone(),
            Err(errors) => return Ok(Report::new(status, Reason::InvalidSchema, errors)),
        };
        if resource.spec.target.is_none() {
            let (guard, pause) = (Guard::of(&resource.spec), self.pause(resource, source, &status).await?);
            let bytes = source.size().max(status.schema.as_ref().map_or(0, String::len));
            let accept = move || {
                tcaplus_sync::accept(status, &compiled, &guard, pause.as_ref(), jiff::Timestamp::now())
            };
            return Ok(self.offload.run(bytes, accept).await);
        }

        let tables = compiled.schema.tables().len();
        if tables > MOST_TABLES {
            let message = format!(
                "The files declare {tables} tables, and a resource with a target may have {MOST_TABLES}. Split them."
            );
            return Ok(Report::new(status, Reason::InvalidSchema, message));
        }
        if let Some(ready) = resource.status.ready().filter(|ready| ready.reason == Reason::Applied.as_str())
            && !(check_drift || status.leftover_files || resource.differs_from_status(Some(source.digest())))
        {
            status.plan.clone_from(&resource.status.plan);
            return Ok(Report::new(status, Reason::Applied, &ready.message));
        }
        status::start_on_target(&mut status);
        let pause = self.pause(resource, source, &status).await?;
        self.tables(resource, status, source.size()).sync(Some(compiled), pause).await
    }

    async fn pause(
        &self,
        resource: &Resource,
        source: &Source,
        status: &TcaplusStatus,
    ) -> Result<Option<Pause>, ApiError> {
        if resource.spec.is_suspended() {
            return Ok(Some(Pause::Suspended));
        }
        Ok(self.waves.wait(resource, source.digest(), status).await?.map(Pause::Wave))
    }

    /// A deleted resource's ConfigMap is left to the garbage collector, and its tables stay unless it recycles.
    async fn finalize(&self, resource: &mut Resource) -> Result<Requeue, ApiError> {
        let status = self.cloud.memories.status(resource);
        if resource.has_finalizer() && recycles(resource) && !resource.stored.orphaning {
            let kept = status.tables.iter().filter(|table| table.id.is_some() && table.owned != Some(true));
            let kept = message::list(kept.map(|table| &table.name));
            if !kept.is_empty() {
                tracing::warn!(resource = %resource.key, tables = kept, "not recycling tables that it never owned");
            }
            if status::may_have_tables(&status)
                && !heirs::exist(&self.api, &self.namespaces, resource).await?
            {
                let pause = resource.spec.is_suspended().then_some(Pause::Suspended);
                let report = self.tables(resource, status, 0).sync(None, pause).await?;
                if report.reason != Reason::Applied {
                    return self.write(resource, report.delaying_deletion()).await;
                }
            }
        }
        resource.set_finalizer(&self.api, false).await?;
        Ok(Requeue::No)
    }

    /// etcd limits the size of the whole object, so what is in force stays, and only the conditions change.
    async fn report_too_large(&self, resource: &mut Resource, source: &Source) -> Result<Requeue, ApiError> {
        let message = format!(
            "The resource would be too large for etcd with the status of these files: its spec alone is stored as \
             {} KiB, where each '<', '>' and '&' takes six bytes. Split the tables among several resources, or move \
             the files to a ConfigMap and use configMapRef.",
            resource.stored.spec_bytes() >> 10
        );
        let mut report =
            Report::new(self.next_status(resource, Some(source)), Reason::InvalidSchema, message);
        match self.write(resource, report.clone()).await {
            // Without a target the list of tables is only for show, and can make room.
            Err(error) if error.is_too_large() && resource.spec.target.is_none() => {
                report.status.tables.clear()
            }
            written => return written,
        }
        self.write(resource, report).await
    }

    /// What is in force stays in force, unless a later step says otherwise.
    fn next_status(&self, resource: &Resource, source: Option<&Source>) -> TcaplusStatus {
        let status = self.cloud.memories.status(resource);
        let config_map = resource.spec.config_map_name().map(Into::into);
        let source_digest = source.map(|source| source.digest().into()).or(status.source_digest);
        TcaplusStatus { config_map, source_digest, ..status }
    }

    async fn write(&self, resource: &mut Resource, report: Report) -> Result<Requeue, ApiError> {
        let requeue = report.requeue;
        let status = conditions::status(report, resource, jiff::Timestamp::now());
        if status::differs(&resource.status, &status) {
            resource.write_status(&self.api, status).await?;
            self.cloud.memories.saved(resource);
        }
        Ok(requeue)
    }

    fn tables<'a>(
        &'a self,
        resource: &'a mut Resource,
        status: TcaplusStatus,
        source_bytes: usize,
    ) -> Tables<'a> {
        Tables { cloud: &self.cloud, api: &self.api, offload: &self.offload, resource, status, source_bytes }
    }
}

fn recycles(resource: &Resource) -> bool {
    resource.spec.target.as_ref().is_some_and(|target| target.deletion_policy == DeletionPolicy::Recycle)
}

/// What has to change for an event to be worth it: the reason, or the cause of a stall.
fn headline(status: &TcaplusStatus) -> Option<(String, Option<String>)> {
    let stall = status.condition("Stalled").map(|stalled| stalled.message.clone());
    status.ready().map(|ready| (ready.reason.clone(), stall))
}
