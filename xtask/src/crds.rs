use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use tcaplus_testkit::{repo_root, stdout_of};

use crate::cargo;
use crate::operator::Operator;
use crate::{reference, values_schema};

const CRD: &str = "deploy/crd/tcaplus.yaml";
const HEADER: &str = "# Generated from tcaplus-api by `cargo xtask gen-crds`. Do not edit.\n";
/// A chart can read only its own files, so it has copies of these.
const SHARED_WITH_CHART: [&str; 6] = [
    CRD,
    "deploy/crd/roles.yaml",
    "deploy/crd/no-downgrade.yaml",
    "deploy/components/approvers/approvers.yaml",
    "deploy/components/prometheus/alerts.yaml",
    "deploy/components/prometheus/dashboard.json",
];
pub const CHART: &str = "deploy/helm/tcaplus-operator";

/// Takes the CRD from an operator's `crd` subcommand, so the file and the programs cannot differ.
pub fn generate(check: bool) -> Result<()> {
    let (root, name) = (repo_root(), Operator::Owned.name());
    let crd = stdout_of(cargo::build(&[name])?.command(name)?.arg("crd"))?;
    update(&root, CRD, &format!("{HEADER}{crd}"), check)?;
    update(&root, "docs/resource.md", &reference::page(&crd)?, check)?;
    update(&root, "samples/chart/values.schema.json", &values_schema::of(&crd)?, check)?;
    for source in SHARED_WITH_CHART {
        let text = fs::read_to_string(root.join(source)).with_context(|| format!("cannot read {source}"))?;
        let name = source.rsplit('/').next().unwrap_or(source);
        update(&root, &format!("{CHART}/files/{name}"), &text, check)?;
    }
    Ok(())
}

fn update(root: &Path, file: &str, fresh: &str, check: bool) -> Result<()> {
    // Git may check the file out with CRLF.
    if fs::read_to_string(root.join(file)).is_ok_and(|old| old.lines().eq(fresh.lines())) {
        println!("{file} is up to date");
        return Ok(());
    }
    ensure!(!check, "{file} is stale; run `cargo xtask gen-crds`");
    fs::write(root.join(file), fresh).with_context(|| format!("cannot write {file}"))?;
    println!("wrote {file}");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn check_fails_on_a_stale_file_and_leaves_it_alone() -> Result<()> {
        let root = tempfile::tempdir()?;
        update(root.path(), "file", "old\n", false)?;
        update(root.path(), "file", "old\n", true)?;

        assert!(update(root.path(), "file", "new\n", true).unwrap_err().to_string().contains("stale"));
        assert_eq!(fs::read_to_string(root.path().join("file"))?, "old\n");
        Ok(())
    }
}
