//! Marks, capacity, uploaded files and drift, as a release left them.

use tcaplus_api::TableState;
use tcaplus_simulator::{Capacity, Fate};

use super::*;

/// `guild` in one file, and `player` with this many more fields in one that imports a third.
fn three_files(more: usize) -> proto::Files {
    let player = table("player", &format!("Item item = 100; {}", fields(more)));
    let files = [
        ("guild.proto", table("guild", "")),
        ("item.proto", "message Item { string name = 1; }\n".into()),
        ("player.proto", format!("import \"item.proto\";\n{player}")),
    ];
    files.map(|(name, text)| (name.into(), format!("{}{text}", proto::HEADER))).into()
}

#[test]
fn applied_tables_take_an_edit_and_lose_their_old_files() {
    Scene::new("applied-retain", External)
        .stored(|old| {
            old.add(&three_files(0), policy("Retain"), Applied);
        })
        .then(|new| {
            new.assert_at_rest(Applied);
            new.lab.submit("t", &three_files(1), Applied);
            assert_eq!(new.table("player").fields, ["id", "item", "f2"]);
            new.await_pruned_files();

            new.lab.submit("t", &three_files(0), ApprovalRequired);
            new.delete();
            assert_eq!(new.sent(), ["ModifyTables player"]);
        });
}

#[test]
fn applied_tables_are_recycled_with_their_resource() {
    for variant in Variant::BOTH {
        Scene::new(format!("applied-recycle-{}", variant.folder()), variant)
            .stored(|old| {
                old.add(&with_guild(1), policy("Recycle"), Applied);
            })
            .then(|new| {
                new.assert_at_rest(Applied);
                new.delete();
                new.assert_tables(&[], &["guild", "player"]);
            });
    }
}

#[test]
fn an_adopted_table_keeps_its_memo_and_is_recycled() {
    Scene::new("adopted", External)
        .stored(|old| {
            old.cloud.create_tables(GROUP, &version(1)["game.proto"], "made by ops");
            let mut spec = policy("Recycle");
            spec["target"]["adopt"] = true.into();
            old.add(&version(1), spec, Applied);
        })
        .then(|new| {
            new.assert_at_rest(Applied);
            assert_eq!(new.table("player").memo, format!("made by ops {}", new.mark("owner")));
            new.delete();
            new.assert_tables(&[], &["player"]);
        });
}

#[test]
fn a_released_or_binned_table_comes_back_when_declared_again() {
    for (name, variant, deletion, call) in [
        ("table-released", Owned, "Retain", "ModifyTableMemos guild"),
        ("table-binned", External, "Recycle", "RecoverRecycleTables guild"),
    ] {
        Scene::new(name, variant)
            .stored(|old| {
                old.add(&with_guild(1), policy(deletion), Applied);
                old.approve(&old.lab.submit("t", &version(1), ApprovalRequired));
                old.lab.await_reason("t", Applied);
            })
            .then(|new| {
                new.assert_at_rest(Applied);
                new.lab.submit("t", &with_guild(1), Applied);
                new.assert_same_table("guild");
                assert_eq!(new.table("guild").memo, new.mark("owner"));
                assert_eq!(new.sent(), [call]);
            });
    }
}

#[test]
fn capacity_is_not_sent_again_until_it_changes() {
    Scene::new("capacity", Owned)
        .stored(|old| {
            let mut spec = policy("Retain");
            spec["target"]["capacity"] = json!({ "readCu": 500, "tables": { "player": { "volumeGb": 4 } } });
            old.add(&with_guild(1), spec, Applied);
        })
        .then(|new| {
            new.assert_at_rest(Applied);
            let capacity = json!({ "tables": { "player": { "writeCu": 90 } } });
            new.lab.patch_spec("t", json!({ "target": { "capacity": capacity } }));
            new.lab.await_reason("t", Applied);
            assert_eq!(new.table("player").capacity, Capacity { volume_gb: 4, read_cu: 500, write_cu: 90 });
            assert_eq!(new.sent(), ["ModifyTableQuotas player"]);
        });
}

#[test]
fn recorded_capacity_is_believed_over_a_listing_that_misreports_it() {
    Scene::new("capacity-misreported", External)
        .with_quirks(|cloud| cloud.set_misreports_cu(true))
        .stored(|old| {
            let mut spec = policy("Retain");
            spec["target"]["capacity"] = json!({ "readCu": 500, "writeCu": 90 });
            old.add(&version(1), spec, Applied);
        })
        .then(|new| {
            assert_eq!(new.before.stored["appliedCapacity"]["player"]["writeCu"], 90);
            new.assert_at_rest(Applied);
            new.lab.patch_spec("t", json!({ "target": { "capacity": { "readCu": 600, "writeCu": null } } }));
            new.lab.await_reason("t", Applied);
            assert_eq!(new.table("player").capacity, Capacity { volume_gb: 1, read_cu: 600, write_cu: 90 });
            assert_eq!(new.sent(), ["ModifyTableQuotas player"]);
        });
}

/// It lies so far from both ends of the cluster's files that only status leads to it.
#[test]
fn a_file_that_a_running_alter_replaces_is_pruned() {
    let add_strangers = |rig: &Rig, count| (0..count).for_each(|_| rig.cloud.upload("stranger", ""));
    Scene::new("replaced-files", External)
        .stored(|old| {
            add_strangers(old, 200);
            old.add(&version(1), policy("Retain"), Applied);
            old.begin(|| old.lab.edit("t", &version(2)));
        })
        .then(|new| {
            let replaced = new.before.stored["replacedFiles"][0].as_i64().unwrap();
            add_strangers(new, 1200);
            new.let_tasks_end();
            new.lab.await_reason("t", Applied);
            until("the file to go", || new.cloud.files().iter().all(|file| file.id != replaced));
            assert_eq!(new.cloud.files().iter().filter(|file| file.name == "stranger").count(), 1400);
            assert_eq!(new.sent(), [""; 0]);
        });
}

#[test]
fn leftover_files_are_pruned_and_those_of_others_stay() {
    Scene::new("leftover-files", External)
        .stored(|old| {
            old.add(&version(1), policy("Retain"), Applied);
            old.cloud.create_tables(GROUP, &file(table("gone", ""))["game.proto"], "");
            old.cloud.erase_table(GROUP, "gone");
            old.cloud.intercept(|call| {
                if call.action == "DeleteIdlFiles" { Fate::Fail("InternalError") } else { Fate::Serve }
            });
            old.lab.submit("t", &version(2), Applied);
        })
        .then(|new| {
            assert_eq!(new.before.stored["leftoverFiles"], true);
            let [by_hand, ours] = eventually("two files to be left", || {
                let files = new.cloud.files().into_iter().filter(|file| !new.may_be_record(file));
                <[_; 2]>::try_from(Vec::from_iter(files)).map_err(|files| format!("{files:?}"))
            });
            assert_eq!((by_hand.name.as_str(), vec![ours.id]), ("by_hand", new.table("player").file_ids));
            assert_eq!(new.sent(), [""; 0]);
        });
}

#[test]
fn a_drifted_table_is_put_back_by_its_stored_plan_id() {
    Scene::new("drifted", Owned)
        .stored(|old| {
            old.add(&version(1), policy("Retain"), Applied);
            old.cloud.alter_table(GROUP, "player", &version(2)["game.proto"]);
            old.lab.patch_spec("t", json!({ "checksum": "look again" }));
            old.await_table("player", TableState::Drifted);
        })
        .then(|new| {
            new.assert_at_rest(Drifted);
            new.approve(&new.before.status);
            new.lab.await_reason("t", Applied);
            assert_eq!(new.table("player").fields, ["id", "f2"]);
        });
}

#[test]
fn lost_tables_stay_lost_until_their_stored_plan_id_is_approved() {
    Scene::new("lost", External)
        .stored(|old| {
            old.add(&with_guild(1), policy("Recycle"), Applied);
            old.cloud.erase_table(GROUP, "guild");
            old.cloud.recycle_table(GROUP, "player");
            old.lab.patch_spec("t", json!({ "checksum": "look again" }));
            old.await_table("player", TableState::Lost);
        })
        .then(|new| {
            new.assert_at_rest(Drifted);
            new.approve(&new.before.status);
            new.lab.await_reason("t", Applied);
            new.assert_tables(&["guild", "player"], &[]);
            new.assert_same_table("player");
        });
}
