//! The flags that kubectl takes with every command. `-h` shows the common ones, and `--help` all.

use std::time::Duration;

use clap::Arg;
use tcaplus_net::kubeconfig::Overrides;

#[derive(clap::Args)]
#[command(next_help_heading = "Cluster options", args = without_effect())]
pub struct Connection {
    #[command(flatten)]
    pub overrides: Overrides,
    /// How long to wait for one request, such as 5s or 1m; 0 for ever
    #[arg(long, global = true, hide_short_help = true, value_name = "DURATION", default_value = "30s", value_parser = duration)]
    pub request_timeout: Duration,
}

/// These are about kubectl's own workings, but a wrapper may pass them to every command.
fn without_effect() -> impl Iterator<Item = Arg> {
    let flag = |name| Arg::new(name).long(name).global(true).hide(true);
    let switch = |name| flag(name).num_args(0..=1).require_equals(true);
    let with_value = ["cache-dir", "kuberc", "log-flush-frequency", "profile", "profile-output", "vmodule"];
    let switches = ["disable-compression", "match-server-version", "warnings-as-errors"];
    let verbosity = flag("v").short('v').value_parser(clap::value_parser!(u32));
    with_value.map(flag).into_iter().chain(switches.map(switch)).chain([verbosity])
}

/// A bare number is seconds.
fn duration(text: &str) -> Result<Duration, humantime::DurationError> {
    text.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(text))
}
