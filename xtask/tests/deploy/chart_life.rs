//! The chart as Helm installs, upgrades and uninstalls it.

use std::fs;
use std::process::Command;

use anyhow::Result;
use serde_json::{Value, json};
use tcaplus_testkit::{Cluster, repo_root, stdout_of};

use crate::support::{CHART, await_rights, can, eventually, kubectl, with_values};

const CRD: &str = "crd/tcaplus.example.blazehu.com";
const OWNED: &str = "ops:t-owned-operator";

fn helm(cluster: &Cluster, args: &str, values: Value) -> Result<String> {
    with_values(cluster.helm()?.current_dir(repo_root()).args(args.split(' ')), &values)
}

fn deployments(cluster: &Cluster) -> Result<String> {
    kubectl(cluster, "get deployments -A -o=jsonpath={.items[*].metadata.name}")
}

#[test]
fn the_crd_upgrades_with_the_chart_and_outlives_it_with_every_resource() -> Result<()> {
    let cluster = Cluster::start()?;
    kubectl(&cluster, "delete -k deploy/crd")?;
    for namespace in ["ops", "game"] {
        kubectl(&cluster, &format!("create namespace {namespace}"))?;
    }
    let older = cluster.dir().join("older");
    stdout_of(Command::new("cp").arg("-R").arg(repo_root().join(CHART)).arg(&older))?;
    let file = older.join("files/tcaplus.yaml");
    fs::write(&file, fs::read_to_string(&file)?.replace(" removalPolicy:", " formerPolicy:"))?;
    let has_policy =
        || kubectl(&cluster, &format!("get {CRD} -o=json")).unwrap().contains("\"removalPolicy\"");

    helm(&cluster, &format!("install t {} -n ops", older.display()), json!({}))?;
    assert_eq!(deployments(&cluster)?, "t-external-operator t-owned-operator");
    assert!(!has_policy());
    await_rights(&cluster, OWNED);
    assert!(can(&cluster, OWNED, "watch tcaplus -A") && !can(&cluster, OWNED, "get secrets"));
    eventually(|| kubectl(&cluster, "get tcaplus").is_ok());
    kubectl(&cluster, "create -f samples/owned.yaml -f samples/game-external.yaml")?;
    let everything = "get tcaplus,configmaps -o=jsonpath={.items[*].metadata.resourceVersion}";
    let before = kubectl(&cluster, everything)?;

    let values = json!({
        "external": { "enabled": false },
        "namespaces": ["game", "ops"],
        "shards": [{ "name": "a", "selector": "shard=a" }],
        "highAvailability": { "enabled": true },
        "flowSchema": { "enabled": true },
        "tencent": { "readSecrets": true },
        "proxy": { "url": "http://127.0.0.1:1" },
    });
    helm(&cluster, &format!("upgrade t {CHART} -n ops"), values)?;
    assert!(has_policy());
    assert_eq!(deployments(&cluster)?, "t-owned-operator-a");
    eventually(|| {
        can(&cluster, OWNED, "get secrets -n game") && !can(&cluster, OWNED, "watch tcaplus -n default")
    });

    stdout_of(cluster.helm()?.args(["uninstall", "t", "-n", "ops"]))?;
    assert_eq!(deployments(&cluster)?, "");
    eventually(|| !can(&cluster, OWNED, "watch tcaplus -n game"));
    assert_eq!(kubectl(&cluster, everything)?, before);
    kubectl(&cluster, &format!("get {CRD} clusterrole/tcaplus-view clusterrole/tcaplus-edit"))?;

    // The same release takes the CRD up again, and can let go of it without deleting it.
    helm(&cluster, &format!("install t {CHART} -n ops"), json!({}))?;
    helm(&cluster, &format!("upgrade t {CHART} -n ops"), json!({ "crd": { "install": false } }))?;
    assert_eq!(kubectl(&cluster, &format!("get {CRD} -o=jsonpath={{.metadata.deletionTimestamp}}"))?, "");
    assert_eq!(kubectl(&cluster, everything)?, before);
    Ok(())
}

#[test]
fn a_crd_that_kustomize_installed_is_shared_or_taken_over() -> Result<()> {
    let cluster = Cluster::start()?;
    let refused = helm(&cluster, &format!("install t {CHART}"), json!({})).unwrap_err().to_string();
    assert!(refused.contains("cannot be imported into the current release"), "{refused}");

    helm(&cluster, &format!("install t {CHART}"), json!({ "crd": { "install": false } }))?;
    let take = format!("upgrade t {CHART} --reset-values --take-ownership --force-conflicts");
    helm(&cluster, &take, json!({}))?;
    assert!(kubectl(&cluster, &format!("get {CRD} -o=json"))?.contains("meta.helm.sh/release-name"));
    Ok(())
}
