//! `plan`, `status` and `history` beside the operator.

use super::*;

#[test]
fn plan_gives_the_operators_verdict_under_keep_and_rebuild() {
    let (lab, _operator) = running(External, "");
    let player = |more: &str| file(table("player", &(fields(1) + more)));
    let agree = |files: &proto::Files, code, reason| {
        save(&lab, files);
        plugin(&lab, "plan t game.proto", code);
        let (planned, status) = (plugin_json(&lab, "plan t game.proto"), lab.submit("t", files, reason));
        let id = &planned[if code == 0 { "removalId" } else { "id" }];
        assert_eq!(*id, json!(status.plan.and_then(|plan| plan.id)));
        id.clone()
    };
    lab.patch_spec("t", json!({ "removalPolicy": "Keep" }));
    agree(&player("int64 gold = 8;"), 0, Accepted);
    assert!(agree(&player(""), 0, Accepted).is_string());
    assert!(agree(&player("int64 gems = 9;"), 0, Accepted).is_string());
    agree(&player("string note = 8;"), 1, IncompatibleChange);

    lab.patch_spec("t", json!({ "rebuild": ["player"] }));
    let id = agree(&player("string note = 8;"), 3, ApprovalRequired);
    lab.submit("t", &player("int64 gems = 9;"), Accepted);
    lab.patch_spec("t", json!({ "approvedPlan": id }));
    assert_has!(plugin(&lab, "plan t game.proto", 0), "[table-rebuilt]", "approved");
    lab.submit("t", &player("string note = 8;"), Accepted);
}

#[test]
fn status_shows_what_is_retained_pending_and_unmanaged() {
    let (lab, cloud, _operator) = with_cloud(Owned);
    cloud.create_tables("1", text(&file(table("legacy", &fields(1)))), "");
    lab.add(Owned, "t", &version(2), json!({ "target": target("1"), "removalPolicy": "Keep" }));
    lab.await_reason("t", Applied);
    lab.submit("t", &version(1), Applied);
    assert_has!(
        plugin(&lab, "status t", 0),
        "Retained",
        "f3",
        "1 table in the group",
        "--plan plan-",
        "nothing to do"
    );

    lab.patch_spec(
        "t",
        json!({ "suspend": true, "approvedPlan": "plan-0", "target": { "capacity": { "readCu": 200 } } }),
    );
    lab.await_reason("t", Suspended);
    assert_has!(
        plugin(&lab, "status t", 0),
        "Pending",
        "80",
        "200",
        "plan-0, set and unused",
        "unset spec.suspend"
    );
}

#[test]
fn history_lists_versions_newest_first_and_counts_the_changes_that_it_leaves_out() {
    let lab = Lab::shared();
    lab.add(Owned, "t", &version(1), json!({}));
    assert_has!(plugin(&lab, "history t", 0), "no history yet");
    let _operator = lab.start(Owned, "");
    lab.await_reason("t", Accepted);
    let status = lab.submit("t", &version(8), Accepted);

    let printed = plugin(&lab, "history t", 0);
    let (newest, first) = printed.split_once(&digest(&version(1))).unwrap();
    assert_has!(newest, digest(&version(8)), status.history[0].applied_at.0.to_string(), "and 2 more");
    assert_has!(first, "[table-added]");
    assert_eq!(plugin_json(&lab, "history t")["history"], json!(status.history));
    plugin(&lab, "history nothing", 2);
}

#[test]
fn direction_marks_are_escaped_and_json_keeps_their_value() {
    let (lab, hidden) = (Lab::shared(), ['\u{202e}', '\u{e0041}', '\u{9b}']);
    let id = format!("玩家{}.", String::from_iter(hidden));
    lab.add(Owned, "t", &version(1), json!({ "approvedPlan": id }));
    for line in ["status t", "status t -o json"] {
        let printed = plugin(&lab, line, 0);
        assert!(printed.contains("玩家") && !printed.contains(hidden), "{printed}");
    }
    assert_eq!(plugin_json(&lab, "status t")["resources"][0]["approval"]["id"], id);
}

#[test]
fn plan_counts_an_approval_in_the_cluster_that_the_manifests_do_not_replace() {
    let (lab, _operator) = running(External, "");
    lab.patch_spec("t", json!({ "removalPolicy": "Keep", "suspend": true }));
    let id = lab.submit("t", &version(0), Suspended).plan.unwrap().id.unwrap();
    plugin(&lab, &format!("approve t --yes --plan {id}"), 0);
    lab.submit("t", &version(1), Accepted);

    save(&lab, &version(0));
    let spec = json!({ "configMapRef": { "name": "t" }, "removalPolicy": "Keep", "suspend": false });
    let resource = json!({ "apiVersion": "example.blazehu.com/v1", "kind": "Tcaplus", "metadata": { "name": "t" }, "spec": spec });
    let planned = ended(lab.plugin("plan t game.proto -", &resource.to_string()), 0);
    assert_has!(planned, "[field-removed]", "is set in the cluster");

    ended(lab.try_kubectl("apply --server-side --force-conflicts -f -", &resource.to_string()), 0);
    assert!(lab.submit("t", &version(0), Accepted).retained.is_empty());
}

#[test]
fn status_shows_a_suspended_realm_that_has_nothing_to_do() {
    let (lab, _operator) = running(External, "");
    lab.patch_spec("t", json!({ "suspend": true }));
    lab.await_reason("t", Accepted);
    assert_has!(plugin(&lab, "status t", 0), "Suspended:", "unset spec.suspend");
    assert_has!(plugin(&lab, "status", 0), "suspended");
}
