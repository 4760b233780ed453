//! The command line.

use std::{net::SocketAddr, num::NonZero, time::Duration};

use clap::{ArgAction, Parser, Subcommand, builder::BoolishValueParser};
use tcaplus_planner::hex_digest;
use tcaplus_runtime::logging::LogFormat;
use tcaplus_tencent::Endpoint;

/// Keeps TcaplusDB tables in step with the .proto files of Tcaplus resources.
///
/// It reaches the cluster through KUBECONFIG, or as its pod's ServiceAccount.
#[derive(Parser, Debug)]
#[command(version)]
pub(super) struct Options {
    #[command(subcommand)]
    pub command: Option<Command>,

    /// Serve only this namespace; repeat it, or separate several with commas [default: all]
    #[arg(short, long, env = "TCAPLUS_NAMESPACE", value_delimiter = ',', value_parser = namespace)]
    pub namespace: Vec<String>,

    /// Serve only resources whose labels match this selector, such as shard=a
    #[arg(short = 'l', long, env = "TCAPLUS_SELECTOR")]
    pub selector: Option<String>,

    /// Reconcile only while holding a Lease, so that several replicas can run
    #[arg(long, env = "TCAPLUS_LEADER_ELECT", value_name = "BOOL", action = ArgAction::Set, num_args = 0..=1)]
    #[arg(require_equals = true, default_value = "false", default_missing_value = "true")]
    #[arg(value_parser = BoolishValueParser::new())]
    pub leader_elect: bool,

    /// How long a standby waits for a silent leader, which stops writing after two thirds of it
    #[arg(long, env = "TCAPLUS_LEASE_DURATION", default_value = "15s", value_parser = seconds::<2, 3600>)]
    pub lease_duration: Duration,

    /// Serve /metrics, /healthz and /readyz on this address; :8080 is every address, IPv4 and IPv6
    #[arg(long, env = "TCAPLUS_LISTEN", value_name = "ADDR", value_parser = address)]
    pub listen: Option<SocketAddr>,

    /// Reconciles at a time; a Tencent Cloud account gets up to twice as many again
    #[arg(long, env = "TCAPLUS_CONCURRENCY", default_value = "16")]
    pub concurrency: NonZero<usize>,

    /// How often to look at every resource and its tables with no event asking; 0 turns it off
    #[arg(long, env = "TCAPLUS_RESYNC", default_value = "10m", value_parser = period)]
    pub resync: Duration,

    /// How long one watch request lasts, and so how long a silent connection can go unnoticed
    #[arg(long, env = "TCAPLUS_WATCH_TIMEOUT", default_value = "60s", value_parser = seconds::<1, 290>)]
    pub watch_timeout: Duration,

    /// Deadline of any other call to the API server
    #[arg(long, env = "TCAPLUS_REQUEST_TIMEOUT", default_value = "15s", value_parser = seconds::<1, 3600>)]
    pub request_timeout: Duration,

    /// Format of the log, which goes to standard error
    #[arg(long, env = "TCAPLUS_LOG_FORMAT", value_enum, default_value_t = LogFormat::Text)]
    pub log_format: LogFormat,

    /// The TcaplusDB management API
    #[arg(long, env = "TCAPLUS_TENCENT_ENDPOINT", value_name = "URL", default_value_t)]
    pub tencent_endpoint: Endpoint,

    /// Let resources in this namespace leave out credentialsSecretRef, and use the pod's own TKE identity;
    /// repeat it, or separate several with commas [default: none]
    #[arg(long, env = "TCAPLUS_TENCENT_IDENTITY_NAMESPACE", value_name = "NAMESPACE")]
    #[arg(value_delimiter = ',', value_parser = namespace)]
    pub tencent_identity_namespace: Vec<String>,

    /// Where that identity's token is exchanged for credentials
    #[arg(long, env = "TCAPLUS_TENCENT_STS_ENDPOINT", value_name = "URL")]
    #[arg(default_value = "https://sts.tencentcloudapi.com")]
    pub tencent_sts_endpoint: Endpoint,

    /// Calls a second to each action of the TcaplusDB API, per secret id; the service allows 20
    #[arg(long, env = "TCAPLUS_TENCENT_ACTION_RATE", default_value = "18")]
    pub tencent_action_rate: NonZero<u32>,

    /// Calls a second to all its actions together, per secret id [default: no limit]
    #[arg(long, env = "TCAPLUS_TENCENT_RATE")]
    pub tencent_rate: Option<NonZero<u32>>,

    /// Deadline of a call to Tencent Cloud, and how long a write that has arrived gets to show itself
    /// [default: 15s for a read, 60s for a write]
    #[arg(long, env = "TCAPLUS_TENCENT_TIMEOUT", value_parser = seconds::<1, 3600>)]
    pub tencent_timeout: Option<Duration>,

    /// How long a write with no reply may still arrive; its table gets no other meanwhile. Lower it only for a simulator
    #[arg(long, env = "TCAPLUS_TENCENT_REQUEST_LIFETIME", default_value = "10m", value_parser = seconds::<1, 3600>)]
    pub tencent_request_lifetime: Duration,
}

#[derive(Subcommand, Debug)]
pub(super) enum Command {
    /// Print the Tcaplus CustomResourceDefinition
    Crd,
}

impl Options {
    /// The same scope, however it was spelled, must lead to the same watches and the same lease.
    pub fn normalised(mut self) -> Self {
        for namespaces in [&mut self.namespace, &mut self.tencent_identity_namespace] {
            namespaces.retain(|namespace| !namespace.is_empty());
            namespaces.sort();
            namespaces.dedup();
        }
        self.selector =
            self.selector.map(|selector| selector.trim().to_owned()).filter(|selector| !selector.is_empty());
        self
    }

    /// Each shard elects its own leader.
    pub fn lease_name(&self, operator: &str) -> String {
        if self.namespace.is_empty() && self.selector.is_none() {
            return operator.into();
        }
        let shard = format!("{}\n{}", self.namespace.join(","), self.selector.as_deref().unwrap_or_default());
        format!("{operator}-{}", hex_digest(&shard, 10))
    }
}

fn namespace(text: &str) -> Result<String, &'static str> {
    let name = text.trim();
    let valid =
        name.len() <= 63 && name.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b'-');
    valid.then(|| name.to_owned()).ok_or("a namespace is at most 63 lower-case letters, digits and '-'")
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let text = match text.split_once(':') {
        Some(("", port)) => format!("[::]:{port}"),
        Some(("localhost", port)) => format!("127.0.0.1:{port}"),
        _ => text.to_owned(),
    };
    text.parse().map_err(|_| "expected an IP address and a port, such as :8080 or 127.0.0.1:8080")
}

fn period(text: &str) -> Result<Duration, String> {
    if matches!(text, "0" | "off") {
        return Ok(Duration::ZERO);
    }
    seconds::<0, { 366 * 24 * 3600 }>(text)
}

fn seconds<const LEAST: u64, const MOST: u64>(text: &str) -> Result<Duration, String> {
    let duration =
        humantime::parse_duration(text).map_err(|error| format!("{error}; write it like 30s or 10m"))?;
    let allowed = Duration::from_secs(LEAST)..=Duration::from_secs(MOST);
    allowed.contains(&duration).then_some(duration).ok_or(format!("must be from {LEAST}s to {MOST}s"))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    fn parse(line: &str) -> Result<Options, clap::Error> {
        Options::try_parse_from(line.split(' ')).map(Options::normalised)
    }

    #[test]
    fn namespaces_are_a_set() {
        assert_eq!(parse("op -n b --namespace a,b").unwrap().namespace, ["a", "b"]);
        assert!(parse("op -n ../secrets").is_err());
    }

    #[test]
    fn the_identity_is_lent_only_to_namespaces_that_are_named() {
        let lent = |line| parse(line).map(|options| options.tencent_identity_namespace);
        assert_eq!(
            lent("op --tencent-identity-namespace b, --tencent-identity-namespace a").unwrap(),
            ["a", "b"]
        );
        assert_eq!(lent("op -n a --tencent-identity-namespace=").unwrap(), [""; 0]);
        assert!(lent("op --tencent-identity-namespace *").is_err());
    }

    #[test]
    fn flags_take_the_usual_spellings() {
        let options = parse("op --leader-elect --listen :8080 --resync 0").unwrap();
        assert!(options.leader_elect && options.resync.is_zero());
        assert_eq!(options.listen.unwrap().to_string(), "[::]:8080");
        assert!(!parse("op --leader-elect=false").unwrap().leader_elect);
        assert!(parse("op --watch-timeout 5m").unwrap_err().to_string().contains("from 1s to 290s"));
    }

    #[test]
    fn every_flag_has_an_environment_variable() {
        let command = Options::command();
        let without: Vec<_> = command.get_arguments().filter(|flag| flag.get_env().is_none()).collect();
        assert!(without.is_empty(), "{without:?}");
    }

    /// Replicas of two releases meet in a rolling update, and must contend for the same lease.
    #[test]
    fn lease_names_never_change() {
        let name = |line| parse(line).unwrap().lease_name("owned-operator");
        assert_eq!(name("op"), "owned-operator");
        assert_eq!(name("op -n game --selector shard=a"), "owned-operator-648778423f");
    }
}
