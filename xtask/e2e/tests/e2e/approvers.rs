//! The admission policy that keeps approvals to those with the verb `approve`.

use std::process::Output;

use tcaplus_simulator::Simulator;
use tcaplus_testkit::{repo_root, stdout_of};

use crate::prelude::*;

/// `dev` can edit everything in the namespace, and `dba` has the role of approvers.
fn staff(lab: &Lab, role: &str) {
    lab.kubectl("create rolebinding dev --clusterrole=edit --user=dev");
    lab.kubectl(&format!("create rolebinding dba --clusterrole={role} --user=dba"));
    until("the roles", || {
        ["patch tcaplus --as=dev", "approve tcaplus --as=dba"]
            .iter()
            .all(|it| lab.try_kubectl(&format!("auth can-i {it}"), "").status.success())
    });
}

/// Whether the policy lets it through. Any other refusal is the test's own mistake.
#[track_caller]
fn is_admitted(output: Output) -> bool {
    if !output.status.success() {
        assert_has!(String::from_utf8_lossy(&output.stderr), "needs the verb approve");
    }
    output.status.success()
}

fn may_create(lab: &Lab, user: &str, mut spec: Value) -> bool {
    spec["configMapRef"] = json!({ "name": "new" });
    let resource = json!({ "apiVersion": "example.blazehu.com/v1", "kind": "Tcaplus", "metadata": { "name": "new" }, "spec": spec });
    is_admitted(lab.try_kubectl(&format!("create --dry-run=server --as={user} -f -"), &resource.to_string()))
}

fn may_patch(lab: &Lab, user: &str, spec: &Value) -> bool {
    let line = format!("patch tcaplus t --dry-run=server --as={user} --type=merge --patch-file=/dev/stdin");
    is_admitted(lab.try_kubectl(&line, &json!({ "spec": spec }).to_string()))
}

fn with_policy(policy: &str) -> Value {
    let mut target = target("1");
    target["deletionPolicy"] = policy.into();
    json!({ "target": target })
}

fn guarded() -> Lab {
    let lab = Lab::on(Bed::start(&["tencent-cloud"]));
    stdout_of(&mut lab.bed.kubectl("apply --warnings-as-errors -k deploy/components/approvers")).unwrap();
    staff(&lab, "tcaplus-approvers");
    until("the policy", || !may_create(&lab, "dev", json!({ "approvedPlan": "plan-1" })));
    lab
}

#[test]
fn only_an_approver_sets_or_widens_an_approval_and_anyone_keeps_or_clears_it() {
    let lab = guarded();
    assert!(!may_create(&lab, "dev", with_policy("Ephemeral")));
    assert!(
        may_create(&lab, "dev", with_policy("Recycle"))
            && may_create(&lab, "dev", json!({ "approvedPlan": " " }))
    );
    let check = |cases: &[(Value, bool)]| {
        for (edit, is_anyones) in cases {
            assert_eq!(
                (may_patch(&lab, "dev", edit), may_patch(&lab, "dba", edit)),
                (*is_anyones, true),
                "{edit}"
            );
        }
    };

    lab.add(External, "t", &version(1), with_policy("Retain"));
    check(&[
        (json!({ "approvedPlan": "plan-1" }), false),
        (with_policy("Ephemeral"), false),
        (with_policy("Recycle"), true),
    ]);

    lab.patch_spec("t", json!({ "approvedPlan": "plan-1" }));
    check(&[
        (json!({ "approvedPlan": "plan-1", "suspend": true }), true),
        (json!({ "approvedPlan": null }), true),
        (json!({ "approvedPlan": "", "target": { "adopt": true } }), true),
        (json!({ "target": { "capacity": { "readCu": 100 } } }), true),
        (json!({ "approvedPlan": "plan-2" }), false),
        (with_policy("Recycle"), false),
        (json!({ "target": { "adopt": true } }), false),
        (json!({ "target": { "adoptFrom": "prod/game" } }), false),
    ]);

    lab.patch_spec("t", with_policy("Ephemeral"));
    check(&[(json!({ "suspend": true }), true), (with_policy("Retain"), true)]);
}

#[test]
fn the_plugin_approves_only_for_an_approver_and_the_operator_needs_no_such_right() {
    let (lab, cloud) = (guarded(), Simulator::start());
    lab.add_credentials();
    let _operator = lab.start(External, &format!("--tencent-endpoint {}", cloud.endpoint()));
    let mut spec = with_policy("Ephemeral");
    spec["approvedPlan"] = "plan-1".into();
    lab.add(External, "t", &version(2), spec);
    lab.await_verdict("t", &version(2), Applied);
    lab.submit("t", &version(1), ApprovalRequired);

    let refused = lab.plugin("approve t --yes --as dev", "");
    assert!(!refused.status.success());
    assert_has!(String::from_utf8_lossy(&refused.stderr), "needs the verb approve");
    let approved = lab.plugin("approve t --yes --as dba", "");
    assert!(approved.status.success(), "{approved:?}");
    lab.await_verdict("t", &version(1), Applied);

    lab.kubectl("delete tcaplus t --as=dev --timeout=120s");
    assert_eq!(cloud.recycled("1").len(), 1);
}

#[test]
fn the_charts_policy_holds_in_the_namespaces_that_it_serves() {
    let bed = Bed::start(&[]);
    let [served, other] = ["served", "other"].map(|name| Lab::named(bed.clone(), name));
    let install = "install t deploy/helm/tcaplus-operator --set crd.install=false,approvers.enabled=true,namespaces={served}";
    stdout_of(bed.cluster.helm().unwrap().current_dir(repo_root()).args(install.split(' '))).unwrap();
    let approval = || json!({ "approvedPlan": "plan-1" });
    for lab in [&served, &other] {
        staff(lab, "t-approvers.default");
    }
    until("the policy", || !may_create(&served, "dev", approval()));
    assert!(may_create(&other, "dev", approval()));
    served.add(External, "t", &version(1), json!({}));
    assert!(may_patch(&served, "dba", &approval()));
}
