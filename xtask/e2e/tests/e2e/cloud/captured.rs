//! Where the vendor's captured replies differ from its documents. The other tests have the documented behaviour.

use std::time::Duration;

use super::*;

fn captured(flags: &str, files: &proto::Files, settings: Value) -> Rig {
    let rig = Rig::new(External, flags);
    rig.cloud.set_as_captured(true);
    rig.add("t", files, settings);
    rig.lab.await_reason("t", Applied);
    rig
}

fn figures(rig: &Rig) -> (i64, i64, i64) {
    let capacity = rig.cloud.table(GROUP, "player").unwrap().capacity;
    (capacity.volume_gb, capacity.read_cu, capacity.write_cu)
}

fn resize(rig: &Rig, capacity: Value, reason: tcaplus_api::Reason) -> TcaplusStatus {
    rig.lab.patch_spec("t", json!({ "target": { "capacity": capacity } }));
    rig.lab.await_reason("t", reason)
}

#[test]
fn cu_that_is_not_listed_as_set_is_resized_once_and_never_sent_back() {
    let mut rig = captured("", &version(1), json!({ "capacity": { "readCu": 200 } }));
    resize(&rig, json!({ "readCu": 300 }), Applied);
    rig.restart();
    resize(&rig, json!({ "volumeGb": 5 }), Applied);
    rig.resync();
    rig.lab.await_reason("t", Applied);
    assert_eq!((figures(&rig), rig.count("ModifyTableQuotas")), ((5, 300, 26), 2));
}

#[test]
fn a_figure_that_is_neither_recorded_nor_asked_for_stops_a_resize_until_it_is() {
    let rig = Rig::new(External, "");
    rig.cloud.set_as_captured(true);
    rig.cloud.create_tables(GROUP, &version(1)["game.proto"], "");
    rig.cloud.set_capacity(
        GROUP,
        "player",
        tcaplus_simulator::Capacity { volume_gb: 1, read_cu: 200, write_cu: 50 },
    );
    rig.add("t", &version(1), json!({ "adopt": true, "capacity": { "readCu": 300 } }));
    assert_has!(ready(&rig.lab.await_reason("t", CloudRejected)).1, "player", "both readCu and writeCu");
    assert_eq!(figures(&rig), (1, 200, 50));
    resize(&rig, json!({ "writeCu": 50 }), Applied);
    assert_eq!(figures(&rig), (1, 300, 50));
}

#[test]
fn cu_that_is_listed_as_set_is_kept_so_and_an_unset_figure_follows_the_console() {
    let rig = Rig::applied(External, "", json!({ "capacity": { "readCu": 200 } }));
    let by_hand = tcaplus_simulator::Capacity { volume_gb: 1, read_cu: 100, write_cu: 70 };
    rig.cloud.set_capacity(GROUP, "player", by_hand);
    rig.resync();
    rig.lab.await_reason("t", Applied);
    assert_eq!(figures(&rig), (1, 200, 70));
}

#[test]
fn the_failure_of_a_resizes_first_task_is_noticed() {
    let rig = captured("", &version(1), json!({}));
    rig.cloud.fail_next_task(GROUP, "player");
    resize(&rig, json!({ "volumeGb": 5, "readCu": 300 }), Applied);
    assert_eq!((figures(&rig), rig.count("ModifyTableQuotas")), ((5, 300, 26), 2));
    let said = |event: &Value| event["note"].as_str().is_some_and(|note| note.contains("task failed"));
    until("the failure's event", || rig.lab.list(Event).iter().any(said));
}

#[test]
fn a_binned_table_without_its_memo_is_known_by_its_id_or_its_files_and_a_strangers_is_not() {
    let rig = Rig::new(External, "");
    rig.cloud.set_as_captured(true);
    let mark = format!("[k8s-owner={}/t]", rig.lab.namespace);
    rig.cloud.create_tables(GROUP, &version(1)["game.proto"], &mark);
    rig.add("t", &version(1), recycle());
    rig.lab.await_reason("t", Applied);
    rig.cloud.recycle_table(GROUP, "player");
    rig.resync();
    rig.approve(&rig.lab.await_reason("t", Drifted));
    rig.lab.await_reason("t", Applied);

    rig.lab.submit("t", &version(2), Applied);
    rig.retire_and_wait();
    rig.add("t", &version(2), recycle());
    rig.lab.await_reason("t", Applied);
    assert_eq!((rig.count("RecoverRecycleTables"), rig.count("CreateTables")), (2, 0));

    rig.cloud.create_tables(GROUP, &file(table("guild", ""))["game.proto"], "[k8s-owner=other/t]");
    rig.cloud.recycle_table(GROUP, "guild");
    rig.lab.submit("t", &two_tables(0, 2), TableConflict);
}

#[test]
fn a_task_that_never_ends_blocks_neither_ready_nor_a_retry_nor_a_delete() {
    let rig = captured("--tencent-timeout 2s", &version(1), recycle());
    rig.cloud.stick_next_task(GROUP, "player", true);
    rig.lab.submit("t", &version(2), Applied);

    rig.cloud.add_stuck_task(GROUP, "player", Duration::ZERO);
    rig.cloud.reject_table(GROUP, "player", "the balance is too low");
    rig.lab.submit("t", &version(3), CloudRejected);
    rig.cloud.accept_table(GROUP, "player");
    rig.lab.await_reason("t", Applied);

    rig.cloud.add_stuck_task(GROUP, "player", Duration::from_secs(3600));
    rig.cloud.stick_next_task(GROUP, "player", true);
    rig.retire_and_wait();
    assert_eq!((rig.cloud.recycled(GROUP).len(), rig.count("DeleteTables")), (1, 1));
}

#[test]
fn one_file_that_cannot_be_deleted_keeps_no_other() {
    let with_import = |count| {
        let mut files = file(format!("import \"item.proto\";{}", table("player", &fields(count))));
        files.insert("item.proto".into(), "syntax = \"proto3\"; message Item {}".into());
        files
    };
    let rig = captured("", &with_import(1), json!({}));
    let pinned = rig.cloud.files()[0].id;
    rig.cloud.pin_file(pinned);
    rig.lab.submit("t", &with_import(2), Applied);
    rig.lab.await_status("t", |status| !has_leftovers(status.record.as_deref()));
    let expected = [vec![pinned], rig.cloud.table(GROUP, "player").unwrap().file_ids].concat();
    assert_eq!(
        Vec::from_iter(rig.cloud.files().iter().filter(|it| !is_record_copy(it)).map(|file| file.id)),
        expected
    );
}

#[test]
fn tasks_in_no_order_across_pages_hold_up_no_delete() {
    let many = file((0..60).map(|n| table(&format!("t{n:02}"), "")).collect::<String>());
    let rig = captured("", &many, recycle());
    rig.cloud.set_page_size(Some(20));
    rig.retire_and_wait();
    assert_eq!(rig.cloud.recycled(GROUP).len(), 60);
    assert!(!rig.operator.log_text().contains("CloudUnavailable"));
}

#[test]
fn a_write_gets_longer_than_a_read_by_default() {
    let rig = Rig::applied(External, "", recycle());
    let slow = tcaplus_simulator::Fate::Delay(Duration::from_secs(17));
    rig.cloud.intercept(
        move |call| if call.changes_tables() { slow.clone() } else { tcaplus_simulator::Fate::Serve },
    );
    rig.retire_and_wait();
    assert!(!rig.operator.log_text().contains("CloudUnavailable"));
    assert_eq!(rig.cloud.recycled(GROUP).len(), 1);
}

#[test]
fn a_memo_that_loses_its_punctuation_is_named_as_the_cause() {
    let mut rig = Rig::new(External, "");
    rig.cloud.set_memos_drop_punctuation(true);
    rig.add("t", &version(1), json!({}));
    let refused = rig.lab.await_reason("t", CloudRejected);
    assert_has!(ready(&refused).1, "player", "'[', ']' or '='");
    rig.restart();
    rig.operator.await_reconciles(2);
    assert_eq!((rig.lab.status("t"), rig.count("ModifyTableMemos")), (refused, 0));

    rig.cloud.set_memos_drop_punctuation(false);
    rig.cloud.set_memo(GROUP, "player", "");
    rig.lab.await_reason("t", Applied);
}
