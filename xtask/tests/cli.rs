//! What xtask asks of Docker and Cargo, seen through scripts that stand in for them.
#![cfg(unix)]

use std::fs;
use std::process::Command;

use tcaplus_testkit::stdout_of;

/// Names a target folder, and otherwise only prints its arguments.
const CARGO: &str = r#"[ "$1" = metadata ] && echo "{\"target_directory\": \"$PATH\"}" || echo "cargo $*""#;
const DOCKER_WITHOUT_REGISTRY: &str =
    r#"[ "$1" = version ] || { echo 'no route to the registry' >&2; exit 1; }"#;
const DOCKER_WITHOUT_DAEMON: &str = "echo 'the daemon is not running' >&2; exit 1";

struct Outcome {
    succeeded: bool,
    stdout: String,
    stderr: String,
}

/// Runs xtask with nothing on its path but the stand-ins.
fn xtask(args: &str, cargo: &str, docker: Option<&str>) -> Outcome {
    let bin = tempfile::tempdir().unwrap();
    for (name, script) in [("cargo", cargo)].into_iter().chain(docker.map(|script| ("docker", script))) {
        fs::write(bin.path().join("script"), format!("#!/bin/sh\n{script}\n")).unwrap();
        // A file that this process wrote could be held open by another test's fork, and so be busy.
        stdout_of(Command::new("install").current_dir(&bin).args(["script", name])).unwrap();
    }
    let mut xtask = Command::new(env!("CARGO_BIN_EXE_xtask"));
    let output = xtask.env_clear().env("PATH", bin.path()).args(args.split(' ')).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Outcome { succeeded: output.status.success(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

#[test]
fn the_demo_says_in_one_line_why_it_does_without_kind() {
    let cases = [
        (None, "docker is not installed"),
        (Some(DOCKER_WITHOUT_DAEMON), "docker does not work: the daemon is not running"),
        (Some(DOCKER_WITHOUT_REGISTRY), "cannot pull my/node:1: no route to the registry"),
    ];
    for (docker, why) in cases {
        let chosen = xtask("demo --node-image my/node:1", "exit 1", docker);
        assert_eq!(chosen.stdout, format!("Using the embedded cluster, not kind: {why}\n"));

        let forced = xtask("demo --node-image my/node:1 --cluster kind", "exit 1", docker);
        assert!(!forced.succeeded);
        assert!(
            forced.stderr.ends_with(&format!("error: cannot use kind (try --cluster embedded): {why}\n"))
        );
    }
}

#[test]
fn the_embedded_demo_never_calls_docker() {
    let outcome = xtask("demo --cluster embedded", "exit 1", Some(DOCKER_WITHOUT_DAEMON));
    assert_eq!((&*outcome.stdout, &*outcome.stderr), ("", "error: the build failed\n"));
}

#[test]
fn arguments_reach_cargo_as_typed() {
    for args in ["-- --ignored", "--test corpus -- --ignored", "--help"] {
        let outcome = xtask(&format!("test {args}"), CARGO, None);
        assert!(outcome.stdout.ends_with(&format!("cargo test --workspace {args}\n")), "{}", outcome.stdout);
    }
}

#[test]
fn the_quick_tests_build_no_program_and_take_a_filter() {
    let printed = xtask("test --quick waves", CARGO, None).stdout;
    assert!(
        printed.starts_with("cargo test --workspace --lib ") && printed.ends_with(" waves\n"),
        "{printed}"
    );
    assert!(!printed.contains("e2e") && printed.lines().count() == 1, "{printed}");
}

#[test]
fn failing_tests_fail_the_command() {
    assert!(xtask("test", CARGO, None).succeeded);
    assert!(!xtask("test", &format!(r#"{CARGO}; [ "$1" != test ]"#), None).succeeded);
}
