//! The service's own awkward parts.

use tcaplus_simulator::{Fate, SECRET_ID, SECRET_KEY};

use super::*;

#[test]
fn bad_credentials_are_reported_without_a_secret_and_a_rotation_is_picked_up() {
    let rig = Rig::applied(External, "", json!({}));
    rig.cloud.remove_key(SECRET_ID);
    rig.cloud.add_key("rotated-id", "rotated-key", Some("rotated-token"));
    assert_has!(ready(&rig.lab.submit("t", &version(2), CloudRejected)).1, "AuthFailure");

    let rotate = |data: Value| rig.lab.patch(Secret, "tencent", json!({ "stringData": data }));
    rotate(
        json!({ "TENCENTCLOUD_SECRET_ID": "rotated-id", "TENCENTCLOUD_SECRET_KEY": "rotated-key", "TENCENTCLOUD_SECURITY_TOKEN": "expired-token" }),
    );
    rig.lab.await_status("t", |status| ready(status).1.contains("TokenFailure"));
    let mut visible = rig.lab.get(Tcaplus, "t").to_string();
    rotate(json!({ "TENCENTCLOUD_SECURITY_TOKEN": "rotated-token\r\n" }));
    rig.lab.await_verdict("t", &version(2), Applied);

    visible += &(rig.operator.log_text() + &json!(rig.lab.list(Event)).to_string());
    for secret in [SECRET_ID, SECRET_KEY, "rotated-id", "rotated-key", "expired-token", "rotated-token"] {
        assert!(!visible.contains(secret), "{secret} in {visible}");
    }
}

#[test]
fn a_wrong_group_or_an_incomplete_secret_is_named() {
    let rig = Rig::new(External, "");
    rig.add("group", &version(1), json!({ "tableGroupId": "999" }));
    assert_has!(ready(&rig.lab.await_reason("group", CloudRejected)).1, "999");
    rig.lab.create(Secret, "half", json!({ "stringData": { "TENCENTCLOUD_SECRET_ID": "id" } }));
    rig.add("secret", &version(1), json!({ "credentialsSecretRef": { "name": "half" } }));
    assert_has!(ready(&rig.lab.await_reason("secret", CloudRejected)).1, "TENCENTCLOUD_SECRET_KEY");
    assert!(rig.cloud.writes().is_empty());
}

#[test]
fn approval_in_the_console_shows_as_waiting_and_a_no_is_not_asked_again() {
    let mut rig = Rig::new(External, "");
    rig.cloud.set_approval(true);
    rig.add("t", &version(1), json!({}));
    let awaits = |rig: &Rig| {
        rig.lab.await_status("t", |status| states(status) == [("player", TableState::AwaitingApproval)])
    };
    assert_has!(ready(&awaits(&rig)).1, "approval in the Tencent Cloud console");
    rig.restart();
    rig.cloud.approve(&rig.cloud.pending_applications()[0]);
    rig.lab.await_reason("t", Applied);

    rig.lab.edit("t", &version(2));
    awaits(&rig);
    rig.cloud.reject(&rig.cloud.pending_applications()[0]);
    assert_has!(ready(&rig.lab.await_reason("t", CloudRejected)).1, "declined");
    rig.operator.await_reconciles(2);
    assert!(rig.cloud.pending_applications().is_empty());

    rig.resync();
    awaits(&rig);
    rig.cloud.approve(&rig.cloud.pending_applications()[0]);
    rig.lab.await_verdict("t", &version(2), Applied);

    // A change that is taken back first and declined afterwards leaves nothing to complain of.
    rig.lab.edit("t", &version(3));
    awaits(&rig);
    rig.lab.submit("t", &version(2), Applying);
    rig.cloud.reject(&rig.cloud.pending_applications()[0]);
    rig.lab.await_verdict("t", &version(2), Applied);
}

#[test]
fn a_write_that_never_arrived_is_sent_again_only_after_a_read() {
    let rig = Rig::new(External, IMPATIENT);
    let mut first = true;
    rig.cloud.intercept(move |call| {
        if call.action == "CreateTables" && std::mem::take(&mut first) {
            Fate::LoseRequest
        } else {
            Fate::Serve
        }
    });
    rig.add("t", &version(1), json!({}));
    rig.lab.await_reason("t", Applied);

    let actions: Vec<String> = rig.cloud.calls().into_iter().map(|call| call.action).collect();
    let stretches: Vec<_> = actions.split(|action| action == "CreateTables").collect();
    assert_eq!(stretches.len(), 3);
    assert_has!(stretches[1].join(" "), "DescribeTasks", "DescribeTables");
    rig.assert_no_leftover_files();
}

#[test]
fn a_throttled_delete_goes_on_even_if_the_resource_is_edited_meanwhile() {
    let rig = Rig::applied(External, "", recycle());
    let (lab, mut first) = (rig.lab.clone(), true);
    rig.cloud.intercept(move |call| {
        if call.action != "DeleteTables" || !std::mem::take(&mut first) {
            return Fate::Serve;
        }
        // The status write that would record the refusal now meets a conflict.
        let label = || lab.patch(Tcaplus, "t", json!({ "metadata": { "labels": { "x": "y" } } }));
        std::thread::scope(|scope| drop(scope.spawn(label)));
        Fate::Fail("RequestLimitExceeded")
    });
    rig.lab.retire("t");
    rig.lab.await_gone(Tcaplus, "t");
    assert_eq!((rig.cloud.counts(GROUP, "player").deletes.received, rig.cloud.recycled(GROUP).len()), (1, 1));
}

#[test]
fn files_that_cannot_be_removed_yet_do_not_hold_up_ready_and_go_later() {
    let rig = Rig::applied(External, "", json!({}));
    rig.cloud.intercept(|call| {
        if call.action == "DeleteIdlFiles" { Fate::Fail("RequestLimitExceeded") } else { Fate::Serve }
    });
    assert!(has_leftovers(rig.lab.submit("t", &version(2), Applied).record.as_deref()));
    assert_eq!(rig.cloud.files().iter().filter(|file| !is_record_copy(file)).count(), 2);

    rig.cloud.stop_intercepting();
    rig.assert_no_leftover_files();
}

/// Answers each call of `action` with this result for the table `player`, and does nothing.
fn answer_for_player(rig: &Rig, action: &'static str, error: Value) {
    let reply = json!({ "TableResults": [{ "TableName": "player", "Error": error }], "RequestId": "1" });
    rig.cloud
        .intercept(move |call| if call.action == action { Fate::Reply(reply.clone()) } else { Fate::Serve });
}

#[test]
fn a_passing_fault_on_one_table_is_no_stall() {
    let rig = Rig::applied(External, "", json!({}));
    answer_for_player(&rig, "ModifyTables", json!({ "Code": "ResourceUnavailable", "Message": "busy" }));
    let status = rig.lab.submit("t", &version(2), CloudUnavailable);
    assert_has!(ready(&status).1, "player", "ResourceUnavailable: busy");
    assert!(status.condition("Stalled").is_none());

    rig.cloud.stop_intercepting();
    rig.lab.await_verdict("t", &version(2), Applied);
}

#[test]
fn a_mark_that_the_service_does_not_keep_is_reported_and_the_table_left_alone() {
    let rig = Rig::new(External, "");
    rig.cloud.create_tables(GROUP, &version(1)["game.proto"], "made by ops");
    answer_for_player(&rig, "ModifyTableMemos", Value::Null);
    rig.add("t", &version(2), json!({ "adopt": true }));
    assert_has!(ready(&rig.lab.await_reason("t", CloudRejected)).1, "player", "shorten the memo");
    assert_eq!(rig.cloud.counts(GROUP, "player").alters.received, 0);

    rig.cloud.stop_intercepting();
    rig.lab.await_verdict("t", &version(2), Applied);
}

#[test]
fn a_site_without_the_action_for_applications_has_none() {
    let rig = Rig::new(External, IMPATIENT);
    let mut first = true;
    rig.cloud.intercept(move |call| match call.action.as_str() {
        "DescribeApplications" => Fate::Fail("InvalidAction"),
        "CreateTables" if std::mem::take(&mut first) => Fate::LoseReply,
        _ => Fate::Serve,
    });
    rig.add("t", &version(1), recycle());
    rig.lab.await_reason("t", Applied);
    rig.retire_and_wait();
    assert!(rig.count("DescribeApplications") > 0);
    assert_eq!(
        (rig.count("CreateTables"), rig.count("DeleteTables"), rig.cloud.recycled(GROUP).len()),
        (1, 1, 1)
    );
}

#[test]
fn copies_that_the_service_makes_for_an_alter_of_many_tables_are_pruned() {
    let rig = Rig::new(External, "");
    rig.cloud.set_copies_reused_files(true);
    let tables = |count| file(String::from_iter((0..21).map(|it| table(&format!("t{it}"), &fields(count)))));
    rig.add("t", &tables(1), json!({}));
    rig.lab.await_reason("t", Applied);
    rig.lab.submit("t", &tables(2), Applied);
    assert_eq!(rig.count("CompareIdlFiles"), 2);
    rig.assert_no_leftover_files();
}
