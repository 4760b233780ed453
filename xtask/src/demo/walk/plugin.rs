//! `kubectl tcaplus`, as kubectl finds it on the `PATH`.

use std::env;
use std::ffi::OsString;
use std::process::Command;

use anyhow::{Context, Result};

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

    pub fn show(&self, args: &str) -> Result<String> {
        shell::show(&mut self.command(args))
    }

    fn command(&self, args: &str) -> Command {
        let mut kubectl = self.shell.command(&format!("tcaplus {args}"));
        kubectl.env("PATH", &self.path);
        kubectl
    }
}
