//! What the guard must remember lives with the tables.

use std::time::Duration;

use super::*;
use crate::upgrade::fixture::Fixture;

/// Takes the number that `guild` had.
fn gold_and_other() -> proto::Files {
    hero("int64 gold = 3; int32 other = 4;")
}

/// With `guild` removed from `t`, and the id that approved it.
fn without_guild() -> (Rig, String) {
    let rig = Rig::with(&gold_and_guild(), spec(recycle()));
    let used = rig.lose("t", &gold());
    (rig, used)
}

/// The resource knows what the number of `guild` held, and that the id of its removal is spent.
#[track_caller]
fn assert_remembers(rig: &Rig, name: &str, used: &str) {
    rig.lab.submit(name, &gold_and_other(), IncompatibleChange);
    assert_eq!(rig.hero(GROUP), "gold");
    rig.lab.patch_spec(name, json!({ "approvedPlan": null }));
    rig.lab.submit(name, &gold_and_guild(), Applied);
    assert_ne!(plan_id(&rig.lab.submit(name, &gold(), ApprovalRequired)), used);
}

fn patch_status(lab: &Lab, name: &str, status: Value) {
    lab.patch(Tcaplus, &format!("{name}/status"), json!({ "status": status }));
}

#[test]
fn a_removed_number_is_remembered_after_a_restore() {
    let (mut rig, used) = without_guild();
    rig.restore(|rig| rig.lab.edit("t", &gold_and_other()));
    assert_remembers(&rig, "t", &used);
}

#[test]
fn a_removed_number_is_remembered_after_a_rename() {
    let (rig, used) = without_guild();
    rig.prune("t");
    rig.open("u", &gold(), rig.heir_of("t"));
    assert_remembers(&rig, "u", &used);
}

#[test]
fn a_removed_number_is_remembered_when_its_table_returns() {
    // From the bin, and from having been released.
    for policy in ["Recycle", "Retain"] {
        let (rig, used) = without_guild();
        rig.lab.patch_spec("t", json!({ "target": { "deletionPolicy": policy } }));
        rig.lose("t", &file(table("mail", "")));
        rig.lab.submit("t", &file(table("hero", GOLD) + &table("mail", "")), Applied);
        rig.lose("t", &gold());
        assert_remembers(&rig, "t", &used);
    }
}

#[test]
fn a_second_cluster_with_the_same_names_continues_the_first() {
    let (Rig { lab, cloud, operator, variant }, used) = without_guild();
    operator.stop();
    let lab = Lab::named(Bed::start(&["tencent-cloud"]), &lab.namespace);
    lab.add_credentials();
    let operator = lab.start(variant, &format!("--tencent-endpoint {}", cloud.endpoint()));
    let rig = Rig { lab, cloud, operator, variant };
    rig.open("t", &gold(), spec(recycle()));
    assert_remembers(&rig, "t", &used);
    assert_eq!(rig.count("CreateTables"), 1);
}

#[test]
fn a_number_that_gets_another_name_is_held() {
    let ranks =
        |values: &str| file(table("hero", "Rank rank = 2;") + &format!("enum Rank {{ NONE = 0; {values} }}"));
    let cases =
        [[gold(), hero(""), hero("int64 gems = 3;")], [ranks("BANNED = 1;"), ranks(""), ranks("ADMIN = 1;")]];
    let (rig, mut groups) = (Rig::new(External, ""), 1..);
    for [first, without, last] in &cases {
        for (policy, _) in POLICIES {
            let name = &groups.next().unwrap().to_string();
            rig.open(name, first, realm(name, policy));
            rig.lose(name, without);
            let alters = rig.count("ModifyTables");
            assert_eq!(held_rules(&rig.lab.submit(name, last, ApprovalRequired)), ["number-repurposed"]);
            assert_eq!(rig.count("ModifyTables"), alters);
        }
    }

    // While the old name is still in the table, in force or kept, no approval helps.
    rig.open("t", &gold(), realm("10", "Keep"));
    for before in [gold(), hero("")] {
        rig.lab.submit("t", &before, Applied);
        rig.lab.submit("t", &hero("int64 gems = 3;"), IncompatibleChange);
        assert_eq!(rig.hero("10"), "gold");
    }
}

#[test]
fn a_table_that_was_erased_by_hand_is_missed_after_a_restore() {
    for erased in [&["mail"][..], &["hero", "mail"]] {
        let mut rig = Rig::with(&hero_and_mail(), spec(json!({})));
        rig.restore(|rig| erased.iter().for_each(|table| rig.cloud.erase_table(GROUP, table)));
        let drifted = rig.lab.await_reason("t", Drifted);
        assert_eq!((held_rules(&drifted), rig.count("CreateTables")), (vec!["table-lost"; erased.len()], 1));
        rig.approve(&drifted);
        rig.lab.await_reason("t", Applied);
        assert_eq!(rig.live(), ["hero", "mail"]);
    }
}

#[test]
fn a_table_that_was_erased_by_hand_is_missed_after_a_rename() {
    let rig = Rig::with(&hero_and_mail(), spec(json!({})));
    rig.prune("t");
    rig.cloud.erase_table(GROUP, "mail");
    rig.lab.add(External, "u", &hero_and_mail(), rig.heir_of("t"));
    assert_eq!(held_rules(&rig.lab.await_reason("u", Drifted)), ["table-lost"]);
    assert_eq!(rig.live(), ["hero"]);
}

#[test]
fn with_neither_status_nor_a_copy_the_tables_are_held_until_that_is_approved() {
    let (mut rig, _) = without_guild();
    rig.restore(|rig| {
        let copies = rig.cloud.files().into_iter().filter(is_record_copy);
        copies.for_each(|copy| rig.cloud.delete_file(copy.id));
        rig.lab.edit("t", &gold_and_gems());
    });
    let held = rig.lab.await_reason("t", Drifted);
    assert_has!(ready(&held).1, "[record-lost]", plan_id(&held));
    assert_eq!(rig.hero(GROUP), "gold");
    rig.approve(&held);
    rig.lab.await_reason("t", Applied);
    assert_eq!(rig.hero(GROUP), "gems gold");
}

#[test]
fn a_record_that_cannot_be_read_holds_every_change_and_says_why() {
    for (record, cause) in [("v3;oops", "is damaged"), ("v4;;;;{}", "was written by a newer release")] {
        let (rig, used) = without_guild();
        rig.operator.settle();
        patch_status(&rig.lab, "t", json!({ "record": record }));
        rig.resync();
        rig.lab.edit("t", &gold_and_gems());
        let held = rig.lab.await_reason("t", IncompatibleChange);
        assert_has!(ready(&held).1, format!("status.record {cause}"));
        rig.operator.settle();
        assert_eq!((&*rig.lab.status("t").record.unwrap(), &*rig.hero(GROUP)), (record, "gold"));

        // Removing all of status has the copy read back.
        rig.lab.edit("t", &gold());
        patch_status(&rig.lab, "t", Value::Null);
        rig.resync();
        assert_remembers(&rig, "t", &used);
    }
}

#[test]
fn a_record_that_is_removed_from_status_is_read_from_its_copy_or_else_holds() {
    let (rig, used) = without_guild();
    rig.lab.add(External, "dry", &gold(), json!({}));
    rig.lab.await_reason("dry", Accepted);
    rig.operator.settle();
    ["t", "dry"].iter().for_each(|name| patch_status(&rig.lab, name, json!({ "record": null })));
    assert_remembers(&rig, "t", &used);

    rig.lab.edit("dry", &retyped());
    let held = rig.await_saying("dry", "status.record is missing");
    assert_eq!((ready(&held).0, &held.applied_digest), ("IncompatibleChange", &Some(digest(&gold()))));
}

#[test]
fn an_upgrade_under_the_older_crd_changes_no_table_until_the_new_one_is_applied() {
    const CRD: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/tcaplus.example.blazehu.com";
    const STATUS: &str = "/spec/versions/0/schema/openAPIV3Schema/properties/status";
    let fixture = Fixture::of_every_release("applied-recycle-external").pop().unwrap();
    let (lab, cloud) = fixture.restore(Bed::start(&["tencent-cloud"]), Duration::ZERO);
    let set_schema = |schema: &Value, has_record: bool| {
        lab.bed.admin.must(
            "PATCH",
            CRD,
            Some(&json!([{ "op": "replace", "path": STATUS, "value": schema }])),
        );
        let (probe, path) =
            (json!({ "status": { "record": "?" } }), lab.path(Tcaplus, "t") + "/status?dryRun=All");
        until("the CRD to take effect", || {
            let stored = lab.bed.admin.call("PATCH", &path, Some(&probe));
            stored.is_ok_and(|stored| stored["status"]["record"].is_string() == has_record)
        });
    };
    let current = lab.bed.admin.must("GET", CRD, None).pointer(STATUS).unwrap().clone();
    let any = |name: &String| (name.clone(), json!({ "x-kubernetes-preserve-unknown-fields": true }));
    let known: serde_json::Map<_, _> = fixture.status().as_object().unwrap().keys().map(any).collect();
    // These name fields that the older status lacks.
    let rules = json!([{ "op": "remove", "path": "/spec/versions/0/schema/openAPIV3Schema/x-kubernetes-validations" }]);
    lab.bed.admin.must("PATCH", CRD, Some(&rules));
    set_schema(&json!({ "type": "object", "properties": known }), false);

    lab.add_credentials();
    lab.edit("t", &two_tables(0, 2));
    lab.add(External, "new", &gold(), realm("2", "Hold"));
    let (before, tables) = (lab.get(Tcaplus, "t")["status"].take(), json!(cloud.all_tables()));
    let operator = lab.start(External, &format!("--tencent-endpoint {}", cloud.endpoint()));
    for name in ["t", "new"] {
        let resource = format!("{}/{name}", lab.namespace);
        let advises = |line: &str| line.contains(&resource) && line.contains("CRD");
        until("the advice", || operator.log_text().lines().any(advises));
    }
    operator.stop();
    assert_eq!((lab.get(Tcaplus, "t")["status"].take(), json!(cloud.all_tables())), (before, tables));

    set_schema(&current, true);
    let _operator = operator.twin().ready();
    lab.await_verdict("t", &two_tables(0, 2), Applied);
    lab.await_reason("new", Applied);
    assert_eq!(cloud.table(GROUP, "player").unwrap().fields, ["id", "f2", "f3"]);
}
