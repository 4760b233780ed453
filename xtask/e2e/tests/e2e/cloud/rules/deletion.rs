//! Deleting a resource is a loss like any other.

use super::*;

fn adopting_ephemeral() -> Value {
    spec(json!({ "deletionPolicy": "Ephemeral", "adopt": true }))
}

/// The note of the warning that `t` has left tables behind. The log has it too.
fn await_retained(rig: &Rig) -> String {
    let event = eventually("the event", || {
        rig.lab.list(Event).into_iter().find(|it| it["reason"] == "TablesRetained").ok_or("none".into())
    });
    assert_eq!([&event["type"], &event["regarding"]["name"]], ["Warning", "t"]);
    let note = event["note"].as_str().unwrap();
    let is_logged = |line: &str| line.contains("deleted, and tables stay live") && line.contains(note);
    until("the log line", || rig.operator.log_text().lines().any(is_logged));
    note.into()
}

#[test]
fn an_approved_deletion_bins_the_tables_and_its_id_does_not_do_so_again() {
    let rig = Rig::with(&hero_and_mail(), spec(recycle()));
    let mut replayed = spec(recycle());
    replayed["approvedPlan"] = rig.retire("t").into();
    rig.assert_tables(&[], &["hero", "mail"]);

    rig.open("t", &hero_and_mail(), replayed);
    rig.prune("t");
    rig.assert_tables(&["hero", "mail"], &[]);
}

#[test]
fn an_unapproved_deletion_needs_no_secret_and_no_call_and_says_what_stays() {
    let rig = Rig::with(&hero_and_mail(), spec(recycle()));
    rig.operator.settle();
    rig.lab.delete(Secret, "tencent");
    let calls = rig.cloud.call_count();
    rig.prune("t");
    assert_has!(await_retained(&rig), "not approved", "hero", "mail");
    assert_eq!(rig.cloud.call_count(), calls);
    rig.assert_tables(&["hero", "mail"], &[]);
    rig.assert_owner("hero", "t");
}

#[test]
fn a_release_spends_the_approval_of_a_deletion_that_did_not_come() {
    let rig = Rig::with(&gold(), spec(recycle()));
    rig.set_approval("t", &rig.lab.status("t").deletion_plan.unwrap());
    rig.lab.submit("t", &gold_and_guild(), Applied);
    rig.prune("t");
    rig.assert_tables(&["hero"], &[]);
}

#[test]
fn retiring_a_realm_names_the_table_that_it_released_earlier() {
    let rig = Rig::with(&hero_and_mail(), spec(json!({})));
    rig.lose("t", &gold());
    rig.lab.patch_spec("t", json!({ "target": recycle() }));
    let others = rig.lab.await_reason("t", Applied).other_tables;
    assert_eq!(Vec::from_iter(others.iter().map(|it| (&*it.name, it.released))), [("mail", true)]);
    rig.retire("t");
    assert_has!(await_retained(&rig), "released earlier", "mail");
    rig.assert_tables(&["mail"], &["hero"]);
}

#[test]
fn a_rename_that_is_pruned_first_leaves_the_tables_live() {
    let rig = Rig::with(&gold(), spec(recycle()));
    rig.prune("t");
    rig.assert_tables(&["hero"], &[]);
    rig.open("u", &gold(), rig.heir_of("t"));
    rig.assert_owner("hero", "u");
    assert_eq!((rig.count("CreateTables"), rig.count("DeleteTables")), (1, 0));
}

#[test]
fn reverting_a_rename_leaves_the_tables_live() {
    for prunes_first in [true, false] {
        let rig = Rig::with(&gold(), spec(recycle()));
        rig.open("u", &gold(), rig.heir_of("t"));
        rig.prune("t");
        if prunes_first {
            rig.prune("u");
        }
        rig.add("t", &gold(), recycle());
        assert_has!(ready(&rig.lab.await_reason("t", TableConflict)).1, rig.qualified("u"), "adoptFrom");
        if !prunes_first {
            rig.prune("u");
        }
        rig.lab.patch_spec("t", rig.heir_of("u"));
        rig.lab.await_reason("t", Applied);
        rig.assert_owner("hero", "t");
        assert_eq!((rig.count("CreateTables"), rig.count("DeleteTables")), (1, 0));
    }
}

#[test]
fn uninstalling_one_operator_with_the_crd_leaves_the_tables_of_the_other() {
    let (lab, cloud) = (Lab::on(Bed::start(&["tencent-cloud"])), Simulator::start());
    lab.add_credentials();
    let operator = lab.start(External, &format!("--tencent-endpoint {}", cloud.endpoint()));
    let rig = Rig { lab, cloud, operator, variant: External };
    rig.open("t", &gold(), spec(recycle()));
    tcaplus_testkit::stdout_of(&mut rig.lab.bed.kubectl("delete -k deploy/owned --wait=false")).unwrap();
    rig.lab.await_gone(Tcaplus, "t");
    rig.assert_tables(&["hero"], &[]);
}

#[test]
fn ephemeral_bins_unasked_what_it_created_and_not_what_it_adopted() {
    let rig = Rig::new(External, "");
    rig.cloud.create_tables(GROUP, &gold()["game.proto"], "");
    rig.open("t", &hero_and_mail(), adopting_ephemeral());
    rig.prune("t");
    rig.assert_tables(&["hero"], &["mail"]);
    assert_has!(await_retained(&rig), "hero");
}

#[test]
fn ephemeral_leaves_what_it_found_after_a_restore_or_took_from_another_resource() {
    let mut rig = Rig::with(&gold(), adopting_ephemeral());
    rig.restore(|rig| rig.lab.edit("t", &hero_and_mail()));
    rig.lab.await_reason("t", Applied);
    rig.prune("t");
    rig.assert_tables(&["hero"], &["mail"]);

    rig.open("u", &gold(), spec(json!({ "deletionPolicy": "Ephemeral", "adoptFrom": rig.qualified("t") })));
    rig.prune("u");
    rig.assert_tables(&["hero"], &["mail"]);
}

#[test]
fn ephemeral_leaves_the_tables_that_a_second_cluster_has_continued() {
    let first = Rig::with(&gold(), spec(ephemeral()));
    let second = Lab::named(Bed::start(&["tencent-cloud"]), &first.lab.namespace);
    second.add_credentials();
    let _operator = second.start(External, &format!("--tencent-endpoint {}", first.cloud.endpoint()));
    second.add(External, "t", &gold(), spec(json!({})));
    second.await_verdict("t", &gold(), Applied);
    first.prune("t");
    first.assert_tables(&["hero"], &[]);
}

#[test]
fn a_table_that_is_still_being_created_goes_under_ephemeral_and_is_named_under_recycle() {
    for is_ephemeral in [true, false] {
        let rig = Rig::new(External, "");
        rig.cloud.hold_tasks();
        rig.add("t", &gold(), if is_ephemeral { ephemeral() } else { recycle() });
        until("the create", || rig.cloud.running_tasks() == 1);
        rig.lab.delete(Tcaplus, "t");
        rig.operator.settle();
        rig.cloud.release_tasks();
        rig.lab.await_gone(Tcaplus, "t");
        if is_ephemeral {
            rig.assert_tables(&[], &["hero"]);
        } else {
            rig.assert_tables(&["hero"], &[]);
            assert_has!(await_retained(&rig), "hero");
        }
    }
}

#[test]
fn an_id_that_stood_while_ephemeral_binned_a_table_is_spent() {
    let rig = Rig::with(&gold(), spec(ephemeral()));
    let stale = rig.lab.status("t").deletion_plan.unwrap();
    rig.lab.submit("t", &hero_and_mail(), Applied);
    rig.set_approval("t", &stale);
    rig.prune("t");
    assert_ne!(rig.open("t", &gold(), spec(recycle())).deletion_plan.unwrap(), stale);
}
