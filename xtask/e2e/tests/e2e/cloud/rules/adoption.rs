//! `adoptFrom` takes only declared tables, and across namespaces only from a resource that is gone.

use super::*;

#[test]
fn another_namespace_cannot_take_or_bin_the_tables_of_a_resource_that_exists() {
    let staging = Lab::shared();
    staging.add_credentials();
    let rig = Rig::new(External, &format!("-n {}", staging.namespace));
    rig.open("t", &gold(), spec(recycle()));
    let add = |policy: &str| {
        let mut spec = rig.heir_of("t");
        spec["target"]["deletionPolicy"] = policy.into();
        spec["target"]["adopt"] = true.into();
        spec["approvedPlan"] = json!(rig.lab.status("t").deletion_plan);
        staging.add(External, "copy", &gold_and_guild(), spec);
        assert_has!(ready(&staging.await_reason("copy", TableConflict)).1, "must be deleted first");
    };
    for policy in ["Recycle", "Ephemeral"] {
        add(policy);
        staging.delete(Tcaplus, "copy");
        staging.await_gone(Tcaplus, "copy");
        rig.assert_owner("hero", "t");
        assert_eq!((rig.hero(GROUP), rig.count("DeleteTables")), ("gold".into(), 0));
    }

    add("Recycle");
    rig.prune("t");
    staging.await_reason("copy", Applied);
    assert_eq!((rig.hero(GROUP), rig.count("CreateTables")), ("gold guild".into(), 1));
}

#[test]
fn an_old_adopt_from_does_not_take_the_table_of_a_new_resource_of_that_name() {
    let rig = Rig::with(&gold(), spec(recycle()));
    rig.open("u", &gold(), rig.heir_of("t"));
    rig.prune("t");
    rig.open("t", &file(table("mail", "")), spec(recycle()));
    rig.lab.submit("u", &gold_and_guild(), Applied);
    rig.assert_owner("mail", "t");
    rig.retire("u");
    rig.assert_tables(&["mail"], &["hero"]);
}

#[test]
fn a_table_that_was_binned_after_a_rename_is_recovered_although_the_bin_lists_no_memos() {
    for is_restored in [false, true] {
        let mut rig = Rig::new(External, "");
        rig.cloud.set_bin_hides_memos(true);
        rig.open("old", &hero_and_mail(), spec(recycle()));
        rig.open("t", &hero_and_mail(), rig.heir_of("old"));
        rig.prune("old");
        rig.lab.patch_spec("t", json!({ "target": { "adoptFrom": null } }));
        rig.lose("t", &gold());
        rig.assert_tables(&["hero"], &["mail"]);
        if is_restored {
            rig.restore(|_| {});
        }
        rig.lab.submit("t", &hero_and_mail(), Applied);
        rig.assert_owner("mail", "t");
        assert_eq!((rig.count("CreateTables"), rig.count("RecoverRecycleTables")), (1, 1));
    }
}
