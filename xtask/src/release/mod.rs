//! `cargo xtask release`: the files of a release. It publishes nothing.

mod install;
mod krew;
mod plugin;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use tcaplus_testkit::sha256;

use self::plugin::Platform;
use crate::cargo;
use crate::operator::Operator;

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Args)]
pub struct Options {
    /// The folder to write to [default: target/release-files]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// What the images' names start with, such as registry.example.com/games
    #[arg(long, default_value = "localhost", value_parser = registry)]
    registry: String,
    /// Where the files will be published, for the krew manifest [default: the folder itself]
    #[arg(long)]
    url: Option<String>,
    /// The project's page, for the krew manifest
    #[arg(long, value_name = "URL")]
    homepage: Option<String>,
    /// Fail unless this Git tag is that of the workspace's version
    #[arg(long)]
    tag: Option<String>,
    /// Build the plugin for this Rust target [default: this machine]
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// Do one half, so that several machines can each build a plugin
    #[arg(long)]
    only: Option<Half>,
    /// Use the dev profile: quick to build, slow to run
    #[arg(long)]
    dev: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Half {
    /// The plugin's archive
    Plugin,
    /// Everything else, for the archives that are in the folder
    Manifests,
}

fn registry(text: &str) -> Result<String, &'static str> {
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "._-:/".contains(c);
    let name = text.trim_end_matches('/');
    let valid = !name.is_empty() && name.chars().all(is_allowed) && !name.contains("//");
    valid.then(|| name.to_owned()).ok_or("expected a name in lower case, such as registry.example.com/games")
}

pub fn run(options: &Options) -> Result<()> {
    if let Some(tag) = &options.tag {
        ensure!(
            *tag == format!("v{VERSION}"),
            "the tag is {tag:?}, but Cargo.toml has the version {VERSION}"
        );
    }
    let out = match &options.out {
        Some(out) => std::path::absolute(out)?,
        None => cargo::target_dir()?.join("release-files"),
    };
    fs::create_dir_all(&out).with_context(|| format!("cannot create {}", out.display()))?;
    if options.only != Some(Half::Manifests) {
        let (name, archive) = plugin::build(options.target.as_deref(), options.dev)?;
        write(&out, &name, &archive)?;
    }
    if options.only != Some(Half::Plugin) {
        manifests(options, &out)?;
    }
    Ok(())
}

fn manifests(options: &Options, out: &Path) -> Result<()> {
    let mut archives = Vec::new();
    for platform in Platform::all().filter(|platform| out.join(platform.archive()).exists()) {
        archives.push((platform, sha256(&fs::read(out.join(platform.archive()))?)));
    }
    ensure!(!archives.is_empty(), "{} holds no archive of the plugin's version {VERSION}", out.display());
    let url = options.url.clone().unwrap_or_else(|| format!("file://{}", out.display()));

    let krew = krew::manifest(&archives, url.trim_end_matches('/'), options.homepage.as_deref());
    let mut files = vec![
        ("tcaplus.yaml".to_owned(), krew.into_bytes()),
        install::chart(&options.registry)?,
        install::crd()?,
    ];
    for operator in Operator::BOTH {
        files.push(install::manifest(operator, &options.registry)?);
    }
    let mut sums = Vec::from_iter(archives.into_iter().map(|(platform, sum)| (platform.archive(), sum)));
    for (name, bytes) in files {
        write(out, &name, &bytes)?;
        sums.push((name, sha256(&bytes)));
    }
    sums.sort();
    let sums: String = sums.iter().map(|(name, sum)| format!("{sum}  {name}\n")).collect();
    write(out, "SHA256SUMS", sums.as_bytes())
}

fn write(folder: &Path, name: &str, bytes: &[u8]) -> Result<()> {
    let file = folder.join(name);
    fs::write(&file, bytes).with_context(|| format!("cannot write {}", file.display()))?;
    println!("{}", file.display());
    Ok(())
}
