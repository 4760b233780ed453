//! `spec.target.tableGroupName`.

use tcaplus_simulator::Fate;

use super::*;

const NEW: &str = "1001";
const CREATE: &str = "CreateTableGroup";

fn named(name: &str) -> Value {
    json!({ "tableGroupId": NEW, "tableGroupName": name, "deletionPolicy": "Ephemeral" })
}

/// The groups beyond those that the simulator starts with.
fn new_groups(rig: &Rig) -> Vec<(String, String)> {
    rig.cloud.groups().into_iter().filter(|(_, name)| !name.starts_with("group_")).collect()
}

#[track_caller]
fn assert_one_group(rig: &Rig, name: &str) {
    assert_eq!(new_groups(rig), [(NEW.to_owned(), name.to_owned())]);
}

for_both!(one_manifest_opens_a_realm_and_its_group_outlives_it);

fn one_manifest_opens_a_realm_and_its_group_outlives_it(variant: Variant) {
    let mut rig = Rig::applied(variant, "", named("亚服_1"));
    assert_eq!(rig.cloud.tables(NEW).len(), 1);
    rig.restart();
    rig.lab.submit("t", &version(2), Applied);
    rig.delete_and_wait();
    assert_one_group(&rig, "亚服_1");
    assert_eq!((rig.count(CREATE), rig.cloud.recycled(NEW).len()), (1, 1));
}

#[test]
fn a_resource_that_may_change_no_table_creates_no_group() {
    let mut rig = Rig::new(External, "");
    let with = |more: Value| {
        let mut spec = spec(named("realm"));
        spec.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        spec
    };
    rig.lab.add(External, "suspended", &version(1), with(json!({ "suspend": true })));
    rig.lab.add(External, "empty", &file(""), with(json!({ "suspend": true })));
    rig.lab.add(External, "pinned", &version(1), with(json!({ "checksum": digest(&version(2)) })));
    rig.lab.add(External, "broken", &file("message {"), with(json!({})));
    rig.lab.create(Tcaplus, "absent", json!({ "spec": with(json!({ "configMapRef": { "name": "none" } })) }));
    let reasons = [
        ("empty", Suspended),
        ("pinned", ChecksumMismatch),
        ("broken", InvalidSchema),
        ("absent", ConfigMapNotFound),
        ("suspended", Suspended),
    ];
    for (name, reason) in reasons {
        rig.lab.await_reason(name, reason);
    }
    rig.restart();
    rig.operator.settle();
    for (name, _) in &reasons[..4] {
        rig.lab.delete(Tcaplus, name);
        rig.lab.await_gone(Tcaplus, name);
    }
    assert_eq!(rig.cloud.writes().len(), 0);

    rig.lab.patch_spec("suspended", json!({ "suspend": false }));
    rig.lab.await_reason("suspended", Applied);
    assert_one_group(&rig, "realm");
}

#[test]
fn files_with_no_table_still_get_their_group() {
    let rig = Rig::new(External, "");
    rig.add("t", &file(""), named("realm"));
    rig.lab.await_reason("t", Applied);
    assert_one_group(&rig, "realm");
}

#[test]
fn a_group_that_was_deleted_with_its_tables_comes_back_only_once_that_is_approved() {
    let rig = Rig::applied(External, "", named("realm"));
    rig.cloud.erase_table(NEW, "player");
    rig.cloud.delete_group(NEW);
    rig.resync();
    let held = rig.lab.await_reason("t", Drifted);
    rig.operator.await_reconciles(2);
    assert_eq!(new_groups(&rig), []);

    rig.approve(&held);
    rig.lab.await_reason("t", Applied);
    assert_one_group(&rig, "realm");
}

#[test]
fn a_lost_call_or_a_crash_makes_one_group() {
    for fate in [Fate::LoseReply, Fate::LoseRequest, Fate::ServeThenFail("InternalError"), Fate::Hang] {
        let mut rig = Rig::new(External, IMPATIENT);
        let mut once = Some(fate.clone());
        rig.cloud.intercept(move |call| once.take_if(|_| call.action == CREATE).unwrap_or(Fate::Serve));
        rig.add("t", &version(1), named("realm"));
        if fate == Fate::Hang {
            until("the group", || !new_groups(&rig).is_empty());
            rig.restart();
        }
        rig.lab.await_reason("t", Applied);
        assert_one_group(&rig, "realm");
        assert_eq!(rig.count(CREATE), if fate == Fate::LoseRequest { 2 } else { 1 }, "{fate:?}");
    }
}

#[test]
fn a_resource_that_is_deleted_on_its_way_to_a_group_goes_without_one() {
    let mut rig = Rig::new(External, IMPATIENT);
    let slow = Fate::Delay(std::time::Duration::from_secs(600));
    rig.cloud.intercept(move |call| if call.action == CREATE { slow.clone() } else { Fate::Serve });
    rig.add("t", &version(1), named("realm"));
    until("the call", || rig.count(CREATE) > 0);
    rig.operator.process.signal(Signal::Kill).unwrap();
    rig.lab.delete(Tcaplus, "t");
    rig.cloud.stop_intercepting();
    rig.restart();
    rig.lab.await_gone(Tcaplus, "t");
    assert_eq!(new_groups(&rig), []);
}

#[test]
fn the_loser_of_a_race_uses_the_group_only_if_it_has_its_name() {
    for (winner, reason, tables) in [("realm", Applied, 1), ("rival", CloudRejected, 0)] {
        let rig = Rig::new(External, "");
        let console = rig.cloud.handle();
        rig.cloud.intercept(move |call| {
            if call.action == CREATE {
                console.set_group(NEW, winner);
            }
            Fate::Serve
        });
        rig.add("t", &version(1), named("realm"));
        rig.lab.await_reason("t", reason);
        assert_one_group(&rig, winner);
        assert_eq!((rig.count(CREATE), rig.cloud.tables(NEW).len()), (1, tables));
    }
}

#[test]
fn many_resources_of_one_new_group_make_it_once() {
    let rig = Rig::new(External, "");
    rig.cloud.set_latency(std::time::Duration::from_millis(100));
    let names = ["a", "b", "c", "d", "e"];
    names.iter().for_each(|name| rig.add(name, &file(table(name, "")), named("realm")));
    names.iter().for_each(|name| drop(rig.lab.await_reason(name, Applied)));
    assert_one_group(&rig, "realm");
    assert_eq!(rig.cloud.tables(NEW).len(), names.len());
}

#[test]
fn a_group_under_another_name_is_named_and_no_table_changes() {
    let rig = Rig::applied(External, "", named("realm"));
    let writes = rig.cloud.writes().len();
    rig.cloud.set_group(NEW, "payments\u{202e}");
    let refused = rig.lab.submit("t", &version(2), CloudRejected);
    assert_has!(ready(&refused).1, NEW, "\"realm\"", "payments\\u{202e}", "tableGroupName");
    rig.lab.delete(Tcaplus, "t");
    rig.lab.await_status("t", |status| ready(status).1.contains("Deletion waits"));
    assert_eq!(rig.cloud.writes().len(), writes);

    rig.lab.patch_spec("t", json!({ "target": { "tableGroupName": null } }));
    rig.lab.await_gone(Tcaplus, "t");
    assert_eq!(rig.cloud.recycled(NEW).len(), 1);
}

#[test]
fn what_keeps_a_group_from_being_made_is_named_in_a_steady_status() {
    let rig = Rig::new(External, "");
    for (name, settings, why) in [
        ("empty", json!({ "tableGroupName": "realm" }), "named \"group_1\""),
        ("taken", named("group_7"), "group \"7\""),
        ("hyphen", named("realm-1"), "InvalidTableGroupName"),
        ("cluster", json!({ "tableGroupName": "realm", "clusterId": "404" }), "cluster does not exist"),
    ] {
        rig.add(name, &version(1), settings);
        assert_has!(ready(&rig.lab.await_reason(name, CloudRejected)).1, why);
    }
    let conditions = || ["empty", "taken", "hyphen", "cluster"].map(|name| rig.lab.status(name).conditions);
    let settled = conditions();
    rig.operator.await_reconciles(4);
    assert_eq!((conditions(), new_groups(&rig), rig.cloud.all_tables().len()), (settled, vec![], 0));

    for name in ["", "two words", "a\nb", &"区".repeat(33)] {
        let spec = json!({ "configMapRef": { "name": "p" }, "target": spec(named(name))["target"] });
        let (code, message) = rig.lab.try_create(Tcaplus, "t", json!({ "spec": spec })).unwrap_err();
        assert_eq!(code, 422);
        assert_has!(message, "tableGroupName");
    }
    rig.add("t", &version(1), named(&"区".repeat(32)));
    rig.lab.await_reason("t", Applied);
}
