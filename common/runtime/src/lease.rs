//! Leader election by compare-and-swap on a Lease.
//!
//! No clocks are compared. A leader's fence closes two thirds of the lease's duration after it *sent* its last
//! renewal; a standby takes over once it has *seen* the lease unchanged for the whole duration.

use std::time::{Duration, Instant};

use k8s_openapi::{
    api::coordination::v1::{Lease, LeaseSpec},
    apimachinery::pkg::apis::meta::v1::{MicroTime, ObjectMeta},
};
use kube::{api::GetParams, core::Request};
use tokio::time::{sleep, timeout_at};

use crate::api_server::{ApiError, ApiServer, Fence, requests};

pub struct Election {
    /// Not behind the fence, and with connections of its own, so that a resync cannot delay a renewal.
    api: ApiServer,
    leases: Request,
    name: String,
    identity: String,
    duration: Duration,
    fence: Fence,
}

impl Election {
    pub fn new(api: ApiServer, namespace: &str, name: String, duration: Duration, fence: Fence) -> Self {
        let host = std::env::var("HOSTNAME").unwrap_or_default();
        let identity = format!("{host}_{}_{:08x}", std::process::id(), fastrand::u32(..));
        Self { api, leases: requests::<Lease>(Some(namespace)), name, identity, duration, fence }
    }

    /// Waits until this process leads, and returns when its term ends unless renewed.
    pub async fn acquire(&self) -> Instant {
        tracing::info!(lease = %self.name, identity = %self.identity, "standing by for the lease");
        let mut last_seen = None;
        loop {
            let pause = match self.try_acquire(&mut last_seen).await {
                Ok(Some(term_end)) => return term_end,
                Err(error) if !error.is_conflict() => {
                    tracing::warn!(lease = %self.name, error = error.to_string(), "cannot read or take the lease; retrying");
                    self.duration / 8
                }
                _ => self.duration / 30,
            };
            sleep(pause).await;
        }
    }

    /// Renews the lease, and returns once it is lost. The fence is closed by then.
    pub async fn hold(&self, mut term_end: Instant) {
        loop {
            let renewal = async {
                sleep(self.duration / 8).await;
                match self.read().await? {
                    Some(lease) if holder(&lease) != Some(&self.identity) => Ok(None),
                    // Deleted by hand. Whoever creates it first has it, and a standby waits before it tries.
                    lease => self.claim(lease).await.map(Some),
                }
            };
            match timeout_at(term_end.into(), renewal).await {
                Ok(Ok(Some(renewed))) => term_end = renewed,
                Ok(Err(error)) => {
                    tracing::warn!(lease = %self.name, error = error.to_string(), "cannot renew the lease")
                }
                Ok(Ok(None)) | Err(_) => return self.fence.close_at(Instant::now()),
            }
        }
    }

    /// Hands over at once. Call it only when no write is under way.
    pub async fn release(&self) -> Result<(), ApiError> {
        self.fence.close_at(Instant::now());
        // A renewal that was abandoned on its way can still land, and win the swap.
        while let Some(mut lease) = self.read().await?.filter(|lease| holder(lease) == Some(&self.identity)) {
            lease.spec.get_or_insert_default().holder_identity = None;
            match self.swap(&lease).await {
                Err(error) if error.is_conflict() => {}
                done => return done,
            }
        }
        Ok(())
    }

    async fn try_acquire(
        &self,
        last_seen: &mut Option<(Option<LeaseSpec>, Instant)>,
    ) -> Result<Option<Instant>, ApiError> {
        let lease = self.read().await?;
        // Not the resourceVersion: a backup tool that keeps labelling the Lease would keep a dead leader alive.
        let record = lease.as_ref().and_then(|lease| lease.spec.clone());
        let first_look = last_seen.is_none();
        last_seen.take_if(|(seen, _)| *seen != record);
        let unchanged_for = last_seen.get_or_insert((record, Instant::now())).1.elapsed();

        let free = match &lease {
            // A lease that vanishes may still have a leader who believes in it.
            None => first_look || unchanged_for > self.duration,
            Some(lease) => {
                let seconds = lease.spec.as_ref().and_then(|spec| spec.lease_duration_seconds);
                let duration =
                    seconds.map_or(self.duration, |seconds| Duration::from_secs(seconds.max(0) as u64));
                holder(lease).is_none_or(|holder| *holder == self.identity) || unchanged_for > duration
            }
        };
        if free { self.claim(lease).await.map(Some) } else { Ok(None) }
    }

    async fn claim(&self, read: Option<Lease>) -> Result<Instant, ApiError> {
        let sent = Instant::now();
        let now = MicroTime(jiff::Timestamp::now());
        let mut lease = read.unwrap_or_else(|| Lease {
            metadata: ObjectMeta { name: Some(self.name.clone()), ..ObjectMeta::default() },
            spec: None,
        });
        let spec: &mut LeaseSpec = lease.spec.get_or_insert_default();
        if spec.holder_identity.as_ref() != Some(&self.identity) {
            spec.holder_identity = Some(self.identity.clone());
            spec.acquire_time = Some(now.clone());
            spec.lease_transitions = Some(spec.lease_transitions.map_or(0, |count| count.saturating_add(1)));
        }
        spec.renew_time = Some(now);
        spec.lease_duration_seconds = Some(self.duration.as_secs_f64().ceil() as i32);
        self.swap(&lease).await?;

        let term_end = sent + self.duration * 2 / 3;
        self.fence.close_at(term_end);
        Ok(term_end)
    }

    async fn read(&self) -> Result<Option<Lease>, ApiError> {
        self.api.find(self.leases.get(&self.name, &GetParams::default())).await
    }

    /// Fails with a conflict unless the lease is still as it was read.
    async fn swap(&self, lease: &Lease) -> Result<(), ApiError> {
        let (params, body) = (self.api.post_params(), serde_json::to_vec(lease)?);
        let request = match lease.metadata.resource_version {
            Some(_) => self.leases.replace(&self.name, &params, body),
            None => self.leases.create(&params, body),
        };
        self.api.write(request).await.map(drop)
    }
}

fn holder(lease: &Lease) -> Option<&String> {
    lease.spec.as_ref()?.holder_identity.as_ref().filter(|holder| !holder.is_empty())
}
