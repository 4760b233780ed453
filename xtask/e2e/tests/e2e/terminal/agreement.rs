//! The plugin and the operator give one verdict and one id.

use super::*;

/// `plan NAME` ends with `code`, and the operator then with `reason` and the same id, which is returned.
#[track_caller]
fn agree(lab: &Lab, files: &proto::Files, code: i32, reason: tcaplus_api::Reason) -> Value {
    save(lab, files);
    plugin(lab, "plan t game.proto", code);
    let id = plugin_json(lab, "plan t game.proto")["id"].take();
    let held = lab.submit("t", files, reason).plan.and_then(|plan| plan.id);
    assert!(code == 0 || id == json!(held), "{id} and {held:?}");
    id
}

fn with_table(spec: Value, files: &proto::Files) -> (Lab, Simulator, Operator) {
    let (lab, cloud, operator) = with_cloud(External);
    lab.add(External, "t", files, spec);
    lab.await_reason("t", Applied);
    (lab, cloud, operator)
}

#[test]
fn a_reserved_number_is_refused_by_both_and_a_rebuild_that_takes_it_has_one_id() {
    let player = |fields: &str| file(table("player", fields));
    let old = player("int64 gold = 2; reserved 5;");
    let (lab, _cloud, _operator) = with_table(json!({ "target": target("1") }), &old);
    agree(&lab, &player("int64 gold = 2; int64 gems = 5;"), 1, IncompatibleChange);

    lab.patch_spec("t", json!({ "rebuild": ["player"] }));
    let new = player("string gold = 2; int64 gems = 5;");
    let id = agree(&lab, &new, 3, ApprovalRequired);
    let manifest = |files: &proto::Files| {
        let spec = json!({ "configMapTemplate": { "name": "t", "data": files }, "rebuild": ["player"] });
        json!({ "apiVersion": "example.blazehu.com/v1", "kind": "Tcaplus", "metadata": { "name": "t" }, "spec": spec })
    };
    fs::write(lab.dir().join("old.json"), manifest(&old).to_string()).unwrap();
    fs::write(lab.dir().join("new.json"), manifest(&new).to_string()).unwrap();
    assert_eq!(plugin_json(&lab, "plan --from old.json new.json")["id"], id);
}

#[test]
fn an_approved_rebuild_under_retain_does_not_pass() {
    let (lab, _cloud, _operator) =
        with_table(json!({ "target": target("1"), "rebuild": ["player"] }), &version(1));
    let retyped = file(table("player", "double f2 = 2;"));
    let id = agree(&lab, &retyped, 3, ApprovalRequired);
    lab.patch_spec("t", json!({ "approvedPlan": id }));
    assert_has!(plugin(&lab, "plan t game.proto", 3), "needs a manual step");
    lab.await_reason("t", tcaplus_api::Reason::ManualStepRequired);
    assert_has!(plugin(&lab, "status t", 0), "Next: make the step");
}

#[test]
fn the_pin_of_the_resource_in_the_cluster_counts() {
    let (lab, _operator) = running(External, "");
    lab.patch_spec("t", json!({ "checksum": digest(&version(1)) }));
    agree(&lab, &version(1), 0, Accepted);
    agree(&lab, &version(2), 1, ChecksumMismatch);
}

#[test]
fn a_new_table_passes_only_if_the_group_has_none_of_its_name() {
    let (lab, cloud, _operator) = with_cloud(External);
    cloud.create_tables("1", text(&file(table("legacy", ""))), "");
    cloud.create_tables("1", text(&file(table("theirs", ""))), "[k8s-owner=other/u]");
    lab.add(External, "t", &version(1), json!({ "target": target("1") }));
    lab.await_reason("t", Applied);
    let with = |name| file(table("player", &fields(1)) + &table(name, ""));

    save(&lab, &with("theirs"));
    assert_has!(plugin(&lab, "plan t game.proto", 1), "owned by Tcaplus other/u");
    agree(&lab, &with("theirs"), 1, TableConflict);
    save(&lab, &with("legacy"));
    assert_has!(plugin(&lab, "plan t game.proto", 2), "already holds legacy", "spec.suspend");
    agree(&lab, &with("legacy"), 2, TableConflict);
    save(&lab, &with("guild"));
    plugin(&lab, "plan t game.proto --strict", 0);
    agree(&lab, &with("guild"), 0, Applied);
}

#[test]
fn a_table_that_has_drifted_cannot_be_judged() {
    let (lab, cloud, _operator) = with_table(json!({ "target": target("1") }), &version(1));
    cloud.alter_table("1", "player", text(&version(2)));
    lab.patch_spec("t", json!({ "checksum": "look again" }));
    lab.await_reason("t", Drifted);
    save(&lab, &version(1));
    assert_has!(plugin(&lab, "plan t game.proto", 2), "differs from the record for player");
}
