//! `status` and `history` for a fleet in the middle of a release.

use super::*;

fn after(wave: &str) -> Value {
    json!({ "after": { "matchLabels": { "wave": wave } } })
}

/// The line that starts with this word.
#[track_caller]
fn line<'a>(printed: &'a str, start: &str) -> &'a str {
    printed.lines().find(|line| line.split_whitespace().next() == Some(start)).expect(printed)
}

#[test]
fn waves_come_in_their_order_and_a_cycle_is_shown_too() {
    let lab = Lab::shared();
    realm(&lab, "a", "three", json!({ "rollout": after("two") }));
    realm(&lab, "b", "two", json!({ "rollout": after("one") }));
    realm(&lab, "c", "one", json!({}));
    let waves = |line| {
        let waves = plugin_json(&lab, line)["waves"].take();
        Value::from_iter(waves.as_array().unwrap().iter().map(|wave| wave["title"].clone()))
    };
    assert_eq!(waves("status"), json!(["First wave", "After wave=one", "After wave=two"]));
    assert_eq!(waves("status a"), json!(["After wave=two"]));
    let printed = plugin(&lab, "status", 0);
    let starts = Vec::from_iter(printed.lines().take(7).filter_map(|line| line.split_whitespace().next()));
    assert_eq!(starts, ["NAME", "First", "c", "After", "b", "After", "a"]);

    lab.patch_spec("c", json!({ "rollout": after("three") }));
    assert_eq!(waves("status").as_array().unwrap().len(), 3);
}

#[test]
fn an_approval_that_waits_for_its_wave_is_not_called_unused() {
    let lab = Lab::shared();
    let _operator = lab.start(External, "");
    lab.set_config_map("shared", &version(2));
    lab.add(External, "canary", &version(2), json!({}));
    lab.patch(Tcaplus, "canary", json!({ "metadata": { "labels": { "wave": "canary" } } }));
    for name in ["right", "wrong"] {
        realm(&lab, name, "rest", json!({ "rollout": after("canary"), "removalPolicy": "Keep" }));
    }
    lab.await_all_applied(3, &version(2));
    let id = lab.submit("right", &version(1), Accepted).plan.unwrap().id.unwrap();
    lab.patch_spec("right", json!({ "approvedPlan": id }));
    lab.patch_spec("wrong", json!({ "approvedPlan": "plan-0" }));
    lab.await_reason("right", WaitingForRollout);
    lab.await_verdict("wrong", &version(1), Accepted);

    let printed = plugin(&lab, "status -l wave", 0);
    assert_has!(line(&printed, "right"), "loss approved, waits for an earlier wave");
    assert_has!(line(&printed, "wrong"), "unused approval");
    assert_has!(printed, "Next: release the change to the earlier wave");
    assert_has!(plugin(&lab, "status right", 0), "approved; the loss waits for an earlier wave");
    assert_eq!(plugin_json(&lab, "status right")["resources"][0]["approval"]["state"], "waiting");

    lab.submit("canary", &version(1), ApprovalRequired);
    lab.await_status("right", |status| ready(status).1.contains("has stopped"));
    assert_has!(plugin(&lab, "status right", 0), "earlier wave: kubectl tcaplus status -l wave=canary -n ");
    lab.patch_spec("right", json!({ "rollout": after("none") }));
    lab.await_reason("right", WaitingForRollout);
    assert_has!(plugin(&lab, "status right", 0), "Next: label the resources");
}

#[test]
fn a_release_waits_for_its_window_and_its_removal_for_the_old_servers() {
    let lab = Lab::on(Bed::start(&["servers"]));
    let _operator = lab.start(External, "");
    let [old, new] = ["int64 gold = 2;", "int64 gems = 3;"].map(|fields| file(table("player", fields)));
    lab.set_config_map("shared", &old);
    lab.kubectl("create serviceaccount default");
    for name in ["eu", "us"] {
        realm(&lab, name, "all", json!({ "servers": { "selector": { "matchLabels": { "realm": name } } } }));
        let pod = json!({
            "apiVersion": "v1", "kind": "Pod",
            "metadata": { "name": format!("{name}-0"), "labels": { "realm": name }, "annotations": { "example.blazehu.com/tables": digest(&old) } },
            "spec": { "containers": [{ "name": "game", "image": "game" }] },
        });
        ended(lab.try_kubectl("create -f -", &pod.to_string()), 0);
    }
    lab.await_all_applied(2, &old);
    let in_both = |spec: Value, reason| {
        ["eu", "us"].iter().for_each(|name| lab.patch_spec(name, spec.clone()));
        ["eu", "us"].iter().for_each(|name| drop(lab.await_verdict(name, &new, reason)));
        let printed = plugin(&lab, "status", 0);
        assert_has!(printed, format!("{reason}, 2 resources: eu, us"));
        printed
    };
    let id = lab.submit("eu", &new, ApprovalRequired).plan.unwrap().id;
    let unknown =
        json!({ "kind": "Allow", "schedule": "0 4 * * *", "duration": "1h", "timeZone": "Mars/Olympus" });
    assert_has!(
        in_both(json!({ "windows": [unknown], "approvedPlan": id }), InvalidWindow),
        "Next: mend spec.windows"
    );

    let freeze = json!({ "kind": "Deny", "from": "2020-01-01T00:00:00Z", "until": "2999-01-01T00:00:00Z" });
    let printed = in_both(json!({ "windows": [freeze] }), WaitingForWindow);
    assert_has!(printed, "Next: nothing; the window opens at 2999-01-01 00:00 UTC, in ");
    assert_has!(
        line(&printed, "eu"),
        digest(&new)[7..19].to_owned(),
        digest(&old)[7..19].to_owned(),
        "loss approved"
    );
    save(&lab, &new);
    plugin(&lab, "wait --all --timeout 0 --files game.proto", 2);

    assert_has!(
        in_both(json!({ "windows": null }), RemovalPending),
        "2 of 2 resources ready",
        "Next: roll out servers"
    );
    assert_has!(plugin(&lab, "status us", 0), "us-0", "the loss waits for old servers to go");
    assert_eq!(plugin_json(&lab, "status")["problems"], json!([]));
    plugin(&lab, "wait --all --timeout 0", 0);
    plugin(&lab, "wait --all --timeout 0 --files game.proto", 0);
    save(&lab, &old);
    plugin(&lab, "wait --all --timeout 0 --files game.proto", 0);

    lab.kubectl("delete pod eu-0");
    lab.await_reason("eu", Accepted);
    assert_has!(plugin(&lab, "status --files game.proto", 0), "NotLive, 1 resource: eu");
    // The additions and the removal are two versions in eu, and one release.
    let printed = plugin(&lab, "history --all", 0);
    assert_eq!(printed.matches(&digest(&new)).count(), 1, "{printed}");
    assert_has!(printed, "[field-added]\n", "[field-removed] in eu\n");
}

#[test]
fn history_shows_each_release_once_with_its_cause_and_a_rollback_as_another() {
    let lab = Lab::shared();
    let _operator = lab.start(External, "");
    let release = |files: &proto::Files, cause: &str, realms| {
        let metadata = json!({ "annotations": { "kubernetes.io/change-cause": cause } });
        lab.patch(ConfigMap, "shared", json!({ "metadata": metadata, "data": files }));
        for name in &["a", "b", "c"][..realms] {
            lab.await_verdict(name, files, Accepted);
        }
    };
    lab.set_config_map("shared", &version(1));
    ["a", "b", "c"].iter().for_each(|name| realm(&lab, name, "all", json!({ "removalPolicy": "Keep" })));
    lab.await_all_applied(3, &version(1));
    release(&version(2), "Season 2\u{1b}[2J", 3);
    lab.patch_spec("c", json!({ "suspend": true }));
    lab.await_reason("c", Accepted);
    release(&version(1), "Roll back", 2);

    let printed = plugin(&lab, "history -l wave", 0);
    assert_has!(printed, "In 2 of 3 resources", "Cause: Roll back", r"Cause: Season 2\u{1b}");
    assert_eq!(printed.matches("[field-added]").count(), 1, "{printed}");
    let releases = plugin_json(&lab, "history --all")["releases"].take();
    let shape = |it: &Value| json!([it["digest"], it["resources"].as_array().unwrap().len()]);
    let [one, two] = [1, 2].map(|fields| digest(&version(fields)));
    assert_eq!(
        Value::from_iter(releases.as_array().unwrap().iter().map(shape)),
        json!([[one, 2], [two, 3], [one, 3]])
    );
    assert_has!(plugin(&lab, "history a", 0), "Cause: Roll back");
    plugin(&lab, "history -l wave=none", 2);
    plugin(&lab, "history", 2);
}

#[test]
fn an_operator_without_the_right_to_pods_is_the_next_step() {
    let (lab, _operator) = running(External, "");
    let id = lab.submit("t", &version(0), ApprovalRequired).plan.unwrap().id;
    let servers = json!({ "selector": { "matchLabels": { "app": "game" } } });
    lab.patch_spec("t", json!({ "servers": servers, "approvedPlan": id }));
    lab.await_status("t", |status| ready(status).1.contains("may not list"));
    assert_has!(plugin(&lab, "status t", 0), "Next: give the operator the right to watch pods");
}
