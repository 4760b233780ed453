//! The I/O around [`tcaplus_sync::decide`]: observe, decide, record, send.
//!
//! A reconcile never waits for the service's tasks. It records them in status and asks to be requeued, so a
//! restart or a new leader carries on from the same place.

mod credentials;
mod failure;
mod identity;
mod memory;
mod observe;
mod prune;
mod schemas;
pub(crate) mod secrets;
mod send;
mod table_group;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use jiff::Timestamp;
use tcaplus_api::{Reason, TcaplusStatus};
use tcaplus_runtime::{
    api_server::{ApiError, ApiServer},
    key::Key,
    offload::Offload,
    queue::Account,
};
use tcaplus_schema::Compiled;
use tcaplus_sync::{Decision, Desired, Guard, Owner, Pause, Reply, Report, decide, short_hash, status};
use tcaplus_tencent::{Group, Location, Tencent};

pub(crate) use self::identity::OwnIdentity;
use self::{
    failure::Failure,
    memory::Memories,
    observe::{Observer, Sight},
    prune::Pruner,
    schemas::Library,
};
use crate::{conditions, resource::Resource};

/// What all resources with a target share.
pub(crate) struct Cloud {
    tencent: Tencent,
    own_identity: Option<OwnIdentity>,
    /// How long a write whose reply never came gets to show itself.
    patience: Duration,
    started: Instant,
    library: Library,
    pub memories: Memories,
}

impl Cloud {
    pub fn new(tencent: Tencent, own_identity: Option<OwnIdentity>, patience: Duration) -> Self {
        Self {
            tencent,
            own_identity,
            patience,
            started: Instant::now(),
            library: Library::default(),
            memories: Memories::default(),
        }
    }
}

/// The tables of one resource, during one reconcile.
pub(crate) struct Tables<'a> {
    pub cloud: &'a Cloud,
    pub api: &'a ApiServer,
    pub offload: &'a Offload,
    pub resource: &'a mut Resource,
    /// The next status so far.
    pub status: TcaplusStatus,
    /// The size of the files, which says whether deciding should leave this thread.
    pub source_bytes: usize,
}

impl Tables<'_> {
    /// Takes the tables one step towards `files`; with none, towards the recycle bin.
    pub async fn sync(
        mut self,
        files: Option<Arc<Compiled>>,
        pause: Option<Pause>,
    ) -> Result<Report, ApiError> {
        let desired = Arc::new(self.desired(files, pause));
        self.steps(&desired).await.or_else(|failure| failure.report(self.status))
    }

    async fn steps(&mut self, desired: &Arc<Desired>) -> Result<Report, Failure> {
        let group = self.connect(desired).await?;
        let memory = self.cloud.memories.of(self.resource);
        memory.account.set(Some(Account::of(group.account())));
        let (mut decision, mut sight) = self.observe_and_decide(&group, desired, false).await?;
        if decision.needs_closer_look() {
            (decision, sight) = self.observe_and_decide(&group, desired, true).await?;
        }
        if !decision.calls().is_empty() {
            memory.uploads.record_replaced(decision.calls(), &sight, &mut self.status);
            self.record(&mut decision, desired).await?;
            self.send(&group, &mut decision, desired, &sight).await?;
        }
        let mut report = decision.report(self.status.clone());
        if let Some(name) = &sight.missing_group {
            report = self.create_empty_group(&group, name, desired, report).await?;
        }
        if decision.may_prune() {
            let (prefix, sight) =
                (desired.owner.file_prefix(), decision.calls().is_empty().then_some(&sight));
            let pruner = Pruner { group: &group, uploads: &memory.uploads, prefix, sight };
            pruner.prune(&mut report, &self.resource.key).await;
        }
        Ok(report)
    }

    async fn observe_and_decide(
        &self,
        group: &Group,
        desired: &Arc<Desired>,
        closely: bool,
    ) -> Result<(Decision, Sight), Failure> {
        let (record, memory) = (status::read(&self.status), self.cloud.memories.of(self.resource));
        let observer =
            Observer { group, desired, record: &record, closely, last_search: &memory.last_search };
        let (mut observed, sight) =
            observer.observe(self.cloud.patience, self.cloud.started.elapsed()).await?;
        memory.uploads.saw(&sight, desired.owner.file_prefix(), &self.status);
        memory.schemas.fill(&observer, (&self.cloud.library, self.offload), &mut observed, &sight).await?;

        let bytes = self.source_bytes.max(self.status.schema.as_ref().map_or(0, String::len));
        let desired = desired.clone();
        Ok((
            self.offload.run(bytes, move || decide(&desired, &record, &observed, Timestamp::now())).await,
            sight,
        ))
    }

    /// Stores the decision. The write is conditional, and made even if it changes nothing, so a reconcile that
    /// went by a stale spec or record stops here.
    async fn record(&mut self, decision: &mut Decision, desired: &Desired) -> Result<(), ApiError> {
        let now = Timestamp::now();
        let mut intent = conditions::status(decision.report(self.status.clone()), self.resource, now);
        if matches!(self.resource.reason(), Some(Reason::CloudRejected | Reason::CloudUnavailable))
            && !desired.edited
        {
            // A mere retry is no news, and must not make Ready flap.
            intent.conditions.clone_from(&self.resource.status.conditions);
        }
        if !status::differs(&self.resource.status, &intent) {
            intent.clone_from(&self.resource.status);
        }
        let written = self.resource.write_status(self.api, intent.clone()).await;
        match &written {
            Ok(()) => self.cloud.memories.saved(self.resource),
            Err(error) if error.is_conflict() => {}
            // It may have been stored all the same, but this process knows that it sent nothing.
            Err(_) => {
                decision.calls().to_vec().iter().for_each(|call| decision.settle(call, Reply::NotSent, now));
                self.remember(&intent, decision);
            }
        }
        written
    }

    async fn send(
        &mut self,
        group: &Group,
        decision: &mut Decision,
        desired: &Desired,
        sight: &Sight,
    ) -> Result<(), Failure> {
        let memory = self.cloud.memories.of(self.resource);
        let sent = send::all(group, desired, decision, (sight, &memory.uploads)).await;
        self.remember(&self.resource.status.clone(), decision);
        Ok(sent?)
    }

    /// Keeps what the decision knows beyond what is `recorded`, for as long as the next status write may fail.
    fn remember(&mut self, recorded: &TcaplusStatus, decision: &Decision) {
        self.status = decision.report(self.status.clone()).status;
        self.cloud.memories.of(self.resource).unsaved.borrow_mut().remember(recorded, &self.status);
    }

    fn desired(&self, files: Option<Arc<Compiled>>, pause: Option<Pause>) -> Desired {
        let Resource { key, spec, stored, .. } = &*self.resource;
        let target = spec.target.clone().unwrap_or_default();
        let digest = self.status.source_digest.as_deref();
        Desired {
            owner: Owner::new(key.as_str(), &target),
            files,
            target,
            guard: Guard::of(spec),
            pause,
            revision: short_hash(&format!("{} {}", stored.generation, digest.unwrap_or_default())),
            edited: self.resource.differs_from_status(digest),
        }
    }

    async fn connect(&self, Desired { target, .. }: &Desired) -> Result<Group, Failure> {
        let namespace = self.resource.key.namespace();
        let (read, credentials) = match target.secret_name() {
            Some(name) => {
                let (read, credentials) = credentials::read(self.api, Key::new(namespace, name)).await;
                (Some(read), credentials)
            }
            None => (None, identity::credentials(self.cloud.own_identity.as_ref(), namespace).await),
        };
        self.cloud.memories.of(self.resource).secret.replace(read);
        let location = Location {
            region: target.region.clone(),
            cluster_id: target.cluster_id.clone(),
            table_group_id: target.table_group_id.clone(),
        };
        Ok(self.cloud.tencent.group(credentials?, location))
    }
}
