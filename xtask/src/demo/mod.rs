//! `cargo xtask demo`: a cluster, the operators, and a walk in which every step is checked.

mod chart;
mod embedded;
mod kind;
mod resource;
mod shell;
mod walk;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};

pub use self::chart::check_chart;
use self::embedded::Embedded;
use self::kind::Kind;
use self::shell::Shell;
use crate::operator::Operator;

/// The simulator's package and program.
const SIMULATOR: &str = "tcaplus-simulator";

#[derive(Args)]
pub struct Options {
    /// Show only this operator
    #[arg(long)]
    operator: Option<Operator>,
    /// The cluster to use [default: kind if Docker works and the node image can be had, else embedded]
    #[arg(long)]
    cluster: Option<ClusterKind>,
    #[command(flatten)]
    node: NodeImage,
    /// Leave the cluster running, and print how to reach it
    #[arg(long)]
    keep: bool,
}

#[derive(Args)]
pub struct NodeImage {
    /// kind's node image
    #[arg(long, env = "KIND_NODE_IMAGE", default_value = "kindest/node:v1.34.3", value_name = "IMAGE")]
    node_image: String,
}

#[derive(Clone, Copy, ValueEnum)]
enum ClusterKind {
    /// A node in Docker; the operators run as pods
    Kind,
    /// A control plane on loopback; the operators run as processes under their ServiceAccounts
    Embedded,
}

/// A cluster with the simulator beside it. Dropping it removes both.
trait Stage {
    fn shell(&self) -> &Shell;

    /// Gets an operator running whose manifests have just been applied.
    fn start(&mut self, operator: Operator) -> Result<()>;

    /// Shows and returns an operator's log.
    fn show_log(&self, operator: Operator) -> Result<String>;

    /// Shows the request for a page of the simulator, and returns the page.
    fn ask_simulator(&self, path: &str) -> Result<String>;

    /// Returns once these pods, which have just been created, are Ready.
    fn run_pods(&self, names: &[&str]) -> Result<()>;

    /// Leaves it running, and says how to use it and how to end it.
    fn keep(self: Box<Self>) -> Result<()>;
}

pub fn run(options: &Options) -> Result<()> {
    let operators = Operator::chosen_or_both(options.operator);
    let mut stage: Box<dyn Stage> = match choose_cluster(options)? {
        ClusterKind::Kind => Box::new(Kind::create(&options.node.node_image, &operators)?),
        ClusterKind::Embedded => Box::new(Embedded::create(&operators)?),
    };
    let outcome = operators.iter().try_for_each(|&operator| walk::run(stage.as_mut(), operator));
    match &outcome {
        Ok(()) => println!("\nEvery step passed. The tables were made in a simulator, not in Tencent Cloud."),
        // Keeping the cluster may never return.
        Err(error) if options.keep => eprintln!("\nA step failed: {error:#}"),
        Err(_) => {}
    }
    if options.keep {
        stage.keep()?;
    }
    outcome
}

fn choose_cluster(options: &Options) -> Result<ClusterKind> {
    match options.cluster {
        Some(ClusterKind::Embedded) => Ok(ClusterKind::Embedded),
        Some(ClusterKind::Kind) => {
            kind::prepare(&options.node.node_image).context("cannot use kind (try --cluster embedded)")?;
            Ok(ClusterKind::Kind)
        }
        None => Ok(match kind::prepare(&options.node.node_image) {
            Ok(()) => ClusterKind::Kind,
            Err(why) => {
                println!("Using the embedded cluster, not kind: {why}");
                ClusterKind::Embedded
            }
        }),
    }
}
