//! Whether the watches are connected, and why their requests ended.

use std::cell::Cell;

use prometheus_client::{
    metrics::{counter::Counter, family::Family, gauge::Gauge},
    registry::Registry,
};
use strum::{IntoStaticStr, VariantNames};

use crate::{api_server::ApiError, event::Watch};

type Labels<const N: usize> = [(&'static str, &'static str); N];

#[derive(Clone, Copy, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub(super) enum WatchEnd {
    Ended,
    Stalled,
    Expired,
    Error,
}

impl WatchEnd {
    pub fn of(error: &ApiError) -> Self {
        match error {
            ApiError::TimedOut(_) => Self::Stalled,
            ApiError::Refused { code: 410, .. } => Self::Expired,
            _ => Self::Error,
        }
    }
}

#[derive(Default)]
pub struct WatchMetrics {
    restarts: Family<Labels<2>, Counter>,
    up: Family<Labels<1>, Gauge>,
    /// Per [`Watch`], how many of its feeds (one per namespace) are not connected.
    feeds_down: [Cell<usize>; 3],
}

impl WatchMetrics {
    pub fn register(registry: &mut Registry) -> Self {
        let metrics = Self::default();
        registry.register("watch_restarts", "Watch requests that ended, by cause", metrics.restarts.clone());
        registry.register("watch_up", "Whether the leader's watch is connected", metrics.up.clone());
        // `increase()` misses the first step of a series that appears with it.
        for watch in [Watch::Resources, Watch::ConfigMaps] {
            for &cause in WatchEnd::VARIANTS {
                drop(metrics.restarts.get_or_create(&[("watch", watch.as_str()), ("cause", cause)]));
            }
        }
        metrics
    }

    pub(super) fn ended(&self, watch: Watch, end: WatchEnd) {
        self.restarts.get_or_create(&[("watch", watch.as_str()), ("cause", end.into())]).inc();
    }

    /// Adds a feed, not yet connected, to `watch_up`.
    pub(super) fn health(&self, watch: Watch) -> WatchHealth<'_> {
        let mut health = WatchHealth { metrics: self, watch, up: true };
        health.set(false);
        health
    }
}

/// One feed's share in `watch_up`, which is 1 only while all feeds of that watch are connected.
pub(super) struct WatchHealth<'a> {
    metrics: &'a WatchMetrics,
    watch: Watch,
    up: bool,
}

impl WatchHealth<'_> {
    pub fn set(&mut self, up: bool) {
        let down = &self.metrics.feeds_down[self.watch as usize];
        down.set(down.get() + usize::from(self.up) - usize::from(up));
        self.up = up;
        self.metrics.up.get_or_create(&[("watch", self.watch.as_str())]).set((down.get() == 0).into());
    }
}

/// A feed that has ended is not down.
impl Drop for WatchHealth<'_> {
    fn drop(&mut self) {
        self.set(true);
    }
}
