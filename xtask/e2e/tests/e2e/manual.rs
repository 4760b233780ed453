//! Runs the manual's commands as they are written.

use std::{env, fs, process::Command};

use tcaplus_testkit::{Program, repo_root};

use crate::prelude::*;

/// The shell blocks of one section of a page.
pub fn blocks(page: &str, heading: &str) -> Vec<String> {
    let text = fs::read_to_string(repo_root().join(page)).unwrap();
    let section = text.split("\n## ").find(|section| section.starts_with(heading)).expect(heading);
    section.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap().to_owned()).collect()
}

/// Runs a script in the lab's folder and namespace, with kubectl, Helm and the plugin. Returns what it printed.
#[track_caller]
pub fn run(lab: &Lab, script: &str) -> String {
    let kubeconfig = lab.dir().join("kubeconfig");
    fs::copy(lab.bed.cluster.kubeconfig(), &kubeconfig).unwrap();
    let programs =
        [binary("kubectl-tcaplus"), Program::Kubectl.path().unwrap(), Program::Helm.path().unwrap()];
    let (own, inherited) =
        (programs.iter().map(|it| it.parent().unwrap().into()), env::var_os("PATH").unwrap());
    let script =
        format!("kubectl config set-context --current --namespace={} >/dev/null\n{script}", lab.namespace);
    let mut shell = Command::new("bash");
    shell
        .current_dir(lab.dir())
        .env_clear()
        .env("HOME", lab.dir())
        .env("KUBECONFIG", kubeconfig)
        .env("CHECKOUT", repo_root());
    shell.env("PATH", env::join_paths(own.chain(env::split_paths(&inherited))).unwrap());
    let output = shell.args(["-e", "-o", "pipefail", "-c", &script]).output().unwrap();
    assert!(
        output.status.success(),
        "{script}\n{}{}",
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}
