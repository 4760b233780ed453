//! Tables created, altered and recycled in the simulator.

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::json;

use super::Game;
use crate::demo::Stage;
use crate::demo::resource::Resource;
use crate::demo::shell::{Shell, print_output, say};

// The simulator's one cluster, and the credentials that it accepts.
pub(super) const REGION: &str = "ap-shanghai";
pub(super) const CLUSTER_ID: &str = "1234567890";
const CREDENTIALS: &str = "--from-literal=TENCENTCLOUD_SECRET_ID=simulator-secret-id \
                           --from-literal=TENCENTCLOUD_SECRET_KEY=simulator-secret-key";

/// A table as the simulator lists it.
#[derive(Deserialize)]
pub struct Table {
    pub group: String,
    name: String,
    id: String,
    #[serde(rename = "type")]
    type_: String,
    pub state: String,
    pub fields: Vec<String>,
}

impl Table {
    pub fn has(&self, field: &str) -> bool {
        self.fields.iter().any(|it| it == field)
    }
}

pub(super) fn run(stage: &dyn Stage, game: &Game, resource: &mut Resource) -> Result<()> {
    let shell = stage.shell();
    say("Give the resource a target, and its tables are created.");
    shell.kubectl(&format!("create secret generic tencent-cloud {CREDENTIALS}"))?;
    add_target(shell, game, resource)?;
    let created = show_tables(stage, game)?;

    say("Add a field, and that table is altered in place.");
    resource.add_after(game.kept_field, "uint32 season = 21;", "Applied")?;
    let altered = show_tables(stage, game)?;
    ensure!(altered.id == created.id, "{} was replaced", game.table);
    ensure!(altered.has("season"), "{} lacks the new field", game.table);
    Ok(())
}

pub(super) fn recycle(stage: &dyn Stage, game: &Game, mut resource: Resource) -> Result<()> {
    let shell = stage.shell();
    let policy = json!({ "spec": { "target": { "deletionPolicy": "Recycle" } } });
    say("Deleting a resource is a loss too. Without an approval its tables stay, even under Recycle.");
    shell.patch(&resource.object, &policy)?;
    resource.expect("Applied")?;
    let owned = resource.show("{.status.tables[*].name}")?;
    shell.kubectl(&format!("delete {} --timeout=60s", resource.object))?;
    ensure!(list(stage, game)?.iter().all(|table| table.state == "live"), "a table has gone");
    let events = "events --field-selector reason=TablesRetained";
    shell.wait_for(events, |events| {
        let mut missing = owned.split_whitespace().filter(|name| !events["items"].to_string().contains(name));
        missing.next().map_or(Ok(()), |name| bail!("no event names {name}"))
    })?;
    shell.kubectl(&format!("get {events}"))?;

    say("Bring it back, and it has its tables again.");
    resource.reapply()?;
    resource.expect("Accepted")?;
    add_target(shell, game, &mut resource)?;
    shell.patch(&resource.object, &policy)?;
    resource.expect("Applied")?;

    say("Approve its deletion. Now its tables go to the recycle bin with it, and no others.");
    let plan = resource.show("{.status.deletionPlan}")?;
    shell.patch(&resource.object, &json!({ "spec": { "approvedPlan": plan } }))?;
    shell.kubectl(&format!("delete {} --timeout=60s", resource.object))?;
    for Table { name, state, .. } in list(stage, game)? {
        let expected = if owned.split_whitespace().any(|it| it == name) { "recycled" } else { "live" };
        ensure!(state == expected, "{name} is {state}");
    }
    Ok(())
}

pub(super) fn add_target(shell: &Shell, game: &Game, resource: &mut Resource) -> Result<()> {
    let target = json!({
        "region": REGION,
        "clusterId": CLUSTER_ID,
        "tableGroupId": game.table_group,
        "credentialsSecretRef": { "name": "tencent-cloud" },
    });
    shell.patch(&resource.object, &json!({ "spec": { "target": target } }))?;
    resource.expect("Applied")
}

/// The tables of every group.
pub fn all(stage: &dyn Stage) -> Result<Vec<Table>> {
    Ok(serde_json::from_str(&stage.ask_simulator("/tables")?)?)
}

fn list(stage: &dyn Stage, game: &Game) -> Result<Vec<Table>> {
    let mut tables = all(stage)?;
    tables.retain(|table| table.group == game.table_group);
    print_output(&format!("(table group {}, in short)", game.table_group));
    for Table { name, id, type_, state, fields, .. } in &tables {
        print_output(&format!("{name:12} {id} {type_:8} {state} {}", fields.join(",")));
    }
    Ok(tables)
}

/// Shows the game's tables, and returns the one that the walk edits.
pub(super) fn show_tables(stage: &dyn Stage, game: &Game) -> Result<Table> {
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
