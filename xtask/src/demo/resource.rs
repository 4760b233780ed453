use std::fs;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tcaplus_testkit::repo_root;

use super::shell::{self, Shell};

/// A sample's Tcaplus resource in the cluster, with the manifest that was last applied.
pub struct Resource<'a> {
    shell: &'a Shell,
    /// As kubectl names it: `tcaplus/NAME`.
    pub object: String,
    manifest: String,
    /// The status on which it last settled.
    pub status: Value,
}

impl<'a> Resource<'a> {
    /// Applies a file of `samples/`, and expects its resource to settle on `reason`.
    pub fn apply(shell: &'a Shell, sample: &str, name: &str, reason: &str) -> Result<Self> {
        let file = format!("samples/{sample}.yaml");
        let manifest =
            fs::read_to_string(repo_root().join(&file)).with_context(|| format!("cannot read {file}"))?;
        shell.kubectl(&format!("apply -f {file}"))?;
        Self::applied(shell, manifest, name, reason)
    }

    /// Expects the resource of a manifest that has been applied to settle on `reason`.
    pub fn applied(shell: &'a Shell, manifest: String, name: &str, reason: &str) -> Result<Self> {
        let mut resource = Self { shell, object: format!("tcaplus/{name}"), manifest, status: Value::Null };
        resource.expect(reason)?;
        Ok(resource)
    }

    /// Replaces text in a `.proto` file, applies the manifest, and expects the new files to settle on `reason`.
    pub fn edit(&mut self, old: &str, new: &str, reason: &str) -> Result<()> {
        ensure!(self.manifest.matches(old).count() == 1, "the sample must hold {old:?} exactly once");
        self.manifest = self.manifest.replace(old, new);
        match new.strip_prefix(old) {
            Some(added) => shell::print_edit("", added.trim()),
            None => shell::print_edit(old, new),
        }
        self.reapply()?;
        let digest_before = self.status["sourceDigest"].clone();
        self.settle(reason, |status| status["sourceDigest"] != digest_before)
    }

    /// Adds a line after `line`, at the same depth.
    pub fn add_after(&mut self, line: &str, added: &str, reason: &str) -> Result<()> {
        let whole_line = self.manifest.lines().find(|candidate| candidate.trim() == line);
        let indent = whole_line.with_context(|| format!("the sample has no {line:?}"))?.replace(line, "");
        self.edit(line, &format!("{line}\n{indent}{added}"), reason)
    }

    pub fn reapply(&self) -> Result<()> {
        self.shell.apply(&self.manifest).map(drop)
    }

    /// Waits until the current generation has `reason`, and shows the resource.
    pub fn expect(&mut self, reason: &str) -> Result<()> {
        self.settle(reason, |_| true)
    }

    /// The message of the Ready condition, shown.
    pub fn show_message(&self) -> Result<String> {
        self.show(r#"{.status.conditions[?(@.type=="Ready")].message}"#)
    }

    pub fn show(&self, json_path: &str) -> Result<String> {
        shell::show(
            self.shell.command(&format!("get {} -o", self.object)).arg(format!("jsonpath={json_path}")),
        )
    }

    fn settle(&mut self, reason: &str, is_new: impl Fn(&Value) -> bool) -> Result<()> {
        let mut resource = self.shell.wait_for(&self.object, |resource| {
            let status = &resource["status"];
            let is_current = status["observedGeneration"] == resource["metadata"]["generation"];
            ensure!(is_current && is_new(status), "the operator has not seen the change");
            let mut conditions = status["conditions"].as_array().into_iter().flatten();
            let ready =
                conditions.find(|condition| condition["type"] == "Ready").context("no Ready condition")?;
            ensure!(
                ready["reason"] == reason,
                "expected {reason}, not {}: {}",
                ready["reason"],
                ready["message"]
            );
            Ok(())
        })?;
        self.status = resource["status"].take();
        self.shell.kubectl(&format!("get {}", self.object)).map(drop)
    }
}
