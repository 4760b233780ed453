//! `spec.rebuild`.

use tcaplus_simulator::Fate;

use super::*;

fn retyped() -> proto::Files {
    file(table("player", "bytes blob = 2;"))
}

/// With `player` listed, and the plan that rebuilds it held.
fn held(settings: Value) -> (Rig, TcaplusStatus, String) {
    let rig = Rig::applied(External, "", settings);
    rig.cloud.set_bin_frees_names(true);
    let refused = rig.lab.submit("t", &retyped(), IncompatibleChange);
    assert!(ready(&refused).1.contains("spec.rebuild"), "{refused:?}");
    rig.lab.patch_spec("t", json!({ "rebuild": ["player"] }));
    let held = rig.lab.await_reason("t", ApprovalRequired);
    let old = rig.cloud.table(GROUP, "player").unwrap().id;
    (rig, held, old)
}

#[track_caller]
fn assert_rebuilt(rig: &Rig, old: &str) {
    rig.lab.await_verdict("t", &retyped(), Applied);
    let binned: Vec<_> = rig.cloud.recycled(GROUP).into_iter().map(|table| table.id).collect();
    assert_eq!((rig.fields("player"), binned), (vec!["id".into(), "blob".into()], vec![old.to_owned()]));
    assert_eq!((rig.cloud.erased(GROUP).len(), rig.count("RecoverRecycleTables")), (0, 0));
}

#[test]
fn an_approved_rebuild_bins_the_table_once_and_creates_it_anew() {
    let (rig, held, old) = held(recycle());
    let change = &held.plan.as_ref().unwrap().changes[0];
    assert!(change.rule == "table-rebuilt" && change.message.contains("records are lost"), "{change:?}");
    rig.approve(&held);
    assert_rebuilt(&rig, &old);
    let version = rig.lab.status("t").history.remove(0).changes;
    assert_eq!(
        (version.changes[0].rule.as_str(), version.approved_plan),
        ("table-rebuilt", held.plan.unwrap().id)
    );

    // It stays listed, and is altered like any other.
    rig.lab.submit("t", &file(table("player", "bytes blob = 2; int32 level = 3;")), Applied);
    assert_eq!(rig.count("DeleteTables"), 1);
}

#[test]
fn a_crash_after_either_call_neither_erases_nor_recovers_the_old_table() {
    for action in ["DeleteTables", "CreateTables"] {
        let (mut rig, held, old) = held(recycle());
        let before = rig.count(action);
        rig.cloud.hold_tasks();
        rig.cloud.intercept(move |call| if call.action == action { Fate::LoseReply } else { Fate::Serve });
        rig.approve(&held);
        if action == "CreateTables" {
            until("the delete", || rig.cloud.running_tasks() == 1);
            rig.cloud.release_tasks();
        }
        until("the call", || rig.count(action) > before);
        rig.restart();
        rig.cloud.release_tasks();
        assert_rebuilt(&rig, &old);
        assert_eq!(rig.count("DeleteTables"), 1);
    }
}

#[test]
fn under_retain_a_person_bins_the_table_and_needs_no_second_approval() {
    let (rig, held, old) = held(json!({}));
    rig.approve(&held);
    assert!(
        ready(&rig.lab.await_reason("t", ManualStepRequired)).1.contains("Delete it once in the console")
    );
    rig.cloud.recycle_table(GROUP, "player");
    assert_rebuilt(&rig, &old);
    assert_eq!(rig.count("DeleteTables"), 0);
}

#[test]
fn under_retain_nobody_is_told_to_bin_a_table_whose_new_files_the_service_refuses() {
    let (rig, held, _) = held(json!({}));
    let refusal = |call: &tcaplus_simulator::Call| {
        call.action == "VerifyIdlFiles" && call.body["TableGroupId"].is_null()
    };
    rig.cloud.intercept(move |call| if refusal(call) { Fate::Fail("FailedOperation") } else { Fate::Serve });
    rig.approve(&held);
    assert!(!ready(&rig.lab.await_reason("t", CloudRejected)).1.contains("console"));
    rig.cloud.stop_intercepting();
    rig.lab.await_reason("t", ManualStepRequired);
    rig.assert_no_leftover_files();
}

#[test]
fn where_the_bin_keeps_the_name_a_person_erases_the_old_table_or_has_it_back() {
    for goes_on in [true, false] {
        let (rig, held, old) = held(recycle());
        rig.cloud.set_bin_frees_names(false);
        rig.approve(&held);
        assert!(ready(&rig.lab.await_reason("t", CloudRejected)).1.contains("may still hold the name"));
        if goes_on {
            rig.cloud.erase_table(GROUP, "player");
            rig.lab.await_verdict("t", &retyped(), Applied);
        } else {
            rig.lab.submit("t", &version(1), Applied);
        }
        assert_eq!(rig.cloud.table(GROUP, "player").unwrap().id != old, goes_on);
        assert_eq!(rig.count("DeleteTables"), 1);
    }
}

#[test]
fn a_suspended_rebuild_is_only_announced() {
    let (rig, held, _) = held(recycle());
    rig.lab.patch_spec("t", json!({ "suspend": true }));
    rig.approve(&held);
    let pending = rig.lab.await_reason("t", Suspended).pending;
    let verbs: Vec<_> = pending.iter().filter_map(|note| note.message.split(' ').next()).collect();
    assert_eq!((verbs, rig.count("DeleteTables")), (vec!["delete", "create"], 0));
}

#[test]
fn a_name_that_is_no_table_is_named_and_changes_nothing() {
    let rig = Rig::applied(External, "", recycle());
    rig.lab.patch_spec("t", json!({ "rebuild": ["Player"] }));
    for (files, reason) in [(version(1), Applied), (retyped(), IncompatibleChange)] {
        let status = rig.lab.submit("t", &files, reason);
        assert!(ready(&status).1.contains("spec.rebuild names what is no table: Player."), "{status:?}");
    }
    assert_eq!(rig.count("DeleteTables"), 0);
}
