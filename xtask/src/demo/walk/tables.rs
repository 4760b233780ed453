//! Tables created, altered and recycled in the simulator.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::json;

use super::Game;
use crate::demo::Stage;
use crate::demo::resource::Resource;
use crate::demo::shell::{Shell, print_output, say};

// The simulator's one cluster, and the credentials that it accepts.
const REGION: &str = "ap-shanghai";
const CLUSTER_ID: &str = "1234567890";
const CREDENTIALS: &str = "--from-literal=TENCENTCLOUD_SECRET_ID=simulator-secret-id \
                           --from-literal=TENCENTCLOUD_SECRET_KEY=simulator-secret-key";

/// A table as the simulator lists it.
#[derive(Deserialize)]
pub struct Table {
    group: String,
    name: String,
    id: String,
    #[serde(rename = "type")]
    type_: String,
    state: String,
    pub fields: Vec<String>,
}

pub fn run(stage: &dyn Stage, game: &Game, resource: &mut Resource) -> Result<()> {
    let shell = stage.shell();
    say("Give the resource a target, and its tables are created.");
    shell.kubectl(&format!("create secret generic tencent-cloud {CREDENTIALS}"))?;
    add_target(shell, game, resource)?;
    let created = show_tables(stage, game)?;

    say("Add a field, and that table is altered in place.");
    resource.add_after(game.kept_field, "uint32 season = 21;", "Applied")?;
    let altered = show_tables(stage, game)?;
    ensure!(altered.id == created.id, "{} was replaced", game.table);
    ensure!(altered.fields.iter().any(|field| field == "season"), "{} lacks the new field", game.table);
    Ok(())
}

pub fn recycle(stage: &dyn Stage, game: &Game, mut resource: Resource) -> Result<()> {
    let shell = stage.shell();
    say("With Recycle, deleting the resource moves its tables to the recycle bin, and no others.");
    shell.patch(&resource.object, &json!({ "spec": { "target": { "deletionPolicy": "Recycle" } } }))?;
    resource.expect("Applied")?;
    let owned = resource.show("{.status.tables[*].name}")?;
    shell.kubectl(&format!("delete {} --timeout=60s", resource.object))?;
    for Table { name, state, .. } in list(stage, game)? {
        ensure!(owned.split_whitespace().any(|it| it == name) == (state != "live"), "{name} is {state}");
    }
    Ok(())
}

pub fn add_target(shell: &Shell, game: &Game, resource: &mut Resource) -> Result<()> {
    let target = json!({
        "region": REGION,
        "clusterId": CLUSTER_ID,
        "tableGroupId": game.table_group,
        "credentialsSecretRef": { "name": "tencent-cloud" },
    });
    shell.patch(&resource.object, &json!({ "spec": { "target": target } }))?;
    resource.expect("Applied")
}

fn list(stage: &dyn Stage, game: &Game) -> Result<Vec<Table>> {
    let mut tables: Vec<Table> = serde_json::from_str(&stage.ask_simulator("/tables")?)?;
    tables.retain(|table| table.group == game.table_group);
    print_output(&format!("(table group {}, in short)", game.table_group));
    for Table { name, id, type_, state, fields, .. } in &tables {
        print_output(&format!("{name:12} {id} {type_:8} {state} {}", fields.join(",")));
    }
    Ok(tables)
}

/// Shows the game's tables, and returns the one that the walk edits.
pub fn show_tables(stage: &dyn Stage, game: &Game) -> Result<Table> {
    let tables = list(stage, game)?;
    ensure!(
        tables.len() == 3 && tables.iter().all(|table| table.state == "live"),
        "expected three live tables"
    );
    tables
        .into_iter()
        .find(|table| table.name == game.table)
        .with_context(|| format!("no table {}", game.table))
}
