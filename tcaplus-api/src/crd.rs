use std::collections::BTreeSet;

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::{
    CustomResourceDefinition, JSON, JSONSchemaProps, JSONSchemaPropsOrArray, JSONSchemaPropsOrBool,
    ValidationRule,
};
use kube::CustomResourceExt;

use crate::Tcaplus;

/// Lists every field, so that the admission policy in `deploy/crd` can refuse an older CRD that lacks one.
/// A release that retires a field has to go on listing it.
const FIELDS_ANNOTATION: &str = "example.blazehu.com/fields";
/// The operator records a write in status before it sends it, so no table can come about unseen by this.
const HAS_NO_TABLE: &str = "!has(oldSelf.spec.target) || !has(oldSelf.status) || !has(oldSelf.status.deletionPlan) \
    && (!has(oldSelf.status.tables) || !oldSelf.status.tables.exists(table, has(table.id) || has(table.operation)))";

/// The CustomResourceDefinition that serves both variants.
pub fn crd() -> CustomResourceDefinition {
    let mut crd = Tcaplus::crd();
    let root = crd.spec.versions[0].schema.as_mut().and_then(|schema| schema.open_api_v3_schema.as_mut());
    let root = root.expect("the derived CRD has a schema");
    unwrap_descriptions(root);
    root.x_kubernetes_validations = Some(target_rules());
    let fields = BTreeSet::from_iter(field_paths("", root));
    crd.metadata.annotations = Some([(FIELDS_ANNOTATION.into(), Vec::from_iter(fields).join(" "))].into());

    let status = root.properties.as_mut().and_then(|fields| fields.get_mut("status"));
    let status = status.expect("the derived schema has a status");
    // A default inside status applies only once status exists. Until then a new resource would look current.
    status.default = Some(JSON(serde_json::json!({ "observedGeneration": -1 })));
    status.nullable = None;
    crd
}

/// A target that has tables stays where it is.
fn target_rules() -> Vec<ValidationRule> {
    let rule = |holds: String, path: String, message: String| ValidationRule {
        rule: format!("{holds} || {HAS_NO_TABLE}"),
        field_path: Some(path),
        message: Some(message),
        ..ValidationRule::default()
    };
    let unchanged = ["region", "clusterId", "tableGroupId"].map(|field| {
        rule(
            format!("!has(self.spec.target) || self.spec.target.{field} == oldSelf.spec.target.{field}"),
            format!(".spec.target.{field}"),
            format!("{field} cannot be changed once the target has a table"),
        )
    });
    let message = "target cannot be removed once it has a table; use suspend to stop changes";
    unchanged
        .into_iter()
        .chain([rule("has(self.spec.target)".into(), ".spec.target".into(), message.into())])
        .collect()
}

fn field_paths(path: &str, schema: &JSONSchemaProps) -> Vec<String> {
    let mut paths = Vec::new();
    for (name, field) in schema.properties.iter().flatten() {
        paths.push(format!("{path}{name}"));
        paths.extend(field_paths(&format!("{path}{name}."), field));
    }
    if let Some(JSONSchemaPropsOrArray::Schema(item)) = &schema.items {
        paths.extend(field_paths(path, item));
    }
    if let Some(JSONSchemaPropsOrBool::Schema(value)) = &schema.additional_properties {
        paths.extend(field_paths(path, value));
    }
    paths
}

/// `kubectl explain` wraps lines itself, and would keep the breaks of the doc comments too.
fn unwrap_descriptions(schema: &mut JSONSchemaProps) {
    if let Some(description) = &mut schema.description {
        *description = description.replace('\n', " ");
    }
    schema.properties.iter_mut().flat_map(|fields| fields.values_mut()).for_each(unwrap_descriptions);
    if let Some(JSONSchemaPropsOrArray::Schema(item)) = &mut schema.items {
        unwrap_descriptions(item);
    }
    if let Some(JSONSchemaPropsOrBool::Schema(value)) = &mut schema.additional_properties {
        unwrap_descriptions(value);
    }
}

/// [`crd`] as YAML.
pub fn crd_yaml() -> String {
    serde_saphyr::to_string(&crd()).expect("a CRD is plain data")
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    fn undescribed(schema: &Value, path: &str, found: &mut Vec<String>) {
        for (name, field) in schema["properties"].as_object().into_iter().flatten() {
            let path = format!("{path}.{name}");
            if field["description"].as_str().is_none_or(str::is_empty) {
                found.push(path.clone());
            }
            for inner in [field, &field["items"], &field["additionalProperties"]] {
                undescribed(inner, &path, found);
            }
        }
    }

    #[test]
    fn every_field_has_a_description() {
        let crd = serde_json::to_value(super::crd()).unwrap();
        let schema = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
        assert!(schema["properties"]["spec"]["properties"]["target"].is_object());
        let mut found = Vec::new();
        undescribed(schema, "", &mut found);
        assert_eq!(found, Vec::<String>::new());
    }

    #[test]
    fn the_yaml_reads_back_as_the_same_crd() {
        assert_eq!(
            serde_saphyr::from_str::<super::CustomResourceDefinition>(&super::crd_yaml()).unwrap(),
            super::crd()
        );
    }
}
