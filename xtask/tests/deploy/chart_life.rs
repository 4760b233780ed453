//! The chart as Helm installs, upgrades and uninstalls it.

use std::fs;
use std::path::PathBuf;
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

/// As the first chart was: its CRD lacks a field, and nothing guards it.
fn older_chart(cluster: &Cluster) -> Result<PathBuf> {
    let older = cluster.dir().join("older");
    stdout_of(Command::new("cp").arg("-R").arg(repo_root().join(CHART)).arg(&older))?;
    for (file, from, to) in [
        ("files/tcaplus.yaml", " removalPolicy:", " formerPolicy:"),
        ("files/tcaplus.yaml", "example.blazehu.com/fields:", "unrelated:"),
        ("templates/crd.yaml", " \"files/no-downgrade.yaml\"", ""),
    ] {
        fs::write(older.join(file), fs::read_to_string(older.join(file))?.replace(from, to))?;
    }
    Ok(older)
}

#[test]
fn a_rollback_never_takes_a_field_from_the_stored_resources() -> Result<()> {
    let cluster = Cluster::start()?;
    kubectl(&cluster, "delete -k deploy/crd")?;
    let older = older_chart(&cluster)?;
    helm(&cluster, &format!("install t {}", older.display()), json!({}))?;
    helm(&cluster, &format!("upgrade t {CHART}"), json!({}))?;
    helm(&cluster, &format!("upgrade t {CHART}"), json!({ "owned": { "enabled": false } }))?;
    eventually(|| kubectl(&cluster, "apply -k samples/kustomize").is_ok());
    let without_a_field =
        format!("annotate {CRD} --dry-run=server --overwrite example.blazehu.com/fields=spec");
    eventually(|| kubectl(&cluster, &without_a_field).is_err());
    let roll_back = |revision| stdout_of(cluster.helm()?.args(["rollback", "t", revision]));

    roll_back("2")?;
    assert_eq!(deployments(&cluster)?, "t-external-operator t-owned-operator");
    for _ in 0..2 {
        let refused = roll_back("1").unwrap_err().to_string();
        assert!(refused.contains("crd.install=false"), "{refused}");
    }
    helm(&cluster, &format!("upgrade t {}", older.display()), json!({ "crd": { "install": false } }))?;
    assert!(kubectl(&cluster, &without_a_field).is_err());
    kubectl(&cluster, "label tcaplus puzzle written=again")?;
    assert_eq!(kubectl(&cluster, "get tcaplus puzzle -o=jsonpath={.spec.removalPolicy}")?, "Keep");
    Ok(())
}

#[test]
fn installs_live_side_by_side_under_aliases_and_under_one_name_in_two_namespaces() -> Result<()> {
    let cluster = Cluster::start()?;
    let on = json!({ "enabled": true });
    let values = json!({
        "crd": { "install": false }, "flowSchema": on, "approvers": on, "highAvailability": on, "proxy": { "url": "proxy:1" },
        "topologySpreadConstraints": [{ "topologyKey": "zone" }], "extraEnv": [{ "name": "TCAPLUS_LISTEN", "value": "[::]:8080" }],
    });
    let parent = cluster.dir().join("parent");
    fs::create_dir_all(parent.join("charts"))?;
    stdout_of(Command::new("cp").arg("-R").arg(repo_root().join(CHART)).arg(parent.join("charts")))?;
    let aliases = ["europe_and_africa", "europe_and_Africa"];
    let dependencies =
        aliases.map(|alias| json!({ "name": "tcaplus-operator", "version": "*", "alias": alias }));
    let chart =
        json!({ "apiVersion": "v2", "name": "parent", "version": "1.0.0", "dependencies": dependencies });
    fs::write(parent.join("Chart.yaml"), chart.to_string())?;
    let by_default = stdout_of(cluster.helm()?.arg("template").arg(&parent))?;
    assert_eq!(by_default.matches("kind: CustomResourceDefinition").count(), 1);
    let longest = "r".repeat(53);
    helm(
        &cluster,
        &format!("install {longest} {}", parent.display()),
        json!({ aliases[0]: values, aliases[1]: values }),
    )?;
    for namespace in ["a", "b"] {
        helm(&cluster, &format!("install t {CHART} -n {namespace} --create-namespace"), values.clone())?;
    }

    let selectors = kubectl(&cluster, r#"get deployments -o=jsonpath={.items[*].spec.selector}"#)?;
    assert_eq!(std::collections::BTreeSet::from_iter(selectors.split(' ')).len(), 4, "{selectors}");
    stdout_of(cluster.helm()?.args(["uninstall", &longest]))?;
    stdout_of(cluster.helm()?.args(["uninstall", "t", "-n", "a"]))?;
    eventually(|| !can(&cluster, "a:t-owned-operator", "watch tcaplus -A"));
    await_rights(&cluster, "b:t-owned-operator");
    Ok(())
}

#[test]
fn the_crd_upgrades_with_the_chart_and_outlives_it_with_every_resource() -> Result<()> {
    let cluster = Cluster::start()?;
    kubectl(&cluster, "delete -k deploy/crd")?;
    for namespace in ["ops", "game"] {
        kubectl(&cluster, &format!("create namespace {namespace}"))?;
    }
    let older = older_chart(&cluster)?;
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
