use std::path::Path;
use std::process::Command;

use anyhow::Result;
use clap::ValueEnum;
use tcaplus_testkit::Cluster;

/// One of the two operators.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Operator {
    Owned,
    External,
}

impl Operator {
    pub const BOTH: [Self; 2] = [Self::Owned, Self::External];

    pub fn chosen_or_both(chosen: Option<Self>) -> Vec<Self> {
        chosen.map_or(Self::BOTH.into(), |operator| vec![operator])
    }

    /// Its name among the folders of `deploy/` and the files of `samples/`.
    pub fn variant(self) -> &'static str {
        match self {
            Self::Owned => "owned",
            Self::External => "external",
        }
    }

    /// The name of its package, program, image, ServiceAccount and Deployment.
    pub fn name(self) -> &'static str {
        match self {
            Self::Owned => "owned-operator",
            Self::External => "external-operator",
        }
    }

    pub fn namespace(self) -> String {
        format!("{}-system", self.name())
    }

    /// Runs `program` under this operator's ServiceAccount, which must be installed.
    pub fn under_service_account(self, program: &Path, cluster: &Cluster) -> Result<Command> {
        let kubeconfig = cluster.dir().join(format!("{}.kubeconfig", self.name()));
        let token = cluster.service_account_token(&self.namespace(), self.name())?;
        cluster.write_kubeconfig(&kubeconfig, &token, &self.namespace(), None)?;
        Ok(configured_only_by(&kubeconfig, program))
    }
}

/// Runs an operator's program with none of the settings that the user's environment may hold.
pub fn configured_only_by(kubeconfig: &Path, program: &Path) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("KUBECONFIG", kubeconfig);
    command
}
