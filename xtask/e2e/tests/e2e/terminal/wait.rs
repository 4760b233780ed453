use std::{process::Command, sync::Arc, thread};

use tcaplus_testkit::proxy::Proxy;

use super::*;

for_both!(a_ready_from_before_an_edit_does_not_pass, a_stall_ends_it_at_once_unless_it_is_mended_already);

fn a_ready_from_before_an_edit_does_not_pass(variant: Variant) {
    let (lab, operator) = running(variant, "");
    assert_has!(plugin(&lab, "wait t --timeout 0", 0), "1 resource applied");
    operator.stop();
    lab.edit("t", &version(2));
    assert_has!(plugin(&lab, "wait t --timeout 300ms", 2), "timed out", "0 of 1 applied", "OutOfDate");

    let operator = operator.twin();
    plugin(&lab, "wait tcaplus/t", 0);
    assert_eq!(lab.status("t").applied_digest, Some(digest(&version(2))));

    operator.stop();
    lab.delete(ConfigMap, "t");
    plugin(&lab, "wait t --timeout 0", 2);
}

fn a_stall_ends_it_at_once_unless_it_is_mended_already(variant: Variant) {
    let (lab, operator) = running(variant, "");
    lab.edit("t", &version(0));
    assert_has!(plugin(&lab, "wait --all --timeout 1h", 1), "ApprovalRequired", "f2");
    operator.stop();
    lab.edit("t", &version(2));
    plugin(&lab, "wait --all --timeout 0", 2);
}

#[test]
fn it_does_not_pass_on_nothing_on_a_suspended_change_or_on_a_resource_that_is_being_deleted() {
    let lab = Lab::shared();
    for nothing in
        ["wait", "wait --all", "wait -l wave=none", "wait t", "wait --selector=", "wait --all --timeout soon"]
    {
        plugin(&lab, nothing, 2);
    }
    let (lab, _operator) = running_in(lab, External, "");
    lab.patch_spec("t", json!({ "suspend": true }));
    plugin(&lab, "wait t", 0);
    lab.submit("t", &version(2), Suspended);
    assert_has!(plugin(&lab, "wait t --timeout 0", 2), "Unset spec.suspend");

    lab.submit("t", &version(1), Accepted);
    lab.patch(Tcaplus, "t", json!({ "metadata": { "finalizers": ["example.com/test"] } }));
    lab.delete(Tcaplus, "t");
    assert_has!(plugin(&lab, "wait t --timeout 0", 2), "being deleted");
}

#[test]
fn it_follows_waves_to_the_last_table_and_stops_at_a_canary_that_fails() {
    let (lab, cloud, _operator) = with_cloud(External);
    lab.set_config_map("shared", &version(1));
    realm(&lab, "canary", "canary", json!({ "target": target("1") }));
    let after = json!({ "after": { "matchLabels": { "wave": "canary" } } });
    realm(&lab, "rest", "rest", json!({ "target": target("2"), "rollout": after }));
    plugin(&lab, "wait --all", 0);

    cloud.reject_table("1", "player", "no room");
    lab.set_config_map("shared", &version(2));
    assert_has!(plugin(&lab, "wait -l wave", 1), "CloudRejected, 1 resource: canary", "no room");
    cloud.accept_table("1", "player");
    lab.set_config_map("shared", &version(3));
    assert_has!(plugin(&lab, "wait --all", 0), "2 resources applied");
    assert_eq!(cloud.table("2", "player").unwrap().fields.len(), 4);
}

/// Waits for `t` and `slow` through a proxy.
fn waiting(lab: &Lab, proxy: &Arc<Proxy>) -> thread::JoinHandle<Output> {
    let (kubeconfig, token) = (lab.dir().join("kubeconfig"), lab.bed.token(External));
    lab.bed.cluster.write_kubeconfig(&kubeconfig, token, &lab.namespace, Some(proxy.addr())).unwrap();
    let mut wait = Command::new(binary("kubectl-tcaplus"));
    wait.args(["wait", "--all", "--timeout", "2m", "--kubeconfig"]).arg(kubeconfig);
    thread::spawn(move || wait.output().unwrap())
}

#[test]
fn it_outlasts_an_outage_and_notices_an_edit_that_comes_while_it_waits() {
    let (lab, external) = running(External, "");
    lab.add(Owned, "slow", &version(1), json!({}));
    external.stop();
    let proxy = lab.proxy();
    let wait = waiting(&lab, &proxy);
    let reads = || {
        proxy
            .requests()
            .iter()
            .filter(|seen| seen.path.ends_with("/configmaps/t") && seen.status.is_some())
            .count()
    };
    until("a first look", || reads() == 1);
    let outage = proxy.inject(|_| true, Fault::Cut, 2);
    until("the outage", || outage.hits() == 2);

    lab.edit("t", &version(0));
    let _owned = lab.start(Owned, "");
    until("a second look at the ConfigMap", || reads() > 1);
    let _external = external.twin();
    assert_has!(ended(wait.join().unwrap(), 1), "trying again", "1 of 2 applied", "ApprovalRequired");
}

#[test]
fn a_restored_status_of_a_later_generation_counts_for_nothing() {
    let (lab, operator) = running(Owned, "");
    operator.stop();
    let restore = |status: Value| {
        let patch = json!({ "status": status });
        lab.kubectl(&format!("patch tcaplus t --subresource=status --type=merge -p {patch}"))
    };
    restore(json!({ "observedGeneration": 7 }));
    lab.edit("t", &version(2));
    plugin(&lab, "wait t --timeout 0", 2);
    restore(json!({ "conditions": [condition("Stalled", "InvalidSchema", 7)] }));
    plugin(&lab, "wait t --timeout 0", 2);
}

#[test]
fn it_names_the_realm_that_lacks_a_change_and_ends_once_the_canary_has_given_that_up() {
    let (lab, _operator) = running(External, "");
    lab.patch(
        Tcaplus,
        "t",
        json!({ "metadata": { "labels": { "wave": "canary" } }, "spec": { "removalPolicy": "Keep" } }),
    );
    lab.set_config_map("shared", &version(1));
    realm(&lab, "rest", "rest", json!({ "rollout": { "after": { "matchLabels": { "wave": "canary" } } } }));
    plugin(&lab, "wait --all", 0);

    lab.set_config_map("shared", &version(2));
    lab.await_verdict("rest", &version(2), WaitingForRollout);
    assert_has!(plugin(&lab, "wait rest --timeout 0", 2), "the files of t", "f3");
    lab.set_config_map("shared", &version(1));
    lab.await_verdict("rest", &version(1), Accepted);

    lab.submit("t", &version(2), Accepted);
    lab.submit("t", &version(1), Accepted);
    lab.set_config_map("shared", &version(2));
    assert_has!(plugin(&lab, "wait --all --timeout 1h", 1), "given up in t");
    assert_has!(plugin(&lab, "status rest", 0), "release the change there again");
    lab.edit("t", &version(2));
    plugin(&lab, "wait --all", 0);
}
