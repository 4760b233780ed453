//! The image that `cargo xtask image` builds, run in Docker.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use anyhow::Result;
use serde_json::json;
use tcaplus_testkit::{Finally, ScratchDir, stdout_of};

fn docker(args: &str) -> Command {
    let mut docker = Command::new("docker");
    docker.args(args.split(' '));
    docker
}

#[test]
#[ignore = "needs Docker; .ci/run runs it"]
fn the_image_holds_two_files_is_not_root_and_resolves_host_names() -> Result<()> {
    let name = format!("tcaplus-test-{}", std::process::id());
    let image = format!("localhost/external-operator:{name}");
    let cleanup = r#"docker rm --force "$1"; docker network rm "$1"; docker rmi "$2""#;
    let _cleanup = Finally::run(cleanup, &[name.as_ref(), image.as_ref()])?;
    let mut xtask = Command::new(env!("CARGO_BIN_EXE_xtask"));
    stdout_of(xtask.args(["image", "--dev", "--operator=external", "--tag", &name]))?;

    let user = stdout_of(&mut docker(&format!("image inspect --format={{{{.Config.User}}}} {image}")))?;
    assert_eq!(user.trim(), "65532:65532");

    stdout_of(&mut docker(&format!("create --name {name} {image}")))?;
    let listing = stdout_of(Command::new("sh").args(["-c", &format!("docker export {name} | tar -t")]))?;
    let added_by_docker = [".dockerenv", "etc/hostname", "etc/hosts", "etc/mtab", "etc/resolv.conf"];
    let is_ours =
        |path: &&str| !path.ends_with('/') && !path.starts_with("dev/") && !added_by_docker.contains(path);
    assert_eq!(
        listing.lines().filter(is_ours).collect::<Vec<_>>(),
        ["app", "etc/ssl/certs/ca-certificates.crt"]
    );

    // The name is the container's own alias, which only Docker's DNS server knows. Nothing listens on the
    // port, so a refusal shows that the name was resolved.
    let dir = ScratchDir::new()?;
    let kubeconfig = dir.path().join("kubeconfig");
    let config = json!({
        "current-context": "test",
        "clusters": [{ "name": "test", "cluster": { "server": "https://api.test:6443" } }],
        "contexts": [{ "name": "test", "context": { "cluster": "test" } }],
    });
    fs::write(&kubeconfig, config.to_string())?;
    fs::set_permissions(&kubeconfig, fs::Permissions::from_mode(0o644))?;
    let complaint = |network: &str| {
        let mut run = docker(&format!("run --rm --read-only --env=KUBECONFIG=/kubeconfig {network}"));
        run.arg(format!("--volume={}:/kubeconfig:ro", kubeconfig.display())).arg(&image);
        stdout_of(&mut run).unwrap_err().to_string()
    };
    stdout_of(&mut docker(&format!("network create --internal {name}")))?;
    let resolved = complaint(&format!("--network={name} --network-alias=api.test"));
    assert!(resolved.contains("Connection refused"), "{resolved}");
    let unresolved = complaint("--network=none");
    assert!(unresolved.contains("failed to lookup address"), "{unresolved}");
    Ok(())
}
