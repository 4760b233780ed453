//! A loss and an unsent delete are recorded, and so outlast whatever else status comes to say.

use tcaplus_simulator::Fate;

use super::*;

/// The tables `guild` and `player`, marked by an earlier `t` that was deleted under `Retain`.
fn left_behind(variant: Variant) -> Rig {
    let rig = Rig::applied(variant, "", json!({}));
    rig.lab.submit("t", &two_tables(1, 1), Applied);
    rig.delete_and_wait();
    rig
}

fn no_table() -> proto::Files {
    file("message Item {}")
}

#[test]
fn a_target_that_is_added_and_never_gets_past_the_guard_recycles_nothing() {
    let rig = left_behind(External);
    for (files, checksum, reason) in [
        (no_table(), Value::Null, ApprovalRequired),
        (file("broken"), Value::Null, InvalidSchema),
        (no_table(), json!(digest(&version(9))), ChecksumMismatch),
        (two_tables(0, 1), Value::Null, ApprovalRequired),
    ] {
        rig.lab.add(External, "t", &no_table(), json!({}));
        rig.lab.await_reason("t", NoTables);
        rig.lab.patch_spec("t", json!({ "checksum": checksum }));
        rig.lab.edit("t", &files);
        rig.lab.patch_spec("t", spec(recycle()));
        rig.lab.await_verdict("t", &files, reason);
        rig.delete_and_wait();
        assert_eq!(rig.live(), ["guild", "player"], "{reason}");
    }
}

#[test]
fn a_held_resource_recycles_nothing_after_losing_its_config_map_and_a_restart() {
    let mut rig = left_behind(External);
    rig.add("t", &no_table(), recycle());
    rig.lab.await_reason("t", ApprovalRequired);
    rig.lab.delete(ConfigMap, "t");
    rig.lab.await_reason("t", ConfigMapNotFound);
    rig.restart();
    rig.delete_and_wait();
    assert_eq!(rig.live(), ["guild", "player"]);
    until("the warning", || rig.operator.log_text().contains("with its mark: guild; player"));
}

#[test]
fn an_approved_deletion_recycles_what_was_created_or_taken_on_even_while_a_later_edit_is_held() {
    let mut rig = left_behind(Owned);
    let with_mail =
        |guild| file(table("guild", &fields(guild)) + &table("mail", "") + &table("player", &fields(1)));
    rig.lab.await_gone(ConfigMap, "t");
    rig.add("t", &with_mail(1), recycle());
    rig.lab.await_reason("t", Applied);
    rig.lab.submit("t", &with_mail(0), ApprovalRequired);
    rig.lab.submit("t", &file("broken"), InvalidSchema);
    rig.restart();
    rig.retire_and_wait();
    assert_eq!((rig.live(), rig.cloud.recycled(GROUP).len()), (vec![], 3));
}

#[test]
fn withdrawing_an_approval_stops_the_retries_of_a_refused_change() {
    let by_hand: [fn(&Rig); 2] = [
        |rig| rig.cloud.erase_table(GROUP, "player"),
        |rig| rig.cloud.alter_table(GROUP, "player", &version(0)["game.proto"]),
    ];
    for change in by_hand {
        let mut rig = Rig::applied(External, "", json!({}));
        change(&rig);
        rig.cloud.reject_table(GROUP, "player", "the balance is too low");
        rig.resync();
        let drifted = rig.lab.await_reason("t", Drifted);
        rig.approve(&drifted);
        rig.lab.await_reason("t", CloudRejected);
        rig.restart();

        rig.lab.patch_spec("t", json!({ "approvedPlan": null }));
        assert_eq!(rig.lab.await_reason("t", Drifted).plan, drifted.plan);
        let changes = rig.changes();
        rig.cloud.accept_table(GROUP, "player");
        rig.operator.await_reconciles(2);
        assert_eq!(rig.changes(), changes);

        rig.approve(&drifted);
        rig.lab.await_reason("t", Applied);
        assert_eq!(rig.fields("player"), ["id", "f2"]);
    }
}

#[test]
fn a_withdrawn_approval_names_the_change_that_only_the_console_can_still_stop() {
    let rig = Rig::applied(External, "", json!({}));
    rig.cloud.set_approval(true);
    rig.approve(&rig.lab.submit("t", &version(0), ApprovalRequired));
    rig.lab.await_status("t", |status| states(status) == [("player", TableState::AwaitingApproval)]);
    rig.lab.patch_spec("t", json!({ "approvedPlan": null }));
    assert_has!(ready(&rig.lab.await_reason("t", ApprovalRequired)).1, "reject it there to stop it: player");

    rig.cloud.reject(&rig.cloud.pending_applications()[0]);
    rig.lab.await_status("t", |status| states(status) == [("player", TableState::Live)]);
    assert_eq!(rig.fields("player"), ["id", "f2"]);
}

#[test]
fn a_delete_that_was_surely_not_sent_is_sent_once_the_files_are_mended() {
    let mut rig = Rig::applied(External, "", recycle());
    rig.lab.submit("t", &two_tables(1, 1), Applied);
    let (lab, mut first) = (rig.lab.clone(), true);
    rig.cloud.intercept(move |call| {
        if call.action != "DeleteTables" || !std::mem::take(&mut first) {
            return Fate::Serve;
        }
        // The status write that would record the refusal meets a conflict, and the next one says InvalidSchema.
        let spoil = || {
            lab.edit("t", &file("broken"));
            lab.patch(Tcaplus, "t", json!({ "metadata": { "labels": { "x": "y" } } }));
        };
        std::thread::scope(|scope| drop(scope.spawn(spoil)));
        Fate::Fail("RequestLimitExceeded")
    });
    rig.approve(&rig.lab.submit("t", &version(1), ApprovalRequired));
    rig.lab.await_reason("t", InvalidSchema);
    rig.restart();

    rig.lab.submit("t", &version(1), Applied);
    assert_eq!((rig.live(), rig.cloud.counts(GROUP, "guild").deletes.received), (vec!["player".into()], 1));
}

#[test]
fn a_spell_under_retain_does_not_make_the_operator_forget_a_delete_that_may_still_arrive() {
    let rig = Rig::applied(External, "", recycle());
    rig.lab.submit("t", &two_tables(1, 1), Applied);
    rig.cloud.intercept(|call| if call.action == "DeleteTables" { Fate::LoseRequest } else { Fate::Serve });
    rig.approve(&rig.lab.submit("t", &version(1), ApprovalRequired));
    for target in [recycle(), json!({ "deletionPolicy": "Retain" }), recycle()] {
        rig.lab.patch_spec("t", json!({ "target": target }));
        rig.lab.await_status("t", |status| ready(status).1.contains("guild has a request with no reply"));
    }
    assert_eq!((rig.count("DeleteTables"), rig.count("ModifyTableMemos")), (1, 0));
}
