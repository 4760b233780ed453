//! What `removalPolicy: Keep` has kept stays until its own loss is approved.

use super::*;

#[test]
fn a_kept_field_and_table_outlast_the_next_release_and_go_by_their_stored_plan_id() {
    let player = |more: &str| file(table("player", &(fields(1) + more)));
    for (scene, spec, well) in both_ways("kept", [Owned, External]) {
        scene
            .stored(|old| {
                old.add(&with_guild(2), keeping(spec), well);
                old.lab.submit("t", &version(1), well);
            })
            .then(|new| {
                new.assert_at_rest(well);
                new.lab.submit("t", &player("string note = 3;"), IncompatibleChange);
                assert_eq!(new.lab.submit("t", &player("int64 gems = 9;"), well).retained.len(), 2);
                new.assert_fields("player", &["id", "f2", "f3", "gems"]);
                new.assert_fields("guild", &["id"]);

                new.approve(&new.before.status);
                assert_eq!(new.lab.await_reason("t", well).retained, []);
                new.assert_fields("player", &["id", "f2", "gems"]);
                assert!(new.cloud.table(GROUP, "guild").is_none());
            });
    }
}

#[test]
fn approving_a_held_rebuild_leaves_what_another_table_keeps() {
    Scene::new("kept-beside-rebuild", External)
        .with_quirks(|cloud| cloud.set_bin_frees_names(true))
        .stored(|old| {
            old.add(&two_tables(&fields(1), &fields(1)), keeping(policy("Recycle")), Applied);
            old.lab.patch_spec("t", json!({ "rebuild": ["player"] }));
            old.lab.submit("t", &two_tables("", "bytes blob = 2;"), ApprovalRequired);
        })
        .then(|new| {
            new.assert_at_rest(ApprovalRequired);
            new.approve(&new.before.status);
            assert_guild_keeps_its_field(new, &["id", "blob"]);
            assert_eq!(new.sent(), ["DeleteTables player", "CreateTables player"]);
        });
}

#[test]
fn approving_the_return_of_a_lost_table_leaves_what_another_table_keeps() {
    Scene::new("kept-beside-lost", Owned)
        .stored(|old| {
            old.add(&two_tables(&fields(1), &fields(1)), keeping(policy("Recycle")), Applied);
            old.lab.submit("t", &with_guild(1), Applied);
            old.cloud.recycle_table(GROUP, "player");
            old.lab.patch_spec("t", json!({ "checksum": "look again" }));
            old.lab.await_reason("t", Drifted);
        })
        .then(|new| {
            new.assert_at_rest(Drifted);
            new.approve(&new.before.status);
            assert_guild_keeps_its_field(new, &["id", "f2"]);
            assert_eq!(new.sent(), ["RecoverRecycleTables player"]);
        });
}

/// `player` both loses and gains a field, which the release held. The approval does not cover `guild`.
#[test]
fn an_approved_removal_under_way_ends_and_leaves_what_another_table_keeps() {
    for (name, variant, is_running) in
        [("kept-beside-removal", External, true), ("kept-beside-refused-removal", Owned, false)]
    {
        Scene::new(name, variant)
            .stored(|old| {
                old.add(&two_tables(&fields(1), &fields(1)), keeping(policy("Recycle")), Applied);
                let held = old.lab.submit("t", &two_tables("", "int64 gems = 9;"), ApprovalRequired);
                if is_running {
                    old.begin(|| old.approve(&held));
                } else {
                    old.cloud.reject_table(GROUP, "player", "the balance is too low");
                    old.approve(&held);
                    old.lab.await_reason("t", CloudRejected);
                }
            })
            .then(|new| {
                assert!(new.before.stored["approval"].is_object());
                if is_running {
                    new.let_tasks_end()
                } else {
                    new.cloud.accept_table(GROUP, "player")
                }
                assert_guild_keeps_its_field(new, &["id", "gems"]);
                assert_eq!(new.sent().is_empty(), is_running);
            });
    }
}

#[track_caller]
fn assert_guild_keeps_its_field(new: &Rig, player: &[&str]) {
    new.lab.await_reason("t", Applied);
    new.operator.await_reconciles(2);
    assert_eq!(Vec::from_iter(new.lab.status("t").retained.into_iter().map(|note| note.table)), ["guild"]);
    new.assert_fields("guild", &["id", "f2"]);
    new.assert_fields("player", player);
}
