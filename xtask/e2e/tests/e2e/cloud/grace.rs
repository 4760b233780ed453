//! What the rest of a deploy usually mends is Reconciling before it is Stalled.

use tcaplus_api::Reason;
use tcaplus_simulator::Fate;

use super::*;

#[track_caller]
fn assert_in_grace(lab: &Lab, name: &str, reason: Reason) {
    let status = lab.await_reason(name, reason);
    assert!(status.condition("Stalled").is_none(), "{status:?}");
    assert_has!(status.condition("Reconciling").unwrap().message, "two minutes");
}

#[test]
fn a_missing_secret_stalls_only_once_its_time_is_up_and_each_edit_gets_that_time_anew() {
    let rig = Rig::new(External, "");
    rig.add("t", &version(1), json!({ "credentialsSecretRef": { "name": "late" } }));
    assert_in_grace(&rig.lab, "t", CloudRejected);

    let long_ago = json!([{ "op": "replace", "path": "/status/conditions/1/lastTransitionTime", "value": "2020-01-01T00:00:00Z" }]);
    rig.lab.bed.admin.must("PATCH", &rig.lab.path(Tcaplus, "t/status"), Some(&long_ago));
    let stalled = rig.lab.await_status("t", |status| status.condition("Stalled").is_some());
    assert!(stalled.condition("Reconciling").is_none());
    rig.operator.await_reconciles(1);
    assert_eq!(rig.lab.status("t"), stalled);

    rig.resync();
    assert_in_grace(&rig.lab, "t", CloudRejected);
    rig.lab.add_credentials_named("late");
    rig.lab.await_reason("t", Applied);
}

#[test]
fn a_key_that_expires_at_any_call_neither_stalls_nor_fails_a_table() {
    let rig = Rig::applied(External, "", json!({}));
    for (step, action) in [(2, "DescribeTables"), (3, "CompareIdlFiles"), (4, "ModifyTables")] {
        rig.cloud.intercept(move |call| {
            if call.action == action { Fate::Fail("AuthFailure.TokenFailure") } else { Fate::Serve }
        });
        let status = rig.lab.submit("t", &version(step), CloudRejected);
        assert_eq!(status.tables[0].error, None, "{action}");
        assert_in_grace(&rig.lab, "t", CloudRejected);
        rig.cloud.stop_intercepting();
        rig.lab.await_verdict("t", &version(step), Applied);
    }
}

#[test]
fn a_table_or_a_name_that_another_resource_is_about_to_give_up_does_not_stall() {
    let rig = Rig::applied(Owned, "", json!({}));
    rig.add("heir", &version(1), json!({ "adopt": true }));
    assert_in_grace(&rig.lab, "heir", TableConflict);

    let renamed = json!({ "spec": { "configMapTemplate": { "name": "t", "data": version(1) } } });
    rig.lab.create(Tcaplus, "renamed", renamed);
    assert_in_grace(&rig.lab, "renamed", ConfigMapConflict);
}

#[test]
fn what_no_deploy_mends_stalls_at_once() {
    let rig = Rig::applied(External, "", json!({}));
    rig.add("rival", &version(1), json!({}));
    rig.add("lost", &version(1), json!({ "clusterId": "9" }));
    for (name, reason) in [("rival", TableConflict), ("lost", CloudRejected)] {
        assert!(rig.lab.await_reason(name, reason).condition("Stalled").is_some(), "{name}");
    }
}
