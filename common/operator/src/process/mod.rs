//! An operator's life: read the flags, check the cluster, win the lease, reconcile, drain.

mod options;
mod preflight;
mod tencent;

use std::{cell::Cell, io::Write, process::ExitCode, rc::Rc, time::Duration};

use anyhow::{Context, bail};
use clap::{CommandFactory, FromArgMatches};
use futures::FutureExt;
use tcaplus_net::kubeconfig::{Cluster, Overrides};
use tcaplus_runtime::{
    api_server::{ApiServer, Fence},
    event::Watch,
    filter::{Event, Filters},
    heap,
    lease::Election,
    logging, probes,
};
use tcaplus_schema::Printable;
use tokio::{
    task::{LocalSet, spawn_local},
    time::{Instant, sleep},
};

use options::{Command, Options};

use crate::{
    cloud::Cloud,
    controller::{self, Controller},
    metrics::Metrics,
    reconcile::Reconciler,
    strategy::Strategy,
};

/// How long running reconciles get after SIGTERM. A pod's grace period is 30 s.
const DRAIN: Duration = Duration::from_secs(20);
/// A `Retry-After` above this is more likely a mistake than a wish.
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

/// An operator process.
pub struct Operator<S> {
    strategy: S,
    filters: Filters,
}

impl<S: Strategy> Operator<S> {
    /// An operator that watches by `strategy`.
    pub fn new(strategy: S) -> Self {
        Self { strategy, filters: Filters::default() }
    }

    /// Reconciles only for those events of one watch that pass `filter`.
    pub fn filter(mut self, watch: Watch, filter: impl Fn(&Event<'_>) -> bool + 'static) -> Self {
        self.filters.add(Some(watch), filter);
        self
    }

    /// Reconciles only for those events of any watch that pass `filter`.
    pub fn filter_all(mut self, filter: impl Fn(&Event<'_>) -> bool + 'static) -> Self {
        self.filters.add(None, filter);
        self
    }

    /// Reads the command line and runs until told to stop.
    pub fn main(self) -> ExitCode {
        let matches = Options::command().name(S::NAME).get_matches();
        let options = Options::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()).normalised();
        // JSON's way to escape is valid in either format.
        let (_log, dropped) =
            logging::start(options.log_format, |line| Printable(line).in_json().to_string());
        let result = match options.command {
            Some(Command::Crd) => std::io::stdout()
                .write_all(tcaplus_api::crd_yaml().as_bytes())
                .context("cannot print the CRD"),
            None => self.run(options, Metrics::new(dropped)),
        };
        result.map_or_else(
            |error| {
                tracing::error!("{error:#}");
                ExitCode::FAILURE
            },
            |()| ExitCode::SUCCESS,
        )
    }

    fn run(self, options: Options, metrics: Metrics) -> anyhow::Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        // As a task: the future that `block_on` drives is polled whenever any other task wakes.
        let served =
            async move { spawn_local(async move { self.serve(&options, Rc::new(metrics)).await }).await };
        let result = LocalSet::new().block_on(&runtime, served)?;
        runtime.shutdown_background();
        result
    }

    async fn serve(self, options: &Options, metrics: Rc<Metrics>) -> anyhow::Result<()> {
        let stop = stop_signal()?.shared();
        let ready = Rc::new(Cell::new(false));
        spawn_local(heap::trim());
        if let Some(address) = options.listen {
            let listener =
                probes::listen(address).await.with_context(|| format!("cannot listen on {address}"))?;
            tracing::info!(address = %listener.local_addr()?, "serving /metrics, /healthz and /readyz");
            let metrics = metrics.clone();
            spawn_local(probes::serve(listener, move || metrics.render(), ready.clone()));
        }

        let fence = Fence::open();
        let cloud = tencent::cloud(S::NAME, options, fence.clone(), &metrics)?;
        let (api, election) = tokio::select! {
            connected = connect::<S>(options, &fence) => connected?,
            () = stop.clone() => return Ok(()),
        };

        // A standby is ready, or a rolling update would wait for ever for the old leader to go.
        ready.set(true);
        let term = match &election {
            None => None,
            Some(election) => tokio::select! {
                term_end = election.acquire() => Some((election, term_end)),
                () = stop.clone() => return Ok(election.release().await?),
            },
        };
        ready.set(false);
        metrics.set_leader(true);

        let controller = self.assemble(api, cloud, metrics, options);
        let readiness_then_drain = async {
            let synced = async {
                controller.synced().await;
                ready.set(true);
                tracing::info!(operator = %S::NAME, version = %env!("CARGO_PKG_VERSION"), "watching");
                std::future::pending().await
            };
            tokio::select! { () = synced => {}, () = stop.clone() => {} }
            ready.set(false);
            tracing::info!("stopping; finishing the running reconciles");
            controller.api().throttle().give_up_at(Instant::now() + DRAIN / 2);
            sleep(DRAIN).await;
        };
        let lease_lost = async {
            let (election, term_end) = term?;
            election.hold(term_end).map(Some).await
        };
        tokio::select! {
            ended = controller.run(stop.clone()) => ended.context("a watch has failed for good")?,
            // The lease is left to expire, because a write may still be on its way.
            () = readiness_then_drain => bail!("reconciles were still running after {DRAIN:?}; the next leader resumes them"),
            Some(()) = lease_lost => bail!("lost the lease; exiting so that only the new leader writes"),
        }
        if let Some(election) = &election {
            election
                .release()
                .await
                .context("cannot release the lease; a standby takes it once it expires")?;
        }
        Ok(())
    }

    fn assemble(
        self,
        api: ApiServer,
        cloud: Cloud,
        metrics: Rc<Metrics>,
        options: &Options,
    ) -> Rc<Controller<S>> {
        let settings = controller::Settings {
            namespaces: options.namespace.clone(),
            selector: options.selector.clone(),
            concurrency: options.concurrency.get(),
            resync: Some(options.resync).filter(|period| !period.is_zero()),
            watch_timeout: options.watch_timeout,
        };
        let reconciler = Reconciler::new(self.strategy, api, cloud);
        Controller::new(reconciler, self.filters, metrics, settings)
    }
}

async fn connect<S: Strategy>(
    options: &Options,
    fence: &Fence,
) -> anyhow::Result<(ApiServer, Option<Election>)> {
    let cluster = Cluster::load(&Overrides::default(), S::NAME)?;
    if let Some(warning) = cluster.warning() {
        tracing::warn!("{warning}");
    }
    let api = ApiServer::new(&cluster, options.request_timeout, LONGEST_PAUSE, S::NAME, fence.clone());
    api.log_in().await?;
    preflight::check::<S>(&api, &cluster, options).await?;
    if !options.leader_elect {
        return Ok((api, None));
    }
    let name = options.lease_name(S::NAME);
    // Short enough that a renewal which hangs, or is told to wait, can be tried again within the term.
    let duration = options.lease_duration;
    let lease_api = ApiServer::new(&cluster, duration / 4, duration / 8, S::NAME, Fence::open());
    Ok((api, Some(Election::new(lease_api, cluster.namespace(), name, duration, fence.clone()))))
}

#[cfg(unix)]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    Ok(tokio::signal::ctrl_c().map(drop))
}
