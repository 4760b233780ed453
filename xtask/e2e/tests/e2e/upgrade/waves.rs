//! `t` follows `canary`, and goes on waiting for just as long as it had to.

use super::*;

const CANARY_GROUP: &str = "2";

/// Both realms have `version(1)`.
fn open_realms(old: &Rig, variant: Variant) {
    old.lab.add(variant, "canary", &version(1), json!({ "target": target(CANARY_GROUP) }));
    old.lab.patch(Tcaplus, "canary", json!({ "metadata": { "labels": { "wave": "canary" } } }));
    old.lab.await_reason("canary", Applied);
    let mut spec = policy("Retain");
    spec["rollout"] = json!({ "after": { "matchLabels": { "wave": "canary" } } });
    old.add(&version(1), spec, Applied);
}

/// The realms share a ConfigMap, and the canary has just taken `version(2)` from it.
fn soak_for_an_hour(old: &Rig) {
    open_realms(old, External);
    old.lab.patch_spec("t", json!({ "rollout": { "soak": "1h" } }));
    old.lab.patch_spec("canary", json!({ "configMapRef": { "name": "t" } }));
    old.lab.await_reason("t", Applied);
    old.lab.await_reason("canary", Applied);
    old.lab.submit("canary", &version(2), Applied);
    old.lab.await_status("t", |status| ready(status).1.contains("Soaking until"));
    old.await_pruned_files();
}

#[track_caller]
fn assert_follows(new: &Rig) {
    new.lab.await_verdict("t", &version(2), Applied);
    new.assert_fields("player", &["id", "f2", "f3"]);
}

#[test]
fn a_soak_goes_on() {
    Scene::new("wave-soaking", External).stored(soak_for_an_hour).then(|new| {
        new.assert_at_rest(WaitingForRollout);
        new.lab.patch_spec("t", json!({ "rollout": { "soak": "0s" } }));
        assert_follows(new);
        assert_eq!(new.sent(), ["ModifyTables player"]);
    });
}

#[test]
fn a_soak_does_not_begin_again() {
    Scene::new("wave-soaked", External).paused_for(Duration::from_mins(61)).stored(soak_for_an_hour).then(
        |new| {
            assert_follows(new);
            assert_eq!(new.sent(), ["ModifyTables player"]);
        },
    );
}

#[test]
fn a_follower_waits_until_the_canary_has_its_change() {
    Scene::new("wave-waiting", Owned)
        .stored(|old| {
            open_realms(old, Owned);
            old.lab.submit("t", &version(2), WaitingForRollout);
        })
        .then(|new| {
            new.assert_at_rest(WaitingForRollout);
            assert_has!(ready(&new.lab.status("t")).1, "canary", "f3");
            new.lab.submit("canary", &version(2), Applied);
            assert_follows(new);
        });
}
