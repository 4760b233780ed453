//! Builds container images from the Dockerfile in the repository's root.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, anyhow};
use clap::Args;
use tcaplus_testkit::{repo_root, stdout_of};

use crate::cargo::{self, Programs};
use crate::operator::Operator;
use crate::progress;

/// Where Debian, Fedora and SUSE, and their kin, keep the CA roots.
const CA_BUNDLES: [&str; 3] =
    ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"];

/// Before this version a static glibc loads shared libraries to resolve a host name.
const SELF_CONTAINED_GLIBC: (u32, u32) = (2, 34);

/// For rustc: a program for an image that has no library.
pub const STATIC: [&str; 4] = ["-C", "target-feature=+crt-static", "-C", "strip=symbols"];

#[derive(Args)]
pub struct Options {
    /// Build only this operator's image
    #[arg(long)]
    operator: Option<Operator>,
    /// What the image names start with, such as registry.example.com/games
    #[arg(long, default_value = "localhost")]
    registry: String,
    /// The images' tag
    #[arg(long, default_value = env!("CARGO_PKG_VERSION"))]
    tag: String,
    /// Use the dev profile: quick to build, slow to run
    #[arg(long)]
    dev: bool,
    /// Compile in a container of this image, even on Linux
    #[arg(long, value_name = "IMAGE")]
    build_image: Option<String>,
}

pub fn run(options: &Options) -> Result<()> {
    check_docker()?;
    let profile = if options.dev { "dev" } else { "release" };
    for operator in Operator::chosen_or_both(options.operator) {
        let name = format!("{}/{}:{}", options.registry.trim_end_matches('/'), operator.name(), options.tag);
        Image { package: operator.name(), profile, name: &name }.build(options.build_image.as_deref())?;
        let bytes =
            stdout_of(Command::new("docker").args(["image", "inspect", "--format={{.Size}}", &name]))?;
        println!("{name} ({:.1} MB)", bytes.trim().parse::<f64>()? / 1e6);
    }
    Ok(())
}

/// Fails, in one line, unless a container engine answers.
pub fn check_docker() -> Result<()> {
    let output =
        Command::new("docker").arg("version").output().map_err(|_| anyhow!("docker is not installed"))?;
    anyhow::ensure!(output.status.success(), "docker does not work: {}", last_line(&output.stderr));
    Ok(())
}

pub fn last_line(output: &[u8]) -> String {
    String::from_utf8_lossy(output).trim().lines().last().unwrap_or("it gave no reason").to_owned()
}

/// The image of the program that is named as its package.
pub struct Image<'a> {
    pub package: &'a str,
    pub profile: &'a str,
    pub name: &'a str,
}

impl Image<'_> {
    pub fn build(&self, build_image: Option<&str>) -> Result<()> {
        match CA_BUNDLES.iter().map(Path::new).find(|bundle| bundle.is_file()) {
            Some(ca_bundle) if build_image.is_none() && host_links_statically() => {
                self.build_on_host(ca_bundle)
            }
            _ => self.build_in_container(build_image),
        }
    }

    fn build_on_host(&self, ca_bundle: &Path) -> Result<()> {
        // Unlike RUSTFLAGS, `cargo rustc` leaves the dependencies as they were compiled for other builds.
        let mut rustc = cargo::command();
        rustc.args(["rustc", "--profile", self.profile, "--package", self.package, "--bin", self.package]);
        let built = Programs::built_by(&mut rustc, &STATIC)?;

        let context = tempfile::tempdir()?;
        let certs = context.path().join("etc/ssl/certs");
        fs::create_dir_all(&certs)?;
        fs::copy(ca_bundle, certs.join("ca-certificates.crt")).context("cannot copy the CA roots")?;
        fs::copy(built.path(self.package)?, context.path().join("app"))?;
        // The image's user owns none of it, whatever the umask was.
        stdout_of(Command::new("chmod").current_dir(&context).args(["-R", "a+rX", "app", "etc"]))?;

        let mut docker = self.docker_build();
        docker.arg("--target=prebuilt").arg(context.path());
        progress::step(&format!("Building {}", self.name), || stdout_of(&mut docker).map(drop))
    }

    fn build_in_container(&self, build_image: Option<&str>) -> Result<()> {
        let mut docker = self.docker_build();
        docker.arg(format!("--build-arg=PACKAGE={}", self.package));
        docker.arg(format!("--build-arg=PROFILE={}", self.profile));
        docker.args(build_image.map(|image| format!("--build-arg=BUILD_IMAGE={image}")));
        cargo::run(docker.arg(repo_root()))
    }

    fn docker_build(&self) -> Command {
        let mut docker = Command::new("docker");
        docker.args(["build", "--tag", self.name, "--file"]).arg(repo_root().join("Dockerfile"));
        docker
    }
}

pub fn host_links_statically() -> bool {
    let glibc = || stdout_of(Command::new("getconf").arg("GNU_LIBC_VERSION")).unwrap_or_default();
    cfg!(target_os = "linux") && (cfg!(target_env = "musl") || is_self_contained(&glibc()))
}

/// Reads a version such as `glibc 2.36`.
fn is_self_contained(glibc: &str) -> bool {
    let mut numbers =
        glibc.trim().trim_start_matches("glibc ").split('.').map_while(|part| part.parse().ok());
    numbers.next().zip(numbers.next()).is_some_and(|version| version >= SELF_CONTAINED_GLIBC)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_or_unknown_glibc_is_not_linked_into_an_image() {
        assert!(["glibc 2.34\n", "glibc 2.41.9000", "glibc 3.0"].into_iter().all(is_self_contained));
        assert!(!["glibc 2.31\n", "glibc 2.4", ""].into_iter().any(is_self_contained));
    }
}
