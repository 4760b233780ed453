//! Keeps a watch alive for good: resume from the resourceVersion while that is safe, else relist.
//!
//! This stands in for kube's `watcher`, which retries an HTTP 410 for ever, fails a whole list on one
//! undecodable object, and must list every ConfigMap before it can watch any.

mod lines;
mod list;

use std::time::Duration;

use http_body_util::BodyExt;
use kube::{api::WatchParams, core::Status};
use serde::Deserialize;
use tokio::time::{Instant, sleep, sleep_until, timeout};

pub(crate) use list::list;

use crate::{
    api_server::{
        ApiError, ApiServer,
        wire::{EventKind, Object, WatchEvent},
    },
    backoff::Backoff,
    event::{Change, Watch},
    metrics::{Metrics, WatchEnd},
};

/// How long past its own timeout the server may stay silent before the connection counts as dead.
const STALL_MARGIN: Duration = Duration::from_secs(3);
/// A watch that keeps ending at once is started no faster than this.
const MIN_WATCH_PERIOD: Duration = Duration::from_millis(500);
/// After this many failures in a row the resourceVersion itself is suspect, as after an etcd restore.
const FAILURES_BEFORE_RESTART: u32 = 4;
/// A watch that lasted this long was sound, even if a load balancer then cut it for being idle.
const HEALTHY_AFTER: Duration = Duration::from_secs(10);
/// Data that is already on its way comes sooner than this.
const DRY_AFTER: Duration = Duration::from_millis(1);
const RETRY: Backoff = Backoff { first: Duration::from_millis(200), most: Duration::from_secs(10) };

/// What one watch reads, and where its events go.
pub(crate) trait Feed {
    const WATCH: Watch;
    /// How long to let events pile up, each time that the stream has run dry and begins again.
    const PAUSE: Duration = Duration::ZERO;

    /// Makes up for all that may have been missed, and returns the resourceVersion from which nothing will be.
    async fn relist(&self) -> Result<String, ApiError>;

    fn request(
        &self,
        params: WatchParams,
        resource_version: &str,
    ) -> Result<http::Request<Vec<u8>>, kube::core::request::Error>;

    fn deliver(&self, change: Change, object: &Object<'_>);
}

/// Runs a feed until it is dropped.
pub(crate) async fn follow<F: Feed>(feed: F, api: &ApiServer, period: Duration, metrics: &Metrics) {
    let mut watcher = Watcher { feed, api, period, resource_version: None, failures: 0 };
    let mut health = metrics.watch_health(F::WATCH);
    loop {
        let started = Instant::now();
        let Err(error) = watcher.run(|| health.set(true)).await else {
            metrics.watch_ended(F::WATCH, WatchEnd::Ended);
            sleep_until(started + MIN_WATCH_PERIOD).await;
            continue;
        };
        health.set(false);
        metrics.watch_ended(F::WATCH, WatchEnd::of(&error));
        tracing::warn!(watch = F::WATCH.as_str(), error = error.to_string(), "{}", advice(&error));

        watcher.failures += 1;
        let resumable = match error {
            ApiError::Refused { code: 429, .. } => true,
            ApiError::Transport(_) | ApiError::TimedOut(_) => watcher.failures < FAILURES_BEFORE_RESTART,
            _ => false,
        };
        if !resumable {
            watcher.resource_version = None;
        }
        sleep(RETRY.delay(watcher.failures - 1)).await;
    }
}

fn advice(error: &ApiError) -> &'static str {
    match error.code() {
        Some(401 | 403) => "the watch was refused; restore this account's RBAC rules. Retrying",
        Some(404) => "the Tcaplus CRD is gone; install it again. Retrying",
        Some(410) => "the watch fell behind; catching up",
        _ => "the watch broke; retrying",
    }
}

struct Watcher<'a, F> {
    feed: F,
    api: &'a ApiServer,
    period: Duration,
    resource_version: Option<String>,
    failures: u32,
}

impl<F: Feed> Watcher<'_, F> {
    /// One watch request, from its start to its end.
    async fn run(&mut self, connected: impl FnOnce()) -> Result<(), ApiError> {
        let resource_version = match &mut self.resource_version {
            Some(resource_version) => resource_version,
            none => none.insert(self.feed.relist().await?),
        };
        let params = WatchParams::default().timeout(self.period.as_secs() as u32);
        let mut body = self.api.stream(self.feed.request(params, resource_version)).await?;
        connected();

        let (mut lines, mut delivered) = (lines::Lines::default(), false);
        let read_to_end = async {
            let mut last_read = Instant::now();
            while let Some(frame) = body.frame().await {
                let ran_dry = last_read.elapsed() > DRY_AFTER;
                let Ok(chunk) = frame.map_err(|error| ApiError::transport(&error))?.into_data() else {
                    continue;
                };
                lines.feed(&chunk, |line| {
                    dispatch(&self.feed, line, resource_version)?;
                    delivered = true;
                    Ok::<_, ApiError>(())
                })?;
                if ran_dry && !F::PAUSE.is_zero() {
                    sleep(F::PAUSE).await;
                }
                last_read = Instant::now();
            }
            Ok(())
        };
        let patience = self.period + STALL_MARGIN;
        let opened = Instant::now();
        let result = timeout(patience, read_to_end).await.unwrap_or_else(|_| {
            self.api.reconnect();
            Err(ApiError::TimedOut(patience))
        });
        // A list that succeeds proves nothing about the watch, so it is not what resets the backoff.
        if result.is_ok() || delivered || opened.elapsed() > HEALTHY_AFTER {
            self.failures = 0;
        }
        result
    }
}

fn dispatch(feed: &impl Feed, line: &[u8], resource_version: &mut String) -> Result<(), ApiError> {
    let WatchEvent { kind, object } = serde_json::from_slice(line)?;
    match kind {
        EventKind::Added => feed.deliver(Change::Added, &object),
        EventKind::Modified => feed.deliver(Change::Modified, &object),
        EventKind::Deleted => feed.deliver(Change::Deleted, &object),
        EventKind::Bookmark => {}
        EventKind::Error => {
            #[derive(Deserialize)]
            struct Failure {
                object: Status,
            }
            let Status { code, message, .. } = serde_json::from_slice::<Failure>(line)?.object;
            return Err(ApiError::Refused { code, message });
        }
    }
    object.metadata.resource_version.as_ref().clone_into(resource_version);
    Ok(())
}
