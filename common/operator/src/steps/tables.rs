//! The steps with a target: observe, decide, record, send, copy, prune.

use std::sync::Arc;

use jiff::SignedDuration;
use tcaplus_api::{Reason, TcaplusStatus};
use tcaplus_planner::{
    Decision, Desired, Observed, Proposal, Record, Reply, Report, Requeue, Review, Surroundings, Turn,
};
use tcaplus_runtime::api_server::ApiError;

use super::{
    failure::Failure,
    is_about,
    memory::Listing,
    observe::{Depth, Observer},
    ports::{Cluster, Service},
    prune::prune,
    send::{Sender, rehearse, send_copy},
};

/// Work is reported as done only by a listing that began less than this ago.
const DONE_WITHIN: SignedDuration = SignedDuration::from_secs(10);

/// Takes the tables one step towards what is desired. `bytes` is the size of the files.
pub(super) async fn sync<C: Cluster>(
    cluster: &mut C,
    desired: Desired,
    record: Record,
    status: TcaplusStatus,
    (bytes, check_drift): (usize, bool),
) -> Result<Report, ApiError> {
    let bytes = bytes.max(status.record.as_ref().map_or(0, String::len));
    // New files will need a copy of the record, and the first one of a process needs a look at those that are there.
    let needs_copies =
        status.applied_digest != status.source_digest && !cluster.memory().vouches_for(&record);
    let depth = match (needs_copies && record.copy().is_some(), check_drift) {
        (true, _) => Depth::WithCopies,
        (false, true) => Depth::Resync,
        (false, false) => Depth::Usual,
    };
    let listing = cluster.memory().take_listing(status.record.as_deref(), cluster.now());
    let listing = listing
        .filter(|_| is_about(cluster.resource(), desired.digest()) && cluster.memory().vouches_for(&record));
    let mut steps = Steps { cluster, desired: Arc::new(desired), status, bytes };
    steps.run(record, depth, listing).await.or_else(|failure| failure.report(steps.status))
}

/// Asks for its old servers, if it names any, and asks the earlier waves, if it has any and a change for them.
pub(super) async fn ask_around(
    cluster: &impl Cluster,
    digest: &str,
    has_loss: impl FnOnce() -> bool,
    proposal: impl FnOnce() -> Option<Proposal>,
) -> Result<Surroundings, ApiError> {
    let (spec, mut around) = (&cluster.resource().spec, Surroundings::default());
    if let Some(servers) = &spec.servers {
        around.old_pods = cluster.old_pods(&servers.selector, has_loss().then_some(digest)).await?;
    }
    if let Some(proposal) = spec.rollout.as_ref().and_then(|_| proposal()) {
        around.waves = cluster.turn(proposal).await?;
    }
    Ok(around)
}

struct Steps<'a, C> {
    cluster: &'a mut C,
    desired: Arc<Desired>,
    /// What to report from, and what to store if a step fails.
    status: TcaplusStatus,
    /// Says whether deciding should leave this thread.
    bytes: usize,
}

impl<C: Cluster> Steps<'_, C> {
    async fn run(
        &mut self,
        record: Record,
        depth: Depth,
        mut listing: Option<Listing>,
    ) -> Result<Report, Failure> {
        let service = self.cluster.connect(&self.desired).await?;
        let (mut decision, observed) = match self.follow_up(&service, &record, listing.as_mut()).await? {
            Some(followed) => followed,
            None => {
                listing = None;
                self.look_and_decide(&service, record, depth).await?
            }
        };
        rehearse(&service, &self.cluster.memory(), &mut decision).await;
        let sent = match decision.batches() {
            [] if service.lacks_group() => Ok(()),
            [] => send_copy(&service, &self.cluster.memory(), &mut decision).await,
            _ => {
                self.write_ahead(&mut decision).await?;
                Sender::new(&*self.cluster, &service, &mut decision).send_all().await
            }
        };
        if let Err(error) = sent {
            self.status = decision.status(std::mem::take(&mut self.status));
            return Err(error.into());
        }
        let memory = self.cluster.memory();
        let retry = prune(&service, &memory, &mut decision, &observed).await;
        let report = decision.report(self.status.clone());
        if let Some(record) = &report.status.record
            && decision.awaits_only_alters()
            && decision.goes_as_planned()
        {
            let mut listing = listing.unwrap_or_else(|| Listing::of(observed));
            listing.altered.extend(decision.record().changing().map(Into::into));
            memory.keep_listing(record, listing);
        }
        let report = if report.requeue == Requeue::No { report.then(retry) } else { report };
        self.create_empty_group(&service, report).await
    }

    /// Follows alters without listing the group again. Anything but their progress is decided on a new listing.
    async fn follow_up(
        &self,
        service: &C::Service,
        record: &Record,
        listing: Option<&mut Listing>,
    ) -> Result<Option<(Decision, Observed)>, Failure> {
        let Some(listing) = listing else { return Ok(None) };
        let Some(observed) = self.observer(service, Depth::Usual).follow(record, listing).await? else {
            return Ok(None);
        };
        let decision = self.decide(record, &observed).await?;
        let is_new_enough = decision.awaits_only_alters()
            || decision.decided_at().duration_since(listing.read_at) < DONE_WITHIN;
        let only_follows = decision.batches().is_empty() && decision.goes_as_planned();
        Ok((only_follows && is_new_enough).then_some((decision, observed)))
    }

    /// Looks again, and closer, for as long as the decision calls for that.
    async fn look_and_decide(
        &self,
        service: &C::Service,
        mut record: Record,
        mut depth: Depth,
    ) -> Result<(Decision, Observed), Failure> {
        loop {
            let observed = self.observer(service, depth).observe(&mut record).await?;
            let decision = self.decide(&record, &observed).await?;
            let lacks_copies = || !self.cluster.memory().vouches_for(&record) && decision.needs_copy();
            depth = match depth {
                Depth::Usual | Depth::Resync if lacks_copies() => Depth::WithCopies,
                _ if depth != Depth::Close && decision.needs_closer_look() => Depth::Close,
                _ => return Ok((decision, observed)),
            };
        }
    }

    fn observer<'s>(&'s self, service: &'s C::Service, depth: Depth) -> Observer<'s, C> {
        Observer { cluster: &*self.cluster, service, desired: &self.desired, depth }
    }

    async fn decide(&self, record: &Record, observed: &Observed) -> Result<Decision, Failure> {
        let (desired, record, seen) = (self.desired.clone(), record.clone(), observed.clone());
        let review = self.cluster.offload().run(self.bytes, move || Review::new(desired, record, seen)).await;
        let around =
            ask_around(&*self.cluster, self.desired.digest(), || review.has_loss(), || review.proposal())
                .await?;
        let now = self.cluster.now();
        Ok(self.cluster.offload().run(self.bytes, move || review.decide(around, now)).await)
    }

    /// Stores the calls before they are sent. The write is conditional, so a reconcile that went by a stale spec or
    /// record stops here.
    async fn write_ahead(&mut self, decision: &mut Decision) -> Result<(), ApiError> {
        let (resource, now) = (self.cluster.resource(), self.cluster.now());
        let mut intent = decision.report(self.status.clone()).into_status(resource, now);
        // A mere retry is no news, and must not make Ready flap.
        let reason = self.status.reason();
        if matches!(reason, Some(Reason::CloudRejected | Reason::CloudUnavailable))
            && is_about(resource, intent.source_digest.as_deref().unwrap_or_default())
        {
            intent.conditions.clone_from(&self.status.conditions);
        }
        let written = self.cluster.write_status(intent).await;
        if written.as_ref().is_err_and(|error| !error.is_conflict()) {
            // It may have been stored all the same, but this process knows that it sent nothing.
            let calls = Vec::from_iter(decision.batches().iter().flat_map(|batch| batch.calls.clone()));
            calls.iter().for_each(|call| decision.settle(call, Reply::NotSent, now));
            self.cluster.memory().settle(decision.record());
        }
        written
    }

    /// A missing group is created on the way to its first table. Files that declare none are applied once it is there.
    async fn create_empty_group(&mut self, service: &C::Service, report: Report) -> Result<Report, Failure> {
        if !service.lacks_group() || report.reason != Reason::Applied || self.desired.schema().is_none() {
            return Ok(report);
        }
        if self.cluster.resource().spec.is_suspended() {
            return Ok(Report::paused(self.status.clone(), &Turn::Go));
        }
        // This changes nothing, and stops a reconcile that went by a stale spec.
        self.cluster.write_status(self.cluster.resource().status.clone().unwrap_or_default()).await?;
        service.create_group().await?;
        Ok(report)
    }
}
