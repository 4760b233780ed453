use tcaplus_simulator::Fate;

use super::*;

for_both!(a_recycled_table_is_deleted_once_and_comes_back_with_its_resource);

#[test]
fn by_default_no_deletion_in_the_cluster_reaches_a_table() {
    let (bed, cloud) = (Bed::start(&["tencent-cloud"]), Simulator::start());
    cloud.create_tables(GROUP, &file(table("unrelated", ""))["game.proto"], "");
    let labs = [Lab::on(bed.clone()), Lab::on(bed.clone())];
    let operators = Variant::BOTH
        .map(|variant| labs[0].spawn(variant, &format!("--tencent-endpoint {}", cloud.endpoint())).ready());
    for (n, lab) in labs.iter().enumerate() {
        lab.add_credentials();
        for variant in Variant::BOTH {
            lab.add(
                variant,
                variant.folder(),
                &file(table(&format!("{}{n}", variant.folder()), "")),
                spec(json!({})),
            );
            lab.await_reason(variant.folder(), Applied);
        }
    }
    let writes = cloud.writes().len();

    labs[1].kubectl(&format!("delete namespace {}", labs[1].namespace));
    labs[0].kubectl("delete crd tcaplus.example.blazehu.com");
    tcaplus_testkit::stdout_of(&mut bed.kubectl("apply -k deploy/crd")).unwrap();
    labs[0].kubectl("wait --for=condition=Established crd/tcaplus.example.blazehu.com");
    for operator in &operators {
        operator.stop();
        operator.twin().ready().settle();
    }
    assert_eq!((cloud.writes().len(), cloud.tables(GROUP).len()), (writes, 5));
}

fn a_recycled_table_is_deleted_once_and_comes_back_with_its_resource(variant: Variant) {
    let rig = Rig::applied(variant, "", recycle());
    let id = rig.cloud.table(GROUP, "player").unwrap().id;
    rig.cloud.create_tables(GROUP, &file(table("unrelated", ""))["game.proto"], "");
    rig.retire_and_wait();
    assert_eq!((rig.live(), rig.cloud.recycled(GROUP).len()), (vec!["unrelated".into()], 1));

    rig.add("t", &version(2), recycle());
    rig.lab.await_reason("t", Applied);
    assert_eq!((rig.cloud.table(GROUP, "player").unwrap().id, rig.fields("player").len()), (id, 3));
    assert_eq!(rig.cloud.counts(GROUP, "player").deletes.received, 1);
}

#[test]
fn an_approved_removal_follows_the_policy_and_a_revert_takes_the_table_back() {
    for (settings, left) in [(json!({}), vec!["guild", "player"]), (recycle(), vec!["player"])] {
        let rig = Rig::applied(External, "", settings);
        let before = rig.lab.submit("t", &two_tables(1, 1), Applied);
        rig.approve(&rig.lab.submit("t", &version(1), ApprovalRequired));
        assert_eq!(states(&rig.lab.await_reason("t", Applied)), [("player", TableState::Live)]);
        assert_eq!(rig.live(), left);

        rig.lab.patch_spec("t", json!({ "approvedPlan": null }));
        rig.lab.await_reason("t", Applied);
        assert_eq!(rig.lab.submit("t", &two_tables(1, 1), Applied).tables, before.tables);
        assert_has!(rig.cloud.table(GROUP, "guild").unwrap().memo, "k8s-owner");
    }
}

#[test]
fn an_unconfirmed_delete_is_never_sent_again_and_says_how_to_go_on() {
    for by_hand in [true, false] {
        let mut rig = Rig::applied(External, IMPATIENT, recycle());
        rig.cloud
            .intercept(|call| if call.action == "DeleteTables" { Fate::LoseRequest } else { Fate::Serve });
        rig.lab.retire("t");
        assert_has!(
            ready(&rig.lab.await_reason("t", CloudRejected)).1,
            "player",
            "never sent twice",
            "Retain"
        );
        rig.cloud.stop_intercepting();
        rig.restart();
        rig.operator.await_reconciles(2);

        if by_hand {
            rig.cloud.recycle_table(GROUP, "player");
        } else {
            rig.lab.patch_spec("t", json!({ "target": { "deletionPolicy": "Retain" } }));
        }
        rig.lab.await_gone(Tcaplus, "t");
        assert_eq!(rig.count("DeleteTables"), 1);
        assert_eq!(rig.live().is_empty(), by_hand);
    }
}

#[test]
fn a_delete_that_is_slow_to_arrive_is_not_overtaken_by_a_second() {
    let rig = Rig::applied(External, "--tencent-timeout 1s --tencent-request-lifetime 2s", recycle());
    let slow = std::time::Duration::from_secs(6);
    rig.cloud
        .intercept(move |call| if call.action == "DeleteTables" { Fate::Delay(slow) } else { Fate::Serve });
    rig.lab.retire("t");
    rig.lab.await_gone(Tcaplus, "t");
    assert_eq!(rig.count("DeleteTables"), 1);
    assert_eq!(rig.cloud.recycled(GROUP).len(), 1);
}

#[test]
fn a_delete_that_runs_or_awaits_approval_is_awaited_across_restarts() {
    for in_console in [false, true] {
        let mut rig = Rig::applied(External, "", recycle());
        rig.cloud.hold_tasks();
        rig.cloud.set_approval(in_console);
        rig.lab.retire("t");
        until("the delete", || rig.cloud.running_tasks() + rig.cloud.pending_applications().len() == 1);
        rig.operator.stop();
        rig.lab.patch(Tcaplus, "t/status", json!({ "status": { "tables": null } }));
        // The second process goes by what the first has written.
        for _ in 0..2 {
            rig.restart();
            let is_gone = || rig.lab.find(Tcaplus, "t").is_none();
            until("a second look", || rig.operator.causes("t").len() >= 2 || is_gone());
            assert!(!is_gone(), "the resource went before its table");
        }
        assert_has!(ready(&rig.lab.status("t")).1, "Deletion waits", "player");

        rig.cloud.pending_applications().iter().for_each(|id| rig.cloud.approve(id));
        rig.cloud.release_tasks();
        rig.lab.await_gone(Tcaplus, "t");
        assert_eq!((rig.count("DeleteTables"), rig.cloud.recycled(GROUP).len()), (1, 1));
    }
}

#[test]
fn a_resource_whose_only_table_was_never_created_needs_no_credentials_to_go() {
    let rig = Rig::new(External, "");
    rig.add("t", &file("message NoTable { int32 id = 1; }"), recycle());
    rig.lab.await_reason("t", Applied);
    rig.lab.patch_spec("t", json!({ "suspend": true }));
    assert_eq!(states(&rig.lab.submit("t", &version(1), Suspended)), [("player", TableState::Pending)]);
    rig.lab.delete(Secret, "tencent");
    rig.delete_and_wait();
}

#[test]
fn a_namespace_goes_or_says_what_blocks_it() {
    let (retaining, recycling) =
        (Rig::applied(Owned, "", json!({})), Rig::applied(External, "", ephemeral()));
    retaining.cloud.set_outage(true);
    retaining.operator.stop();
    recycling.lab.delete(Secret, "tencent");
    recycling.lab.delete(ConfigMap, "t");
    let delete = |lab: &Lab, wait| {
        lab.kubectl(&format!("delete namespace {} --timeout=120s --wait={wait}", lab.namespace))
    };
    delete(&recycling.lab, false);
    delete(&retaining.lab, true);

    let blocked = recycling.lab.await_status("t", |status| ready(status).1.contains("Deletion waits"));
    assert_has!(ready(&blocked).1, "Secret \"tencent\"", "deletionPolicy to Retain");
    recycling.lab.patch_spec("t", json!({ "target": { "deletionPolicy": "Retain" } }));
    recycling.lab.await_gone(Tcaplus, "t");
    assert_eq!([retaining.live(), recycling.live()], [["player"], ["player"]]);
}

#[test]
fn recycling_needs_no_config_map_and_outlasts_an_outage() {
    let rig = Rig::applied(External, "", recycle());
    rig.lab.delete(ConfigMap, "t");
    rig.cloud.set_outage(true);
    rig.lab.retire("t");
    assert_has!(ready(&rig.lab.await_reason("t", CloudUnavailable)).1, "Deletion waits");
    rig.cloud.set_outage(false);
    rig.lab.await_gone(Tcaplus, "t");
    assert_eq!(rig.cloud.recycled(GROUP).len(), 1);
}

#[test]
fn orphaning_keeps_the_tables_whatever_the_policy() {
    let rig = Rig::applied(Owned, "", ephemeral());
    rig.lab.kubectl("delete tcaplus t --cascade=orphan --timeout=120s");
    assert_eq!(rig.live(), ["player"]);
}

#[test]
fn a_suspended_resource_recycles_nothing_and_one_that_never_worked_can_be_deleted() {
    let rig = Rig::applied(External, "", recycle());
    rig.lab.patch_spec("t", json!({ "suspend": true }));
    rig.lab.retire("t");
    assert_has!(ready(&rig.lab.await_reason("t", Suspended)).1, "Deletion waits");
    assert_eq!(rig.live(), ["player"]);

    rig.add(
        "typo",
        &version(1),
        json!({ "deletionPolicy": "Recycle", "credentialsSecretRef": { "name": "typo" } }),
    );
    rig.lab.await_reason("typo", CloudRejected);
    rig.lab.delete(Tcaplus, "typo");
    rig.lab.await_gone(Tcaplus, "typo");
}

#[test]
fn after_a_revert_a_delete_that_never_arrived_needs_a_new_approval() {
    let rig = Rig::applied(External, IMPATIENT, recycle());
    rig.lab.submit("t", &two_tables(1, 1), Applied);
    rig.cloud.intercept(|call| if call.action == "DeleteTables" { Fate::LoseRequest } else { Fate::Serve });
    rig.approve(&rig.lab.submit("t", &version(1), ApprovalRequired));
    rig.lab.await_reason("t", CloudRejected);

    rig.lab.submit("t", &two_tables(1, 1), Applied);
    rig.lab.submit("t", &version(1), ApprovalRequired);
    assert_eq!(rig.count("DeleteTables"), 1);
}

#[test]
fn deleting_a_resource_that_was_held_from_the_start_recycles_nothing() {
    let rig = Rig::applied(External, "", json!({}));
    rig.lab.delete(Tcaplus, "t");
    rig.add("t", &file(table("guild", "")), ephemeral());
    rig.lab.await_reason("t", ApprovalRequired);
    rig.lab.delete(Tcaplus, "t");
    rig.lab.await_gone(Tcaplus, "t");
    assert_eq!(rig.live(), ["player"]);
}

#[test]
fn a_key_that_may_not_delete_blocks_the_deletion_with_one_steady_condition() {
    let rig = Rig::applied(External, "", recycle());
    let refusal = Fate::Fail("AuthFailure.UnauthorizedOperation");
    rig.cloud
        .intercept(move |call| if call.action == "DeleteTables" { refusal.clone() } else { Fate::Serve });
    rig.lab.retire("t");
    let refused = rig.lab.await_reason("t", CloudRejected);
    rig.operator.await_reconciles(3);
    assert_eq!(rig.lab.status("t").conditions, refused.conditions);

    rig.cloud.stop_intercepting();
    rig.lab.await_gone(Tcaplus, "t");
    assert_eq!(rig.cloud.recycled(GROUP).len(), 1);
}
