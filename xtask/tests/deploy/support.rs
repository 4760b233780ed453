use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::{Value, json};
use tcaplus_testkit::{Cluster, Program, repo_root, stdout_of};
use tempfile::TempDir;

pub const OPERATORS: [&str; 2] = ["owned", "external"];
pub const CHART: &str = "deploy/helm/tcaplus-operator";

/// Runs kubectl from the repository's root. `args` is split at spaces.
pub fn kubectl(cluster: &Cluster, args: &str) -> Result<String> {
    stdout_of(cluster.kubectl().current_dir(repo_root()).args(args.split(' ')))
}

/// Runs a Helm command with a file of values.
pub fn with_values(helm: &mut Command, values: &Value) -> Result<String> {
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, values.to_string())?;
    stdout_of(helm.arg("--values").arg(file.path()))
}

/// Asks the API server whether a ServiceAccount, given as `namespace:name`, may do something.
pub fn can(cluster: &Cluster, account: &str, action: &str) -> bool {
    let mut ask = cluster.kubectl();
    ask.args(["auth", "can-i", "--as", &format!("system:serviceaccount:{account}")]).args(action.split(' '));
    let output = ask.output().unwrap();
    match String::from_utf8_lossy(&output.stdout).split_whitespace().next() {
        Some("yes") => true,
        Some("no") => false,
        _ => panic!("can-i {action}: {output:?}"),
    }
}

pub fn eventually(mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !condition() {
        assert!(Instant::now() < deadline, "the condition never held");
    }
}

/// Waits until the API server's cache of roles has both bindings of an operator.
pub fn await_rights(cluster: &Cluster, account: &str) {
    let (namespace, _) = account.split_once(':').unwrap();
    for action in ["watch tcaplus", "update leases"] {
        eventually(|| can(cluster, account, &format!("{action} -n {namespace}")));
    }
}

pub fn documents(yaml: &str) -> Result<Vec<Value>> {
    yaml.split("\n---\n").map(|document| Ok(serde_saphyr::from_str(document)?)).collect()
}

pub fn render(kustomization: &Path) -> Result<Vec<Value>> {
    documents(&stdout_of(Command::new(Program::Kubectl.path()?).arg("kustomize").arg(kustomization))?)
}

pub fn of_kind<'a>(objects: &'a [Value], kind: &str) -> &'a Value {
    objects.iter().find(|object| object["kind"] == kind).unwrap_or_else(|| panic!("no {kind}"))
}

/// A user's own kustomization on top of one operator.
pub struct Overlay(TempDir);

impl Overlay {
    pub fn new(operator: &str, components: &[&str], mut settings: Value) -> Result<Self> {
        let dir = tempfile::tempdir()?;
        // kustomize takes no absolute path to a folder.
        stdout_of(Command::new("cp").arg("-R").arg(repo_root().join("deploy")).arg(dir.path()))?;
        settings["resources"] = json!([format!("deploy/{operator}/operator")]);
        settings["components"] = components.iter().map(|name| format!("deploy/components/{name}")).collect();
        fs::write(dir.path().join("kustomization.yaml"), settings.to_string())?;
        Ok(Self(dir))
    }

    /// Makes this overlay the base of another.
    pub fn under(self, components: &[&str], mut settings: Value) -> Result<Self> {
        let (top, base) = (self.0.path().join("kustomization.yaml"), self.0.path().join("base"));
        fs::create_dir(&base)?;
        fs::write(
            base.join("kustomization.yaml"),
            fs::read_to_string(&top)?.replace("deploy/", "../deploy/"),
        )?;
        settings["resources"] = json!(["base"]);
        settings["components"] = components.iter().map(|name| format!("deploy/components/{name}")).collect();
        fs::write(top, settings.to_string())?;
        Ok(self)
    }

    pub fn render(&self) -> Result<Vec<Value>> {
        render(self.0.path())
    }

    /// Runs `kubectl apply` or `kubectl delete`. A Pod Security warning fails it.
    pub fn kubectl(&self, cluster: &Cluster, verb: &str) -> Result<String> {
        stdout_of(cluster.kubectl().args([verb, "--warnings-as-errors", "-k"]).arg(self.0.path()))
    }
}
