//! `cargo xtask check-chart`: both Helm charts on kind, with the operators as pods that log in without a key.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use tcaplus_testkit::{ScratchDir, repo_root, stdout_of};

use super::kind::{self, Kind};
use super::shell::chapter;
use super::walk::tables;
use super::{NodeImage, Stage};
use crate::crds::CHART;
use crate::operator::Operator;

const CLUSTER: &str = "target.region=ap-shanghai,target.clusterId=1234567890";
const ARENA: &str = "target.tableGroupId=1";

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
    let ship = |release: &str, values: &str| {
        shell.helm(&format!("upgrade --install --wait --set-string {CLUSTER},{values} {release}"), &[&game])
    };
    let expect = |group: &str, state: &str, fields: &[&str]| {
        let tables = tables::all(kind)?;
        let table = tables.iter().find(|table| table.group == group).context("the group has no table")?;
        let has_fields = table.fields.len() == fields.len() && fields.iter().all(|field| table.has(field));
        ensure!(table.state == state && has_fields, "the table is {} with {:?}", table.state, table.fields);
        Ok(())
    };

    chapter("The chart installs both operators, under the restricted Pod Security level");
    shell.kubectl("create namespace ops")?;
    shell.kubectl("label namespace ops pod-security.kubernetes.io/enforce=restricted")?;
    shell.helm(&operators, &[])?;
    shell.kubectl("apply -f samples/owned.yaml")?;
    shell.kubectl("wait tcaplus/tcaplus-sample --for=condition=Ready --timeout=120s")?;
    ship("arena", ARENA)?;
    expect("1", "live", &["player_id", "name", "season"])?;

    chapter("It is upgraded to standbys and one namespace, and the game ships, rolls back and ships again");
    shell.helm(&format!("{operators} --set highAvailability.enabled=true,namespaces={{default}}"), &[])?;
    shell.kubectl("get pods -n ops")?;
    let file = game.join("proto/fighter.proto");
    let first = fs::read_to_string(&file)?;
    let add =
        |field: &str| fs::write(&file, first.replace("season = 3;", &format!("season = 3;\n  {field}")));
    add("uint32 rank = 4;")?;
    ship("arena", ARENA)?;
    expect("1", "live", &["player_id", "name", "season", "rank"])?;
    shell.helm("rollback --wait arena 1", &[])?;
    expect("1", "live", &["player_id", "name", "season", "rank"])?;
    add("string title = 5;")?;
    ship("arena", ARENA)?;
    expect("1", "live", &["player_id", "name", "season", "rank", "title"])?;

    chapter("A test realm under Ephemeral takes its table along");
    ship("trial", "target.tableGroupId=2,target.deletionPolicy=Ephemeral")?;
    shell.helm("uninstall --wait trial", &[])?;
    expect("2", "recycled", &["player_id", "name", "season", "title"])?;

    chapter("Uninstalling it leaves the CRD and every resource");
    shell.helm("uninstall --wait t -n ops", &[])?;
    ensure!(shell.read("deployments -n ops")?["items"] == json!([]), "a Deployment is left");
    shell.kubectl("get tcaplus/arena tcaplus/tcaplus-sample")?;
    println!("\nEvery step passed. The login and the tables were a simulator's, not Tencent Cloud's.");
    Ok(())
}
