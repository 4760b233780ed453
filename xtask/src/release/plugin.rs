//! The archive of kubectl-tcaplus for one platform.

use std::env::consts;
use std::fs;
use std::process::Command;

use anyhow::{Context, Result};
use tcaplus_testkit::{repo_root, stdout_of};

use super::VERSION;
use crate::cargo::{self, Programs};

const PLUGIN: &str = "kubectl-tcaplus";
const PROGRAMS: [&str; 2] = [PLUGIN, "kubectl_complete-tcaplus"];

/// In Go's words, which krew uses.
#[derive(Clone, Copy)]
pub struct Platform {
    pub os: &'static str,
    pub arch: &'static str,
}

impl Platform {
    pub fn all() -> impl Iterator<Item = Self> {
        ["darwin", "linux", "windows"]
            .into_iter()
            .flat_map(|os| ["amd64", "arm64"].map(|arch| Self { os, arch }))
    }

    fn of(triple: &str) -> Result<Self> {
        let in_go = triple.replace("x86_64", "amd64").replace("aarch64", "arm64").replace("macos", "darwin");
        let words = Vec::from_iter(in_go.split('-'));
        Self::all()
            .find(|platform| words[0] == platform.arch && words.contains(&platform.os))
            .with_context(|| format!("{triple:?} is not Linux, macOS or Windows on x86_64 or aarch64"))
    }

    pub fn archive(self) -> String {
        format!("{PLUGIN}-{VERSION}-{}-{}.tar.gz", self.os, self.arch)
    }

    pub fn plugin(self) -> String {
        self.file_of(PLUGIN)
    }

    fn file_of(self, program: &str) -> String {
        format!("{program}{}", if self.os == "windows" { ".exe" } else { "" })
    }
}

/// The archive's name and bytes.
pub fn build(target: Option<&str>, dev: bool) -> Result<(String, Vec<u8>)> {
    let platform = Platform::of(target.unwrap_or(&format!("{}-{}", consts::ARCH, consts::OS)))?;
    let staged = tempfile::tempdir()?;
    fs::copy(repo_root().join("LICENSE"), staged.path().join("LICENSE"))?;
    for program in PROGRAMS {
        let mut rustc = cargo::command();
        rustc.args(["rustc", "--locked", "--package", PLUGIN, "--bin", program]);
        rustc.args((!dev).then_some("--release")).args(target.map(|triple| format!("--target={triple}")));
        // Never static with glibc: to look up a name, that loads modules of the other machine's glibc, and crashes.
        let built = Programs::built_by(&mut rustc, &["-C", "strip=symbols"])?;
        fs::copy(built.path(program)?, staged.path().join(platform.file_of(program)))?;
    }
    // Only relative paths, since GNU tar takes a drive letter for a host. The variable keeps macOS's `._` files out.
    let mut tar = Command::new("tar");
    tar.current_dir(&staged).env("COPYFILE_DISABLE", "1").args(["-czf", "archive", "LICENSE"]);
    stdout_of(tar.args(PROGRAMS.map(|program| platform.file_of(program))))?;
    Ok((platform.archive(), fs::read(staged.path().join("archive"))?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_is_named_as_krew_names_it() {
        for (triple, expected) in [
            ("x86_64-unknown-linux-musl", "linux-amd64"),
            ("aarch64-apple-darwin", "darwin-arm64"),
            ("aarch64-macos", "darwin-arm64"),
            ("x86_64-pc-windows-msvc", "windows-amd64"),
        ] {
            assert_eq!(
                Platform::of(triple).unwrap().archive(),
                format!("{PLUGIN}-{VERSION}-{expected}.tar.gz")
            );
        }
        assert!(
            ["riscv64gc-unknown-linux-gnu", "x86_64-unknown-freebsd", ""]
                .iter()
                .all(|it| Platform::of(it).is_err())
        );
    }
}
