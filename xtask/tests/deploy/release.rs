//! The files of `cargo xtask release`, used as their users would.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use tcaplus_testkit::{Program, repo_root, sha256, stdout_of};

use crate::support::{CHART, OPERATORS, documents, of_kind, render};

const VERSION: &str = env!("CARGO_PKG_VERSION");

fn release(out: &Path, args: &str) -> Result<String> {
    stdout_of(
        Command::new(env!("CARGO_BIN_EXE_xtask")).args(["release", "--out"]).arg(out).args(args.split(' ')),
    )
}

fn read(file: &Path) -> Result<Vec<serde_json::Value>> {
    documents(&fs::read_to_string(file)?)
}

#[test]
fn the_manifests_name_the_releases_images_and_each_archive_of_its_version() -> Result<()> {
    let dir = tempfile::tempdir()?;
    let out = dir.path();
    let archives = [("darwin", "arm64", ""), ("windows", "amd64", ".exe")];
    for (os, arch, _) in archives {
        fs::write(out.join(format!("kubectl-tcaplus-{VERSION}-{os}-{arch}.tar.gz")), os)?;
    }
    fs::write(out.join("kubectl-tcaplus-0.0.1-linux-amd64.tar.gz"), "older")?;
    let place =
        "--registry example.com/games/ --url https://example.com/v/ --homepage https://example.com/#a";
    release(out, &format!("--only manifests --tag v{VERSION} {place}"))?;

    let sums = fs::read_to_string(out.join("SHA256SUMS"))?;
    assert_eq!(sums.lines().count(), 6);
    for (sum, name) in sums.lines().map(|line| line.split_once("  ").unwrap()) {
        assert_eq!(sha256(&fs::read(out.join(name))?), sum);
    }
    let krew = &read(&out.join("tcaplus.yaml"))?[0]["spec"];
    assert_eq!([&krew["version"], &krew["homepage"]], [&format!("v{VERSION}"), "https://example.com/#a"]);
    let platforms = archives.map(|(os, arch, ending)| {
        serde_json::json!({
            "selector": { "matchLabels": { "os": os, "arch": arch } },
            "uri": format!("https://example.com/v/kubectl-tcaplus-{VERSION}-{os}-{arch}.tar.gz"),
            "sha256": sha256(os.as_bytes()),
            "bin": format!("kubectl-tcaplus{ending}"),
        })
    });
    assert_eq!(krew["platforms"].as_array().unwrap(), &platforms);

    let chart = out.join(format!("tcaplus-operator-{VERSION}.tgz"));
    let from_chart = stdout_of(Command::new(Program::Helm.path()?).arg("template").arg(chart))?;
    for operator in OPERATORS {
        let image = format!("example.com/games/{operator}-operator:{VERSION}");
        assert!(from_chart.contains(&format!("image: \"{image}\"")));
        let objects = read(&out.join(format!("{operator}-operator.yaml")))?;
        assert_eq!(
            of_kind(&objects, "Deployment")["spec"]["template"]["spec"]["containers"][0]["image"],
            image
        );
        assert_eq!(objects.len(), render(&repo_root().join("deploy").join(operator))?.len());
    }
    Ok(())
}

#[test]
fn a_release_that_would_be_wrong_writes_nothing() -> Result<()> {
    let out = tempfile::tempdir()?;
    for (args, cause) in [
        ("--tag v0.0.1", "but Cargo.toml has the version"),
        ("--only manifests", "holds no archive"),
        ("--registry example.com/Games", "in lower case"),
        ("--target wasm32-wasip1", "is not Linux, macOS or Windows"),
    ] {
        assert!(release(out.path(), args).unwrap_err().to_string().contains(cause), "{args}");
    }
    assert_eq!(fs::read_dir(out)?.count(), 0);
    Ok(())
}

#[test]
fn the_chart_in_the_tree_has_the_workspaces_version() -> Result<()> {
    let chart = &read(&repo_root().join(CHART).join("Chart.yaml"))?[0];
    assert_eq!([&chart["version"], &chart["appVersion"]], [VERSION; 2]);
    Ok(())
}

#[test]
#[ignore = "builds the plugin, in place of the one that other tests run; .ci/run runs it"]
fn the_archive_holds_a_plugin_that_kubectl_runs() -> Result<()> {
    let (out, bin) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let written = release(out.path(), "--dev")?;
    let files = stdout_of(Command::new("tar").current_dir(&bin).arg("-xvzf").args(written.lines().next()))?;
    assert_eq!(files, "LICENSE\nkubectl-tcaplus\nkubectl_complete-tcaplus\n");
    stdout_of(Command::new("sha256sum").current_dir(&out).args(["--check", "SHA256SUMS"]))?;

    let mut kubectl = Command::new(Program::Kubectl.path()?);
    kubectl.env_clear().env("PATH", bin.path()).args(["tcaplus", "check", "-R"]);
    stdout_of(kubectl.arg(repo_root().join("samples/chart/proto")))?;
    Ok(())
}
