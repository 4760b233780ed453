//! What the demo shows of one operator: its watch pattern, the guard, tables in the simulator, a tree, game servers and a fleet.

mod fleet;
mod guard;
mod patterns;
mod plugin;
mod rollback;
mod servers;
pub mod tables;
mod tree;

use anyhow::{Result, ensure};

use self::plugin::Plugin;
use super::Stage;
use super::shell::{chapter, say};
use crate::operator::Operator;

/// The lines of a game sample that the walk edits.
struct Game {
    sample: &'static str,
    resource: &'static str,
    table_group: &'static str,
    /// The table that holds the lines below.
    table: &'static str,
    file: &'static str,
    key: &'static str,
    other_key: &'static str,
    /// A field that stays, and after which others are added.
    kept_field: &'static str,
    removed_field: &'static str,
}

impl Game {
    fn of(operator: Operator) -> Self {
        match operator {
            Operator::Owned => Self {
                sample: "game-owned",
                resource: "rpg",
                table_group: "1",
                table: "Hero",
                file: "player.proto",
                key: r#"option (tcaplusservice.tcaplus_primary_key) = "player_id,hero_id";"#,
                other_key: r#"option (tcaplusservice.tcaplus_primary_key) = "player_id,nickname";"#,
                kept_field: "repeated Item equipment = 5;",
                removed_field: "uint32 level = 4;",
            },
            Operator::External => Self {
                sample: "game-external",
                resource: "racing",
                table_group: "2",
                table: "BestLap",
                file: "driver.proto",
                key: r#"option (tcaplusservice.tcaplus_primary_key) = "driver_id,track_id";"#,
                other_key: r#"option (tcaplusservice.tcaplus_primary_key) = "driver_id,millis";"#,
                kept_field: "uint32 millis = 3;",
                removed_field: "Car car = 4;",
            },
        }
    }
}

pub fn run(stage: &mut dyn Stage, operator: Operator) -> Result<()> {
    let outcome = install(stage, operator).and_then(|()| walk(stage, operator));
    // After a failure too, when the log matters most.
    say("The operator logs each reconcile, and why it ran.");
    let log = stage.show_log(operator);
    outcome?;
    ensure!(log?.contains("its ConfigMap changed"), "no reconcile was caused by a ConfigMap");
    Ok(())
}

fn install(stage: &mut dyn Stage, operator: Operator) -> Result<()> {
    let variant = operator.variant();
    chapter(&format!("{}: install", operator.name()));
    say(&format!(
        "This overlay is deploy/{variant}, with the right to read Secrets and pods, and the simulator's address."
    ));
    stage.shell().kubectl(&format!("apply -k xtask/demo/{variant}"))?;
    stage.shell().kubectl("wait --for=condition=Established crd/tcaplus.example.blazehu.com")?;
    stage.start(operator)?;
    stage.shell().kubectl(&format!("create namespace {variant}-demo"))?;
    stage.shell().kubectl(&format!("config set-context --current --namespace={variant}-demo"))?;
    Ok(())
}

fn walk(stage: &dyn Stage, operator: Operator) -> Result<()> {
    let (shell, game) = (stage.shell(), Game::of(operator));
    chapter(&format!("{}: the ConfigMap", operator.name()));
    match operator {
        Operator::Owned => patterns::owned(shell)?,
        Operator::External => patterns::external(shell)?,
    }
    chapter(&format!("{}: the guard", operator.name()));
    let mut resource = guard::run(shell, &game)?;
    chapter(&format!("{}: tables", operator.name()));
    tables::run(stage, &game, &mut resource)?;
    chapter(&format!("{}: a rollback", operator.name()));
    let plugin = Plugin::build(shell)?;
    rollback::run(stage, &plugin, &game, resource)?;
    chapter(&format!("{}: a tree of files", operator.name()));
    tree::run(stage, operator, &game)?;
    chapter(&format!("{}: game servers", operator.name()));
    servers::run(stage, &plugin, operator)?;
    if operator == Operator::External {
        chapter(&format!("{}: a fleet in waves", operator.name()));
        fleet::run(stage, &plugin)?;
    }
    Ok(())
}
