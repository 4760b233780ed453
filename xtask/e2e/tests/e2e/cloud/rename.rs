//! `spec.target.adoptFrom`.

use super::*;

fn adopting(lab: &Lab, name: &str) -> Value {
    json!({ "deletionPolicy": "Recycle", "adoptFrom": format!("{}/{name}", lab.namespace) })
}

fn memo(rig: &Rig) -> String {
    rig.cloud.table(GROUP, "player").unwrap().memo
}

#[test]
fn a_resource_in_another_namespace_takes_the_tables_of_one_that_runs() {
    let rig = Rig::applied(External, "", recycle());
    let other = Lab::shared();
    other.add_credentials();
    let _operator = other.start(Owned, &format!("--tencent-endpoint {}", rig.cloud.endpoint()));
    other.add(Owned, "moved", &version(2), spec(adopting(&rig.lab, "t")));
    other.await_reason("moved", Applied);
    assert_eq!(
        (memo(&rig), rig.fields("player").len()),
        (format!("[k8s-owner={}/moved]", other.namespace), 3)
    );

    rig.resync();
    rig.lab.await_reason("t", TableConflict);
    rig.delete_and_wait();
    assert_eq!((rig.live(), rig.count("DeleteTables")), (vec!["player".to_owned()], 0));
}

#[test]
fn a_prune_leaves_the_tables_to_an_heir_that_has_yet_to_take_them() {
    let rig = Rig::applied(External, "", recycle());
    rig.add("new", &version(0), adopting(&rig.lab, "t"));
    rig.lab.await_reason("new", ApprovalRequired);
    rig.delete_and_wait();
    rig.lab.submit("new", &version(1), Applied);
    assert_eq!((rig.count("DeleteTables"), rig.count("CreateTables")), (0, 1));
    assert!(memo(&rig).ends_with("/new]"));
}

#[test]
fn an_operator_with_a_role_in_each_namespace_sees_an_heir_in_any_of_them() {
    let (other, gone) = (Lab::shared(), Lab::shared());
    let rig = Rig::applied(External, &format!("-n {},{}", other.namespace, gone.namespace), recycle());
    other.add_credentials();
    other.add(External, "moved", &version(0), spec(adopting(&rig.lab, "t")));
    other.await_reason("moved", ApprovalRequired);

    let allowed = [&rig.lab, &other].map(|lab| Tcaplus.collection(&lab.namespace));
    let is_forbidden = move |seen: &Seen| seen.query.contains("adoptFrom") && !allowed.contains(&seen.path);
    rig.operator.proxy.inject(is_forbidden, Fault::Status(403), usize::MAX);
    rig.delete_and_wait();
    assert_eq!((rig.live(), rig.count("DeleteTables")), (vec!["player".to_owned()], 0));
}

#[test]
fn tables_that_the_prune_has_binned_or_is_binning_come_back() {
    for (is_done, hides_memos) in [(true, false), (true, true), (false, true)] {
        let rig = Rig::applied(External, "", recycle());
        rig.cloud.set_bin_hides_memos(hides_memos);
        let id = rig.cloud.table(GROUP, "player").unwrap().id;
        if is_done {
            rig.delete_and_wait();
        } else {
            rig.cloud.hold_tasks();
            rig.lab.delete(Tcaplus, "t");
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
fn a_table_that_the_new_files_lack_is_a_removal() {
    let rig = Rig::applied(External, "", recycle());
    rig.lab.submit("t", &two_tables(1, 1), Applied);
    rig.add("new", &version(1), adopting(&rig.lab, "t"));
    let held = rig.lab.await_reason("new", ApprovalRequired);
    assert!(ready(&held).1.contains("Unset it, or declare: guild."), "{held:?}");
    assert!(memo(&rig).ends_with("/t]"));
}

#[test]
fn two_resources_that_adopt_from_each_other_do_not_take_a_table_back_and_forth() {
    let mut rig = Rig::new(External, "");
    rig.add("t", &version(1), adopting(&rig.lab, "new"));
    rig.lab.await_reason("t", Applied);
    rig.add("new", &version(1), adopting(&rig.lab, "t"));
    rig.lab.await_reason("new", Applied);
    rig.resync();
    rig.lab.await_reason("t", TableConflict);
    rig.restart();
    rig.operator.settle();
    assert_eq!(rig.count("ModifyTableMemos"), 1);

    // As the message says.
    rig.lab.patch_spec("t", json!({ "target": { "adoptFrom": null } }));
    rig.lab.await_status("t", |status| !status.tables[0].yielded);
    rig.lab.patch_spec("t", json!({ "target": adopting(&rig.lab, "new") }));
    rig.lab.await_reason("t", Applied);
    assert!(memo(&rig).ends_with("/t]"));
}

#[test]
fn naming_itself_is_said_and_does_not_keep_it_from_recycling() {
    let rig = Rig::new(External, "");
    rig.add("t", &version(1), adopting(&rig.lab, "t"));
    assert!(ready(&rig.lab.await_reason("t", Applied)).1.contains("names this resource itself"));
    rig.delete_and_wait();
    assert_eq!(rig.cloud.recycled(GROUP).len(), 1);
}
