//! A release that is reverted with its data left in place, and the release after that.

use anyhow::{Result, ensure};
use serde_json::json;

use super::{Game, plugin::Plugin, tables};
use crate::demo::Stage;
use crate::demo::resource::Resource;
use crate::demo::shell::say;

pub fn run(stage: &dyn Stage, plugin: &Plugin, game: &Game, mut resource: Resource) -> Result<()> {
    let name = game.resource;
    say("A release adds a field. With removalPolicy Keep, it can be taken back.");
    stage.shell().patch(&resource.object, &json!({ "spec": { "removalPolicy": "Keep" } }))?;
    let (before, after) = (game.kept_field, &format!("{} uint32 streak = 22;", game.kept_field));
    resource.edit(before, after, "Applied")?;

    say("Revert it. The resource stays Ready, and the table keeps the field and its data.");
    resource.edit(after, before, "Applied")?;
    ensure!(tables::show_tables(stage, game)?.has("streak"), "the field is gone");
    ensure!(plugin.show(&format!("status {name}"))?.contains("streak"), "status does not say what is kept");

    say("The next release simply applies. The table gains its field, and still keeps the other.");
    resource.add_after(before, "uint32 trophies = 23;", "Applied")?;
    let table = tables::show_tables(stage, game)?;
    ensure!(table.has("trophies") && table.has("streak"), "{} lacks one of the two fields", game.table);

    say("History says what changed, when, and under which approval.");
    let history = plugin.show(&format!("history {name}"))?;
    ensure!(
        history.contains("back to the files of") && history.contains("approved as"),
        "history is incomplete"
    );
    Ok(())
}
