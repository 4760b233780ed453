//! Holds an object's fields to the CRD, since the API server refuses or drops one that it does not know.

use std::{path::Path, rc::Rc, sync::LazyLock};

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::{
    JSONSchemaProps as Schema, JSONSchemaPropsOrArray, JSONSchemaPropsOrBool,
};
use kubectl_tcaplus::manifest::{Node, Scalar};
use tcaplus_planner::check_windows;
use tcaplus_schema::Files;

use super::forms;
use crate::{
    finding::{Finding, Line, Place},
    object_name,
};

const MOST_FINDINGS: usize = 20;
const RESOURCE: [&str; 5] = ["apiVersion", "kind", "metadata", "spec", "status"];
const CONFIG_MAP: [&str; 6] = ["apiVersion", "kind", "metadata", "data", "binaryData", "immutable"];
const METADATA: [&str; 15] = [
    "annotations",
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "finalizers",
    "generateName",
    "generation",
    "labels",
    "managedFields",
    "name",
    "namespace",
    "ownerReferences",
    "resourceVersion",
    "selfLink",
    "uid",
];

static SPEC: LazyLock<Schema> = LazyLock::new(|| {
    let root = tcaplus_api::crd().spec.versions.remove(0).schema.and_then(|schema| schema.open_api_v3_schema);
    root.and_then(|root| root.properties?.remove("spec")).expect("the CRD has a spec")
});

pub fn of_resource(object: Node<'_>, path: &Rc<Path>) -> Vec<Finding> {
    let mut check = Check { path, findings: Vec::new() };
    check.envelope(object, &RESOURCE);
    if let Some(spec) = object.get("spec") {
        check.value(spec, "spec", &SPEC);
        spec.get("windows").into_iter().for_each(|windows| check.windows(windows));
    }
    check.findings
}

/// A ConfigMap with no `.proto` key, not even under a misspelt field, is none of our business.
pub fn of_config_map(object: Node<'_>, path: &Rc<Path>) -> Vec<Finding> {
    let mut check = Check { path, findings: Vec::new() };
    let mut sections = object.members().into_iter().flatten().filter_map(|(_, (_, value))| value.members());
    if sections.any(|section| section.keys().any(|key| Files::is_proto(key))) {
        check.envelope(object, &CONFIG_MAP);
    }
    check.findings
}

struct Check<'p> {
    path: &'p Rc<Path>,
    findings: Vec<Finding>,
}

impl Check<'_> {
    fn envelope(&mut self, object: Node<'_>, known: &[&str]) {
        self.names(object, "", known);
        if let Some(metadata) = object.get("metadata") {
            self.names(metadata, "metadata.", &METADATA);
        }
        let name = object.get("metadata").and_then(|metadata| metadata.get("name"));
        if let Some(fault) = object_name::fault(name.and_then(Node::text).unwrap_or_default()) {
            self.add(name.unwrap_or(object), Finding::error(format!("metadata.name: {fault}")));
        }
    }

    fn names(&mut self, map: Node<'_>, prefix: &str, known: &[&str]) {
        for (name, (key, _)) in map.members().into_iter().flatten().filter(|(name, _)| !known.contains(name))
        {
            let letters = name.replace(['_', '-'], "");
            let remedy = match known.iter().find(|known| known.eq_ignore_ascii_case(&letters)) {
                Some(meant) => format!("write {meant}"),
                None => format!("the fields there are {}", known.join(", ")),
            };
            self.add(key, Finding::error(format!("{prefix}{name:.80} is not a known field; {remedy}")));
        }
    }

    fn value(&mut self, node: Node<'_>, field: &str, schema: &Schema) {
        let wanted = match (schema.type_.as_deref(), node.scalar()) {
            (_, Some(Scalar::Null)) | (Some("boolean"), Some(Scalar::Bool(_))) => return,
            (Some("string"), Some(Scalar::Text(text))) => {
                let allowed =
                    Vec::from_iter(schema.enum_.iter().flatten().filter_map(|json| json.0.as_str()));
                match forms::of_text(field, text, schema) {
                    Some(fault) => return self.add(node, Finding::error(format!("{field} {fault}"))),
                    None if allowed.is_empty() || allowed.contains(&text) => return,
                    None => allowed.join(" or "),
                }
            }
            (Some("integer"), Some(Scalar::Number(number))) if number.fract() == 0.0 => {
                let Some(least) = schema.minimum.filter(|&least| number < least) else { return };
                format!("at least {least}")
            }
            (Some("object"), None) if node.items().is_none() => return self.map(node, field, schema),
            (Some("array"), None) if node.items().is_some() => return self.list(node, field, schema),
            (Some("string"), _) => "text; put it in quotes".to_owned(),
            (Some("integer"), _) => "a whole number".to_owned(),
            (Some("boolean"), _) => "true or false".to_owned(),
            (Some("object"), _) => "a map".to_owned(),
            (Some("array"), _) => "a list".to_owned(),
            _ => return,
        };
        self.add(node, Finding::error(format!("{field} must be {wanted}")));
    }

    fn map(&mut self, node: Node<'_>, field: &str, schema: &Schema) {
        if let Some(known) = &schema.properties {
            self.names(node, &format!("{field}."), &Vec::from_iter(known.keys().map(String::as_str)));
        }
        if let Some((at, fault)) = forms::of_map(node, schema) {
            self.add(at, Finding::error(format!("{field}: {fault}")));
        }
        for name in schema.required.iter().flatten().filter(|name| node.get(name).is_none()) {
            self.add(node, Finding::error(format!("{field}.{name} is missing, and the CRD requires it")));
        }
        for (name, (_, value)) in node.members().into_iter().flatten() {
            let inner = match &schema.additional_properties {
                Some(JSONSchemaPropsOrBool::Schema(inner)) => Some(&**inner),
                _ => schema.properties.as_ref().and_then(|known| known.get(name)),
            };
            inner.into_iter().for_each(|inner| self.value(value, &format!("{field}.{name:.80}"), inner));
        }
    }

    fn list(&mut self, node: Node<'_>, field: &str, schema: &Schema) {
        if let Some(most) =
            schema.max_items.filter(|most| node.items().into_iter().flatten().count() as i64 > *most)
        {
            self.add(node, Finding::error(format!("{field} may have at most {most} items")));
        }
        if let Some(JSONSchemaPropsOrArray::Schema(inner)) = &schema.items {
            for (index, item) in node.items().into_iter().flatten().enumerate() {
                self.value(item, &format!("{field}[{index}]"), inner);
            }
        }
    }

    /// What only the operator would refuse. A field that the CRD refuses has its finding already.
    fn windows(&mut self, list: Node<'_>) {
        for (index, node) in list.items().into_iter().flatten().enumerate() {
            let path = format!("spec.windows[{index}]");
            let is_reported = self.findings.iter().any(|finding| finding.message.starts_with(&path));
            let window = serde_json::from_value(node.to_json()).ok().filter(|_| !is_reported);
            let Some(refusal) = window.and_then(|window| check_windows(&[window]).err()) else { continue };
            let fault = refusal.message.trim_start_matches("spec.windows[0]").trim_end_matches('.');
            let field = fault.strip_prefix('.').and_then(|rest| node.get(rest.split(' ').next()?));
            self.add(field.unwrap_or(node), Finding::error(path + fault));
        }
    }

    fn add(&mut self, node: Node<'_>, finding: Finding) {
        if self.findings.len() < MOST_FINDINGS {
            self.findings
                .push(finding.at(Place::Manifest(Line { path: Rc::clone(self.path), number: node.line() })));
        }
    }
}
