//! Whose the owned ConfigMap is.

use crate::prelude::*;

fn is_controlled(config_map: &Value) -> bool {
    config_map["metadata"]["ownerReferences"][0]["controller"] == true
}

#[test]
fn an_orphan_survives_and_is_owned_again() {
    let (lab, operator) = running(Owned, "");
    let uid = lab.get(ConfigMap, "t")["metadata"]["uid"].take();
    lab.kubectl("delete tcaplus t --cascade=orphan");
    operator.settle();
    assert!(!is_controlled(&lab.get(ConfigMap, "t")));

    lab.add(Owned, "t", &version(1), json!({}));
    assert_eq!(lab.await_config_map("t", is_controlled)["metadata"]["uid"], uid);
    lab.kubectl("delete tcaplus t --cascade=foreground");
    operator.settle();
    lab.await_gone(ConfigMap, "t");
}

#[test]
fn an_orphan_is_not_taken_back_on_the_word_of_a_stale_store() {
    let (lab, operator) = running(Owned, "");
    operator.settle();
    let deaf = operator.hold_resource_watch();

    let reconciles = operator.causes("t").len();
    lab.kubectl("delete tcaplus t --cascade=orphan");
    until("a reconcile on the stale resource", || operator.causes("t").len() > reconciles);
    deaf.release();
    operator.settle();
    assert!(!is_controlled(&lab.get(ConfigMap, "t")));
}

#[test]
fn a_strangers_config_map_is_never_touched() {
    let lab = Lab::shared();
    let operator = lab.start(Owned, "");
    let strangers = lab.create(ConfigMap, "t", json!({ "data": { "a": "b" } }));
    lab.add(Owned, "t", &version(1), json!({}));
    assert_has!(ready(&lab.await_reason("t", ConfigMapConflict)).1, "kubectl annotate");
    lab.patch_spec("t", json!({ "configMapTemplate": { "name": "other" } }));
    lab.await_reason("t", Accepted);
    lab.delete(Tcaplus, "t");
    lab.await_gone(ConfigMap, "other");
    operator.settle();
    assert_eq!(lab.get(ConfigMap, "t"), strangers);

    lab.add(Owned, "t", &version(1), json!({}));
    lab.await_reason("t", ConfigMapConflict);
    lab.kubectl("annotate --overwrite configmap t example.blazehu.com/owner=t");
    lab.await_reason("t", Accepted);
    assert_eq!(lab.get(ConfigMap, "t")["data"], json!(version(1)));
}

#[test]
fn of_two_resources_with_one_name_the_second_waits_its_turn() {
    let (lab, _operator) = running(Owned, "");
    lab.create(
        Tcaplus,
        "second",
        json!({ "spec": { "configMapTemplate": { "name": "t", "data": version(2) } } }),
    );
    assert_has!(
        ready(&lab.await_reason("second", ConfigMapConflict)).1,
        "already owned by another controller",
        "Tcaplus \"t\""
    );
    assert_eq!(lab.get(ConfigMap, "t")["data"], json!(version(1)));

    lab.delete(Tcaplus, "t");
    lab.await_verdict("second", &version(2), Accepted);
}

#[test]
fn a_switch_of_variant_releases_the_config_map_and_keeps_the_guard() {
    for while_down in [false, true] {
        let (lab, mut owned) = running(Owned, "");
        let _external = lab.start(External, "");
        if while_down {
            owned.stop();
        }
        lab.patch_spec("t", json!({ "configMapTemplate": null, "configMapRef": { "name": "t" } }));
        lab.await_reason("t", Accepted);
        if while_down {
            owned = owned.twin().ready();
        }
        let released = lab.await_config_map("t", |config_map| !is_controlled(config_map));
        assert_eq!((&released["data"], &released["metadata"]["labels"]), (&json!(version(1)), &Value::Null));
        lab.submit("t", &version(0), ApprovalRequired);
        owned.settle();
        assert_eq!(lab.get(ConfigMap, "t")["data"], json!(version(0)));

        lab.patch_spec(
            "t",
            json!({ "configMapRef": null, "configMapTemplate": { "name": "t", "data": version(2) } }),
        );
        lab.await_verdict("t", &version(2), Accepted);
        assert!(is_controlled(&lab.get(ConfigMap, "t")));
    }
}

#[test]
fn a_resource_that_is_replaced_by_force_gets_its_config_map_again() {
    let (lab, _operator) = running(Owned, "");
    lab.delete(Tcaplus, "t");
    lab.add(Owned, "t", &version(2), json!({}));
    lab.await_verdict("t", &version(2), Accepted);
    let owner = lab.get(ConfigMap, "t")["metadata"]["ownerReferences"][0]["uid"].take();
    assert_eq!(owner, lab.get(Tcaplus, "t")["metadata"]["uid"]);
}
