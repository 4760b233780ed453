//! `spec.rollout`.

use super::*;

/// A realm in table group `group`, which follows the wave before its own.
fn add_realm(
    lab: &Lab,
    variant: Variant,
    (wave, group): (usize, usize),
    files: &proto::Files,
    soak: Option<&str>,
) {
    let name = format!("r{group}");
    let mut spec = json!({ "target": target(&group.to_string()), "removalPolicy": "Keep" });
    if wave > 1 {
        spec["rollout"] =
            json!({ "after": { "matchLabels": { "wave": (wave - 1).to_string() } }, "soak": soak });
    }
    match variant {
        Owned => spec["configMapTemplate"] = json!({ "name": name, "data": files }),
        External => spec["configMapRef"] = json!({ "name": "tables" }),
    }
    let labels = json!({ "wave": wave.to_string() });
    lab.create(Tcaplus, &name, json!({ "metadata": { "labels": labels }, "spec": spec }));
}

/// `r1`, `r2` and `r3` in a wave each, all at `version(1)`.
fn three_waves() -> Rig {
    let rig = Rig::new(External, "");
    rig.lab.set_config_map("tables", &version(1));
    (1..=3).rev().for_each(|wave| add_realm(&rig.lab, External, (wave, wave), &version(1), None));
    rig.lab.await_verdict("r3", &version(1), Applied);
    rig
}

fn field_counts(rig: &Rig, groups: usize) -> Vec<usize> {
    let count =
        |group: usize| rig.cloud.table(&group.to_string(), "player").map_or(0, |it| it.fields.len() - 1);
    (1..=groups).map(count).collect()
}

fn await_message(lab: &Lab, name: &str, text: &str) -> TcaplusStatus {
    lab.await_status(name, |status| ready(status).1.contains(text))
}

#[test]
fn a_failed_canary_stops_every_wave_and_once_it_is_mended_all_end_on_the_latest_files() {
    let rig = three_waves();
    rig.cloud.reject_table("1", "player", "the balance is too low");
    rig.lab.set_config_map("tables", &version(2));
    for name in ["r2", "r3"] {
        let status = await_message(&rig.lab, name, "r1 is CloudRejected");
        assert_eq!(
            (ready(&status).0, status.condition("Reconciling").is_some()),
            ("WaitingForRollout", true)
        );
        assert!(status.pending[0].message.starts_with("alter it"), "{status:?}");
    }
    until("the metric", || rig.operator.metric("tcaplus_rollout_waiting{cause=\"blocked\"}") == 2.0);

    rig.lab.set_config_map("tables", &version(3));
    add_realm(&rig.lab, External, (2, 4), &version(3), None);
    rig.lab.await_verdict("r4", &version(3), WaitingForRollout);
    assert_eq!(field_counts(&rig, 4), [1, 1, 1, 0]);

    rig.cloud.accept_table("1", "player");
    rig.lab.await_verdict("r3", &version(3), Applied);
    assert_eq!(field_counts(&rig, 4), [3, 3, 3, 3]);
    until("the metric", || rig.operator.metric("tcaplus_rollout_waiting") == 0.0);
}

#[test]
fn a_rollback_does_not_wait_and_the_guard_and_drift_speak_first() {
    let rig = three_waves();
    rig.lab.patch_spec("r1", json!({ "suspend": true }));
    rig.lab.set_config_map("tables", &version(2));
    await_message(&rig.lab, "r3", "r1 is Suspended");

    rig.lab.patch_spec("r1", json!({ "checksum": "sha256:0" }));
    rig.lab.submit("r3", &version(0), Applied);
    rig.lab.submit("r3", &file(table("player", "string f2 = 2;")), IncompatibleChange);
    rig.cloud.erase_table("3", "player");
    let drifted = rig.lab.submit("r3", &version(2), Drifted);
    rig.lab.patch_spec("r3", json!({ "approvedPlan": drifted.plan.unwrap().id }));
    rig.lab.await_reason("r3", WaitingForRollout);
    assert_eq!(field_counts(&rig, 3), [1, 1, 0]);
}

#[test]
fn a_soak_survives_a_restart_across_shards_and_variants() {
    let mut rig = Rig::new(External, "--selector wave=2");
    let _canaries =
        rig.lab.start(Owned, &format!("--selector wave=1 --tencent-endpoint {}", rig.cloud.endpoint()));
    rig.lab.set_config_map("tables", &version(1));
    add_realm(&rig.lab, External, (2, 2), &version(1), Some("1h"));
    await_message(&rig.lab, "r2", "No other resource in this namespace matches spec.rollout.after (wave=1)");
    add_realm(&rig.lab, Owned, (1, 1), &version(1), None);
    let soaking = await_message(&rig.lab, "r2", "Soaking until");

    rig.restart();
    until("a reconcile", || rig.operator.metric("tcaplus_rollout_waiting{cause=\"soak\"}") == 1.0);
    rig.operator.await_idle();
    assert_eq!((rig.lab.status("r2"), rig.operator.writes()), (soaking, vec![]));

    // Nothing but the timer ends this one.
    let canary_at = rig.lab.status("r1").history[0].applied_at.0;
    let soak = canary_at.duration_until(k8s_openapi::jiff::Timestamp::now()).as_secs() + 3;
    rig.lab.patch_spec("r2", json!({ "rollout": { "soak": format!("{soak}s") } }));
    let applied_at = rig.lab.await_reason("r2", Applied).history[0].applied_at.0;
    assert!(canary_at.duration_until(applied_at).as_secs() > soak);
}

#[test]
fn suspending_a_canary_that_has_applied_the_files_stops_every_wave() {
    let mut rig = three_waves();
    rig.lab.patch_spec("r2", json!({ "rollout": { "soak": "1h" } }));
    rig.lab.set_config_map("tables", &version(2));
    await_message(&rig.lab, "r2", "Soaking until");
    rig.lab.patch_spec("r1", json!({ "suspend": true }));
    rig.lab.await_verdict("r1", &version(2), Applied);
    rig.restart();
    rig.lab.patch_spec("r2", json!({ "rollout": { "soak": null } }));
    for name in ["r2", "r3"] {
        await_message(&rig.lab, name, "r1 is Suspended");
    }
    assert_eq!(field_counts(&rig, 3), [2, 1, 1]);

    rig.lab.patch_spec("r1", json!({ "suspend": false }));
    rig.lab.await_verdict("r3", &version(2), Applied);
}

#[test]
fn a_canary_with_no_earlier_history_stops_the_next_wave_by_a_rollback() {
    let rig = Rig::new(Owned, "");
    add_realm(&rig.lab, Owned, (1, 2), &version(1), None);
    rig.lab.await_reason("r2", Applied);
    add_realm(&rig.lab, Owned, (1, 1), &version(2), None);
    rig.lab.await_reason("r1", Applied);
    rig.lab.submit("r1", &version(1), Applied);

    let rollout = json!({ "after": { "matchLabels": { "wave": "1" } }, "soak": "1h" });
    rig.lab.patch_spec("r2", json!({ "rollout": rollout }));
    let blocked = rig.lab.submit("r2", &version(2), WaitingForRollout);
    assert!(ready(&blocked).1.contains("given up in r1"), "{blocked:?}");
    assert_eq!(field_counts(&rig, 2), [2, 1]);
}

#[test]
fn approving_the_canarys_rollback_after_the_soak_does_not_release_the_files_that_it_gave_up() {
    let mut rig = Rig::new(Owned, "");
    (1..=2).for_each(|wave| add_realm(&rig.lab, Owned, (wave, wave), &version(1), None));
    rig.lab.await_reason("r2", Applied);
    rig.lab.patch_spec("r1", json!({ "removalPolicy": "Hold" }));
    rig.lab.patch_spec("r2", json!({ "rollout": { "soak": "1h" } }));
    rig.lab.submit("r1", &version(2), Applied);
    rig.lab.submit("r2", &version(2), WaitingForRollout);
    let held = rig.lab.submit("r1", &version(1), ApprovalRequired);
    await_message(&rig.lab, "r2", "given up in r1");

    // This ends the soak while the rollback is held.
    rig.lab.patch_spec("r2", json!({ "rollout": { "soak": "0s" } }));
    rig.restart();
    rig.lab.patch_spec("r1", json!({ "approvedPlan": held.plan.unwrap().id }));
    rig.lab.await_reason("r1", Applied);
    await_message(&rig.lab, "r2", "given up in r1");
    assert_eq!(field_counts(&rig, 2), [1, 1]);

    rig.lab.submit("r1", &version(2), Applied);
    rig.lab.await_verdict("r2", &version(2), Applied);
}

#[test]
fn an_approved_removal_of_what_was_kept_stops_when_the_canary_takes_the_field_back() {
    let rig = Rig::new(Owned, "");
    (1..=2).for_each(|wave| add_realm(&rig.lab, Owned, (wave, wave), &version(2), None));
    rig.lab.await_reason("r2", Applied);
    rig.lab.patch_spec("r2", json!({ "rollout": { "soak": "1h" } }));
    for (name, reason) in [("r1", Applied), ("r2", WaitingForRollout)] {
        let kept = rig.lab.submit(name, &version(1), Applied);
        rig.lab.patch_spec(name, json!({ "approvedPlan": kept.plan.unwrap().id }));
        rig.lab.await_reason(name, reason);
    }
    rig.lab.submit("r1", &version(2), Applied);
    rig.lab.patch_spec("r2", json!({ "rollout": { "soak": "0s" } }));
    rig.lab.await_reason("r2", WaitingForRollout);
    await_message(&rig.lab, "r2", "given up in r1");
    assert_eq!(field_counts(&rig, 2), [2, 2]);
}

#[test]
fn a_cycle_stalls_until_a_label_breaks_it() {
    let rig = three_waves();
    rig.lab.patch_spec("r1", json!({ "rollout": { "after": { "matchLabels": { "wave": "3" } } } }));
    rig.lab.await_reason("r1", Applied);
    rig.lab.set_config_map("tables", &version(2));
    for name in ["r1", "r2", "r3"] {
        assert!(rig.lab.await_reason(name, RolloutCycle).condition("Reconciling").is_some());
    }
    assert_eq!(field_counts(&rig, 3), [1, 1, 1]);

    rig.lab.patch(Tcaplus, "r3", json!({ "metadata": { "labels": { "wave": "last" } } }));
    await_message(&rig.lab, "r1", "No other resource");
    rig.lab.patch_spec("r1", json!({ "rollout": null }));
    rig.lab.await_verdict("r3", &version(2), Applied);
}

#[test]
fn a_resource_without_a_target_waits_too_and_a_deletion_does_not() {
    let rig = three_waves();
    rig.lab.patch_spec("r3", json!({ "target": recycle() }));
    let rollout =
        json!({ "after": { "matchExpressions": [{ "key": "wave", "operator": "In", "values": ["1"] }] } });
    rig.lab.add(External, "dry", &version(2), json!({ "rollout": rollout }));
    assert_eq!(rig.lab.await_reason("dry", WaitingForRollout).applied_digest, None);
    rig.lab.set_config_map("tables", &version(2));
    rig.lab.await_reason("dry", Accepted);

    rig.lab.await_verdict("r3", &version(2), Applied);
    rig.lab.delete(ConfigMap, "tables");
    rig.lab.await_reason("r1", ConfigMapNotFound);
    rig.lab.retire("r3");
    rig.lab.await_gone(Tcaplus, "r3");
    assert_eq!(rig.cloud.recycled("3").len(), 1);
}

#[test]
fn the_crd_refuses_what_is_malformed() {
    let lab = Lab::shared();
    let expression = |it: Value| json!({ "rollout": { "after": { "matchExpressions": [it] } } });
    for mut spec in [
        json!({ "rollout": { "after": {}, "soak": "10 minutes" } }),
        json!({ "rollout": { "after": {}, "soak": "10" } }),
        json!({ "rollout": { "soak": "10m" } }),
        json!({ "rollout": { "after": { "matchLabels": { "a b": "1" } } } }),
        json!({ "rollout": { "after": { "matchLabels": { "wave": "1,2" } } } }),
        expression(json!({ "key": "wave", "operator": "Equals", "values": ["1"] })),
        expression(json!({ "key": "wave", "operator": "In" })),
        expression(json!({ "key": "wave", "operator": "Exists", "values": ["1"] })),
        json!({ "rebuild": ["game.player"] }),
        json!({ "removalPolicy": "keep" }),
        spec(json!({ "adoptFrom": "no-namespace" })),
    ] {
        spec["configMapRef"] = json!({ "name": "tables" });
        let refusal = lab.try_create(Tcaplus, "t", json!({ "spec": spec })).map_err(|(code, _)| code);
        assert_eq!(refusal, Err(422), "{spec}");
    }
}
