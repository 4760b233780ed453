//! An operator's life: read the flags, check the cluster, win the lease, reconcile, drain.

mod lease;
mod logging;
mod options;
mod preflight;
mod probes;

use std::{cell::Cell, io::Write, process::ExitCode, rc::Rc, sync::Arc, time::Duration};

use anyhow::{Context, anyhow, bail};
use clap::{CommandFactory, FromArgMatches};
use futures::FutureExt;
use tcaplus_tencent::Tencent;
use tokio::{
    net::TcpListener,
    task::{LocalSet, spawn_local},
    time::sleep,
};

use lease::Election;
use options::{Command, Options};

use crate::{
    api_server::{ApiError, ApiServer, Fence},
    cloud::Cloud,
    controller::{self, Controller},
    event::Watch,
    filter::{Event, Filters},
    metrics::Metrics,
    reconcile::Reconciler,
    strategy::Strategy,
};

/// How long running reconciles get after SIGTERM. A pod's grace period is 30 s.
const DRAIN: Duration = Duration::from_secs(20);
const TENCENT_READ_TIMEOUT: Duration = Duration::from_secs(15);
/// As long as the vendor's Python SDK gives a call. A delete that is given up on too soon needs a person.
const TENCENT_WRITE_TIMEOUT: Duration = Duration::from_secs(60);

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
        logging::start(options.log_format);
        let result = match options.command {
            Some(Command::Crd) => std::io::stdout()
                .write_all(tcaplus_api::crd_yaml().as_bytes())
                .context("cannot print the CRD"),
            None => self.run(options),
        };
        result.map_or_else(
            |error| {
                tracing::error!("{error:#}");
                ExitCode::FAILURE
            },
            |()| ExitCode::SUCCESS,
        )
    }

    fn run(self, options: Options) -> anyhow::Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        // As a task: the future that `block_on` drives is polled whenever any other task wakes.
        let served = async move { spawn_local(async move { self.serve(&options).await }).await };
        let result = LocalSet::new().block_on(&runtime, served)?;
        runtime.shutdown_background();
        result
    }

    async fn serve(self, options: &Options) -> anyhow::Result<()> {
        let stop = stop_signal()?.shared();
        let (metrics, ready) = (Rc::new(Metrics::new()), Rc::new(Cell::new(false)));
        if let Some(address) = options.listen {
            let listener =
                TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))?;
            tracing::info!(address = %listener.local_addr()?, "serving /metrics, /healthz and /readyz");
            spawn_local(probes::serve(listener, metrics.clone(), ready.clone()));
        }

        let fence = Fence::open();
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

        let controller = self.assemble(api, fence, metrics, options);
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
            sleep(DRAIN).await;
        };
        let lease_lost = async {
            let (election, term_end) = term?;
            election.hold(term_end).map(Some).await
        };
        tokio::select! {
            () = controller.run(stop.clone()) => {}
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
        fence: Fence,
        metrics: Rc<Metrics>,
        options: &Options,
    ) -> Rc<Controller<S>> {
        let tencent = tcaplus_tencent::Settings {
            endpoint: options.tencent_endpoint.clone(),
            timeout: options.tencent_timeout.unwrap_or(TENCENT_READ_TIMEOUT),
            calls_per_second: options.tencent_rate.get(),
        };
        let write_timeout = options.tencent_timeout.unwrap_or(TENCENT_WRITE_TIMEOUT);
        let tencent = Tencent::with_write_timeout(write_timeout, tencent, Arc::new(move || fence.is_open()));
        let cloud = Cloud::new(tencent, write_timeout);
        let settings = controller::Settings {
            namespaces: options.namespace.clone(),
            selector: options.selector.clone(),
            concurrency: options.concurrency.get(),
            resync: Some(options.resync).filter(|period| !period.is_zero()),
            watch_timeout: options.watch_timeout,
        };
        Controller::new(Reconciler::new(self.strategy, api, cloud), self.filters, metrics, settings)
    }
}

async fn connect<S: Strategy>(
    options: &Options,
    fence: &Fence,
) -> anyhow::Result<(ApiServer, Option<Election>)> {
    let config = kube::Config::infer().await.map_err(|error| {
        let cause = ApiError::transport(&error);
        anyhow!("no cluster is configured ({cause}); point KUBECONFIG at one, or run this as a pod")
    })?;
    let client = |deadline, fence| {
        ApiServer::new(config.clone(), deadline, S::NAME, fence)
            .map_err(|error| anyhow!("cannot use the kubeconfig: {error}"))
    };
    let api = client(options.request_timeout, fence.clone())?;
    preflight::check::<S>(&api, &config, options).await?;
    if !options.leader_elect {
        return Ok((api, None));
    }
    let name = lease::name(S::NAME, &options.namespace, options.selector.as_deref());
    // Short enough that a renewal which hangs can be tried again within the term.
    let lease_api = client(options.lease_duration / 4, Fence::open())?;
    Ok((
        api,
        Some(Election::new(
            lease_api,
            &config.default_namespace,
            name,
            options.lease_duration,
            fence.clone(),
        )),
    ))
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
