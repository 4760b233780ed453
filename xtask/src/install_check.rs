//! Checks that the programs work when installed outside the checkout, by both of Cargo's routes.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use tcaplus_testkit::{Cluster, Process, ScratchDir, repo_root, stdout_of};

use crate::cargo::{self, PRODUCTS};
use crate::operator::{Operator, configured_only_by};

/// The products' libraries, which would be published with them.
const LIBRARIES: [&str; 7] = [
    "tcaplus-api",
    "tcaplus-net",
    "tcaplus-operator",
    "tcaplus-runtime",
    "tcaplus-schema",
    "tcaplus-planner",
    "tcaplus-tencent",
];

pub fn run() -> Result<()> {
    let work = Workplace { dir: ScratchDir::new()?, target: cargo::target_dir()?.join("check-install") };
    // A clone, so that a file which was never committed is missed here as it would be by a user.
    let clone = work.dir.path().join("clone");
    stdout_of(Command::new("git").arg("clone").arg(repo_root()).arg(&clone))?;

    let from_git = work.install_from_git(&clone)?;
    let from_crates = work.install_from_crates(&clone)?;
    fs::remove_dir_all(clone)?;
    for (route, bin) in [("a git URL", from_git), ("packaged crates", from_crates)] {
        run_samples(&bin).with_context(|| format!("installed from {route}"))?;
        println!("Installed from {route}: both samples are Ready, and kubectl-tcaplus checks a schema.");
    }
    Ok(())
}

struct Workplace {
    dir: ScratchDir,
    /// Kept between runs, so that the dependencies are compiled once.
    target: PathBuf,
}

impl Workplace {
    fn cargo(&self) -> Command {
        let mut cargo = cargo::command();
        cargo.current_dir(self.dir.path()).env("CARGO_TARGET_DIR", &self.target);
        // A packaged crate has no profile. With the workspace's, both routes share their dependencies.
        cargo.env("CARGO_PROFILE_DEV_DEBUG", "false");
        cargo
    }

    fn install_from_git(&self, clone: &Path) -> Result<PathBuf> {
        let root = self.dir.path().join("from-git");
        let mut install = self.cargo();
        install.args(["install", "--debug", "--locked", "--git", &format!("file://{}", clone.display())]);
        cargo::run(install.arg("--root").arg(&root).args(PRODUCTS))?;
        Ok(root.join("bin"))
    }

    fn install_from_crates(&self, clone: &Path) -> Result<PathBuf> {
        // The install below is the verification.
        let mut package = self.cargo();
        cargo::run(package.current_dir(clone).args(["package", "--workspace", "--no-verify"]))?;
        let root = self.dir.path().join("from-crates");
        let mut patches = Vec::new();
        for library in LIBRARIES {
            // The unpacked crates stand in for a registry that has them.
            patches.push(format!("--config=patch.crates-io.{library}.path={:?}", self.unpack(library)?));
        }
        for product in PRODUCTS {
            let mut install = self.cargo();
            install.args(["install", "--debug", "--path"]).arg(self.unpack(product)?);
            cargo::run(install.args(&patches).arg("--root").arg(&root))?;
        }
        Ok(root.join("bin"))
    }

    fn unpack(&self, package: &str) -> Result<PathBuf> {
        let name = format!("{package}-{}", env!("CARGO_PKG_VERSION"));
        let archive = self.target.join(format!("package/{name}.crate"));
        stdout_of(Command::new("tar").current_dir(self.dir.path()).arg("-xzf").arg(archive))?;
        Ok(self.dir.path().join(name))
    }
}

/// Does what a user would: applies the CRD that the operator prints, and runs it with no arguments.
fn run_samples(bin: &Path) -> Result<()> {
    let samples = repo_root().join("samples");
    stdout_of(Command::new(bin.join("kubectl-tcaplus")).arg("check").arg(samples.join("game-owned.yaml")))?;
    for operator in Operator::BOTH {
        let cluster = Cluster::start()?;
        let kubectl = |args: &str, file: &Path| stdout_of(cluster.kubectl().args(args.split(' ')).arg(file));
        let program = bin.join(operator.name());

        let crd = cluster.dir().join("crd.yaml");
        fs::write(&crd, stdout_of(Command::new(&program).arg("crd"))?)?;
        kubectl("delete -f", &crd)?;
        kubectl("apply -f", &crd)?;
        kubectl("wait --for=condition=Established -f", &crd)?;

        let mut command = configured_only_by(cluster.kubeconfig(), &program);
        command.current_dir(cluster.dir());
        let running = Process::spawn(command, &cluster.dir().join("operator.log"))?;
        kubectl("apply -f", &samples.join(format!("{}.yaml", operator.variant())))?;
        let wait = ["wait", "tcaplus/tcaplus-sample", "--for=condition=Ready", "--timeout=5s"];
        running.wait_until(|| stdout_of(cluster.kubectl().args(wait)))?;
    }
    Ok(())
}
