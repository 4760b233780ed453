//! `cargo xtask check-chart`: both Helm charts on kind, with the operators as pods that log in without a key.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tcaplus_testkit::{ScratchDir, repo_root, stdout_of};

use super::kind::{self, Kind};
use super::shell::chapter;
use super::{NodeImage, Stage};
use crate::crds::CHART;
use crate::operator::Operator;

const TARGET: &str = "target.region=ap-shanghai,target.clusterId=1234567890,target.tableGroupId=1";

pub fn check_chart(NodeImage { node_image }: &NodeImage) -> Result<()> {
    kind::prepare(node_image).context("cannot use kind")?;
    let kind = Kind::create(node_image, &Operator::BOTH)?;
    steps(&kind).inspect_err(|_| {
        // The cluster is about to go. A look that fails must not hide the first failure.
        for look in ["get tcaplus,pods -A", "logs -n ops -l app.kubernetes.io/instance=t --prefix"] {
            drop(kind.shell().kubectl(look));
        }
    })
}

fn steps(kind: &Kind) -> Result<()> {
    let scratch = ScratchDir::new()?;
    let (shell, game) = (kind.shell(), scratch.path().join("chart"));
    stdout_of(Command::new("cp").arg("-R").arg(repo_root().join("samples/chart")).arg(&game))?;
    let operators = format!("upgrade --install --wait t {CHART} -n ops -f xtask/demo/chart-values.yaml");
    let ship = || shell.helm(&format!("upgrade --install --wait --set-string {TARGET} arena"), &[&game]);
    let expect_fields = |expected: Value| {
        let tables: Value = serde_json::from_str(&kind.ask_simulator("/tables")?)?;
        ensure!(tables[0]["fields"] == expected, "expected the fields {expected} in {tables}");
        Ok(())
    };

    chapter("The chart installs both operators, under the restricted Pod Security level");
    shell.kubectl("create namespace ops")?;
    shell.kubectl("label namespace ops pod-security.kubernetes.io/enforce=restricted")?;
    shell.helm(&operators, &[])?;
    shell.kubectl("apply -f samples/owned.yaml")?;
    shell.kubectl("wait tcaplus/tcaplus-sample --for=condition=Ready --timeout=120s")?;
    ship()?;
    expect_fields(json!(["player_id", "name", "season"]))?;

    chapter("It is upgraded to standbys and one namespace, and the game ships a field and rolls back");
    shell.helm(&format!("{operators} --set highAvailability.enabled=true,namespaces={{default}}"), &[])?;
    shell.kubectl("get pods -n ops")?;
    let file = game.join("proto/fighter.proto");
    fs::write(&file, fs::read_to_string(&file)?.replace("season = 3;", "season = 3;\n  uint32 rank = 4;"))?;
    ship()?;
    let with_rank = json!(["player_id", "name", "season", "rank"]);
    expect_fields(with_rank.clone())?;
    shell.helm("rollback --wait arena 1", &[])?;
    expect_fields(with_rank)?;

    chapter("Uninstalling it leaves the CRD and every resource");
    shell.helm("uninstall --wait t -n ops", &[])?;
    ensure!(shell.read("deployments -n ops")?["items"] == json!([]), "a Deployment is left");
    shell.kubectl("get tcaplus/arena tcaplus/tcaplus-sample")?;
    println!("\nEvery step passed. The login and the tables were a simulator's, not Tencent Cloud's.");
    Ok(())
}
