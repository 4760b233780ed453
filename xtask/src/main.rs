//! The project's development commands, run as `cargo xtask COMMAND`.

mod bench;
mod cargo;
mod crds;
mod demo;
mod image;
mod install_check;
mod operator;
mod progress;
mod reference;
mod release;
mod values_schema;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Parser};

/// Development commands of the Tcaplus operators.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Start a cluster and walk through both operators, checking every step
    Demo(demo::Options),
    /// Build the programs, then run `cargo test --workspace`. With --quick first, only the tests of decisions, with no cluster
    Test(Forwarded),
    /// Write the CRD into deploy/crd, the reference of its fields, and the chart's copies of what it shares with kustomize
    GenCrds {
        /// Write nothing, and fail if a file is stale
        #[arg(long)]
        check: bool,
    },
    /// Build the operators' container images
    Image(image::Options),
    /// Build in release mode, then run the benchmark
    Bench(Forwarded),
    /// Run the operators through random edits and faults
    Chaos(Forwarded),
    /// Install the committed programs from a git URL and from packaged crates, and run the samples with them
    CheckInstall,
    /// Install, upgrade and uninstall the Helm chart as pods on kind, with the sample chart and keyless login
    CheckChart(demo::NodeImage),
    /// Build the files of a release
    Release(release::Options),
}

#[derive(Args)]
#[command(disable_help_flag = true)]
struct Forwarded {
    /// Passed on as they are
    #[arg(trailing_var_arg = true, allow_hyphen_values = true, value_name = "ARGS")]
    _args: Vec<OsString>,
}

impl Forwarded {
    /// Not what clap parsed, which lacks a leading `--`. That matters in `cargo xtask test -- --ignored`.
    fn args(&self) -> Vec<OsString> {
        std::env::args_os().skip(2).collect()
    }
}

fn main() -> ExitCode {
    match run(Task::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(task: Task) -> Result<()> {
    match task {
        Task::Demo(options) => demo::run(&options),
        Task::Test(forwarded) => cargo::test(&forwarded.args()),
        Task::GenCrds { check } => crds::generate(check),
        Task::Image(options) => image::run(&options),
        Task::Bench(forwarded) => bench::run(&forwarded.args()),
        Task::Chaos(forwarded) => cargo::chaos(&forwarded.args()),
        Task::CheckInstall => install_check::run(),
        Task::CheckChart(node) => demo::check_chart(&node),
        Task::Release(options) => release::run(&options),
    }
}
