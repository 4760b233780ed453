use std::{
    io::{Read, Write},
    net::{SocketAddr, TcpStream},
    path::{Path, PathBuf},
    process::{Command, ExitStatus},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use serde_json::{Value, json};
use tcaplus_api::Reason;
use tcaplus_testkit::proxy::{Fault, Injection, Proxy};
use tcaplus_testkit::{Port, Process, Signal};

use crate::{Kind, Lab, Variant, binary, eventually, proto, until};

static SERIAL: AtomicUsize = AtomicUsize::new(1);

/// An operator process, behind a fault proxy of its own, with the periodic resync off unless a flag sets it.
pub struct Operator {
    pub process: Process,
    pub proxy: Arc<Proxy>,
    lab: Lab,
    variant: Variant,
    flags: String,
    port: Port,
    log: PathBuf,
}

impl Lab {
    /// Starts an operator for this namespace, and waits until it is ready.
    #[track_caller]
    pub fn start(&self, variant: Variant, flags: &str) -> Operator {
        self.spawn(variant, &format!("--namespace {} {flags}", self.namespace)).ready()
    }

    /// Starts an operator with just these flags, and does not wait.
    pub fn spawn(&self, variant: Variant, flags: &str) -> Operator {
        self.spawn_behind(self.proxy(), variant, flags)
    }

    pub fn proxy(&self) -> Arc<Proxy> {
        Arc::new(Proxy::start(self.bed.cluster.addr(), &self.bed.cluster.ca_pem()))
    }

    pub fn spawn_behind(&self, proxy: Arc<Proxy>, variant: Variant, flags: &str) -> Operator {
        self.spawn_program(&binary(variant.operator()), proxy, variant, flags)
    }

    /// Starts any build of an operator, such as a release's.
    pub fn spawn_program(
        &self,
        program: &Path,
        proxy: Arc<Proxy>,
        variant: Variant,
        flags: &str,
    ) -> Operator {
        self.spawn_with(program, proxy, variant, flags, &[])
    }

    /// With further variables, which may name another `KUBECONFIG`.
    pub fn spawn_with(
        &self,
        program: &Path,
        proxy: Arc<Proxy>,
        variant: Variant,
        flags: &str,
        variables: &[(&str, &str)],
    ) -> Operator {
        let stem =
            self.dir().join(format!("{}-{}", variant.operator(), SERIAL.fetch_add(1, Ordering::Relaxed)));
        let (kubeconfig, log, port) =
            (stem.with_extension("kubeconfig"), stem.with_extension("log"), Port::reserve().unwrap());
        self.bed
            .cluster
            .write_kubeconfig(&kubeconfig, self.bed.token(variant), &variant.namespace(), Some(proxy.addr()))
            .unwrap();

        let mut command = Command::new(program);
        command.env_clear().args(flags.split_whitespace()).envs([
            ("KUBECONFIG", kubeconfig.to_str().unwrap()),
            ("TCAPLUS_LISTEN", &port.addr().to_string()),
            ("TCAPLUS_LOG_FORMAT", "json"),
            ("TCAPLUS_RESYNC", "0"),
            // No test may reach the real service, whatever its flags. Nothing serves the API on this port.
            ("TCAPLUS_TENCENT_ENDPOINT", &format!("http://{}", port.addr())),
            ("TCAPLUS_TENCENT_STS_ENDPOINT", &format!("http://{}", port.addr())),
            ("TCAPLUS_TENCENT_RATE", "1000"),
            ("TCAPLUS_TENCENT_ACTION_RATE", "1000"),
        ]);
        command.envs(variables.iter().copied());
        let process = Process::spawn(command, &log).unwrap();
        Operator { process, proxy, lab: self.clone(), variant, flags: flags.into(), port, log }
    }
}

impl Operator {
    #[track_caller]
    pub fn ready(self) -> Self {
        until("the operator to be ready", || {
            assert_eq!(self.process.try_wait().unwrap(), None, "the operator has exited");
            self.http("/readyz").is_some_and(|(code, _)| code == 200)
        });
        self
    }

    /// Another process with the same flags, behind a new proxy. It is not waited for.
    pub fn twin(&self) -> Self {
        self.lab.spawn(self.variant, &self.flags)
    }

    /// Sends SIGTERM, and expects a clean exit.
    #[track_caller]
    pub fn stop(&self) {
        self.process.signal(Signal::Term).unwrap();
        assert!(self.exit().success());
    }

    #[track_caller]
    pub fn exit(&self) -> ExitStatus {
        eventually("the operator to exit", || {
            self.process.try_wait().unwrap().ok_or_else(|| "it runs".into())
        })
    }

    /// The address of `--listen`.
    pub fn addr(&self) -> SocketAddr {
        self.port.addr()
    }

    /// The status code and body of a GET to `--listen`.
    pub fn http(&self, path: &str) -> Option<(u16, String)> {
        let (mut stream, mut reply) = (TcpStream::connect(self.port.addr()).ok()?, String::new());
        stream.write_all(format!("GET {path} HTTP/1.1\r\nhost: operator\r\n\r\n").as_bytes()).ok()?;
        stream.read_to_string(&mut reply).ok()?;
        Some((reply.split(' ').nth(1)?.parse().ok()?, reply.split_once("\r\n\r\n")?.1.into()))
    }

    /// The sum of the series that start with any of `prefixes`, all from one scrape.
    pub fn metrics(&self, prefixes: &[&str]) -> f64 {
        let (_, text) = self.http("/metrics").unwrap_or_default();
        let series = text.lines().filter(|line| prefixes.iter().any(|prefix| line.starts_with(prefix)));
        series.map(|line| line.rsplit_once(' ').unwrap().1.parse::<f64>().unwrap()).sum()
    }

    pub fn metric(&self, prefix: &str) -> f64 {
        self.metrics(&[prefix])
    }

    pub fn leads(&self) -> bool {
        self.metric("tcaplus_leader") == 1.0
    }

    pub fn log_text(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap_or_default()
    }

    /// Why each reconcile over a resource ran, in order.
    pub fn causes(&self, name: &str) -> Vec<String> {
        let (log, resource) = (self.log_text(), format!("{}/{name}", self.lab.namespace));
        let lines = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        lines
            .filter(|line| line["resource"] == resource.as_str())
            .filter_map(|line| Some(line["cause"].as_str()?.into()))
            .collect()
    }

    /// The writes that it has sent to resources and ConfigMaps, but for those of [`Self::settle`].
    pub fn writes(&self) -> Vec<String> {
        let requests = self
            .proxy
            .requests()
            .into_iter()
            .filter(|seen| seen.is_write() && !seen.path.contains("barrier"));
        let stored =
            requests.filter(|seen| seen.path.contains("/tcaplus/") || seen.path.contains("/configmaps"));
        stored.map(|seen| format!("{} {}", seen.method, seen.path)).collect()
    }

    /// Returns when it has dealt with everything that happened before the call. That is how a test shows
    /// that something does *not* happen: it sends a barrier down both watches, then waits for idle workers.
    #[track_caller]
    pub fn settle(&self) {
        let (lab, name) = (&self.lab, format!("barrier-{}", self.variant.folder()));
        let fresh = || proto::file(format!("// {}\n", SERIAL.fetch_add(1, Ordering::Relaxed)));
        let files = fresh();
        match lab.find(Kind::Tcaplus, &name) {
            None => lab.add(self.variant, &name, &files, json!({})),
            Some(_) => lab.edit(&name, &files),
        }
        lab.patch_spec(&name, json!({ "checksum": proto::digest(&files).replace(':', "-") }));
        lab.await_verdict(&name, &files, Reason::NoTables);
        self.await_idle();

        let later = fresh();
        lab.set_config_map(&name, &later);
        match self.variant {
            Variant::Owned => drop(lab.await_config_map(&name, |repaired| repaired["data"] == json!(files))),
            Variant::External => drop(lab.await_verdict(&name, &later, Reason::NoTables)),
        }
        self.await_idle();
    }

    #[track_caller]
    pub fn await_idle(&self) {
        until("idle workers", || self.metrics(&["tcaplus_queue_depth", "tcaplus_reconciles_running"]) == 0.0);
    }

    /// Keeps it from hearing of resources, but not of ConfigMaps, until the result is released.
    pub fn hold_resource_watch(&self) -> Injection {
        let held = self.proxy.inject(
            |seen| seen.is_watch() && seen.path.ends_with("/tcaplus"),
            Fault::Hold,
            usize::MAX,
        );
        self.proxy.cut();
        until("the watch to be held", || held.hits() > 0);
        held
    }

    /// Waits until it has made `count` more reconciles.
    #[track_caller]
    pub fn await_reconciles(&self, count: usize) {
        let goal = self.metric("tcaplus_reconciles_total") + count as f64;
        until("more reconciles", || self.metric("tcaplus_reconciles_total") >= goal);
    }
}

impl Drop for Operator {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let log = self.log_text();
            let lines: Vec<&str> = log.lines().collect();
            eprintln!(
                "--- the end of the log of {}\n{}",
                self.variant.operator(),
                lines[lines.len().saturating_sub(25)..].join("\n")
            );
        }
    }
}
