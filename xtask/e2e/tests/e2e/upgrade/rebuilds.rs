//! A rebuild goes on from each of its steps. The old table goes to the bin once, and stays there.

use tcaplus_api::{TableState, TcaplusStatus};
use tcaplus_simulator::{Capacity, Fate, Handle};

use super::*;

fn retyped() -> proto::Files {
    file(table("player", "bytes blob = 2;"))
}

/// With a service that creates a table while its bin has another of that name.
fn scene(name: &str, variant: Variant) -> Scene {
    Scene::new(name, variant).with_quirks(|cloud| cloud.set_bin_frees_names(true))
}

fn hold(old: &Rig, deletion: &str) -> TcaplusStatus {
    old.add(&version(1), policy(deletion), Applied);
    old.lab.patch_spec("t", json!({ "rebuild": ["player"] }));
    old.lab.submit("t", &retyped(), ApprovalRequired)
}

#[track_caller]
fn assert_rebuilt(new: &Rig) {
    new.lab.await_verdict("t", &retyped(), Applied);
    new.assert_tables(&["player"], &["player"]);
    new.assert_fields("player", &["id", "blob"]);
    assert_eq!(new.cloud.recycled(GROUP)[0].id, new.former_id("player"));
    assert_eq!(new.table("player").memo, new.mark("owner"));
}

#[test]
fn a_held_rebuild_is_released_by_its_stored_id_and_keeps_the_capacity() {
    let capacity = Capacity { volume_gb: 50, read_cu: 5000, write_cu: 900 };
    scene("rebuild-held", Owned)
        .stored(|old| {
            hold(old, "Recycle");
            old.cloud.set_capacity(GROUP, "player", capacity);
        })
        .then(|new| {
            new.assert_at_rest(ApprovalRequired);
            new.approve(&new.before.status);
            assert_rebuilt(new);
            assert_eq!(new.sent(), ["DeleteTables player", "CreateTables player"]);
            assert_eq!(new.table("player").capacity, capacity);
        });
}

#[test]
fn a_rebuild_whose_delete_is_running_goes_on_to_create() {
    scene("rebuild-deleting", External)
        .stored(|old| {
            let held = hold(old, "Recycle");
            old.begin(|| old.approve(&held));
        })
        .then(|new| {
            new.let_tasks_end();
            assert_rebuilt(new);
            assert_eq!(new.sent(), ["CreateTables player"]);
        });
}

#[test]
fn a_rebuild_whose_create_is_running_ends() {
    scene("rebuild-creating", Owned)
        .stored(|old| {
            let (held, cloud) = (hold(old, "Recycle"), Handle::clone(&old.cloud));
            old.cloud.intercept(move |call| {
                if call.action == "CreateTables" {
                    cloud.hold_tasks();
                }
                Fate::Serve
            });
            old.approve(&held);
            old.await_table("player", TableState::Creating);
            old.begin(|| {});
        })
        .then(|new| {
            new.let_tasks_end();
            assert_rebuilt(new);
            assert_eq!(new.sent(), [""; 0]);
        });
}

#[test]
fn a_rebuild_whose_create_was_refused_is_retried_and_recovers_nothing() {
    Scene::new("rebuild-refused", External)
        .stored(|old| {
            old.approve(&hold(old, "Recycle"));
            old.lab.await_reason("t", CloudRejected);
        })
        .then(|new| {
            until("a retry", || !new.sent().is_empty());
            new.assert_tables(&[], &["player"]);
            new.cloud.set_bin_frees_names(true);
            assert_rebuilt(new);
            assert!(new.sent().iter().all(|call| call == "CreateTables player"), "{:?}", new.sent());
        });
}

#[test]
fn a_rebuild_under_retain_still_waits_for_a_person_and_needs_no_second_approval() {
    scene("rebuild-retain", Owned)
        .stored(|old| {
            old.approve(&hold(old, "Retain"));
            old.lab.await_reason("t", CloudRejected);
        })
        .then(|new| {
            new.await_second_look();
            assert_ne!(ready(&new.lab.status("t")).0, "Applied");
            new.assert_same_table("player");
            new.cloud.recycle_table(GROUP, "player");
            assert_rebuilt(new);
            assert_eq!(new.sent(), ["CreateTables player"]);
        });
}
