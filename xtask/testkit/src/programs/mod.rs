//! Finds the programs that a cluster needs, and installs the missing ones.

mod cache;
mod conda;
mod upstream;

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

const FOLDER_VARIABLE: &str = "TCAPLUS_TEST_BIN";
const VERSION_VARIABLE: &str = "TCAPLUS_TEST_KUBERNETES";
const DEFAULT_KUBERNETES: &str = "1.34.3";
const KIND: &str = "0.31.0";
const HELM: &str = "4.2.0";

/// A program that the tests or the demo run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant is the program's name")]
pub enum Program {
    Etcd,
    KubeApiserver,
    KubeControllerManager,
    Kubectl,
    Kind,
    Helm,
}

impl Program {
    /// The program in the folder that `TCAPLUS_TEST_BIN` names, or else its pinned version in the user's
    /// cache, installed on first use. `TCAPLUS_TEST_KUBERNETES` picks the version of Kubernetes.
    pub fn path(self) -> Result<PathBuf> {
        if let Some(folder) = variable(FOLDER_VARIABLE) {
            return self.in_folder(&folder);
        }
        let kubernetes = kubernetes_version(env::var(VERSION_VARIABLE).ok().as_deref())?;
        self.install(&cache::root()?, &kubernetes).with_context(|| {
            format!("cannot install {}; set {FOLDER_VARIABLE} to a folder that holds it", self.name())
        })
    }

    fn name(self) -> &'static str {
        match self {
            Self::Etcd => "etcd",
            Self::KubeApiserver => "kube-apiserver",
            Self::KubeControllerManager => "kube-controller-manager",
            Self::Kubectl => "kubectl",
            Self::Kind => "kind",
            Self::Helm => "helm",
        }
    }

    fn in_folder(self, folder: &Path) -> Result<PathBuf> {
        let path = std::path::absolute(folder.join(self.name()))?;
        ensure!(path.is_file(), "{FOLDER_VARIABLE} names {}, which has no {}", folder.display(), self.name());
        Ok(path)
    }

    fn install(self, cache: &Path, kubernetes: &str) -> Result<PathBuf> {
        let prefix = match conda::installer() {
            Some(installer) => {
                let package = conda::Package::of(self, kubernetes);
                cache::once(cache, &package.to_string(), |prefix| package.install(&installer, prefix))?
            }
            None => {
                let release = upstream::Release::of(self, kubernetes, &upstream::Origin::official())?;
                cache::once(cache, &release.to_string(), |prefix| release.install(prefix))?
            }
        };
        Ok(prefix.join("bin").join(self.name()))
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn kubernetes_version(chosen: Option<&str>) -> Result<String> {
    let version = chosen.filter(|version| !version.is_empty()).unwrap_or(DEFAULT_KUBERNETES);
    let version = version.strip_prefix('v').unwrap_or(version);
    ensure!(
        version.split('.').count() == 3 && version.split('.').all(|part| part.parse::<u16>().is_ok()),
        "{VERSION_VARIABLE} is {version:?}, not a full version such as {DEFAULT_KUBERNETES}"
    );
    Ok(version.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_has_three_numbers() {
        assert_eq!(kubernetes_version(None).unwrap(), DEFAULT_KUBERNETES);
        assert_eq!(kubernetes_version(Some("v1.31.4")).unwrap(), "1.31.4");
        for bad in ["1.31", "latest", "../1.2"] {
            assert!(kubernetes_version(Some(bad)).unwrap_err().to_string().contains(VERSION_VARIABLE));
        }
    }

    #[test]
    fn a_named_folder_must_hold_the_program() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("etcd"), "").unwrap();
        assert_eq!(Program::Etcd.in_folder(folder.path()).unwrap(), folder.path().join("etcd"));
        assert!(Program::Kind.in_folder(folder.path()).unwrap_err().to_string().ends_with("has no kind"));
    }
}
