//! While a write may still arrive its table gets no other, and a rebuild risks no more than it must.

use tcaplus_simulator::{Capacity, Fate};

use super::*;

const BY_HAND: Capacity = Capacity { volume_gb: 50, read_cu: 5000, write_cu: 5000 };

/// Keeps the `nth` call of this action from now on its way, until the test delivers it.
fn delay(rig: &Rig, action: &'static str, nth: usize) {
    let mut seen = 0;
    rig.cloud.intercept(move |call| {
        seen += usize::from(call.action == action);
        if call.action == action && seen == nth { Fate::Late } else { Fate::Serve }
    });
}

fn approve_rebuild(rig: &Rig) {
    rig.cloud.set_bin_frees_names(true);
    rig.lab.patch_spec("t", json!({ "rebuild": ["hero"] }));
    rig.approve(&rig.lab.submit("t", &retyped(), ApprovalRequired));
}

#[test]
fn a_slow_delete_is_not_followed_by_one_from_a_resource_that_adopts_the_table() {
    for is_let_go in [false, true] {
        let rig = Rig::with(&gold(), spec(recycle()));
        delay(&rig, "DeleteTables", 1);
        rig.lab.retire("t");
        until("the delete", || rig.cloud.late_calls() == 1);
        if is_let_go {
            rig.lab.patch_spec("t", json!({ "target": { "deletionPolicy": "Retain" } }));
            rig.lab.await_gone(Tcaplus, "t");
        }
        rig.lab.add(External, "u", &gold(), rig.heir_of("t"));
        let waiting = rig.await_saying("u", "may still arrive");
        rig.lab.patch_spec("u", json!({ "approvedPlan": waiting.deletion_plan }));
        rig.lab.delete(Tcaplus, "u");
        rig.operator.settle();
        assert_eq!(rig.count("DeleteTables"), 1);

        rig.cloud.deliver_late_calls();
        ["t", "u"].iter().for_each(|name| rig.lab.await_gone(Tcaplus, name));
        rig.assert_tables(&[], &["hero"]);
        assert_eq!(rig.count("DeleteTables"), 1);
    }
}

#[test]
fn a_slow_alter_cannot_undo_the_next_release() {
    let tables = |fields: &str| file((0..21).map(|n| table(&format!("t{n:02}"), fields)).collect::<String>());
    let last = tables("string guild = 4; int64 gems = 5;");
    for (name, is_restored) in [("t", false), ("t", true), ("renamed", false)] {
        let mut rig = Rig::with(&tables(""), spec(json!({})));
        delay(&rig, "ModifyTables", 2);
        rig.lab.edit("t", &tables("string guild = 4;"));
        until("the alter", || rig.cloud.late_calls() == 1);
        if is_restored {
            rig.restore(|_| {});
        }
        if name != "t" {
            rig.prune("t");
            rig.lab.add(External, name, &last, rig.heir_of("t"));
        }
        rig.lab.submit(name, &last, Applying);
        rig.await_saying(name, "t20 has a request with no reply");
        rig.operator.settle();
        assert_eq!(rig.cloud.counts(GROUP, "t20").alters.received, 0);

        rig.cloud.deliver_late_calls();
        rig.lab.await_verdict(name, &last, Applied);
        let fields = Vec::from_iter(rig.cloud.tables(GROUP).into_iter().map(|table| table.fields.join(" ")));
        assert_eq!(fields, ["id guild gems"; 21]);
    }
}

#[test]
fn a_rebuild_whose_files_the_service_refuses_leaves_the_table_live() {
    let rig = Rig::with(&gold(), spec(recycle()));
    rig.cloud.intercept(|call| match call.body["NewIdlFiles"].to_string().contains("_game") {
        true => Fate::Fail("InvalidParameterValue"),
        false => Fate::Serve,
    });
    approve_rebuild(&rig);
    rig.lab.await_reason("t", CloudRejected);
    rig.assert_tables(&["hero"], &[]);

    rig.cloud.stop_intercepting();
    rig.resync();
    rig.lab.await_reason("t", Applied);
    rig.assert_tables(&["hero"], &["hero"]);
}

#[test]
fn a_rebuild_keeps_the_capacity_that_was_set_in_the_console() {
    for is_restored in [false, true] {
        let mut rig = Rig::with(&gold(), spec(recycle()));
        rig.cloud.set_capacity(GROUP, "hero", BY_HAND);
        if is_restored {
            rig.restore(|_| {});
        }
        approve_rebuild(&rig);
        rig.lab.await_reason("t", Applied);
        rig.assert_tables(&["hero"], &["hero"]);
        assert_eq!(rig.cloud.table(GROUP, "hero").unwrap().capacity, BY_HAND);
    }
}

#[test]
fn a_rebuild_of_an_adopted_table_asks_for_the_figures_that_it_cannot_know() {
    let rig = Rig::new(External, "");
    rig.cloud.create_tables(GROUP, &gold()["game.proto"], "");
    rig.cloud.set_capacity(GROUP, "hero", BY_HAND);
    rig.open("t", &gold(), spec(json!({ "deletionPolicy": "Recycle", "adopt": true })));
    approve_rebuild(&rig);
    assert_eq!(ready(&rig.await_saying("t", "Set both readCu and writeCu")).0, "ManualStepRequired");
    rig.assert_tables(&["hero"], &[]);

    rig.lab.patch_spec("t", json!({ "target": { "capacity": { "readCu": 5000, "writeCu": 5000 } } }));
    rig.lab.await_reason("t", Applied);
    rig.assert_tables(&["hero"], &["hero"]);
    assert_eq!(rig.cloud.table(GROUP, "hero").unwrap().capacity, BY_HAND);
}
