//! `status`, `plan` and `approve` for many resources.

use super::*;

/// `r0` to `r6` in the wave `rest`, and `canary`, with `version(2)` in force.
fn fleet() -> (Lab, Operator) {
    let lab = Lab::shared();
    let operator = lab.start(External, "");
    lab.set_config_map("shared", &version(2));
    realm(&lab, "canary", "canary", json!({}));
    (0..7).for_each(|index| realm(&lab, &format!("r{index}"), "rest", json!({})));
    lab.await_all_applied(8, &version(2));
    (lab, operator)
}

fn hold(lab: &Lab, files: &proto::Files, count: usize) {
    lab.set_config_map("shared", files);
    until("the fleet to hold it", || {
        let resources = lab.list(Tcaplus);
        let statuses = resources.iter().map(|resource| &resource["status"]);
        statuses.filter(|it| it["sourceDigest"] == digest(files) && it["plan"].is_object()).count() == count
    });
}

#[test]
fn equal_problems_read_as_one_with_a_count() {
    let (lab, _operator) = fleet();
    lab.patch_spec("canary", json!({ "removalPolicy": "Keep" }));
    lab.await_reason("canary", Accepted);
    hold(&lab, &version(1), 8);
    for name in ["lost-1", "lost-2"] {
        lab.create(Tcaplus, name, json!({ "spec": { "configMapRef": { "name": name } } }));
        lab.await_reason(name, ConfigMapNotFound);
    }
    lab.add(Owned, "unseen", &version(1), json!({}));

    let printed = plugin(&lab, "status", 0);
    assert_has!(
        printed,
        "1 of 11 resources ready",
        "1 retained",
        "ApprovalRequired, 7 resources: r0, r1, r2, r3, r4 and 2 more"
    );
    assert_eq!(printed.matches("f3").count(), 1, "{printed}");
    let problems = plugin_json(&lab, "status")["problems"].take();
    let problems = problems.as_array().unwrap().iter().map(|it| json!([it["reason"], it["count"]]));
    assert_eq!(
        Value::from_iter(problems),
        json!([["ApprovalRequired", 7], ["ConfigMapNotFound", 2], ["OutOfDate", 1]])
    );

    let canary = plugin_json(&lab, "status canary");
    assert_eq!(canary, plugin_json(&lab, "status -l wave=canary"));
    let canary = &canary["resources"][0];
    assert!(canary["ready"] == true && canary["id"].is_null() && canary["removalId"].is_string(), "{canary}");
    assert_has!(plugin(&lab, "status -l wave=none", 0), "there are no");
    plugin(&lab, "status -l wave=(", 2);
}

#[test]
fn a_list_spans_pages_and_with_a_flag_namespaces() {
    let (lab, other) = (Lab::shared(), Lab::shared());
    (0..101).for_each(|index| realm(&lab, &format!("r{index}"), &lab.namespace, json!({})));
    realm(&other, "far", &lab.namespace, json!({}));
    assert_has!(plugin(&lab, "status", 0), "OutOfDate, 101 resources");
    assert_has!(
        plugin(&lab, &format!("status -A -l wave={}", lab.namespace), 0),
        "of 102 resources",
        "NAMESPACE",
        "far"
    );
    lab.kubectl("delete tcaplus --all --wait=false");
}

#[test]
fn plan_shows_equal_plans_once_and_ends_with_the_worst() {
    let (lab, _operator) = fleet();
    lab.patch_spec("canary", json!({ "removalPolicy": "Keep" }));
    save(&lab, &version(1));
    let printed = plugin(&lab, "plan -l wave game.proto", 3);
    assert_has!(printed, "canary: safe", "r0, r1, r2, r3, r4 and 2 more: needs approval");
    assert_eq!(printed.matches("[field-removed]").count(), 1, "{printed}");
    assert_eq!(plugin_json(&lab, "plan -l wave game.proto")["schemas"].as_array().unwrap().len(), 8);
    plugin(&lab, "plan -l wave=canary game.proto", 0);
    assert_has!(plugin(&lab, "plan -l wave=none game.proto", 2), "there are no");

    // A manifest speaks for its own resource alone.
    let manifests = |objects: &str| lab.kubectl(&format!("get configmap/shared {objects} -o yaml"));
    assert_has!(ended(lab.plugin("plan -l wave -", &manifests("tcaplus/canary")), 0), "another resource");
    let two = manifests("tcaplus/canary tcaplus/r0");
    assert_has!(ended(lab.plugin("plan -l wave -", &two), 2), "belongs to r1");
    assert_has!(ended(lab.plugin("plan -l wave=canary -", &two), 0), "not compared", "/r0");
}

#[test]
fn approve_asks_once_for_each_plan_and_touches_only_the_selection() {
    let (lab, _operator) = fleet();
    hold(&lab, &version(1), 8);
    let approved = || lab.list(Tcaplus).iter().filter(|it| it["spec"]["approvedPlan"].is_string()).count();
    ended(lab.plugin("approve -l wave=rest", "n\n"), 3);
    plugin(&lab, "approve -l wave=rest --yes --plan plan-0", 1);
    for nothing in ["-l wave=none", "--selector="] {
        plugin(&lab, &format!("approve --yes {nothing}"), 2);
    }
    assert_eq!(approved(), 0);

    let printed = ended(lab.plugin("approve -l wave=rest", "y\n"), 0);
    assert_eq!((printed.matches("f3").count(), printed.matches("[y/N]").count(), approved()), (1, 1, 7));
    plugin(&lab, "wait -l wave=rest", 0);

    // The canary has skipped a release, so it faces another plan.
    hold(&lab, &version(0), 8);
    let printed = ended(lab.plugin("approve -l wave", "y\nn\n"), 3);
    assert_eq!((printed.matches("[y/N]").count(), approved()), (2, 8));
    plugin(&lab, "wait canary", 0);
    plugin(&lab, "wait -l wave=rest", 1);
}
