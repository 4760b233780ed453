//! A resource finds tables with its own name on them, left by an earlier one, and never gets past its files or
//! the guard. Whatever a release has put in its status, the tables are not its to recycle.

use super::*;

fn keeps_the_tables(name: &str, variant: Variant, reason: Reason, stop_short: impl Fn(&Rig)) {
    Scene::new(name, variant)
        .stored(|old| {
            old.add(&with_guild(1), policy("Retain"), Applied);
            old.delete();
            stop_short(old);
            old.lab.await_reason("t", reason);
        })
        .then(|new| {
            assert_eq!(ready(&new.before.status).0, reason.as_str());
            new.await_second_look();
            new.lab.delete(Tcaplus, "t");
            new.lab.await_gone(Tcaplus, "t");
            new.assert_tables(&["guild", "player"], &[]);
            assert_eq!(new.sent(), [""; 0]);
        });
}

/// Without a target, files with no table are in force at once.
fn add_without_target(old: &Rig) {
    old.add(&file("message Item {}"), json!({}), NoTables);
}

#[test]
fn a_new_target_that_is_held_recycles_nothing() {
    keeps_the_tables("unowned-held", Owned, ApprovalRequired, |old| {
        add_without_target(old);
        old.lab.patch_spec("t", policy("Recycle"));
    });
}

#[test]
fn a_new_target_with_invalid_files_recycles_nothing() {
    keeps_the_tables("unowned-invalid-schema", External, InvalidSchema, |old| {
        add_without_target(old);
        old.lab.submit("t", &file("message Item {"), InvalidSchema);
        old.lab.patch_spec("t", policy("Recycle"));
    });
}

#[test]
fn a_new_target_with_an_unmet_pin_recycles_nothing() {
    keeps_the_tables("unowned-checksum-mismatch", Owned, ChecksumMismatch, |old| {
        add_without_target(old);
        old.lab.patch_spec("t", json!({ "checksum": digest(&version(1)) }));
        old.lab.patch_spec("t", policy("Recycle"));
    });
}

#[test]
fn a_held_resource_that_lost_its_config_map_recycles_nothing() {
    keeps_the_tables("unowned-config-map-not-found", External, ConfigMapNotFound, |old| {
        old.add(&file("message Item {}"), policy("Recycle"), ApprovalRequired);
        old.lab.delete(ConfigMap, "t");
    });
}
