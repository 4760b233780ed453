//! The two ways to install the operators, each pointed at the release's images. Both give a file's name and bytes.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::json;
use tcaplus_testkit::{Program, repo_root, stdout_of};
use tempfile::TempDir;

use super::VERSION;
use crate::crds::CHART;
use crate::operator::Operator;

/// In a file of its own, so that deleting an operator's deletes no resource.
pub fn crd() -> Result<(String, Vec<u8>)> {
    let header = "# Both operators need this. `kubectl delete -f` on it deletes every Tcaplus resource.";
    Ok((
        "tcaplus-crd.yaml".into(),
        format!("{header}\n{}", kustomize(&repo_root().join("deploy/crd"))?).into_bytes(),
    ))
}

pub fn manifest(operator: Operator, registry: &str) -> Result<(String, Vec<u8>)> {
    let (name, overlay) = (operator.name(), beside_deploy()?);
    let image = json!({ "name": format!("localhost/{name}"), "newName": format!("{registry}/{name}") });
    let kustomization =
        json!({ "resources": [format!("deploy/{}/operator", operator.variant())], "images": [image] });
    fs::write(overlay.path().join("kustomization.yaml"), kustomization.to_string())?;
    Ok((
        format!("{name}.yaml"),
        format!("# Apply tcaplus-crd.yaml first.\n{}", kustomize(overlay.path())?).into_bytes(),
    ))
}

fn kustomize(folder: &Path) -> Result<String> {
    stdout_of(Command::new(Program::Kubectl.path()?).arg("kustomize").arg(folder))
}

pub fn chart(registry: &str) -> Result<(String, Vec<u8>)> {
    const LOCAL: &str = "  registry: localhost\n";
    let work = beside_deploy()?;
    let file = work.path().join(CHART).join("values.yaml");
    let values = fs::read_to_string(&file)?.replace("\r\n", "\n");
    ensure!(values.contains(LOCAL), "{CHART}/values.yaml no longer has {LOCAL:?}");
    fs::write(file, values.replace(LOCAL, &format!("  registry: {registry:?}\n")))?;

    let mut helm = Command::new(Program::Helm.path()?);
    stdout_of(helm.current_dir(&work).args(["package", CHART]))?;
    let name = format!("tcaplus-operator-{VERSION}.tgz");
    let bytes = fs::read(work.path().join(&name))?;
    Ok((name, bytes))
}

/// A temporary folder with a copy of `deploy/`.
fn beside_deploy() -> Result<TempDir> {
    let folder = tempfile::tempdir()?;
    stdout_of(Command::new("cp").arg("-R").arg(repo_root().join("deploy")).arg(folder.path()))?;
    Ok(folder)
}
