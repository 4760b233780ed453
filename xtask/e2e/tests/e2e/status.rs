//! What both operators report, and that they write nothing when there is nothing to report.

use crate::prelude::*;

for_both!(
    an_edit_during_downtime_is_applied_and_a_plain_restart_writes_nothing,
    a_fix_clears_a_failure,
    a_wait_does_not_take_the_old_ready_for_the_new,
    each_reconcile_logs_why_it_ran_and_own_writes_cause_none,
    suspend_reports_and_changes_nothing,
);

fn an_edit_during_downtime_is_applied_and_a_plain_restart_writes_nothing(variant: Variant) {
    let (lab, first) = running(variant, "");
    first.stop();
    lab.edit("t", &version(2));
    let second = first.twin().ready();
    assert_eq!(lab.await_verdict("t", &version(2), Accepted).applied_digest, Some(digest(&version(2))));
    second.settle();
    second.stop();

    let third = second.twin().ready();
    third.settle();
    assert_eq!(third.causes("t"), ["a resync"]);
    assert_eq!(third.writes(), [""; 0]);
    assert!(!third.proxy.requests().iter().any(|seen| seen.path.ends_with("/events")));
}

fn a_fix_clears_a_failure(variant: Variant) {
    let (lab, _operator) = running(variant, "");
    let broken = lab.submit("t", &file("/* 玩家 */ message Player { uint32 id = ; }"), InvalidSchema);
    assert_has!(ready(&broken).1, "game.proto:3:39");
    assert_eq!(broken.condition("Stalled").unwrap().status, "True");
    assert_eq!((broken.applied_digest, broken.tables.len()), (Some(digest(&version(1))), 1));

    let empty = lab.submit("t", &proto::Files::new(), InvalidSchema);
    assert_has!(ready(&empty).1, ".proto");

    let fixed = lab.submit("t", &version(2), Accepted);
    assert_eq!(fixed.conditions.len(), 1);
    // The second failure has an event with its own text, and not a count on the first.
    let events = eventually("four events", || {
        Some(lab.list(Event)).filter(|all| all.len() == 4).ok_or("fewer".into())
    });
    let warnings =
        events.iter().filter(|event| event["type"] == "Warning" && event["reason"] == "InvalidSchema");
    assert_eq!(
        warnings.filter(|event| event["note"].as_str().unwrap().contains("game.proto:3:39")).count(),
        1
    );
}

fn a_wait_does_not_take_the_old_ready_for_the_new(variant: Variant) {
    let (lab, operator) = running(variant, "");
    operator.stop();
    lab.patch_spec("t", json!({ "checksum": digest(&version(2)) }));
    assert!(!lab.try_kubectl("wait tcaplus/t --for=condition=Ready --timeout=0", "").status.success());

    let _operator = operator.twin().ready();
    let waiting = lab.await_reason("t", ChecksumMismatch);
    assert_has!(ready(&waiting).1, digest(&version(1)), digest(&version(2)));
    assert!(waiting.condition("Reconciling").is_some());
    assert_eq!(lab.submit("t", &version(3), ChecksumMismatch).applied_digest, Some(digest(&version(1))));

    lab.edit("t", &version(2));
    lab.kubectl("wait tcaplus/t --for=condition=Ready --timeout=120s");
    assert_eq!(lab.status("t").applied_digest, Some(digest(&version(2))));

    lab.patch_spec("t", json!({ "checksum": null }));
    lab.edit("t", &version(3));
    lab.kubectl(&format!(
        "wait tcaplus/t --for=jsonpath={{.status.appliedDigest}}={} --timeout=120s",
        digest(&version(3))
    ));
}

fn each_reconcile_logs_why_it_ran_and_own_writes_cause_none(variant: Variant) {
    let (lab, operator) = running(variant, "");
    operator.settle();
    let before = operator.causes("t").len();

    lab.patch_spec("t", json!({ "checksum": "again" }));
    operator.settle();
    lab.set_config_map("t", &version(2));
    operator.settle();
    assert_eq!(operator.causes("t")[before..], ["the resource changed", "its ConfigMap changed"]);
}

fn suspend_reports_and_changes_nothing(variant: Variant) {
    let (lab, operator) = running(variant, "");
    lab.patch_spec("t", json!({ "suspend": true }));
    lab.await_reason("t", Accepted);
    let before = operator.writes().len();

    let status = lab.submit("t", &version(2), Suspended);
    assert_eq!((status.applied_digest, status.conditions.len()), (Some(digest(&version(1))), 1));
    lab.submit("t", &version(0), ApprovalRequired);
    lab.submit("t", &version(2), Suspended);
    assert!(operator.writes()[before..].iter().all(|write| write.ends_with("/status")));

    lab.patch_spec("t", json!({ "suspend": null }));
    lab.await_verdict("t", &version(2), Accepted);
    assert_eq!(lab.get(ConfigMap, "t")["data"], json!(version(2)));
}

#[test]
fn resources_at_rest_stay_unwritten_with_both_operators_running() {
    let lab = Lab::shared();
    for n in 0..200 {
        let files = if n % 5 == 0 { file("not a proto") } else { version(1) };
        lab.add(Variant::BOTH[n % 2], &format!("t{n}-{}", Variant::BOTH[n % 2].folder()), &files, json!({}));
    }
    // Reconciles more than a second apart, so that a rewritten timestamp would differ.
    let operators = Variant::BOTH.map(|variant| lab.start(variant, "--resync 1500ms"));
    until("every status", || {
        lab.list(Tcaplus).iter().all(|resource| resource["status"]["observedGeneration"] == 1)
    });

    let settled = lab.versions();
    operators.iter().for_each(|operator| operator.await_reconciles(250));
    assert_eq!(lab.versions(), settled);
    for (operator, other) in operators.iter().zip(["-external", "-owned"]) {
        assert!(!operator.writes().iter().any(|write| write.contains(other)));
    }
}

#[test]
fn what_the_first_release_stored_still_guards() {
    let lab = Lab::shared();
    lab.add(External, "t", &version(0), json!({}));
    let stored: Value = serde_json::from_str(include_str!("stored/status-1.json")).unwrap();
    lab.patch(Tcaplus, "t/status", json!({ "status": stored }));
    let _operator = lab.start(External, "");

    let held = lab.await_verdict("t", &version(0), ApprovalRequired);
    assert_has!(ready(&held).1, "player", "f2");
    assert!(held.record.is_some() && held.unknown.is_empty(), "{held:?}");
}

for_both!(history_has_the_change_cause);

fn history_has_the_change_cause(variant: Variant) {
    let lab = Lab::shared();
    let _operator = lab.start(variant, "");
    lab.add(variant, "t", &version(1), json!({}));
    assert_eq!(lab.await_reason("t", Accepted).history[0].change_cause, None);
    let cause = |text: &str| json!({ "metadata": { "annotations": { "kubernetes.io/change-cause": text } } });
    lab.patch(ConfigMap, "t", cause("build 41"));
    lab.patch(Tcaplus, "t", cause("\"guilds\"\nfor 1.4"));
    lab.patch_spec("t", json!({ "checksum": "seen" }));
    lab.await_reason("t", Accepted);
    let expected = if variant == External { "build 41; " } else { "" }.to_owned() + r#""guilds"\nfor 1.4"#;
    assert_eq!(lab.submit("t", &version(2), Accepted).history[0].change_cause, Some(expected));
}
