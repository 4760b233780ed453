//! Downloads a program from its makers, for machines without conda.

use std::env::consts;
use std::path::Path;
use std::process::Command;
use std::{fmt, fs};

use anyhow::{Context, Result, ensure};

use super::{HELM, KIND, Program};
use crate::{ScratchDir, os, sha256, stdout_of};

const ETCD: &str = "3.5.21";

/// Where releases come from, and for which platform.
pub struct Origin<'a> {
    kubernetes: &'a str,
    github: &'a str,
    helm: &'a str,
    os: &'a str,
    arch: &'a str,
}

impl Origin<'_> {
    pub fn official() -> Self {
        Self {
            kubernetes: "https://dl.k8s.io",
            github: "https://github.com",
            helm: "https://get.helm.sh",
            os: if consts::OS == "macos" { "darwin" } else { consts::OS },
            arch: match consts::ARCH {
                "x86_64" => "amd64",
                "aarch64" => "arm64",
                other => other,
            },
        }
    }
}

/// One downloadable file and its published checksum.
pub struct Release {
    program: Program,
    version: String,
    folder_url: String,
    file: String,
    checksum_file: String,
}

impl Release {
    pub fn of(program: Program, kubernetes: &str, origin: &Origin) -> Result<Self> {
        let Origin { github, os, arch, .. } = *origin;
        let name = program.name();
        ensure!(
            os == "linux" || matches!(program, Program::Kubectl | Program::Kind | Program::Helm),
            "the control plane is released only for Linux; install micromamba to get conda-forge's build"
        );
        let (version, folder_url, file, checksum_file) = match program {
            Program::Etcd => (
                ETCD,
                format!("{github}/etcd-io/etcd/releases/download/v{ETCD}"),
                format!("etcd-v{ETCD}-{os}-{arch}.tar.gz"),
                "SHA256SUMS".to_owned(),
            ),
            Program::Kind => (
                KIND,
                format!("{github}/kubernetes-sigs/kind/releases/download/v{KIND}"),
                format!("kind-{os}-{arch}"),
                format!("kind-{os}-{arch}.sha256sum"),
            ),
            Program::Helm => (
                HELM,
                origin.helm.to_owned(),
                format!("helm-v{HELM}-{os}-{arch}.tar.gz"),
                format!("helm-v{HELM}-{os}-{arch}.tar.gz.sha256sum"),
            ),
            Program::KubeApiserver | Program::KubeControllerManager | Program::Kubectl => (
                kubernetes,
                format!("{}/release/v{kubernetes}/bin/{os}/{arch}", origin.kubernetes),
                name.to_owned(),
                format!("{name}.sha256"),
            ),
        };
        Ok(Self { program, version: version.to_owned(), folder_url, file, checksum_file })
    }

    /// Puts the program in `prefix/bin`, if the download has its published checksum.
    pub fn install(&self, prefix: &Path) -> Result<()> {
        let downloads = ScratchDir::new()?;
        let downloads = downloads.path();
        let checksums = self.download(&self.checksum_file, downloads)?;
        let expected = checksum_of(&self.file, &String::from_utf8_lossy(&checksums))
            .with_context(|| format!("{} has no checksum for {}", self.checksum_file, self.file))?;
        let actual = sha256(&self.download(&self.file, downloads)?);
        ensure!(actual == expected, "{} has the SHA-256 {actual}, but {expected:?} was published", self.file);

        let mut program = self.file.clone();
        if let Some(folder) = self.file.strip_suffix(".tar.gz") {
            // Helm's folder is named after the platform alone.
            let folder = folder.trim_start_matches(&format!("helm-v{HELM}-"));
            program = format!("{folder}/{}", self.program.name());
            stdout_of(Command::new("tar").current_dir(downloads).args(["-xzf", &self.file, &program]))?;
        }
        let installed = prefix.join("bin").join(self.program.name());
        fs::create_dir_all(prefix.join("bin"))?;
        // Not `fs::copy`: a child that another thread forks meanwhile would keep the file busy.
        stdout_of(Command::new("mv").arg(downloads.join(program)).arg(&installed))?;
        Ok(os::make_owner_only(&installed)?)
    }

    /// curl knows the user's proxies and certificate authorities.
    fn download(&self, file: &str, into: &Path) -> Result<Vec<u8>> {
        let mut curl = Command::new("curl");
        curl.args(["--fail", "--silent", "--show-error", "--location", "--retry", "2"]);
        curl.args(["--connect-timeout", "20", "--speed-limit", "1000", "--speed-time", "60"]);
        stdout_of(
            curl.current_dir(into).args(["--output", file]).arg(format!("{}/{file}", self.folder_url)),
        )?;
        Ok(fs::read(into.join(file))?)
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.program.name(), self.version)
    }
}

/// Reads `sha256sum`'s format, or a checksum that stands alone.
fn checksum_of(file: &str, checksums: &str) -> Option<String> {
    checksums.lines().find_map(|line| {
        let mut words = line.split_whitespace();
        let checksum = words.next()?;
        words.next().is_none_or(|name| name.trim_start_matches('*') == file).then(|| checksum.to_lowercase())
    })
}

#[cfg(test)]
mod tests;
