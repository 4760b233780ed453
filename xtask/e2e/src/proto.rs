//! Table definitions for tests, and their digest, worked out apart from the product's code.

use std::collections::BTreeMap;

use tcaplus_testkit::sha256;

pub type Files = BTreeMap<String, String>;

pub const HEADER: &str = "syntax = \"proto3\";\nimport \"tcaplusservice.optionv1.proto\";\n";

/// A table keyed by `id`, with `fields` after the key.
pub fn table(name: &str, fields: &str) -> String {
    format!(
        "message {name} {{\n  option (tcaplusservice.tcaplus_primary_key) = \"id\";\n  uint64 id = 1;\n  {fields}\n}}\n"
    )
}

/// One file, `game.proto`, with these messages.
pub fn file(messages: impl AsRef<str>) -> Files {
    [("game.proto".into(), format!("{HEADER}{}", messages.as_ref()))].into()
}

/// The table `player` with `count` value fields: `f2`, `f3` and so on.
pub fn version(count: usize) -> Files {
    file(table("player", &fields(count)))
}

pub fn fields(count: usize) -> String {
    (2..count + 2).map(|number| format!("uint32 f{number} = {number}; ")).collect()
}

pub fn digest(files: &Files) -> String {
    let lines: String =
        files.iter().map(|(key, text)| format!("{}  {key}\n", sha256(text.as_bytes()))).collect();
    format!("sha256:{}", sha256(lines.as_bytes()))
}
