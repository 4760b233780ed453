//! The command line.

use std::{ffi::OsString, path::PathBuf, time::Duration};

use clap::{ArgGroup, Parser, Subcommand, ValueHint, builder::NonEmptyStringValueParser};
use tcaplus_tencent::Endpoint;

use crate::{
    connection::Connection,
    output::{FleetView, Format, View},
};

/// Checks, plans and approves TcaplusDB schema changes.
#[derive(Parser)]
#[command(
    name = "kubectl-tcaplus",
    version,
    // As in kubectl, where an alias sets a flag and the line sets it again.
    args_override_self = true,
    after_help = "Exit status: 0 fine, 1 invalid or incompatible, 2 usage, I/O or cannot tell, 3 needs approval."
)]
pub struct Args {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub connection: Connection,
}

#[derive(Subcommand)]
pub enum Command {
    /// Compile table files as the operators do, and list their tables
    Check {
        /// .proto files, folders or manifests; - for standard input
        #[arg(required_unless_present = "Rendering", value_name = "PATH")]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        rendering: Rendering,
        #[command(flatten)]
        tree: Tree,
        #[command(flatten)]
        reporting: Reporting,
    },
    /// Judge a change, against earlier files or against what is in force in a cluster
    #[command(override_usage = "kubectl-tcaplus plan [OPTIONS] --from <OLD> <PATH>...\n       \
                                kubectl-tcaplus plan [OPTIONS] <NAME> <PATH>...\n       \
                                kubectl-tcaplus plan [OPTIONS] <-l <SELECTOR>|--all> <PATH>...")]
    #[command(group = ArgGroup::new("many").args(["selector", "all"]).conflicts_with("from"))]
    Plan {
        /// The earlier files: a path, a git revision, REVISION... for the merge base, or REVISION:PATH
        #[arg(long, value_name = "OLD", overrides_with = "from")]
        from: Option<PathBuf>,
        /// Take this commit to have been in force as it is, and read no history before it
        #[arg(long, value_name = "REVISION", requires = "from")]
        since: Option<String>,
        /// Plan for each resource with these labels, such as wave=canary
        #[arg(short = 'l', long, value_parser = NonEmptyStringValueParser::new())]
        selector: Option<String>,
        /// Plan for every resource in the namespace
        #[arg(long)]
        all: bool,
        /// The new files, as for check; without --from, -l or --all, the resource's name comes first
        #[arg(required_unless_present = "Rendering", value_name = "PATH")]
        operands: Vec<PathBuf>,
        #[command(flatten)]
        rendering: Rendering,
        #[command(flatten)]
        tree: Tree,
        #[command(flatten)]
        reporting: Reporting,
    },
    /// Print the digest of table files, for spec.checksum
    Digest {
        /// .proto files, folders or manifests; - for standard input
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        tree: Tree,
    },
    /// Print a ConfigMap with the files that declare tables, and what they import
    Pack(Pack),
    /// Show a resource's tables, its held changes and the next step; or a fleet, wave by wave
    Status {
        #[command(flatten)]
        selection: Selection,
        /// Look in every namespace
        #[arg(short = 'A', long, conflicts_with = "names")]
        all_namespaces: bool,
        /// List the resources whose tables lack something that a server built from these files needs
        #[arg(long, value_name = "PATH")]
        files: Vec<PathBuf>,
        #[command(flatten)]
        tree: FilesTree,
        /// How to print the result
        #[arg(short, long, value_enum, default_value_t)]
        output: FleetView,
    },
    /// Wait until resources have applied what their ConfigMaps hold now, or until a build may start
    #[command(
        after_help = "Exit status: 0 applied, 1 stalled or invalid files, 2 timed out, nothing selected or cannot tell."
    )]
    Wait(Wait),
    /// Show what changed in the tables, when, why, and under which approval
    #[command(group = ArgGroup::new("which").args(["names", "selector", "all"]).required(true))]
    History {
        #[command(flatten)]
        selection: Selection,
        /// How to print the result
        #[arg(short, long, value_enum, default_value_t)]
        output: View,
    },
    /// Show a resource's held plan, ask, and approve it
    Approve(Approve),
    /// Write the files of a live table group, and print a suspended resource that adopts its tables
    #[command(
        after_help = "It only reads, with TENCENTCLOUD_SECRET_ID, TENCENTCLOUD_SECRET_KEY and, for a temporary \
                            key, TENCENTCLOUD_SECURITY_TOKEN. It needs no cluster."
    )]
    Export(Export),
    /// Print a completion script
    Completions {
        /// The shell to print it for
        shell: clap_complete::Shell,
    },
    /// List what the last word may become, for kubectl_complete-tcaplus
    #[command(name = "__complete", hide = true)]
    Complete { words: Vec<OsString> },
}

#[derive(clap::Args)]
pub struct Tree {
    /// Read each folder as a tree, and as the root of its imports
    #[arg(short = 'R', long)]
    pub recursive: bool,
    /// Another root for imports; only the files that are imported join the schema
    #[arg(short = 'I', long = "import-path", value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub import_paths: Vec<PathBuf>,
}

/// [`Tree`], where it is about `--files`.
#[derive(clap::Args)]
#[group(requires = "files")]
pub struct FilesTree {
    /// Read the folder of --files as a tree, and as the root of its imports
    #[arg(short = 'R', long)]
    pub recursive: bool,
    /// Another root for the imports of --files
    #[arg(short = 'I', long = "import-path", value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub import_paths: Vec<PathBuf>,
}

#[derive(clap::Args)]
pub struct Rendering {
    /// A folder to build with kustomize, as kubectl apply -k does
    #[arg(short, long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub kustomize: Vec<PathBuf>,
    /// A shell command that prints manifests, such as helm template; it runs in each version's tree
    #[arg(long, value_name = "COMMAND")]
    pub render: Option<String>,
}

#[derive(clap::Args)]
pub struct Reporting {
    /// How to print the result
    #[arg(short, long, value_enum, default_value_t)]
    pub output: Format,
    /// Exit with 1 on a warning
    #[arg(long)]
    pub strict: bool,
}

#[derive(clap::Args)]
pub struct Pack {
    /// A folder, or .proto files
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// The ConfigMap's name
    #[arg(long, required_unless_present = "out_dir")]
    pub name: Option<String>,
    /// Append a hash of the files to the ConfigMap's name
    #[arg(long, conflicts_with = "out_dir")]
    pub hash: bool,
    /// Print a Tcaplus resource that owns the ConfigMap
    #[arg(long, conflicts_with = "out_dir")]
    pub template: bool,
    /// Write the files there under their keys, for Helm or kustomize
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub out_dir: Option<PathBuf>,
    #[command(flatten)]
    pub tree: Tree,
    /// Exit with 1 on a warning
    #[arg(long)]
    pub strict: bool,
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Selection {
    /// The Tcaplus resources
    #[arg(value_name = "NAME")]
    pub names: Vec<String>,
    /// In place of names, the resources with these labels, such as wave=canary
    // An empty one, as from an unset variable, would select everything.
    #[arg(short = 'l', long, value_parser = NonEmptyStringValueParser::new(), conflicts_with = "names")]
    pub selector: Option<String>,
    /// Every resource in the namespace
    #[arg(long, conflicts_with_all = ["names", "selector"])]
    pub all: bool,
}

#[derive(clap::Args)]
#[command(group = ArgGroup::new("which").args(["names", "selector", "all"]).required(true))]
pub struct Wait {
    #[command(flatten)]
    pub selection: Selection,
    /// Look in every namespace
    #[arg(short = 'A', long, conflicts_with = "names")]
    pub all_namespaces: bool,
    /// Wait only until the tables have all that a server built from these files needs
    #[arg(long, value_name = "PATH")]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub tree: FilesTree,
    /// How long to wait; 0 looks once
    #[arg(long, default_value = "10m", value_name = "DURATION", value_parser = humantime::parse_duration)]
    pub timeout: Duration,
}

#[derive(clap::Args)]
#[command(group = ArgGroup::new("which").args(["names", "selector", "all"]).required(true))]
pub struct Approve {
    #[command(flatten)]
    pub selection: Selection,
    /// Do not ask
    #[arg(short, long)]
    pub yes: bool,
    /// Refuse unless the plan has this id; needed to remove what removalPolicy Keep has kept
    #[arg(long, value_name = "ID")]
    pub plan: Option<String>,
}

#[derive(clap::Args)]
pub struct Export {
    /// The folder for the .proto files
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub folder: PathBuf,
    /// The Tencent Cloud region, such as ap-shanghai
    #[arg(long)]
    pub region: String,
    /// The id of the TcaplusDB cluster, which is not its access id
    #[arg(long, value_name = "ID")]
    pub cluster_id: String,
    /// The id of the table group in that cluster
    #[arg(long, value_name = "ID")]
    pub table_group_id: String,
    /// The TcaplusDB management API
    #[arg(long, env = "TCAPLUS_TENCENT_ENDPOINT", value_name = "URL", default_value_t)]
    pub tencent_endpoint: Endpoint,
    /// The name of the resource and its ConfigMap [default: group-ID]
    #[arg(long)]
    pub name: Option<String>,
    /// Print a resource that holds the files and owns the ConfigMap
    #[arg(long)]
    pub template: bool,
}
