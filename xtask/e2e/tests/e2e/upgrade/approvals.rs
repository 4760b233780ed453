//! An approval that a release has used stays spent, and so does one that it may have used.

use super::*;

/// Removes `f3` with an approval, which stays in the spec, and adds it again.
fn spend(old: &Rig, spec: Value, well: Reason) {
    old.add(&version(2), spec, well);
    old.approve(&old.lab.submit("t", &version(1), ApprovalRequired));
    old.lab.await_verdict("t", &version(1), well);
    old.lab.submit("t", &version(2), well);
}

/// The files lack `f3` again, and the resource has `reason`. Only a new id drops the field.
#[track_caller]
fn assert_needs_a_new_id(new: &Rig, reason: Reason, well: Reason) {
    let spent = new.before.stored["usedApprovals"][0].as_str().unwrap();
    for id in [None, Some(spent)] {
        new.lab.patch_spec("t", json!({ "approvedPlan": id }));
        let status = new.lab.await_verdict("t", &version(1), reason);
        assert!(plan_id(&status).is_some_and(|id| id != spent), "{status:?}");
        new.assert_fields("player", &["id", "f2", "f3"]);
    }
    new.approve(&new.lab.status("t"));
    assert_eq!(new.lab.await_reason("t", well).plan, None);
    new.assert_fields("player", &["id", "f2"]);
}

#[test]
fn a_spent_approval_does_not_release_a_later_rollback() {
    for (scene, spec, well) in both_ways("spent", [External, Owned]) {
        scene.stored(|old| spend(old, spec, well)).then(|new| {
            new.assert_at_rest(well);
            new.lab.submit("t", &version(1), ApprovalRequired);
            assert_needs_a_new_id(new, ApprovalRequired, well);
        });
    }
}

#[test]
fn a_spent_approval_does_not_release_a_rollback_that_is_held() {
    for (scene, spec, well) in both_ways("spent-held", [Owned, External]) {
        scene
            .stored(|old| {
                spend(old, spec, well);
                old.lab.submit("t", &version(1), ApprovalRequired);
            })
            .then(|new| {
                new.assert_undisturbed(ApprovalRequired);
                assert_needs_a_new_id(new, ApprovalRequired, well);
            });
    }
}

#[test]
fn a_spent_approval_does_not_remove_what_a_rollback_has_kept() {
    for (scene, spec, well) in both_ways("spent-kept", [External, Owned]) {
        scene
            .stored(|old| {
                spend(old, spec, well);
                old.lab.patch_spec("t", keeping(json!({})));
                old.lab.submit("t", &version(1), well);
            })
            .then(|new| {
                new.assert_undisturbed(well);
                assert_needs_a_new_id(new, well, well);
            });
    }
}

#[test]
fn an_id_that_stands_in_a_ready_resource_approves_no_later_rollback() {
    for (scene, spec, well) in both_ways("approved-in-advance", [Owned, External]) {
        scene
            .stored(|old| {
                old.add(&version(2), spec, well);
                let held = old.lab.submit("t", &version(1), ApprovalRequired);
                old.lab.submit("t", &version(2), well);
                old.approve(&held);
                old.lab.await_reason("t", well);
            })
            .then(|new| {
                new.assert_at_rest(well);
                let held = new.lab.submit("t", &version(1), ApprovalRequired);
                new.assert_fields("player", &["id", "f2", "f3"]);
                new.approve(&held);
                assert_eq!(new.lab.await_reason("t", well).plan, None);
                new.assert_fields("player", &["id", "f2"]);
            });
    }
}
