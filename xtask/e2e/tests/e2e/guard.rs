use crate::prelude::*;

for_both!(
    a_destructive_edit_is_held_and_a_revert_clears_it,
    an_approval_releases_exactly_one_plan,
    the_schema_in_force_outlives_a_restart_and_broken_files,
    a_stale_store_lets_no_change_through,
    a_900_kib_schema_fits,
);

fn a_destructive_edit_is_held_and_a_revert_clears_it(variant: Variant) {
    let (lab, _operator) = running(variant, "");
    let in_force = lab.status("t");
    let other_key = table("player", &fields(1)).replace("\"id\"", "\"id,f2\"");
    for (files, reason, named) in [
        (version(0), ApprovalRequired, "f2"),
        (file(table("player", "string f2 = 2;")), IncompatibleChange, "f2"),
        (file(other_key), IncompatibleChange, "key"),
        (file(table("guild", "")), ApprovalRequired, "player"),
    ] {
        let held = lab.submit("t", &files, reason);
        let plan = held.plan.as_ref().unwrap();
        assert_has!(ready(&held).1, "player", named, plan.changes[0].rule);
        assert_eq!(plan.id.is_some(), reason == ApprovalRequired);
        assert_eq!((&held.tables, &held.applied_digest), (&in_force.tables, &in_force.applied_digest));
        assert_eq!(lab.get(ConfigMap, "t")["data"], json!(files));

        assert_eq!(lab.submit("t", &version(1), Accepted).plan, None);
    }
}

fn an_approval_releases_exactly_one_plan(variant: Variant) {
    let (lab, _operator) = running(variant, "");
    lab.submit("t", &version(3), Accepted);
    let id = lab.submit("t", &version(2), ApprovalRequired).plan.unwrap().id.unwrap();

    lab.edit("t", &version(1));
    lab.patch_spec("t", json!({ "approvedPlan": id }));
    assert_has!(ready(&lab.await_verdict("t", &version(1), ApprovalRequired)).1, "another plan");
    lab.submit("t", &file(table("player", "uint32 f2 = 2; string f3 = 3;")), IncompatibleChange);

    assert_eq!(lab.submit("t", &version(2), Accepted).applied_digest, Some(digest(&version(2))));
    lab.submit("t", &file(table("player", &(fields(2) + "string reused = 4;"))), IncompatibleChange);
}

fn the_schema_in_force_outlives_a_restart_and_broken_files(variant: Variant) {
    let (lab, operator) = running(variant, "");
    lab.submit("t", &file("broken"), InvalidSchema);
    operator.stop();
    lab.delete(ConfigMap, "t");
    let _operator = operator.twin().ready();
    lab.submit("t", &version(0), ApprovalRequired);
}

/// The operator accepts a new field, and never hears of its own write before the files are reverted.
fn a_stale_store_lets_no_change_through(variant: Variant) {
    let (lab, operator) = running(variant, "");
    operator.settle();
    let lost = operator.proxy.inject(is_status_write, Fault::LoseReply, 1);
    lab.submit("t", &version(2), Accepted);
    assert_eq!(lost.hits(), 1);
    assert_eq!(lab.submit("t", &version(1), ApprovalRequired).applied_digest, Some(digest(&version(2))));

    // Now a write that is overtaken on its way: by then another writer has put a larger schema in force.
    let larger = lab.submit("t", &version(4), Accepted);
    let id = lab.submit("t", &version(2), ApprovalRequired).plan.unwrap().id;
    lab.patch_spec("t", json!({ "approvedPlan": id }));
    lab.await_reason("t", Accepted);
    operator.settle();
    let held = operator.proxy.inject(is_status_write, Fault::Hold, 1);
    lab.edit("t", &version(3));
    until("the status write", || held.hits() == 1);
    lab.patch(Tcaplus, "t/status", json!({ "status": { "record": larger.record } }));
    held.release();
    operator.settle();
    assert_eq!(
        lab.await_verdict("t", &version(3), ApprovalRequired).plan.unwrap().changes[0].message,
        "field player.f5 (5) is removed"
    );
}

fn a_900_kib_schema_fits(variant: Variant) {
    let (lab, _operator) = running(variant, "");
    let tables = |count| (0..).map(move |n| table(&format!("table_{n}"), &fields(count)));
    let enough = (900 << 10) / tables(30).nth(1000).unwrap().len();
    lab.add(variant, "large", &file(tables(30).take(enough).collect::<String>()), json!({}));
    assert_eq!(lab.await_reason("large", Accepted).table_count, Some(enough as i64));

    let held = lab.submit("large", &file(tables(29).take(enough).collect::<String>()), ApprovalRequired);
    let plan = held.plan.unwrap();
    assert_eq!(plan.changes.len() as i64 + plan.omitted.unwrap(), enough as i64);
}

#[test]
fn inputs_that_overflow_a_compiler_hurt_only_their_own_resource() {
    let (lab, _operator) = running(External, "");
    let nested_value = format!("option (x) = {{ {}{} }};", "r { ".repeat(20_000), "} ".repeat(20_000));
    let long_path = format!("option (x){} = 1;", ".r".repeat(20_000));
    let nested_messages = format!("{}{}", "message M { ".repeat(20_000), "} ".repeat(20_000));
    let chain = (0..3000)
        .map(|n| (format!("f{n}.proto"), format!("syntax = \"proto3\"; import \"f{}.proto\";", n + 1)));
    let bombs = [file(nested_value), file(long_path), file(nested_messages), chain.collect()];
    for round in 0..3 {
        for (n, files) in bombs.iter().enumerate() {
            lab.add(External, &format!("bomb-{round}-{n}"), files, json!({}));
        }
    }
    lab.submit("t", &version(2), Accepted);
    (0..12).for_each(|n| drop(lab.await_reason(&format!("bomb-{}-{}", n / 4, n % 4), InvalidSchema)));
}
