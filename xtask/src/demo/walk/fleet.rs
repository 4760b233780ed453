//! Five realms in three waves, behind a canary that fails and is mended.

use std::fs;

use anyhow::{Result, ensure};
use serde_json::json;
use tcaplus_testkit::repo_root;

use super::plugin::Plugin;
use crate::demo::shell::{self, Shell, say};

const LAST_WAVE: [&str; 2] = ["tcaplus/realm-eu-2", "tcaplus/realm-us-2"];
const CANARY: &str = "tcaplus/realm-canary";
const WAIT: &str = "wait -l wave --timeout 2m";

pub fn run(shell: &Shell, plugin: &Plugin) -> Result<()> {
    say(
        "Five realms share one ConfigMap. Each wave follows the one before it, and one command waits for all.",
    );
    shell.kubectl("apply -k samples/fleet")?;
    plugin.show(WAIT)?;
    plugin.show("status -l wave")?;
    let first = shell.read(CANARY)?["status"]["appliedDigest"].take();

    say(
        "Break the canary's credentials, and add a field. The wait fails at once, and no other realm is touched.",
    );
    let credentials = |name| json!({ "spec": { "target": { "credentialsSecretRef": { "name": name } } } });
    shell.patch(CANARY, &credentials("mislaid"))?;
    let text = fs::read_to_string(repo_root().join("samples/fleet/champion.proto"))?;
    let text = text.replace("string name = 2;", "string name = 2;\n  uint32 rank = 3;");
    shell::print_edit("", "uint32 rank = 3;");
    shell.patch("configmap/fleet-tables", &json!({ "data": { "champion.proto": text } }))?;
    ensure!(plugin.show_refusal(WAIT)?.contains("realm-canary"), "the wait does not name the canary");
    for realm in LAST_WAVE {
        let held = shell.wait_for(realm, |resource| {
            let message = &resource["status"]["conditions"][0]["message"];
            ensure!(message.to_string().contains("realm-canary is CloudRejected"), "it says {message}");
            Ok(())
        })?;
        ensure!(held["status"]["appliedDigest"] == first, "the last wave went ahead");
    }
    plugin.show("status -l wave")?;

    say("Mend it, and the waves go on by themselves.");
    shell.patch(CANARY, &credentials("tencent-cloud"))?;
    plugin.show(WAIT)?;
    plugin.show("status -l wave")?;
    ensure!(shell.read(LAST_WAVE[1])?["status"]["appliedDigest"] != first, "the last wave did not follow");
    Ok(())
}
