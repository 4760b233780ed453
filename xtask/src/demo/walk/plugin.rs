//! `kubectl tcaplus`, as kubectl finds it on the `PATH`.

use std::env;
use std::ffi::OsString;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::cargo;
use crate::demo::shell::{self, Shell};

const PLUGIN: &str = "kubectl-tcaplus";

pub struct Plugin<'a> {
    shell: &'a Shell,
    path: OsString,
}

impl<'a> Plugin<'a> {
    pub fn build(shell: &'a Shell) -> Result<Self> {
        let programs = cargo::build(&[PLUGIN])?;
        let folder = programs.path(PLUGIN)?.parent().context("the plugin is in no folder")?.to_owned();
        let inherited = env::var_os("PATH").unwrap_or_default();
        Ok(Self { shell, path: env::join_paths([folder].into_iter().chain(env::split_paths(&inherited)))? })
    }

    /// Its progress goes straight to the terminal.
    pub fn show(&self, args: &str) -> Result<String> {
        shell::show(self.command(args).stderr(Stdio::inherit()))
    }

    /// Shows a command that must exit with 1, and returns its standard error.
    pub fn show_refusal(&self, args: &str) -> Result<String> {
        let mut command = self.command(args);
        shell::announce(&command);
        let output = command.output().context("cannot run kubectl")?;
        let said = String::from_utf8_lossy(&output.stderr).into_owned();
        shell::print_output(&said);
        ensure!(output.status.code() == Some(1), "expected exit status 1, not {}", output.status);
        Ok(said)
    }

    fn command(&self, args: &str) -> Command {
        let mut kubectl = self.shell.command(&format!("tcaplus {args}"));
        kubectl.env("PATH", &self.path);
        kubectl
    }
}
