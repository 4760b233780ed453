//! Operations that a release began end as they should, and none is sent twice.

use tcaplus_api::TableState;
use tcaplus_simulator::Fate;

use super::*;

impl Rig {
    /// Gives the next `action` this fate and does `act`. No later call is answered, so nothing more is learned.
    fn lose(&self, action: &'static str, fate: Fate, act: impl FnOnce()) {
        let mut is_lost = false;
        self.cloud.intercept(move |call| match call.action == action {
            _ if is_lost => Fate::Hang,
            true => {
                is_lost = true;
                fate.clone()
            }
            false => Fate::Serve,
        });
        act();
        self.lab.await_reason("t", CloudUnavailable);
    }

    /// The files are applied, although this operator has asked for no change to a table.
    #[track_caller]
    fn assert_ends_unaided(&self, files: &proto::Files) {
        assert_eq!(self.lab.await_reason("t", Applied).applied_digest, Some(digest(files)));
        self.await_pruned_files();
        assert_eq!(self.sent(), [""; 0]);
    }
}

#[test]
fn a_running_create_ends_with_a_table_that_is_ours() {
    Scene::new("creating", Owned)
        .stored(|old| old.begin(|| drop(old.add(&version(1), policy("Recycle"), Applying))))
        .then(|new| {
            new.let_tasks_end();
            new.assert_ends_unaided(&version(1));
            new.delete();
            new.assert_tables(&[], &["player"]);
        });
}

#[test]
fn a_running_alter_ends_and_is_no_drift() {
    Scene::new("altering", External)
        .stored(|old| {
            old.add(&version(1), policy("Retain"), Applied);
            old.begin(|| old.lab.edit("t", &version(2)));
        })
        .then(|new| {
            new.let_tasks_end();
            new.assert_ends_unaided(&version(2));
        });
}

#[test]
fn a_running_resize_ends() {
    Scene::new("resizing", Owned)
        .stored(|old| {
            old.add(&version(1), policy("Retain"), Applied);
            old.begin(|| old.lab.patch_spec("t", json!({ "target": { "capacity": { "readCu": 500 } } })));
        })
        .then(|new| {
            new.let_tasks_end();
            new.assert_ends_unaided(&version(1));
            assert_eq!(new.table("player").capacity.read_cu, 500);
        });
}

#[test]
fn a_running_recovery_ends_with_a_table_that_is_ours() {
    Scene::new("recovering", External)
        .stored(|old| {
            old.add(&version(1), policy("Recycle"), Applied);
            old.delete();
            old.begin(|| drop(old.add(&version(1), policy("Recycle"), Applying)));
        })
        .then(|new| {
            new.let_tasks_end();
            new.assert_ends_unaided(&version(1));
            new.assert_same_table("player");
            new.delete();
            new.assert_tables(&[], &["player"]);
        });
}

#[test]
fn a_running_delete_ends_with_or_without_its_reply() {
    for (name, variant, has_reply) in [("recycling", Owned, true), ("recycling-reply-lost", External, false)]
    {
        Scene::new(name, variant)
            .stored(|old| {
                old.add(&version(1), policy("Recycle"), Applied);
                let delete = || old.lab.delete(Tcaplus, "t");
                old.cloud.hold_tasks();
                if has_reply { old.begin(delete) } else { old.lose("DeleteTables", Fate::LoseReply, delete) }
            })
            .then(|new| {
                new.let_tasks_end();
                new.lab.await_gone(Tcaplus, "t");
                new.assert_tables(&[], &["player"]);
                assert_eq!(new.sent(), [""; 0]);
            });
    }
}

#[test]
fn a_change_that_awaits_approval_in_the_console_ends_once_approved() {
    Scene::new("awaiting-approval", External)
        .stored(|old| {
            old.add(&version(1), policy("Retain"), Applied);
            old.cloud.set_approval(true);
            old.lab.edit("t", &version(2));
            old.await_table("player", TableState::AwaitingApproval);
        })
        .then(|new| {
            new.await_second_look();
            new.await_table("player", TableState::AwaitingApproval);
            new.cloud.approve(&new.cloud.pending_applications()[0]);
            new.assert_ends_unaided(&version(2));
        });
}

#[test]
fn an_alter_whose_reply_was_lost_is_found() {
    Scene::new("altering-reply-lost", Owned)
        .stored(|old| {
            old.add(&version(1), policy("Retain"), Applied);
            old.cloud.hold_tasks();
            old.lose("ModifyTables", Fate::LoseReply, || old.lab.edit("t", &version(2)));
        })
        .then(|new| {
            new.let_tasks_end();
            new.assert_ends_unaided(&version(2));
        });
}

/// Loses a delete on its way. The operator either still waits for it to show, or has left it to a person.
fn lose_delete(old: &Rig, gives_up: bool, act: impl FnOnce()) {
    old.lose("DeleteTables", Fate::LoseRequest, act);
    if gives_up {
        old.cloud.stop_intercepting();
        old.lab.await_reason("t", CloudRejected);
    }
}

/// Waits until the operator has left the delete to a person, and has looked again since.
fn await_giving_up(new: &Rig) {
    new.await_second_look();
    new.lab.await_reason("t", CloudRejected);
    new.operator.await_reconciles(2);
}

#[test]
fn a_deletion_never_repeats_a_delete_whose_fate_is_unknown() {
    for (name, variant, gives_up) in
        [("delete-unconfirmed", Owned, false), ("delete-unknown", External, true)]
    {
        Scene::new(name, variant)
            .impatient()
            .stored(|old| {
                old.add(&version(1), policy("Recycle"), Applied);
                lose_delete(old, gives_up, || old.lab.delete(Tcaplus, "t"));
            })
            // Once it can no longer arrive, the deletion is one that nobody has approved.
            .then(|new| {
                new.lab.await_gone(Tcaplus, "t");
                new.assert_tables(&["player"], &[]);
                assert_eq!(new.sent(), [""; 0]);
            });
    }
}

#[test]
fn a_removal_never_repeats_a_delete_whose_fate_is_unknown() {
    for (name, variant, gives_up) in
        [("removal-unconfirmed", External, false), ("removal-unknown", Owned, true)]
    {
        Scene::new(name, variant)
            .impatient()
            .stored(|old| {
                old.add(&with_guild(1), policy("Recycle"), Applied);
                let held = old.lab.submit("t", &version(1), ApprovalRequired);
                lose_delete(old, gives_up, || old.approve(&held));
            })
            .then(|new| {
                await_giving_up(new);
                new.assert_tables(&["guild", "player"], &[]);
                new.cloud.recycle_table(GROUP, "guild");
                new.assert_ends_unaided(&version(1));
            });
    }
}

#[test]
fn a_running_removal_ends() {
    Scene::new("removing", External)
        .stored(|old| {
            old.add(&with_guild(1), policy("Recycle"), Applied);
            let held = old.lab.submit("t", &version(1), ApprovalRequired);
            old.begin(|| old.approve(&held));
        })
        .then(|new| {
            new.let_tasks_end();
            new.assert_ends_unaided(&version(1));
            new.assert_tables(&["player"], &["guild"]);
        });
}

/// The plan drops a field of `player` and then removes `guild`. Without the first part, it has another id.
#[test]
fn the_rest_of_an_approved_plan_needs_no_second_approval() {
    for (name, variant, is_altered) in [("plan-begun", Owned, false), ("plan-half-done", External, true)] {
        Scene::new(name, variant)
            .stored(|old| {
                old.add(&with_guild(1), policy("Recycle"), Applied);
                let held = old.lab.submit("t", &version(0), ApprovalRequired);
                old.begin(|| old.approve(&held));
                if is_altered {
                    old.cloud.intercept(|call| match call.action.as_str() {
                        "DeleteTables" => Fate::Fail("AuthFailure.UnauthorizedOperation"),
                        _ => Fate::Serve,
                    });
                    old.cloud.release_tasks();
                    old.lab.await_reason("t", CloudRejected);
                }
            })
            .then(|new| {
                assert!(new.before.stored["approval"].is_object());
                if !is_altered {
                    new.let_tasks_end();
                }
                new.lab.await_reason("t", Applied);
                new.assert_tables(&["player"], &["guild"]);
                assert_eq!(new.table("player").fields, ["id"]);
                assert_eq!(new.sent(), ["DeleteTables guild"]);
            });
    }
}

/// A call takes 20 tables. Nobody has approved the loss of the rest.
#[test]
fn a_deletion_that_has_sent_its_first_batch_leaves_the_other_tables() {
    let names: Vec<String> = (1..=23).map(|number| format!("table{number:02}")).collect();
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    for (name, variant, has_reply) in
        [("recycling-first-batch", External, true), ("recycling-first-batch-reply-lost", Owned, false)]
    {
        Scene::new(name, variant)
            .impatient()
            .stored(|old| {
                let tables: String = names.iter().map(|name| table(name, "")).collect();
                old.add(&file(tables), policy("Recycle"), Applied);
                let delete = || old.lab.delete(Tcaplus, "t");
                old.cloud.hold_tasks();
                if has_reply {
                    old.begin(delete)
                } else {
                    old.lose("DeleteTables", Fate::LoseReply, delete)
                }
                assert_eq!(old.cloud.running_tasks(), 20);
            })
            .then(|new| {
                new.cloud.release_tasks();
                new.lab.await_gone(Tcaplus, "t");
                until("the first batch to end", || new.cloud.running_tasks() == 0);
                new.assert_tables(&names[20..], &names[..20]);
                assert_eq!(new.table(names[20]).memo, new.mark("owner"));
                assert_eq!(new.sent(), [""; 0]);
            });
    }
}
