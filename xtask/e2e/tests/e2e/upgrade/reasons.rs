//! A resource under each reason stays as it is, and then goes on as it would have.

use std::collections::BTreeSet;

use tcaplus_api::TcaplusStatus;

use super::*;

#[test]
fn the_first_release_is_pinned_under_each_of_its_reasons() {
    let reason = |fixture: Fixture| {
        let status: TcaplusStatus = serde_json::from_value(fixture.status().clone()).unwrap();
        status.reason().unwrap().as_str()
    };
    let reasons: BTreeSet<_> = Fixture::of_release("release-1").into_iter().map(reason).collect();
    assert_eq!(reasons.len(), 15, "{reasons:?}");
}

/// A resource had `version(1)` in force when `spoil` brought it to `reason`: once without a target, and once
/// with one. `then` is given the reason that it has when all is well. Last it is deleted.
fn with_and_without_target(
    name: &str,
    variants: [Variant; 2],
    reason: Reason,
    spoil: impl Fn(&Rig),
    then: impl Fn(&Rig, Reason),
) {
    for (scene, spec, well) in both_ways(name, variants) {
        scene
            .stored(|old| {
                old.add(&version(1), spec, well);
                spoil(old);
                old.lab.await_reason("t", reason);
            })
            .then(|new| {
                new.assert_at_rest(reason);
                then(new, well);
                new.delete();
                new.assert_tables(&[], if well == Applied { &["player"] } else { &[] });
            });
    }
}

#[test]
fn an_accepted_schema_still_guards_and_a_return_to_it_is_a_rollback() {
    for variant in Variant::BOTH {
        Scene::new(format!("accepted-{}", variant.folder()), variant)
            .stored(|old| {
                old.add(&version(1), json!({}), Accepted);
            })
            .then(|new| {
                new.assert_at_rest(Accepted);
                new.lab.submit("t", &version(0), ApprovalRequired);
                new.lab.submit("t", &version(2), Accepted);
                assert_eq!(new.lab.get(ConfigMap, "t")["data"], json!(version(2)));

                new.lab.patch_spec("t", json!({ "removalPolicy": "Keep" }));
                let history = new.lab.submit("t", &version(1), Accepted).history;
                let digests = Vec::from_iter(history.into_iter().map(|version| version.digest));
                assert_eq!(digests, [1, 2, 1].map(|n| digest(&version(n))));
                let printed = String::from_utf8(new.lab.plugin("history t", "").stdout).unwrap();
                assert!(printed.contains("back to the files of"), "{printed}");
                // The first release kept no history.
                assert_eq!(
                    printed.ends_with("no change recorded\n"),
                    new.before.status.history.is_empty(),
                    "{printed}"
                );
            });
    }
}

#[test]
fn files_with_no_table_can_gain_one() {
    Scene::new("no-tables", Owned)
        .stored(|old| {
            old.add(&file("message Item {}"), json!({}), NoTables);
        })
        .then(|new| {
            new.assert_at_rest(NoTables);
            new.lab.submit("t", &version(1), Accepted);
        });
}

#[test]
fn a_resource_that_lost_its_config_map_still_recycles() {
    let spoil = |old: &Rig| old.lab.delete(ConfigMap, "t");
    with_and_without_target("config-map-not-found", [External; 2], ConfigMapNotFound, spoil, |_, _| {});
}

#[test]
fn a_config_map_of_someone_else_is_left_alone() {
    let spoil = |old: &Rig| {
        // Adoption is asked for by annotation, so without its marks the ConfigMap is nobody's.
        let unmarked = json!({ "metadata": { "ownerReferences": null, "annotations": null } });
        old.lab.patch(ConfigMap, "t", unmarked);
    };
    with_and_without_target("config-map-conflict", [Owned; 2], ConfigMapConflict, spoil, |_, _| {});
}

#[test]
fn a_pin_is_met_by_its_files() {
    let spoil = |old: &Rig| old.lab.patch_spec("t", json!({ "checksum": digest(&version(2)) }));
    with_and_without_target("checksum-mismatch", [Owned, External], ChecksumMismatch, spoil, |new, well| {
        new.lab.submit("t", &version(2), well);
    });
}

#[test]
fn a_resource_that_was_edited_to_invalid_files_can_still_be_retired() {
    let spoil = |old: &Rig| old.lab.edit("t", &file("message player {"));
    with_and_without_target("invalid-schema", [External, Owned], InvalidSchema, spoil, |_, _| {});
}

#[test]
fn a_held_plan_is_released_by_its_stored_id() {
    let spoil = |old: &Rig| old.lab.edit("t", &version(0));
    with_and_without_target("approval-required", [Owned, External], ApprovalRequired, spoil, |new, well| {
        new.approve(&new.before.status);
        assert_eq!(new.lab.await_reason("t", well).applied_digest, Some(digest(&version(0))));
        assert!(new.cloud.tables(GROUP).iter().all(|table| table.fields == ["id"]));
    });
}

#[test]
fn an_incompatible_edit_is_still_held_and_after_a_revert_the_resource_recycles() {
    let spoil = |old: &Rig| old.lab.edit("t", &file(table("player", "string f2 = 2;")));
    with_and_without_target(
        "incompatible-change",
        [External, Owned],
        IncompatibleChange,
        spoil,
        |new, well| {
            new.lab.submit("t", &version(1), well);
        },
    );
}

#[test]
fn a_suspended_edit_applies_on_resuming() {
    let spoil = |old: &Rig| {
        old.lab.patch_spec("t", json!({ "suspend": true }));
        old.lab.await_status("t", |_| true);
        old.lab.edit("t", &version(2));
    };
    with_and_without_target("suspended", [Owned, External], Suspended, spoil, |new, well| {
        new.lab.patch_spec("t", json!({ "suspend": null }));
        assert_eq!(new.lab.await_reason("t", well).applied_digest, Some(digest(&version(2))));
    });
}

#[test]
fn a_table_of_someone_else_is_not_recycled_with_ours() {
    Scene::new("table-conflict", Owned)
        .stored(|old| {
            old.add(&version(1), policy("Recycle"), Applied);
            old.cloud.create_tables(GROUP, &file(table("guild", ""))["game.proto"], "[k8s-owner=other/t]");
            old.lab.submit("t", &with_guild(1), TableConflict);
        })
        .then(|new| {
            new.assert_at_rest(TableConflict);
            new.lab.submit("t", &version(1), Applied);
            new.lab.submit("t", &with_guild(1), TableConflict);
            new.delete();
            new.assert_tables(&["guild"], &["player"]);
        });
}

#[test]
fn an_edit_that_met_an_outage_applies_after_it() {
    Scene::new("cloud-unavailable", External)
        .stored(|old| {
            old.add(&version(1), policy("Retain"), Applied);
            old.cloud.set_outage(true);
            old.lab.submit("t", &version(2), CloudUnavailable);
        })
        .then(|new| {
            new.assert_at_rest(CloudUnavailable);
            new.cloud.set_outage(false);
            new.lab.await_reason("t", Applied);
            assert_eq!(new.sent(), ["ModifyTables player"]);
        });
}

#[test]
fn a_refused_alter_is_retried_until_it_is_accepted() {
    Scene::new("cloud-rejected", Owned)
        .stored(|old| {
            old.add(&version(1), policy("Retain"), Applied);
            old.cloud.reject_table(GROUP, "player", "the balance is too low");
            old.lab.submit("t", &version(2), CloudRejected);
        })
        .then(|new| {
            until("a retry", || !new.sent().is_empty());
            new.assert_unchanged(CloudRejected);
            new.cloud.accept_table(GROUP, "player");
            new.lab.await_reason("t", Applied);
            assert_eq!(new.table("player").fields, ["id", "f2", "f3"]);
            new.await_pruned_files();
        });
}
