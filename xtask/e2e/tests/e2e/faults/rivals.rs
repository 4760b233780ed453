//! Another controller that keeps undoing the owned ConfigMap.

use std::time::{Duration, Instant};

use crate::prelude::*;

/// Undoes each repair until `enough` holds.
fn fight(lab: &Lab, data: &Value, mut enough: impl FnMut() -> bool) {
    let path = format!("{}?fieldManager=rival-operator", lab.path(ConfigMap, "t"));
    until("the fight to end", || {
        lab.bed.admin.must("PATCH", &path, Some(&json!({ "data": data })));
        enough()
    });
}

fn repairs(operator: &Operator) -> Vec<Instant> {
    let is_repair =
        |seen: &Seen| seen.method == "PUT" && seen.path.ends_with("/t") && seen.status == Some(200);
    operator.proxy.requests().into_iter().filter(is_repair).map(|seen| seen.at).collect()
}

#[test]
fn a_key_that_keeps_coming_back_gets_backoff_and_a_warning_that_names_its_manager() {
    let (lab, operator) = running(Owned, "");
    let held = lab.submit("t", &version(0), ApprovalRequired);
    fight(&lab, &json!({ "injected": "x" }), || repairs(&operator).len() >= 6);
    assert!(repairs(&operator)[5] - repairs(&operator)[3] >= Duration::from_secs(3));

    let warnings =
        || Vec::from_iter(lab.list(Event).into_iter().filter(|it| it["reason"] == "ConfigMapConflict"));
    until("the warning", || !warnings().is_empty());
    assert_eq!((warnings().len(), &warnings()[0]["type"]), (1, &json!("Warning")));
    assert_has!(warnings()[0]["note"].as_str().unwrap(), "\"rival-operator\" adds \"injected\"");
    assert_has!(operator.log_text(), "rival-operator");
    // The files are intact, so the plan stays to be approved.
    assert_eq!(lab.status("t"), held);

    // The last word needs no event.
    lab.patch(ConfigMap, "t", json!({ "data": { "injected": "last" } }));
    lab.await_config_map("t", |config_map| config_map["data"] == json!(version(0)));
    lab.submit("t", &version(2), Accepted);
}

#[test]
fn a_file_that_keeps_being_rewritten_is_a_conflict_until_that_stops() {
    let (lab, _operator) = running(Owned, "");
    fight(&lab, &json!({ "game.proto": "// mine" }), || {
        ready(&lab.status("t")).1.contains("\"rival-operator\" changes \"game.proto\"")
    });
    lab.await_config_map("t", |config_map| config_map["data"] == json!(version(1)));
    lab.await_reason("t", Accepted);
}

#[test]
fn a_config_map_that_keeps_being_deleted_is_a_conflict_until_that_stops() {
    let (lab, _operator) = running(Owned, "");
    until("the conflict", || {
        lab.bed.admin.call("DELETE", &lab.path(ConfigMap, "t"), None).ok();
        ready(&lab.status("t")).1.contains("another writer deletes it")
    });
    lab.await_config_map("t", |_| true);
    lab.await_reason("t", Accepted);
}
