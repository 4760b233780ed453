//! Measures the operators beside a textbook one and the floor. docs/performance.md has the method.

mod chain;
mod chart;
mod contestant;
mod edits;
mod figures;
mod fleet;
mod plugin;
mod pods;
mod race;
mod scale;
mod start;
mod statuses;
mod templates;
mod workload;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};
use tcaplus_e2e::Variant;

use figures::Figures;

/// Runs the operators, a textbook one and the bare writes on a real API server, and prints the figures.
#[derive(Parser)]
#[command(bin_name = "cargo xtask bench")]
struct Options {
    /// How often each contestant runs
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..))]
    rounds: u16,

    /// How many resources
    #[arg(long, default_value_t = 2000)]
    resources: usize,

    /// How many resources the scale part grows to
    #[arg(long, default_value_t = 20_000)]
    scale: usize,

    /// How many unrelated ConfigMaps of 20 KiB
    #[arg(long, default_value_t = 10_000)]
    unrelated: usize,

    /// Edits of each kind per round
    #[arg(long, default_value_t = 500)]
    edits: usize,

    /// The sizes of the fleet, in realms
    #[arg(long, value_delimiter = ',', default_values = ["1000", "100"])]
    realms: Vec<usize>,

    /// How many milliseconds the simulator takes to alter a table
    #[arg(long, default_value_t = 500)]
    task_ms: u64,

    /// Run only these parts
    #[arg(long, value_enum, value_delimiter = ',', default_values = ["race", "scale", "templates", "fleet", "chain", "pods", "plugin"])]
    only: Vec<Part>,

    /// Run only one variant. The fleet runs just one anyway, by default the external
    #[arg(long, value_parser = ["owned", "external"])]
    operator: Option<String>,

    /// Another contestant: a shell command that runs an operator with KUBECONFIG, which must write
    /// status.appliedDigest and Ready. TCAPLUS_BENCH_VARIANT tells it which variant is running
    #[arg(long, value_name = "COMMAND")]
    contestant: Vec<String>,

    /// Draw the race into this SVG file
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
}

#[derive(ValueEnum, Clone, Copy, PartialEq)]
enum Part {
    Race,
    Scale,
    Templates,
    Fleet,
    Chain,
    Pods,
    Plugin,
}

fn main() -> Result<()> {
    let options = Options::parse();
    ensure!(
        cfg!(target_os = "linux"),
        "the benchmark reads CPU time and memory from /proc, so it needs Linux"
    );
    ensure!(
        (2..=options.resources.min(options.unrelated)).contains(&options.edits),
        "--edits must be from 2 to the smaller of --resources and --unrelated"
    );
    ensure!(options.scale > options.resources, "--scale must be above --resources");
    ensure!(options.realms.iter().all(|realms| *realms >= 2), "--realms must be at least 2");

    let mut races = Vec::new();
    for variant in Variant::BOTH {
        if options.operator.as_ref().is_some_and(|only| only != variant.folder()) {
            continue;
        }
        if options.only.contains(&Part::Race) {
            let figures: Figures = race::run(variant, &options)?;
            println!("\n### {}\n\n{figures}", variant.operator());
            races.push((variant.operator(), figures));
        }
        if options.only.contains(&Part::Scale) {
            println!("\n### {} at scale\n\n{}", variant.operator(), scale::run(variant, &options)?);
        }
    }
    if options.only.contains(&Part::Templates) {
        println!("\n### 120 templates of 900 KiB\n\n{}", templates::run()?);
    }
    if options.only.contains(&Part::Fleet) {
        let variant =
            if options.operator.as_deref() == Some("owned") { Variant::Owned } else { Variant::External };
        println!("\n### A fleet under {}\n\n{}", variant.operator(), fleet::run(variant, &options)?);
    }
    if options.only.contains(&Part::Chain) {
        println!("\n### A chain of realms\n\n{}", chain::run()?);
    }
    if options.only.contains(&Part::Pods) {
        println!("\n### Pods\n\n{}", pods::run()?);
    }
    if options.only.contains(&Part::Plugin) {
        plugin::run()?;
    }
    if let Some(path) = options.chart {
        std::fs::write(&path, chart::draw(&races))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}
