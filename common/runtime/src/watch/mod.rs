//! Keeps a watch alive for good: resume from the resourceVersion while that is safe, else relist.
//!
//! This stands in for kube's `watcher`, which retries an HTTP 410 for ever, fails a whole list on one
//! undecodable object, must list every ConfigMap before it can watch any, and does not notice an etcd restore.

mod lines;
mod list;
mod metrics;
mod position;
mod stream;

use std::{convert::Infallible, time::Duration};

use kube::api::WatchParams;
use tokio::{
    sync::watch,
    time::{Instant, sleep, sleep_until},
};

pub use list::{latest_version, list};
use metrics::WatchEnd;
pub use metrics::WatchMetrics;
use position::Position;
use stream::{Break, Reached, Stream};

use crate::{
    api_server::{ApiError, ApiServer, wire::Object},
    backoff::Backoff,
    event::{EventType, Watch},
};

/// A watch that keeps ending at once is started no faster than this.
const MIN_WATCH_PERIOD: Duration = Duration::from_millis(500);
/// A server that fails this many times in a row at one resourceVersion may be failing because of it.
const FAILURES_BEFORE_RELIST: u32 = 4;
/// A watch that lasted this long was sound, even if a load balancer then cut it for being idle.
const HEALTHY_AFTER: Duration = Duration::from_secs(10);
/// No API server restarts in less than this.
const SHORTEST_OUTAGE: Duration = Duration::from_secs(1);
const RETRY: Backoff = Backoff { first: Duration::from_millis(200), most: Duration::from_secs(10) };

/// What one watch reads, and where its events go.
#[expect(async_fn_in_trait, reason = "feeds run on one thread, so no caller needs the futures to be Send")]
pub trait Feed {
    const WATCH: Watch;
    /// How long to let events pile up, each time that the stream has run dry and begins again.
    const PAUSE: Duration = Duration::ZERO;

    /// Makes up for all that may have been missed, and returns the resourceVersion from which nothing will be.
    /// If history was `rewritten`, a resourceVersion that is known may now stand for other content.
    async fn relist(&self, rewritten: bool) -> Result<String, ApiError>;

    /// The resourceVersion that the server has now.
    async fn latest_version(&self) -> Result<String, ApiError>;

    fn request(
        &self,
        params: WatchParams,
        resource_version: &str,
    ) -> Result<http::Request<Vec<u8>>, kube::core::request::Error>;

    fn deliver(&self, change: EventType, object: &Object<'_>);

    /// While it is not, what was delivered may be out of date.
    fn set_connected(&self, _: bool) {}

    /// It is not connected, because RBAC does not allow it.
    fn set_forbidden(&self) {}
}

/// How one feed tells all that the cluster's history was rewritten. The others may have no way to see it.
#[derive(Default)]
pub struct Restores(watch::Sender<()>);

/// Runs a feed until it is dropped.
pub async fn follow<F: Feed>(
    feed: F,
    api: &ApiServer,
    period: Duration,
    metrics: &WatchMetrics,
    restores: &Restores,
) {
    let mut health = metrics.health(F::WATCH);
    let mut set_connected = |is_connected| {
        health.set(is_connected);
        feed.set_connected(is_connected);
    };
    let (mut restored, mut rewritten) = (restores.0.subscribe(), false);
    let mut failures = 0;
    loop {
        let mut watcher =
            Watcher { feed: &feed, api, period, rewritten, continuity: Continuity::Unlisted, strikes: 0 };
        let watch = async {
            loop {
                let started = Instant::now();
                let (result, reached) = watcher.attempt(|| set_connected(true)).await;
                // A list that succeeds proves nothing about the watch, so it is not what resets the backoff.
                let lasted = reached >= Reached::Connected && started.elapsed() > HEALTHY_AFTER;
                if result.is_ok() || reached >= Reached::Confirmed || lasted {
                    failures = 0;
                }
                let Err(cause) = result else {
                    metrics.ended(F::WATCH, WatchEnd::Ended);
                    sleep_until(started + MIN_WATCH_PERIOD).await;
                    continue;
                };
                set_connected(false);
                if matches!(&cause, Break::Failed(error) if error.code() == Some(403)) {
                    feed.set_forbidden();
                }
                report(F::WATCH, &cause, metrics);
                failures += 1;
                sleep(RETRY.delay(failures - 1)).await;
                if let Break::Rewritten = cause {
                    restores.0.send_replace(());
                    return std::future::pending::<Infallible>().await;
                }
            }
        };
        tokio::select! { biased; _ = restored.changed() => rewritten = true, never = watch => match never {} }
        set_connected(false);
    }
}

fn report(watch: Watch, cause: &Break, metrics: &WatchMetrics) {
    let Break::Failed(error) = cause else {
        metrics.ended(watch, WatchEnd::Expired);
        let advice = "the cluster's history has changed, as after an etcd restore; reading everything again";
        return tracing::warn!(watch = watch.as_str(), "{advice}");
    };
    let advice = match error.code() {
        Some(401) => "the credentials were rejected; fetching them again. Retrying",
        Some(403) => {
            "the watch was refused; restore this account's RBAC rules. If they went with a namespace that is being \
             deleted, remove the finalizers of its Tcaplus resources to end that. Retrying"
        }
        Some(404) => "the CRD is gone; install it again. Retrying",
        Some(410) => "the watch fell behind; catching up",
        _ => "the watch broke; retrying",
    };
    metrics.ended(watch, WatchEnd::of(error));
    tracing::warn!(watch = watch.as_str(), error = error.to_string(), "{advice}");
}

enum Continuity {
    Unlisted,
    /// Just listed, or the last watch ran its time and showed that the server is in step.
    InStep(Position),
    /// Out of touch since then. The server may have been restored meanwhile.
    Interrupted(Position, Instant),
}

struct Watcher<'a, F> {
    feed: &'a F,
    api: &'a ApiServer,
    period: Duration,
    /// For the next relist.
    rewritten: bool,
    continuity: Continuity,
    /// Failures in a row that the resourceVersion may have caused.
    strikes: u32,
}

impl<F: Feed> Watcher<'_, F> {
    async fn attempt(&mut self, connected: impl FnOnce()) -> (Result<(), Break>, Reached) {
        let mut reached = Reached::None;
        let mut position = match self.prepare().await {
            Ok(position) => position,
            Err(cause) => return (Err(cause), reached),
        };
        let started = Instant::now();
        let stream = Stream { feed: self.feed, position: &mut position, reached: &mut reached };
        let mut result = stream.run(self.api, self.period, connected).await;

        // Servers count in whole seconds, and their clocks drift.
        let ran_its_time = result.is_ok() && started.elapsed() > self.period.mul_f64(0.9);
        if ran_its_time && position.awaits_repeat() {
            result = Err(Break::Rewritten);
        }
        if ran_its_time
            || reached == Reached::Advanced
            || reached > Reached::None && started.elapsed() > HEALTHY_AFTER
        {
            self.strikes = 0;
        }
        self.continuity = match &result {
            Ok(()) if ran_its_time && reached >= Reached::Confirmed => Continuity::InStep(position),
            Ok(()) => Continuity::Interrupted(position, Instant::now()),
            Err(Break::Failed(error)) if self.may_resume(error, reached) => {
                let was_cut = reached > Reached::None && !matches!(error, ApiError::TimedOut(_));
                let long_ago = started.checked_sub(SHORTEST_OUTAGE).unwrap_or(started);
                Continuity::Interrupted(position, if was_cut { Instant::now() } else { long_ago })
            }
            Err(_) => Continuity::Unlisted,
        };
        (result, reached)
    }

    /// Where the next request starts.
    async fn prepare(&mut self) -> Result<Position, Break> {
        self.api.throttle().wait().await?;
        if let Continuity::Interrupted(position, since) = &mut self.continuity {
            // The server may have dropped an old event, which would cost a relist. So that is asked for only if
            // the server was away for long enough to have been restored.
            if !position.has_recent_event() {
                match self.feed.latest_version().await {
                    Ok(latest) if position.is_ahead_of(&latest) => return Err(Break::Rewritten),
                    Err(error) if !error.is_not_found() => return Err(error.into()),
                    _ => {}
                }
            }
            if position.has_recent_event() || since.elapsed() > SHORTEST_OUTAGE {
                position.rewind();
            }
        }
        match std::mem::replace(&mut self.continuity, Continuity::Unlisted) {
            Continuity::InStep(position) | Continuity::Interrupted(position, _) => Ok(position),
            Continuity::Unlisted => {
                let version = self.feed.relist(self.rewritten).await?;
                (self.rewritten, self.strikes) = (false, 0);
                Ok(Position::listed_at(version))
            }
        }
    }

    fn may_resume(&mut self, error: &ApiError, reached: Reached) -> bool {
        match error {
            // The request did not get as far as its resourceVersion.
            ApiError::Refused { code: 401 | 403 | 429 | 502 | 503, .. } => true,
            ApiError::Transport(_) | ApiError::TimedOut(_) if reached == Reached::None => true,
            ApiError::Refused { code: 500.., .. } | ApiError::Transport(_) | ApiError::TimedOut(_) => {
                self.strikes += 1;
                self.strikes < FAILURES_BEFORE_RELIST
            }
            _ => false,
        }
    }
}
