//! The simulator as a program.

use std::{fs, net::SocketAddr, path::PathBuf, time::Duration};

use anyhow::Context;
use clap::Parser;
use tcaplus_simulator::{
    CLUSTER_ID, PROVIDER_ID, REGION, ROLE_ARN, SECRET_ID, SECRET_KEY, Simulator, WEB_IDENTITY_TOKEN,
};
use tokio::signal::unix::{SignalKind, signal};

/// Simulates the TcaplusDB management API in memory. `GET /tables` lists its tables as JSON.
#[derive(Parser)]
#[command(after_help = format!(
    "Region {REGION}, cluster {CLUSTER_ID}, table groups 1 to 255.\nSecret id {SECRET_ID}, key {SECRET_KEY}.\n\
     STS is on the same port: provider {PROVIDER_ID}, role {ROLE_ARN}, token {WEB_IDENTITY_TOKEN}."
))]
struct Args {
    /// The address to listen on. The URL is printed once it does.
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0")]
    listen: SocketAddr,
    /// How long each change to a table takes.
    #[arg(long, value_name = "DURATION", default_value = "500ms", value_parser = humantime::parse_duration)]
    task_duration: Duration,
    /// Behave as the vendor's captured replies suggest, where they differ from its documents.
    #[arg(long)]
    as_captured: bool,
    /// Throttle above this many calls a second of one action. The service documents 20.
    #[arg(long, value_name = "CALLS")]
    action_limit: Option<usize>,
    /// Let a new table take the name of one in the recycle bin. No source says whether the service does.
    #[arg(long)]
    bin_frees_names: bool,
    /// Start with the tables of this .proto file in group 2, as if they were made in the console.
    #[arg(long, value_name = "FILE")]
    console_tables: Option<PathBuf>,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let Args { listen, task_duration, as_captured, action_limit, bin_frees_names, console_tables } =
        Args::parse();
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let simulator = Simulator::listen(listen).with_context(|| format!("cannot listen on {listen}"))?;
    simulator.set_task_duration(task_duration);
    simulator.set_as_captured(as_captured);
    simulator.set_action_limit(action_limit);
    simulator.set_bin_frees_names(bin_frees_names);
    if let Some(path) = console_tables {
        let text = fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
        simulator.create_tables("2", &text, "");
    }
    println!("{}", simulator.endpoint());
    tokio::select! {
        _ = terminate.recv() => Ok(()),
        _ = interrupt.recv() => Ok(()),
    }
}
