//! The files of `cargo xtask release`, used as their users would.

use std::fs;
use std::net::TcpListener;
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
    assert_eq!(sums.lines().count(), 7);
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

    assert_eq!(read(&out.join("tcaplus-crd.yaml"))?, render(&repo_root().join("deploy/crd"))?);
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
        assert_eq!(objects.len(), render(&repo_root().join("deploy").join(operator).join("operator"))?.len());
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
fn the_charts_in_the_tree_have_the_workspaces_version() -> Result<()> {
    let chart = &read(&repo_root().join(CHART).join("Chart.yaml"))?[0];
    assert_eq!([&chart["version"], &chart["appVersion"]], [VERSION; 2]);
    assert_eq!(read(&repo_root().join("samples/chart/Chart.yaml"))?[0]["version"], VERSION);
    Ok(())
}

#[test]
#[ignore = "needs root, and another glibc in TCAPLUS_TEST_SYSROOT; it replaces the plugin that other tests run; .ci/run runs it"]
fn the_archive_holds_a_plugin_that_kubectl_runs_and_that_finds_a_host_under_another_c_library() -> Result<()>
{
    let (out, bin) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let written = release(out.path(), "--dev")?;
    let files = stdout_of(Command::new("tar").current_dir(&bin).arg("-xvzf").args(written.lines().next()))?;
    assert_eq!(files, "LICENSE\nkubectl-tcaplus\nkubectl_complete-tcaplus\n");
    stdout_of(Command::new("sha256sum").current_dir(&out).args(["--check", "SHA256SUMS"]))?;

    let mut kubectl = Command::new(Program::Kubectl.path()?);
    kubectl.env_clear().env("PATH", bin.path()).args(["tcaplus", "check", "-R"]);
    stdout_of(kubectl.arg(repo_root().join("samples/chart/proto")))?;
    finds_a_host_under_another_c_library(bin.path())
}

/// Makes the plugin's folder the root of another distribution, whose name service has a module to load.
fn finds_a_host_under_another_c_library(root: &Path) -> Result<()> {
    let furnish = r#"
        mkdir etc lib64 && ln -s lib64 lib && cp -L "$TCAPLUS_TEST_SYSROOT"/lib64/*.so.[0-9] "$(cc -print-file-name=libgcc_s.so.1)" lib64
        test "$(chroot . /lib64/libc.so.6 | head -1)" != "$("$(cc -print-file-name=libc.so.6)" | head -1)"
        mkdir -p etc/ssl/certs && cp /etc/ssl/certs/ca-certificates.crt etc/ssl/certs
        echo 'hosts: compat files' > etc/nsswitch.conf && echo '127.0.0.1 cluster.test' > etc/hosts
    "#;
    stdout_of(Command::new("sh").current_dir(root).args(["-euc", furnish]))?;
    let server = TcpListener::bind("127.0.0.1:0")?;
    let url = format!("http://cluster.test:{}", server.local_addr()?.port());
    let mut plugin = Command::new("chroot");
    plugin.arg(root).args(["/kubectl-tcaplus", "status", "--request-timeout=1s", "--server", &url]);
    let output = plugin.env_clear().env("PATH", "/usr/sbin:/usr/bin").output()?;
    server.set_nonblocking(true)?;
    assert!(server.accept().is_ok() && output.status.code() == Some(2), "{output:?}");
    Ok(())
}
