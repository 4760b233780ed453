//! What status says is so, and doing as it says works.

use super::*;

#[test]
fn a_field_added_in_the_console_is_offered_as_a_line_before_any_approval() {
    for policy in ["Hold", "Keep"] {
        let rig = Rig::applied(External, "", json!({}));
        let with = |line: &str| file(table("player", &(fields(1) + line)));
        rig.cloud.alter_table(GROUP, "player", &with("repeated string tags = 9;")["game.proto"]);
        rig.lab.patch_spec("t", json!({ "removalPolicy": policy }));
        let drifted = rig.lab.await_reason("t", Drifted);
        let (before, line) = ready(&drifted).1.split_once('`').unwrap();
        assert!(!before.contains("approv"), "{before}");

        rig.lab.submit("t", &with(line.split('`').next().unwrap()), Applied);
        assert_eq!(rig.count("ModifyTables"), 0);
    }
}

#[test]
fn each_stall_ends_once_its_message_is_followed() {
    let rig = Rig::new(External, "");
    let said = |files: &proto::Files, reason, advice: &str| {
        let status = rig.lab.await_verdict("t", files, reason);
        assert!(ready(&status).1.contains(advice), "{status:?}");
        status
    };
    let target = |fields: Value| rig.lab.patch_spec("t", json!({ "target": fields }));
    let broken = file("message {");
    let mut settings = spec(json!({ "tableGroupId": "900", "credentialsSecretRef": { "name": "later" } }));
    settings["checksum"] = "sha256:0".into();
    rig.lab.add(External, "t", &broken, settings);

    said(&broken, ChecksumMismatch, "Update one of the two");
    rig.lab.patch_spec("t", json!({ "checksum": null }));
    said(&broken, InvalidSchema, "game.proto:");
    rig.lab.edit("t", &version(1));
    said(&version(1), CloudRejected, "Create it with TENCENTCLOUD_SECRET_ID");
    target(json!({ "credentialsSecretRef": { "name": "tencent" } }));
    said(&version(1), CloudRejected, "set spec.target.tableGroupName");
    target(json!({ "tableGroupName": "realm" }));
    rig.lab.await_reason("t", Applied);

    rig.cloud.create_tables("900", &file(table("guild", &fields(1)))["game.proto"], "");
    rig.lab.edit("t", &two_tables(1, 1));
    said(&two_tables(1, 1), TableConflict, "set spec.target.adopt;");
    target(json!({ "adopt": true }));
    rig.lab.await_reason("t", Applied);

    rig.cloud.recycle_table("900", "guild");
    rig.resync();
    rig.approve(&said(&two_tables(1, 1), Drifted, "set spec.approvedPlan"));
    rig.lab.await_reason("t", Applied);

    rig.lab.edit("t", &version(1));
    said(&version(1), ApprovalRequired, "set spec.removalPolicy to Keep");
    rig.lab.patch_spec("t", json!({ "removalPolicy": "Keep" }));
    rig.lab.await_reason("t", Applied);

    let retyped = file(table("player", "bytes blob = 2;"));
    rig.lab.edit("t", &retyped);
    said(&retyped, IncompatibleChange, "revert it, and put what you need in a new field");
    rig.lab.submit("t", &file(table("player", &(fields(1) + "bytes blob = 3;"))), Applied);
    assert_eq!((rig.cloud.tables("900").len(), rig.count("DeleteTables")), (2, 0));
}

#[test]
fn a_suspended_resource_lists_all_that_would_follow_and_counts_the_tables_of_nobody() {
    let rig = Rig::new(External, "");
    rig.cloud.create_tables(GROUP, &file(table("player", &fields(1)) + &table("old", ""))["game.proto"], "");
    let mut settings = spec(json!({ "adopt": true, "capacity": { "readCu": 200, "writeCu": 26 } }));
    settings["suspend"] = true.into();
    rig.lab.add(External, "t", &two_tables(1, 2), settings);

    let status = rig.lab.await_reason("t", Suspended);
    let pending: Vec<_> =
        status.pending.iter().map(|note| format!("{}: {}", note.table, note.message)).collect();
    assert_eq!(pending.len(), 4, "{pending:?}");
    assert_eq!(
        pending[..2],
        ["guild: create it, with 1 GB, 200 read CU and 26 write CU", "player: mark it as this resource's"]
    );
    assert!(pending[2].starts_with("player: alter it: field player."));
    assert_eq!(
        pending[3],
        "player: resize it from 1 GB, 80 read CU and 26 write CU to 1 GB, 200 read CU and 26 write CU"
    );
    assert_eq!(status.unmanaged_tables, Some(1));

    rig.lab.patch_spec("t", json!({ "suspend": null }));
    assert_eq!(rig.lab.await_reason("t", Applied).pending, []);
}

#[test]
fn a_repaired_secret_takes_effect_ahead_of_the_backoff() {
    let rig = Rig::new(External, "");
    rig.add("t", &version(1), json!({ "credentialsSecretRef": { "name": "later" } }));
    rig.lab.await_reason("t", CloudRejected);
    // The seventh try is followed by a pause of 48 s or more.
    until("seven tries", || rig.operator.metric("tcaplus_reconciles_total") >= 7.0);
    rig.lab.add_credentials_named("later");
    rig.lab.await_reason("t", Applied);
    let log = rig.operator.log_text();
    let first_call = log.lines().find(|line| line.contains("Applying")).unwrap();
    assert!(first_call.contains("a resync"), "{first_call}");
}

#[test]
fn a_delete_that_waits_in_the_console_is_not_forgotten_when_someone_bins_the_table() {
    let rig = Rig::applied(External, "", recycle());
    rig.lab.submit("t", &two_tables(1, 1), Applied);
    rig.cloud.set_approval(true);
    rig.approve(&rig.lab.submit("t", &version(1), ApprovalRequired));
    rig.lab.await_status("t", |status| states(status).contains(&("guild", TableState::AwaitingApproval)));
    rig.cloud.recycle_table(GROUP, "guild");
    rig.lab.await_status("t", |status| ready(status).1.contains("Reject that application"));

    // It was not the operator that deleted it, so only an approval brings it back.
    rig.lab.edit("t", &two_tables(1, 1));
    rig.lab.await_verdict("t", &two_tables(1, 1), Applying);
    rig.cloud.reject(&rig.cloud.pending_applications()[0]);
    rig.lab.await_reason("t", Drifted);
    assert_eq!(rig.cloud.erased(GROUP).len(), 0);
}
