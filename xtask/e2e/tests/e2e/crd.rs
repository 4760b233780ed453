use crate::prelude::*;

#[test]
fn the_api_server_refuses_a_malformed_spec_and_says_why() {
    let lab = Lab::shared();
    let (reference, template) =
        (json!({ "name": "p" }), |key: &str| json!({ "name": "p", "data": { key: "" } }));
    for (spec, why) in [
        (json!({}), "exactly one"),
        (json!({ "configMapRef": reference, "configMapTemplate": template("a.proto") }), "exactly one"),
        (json!({ "configMapRef": { "name": "Not/A_Name" } }), "lower-case"),
        (json!({ "configMapRef": { "name": "" } }), "lower-case"),
        (json!({ "configMapTemplate": { "name": "p." } }), "lower-case"),
        (json!({ "configMapTemplate": template("common/item.proto") }), "no folder"),
        (json!({ "configMapTemplate": template("..proto") }), "no folder"),
        (json!({ "configMapRef": reference, "target": target("1 OR 2") }), "tableGroupId"),
    ] {
        let (code, message) = lab.try_create(Tcaplus, "t", json!({ "spec": spec })).unwrap_err();
        assert_eq!(code, 422, "{spec}");
        assert_has!(message, why);
    }
}

#[test]
fn a_new_resource_is_unobserved_and_selectable_by_its_config_map() {
    let lab = Lab::shared();
    lab.add(External, "a", &version(1), json!({}));
    lab.add(External, "b", &version(1), json!({}));
    assert_eq!(lab.get(Tcaplus, "a")["status"], json!({ "observedGeneration": -1 }));
    assert_eq!(
        lab.kubectl("get tcaplus --field-selector spec.configMapRef.name=b -o name"),
        "tcaplus.example.blazehu.com/b\n"
    );
}
