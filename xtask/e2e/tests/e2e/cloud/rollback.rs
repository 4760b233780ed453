//! `removalPolicy: Keep`, history, and approvals that are spent.

use super::*;

fn keeping(variant: Variant, settings: Value) -> Rig {
    let rig = Rig::applied(variant, "", settings);
    rig.lab.patch_spec("t", json!({ "removalPolicy": "Keep" }));
    rig
}

fn rules(status: &TcaplusStatus) -> Vec<&str> {
    status.history[0].changes.changes.iter().map(|change| change.rule.as_str()).collect()
}

#[test]
fn a_revert_is_ready_with_the_data_in_place_and_going_forward_again_is_no_change() {
    for variant in [Owned, External] {
        let mut rig = keeping(variant, recycle());
        let released = rig.lab.submit("t", &two_tables(1, 2), Applied);
        assert_eq!(rules(&released), ["table-added", "field-added"]);
        let before = (rig.live(), rig.fields("player"));

        let reverted = rig.lab.submit("t", &version(1), Applied);
        assert_eq!(reverted.applied_digest, reverted.source_digest);
        let kept: Vec<_> = reverted.retained.iter().map(|note| note.table.as_str()).collect();
        assert_eq!((kept, reverted.history.len(), rules(&reverted)), (vec!["guild", "player"], 3, vec![]));

        rig.restart();
        rig.operator.settle();
        assert_eq!(rig.lab.status("t"), reverted);
        let again = rig.lab.submit("t", &two_tables(1, 2), Applied);
        assert_eq!((again.retained, again.plan), (vec![], None));
        assert_eq!((rig.live(), rig.fields("player")), before);
        assert_eq!(
            (rig.count("ModifyTables"), rig.count("ModifyTableMemos"), rig.count("DeleteTables")),
            (1, 0, 0)
        );
    }
}

#[test]
fn what_is_kept_still_guards_with_a_target_and_without() {
    let rig = keeping(External, json!({}));
    rig.lab.add(External, "dry", &version(1), json!({ "removalPolicy": "Keep" }));
    for (name, ready_reason) in [("t", Applied), ("dry", Accepted)] {
        let player = |more: &str| file(table("player", &(fields(1) + more)));
        rig.lab.submit(name, &player("int64 gold = 8;"), ready_reason);
        assert_eq!(rig.lab.submit(name, &player(""), ready_reason).retained.len(), 1);
        rig.lab.submit(name, &player("string note = 8;"), IncompatibleChange);
        rig.lab.submit(name, &player("string gold = 9;"), IncompatibleChange);

        let next = rig.lab.submit(name, &player("int64 gems = 9;"), ready_reason);
        assert_eq!((rules(&next), next.retained.len()), (vec!["field-added"], 1));
        let again = rig.lab.submit(name, &player("int64 gold = 8; int64 gems = 9;"), ready_reason);
        assert_eq!((rules(&again), again.retained.len()), (vec![], 0));
    }
}

#[test]
fn approving_the_plan_removes_what_was_kept_and_history_names_the_approval() {
    let rig = keeping(External, recycle());
    rig.lab.submit("t", &two_tables(1, 2), Applied);
    let kept = rig.lab.submit("t", &version(1), Applied);
    rig.approve(&kept);
    let removed = rig.lab.await_status("t", |status| status.history.len() > kept.history.len());
    assert_eq!((rig.live(), rig.fields("player").len()), (vec!["player".to_owned()], 2));
    assert_eq!((rules(&removed), removed.retained.len()), (vec!["field-removed", "table-removed"], 0));

    let plan = kept.plan.unwrap().id.unwrap();
    assert_eq!(removed.history[0].changes.approved_plan.as_ref(), Some(&plan));
    let names_all =
        |line: &str| line.contains(&plan) && line.contains("field player.") && line.contains("guild");
    until("the event", || rig.lab.list(Event).iter().any(|event| names_all(event["note"].as_str().unwrap())));
    assert_eq!(rig.operator.log_text().lines().filter(|line| names_all(line)).count(), 1);
}

#[test]
fn a_kept_table_goes_with_its_resource() {
    let rig = keeping(External, recycle());
    rig.lab.submit("t", &two_tables(1, 1), Applied);
    rig.lab.submit("t", &version(1), Applied);
    rig.lab.delete(ConfigMap, "t");
    assert_eq!(rig.lab.await_reason("t", ConfigMapNotFound).retained.len(), 1);
    rig.retire_and_wait();
    assert_eq!(rig.cloud.recycled(GROUP).len(), 2);
}

#[test]
fn history_keeps_ten_versions_of_five_changes() {
    let rig = Rig::new(Owned, "");
    rig.lab.add(Owned, "t", &version(0), json!({}));
    for step in 0..12 {
        rig.lab.submit("t", &version(step * 7), Accepted);
    }
    let status = rig.lab.status("t");
    let newest = &status.history[0];
    assert_eq!((status.history.len(), newest.changes.changes.len(), newest.changes.change_count), (10, 5, 7));
    assert_eq!(Some(&newest.digest), status.applied_digest.as_ref());
}

#[test]
fn an_approval_left_in_place_releases_nothing_more_even_if_it_is_cleared_and_set_again() {
    let mut rig = Rig::applied(External, "", json!({}));
    rig.lab.add(External, "dry", &version(1), json!({}));
    for (name, ready_reason) in [("t", Applied), ("dry", Accepted)] {
        rig.lab.submit(name, &version(2), ready_reason);
        let plan = rig.lab.submit(name, &version(1), ApprovalRequired).plan.unwrap().id;
        rig.lab.patch_spec(name, json!({ "approvedPlan": plan }));
        rig.lab.await_verdict(name, &version(1), ready_reason);
        rig.lab.submit(name, &version(2), ready_reason);
        rig.restart();

        let held = rig.lab.submit(name, &version(1), ApprovalRequired);
        assert_has!(ready(&held).1, "approval is spent");
        for id in [&None, &plan] {
            rig.lab.patch_spec(name, json!({ "approvedPlan": id }));
            assert_eq!(rig.lab.await_reason(name, ApprovalRequired).plan, held.plan);
        }
        rig.lab.patch_spec(name, json!({ "approvedPlan": held.plan.unwrap().id }));
        rig.lab.await_verdict(name, &version(1), ready_reason);
    }
    assert_eq!(rig.count("ModifyTables"), 4);
}
