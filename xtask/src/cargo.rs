//! Calls Cargo so that each dependency is compiled as few times as possible.

use std::collections::HashMap;
use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tcaplus_testkit::{command_line, repo_root, stdout_of};

use crate::operator::Operator;

/// The programs that users install. Each is named as its package.
pub const PRODUCTS: [&str; 3] = ["owned-operator", "external-operator", "kubectl-tcaplus"];

/// Cargo turns on the features of dev-dependencies only if it builds a test or an example. Asking for one
/// small example gives the programs the same dependencies as `cargo test --workspace`.
const AS_FOR_TESTS: [&str; 4] = ["build", "--workspace", "--example", "bare-cluster"];

/// Cargo, in the repository's root.
pub fn command() -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.current_dir(repo_root());
    // `cargo run` set these for xtask. Build scripts such as ring's watch them, and would run again.
    for (name, _) in env::vars_os() {
        if name
            .to_str()
            .is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
        {
            cargo.env_remove(name);
        }
    }
    cargo
}

/// The decisions: unit tests, the pure crates, the model, and the client against the simulator.
const QUICK: [&str; 7] =
    ["--lib", "--bins", "--test=schema", "--test=planner", "--test=model", "--test=client", "--test=layers"];

pub fn test(args: &[OsString]) -> Result<()> {
    if let Some((_, rest)) = args.split_first().filter(|(first, _)| *first == "--quick") {
        return run(command().args(["test", "--workspace"]).args(QUICK).args(rest));
    }
    let for_cargo = Vec::from_iter(args.iter().take_while(|&arg| arg != "--").filter_map(|arg| arg.to_str()));
    let release = for_cargo.iter().any(|arg| matches!(*arg, "--release" | "-r")).then_some("--release");
    let mut test = command();
    let picks_others = for_cargo.iter().any(|arg| matches!(*arg, "--test" | "--lib" | "--doc"));
    if !picks_others || for_cargo.contains(&"e2e") {
        test.env("TCAPLUS_TEST_PRODUCTS", build_as_shipped(release)?);
    }
    run(command().args(AS_FOR_TESTS).arg("--bins").args(release))?;
    run(test.args(["test", "--workspace"]).args(args))
}

/// Builds each product alone, as the Dockerfile and `cargo install` do, and returns the folder that holds them.
/// A build of the workspace lends each the features that any other package asks for, and would overwrite them.
fn build_as_shipped(release: Option<&str>) -> Result<PathBuf> {
    let folder = target_dir()?.join(if release.is_some() { "release" } else { "debug" }).join("shipped");
    fs::create_dir_all(&folder)?;
    for product in PRODUCTS {
        let programs =
            Programs::built_by(command().args(["build", "--package", product]).args(release), &[])?;
        for (name, built) in &programs.0 {
            // A rename, because an earlier test run may still be running the old one.
            let staged = tempfile::NamedTempFile::new_in(&folder)?;
            fs::copy(built, &staged)?;
            staged.persist(folder.join(name))?;
        }
    }
    Ok(folder)
}

pub fn chaos(args: &[OsString]) -> Result<()> {
    let programs = build(&[Operator::Owned.name(), Operator::External.name(), "chaos"])?;
    run(programs.command("chaos")?.current_dir(repo_root()).args(args))
}

/// Builds programs in the dev profile, sharing all work with [`test`].
pub fn build(names: &[&str]) -> Result<Programs> {
    Programs::built_by(command().args(AS_FOR_TESTS).args(names.iter().flat_map(|name| ["--bin", name])), &[])
}

pub fn target_dir() -> Result<PathBuf> {
    let metadata = stdout_of(command().args(["metadata", "--no-deps", "--format-version=1"]))?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    Ok(metadata["target_directory"].as_str().context("Cargo named no target folder")?.into())
}

/// Runs a command with its output on the terminal.
pub fn run(command: &mut Command) -> Result<()> {
    let status =
        command.status().with_context(|| format!("cannot run {}", command.get_program().display()))?;
    ensure!(status.success(), "`{}` failed ({status})", command_line(command));
    Ok(())
}

/// Where Cargo put the programs of one build.
pub struct Programs(HashMap<String, PathBuf>);

impl Programs {
    /// Runs a Cargo command that builds. `rustc_args` are for `cargo rustc`.
    pub fn built_by(cargo: &mut Command, rustc_args: &[&str]) -> Result<Self> {
        cargo.args(["--message-format=json-render-diagnostics", "--"]).args(rustc_args);
        let output = cargo.stderr(Stdio::inherit()).output().context("cannot run cargo")?;
        ensure!(output.status.success(), "the build failed");
        let programs = String::from_utf8_lossy(&output.stdout);
        let programs = programs.lines().filter_map(|line| {
            let message: Value = serde_json::from_str(line).ok()?;
            Some((message["target"]["name"].as_str()?.to_owned(), message["executable"].as_str()?.into()))
        });
        Ok(Self(programs.collect()))
    }

    pub fn path(&self, name: &str) -> Result<&PathBuf> {
        self.0.get(name).with_context(|| format!("Cargo did not build {name}"))
    }

    pub fn command(&self, name: &str) -> Result<Command> {
        Ok(Command::new(self.path(name)?))
    }
}
