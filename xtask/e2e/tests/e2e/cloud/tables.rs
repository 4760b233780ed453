use super::*;

for_both!(
    tables_are_created_and_only_changed_ones_altered,
    a_destructive_edit_reaches_no_table,
    an_edit_during_downtime_is_one_alter,
    ready_waits_for_the_task,
);

fn tables_are_created_and_only_changed_ones_altered(variant: Variant) {
    let rig = Rig::new(variant, "");
    rig.cloud.set_page_size(Some(1));
    rig.cloud.set_null_members(variant == Owned);
    rig.cloud.set_blank_errors(variant == External);
    let files = |item: &str| {
        let mail = table(
            "mail",
            "Item gift = 2; option (tcaplusservice.tcaplus_customattr) = \"TableType=LIST;ListNum=100\";",
        );
        let mut files = file(format!("import \"common/item.proto\";\n{mail}{}", table("player", "")));
        files.insert(
            "item.proto".into(),
            format!("syntax = \"proto3\"; message Item {{ uint32 kind = 1; {item} }}"),
        );
        files
    };
    rig.add("t", &files(""), json!({}));
    let status = rig.lab.await_reason("t", Applied);
    assert_eq!(states(&status), [("mail", TableState::Live), ("player", TableState::Live)]);
    let mail = rig.cloud.table(GROUP, "mail").unwrap();
    assert_eq!((mail.table_type.as_str(), Some(mail.id)), ("LIST", status.tables[0].id.clone()));
    assert_eq!(rig.cloud.writes().iter().filter(|call| call.action == "CreateTables").count(), 1);

    for item in ["uint32 count = 2;", "uint32 count = 2; bool bound = 3;"] {
        rig.lab.submit("t", &files(item), Applied);
    }
    let alters = |table| rig.cloud.counts(GROUP, table).alters.received;
    assert_eq!((alters("mail"), alters("player")), (2, 0));
    rig.assert_no_leftover_files();
    rig.lab.submit("t", &files("string count = 2;"), IncompatibleChange);
}

fn a_destructive_edit_reaches_no_table(variant: Variant) {
    let rig = Rig::applied(variant, "", json!({}));
    let writes = rig.cloud.writes().len();
    // Each comes with a harmless new table, which is held too.
    let with_guild = |player: String| file(table("guild", "") + &player);
    for (files, reason) in [
        (with_guild(table("player", "")), ApprovalRequired),
        (with_guild(table("player", "string f2 = 2;")), IncompatibleChange),
        (with_guild(table("player", &fields(1)).replace("\"id\"", "\"f2\"")), IncompatibleChange),
        (with_guild(String::new()), ApprovalRequired),
        (file("broken"), InvalidSchema),
        (proto::Files::new(), InvalidSchema),
    ] {
        assert_eq!(states(&rig.lab.submit("t", &files, reason)), [("player", TableState::Live)]);
        rig.lab.submit("t", &version(1), Applied);
    }
    assert_eq!(rig.cloud.writes().len(), writes);

    rig.approve(&rig.lab.submit("t", &version(0), ApprovalRequired));
    rig.lab.await_verdict("t", &version(0), Applied);
    assert_eq!(rig.fields("player"), ["id"]);
    rig.lab.submit("t", &file(table("player", "string reused = 2;")), IncompatibleChange);
}

fn an_edit_during_downtime_is_one_alter(variant: Variant) {
    let mut rig = Rig::applied(variant, "", json!({}));
    rig.operator.settle();
    rig.operator.stop();
    rig.lab.edit("t", &version(2));
    rig.restart();
    rig.lab.await_verdict("t", &version(2), Applied);

    let writes = rig.cloud.writes().len();
    rig.restart();
    rig.operator.settle();
    assert_eq!((rig.cloud.writes().len(), rig.operator.writes()), (writes, vec![]));
    assert_eq!(rig.cloud.counts(GROUP, "player").alters.received, 1);
}

fn ready_waits_for_the_task(variant: Variant) {
    let mut rig = Rig::applied(variant, "--concurrency 1", json!({}));
    rig.cloud.hold_tasks();
    rig.lab.edit("t", &version(2));
    let waiting = rig.lab.await_status("t", |status| {
        status.tables[0].operation.as_ref().is_some_and(|open| open.task.is_some())
    });
    assert_eq!((ready(&waiting).0, states(&waiting)), ("Applying", vec![("player", TableState::Altering)]));
    assert_eq!(waiting.applied_digest, Some(digest(&version(1))));

    // The task is followed across a restart, and holds no worker: the only one serves another resource.
    rig.restart();
    rig.add("other", &file(""), json!({}));
    rig.lab.await_reason("other", Applied);
    assert!(!rig.lab.try_kubectl("wait tcaplus/t --for=condition=Ready --timeout=0", "").status.success());

    rig.cloud.release_tasks();
    rig.lab.kubectl("wait tcaplus/t --for=condition=Ready --timeout=120s");
    assert_eq!(rig.fields("player"), ["id", "f2", "f3"]);
    assert_eq!(rig.cloud.counts(GROUP, "player").alters.received, 1);
}

#[test]
fn capacity_is_applied_in_place_and_an_unset_figure_is_left_alone() {
    let rig = Rig::new(External, "");
    rig.add(
        "t",
        &two_tables(1, 1),
        json!({ "capacity": { "readCu": 200, "tables": { "player": { "volumeGb": 5 } } } }),
    );
    let created = rig.lab.await_reason("t", Applied);
    let figures = || {
        Vec::from_iter(
            rig.cloud
                .tables(GROUP)
                .iter()
                .map(|table| (table.capacity.volume_gb, table.capacity.read_cu, table.capacity.write_cu)),
        )
    };
    assert_eq!(figures(), [(1, 200, 26), (5, 200, 26)]);

    let tables = json!({ "player": { "volumeGb": null, "writeCu": 50 }, "plaeyr": { "volumeGb": 9 } });
    rig.lab.patch_spec("t", json!({ "target": { "capacity": { "readCu": null, "tables": tables } } }));
    let resized = rig.lab.await_reason("t", Applied);
    assert_eq!(figures(), [(1, 200, 26), (5, 200, 50)]);
    assert_has!(ready(&resized).1, "plaeyr");
    assert_eq!((resized.tables, rig.cloud.counts(GROUP, "guild").resizes.received), (created.tables, 0));
}

#[test]
fn a_target_can_be_added_later_and_until_then_nothing_is_called() {
    let rig = Rig::new(Owned, "");
    rig.lab.add(Owned, "t", &version(1), json!({}));
    rig.lab.await_reason("t", Accepted);
    assert!(rig.cloud.calls().is_empty());

    rig.cloud.hold_tasks();
    rig.lab.patch_spec("t", spec(json!({})));
    assert_eq!(rig.lab.await_reason("t", Applying).applied_digest, None);
    rig.cloud.release_tasks();
    rig.lab.await_reason("t", Applied);
    assert_eq!(rig.fields("player"), ["id", "f2"]);
    assert!(rig.lab.get(Tcaplus, "t")["metadata"]["finalizers"].is_null());
}

#[test]
fn an_approved_plan_that_half_fails_needs_no_second_approval() {
    let rig = Rig::applied(External, "", json!({}));
    rig.lab.submit("t", &two_tables(1, 1), Applied);
    rig.cloud.fail_next_task(GROUP, "player");
    rig.approve(&rig.lab.submit("t", &two_tables(0, 0), ApprovalRequired));

    assert_eq!(rig.lab.await_reason("t", Applied).plan, None);
    assert_eq!([rig.fields("guild"), rig.fields("player")], [["id"], ["id"]]);
    assert_eq!(rig.cloud.counts(GROUP, "player").alters.received, 2);
}

#[test]
fn a_reconcile_on_a_stale_resource_sends_nothing() {
    let rig = Rig::applied(External, "", json!({}));
    rig.operator.settle();
    let (writes, intent) =
        (rig.cloud.writes().len(), rig.operator.proxy.inject(is_status_write, Fault::Hold, 1));
    rig.lab.edit("t", &version(2));
    until("the intent to be recorded", || intent.hits() == 1);
    rig.lab.patch_spec("t", json!({ "suspend": true }));
    intent.release();
    rig.lab.await_reason("t", Suspended);
    assert_eq!(rig.cloud.writes().len(), writes);
}

#[test]
fn the_sample_with_a_target_applies() {
    let rig = Rig::new(Owned, "");
    let mut sample: Value =
        serde_json::from_str(&rig.lab.kubectl("create -f samples/target.yaml --dry-run=server -o json"))
            .unwrap();
    sample["spec"]["target"].as_object_mut().unwrap().extend(target(GROUP).as_object().unwrap().clone());
    rig.lab.create(Tcaplus, "t", json!({ "spec": sample["spec"] }));
    assert_eq!(rig.lab.await_reason("t", Applied).tables.len(), rig.live().len());
    assert!(!rig.live().is_empty());
}
