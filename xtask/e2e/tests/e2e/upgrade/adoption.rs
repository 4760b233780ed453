//! Tables that were passing, or have passed, between `t` and `other` through `adoptFrom`.

use super::*;

fn adopting(rig: &Rig, name: &str) -> Value {
    let mut spec = policy("Recycle");
    spec["target"]["adoptFrom"] = format!("{}/{name}", rig.lab.namespace).into();
    spec
}

#[test]
fn an_adopted_table_takes_an_edit() {
    Scene::new("adopted-from", Owned)
        .stored(|old| {
            old.lab.add(Owned, "other", &with_guild(1), policy("Retain"));
            old.lab.await_reason("other", Applied);
            old.add(&with_guild(1), adopting(old, "other"), Applied);
            old.lab.delete(Tcaplus, "other");
            old.lab.await_gone(ConfigMap, "other");
        })
        .then(|new| {
            new.assert_at_rest(Applied);
            new.lab.submit("t", &with_guild(2), Applied);
            new.assert_same_table("player");
            assert_eq!(new.table("player").memo, new.mark("owner"));
            assert_eq!(new.sent(), ["ModifyTables player"]);
        });
}

#[test]
fn an_adoption_that_is_half_done_ends_and_the_former_owner_takes_nothing_along() {
    Scene::new("adopting-from", External)
        .stored(|old| {
            old.lab.add(External, "other", &with_guild(1), policy("Recycle"));
            old.lab.await_reason("other", Applied);
            old.cloud.reject_table(GROUP, "player", "the table is locked");
            old.add(&with_guild(1), adopting(old, "other"), CloudRejected);
            until("half of the marks", || old.table("guild").memo == old.mark("owner"));
        })
        .then(|new| {
            new.await_second_look();
            new.cloud.accept_table(GROUP, "player");
            new.lab.await_reason("t", Applied);
            new.lab.delete(Tcaplus, "other");
            new.lab.await_gone(Tcaplus, "other");
            new.assert_tables(&["guild", "player"], &[]);
            assert_eq!(
                [new.table("guild").memo, new.table("player").memo],
                ["owner"; 2].map(|it| new.mark(it))
            );
            assert!(new.sent().iter().all(|call| call == "ModifyTableMemos player"), "{:?}", new.sent());
        });
}

/// Each names the other in `adoptFrom`.
#[test]
fn a_yielded_table_is_not_taken_back() {
    Scene::new("yielded", External)
        .stored(|old| {
            old.add(&version(1), adopting(old, "other"), Applied);
            old.lab.add(External, "other", &version(1), adopting(old, "t"));
            old.lab.await_reason("other", Applied);
            old.lab.patch_spec("t", json!({ "checksum": "look again" }));
            old.lab.await_reason("t", TableConflict);
        })
        .then(|new| {
            assert_eq!(new.before.stored["tables"][0]["yielded"], true);
            new.assert_at_rest(TableConflict);
            new.lab.submit("other", &version(2), Applied);
            new.delete();
            new.assert_tables(&["player"], &[]);
            assert_eq!(new.sent(), ["ModifyTables player"]);
        });
}
