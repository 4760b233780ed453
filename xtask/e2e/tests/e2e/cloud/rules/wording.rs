//! Status says what is so.

use super::*;

#[test]
fn kubectl_get_shows_a_suspended_realm_that_has_nothing_to_do() {
    let rig = Rig::with(&gold(), spec(json!({})));
    rig.lab.patch_spec("t", json!({ "suspend": true }));
    assert_has!(ready(&rig.lab.await_reason("t", Applied)).1, "It is suspended");
    let shown = rig.lab.kubectl("get tcaplus t");
    let (head, row) = shown.split_once('\n').unwrap();
    assert!(row[head.find("SUSPENDED").expect(head)..].starts_with("true"), "{shown}");
}

#[test]
fn history_has_one_entry_for_a_resize_of_many_tables() {
    let files = file((0..23).map(|n| table(&format!("t{n:02}"), "")).collect::<String>());
    let rig = Rig::with(&files, spec(json!({})));
    rig.lab.patch_spec("t", json!({ "target": { "capacity": { "readCu": 800, "writeCu": 260 } } }));
    let history = rig.lab.await_reason("t", Applied).history;
    assert!(rig.cloud.tables(GROUP).iter().all(|table| table.capacity.read_cu == 800));
    let resize = &history[0].changes;
    assert_eq!((history.len(), resize.change_count, &*resize.changes[0].rule), (2, 23, "table-resized"));
    assert_has!(resize.changes[0].message, "800 read CU");
}

#[test]
fn history_says_whether_a_removed_table_stays_live() {
    for (policy, text) in
        [("Retain", "is released: it stays live"), ("Recycle", "is moved to the recycle bin")]
    {
        let rig = Rig::with(&hero_and_mail(), spec(json!({ "deletionPolicy": policy })));
        let id = rig.lose("t", &gold());
        let removal = rig.lab.status("t").history.remove(0).changes;
        assert_eq!((removal.change_count, removal.approved_plan), (1, Some(id)));
        assert_has!(removal.changes[0].message, text);
    }
}

#[test]
fn an_approved_removal_that_waits_names_the_change_and_asks_for_no_approval() {
    let rig = Rig::new(External, "");
    rig.open_waves(&gold_and_guild(), &[&["canary"], &["late"]]);
    rig.lab.submit("canary", &gold(), Applied);
    rig.set_approval("late", &plan_id(&rig.lab.submit("late", &gold(), Applied)));
    let waiting = rig.await_saying("late", "the tables of canary");
    let message = ready(&waiting).1;
    assert!(message.contains("guild") && !message.contains("sha256"), "{message}");
    assert_eq!(waiting.plan, None);
}

#[test]
fn a_rebuild_that_waits_for_a_person_does_not_blame_the_service_and_warns_once() {
    let rig = Rig::with(&gold(), spec(json!({})));
    rig.lab.patch_spec("t", json!({ "rebuild": ["hero"] }));
    rig.approve(&rig.lab.submit("t", &retyped(), ApprovalRequired));
    let waiting = rig.lab.await_reason("t", ManualStepRequired);
    assert_has!(waiting.condition("Stalled").unwrap().message, "Delete it once in the console");
    rig.assert_tables(&["hero"], &[]);

    rig.operator.await_reconciles(2);
    rig.lab.submit("t", &gold(), Applied);
    let count = |reason: &str| rig.lab.list(Event).iter().filter(|event| event["reason"] == reason).count();
    until("the last event", || count("Applied") == 2);
    assert_eq!((count("ManualStepRequired"), count("CloudRejected")), (1, 0));
}
