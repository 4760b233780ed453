//! The page on the resource's fields, from the CRD's own descriptions.

use anyhow::Result;
use serde_json::Value;

const INTRODUCTION: &str = "\
<!-- Generated from tcaplus-api by `cargo xtask gen-crds`. Do not edit. -->

# The Tcaplus resource

`example.blazehu.com/v1`, namespaced. `kubectl explain tcaplus.FIELD` gives the same descriptions.
";

pub fn page(crd: &str) -> Result<String> {
    let crd: Value = serde_saphyr::from_str(crd)?;
    let root = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"];
    let mut page = String::from(INTRODUCTION);
    for part in ["spec", "status"] {
        page += &format!("\n## {part}\n\n{}\n\n", description(&root[part]));
        page += "| Field | Type | Description |\n|---|---|---|\n";
        add_rows(&mut page, "", &root[part]);
    }
    Ok(page)
}

fn add_rows(page: &mut String, prefix: &str, object: &Value) {
    for (name, field) in object["properties"].as_object().into_iter().flatten() {
        let is_required = list(&object["required"]).any(|required| required == name);
        let (path, required) = (format!("{prefix}{name}"), if is_required { ", required" } else { "" });
        *page += &format!("| `{path}` | {}{required} | {} |\n", type_of(field), description(field));
        // Conditions and selectors are Kubernetes' own.
        if name != "conditions" && !is_selector(field) {
            add_rows(page, &format!("{path}."), field);
            add_rows(page, &format!("{path}[]."), &field["items"]);
            add_rows(page, &format!("{path}.NAME."), &field["additionalProperties"]);
        }
    }
}

fn type_of(field: &Value) -> String {
    let values = Vec::from_iter(list(&field["enum"]).filter_map(Value::as_str).map(|it| format!("`{it}`")));
    match field["type"].as_str().unwrap_or("any") {
        _ if !values.is_empty() => values.join(", "),
        _ if is_selector(field) => "label selector".into(),
        "array" => format!("list of {}", type_of(&field["items"])),
        "object" if field["additionalProperties"].is_object() => {
            format!("map of {}", type_of(&field["additionalProperties"]))
        }
        plain => plain.into(),
    }
}

fn is_selector(field: &Value) -> bool {
    field["properties"]["matchLabels"].is_object()
}

/// With the rules that the API server enforces, on one line.
fn description(field: &Value) -> String {
    let rules = list(&field["x-kubernetes-validations"]).filter_map(|rule| rule["message"].as_str());
    let text = field["description"].as_str().map(String::from).into_iter();
    let text = Vec::from_iter(text.chain(rules.map(|rule| format!("Rule: {rule}."))));
    text.join(" ").replace('\n', " ").replace('|', "\\|").replace('<', "&lt;")
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
