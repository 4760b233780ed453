//! What `/metrics` reports. Every label has a fixed set of values.

use std::{
    cell::RefCell,
    collections::HashMap,
    sync::{Arc, atomic::AtomicU64},
    time::Duration,
};

use jiff::Timestamp;
use prometheus_client::{
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::{Metric, Registry},
};
use strum::{IntoStaticStr, VariantNames};
use tcaplus_api::{Reason, Waiting, WaitingFor};
use tcaplus_planner::WaitCause;
use tcaplus_runtime::{key::Key, logging::DroppedLines, watch::WatchMetrics};
use tcaplus_tencent::{ACTIONS, Ending, Usage};

type Labels<const N: usize> = [(&'static str, &'static str); N];

#[derive(Clone, Copy, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum ReconcileResult {
    Ok,
    Conflict,
    Error,
}

pub(crate) struct Metrics {
    registry: Registry,
    reconciles: Family<Labels<1>, Counter>,
    reconcile_seconds: Histogram,
    queue_depth: Gauge,
    running: Gauge,
    resources: Family<Labels<1>, Gauge>,
    rollout_waiting: Family<Labels<1>, Gauge>,
    waiting: Family<Labels<1>, Gauge>,
    longest_wait: Family<Labels<1>, Gauge>,
    /// The last two are worked out from this at each scrape.
    waits: RefCell<HashMap<Key, (WaitingFor, Timestamp)>>,
    cloud_calls: Family<Labels<2>, Counter>,
    cloud_waits: Family<Labels<1>, Counter<f64, AtomicU64>>,
    pub watches: WatchMetrics,
    leader: Gauge,
    /// The log counts them, and each scrape copies that.
    dropped_log_lines: (DroppedLines, Counter),
}

impl Metrics {
    pub fn new(dropped: DroppedLines) -> Self {
        fn add<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
            registry.register(name, help, metric.clone());
            metric
        }
        let mut registry = Registry::with_prefix("tcaplus");
        let r = &mut registry;
        let lines = add(
            r,
            "log_lines_dropped",
            "Log lines that standard error did not take in time",
            Counter::default(),
        );
        let seconds = Histogram::new(exponential_buckets(0.001, 2.5, 12));
        let metrics = Self {
            dropped_log_lines: (dropped, lines),
            reconciles: add(r, "reconciles", "Reconciles, by result", Family::default()),
            reconcile_seconds: add(r, "reconcile_duration_seconds", "How long a reconcile takes", seconds),
            queue_depth: add(r, "queue_depth", "Resources that wait for a reconcile", Gauge::default()),
            running: add(r, "reconciles_running", "Reconciles under way", Gauge::default()),
            resources: add(r, "resources", "Resources served, by Ready reason", Family::default()),
            waiting: add(r, "waiting", "Resources whose changes wait, by what for", Family::default()),
            longest_wait: add(
                r,
                "waiting_longest_seconds",
                "How long the first of them has waited",
                Family::default(),
            ),
            waits: RefCell::default(),
            rollout_waiting: add(
                r,
                "rollout_waiting",
                "Resources that wait for a wave, by cause",
                Family::default(),
            ),
            cloud_calls: add(
                r,
                "cloud_calls",
                "Calls to TcaplusDB, by action and outcome",
                Family::default(),
            ),
            cloud_waits: add(
                r,
                "cloud_rate_limit_wait_seconds",
                "Time that calls waited for the rate limit",
                Family::default(),
            ),
            watches: WatchMetrics::register(r),
            leader: add(r, "leader", "Whether this replica is the one that reconciles", Gauge::default()),
            registry,
        };
        metrics.start_series_at_zero();
        metrics.set_rollout_waiting(&[]);
        metrics
    }

    /// `increase()` misses the first step of a series that appears with it.
    fn start_series_at_zero(&self) {
        for &result in ReconcileResult::VARIANTS {
            drop(self.reconciles.get_or_create(&[("result", result)]));
        }
        for reason in Reason::ALL {
            drop(self.resources.get_or_create(&[("reason", reason.as_str())]));
        }
    }

    /// Counts the calls of a TcaplusDB client.
    pub fn cloud_meter(&self) -> Arc<dyn Fn(Usage) + Send + Sync> {
        let (calls, waits) = (self.cloud_calls.clone(), self.cloud_waits.clone());
        for &action in ACTIONS {
            drop(waits.get_or_create(&[("action", action)]));
            for &ending in Ending::VARIANTS {
                drop(calls.get_or_create(&[("action", action), ("outcome", ending)]));
            }
        }
        Arc::new(move |Usage { action, ending, waited, .. }| {
            calls.get_or_create(&[("action", action), ("outcome", ending.into())]).inc();
            waits.get_or_create(&[("action", action)]).inc_by(waited.as_secs_f64());
        })
    }

    pub fn render(&self) -> String {
        let (waits, now) = (self.waits.borrow(), Timestamp::now());
        for (cause, label) in
            [(WaitingFor::Wave, "wave"), (WaitingFor::Servers, "servers"), (WaitingFor::Window, "window")]
        {
            let times =
                waits.values().filter(|(own, _)| *own == cause).map(|(_, since)| now.duration_since(*since));
            self.waiting.get_or_create(&[("for", label)]).set(times.clone().count() as i64);
            self.longest_wait.get_or_create(&[("for", label)]).set(times.max().unwrap_or_default().as_secs());
        }
        let (dropped, lines) = &self.dropped_log_lines;
        lines.inc_by(dropped.dropped_lines() as u64 - lines.get());
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)
            .expect("a String takes any write");
        text
    }

    pub fn reconcile_ended(&self, result: ReconcileResult, took: Duration) {
        self.reconciles.get_or_create(&[("result", result.into())]).inc();
        self.reconcile_seconds.observe(took.as_secs_f64());
    }

    pub fn set_load(&self, waiting: usize, running: usize) {
        self.queue_depth.set(waiting as i64);
        self.running.set(running as i64);
    }

    pub fn reason_changed(&self, from: Option<Reason>, to: Option<Reason>) {
        for (reason, step) in [(from, -1), (to, 1)] {
            if let Some(reason) = reason {
                self.resources.get_or_create(&[("reason", reason.as_str())]).inc_by(step);
            }
        }
    }

    pub fn set_wait(&self, resource: &Key, waiting: Option<&Waiting>) {
        match waiting {
            Some(it) => self.waits.borrow_mut().insert(resource.clone(), (it.cause, it.since.0)),
            None => self.waits.borrow_mut().remove(resource),
        };
    }

    pub fn set_rollout_waiting(&self, causes: &[WaitCause]) {
        let labels = causes.iter().map(|cause| match cause {
            WaitCause::Soak { .. } => "soak",
            WaitCause::Blocked | WaitCause::Abandoned | WaitCause::Cycle => "blocked",
            _ => "earlier_wave",
        });
        for cause in ["earlier_wave", "soak", "blocked"] {
            let count = labels.clone().filter(|label| *label == cause).count();
            self.rollout_waiting.get_or_create(&[("cause", cause)]).set(count as i64);
        }
    }

    pub fn set_leader(&self, leads: bool) {
        self.leader.set(leads.into());
    }
}
