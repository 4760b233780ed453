//! Five realms in three waves, behind a canary that fails and is mended.

use std::fs;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use test_cluster::repo_root;

use crate::demo::shell::{self, Shell, say};

const LAST_WAVE: [&str; 2] = ["tcaplus/realm-eu-2", "tcaplus/realm-us-2"];
const CANARY: &str = "tcaplus/realm-canary";

pub fn run(shell: &Shell) -> Result<()> {
    say("Five realms share one ConfigMap. Each wave follows the one before it.");
    shell.kubectl("apply -k samples/fleet")?;
    let first = await_last_wave(shell, "Applied:", &Value::Null)?;

    say("Break the canary's credentials, and add a field. No other realm is touched.");
    let credentials = |name| json!({ "spec": { "target": { "credentialsSecretRef": { "name": name } } } });
    shell.patch(CANARY, &credentials("mislaid"))?;
    let text = fs::read_to_string(repo_root().join("samples/fleet/champion.proto"))?;
    let text = text.replace("string name = 2;", "string name = 2;\n  uint32 rank = 3;");
    shell::print_edit("", "uint32 rank = 3;");
    shell.patch("configmap/fleet-tables", &json!({ "data": { "champion.proto": text } }))?;
    let in_force = await_last_wave(shell, "realm-canary is CloudRejected", &Value::Null)?;
    ensure!(in_force == first, "the last wave went ahead");

    say("Mend it, and the waves go on by themselves.");
    shell.patch(CANARY, &credentials("tencent-cloud"))?;
    await_last_wave(shell, "Applied:", &first).map(drop)
}

/// Waits for this text in the last wave's messages, and for another digest in force than `outdated`. Returns that.
fn await_last_wave(shell: &Shell, text: &str, outdated: &Value) -> Result<Value> {
    let mut digest = Value::Null;
    for realm in LAST_WAVE {
        let mut resource = shell.wait_for(realm, |resource| {
            let (status, message) = (&resource["status"], &resource["status"]["conditions"][0]["message"]);
            let is_there = message.as_str().is_some_and(|message| message.contains(text));
            ensure!(is_there && status["appliedDigest"] != *outdated, "it says {message}");
            Ok(())
        })?;
        digest = resource["status"]["appliedDigest"].take();
    }
    shell.kubectl("get tcaplus -l wave")?;
    Ok(digest)
}
