use std::net::{SocketAddr, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::credentials::{Credentials, write_kubeconfig};
use crate::{Port, Process, Program, ScratchDir, Signal, control_plane, repo_root, stdout_of};

/// A running control plane with `deploy/crd` applied. Its processes and files go when it does.
pub struct Cluster {
    // Fields drop in this order: the programs end before their folders go.
    programs: Mutex<Programs>,
    site: Site,
}

/// Each is `None` only while it is being restarted.
#[derive(Default)]
struct Programs {
    controller_manager: Option<Process>,
    api_server: Option<Process>,
    etcd: Option<Process>,
}

/// A copy of etcd's data.
pub struct Backup(ScratchDir);

/// What the programs need before they start, and keep over a restart.
struct Site {
    kubectl: PathBuf,
    kubeconfig: PathBuf,
    credentials: Credentials,
    api_port: Port,
    etcd_port: Port,
    etcd_peer_port: Port,
    etcd_dir: ScratchDir,
    dir: ScratchDir,
}

impl Cluster {
    /// Starts a cluster, first installing its programs if need be, and returns when it is ready.
    pub fn start() -> Result<Self> {
        let site = Site::prepare()?;
        let etcd = site.start_etcd()?;
        let api_server = site.start_api_server()?;
        // The garbage collector looks for new kinds only every 30 seconds, so the CRD comes first.
        site.install_crd(&api_server)?;
        let controller_manager = site.start_controller_manager()?;
        let programs = Programs {
            controller_manager: Some(controller_manager),
            api_server: Some(api_server),
            etcd: Some(etcd),
        };
        Ok(Self { programs: Mutex::new(programs), site })
    }

    /// The administrator's kubeconfig.
    pub fn kubeconfig(&self) -> &Path {
        &self.site.kubeconfig
    }

    /// Where the API server listens, with TLS.
    pub fn addr(&self) -> SocketAddr {
        self.site.api_port.addr()
    }

    /// The authority that signed the API server's certificate, which names `127.0.0.1` and `localhost`.
    pub fn ca_pem(&self) -> Vec<u8> {
        self.site.credentials.ca_pem.clone().into_bytes()
    }

    /// An administrator's client certificate and its key, as PEM.
    pub fn client_identity(&self) -> (String, String) {
        self.site.credentials.client_identity.clone()
    }

    /// A folder that goes with the cluster. It holds the programs' logs, and has room for the caller's files.
    pub fn dir(&self) -> &Path {
        self.site.dir.path()
    }

    /// kubectl as the administrator. It neither reads nor writes the user's own configuration.
    pub fn kubectl(&self) -> Command {
        self.site.kubectl()
    }

    /// Helm as the administrator, likewise.
    pub fn helm(&self) -> Result<Command> {
        crate::helm(self.kubeconfig(), self.dir())
    }

    /// A token of an existing ServiceAccount, good for a week.
    pub fn service_account_token(&self, namespace: &str, name: &str) -> Result<String> {
        let args = ["create", "token", name, "--namespace", namespace, "--duration=168h"];
        Ok(stdout_of(self.kubectl().args(args))?.trim().to_owned())
    }

    /// Writes a kubeconfig for `token`. With `via_proxy` it points at that fault proxy.
    pub fn write_kubeconfig(
        &self,
        path: &Path,
        token: &str,
        namespace: &str,
        via_proxy: Option<SocketAddr>,
    ) -> Result<()> {
        let cluster = match via_proxy {
            Some(proxy) => json!({ "server": format!("https://{proxy}"), "insecure-skip-tls-verify": true }),
            None => self.site.credentials.cluster(&format!("https://{}", self.addr())),
        };
        write_kubeconfig(path, &cluster, token, namespace)
    }

    /// Kills the API server, starts another on the same port, and returns when that is ready.
    pub fn restart_api_server(&self) -> Result<()> {
        let api_server = &mut self.programs().api_server;
        drop(api_server.take());
        *api_server = Some(self.site.start_api_server()?);
        Ok(())
    }

    /// Copies etcd's data as a snapshot of its volume would. No connection breaks.
    pub fn back_up_etcd(&self) -> Result<Backup> {
        let (programs, backup) = (self.programs(), ScratchDir::new()?);
        let etcd = programs.etcd.as_ref().context("etcd is not running")?;
        etcd.signal(Signal::Stop)?;
        let copied = copy_etcd_data(self.site.etcd_dir.path(), backup.path());
        etcd.signal(Signal::Cont)?;
        copied.map(|()| Backup(backup))
    }

    /// Kills the control plane and starts it on the older data, so that resourceVersions go back.
    pub fn restore_etcd(&self, backup: &Backup) -> Result<()> {
        let (programs, data) = (&mut *self.programs(), self.site.etcd_dir.path());
        *programs = Programs::default();
        std::fs::remove_dir_all(data.join("member"))?;
        copy_etcd_data(backup.0.path(), data)?;
        programs.etcd = Some(self.site.start_etcd()?);
        programs.api_server = Some(self.site.start_api_server()?);
        programs.controller_manager = Some(self.site.start_controller_manager()?);
        Ok(())
    }

    fn programs(&self) -> MutexGuard<'_, Programs> {
        self.programs.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn copy_etcd_data(from: &Path, to: &Path) -> Result<()> {
    stdout_of(Command::new("cp").arg("-R").arg(from.join("member")).arg(to)).map(drop)
}

impl Site {
    fn prepare() -> Result<Self> {
        let kubectl = Program::Kubectl.path()?;
        let dir = ScratchDir::new()?;
        let api_port = Port::reserve()?;
        let credentials = Credentials::generate(dir.path())?;
        let kubeconfig = dir.path().join("admin.kubeconfig");
        let server = format!("https://{}", api_port.addr());
        write_kubeconfig(&kubeconfig, &credentials.cluster(&server), &credentials.admin_token, "default")?;
        Ok(Self {
            kubectl,
            kubeconfig,
            credentials,
            api_port,
            etcd_port: Port::reserve()?,
            etcd_peer_port: Port::reserve()?,
            etcd_dir: ScratchDir::in_memory()?,
            dir,
        })
    }

    fn kubectl(&self) -> Command {
        let mut kubectl = Command::new(&self.kubectl);
        kubectl.env("KUBECONFIG", &self.kubeconfig);
        kubectl.env("KUBECACHEDIR", self.dir.path().join("kubectl-cache")).env("KUBERC", "off");
        kubectl
    }

    fn start_etcd(&self) -> Result<Process> {
        let client = self.etcd_port.addr();
        let command = control_plane::etcd(self.etcd_dir.path(), client, self.etcd_peer_port.addr())?;
        let log = self.dir.path().join("etcd.log");
        let etcd = Process::spawn_with_stdin(command, &log, self.etcd_dir.hold()?)?;
        etcd.wait_until(|| Ok(TcpStream::connect(client)?))?;
        Ok(etcd)
    }

    fn start_api_server(&self) -> Result<Process> {
        let command =
            control_plane::api_server(self.api_port.addr(), self.etcd_port.addr(), &self.credentials)?;
        let server = Process::spawn(command, &self.dir.path().join("kube-apiserver.log"))?;
        server.wait_until(|| Ok(TcpStream::connect(self.api_port.addr())?))?;
        server.wait_until(|| self.get("/readyz"))?;
        Ok(server)
    }

    fn install_crd(&self, api_server: &Process) -> Result<()> {
        stdout_of(self.kubectl().args(["apply", "--kustomize"]).arg(repo_root().join("deploy/crd")))?;
        // By name, so that discovery has to know the kind.
        api_server.wait_until(|| stdout_of(self.kubectl().args(["get", "tcaplus"])))?;
        Ok(())
    }

    fn start_controller_manager(&self) -> Result<Process> {
        let command = control_plane::controller_manager(&self.kubeconfig)?;
        let manager = Process::spawn(command, &self.dir.path().join("kube-controller-manager.log"))?;
        // It serves no probe here, but fills this role as soon as its controllers run.
        manager.wait_until(|| {
            let view = self.get("/apis/rbac.authorization.k8s.io/v1/clusterroles/view")?;
            ensure!(view.contains(r#""tcaplus""#), "the roles are not aggregated yet");
            Ok(())
        })?;
        Ok(manager)
    }

    fn get(&self, path: &str) -> Result<String> {
        stdout_of(self.kubectl().args(["get", "--request-timeout=10s", "--raw", path]))
    }
}
