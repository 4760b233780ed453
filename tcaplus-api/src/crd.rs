use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::{
    CustomResourceDefinition, JSON, JSONSchemaProps, JSONSchemaPropsOrArray, JSONSchemaPropsOrBool,
};
use kube::CustomResourceExt;

use crate::Tcaplus;

/// The CustomResourceDefinition that serves both variants.
pub fn crd() -> CustomResourceDefinition {
    let mut crd = Tcaplus::crd();
    let root = crd.spec.versions[0].schema.as_mut().and_then(|schema| schema.open_api_v3_schema.as_mut());
    let root = root.expect("the derived CRD has a schema");
    unwrap_descriptions(root);

    let status = root.properties.as_mut().and_then(|fields| fields.get_mut("status"));
    let status = status.expect("the derived schema has a status");
    // A default inside status applies only once status exists. Until then a new resource would look current.
    status.default = Some(JSON(serde_json::json!({ "observedGeneration": -1 })));
    status.nullable = None;
    crd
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
