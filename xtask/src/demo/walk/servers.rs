//! One release that adds a field and removes another, while game servers run.

use std::fs;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use tcaplus_testkit::ScratchDir;

use super::{plugin::Plugin, tables};
use crate::demo::resource::Resource;
use crate::demo::shell::{self, Shell, say};
use crate::demo::{SIMULATOR, Stage};
use crate::operator::Operator;

const OLD_FIELD: &str = "uint32 gold = 2;";
const NEW_FIELD: &str = "uint64 coins = 3;";

pub fn run(stage: &dyn Stage, plugin: &Plugin, operator: Operator) -> Result<()> {
    let (shell, builds) = (stage.shell(), ScratchDir::new()?);
    let group = if operator == Operator::Owned { "21" } else { "22" };
    // What a server's build does: it keeps its files, and notes their digest.
    let build = |name: &str, field: &str| {
        let folder = builds.path().join(name);
        fs::create_dir(&folder)?;
        fs::write(folder.join("wallet.proto"), file(field))?;
        let folder = folder.display().to_string();
        anyhow::Ok((plugin.show(&format!("digest {folder}"))?.trim().to_owned(), folder))
    };

    say("A realm names its servers. Each pod says which files it was built from.");
    let manifest = manifest(operator, group);
    shell.apply(&manifest)?;
    let mut realm = Resource::applied(shell, manifest, "arena", "Applied")?;
    // The embedded cluster has no controller that would create it.
    shell.apply(r#"{"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "arena"}}"#)?;
    start(stage, &["arena-old-1", "arena-old-2"], &build("old", OLD_FIELD)?.0)?;

    say(
        "Replace a field, and approve that. The new field arrives, and the old one stays for the old servers.",
    );
    let (digest, files) = build("new", NEW_FIELD)?;
    realm.edit(OLD_FIELD, NEW_FIELD, "ApprovalRequired")?;
    plugin.show("approve arena --yes")?;
    realm.expect("RemovalPending")?;
    realm.show_message()?;
    expect_fields(stage, group, "gold coins")?;

    say("The new build may start. Replace the servers, one after the other.");
    plugin.show(&format!("wait arena --files {files} --timeout 2m"))?;
    start(stage, &["arena-new-1", "arena-new-2"], &digest)?;
    shell.kubectl("delete pod arena-old-1")?;
    await_last(shell, "arena-old-2")?;
    plugin.show("status arena")?;
    expect_fields(stage, group, "gold coins")?;

    say("The last old pod goes, and only then the old field.");
    shell.kubectl("delete pod arena-old-2")?;
    realm.expect("Applied")?;
    expect_fields(stage, group, "coins")?;
    shell.kubectl("delete pod -l realm=arena").map(drop)
}

fn file(field: &str) -> String {
    format!(
        "syntax = \"proto3\";\nimport \"tcaplusservice.optionv1.proto\";\nmessage Wallet {{\n  \
         option (tcaplusservice.tcaplus_primary_key) = \"id\";\n  uint64 id = 1;\n  {field}\n}}\n"
    )
}

fn manifest(operator: Operator, group: &str) -> String {
    let (metadata, data) = (json!({ "name": "arena" }), json!({ "wallet.proto": file(OLD_FIELD) }));
    let mut spec = json!({
        "servers": { "selector": { "matchLabels": { "realm": "arena" } } },
        "target": {
            "region": tables::REGION,
            "clusterId": tables::CLUSTER_ID,
            "tableGroupId": group,
            "credentialsSecretRef": { "name": "tencent-cloud" },
        },
    });
    let mut items = Vec::new();
    if operator == Operator::Owned {
        spec["configMapTemplate"] = json!({ "name": "arena", "data": data });
    } else {
        spec["configMapRef"] = metadata.clone();
        items.push(json!({ "apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data }));
    }
    items.push(json!({ "apiVersion": "example.blazehu.com/v1", "kind": "Tcaplus", "metadata": metadata, "spec": spec }));
    json!({ "apiVersion": "v1", "kind": "List", "items": items }).to_string()
}

/// Any program that keeps running can play a game server, and the simulator's image is on the node.
fn start(stage: &dyn Stage, names: &[&str], digest: &str) -> Result<()> {
    for name in names {
        stage.shell().kubectl(&format!(
            "run {name} --labels=realm=arena --annotations=example.blazehu.com/tables={digest} \
             --image=localhost/{SIMULATOR}:demo --image-pull-policy=Never \
             --overrides={{\"spec\":{{\"serviceAccountName\":\"arena\"}}}}"
        ))?;
    }
    stage.run_pods(names)
}

fn await_last(shell: &Shell, pod: &str) -> Result<()> {
    let check = |resource: &serde_json::Value| {
        let pending = &resource["status"]["pending"];
        ensure!(pending.to_string().contains(&format!(": {pod}.")), "it says {pending}");
        Ok(())
    };
    shell.wait_for("tcaplus/arena", check).map(drop)
}

fn expect_fields(stage: &dyn Stage, group: &str, expected: &str) -> Result<()> {
    let tables = tables::all(stage)?;
    let table = tables.iter().find(|table| table.group == group).context("the realm has no table")?;
    shell::print_output(&format!("Wallet {}", table.fields.join(",")));
    let found = Vec::from_iter(["gold", "coins"].into_iter().filter(|field| table.has(field)));
    ensure!(found.join(" ") == expected, "the table has {found:?}, and should have {expected:?}");
    Ok(())
}
