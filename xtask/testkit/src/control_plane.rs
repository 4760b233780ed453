//! The command line of each program of the control plane.

use std::net::SocketAddr;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::Program;
use crate::credentials::Credentials;

/// Room for a benchmark's history between two compactions.
const ETCD_QUOTA_BYTES: u64 = 8 << 30;

pub fn etcd(data: &Path, client: SocketAddr, peer: SocketAddr) -> Result<Command> {
    let mut etcd = Command::new(Program::Etcd.path()?);
    etcd.arg("--data-dir").arg(data).args([
        format!("--listen-client-urls=http://{client}"),
        format!("--advertise-client-urls=http://{client}"),
        format!("--listen-peer-urls=http://{peer}"),
        format!("--initial-advertise-peer-urls=http://{peer}"),
        format!("--initial-cluster=default=http://{peer}"),
        format!("--quota-backend-bytes={ETCD_QUOTA_BYTES}"),
    ]);
    // A lone member waits out an election before it serves.
    etcd.args(["--unsafe-no-fsync", "--heartbeat-interval=20", "--election-timeout=100"]);
    // etcd 3.4 refuses to start on Arm without this.
    if cfg!(target_arch = "aarch64") {
        etcd.env("ETCD_UNSUPPORTED_ARCH", "arm64");
    }
    Ok(etcd)
}

pub fn api_server(listen: SocketAddr, etcd: SocketAddr, credentials: &Credentials) -> Result<Command> {
    let mut server = Command::new(Program::KubeApiserver.path()?);
    server.args([
        format!("--etcd-servers=http://{etcd}"),
        format!("--bind-address={}", listen.ip()),
        format!("--advertise-address={}", listen.ip()),
        format!("--secure-port={}", listen.port()),
    ]);
    server.args([
        "--endpoint-reconciler-type=none",
        "--service-cluster-ip-range=10.96.0.0/24",
        "--service-account-issuer=https://kubernetes.default.svc",
        "--authorization-mode=RBAC",
        // On by default in OpenShift: blockOwnerDeletion then needs a right on the owner's finalizers.
        "--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
    ]);
    for (flag, file) in &credentials.server_flags {
        server.arg(flag).arg(file);
    }
    Ok(server)
}

pub fn controller_manager(kubeconfig: &Path) -> Result<Command> {
    let mut manager = Command::new(Program::KubeControllerManager.path()?);
    manager.arg("--kubeconfig").arg(kubeconfig).args([
        "--controllers=garbagecollector,namespace,clusterrole-aggregation,resourcequota",
        "--secure-port=0",
        "--leader-elect=false",
        "--kube-api-qps=200",
        "--kube-api-burst=400",
    ]);
    Ok(manager)
}
