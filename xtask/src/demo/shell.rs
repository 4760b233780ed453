use std::io::{self, IsTerminal, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde_json::Value;
use tcaplus_testkit::{Program, command_line, repo_root, stdout_of};

const PATIENCE: Duration = Duration::from_secs(120);
const POLL: Duration = Duration::from_millis(100);

/// Runs kubectl against the demo's cluster only, and shows each command with its output.
pub struct Shell {
    kubectl: PathBuf,
    kubeconfig: PathBuf,
    cache: PathBuf,
}

impl Shell {
    pub fn new(kubeconfig: &Path, scratch: &Path) -> Result<Self> {
        Ok(Self {
            kubectl: Program::Kubectl.path()?,
            kubeconfig: kubeconfig.into(),
            cache: scratch.join("kubectl-cache"),
        })
    }

    /// Runs and shows `kubectl ARGS`, with `args` split at spaces.
    pub fn kubectl(&self, args: &str) -> Result<String> {
        show(&mut self.command(args))
    }

    /// Runs and shows `kubectl apply` with a manifest on standard input.
    pub fn apply(&self, manifest: &str) -> Result<String> {
        let mut input = tempfile::tempfile()?;
        input.write_all(manifest.as_bytes())?;
        input.rewind()?;
        show(self.command("apply -f -").stdin(input))
    }

    /// Runs and shows a merge patch.
    pub fn patch(&self, object: &str, patch: &Value) -> Result<String> {
        show(self.command(&format!("patch {object} --type=merge -p")).arg(patch.to_string()))
    }

    /// Reads an object without showing it.
    pub fn read(&self, object: &str) -> Result<Value> {
        Ok(serde_json::from_str(&stdout_of(&mut self.command(&format!("get {object} -o json")))?)?)
    }

    /// Reads an object until it passes `check`, and returns it. After too long, the last failure is the error.
    pub fn wait_for(&self, object: &str, check: impl Fn(&Value) -> Result<()>) -> Result<Value> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let outcome = self.read(object).and_then(|value| check(&value).map(|()| value));
            if outcome.is_ok() || Instant::now() > deadline {
                return outcome.with_context(|| format!("gave up waiting for {object}"));
            }
            std::thread::sleep(POLL);
        }
    }

    pub fn print_access(&self) {
        println!("\nThe cluster is still running. To reach it:\n");
        println!("  export KUBECONFIG='{}'", self.kubeconfig.display());
        println!("  '{}' get tcaplus --all-namespaces\n", self.kubectl.display());
    }

    /// Runs and shows `helm ARGS`, with `args` split at spaces.
    pub fn helm(&self, args: &str, paths: &[&Path]) -> Result<String> {
        let mut helm = tcaplus_testkit::helm(&self.kubeconfig, &self.cache)?;
        show(helm.current_dir(repo_root()).args(args.split(' ')).args(paths))
    }

    pub fn command(&self, args: &str) -> Command {
        let mut kubectl = Command::new(&self.kubectl);
        kubectl.env("KUBECONFIG", &self.kubeconfig).env("KUBECACHEDIR", &self.cache).env("KUBERC", "off");
        kubectl.current_dir(repo_root()).args(args.split(' '));
        kubectl
    }
}

/// Runs a command, and prints it with its output.
pub fn show(command: &mut Command) -> Result<String> {
    announce(command);
    let output = stdout_of(command)?;
    print_output(&output);
    Ok(output)
}

pub fn announce(command: &Command) {
    println!("{}", paint("36", &format!("$ {}", command_line(command))));
}

pub fn print_output(output: &str) {
    output.lines().for_each(|line| println!("  {line}"));
}

pub fn chapter(title: &str) {
    println!("\n{}", paint("1;4", &format!("== {title}")));
}

/// Says what the next commands show.
pub fn say(text: &str) {
    println!("\n{}", paint("1", &format!("# {text}")));
}

pub fn print_edit(removed: &str, added: &str) {
    removed.lines().for_each(|line| println!("{}", paint("31", &format!("- {}", line.trim()))));
    added.lines().for_each(|line| println!("{}", paint("32", &format!("+ {}", line.trim()))));
}

fn paint(style: &str, text: &str) -> String {
    let in_colour = io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    if in_colour { format!("\x1b[{style}m{text}\x1b[0m") } else { text.to_owned() }
}
