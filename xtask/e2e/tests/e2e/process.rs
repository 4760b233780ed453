//! Starting, stopping, probes and scope.

use std::process::Command;

use crate::prelude::*;

for_both!(a_start_that_cannot_work_fails_with_one_line, a_resource_that_changes_shard_changes_hands);

fn only_line(operator: &Operator) -> String {
    assert_eq!(operator.exit().code(), Some(1));
    let log = operator.log_text();
    let errors: Vec<&str> = log.lines().filter(|line| !line.contains("serving /metrics")).collect();
    assert_eq!(errors.len(), 1, "{log}");
    errors[0].into()
}

fn a_start_that_cannot_work_fails_with_one_line(variant: Variant) {
    let lab = Lab::shared();
    let unconfigured = Command::new(binary(variant.operator()))
        .env_clear()
        .env("KUBECONFIG", lab.dir().join("none"))
        .output()
        .unwrap();
    let said = String::from_utf8(unconfigured.stderr).unwrap();
    assert_eq!((unconfigured.status.code(), said.lines().count()), (Some(1), 1));
    assert_has!(said, "no cluster is configured", "KUBECONFIG");

    for (fault, advice) in [
        (Fault::Cut, "start the cluster"),
        (Fault::Hang, "no answer within 1s"),
        (Fault::Status(401), "rejects these credentials"),
        (Fault::Status(404), "crd | kubectl apply -f -"),
    ] {
        let proxy = lab.proxy();
        proxy.inject(|_| true, fault, usize::MAX);
        assert_has!(only_line(&lab.spawn_behind(proxy, variant, "--request-timeout 1s")), advice);
    }
    assert_has!(only_line(&lab.spawn(variant, "--selector a==b==c")), "--selector");
}

#[test]
fn a_missing_rule_is_named_at_start() {
    let lab = Lab::shared();
    let kubeconfig = lab.dir().join("kubeconfig");
    lab.bed.cluster.write_kubeconfig(&kubeconfig, lab.bed.token(External), "default", None).unwrap();
    let output =
        Command::new(binary("owned-operator")).env_clear().env("KUBECONFIG", kubeconfig).output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert_eq!((output.status.code(), said.lines().count()), (Some(1), 1));
    assert_has!(said, "RBAC", "create configmaps", "update tcaplus/finalizers");
}

#[test]
fn the_crd_subcommand_needs_no_cluster() {
    let output = Command::new(binary("owned-operator")).env_clear().arg("crd").output().unwrap();
    assert_eq!(String::from_utf8(output.stdout).unwrap(), tcaplus_api::crd_yaml());
}

#[test]
fn metrics_count_resources_by_reason_and_name_none() {
    let (lab, operator) = running(External, "");
    lab.add(External, "broken", &file("?"), json!({}));
    let counted = |reason| operator.metric(&format!("tcaplus_resources{{reason=\"{reason}\"}}"));
    until("both to be counted", || (counted("Accepted"), counted("InvalidSchema")) == (1.0, 1.0));
    lab.delete(Tcaplus, "broken");
    until("the deletion to be counted", || counted("InvalidSchema") == 0.0);

    assert!(operator.metric("tcaplus_reconciles_total{result=\"ok\"}") >= 2.0);
    assert!(operator.metric("tcaplus_reconcile_duration_seconds_count") >= 2.0);
    until("both watches", || operator.metric("tcaplus_watch_up") == 2.0);
    assert!(operator.leads() && !operator.http("/metrics").unwrap().1.contains(&lab.namespace));
    assert_eq!([operator.http("/healthz").unwrap().0, operator.http("/nothing").unwrap().0], [200, 404]);
}

#[test]
fn sigterm_lets_a_running_reconcile_finish() {
    let (lab, operator) = running(Owned, "");
    let held =
        operator.proxy.inject(|seen| seen.is_write() && seen.path.ends_with("/configmaps/t"), Fault::Hold, 1);
    lab.edit("t", &version(2));
    until("the write", || held.hits() == 1);
    operator.process.signal(Signal::Term).unwrap();
    until("it to stop being ready", || operator.http("/readyz").unwrap().0 == 503);

    held.release();
    assert!(operator.exit().success());
    assert_eq!(lab.status("t").applied_digest, Some(digest(&version(2))));
}

fn a_resource_that_changes_shard_changes_hands(variant: Variant) {
    let (lab, outside) = (Lab::shared(), Lab::shared());
    let [a, b] =
        ["a", "b"].map(|shard| lab.start(variant, &format!("--leader-elect --selector shard={shard}")));
    until("each shard to lead", || a.leads() && b.leads());
    let move_to =
        |lab: &Lab, shard| lab.patch(Tcaplus, "t", json!({ "metadata": { "labels": { "shard": shard } } }));
    for lab in [&outside, &lab] {
        lab.add(variant, "t", &version(1), json!({}));
        move_to(lab, "a");
    }
    lab.await_reason("t", Accepted);
    until("a to count it", || a.metric("tcaplus_resources") == 1.0);

    move_to(&lab, "b");
    until("the handover", || (a.metric("tcaplus_resources"), b.metric("tcaplus_resources")) == (0.0, 1.0));
    let by_a = a.writes();
    assert_eq!(lab.submit("t", &version(0), ApprovalRequired).applied_digest, Some(digest(&version(1))));
    assert_eq!(a.writes(), by_a);
    assert_eq!(outside.status("t").observed_generation, -1);
}
