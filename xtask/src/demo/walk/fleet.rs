//! Five realms in three waves: a release behind a canary that fails, its rollback, the next release, and a removal.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use tcaplus_testkit::{ScratchDir, repo_root, stdout_of};

use super::{plugin::Plugin, tables};
use crate::demo::Stage;
use crate::demo::shell::{self, Shell, say};

/// The label of each wave in `samples/fleet`, with its realms and their table groups.
const WAVES: [(&str, &[(&str, &str)]); 3] = [
    ("canary", &[("realm-canary", "1011")]),
    ("early", &[("realm-eu-1", "1012"), ("realm-us-1", "1013")]),
    ("rest", &[("realm-eu-2", "1014"), ("realm-us-2", "1015")]),
];
const CANARY: &str = "tcaplus/realm-canary";
const SECRET: &str = "tencent-cloud";
const WAIT: &str = "wait -l wave --timeout 2m";
const LAST_FIELD: &str = "string name = 2;";
const RANK: &str = "uint32 rank = 3;";
const TITLE: &str = "string title = 4;";

pub fn run(stage: &dyn Stage, plugin: &Plugin) -> Result<()> {
    let shell = stage.shell();
    say(
        "Five realms share one ConfigMap. Each wave follows the one before it, and one command waits for all.",
    );
    shell.kubectl("apply -k samples/fleet")?;
    plugin.show(WAIT)?;
    plugin.show("status -l wave")?;

    say("Break the canary's credentials, and add a field. The wait fails at once, and no realm is touched.");
    shell.kubectl(
        "create secret generic mistyped --from-literal=TENCENTCLOUD_SECRET_ID=simulator-secret-id \
         --from-literal=TENCENTCLOUD_SECRET_KEY=mistyped",
    )?;
    release(shell, "", RANK, "mistyped")?;
    ensure!(plugin.show_refusal(WAIT)?.contains("realm-canary"), "the wait does not name the canary");
    await_message(shell, 2, "realm-canary is CloudRejected")?;
    plugin.show("status -l wave")?;
    expect_fields(stage, [""; 3])?;

    say("Mend it, and the release goes through the waves by itself.");
    release(shell, "", RANK, SECRET)?;
    plugin.show(WAIT)?;
    expect_fields(stage, ["rank"; 3])?;

    say("Roll it back. Every realm stays Ready, and keeps the field.");
    release(shell, RANK, "", SECRET)?;
    plugin.show(WAIT)?;
    expect_fields(stage, ["rank"; 3])?;

    say("The next release simply applies.");
    release(shell, "", TITLE, SECRET)?;
    plugin.show(WAIT)?;
    expect_fields(stage, ["rank title"; 3])?;
    remove_in_waves(stage, plugin)
}

fn remove_in_waves(stage: &dyn Stage, plugin: &Plugin) -> Result<()> {
    let shell = stage.shell();
    say("To be rid of what is kept, approve its removal in all realms at once. A long soak shows each step.");
    (1..=2).try_for_each(|wave| set_soak(shell, wave, "1h"))?;
    plugin.show(WAIT)?;
    let plan = shell.kubectl(&format!("get {CANARY} -o jsonpath={{.status.plan.id}}"))?;
    plugin.show(&format!("approve -l wave --plan {plan} --yes"))?;
    await_message(shell, 1, "Soaking until")?;
    plugin.show("status -l wave")?;
    expect_fields(stage, ["title", "rank title", "rank title"])?;

    say("Only the canary has dropped it. End the early wave's soak, and that wave follows.");
    set_soak(shell, 1, "2s")?;
    await_message(shell, 2, "Soaking until")?;
    expect_fields(stage, ["title", "title", "rank title"])?;

    say("And then the rest.");
    set_soak(shell, 2, "2s")?;
    plugin.show(WAIT)?;
    expect_fields(stage, ["title"; 3])
}

/// Applies a copy of the sample, with one more field if `added` is not empty, and this Secret for the canary.
fn release(shell: &Shell, removed: &str, added: &str, secret: &str) -> Result<()> {
    let scratch = ScratchDir::new()?;
    let fleet = scratch.path().join("fleet");
    stdout_of(Command::new("cp").arg("-R").arg(repo_root().join("samples/fleet")).arg(&fleet))?;
    let edit = |file: &str, edit: &dyn Fn(String) -> String| {
        fs::write(fleet.join(file), edit(fs::read_to_string(fleet.join(file))?))
    };
    if !added.is_empty() {
        edit("champion.proto", &|text| text.replace(LAST_FIELD, &format!("{LAST_FIELD}\n  {added}")))?;
    }
    let patch =
        format!("      - {{op: replace, path: /spec/target/credentialsSecretRef/name, value: {secret}}}\n");
    edit("realms/canary/kustomization.yaml", &|text| text + &patch)?;
    shell::print_edit(removed, added);
    shell::show(shell.command("apply -k").arg(&fleet)).map(drop)
}

fn set_soak(shell: &Shell, wave: usize, soak: &str) -> Result<()> {
    let realms = Vec::from_iter(WAVES[wave].1.iter().map(|(realm, _)| *realm)).join(" ");
    shell.patch(&format!("tcaplus {realms}"), &json!({ "spec": { "rollout": { "soak": soak } } })).map(drop)
}

/// Waits until each realm of a wave says this.
fn await_message(shell: &Shell, wave: usize, text: &str) -> Result<()> {
    for (realm, _) in WAVES[wave].1 {
        shell.wait_for(&format!("tcaplus/{realm}"), |resource| {
            let message = &resource["status"]["conditions"][0]["message"];
            ensure!(message.to_string().contains(text), "it says {message}");
            Ok(())
        })?;
    }
    Ok(())
}

/// Shows each realm's table in the simulator. `added` is what each wave must have of the releases' fields.
fn expect_fields(stage: &dyn Stage, added: [&str; 3]) -> Result<()> {
    let tables = tables::all(stage)?;
    for ((wave, realms), expected) in WAVES.into_iter().zip(added) {
        for (realm, group) in realms {
            let table = tables.iter().find(|table| table.group == *group);
            let table = table.with_context(|| format!("{realm} has no table"))?;
            shell::print_output(&format!("{wave:7} {realm:13} {}", table.fields.join(",")));
            let found = Vec::from_iter(["rank", "title"].into_iter().filter(|field| table.has(field)));
            ensure!(found.join(" ") == expected, "{realm} has {found:?}, and should have {expected:?}");
        }
    }
    Ok(())
}
