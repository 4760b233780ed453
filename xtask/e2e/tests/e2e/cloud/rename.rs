//! `spec.target.adoptFrom`.

use super::*;

fn adopting(lab: &Lab, name: &str) -> Value {
    json!({ "deletionPolicy": "Recycle", "adoptFrom": format!("{}/{name}", lab.namespace) })
}

fn memo(rig: &Rig) -> String {
    rig.cloud.table(GROUP, "player").unwrap().memo
}

#[test]
fn a_resource_takes_the_tables_of_one_that_runs_in_its_namespace() {
    let rig = Rig::applied(External, "", ephemeral());
    rig.add("new", &version(2), adopting(&rig.lab, "t"));
    rig.lab.await_reason("new", Applied);
    assert_eq!(
        (memo(&rig), rig.fields("player").len()),
        (format!("[k8s-owner={}/new]", rig.lab.namespace), 3)
    );

    // It has not looked since, and still takes the table for its own.
    rig.delete_and_wait();
    assert_eq!((rig.live(), rig.count("DeleteTables")), (vec!["player".to_owned()], 0));
}

#[test]
fn a_prune_leaves_the_tables_to_a_resource_that_has_yet_to_take_them() {
    let rig = Rig::applied(External, "", recycle());
    rig.add("new", &version(0), adopting(&rig.lab, "t"));
    rig.lab.await_reason("new", ApprovalRequired);
    rig.delete_and_wait();
    rig.lab.submit("new", &version(1), Applied);
    assert_eq!((rig.count("DeleteTables"), rig.count("CreateTables")), (0, 1));
    assert!(memo(&rig).ends_with("/new]"));
}

#[test]
fn tables_that_the_prune_has_binned_or_is_binning_come_back() {
    for (is_done, hides_memos) in [(true, false), (true, true), (false, true)] {
        let rig = Rig::applied(External, "", recycle());
        rig.cloud.set_bin_hides_memos(hides_memos);
        let id = rig.cloud.table(GROUP, "player").unwrap().id;
        if is_done {
            rig.retire_and_wait();
        } else {
            rig.cloud.hold_tasks();
            rig.lab.retire("t");
            until("the delete", || rig.cloud.running_tasks() == 1);
        }
        rig.add("new", &version(1), adopting(&rig.lab, "t"));
        if !is_done {
            rig.lab.await_reason("new", Applying);
            rig.cloud.release_tasks();
        }
        rig.lab.await_reason("new", Applied);
        rig.lab.await_gone(Tcaplus, "t");
        assert_eq!((rig.cloud.table(GROUP, "player").unwrap().id, rig.count("DeleteTables")), (id, 1));
    }
}

#[test]
fn a_deletion_ends_although_its_table_was_recovered_and_taken_before_the_next_look() {
    let mut rig = Rig::applied(External, "", recycle());
    rig.cloud.hold_tasks();
    rig.lab.retire("t");
    until("the delete", || rig.cloud.running_tasks() == 1);
    rig.operator.stop();
    rig.cloud.release_tasks();
    until("the bin", || rig.cloud.recycled(GROUP).len() == 1);
    rig.cloud.recover_table(GROUP, "player");
    rig.cloud.set_memo(GROUP, "player", &format!("[k8s-owner={}/new]", rig.lab.namespace));
    rig.operator = rig.operator.twin().ready();
    rig.lab.await_gone(Tcaplus, "t");
    assert_eq!((rig.live(), rig.count("DeleteTables")), (vec!["player".to_owned()], 1));
}

#[test]
fn a_table_that_the_new_files_lack_stays_with_its_owner() {
    let rig = Rig::applied(External, "", recycle());
    rig.lab.submit("t", &two_tables(1, 1), Applied);
    rig.add("new", &version(1), adopting(&rig.lab, "t"));
    let others = rig.lab.await_reason("new", Applied).other_tables;
    assert_eq!(json!(others), json!([{ "name": "guild", "owner": format!("{}/t", rig.lab.namespace) }]));
    assert!(memo(&rig).ends_with("/new]"));
}

#[test]
fn two_resources_that_adopt_from_each_other_do_not_take_a_table_back_and_forth() {
    let mut rig = Rig::new(External, "");
    rig.add("t", &version(1), adopting(&rig.lab, "new"));
    rig.lab.await_reason("t", Applied);
    rig.add("new", &version(1), adopting(&rig.lab, "t"));
    assert_has!(ready(&rig.lab.await_reason("new", TableConflict)).1, "clear its adoptFrom");
    rig.restart();
    rig.operator.settle();
    assert_eq!(rig.count("ModifyTableMemos"), 0);

    // As the message says.
    rig.lab.patch_spec("t", json!({ "target": { "adoptFrom": null } }));
    rig.lab.await_reason("new", Applied);
    assert!(memo(&rig).ends_with("/new]"));
}

#[test]
fn naming_itself_is_said_and_does_not_keep_it_from_recycling() {
    let rig = Rig::new(External, "");
    rig.add("t", &version(1), adopting(&rig.lab, "t"));
    assert!(ready(&rig.lab.await_reason("t", Applied)).1.contains("names this resource itself"));
    rig.retire_and_wait();
    assert_eq!(rig.cloud.recycled(GROUP).len(), 1);
}
