//! A real Kubernetes control plane on loopback, for tests, the demo and the benchmark, and a proxy that breaks the
//! way to it.
//!
//! [`Cluster`] runs etcd, kube-apiserver and kube-controller-manager. It has no nodes, so it accepts pods
//! and never runs them. Nothing that this crate starts outlives its parent: see [`Finally`].

#![warn(missing_docs)]

mod cluster;
mod control_plane;
mod credentials;
mod finally;
mod os;
mod port;
mod process;
mod programs;
#[cfg(feature = "proxy")]
pub mod proxy;
mod scratch;
mod signal;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

pub use cluster::{Backup, Cluster};
pub use finally::Finally;
pub use port::Port;
pub use process::Process;
pub use programs::Program;
pub use scratch::ScratchDir;
pub use signal::Signal;

/// The root of the checkout that this crate was built from.
pub fn repo_root() -> PathBuf {
    let manifest_dir = Path::new(env!("CARGO_MANIFEST_DIR"));
    manifest_dir.ancestors().nth(2).expect("the crate is two folders below the root").to_owned()
}

/// Helm for one cluster, with its own files in `scratch`. Its `HELM_KUBE*` variables would override the kubeconfig.
pub fn helm(kubeconfig: &Path, scratch: &Path) -> Result<Command> {
    let mut helm = Command::new(Program::Helm.path()?);
    helm.env_clear().env("HOME", scratch).env("KUBECONFIG", kubeconfig);
    Ok(helm)
}

/// Runs a command to its end and returns its standard output. On failure the error holds its standard error.
pub fn stdout_of(command: &mut Command) -> Result<String> {
    let output =
        command.output().with_context(|| format!("cannot run {}", command.get_program().display()))?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "`{}` failed: {}", command_line(command), stderr.trim());
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// A command as a person would type it.
pub fn command_line(command: &Command) -> String {
    let program = Path::new(command.get_program()).file_name().unwrap_or_default();
    let words = [program].into_iter().chain(command.get_args()).map(|word| {
        let word = word.to_string_lossy();
        let is_plain =
            !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_=+./:,@".contains(c));
        if is_plain { word.into_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
    });
    words.collect::<Vec<_>>().join(" ")
}

/// The SHA-256 of these bytes, in hex.
pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(ring::digest::digest(&ring::digest::SHA256, bytes))
}
