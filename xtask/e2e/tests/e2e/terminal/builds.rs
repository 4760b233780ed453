//! `wait --files` and `status --files`.

use super::*;

fn player(fields: &str) -> proto::Files {
    file(table("player", fields))
}

const GOLD: &str = "int64 gold = 2;";

/// One look at `t`.
#[track_caller]
fn may_start(lab: &Lab, build: &proto::Files, code: i32) -> String {
    save(lab, build);
    plugin(lab, "wait t --timeout 0 --files game.proto", code)
}

fn approve(lab: &Lab) {
    lab.patch_spec("t", json!({ "approvedPlan": lab.status("t").plan.unwrap().id }));
}

fn await_table(lab: &Lab, state: &str) {
    lab.await_status("t", |status| status.tables.iter().any(|table| json!(table.state) == state));
}

#[test]
fn a_build_passes_from_its_deploy_on_and_also_while_a_later_release_is_held() {
    let (lab, _operator) = running(External, "");
    assert_has!(may_start(&lab, &version(2), 2), "field player.f3 (3) is missing", "Next: deploy files");
    lab.edit("t", &version(2));
    assert_has!(plugin(&lab, "wait t --files game.proto", 0), "1 resource ready for this build");
    may_start(&lab, &version(1), 0);

    for (files, reason) in [(version(0), ApprovalRequired), (player("Nothing a = 2;"), InvalidSchema)] {
        lab.submit("t", &files, reason);
        may_start(&lab, &version(2), 0);
    }
}

#[test]
fn only_a_stall_on_the_builds_own_files_ends_the_wait() {
    let (lab, operator) = running(External, "");
    let held = player("int64 gems = 9;");
    lab.submit("t", &held, ApprovalRequired);
    assert_has!(may_start(&lab, &version(2), 2), "timed out", "ApprovalRequired");
    assert_has!(may_start(&lab, &held, 1), "stalled", "gems", "kubectl tcaplus approve t");

    operator.stop();
    lab.edit("t", &version(2));
    may_start(&lab, &held, 2);
}

#[test]
fn a_table_that_is_being_created_altered_by_hand_or_lost_does_not_pass() {
    let (lab, cloud, _operator) = with_cloud(Owned);
    let look_again = |table: &str| lab.patch_spec("t", json!({ "rebuild": [table] }));
    cloud.set_lists_tables_being_created(true);
    cloud.hold_tasks();
    lab.add(Owned, "t", &player(GOLD), json!({ "target": target("1") }));
    await_table(&lab, "Creating");
    assert_has!(may_start(&lab, &player(GOLD), 2), "table player is being created");
    cloud.release_tasks();
    plugin(&lab, "wait t --files game.proto", 0);

    cloud.alter_table("1", "player", text(&player("")));
    look_again("a");
    lab.await_reason("t", Drifted);
    assert_has!(may_start(&lab, &player(GOLD), 1), "altered outside the operator");
    cloud.recycle_table("1", "player");
    look_again("b");
    await_table(&lab, "Lost");
    assert_has!(may_start(&lab, &player(""), 2), "deleted outside the operator");
}

#[test]
fn a_field_counts_as_gone_from_the_moment_that_its_removal_is_sent() {
    let (lab, cloud, _operator) = with_cloud(Owned);
    let grown = player("int64 gold = 2; bool on = 3;");
    lab.add(Owned, "t", &player(GOLD), json!({ "target": target("1") }));
    lab.await_reason("t", Applied);
    cloud.hold_tasks();
    lab.edit("t", &grown);
    await_table(&lab, "Altering");
    may_start(&lab, &player(GOLD), 0);
    may_start(&lab, &grown, 2);
    cloud.release_tasks();
    lab.await_reason("t", Applied);

    lab.submit("t", &player("bool on = 3;"), ApprovalRequired);
    cloud.hold_tasks();
    approve(&lab);
    until("the alter", || cloud.running_tasks() == 1);
    assert_has!(may_start(&lab, &player(GOLD), 2), "an approved loss is under way", "gold");
    may_start(&lab, &player("bool on = 3;"), 0);

    // A rollback does not call the alter back.
    lab.submit("t", &grown, Applying);
    assert_has!(may_start(&lab, &grown, 2), "is being altered");
    cloud.release_tasks();
    plugin(&lab, "wait t --files game.proto", 0);
    assert_eq!(cloud.table("1", "player").unwrap().fields.len(), 3);
}

#[test]
fn a_table_that_is_being_rebuilt_serves_neither_build() {
    let (lab, cloud, _operator) = with_cloud(Owned);
    let (old, new, mut target) = (player(GOLD), player("string gold = 2;"), target("1"));
    target["deletionPolicy"] = json!("Recycle");
    cloud.set_bin_frees_names(true);
    lab.add(Owned, "t", &old, json!({ "target": target, "rebuild": ["player"] }));
    lab.await_reason("t", Applied);
    lab.submit("t", &new, ApprovalRequired);
    may_start(&lab, &old, 0);
    cloud.hold_tasks();
    approve(&lab);
    await_table(&lab, "Recycling");
    for build in [&old, &new] {
        assert_has!(may_start(&lab, build, 2), "is being rebuilt");
    }
    cloud.release_tasks();
    plugin(&lab, "wait t --files game.proto", 0);
    assert_has!(may_start(&lab, &old, 2), "gold");
}

#[test]
fn a_restored_status_passes_only_once_an_operator_has_seen_the_tables() {
    let (lab, _cloud, operator) = with_cloud(External);
    lab.add(External, "t", &version(1), json!({ "target": target("1") }));
    let status = lab.await_reason("t", Applied);
    operator.stop();
    lab.delete(Tcaplus, "t");
    lab.add(External, "t", &version(1), json!({ "target": target("1") }));
    set_status(&lab, "t", json!(status));
    assert_has!(may_start(&lab, &version(1), 2), "restored");
    let _operator = operator.twin();
    plugin(&lab, "wait t --files game.proto", 0);
}

#[test]
fn status_lists_the_realms_that_lack_something_of_a_tree() {
    let lab = Lab::shared();
    let _operator = lab.start(External, "");
    lab.set_config_map("shared", &version(1));
    realm(&lab, "canary", "canary", json!({}));
    let rollout = json!({ "after": { "matchLabels": { "wave": "canary" } }, "soak": "1h" });
    (0..3).for_each(|index| realm(&lab, &format!("r{index}"), "rest", json!({})));
    lab.await_all_applied(4, &version(1));
    (0..3).for_each(|index| lab.patch_spec(&format!("r{index}"), json!({ "rollout": rollout })));
    (0..3).for_each(|index| drop(lab.await_reason(&format!("r{index}"), Accepted)));
    lab.submit("canary", &version(2), Accepted);
    (0..3)
        .for_each(|index| drop(lab.await_status(&format!("r{index}"), |it| ready(it).1.contains("Soaking"))));

    fs::create_dir_all(lab.dir().join("tree/db")).unwrap();
    fs::write(lab.dir().join("tree/db/game.proto"), text(&version(2))).unwrap();
    let printed = plugin(&lab, "status -R --files tree", 0);
    assert_has!(
        printed,
        "1 of 4 resources ready for this build",
        "NotLive, 3 resources: r0, r1, r2",
        "the soak ends at"
    );
    assert!(!printed.contains("First wave") && !printed.contains("deploy"), "{printed}");
    let resources = plugin_json(&lab, "status -R --files tree")["resources"].take();
    assert_eq!(resources[0]["lacks"], json!([]));
    assert_has!(resources[1]["lacks"][0].as_str().unwrap(), "player.f3");

    save(&lab, &version(1));
    assert_has!(plugin(&lab, "status --files game.proto", 0), "4 of 4");
    plugin(&lab, "wait --all --timeout 0 --files game.proto", 0);
}
