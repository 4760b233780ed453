//! Files as a ConfigMap or an owned resource, in YAML that kubectl reads back byte for byte.

use std::fmt::Write;

use anyhow::{Result, bail};
use base64::{Engine, engine::general_purpose::STANDARD as BASE64};
use tcaplus_schema::Files;

use crate::{finding::Finding, object_name};

/// As the CRD has it.
const TEMPLATE_FILES: usize = 2000;
/// What fits etcd together with the largest status.
const TEMPLATE_KIB: usize = 900;

#[derive(Clone, Copy)]
pub enum Shape<'a> {
    ConfigMap,
    Template { resource: &'a str },
}

/// What a template cannot hold, though a ConfigMap can.
pub fn faults(files: &Files, shape: Shape<'_>) -> Vec<Finding> {
    let Shape::Template { .. } = shape else { return Vec::new() };
    let not_text = files.iter().filter(|(_, bytes)| as_text(bytes).is_none());
    let mut faults = Vec::from_iter(not_text.map(|(key, _)| {
        Finding::error(format!("{key} is not UTF-8 text, and a template holds nothing else; save the file as UTF-8, with no control characters"))
    }));
    if files.iter().len() > TEMPLATE_FILES {
        faults.push(Finding::error(format!(
            "a template holds at most {TEMPLATE_FILES} files; leave out --template"
        )));
    }
    if files.size() > TEMPLATE_KIB * 1024 {
        faults.push(Finding::warning(format!(
            "past {TEMPLATE_KIB} KiB, a template may leave etcd no room for the resource's status; leave out --template"
        )));
    }
    faults
}

pub fn write(files: &Files, shape: Shape<'_>, config_map: &str, namespace: Option<&str>) -> Result<String> {
    if let Some(fault) = [config_map].into_iter().chain(namespace).find_map(object_name::fault) {
        bail!(fault);
    }
    let namespace =
        namespace.map(|namespace| format!("  namespace: {}\n", name(namespace))).unwrap_or_default();
    let (mut yaml, indent) = match shape {
        Shape::ConfigMap => (
            format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {}\n{namespace}", name(config_map)),
            "",
        ),
        Shape::Template { resource } => {
            let head = format!(
                "apiVersion: example.blazehu.com/v1\nkind: Tcaplus\nmetadata:\n  name: {}\n",
                name(resource)
            );
            (
                format!("{head}{namespace}spec:\n  configMapTemplate:\n    name: {}\n", name(config_map)),
                "    ",
            )
        }
    };
    for (section, is_text) in [("data", true), ("binaryData", false)] {
        let mut entries = files.iter().filter(|(_, bytes)| as_text(bytes).is_some() == is_text).peekable();
        if entries.peek().is_some() {
            writeln!(yaml, "{indent}{section}:")?;
        }
        for (key, bytes) in entries {
            let value = match as_text(bytes) {
                Some(text) => block(text, &format!("{indent}    ")).unwrap_or_else(|| quoted(text)),
                None => quoted(&BASE64.encode(bytes)),
            };
            writeln!(yaml, "{indent}  {}: {value}", name(key))?;
        }
    }
    Ok(yaml)
}

/// Server-side apply reads kubectl's JSON as YAML, which changes or refuses these characters.
fn as_text(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes)
        .ok()
        .filter(|text| !text.contains(|c| matches!(c, '\u{7f}'..='\u{9f}' | '\u{fffe}' | '\u{ffff}')))
}

/// In quotes if YAML 1.1 might take it for a number or a truth value.
pub fn name(name: &str) -> String {
    let is_word = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && !["y", "n", "yes", "no", "on", "off", "true", "false", "null"].contains(&name);
    if is_word { name.to_owned() } else { quoted(name) }
}

/// A `|` block, which reviewers can read, unless that would change a byte.
fn block(text: &str, indent: &str) -> Option<String> {
    if text.trim().is_empty() || text.contains(|c| !matches!(c, '\n' | '\t') && needs_escape(c)) {
        return None;
    }
    let depth = if text.starts_with(char::is_whitespace) { "2" } else { "" };
    let ending = match text.strip_suffix('\n') {
        None => "-",
        Some(body) if body.ends_with('\n') => "+",
        Some(_) => "",
    };
    let lines =
        text.lines().map(|line| if line.is_empty() { "\n".to_owned() } else { format!("\n{indent}{line}") });
    Some(format!("|{depth}{ending}{}", String::from_iter(lines)))
}

pub fn quoted(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        '"' | '\\' | '\n' | '\r' | '\t' => c.escape_default().to_string(),
        _ if needs_escape(c) => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    });
    format!("\"{}\"", String::from_iter(escaped))
}

/// YAML refuses these or reads them as line ends, or they would turn the text around on a screen.
fn needs_escape(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}
