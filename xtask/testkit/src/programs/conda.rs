use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fmt};

use anyhow::Result;

use super::{HELM, KIND, Program};
use crate::{Process, ScratchDir};

const ETCD: &str = "3.4.16";

/// The first of micromamba, mamba and conda that is on the path.
pub fn installer() -> Option<PathBuf> {
    let path = env::var_os("PATH")?;
    let find = |name| env::split_paths(&path).map(|dir| dir.join(name)).find(|file| file.is_file());
    ["micromamba", "mamba", "conda"].into_iter().find_map(find)
}

/// A package of conda-forge.
pub struct Package<'a> {
    name: &'static str,
    version: &'a str,
}

impl<'a> Package<'a> {
    pub fn of(program: Program, kubernetes: &'a str) -> Self {
        let (name, version) = match program {
            Program::Etcd => ("etcd", ETCD),
            Program::KubeApiserver | Program::KubeControllerManager => ("kubernetes-server", kubernetes),
            Program::Kubectl => ("kubernetes-client", kubernetes),
            Program::Kind => ("kubernetes-kind", KIND),
            Program::Helm => ("kubernetes-helm", HELM),
        };
        Self { name, version }
    }

    pub fn install(&self, installer: &Path, prefix: &Path) -> Result<()> {
        let mut create = Command::new(installer);
        create.args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]);
        create.arg("--prefix").arg(prefix).arg(format!("{}=={}", self.name, self.version));
        // As a `Process`, it cannot go on writing after this process, and so the cache's lock, is gone.
        let logs = ScratchDir::new()?;
        Process::spawn(create, &logs.path().join("install.log"))?.finish()
    }
}

impl fmt::Display for Package<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.name, self.version)
    }
}
