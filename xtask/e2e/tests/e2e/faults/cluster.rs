//! Faults of the cluster itself. Those that would hurt other tests get a cluster of their own.

use crate::prelude::*;

/// Both operators, serving all namespaces, each with a resource that is named after it.
fn both_running() -> (Lab, [Operator; 2]) {
    let lab = Lab::on(Bed::start(&[]));
    let operators = Variant::BOTH.map(|variant| lab.spawn(variant, "--watch-timeout 2s").ready());
    add_both(&lab);
    (lab, operators)
}

fn add_both(lab: &Lab) {
    Variant::BOTH.iter().for_each(|variant| lab.add(*variant, variant.folder(), &version(1), json!({})));
    lab.await_all_applied(2, &version(1));
}

fn edit_both(lab: &Lab, count: usize) {
    Variant::BOTH.iter().for_each(|variant| lab.edit(variant.folder(), &version(count)));
}

#[test]
fn they_outlive_an_api_server_restart_the_loss_of_rbac_and_a_reinstalled_crd() {
    let (lab, operators) = both_running();
    lab.bed.cluster.restart_api_server().unwrap();
    until("the CRD to be served", || lab.bed.admin.call("GET", &lab.path(Tcaplus, "owned"), None).is_ok());
    edit_both(&lab, 2);
    lab.await_all_applied(2, &version(2));

    lab.kubectl("delete clusterrole owned-operator external-operator");
    for operator in &operators {
        until("the refusal to be logged", || operator.log_text().contains("restore this account's RBAC"));
        until("both watches to be down", || operator.metric("tcaplus_watch_up") == 0.0);
    }
    edit_both(&lab, 3);
    let install = |folder| {
        tcaplus_testkit::stdout_of(&mut lab.bed.kubectl(&format!("apply -k deploy/{folder}"))).unwrap()
    };
    Variant::BOTH.iter().for_each(|variant| drop(install(variant.folder())));
    lab.await_all_applied(2, &version(3));

    let deaf = operators[0].hold_resource_watch();
    lab.kubectl("delete crd tcaplus.example.blazehu.com");
    deaf.release();
    for operator in &operators {
        until("the missing CRD to be logged", || operator.log_text().contains("CRD is gone"));
        until("it to forget the resources", || operator.metric("tcaplus_resources") == 0.0);
    }
    install("crd");
    lab.kubectl("wait --for=condition=Established crd/tcaplus.example.blazehu.com");
    add_both(&Lab::on(lab.bed.clone()));
}

#[test]
fn an_undecodable_resource_hurts_only_itself() {
    let (lab, operators) = both_running();
    let anything = json!({ "type": "object", "x-kubernetes-preserve-unknown-fields": true });
    let loose = json!({ "name": "v1", "served": true, "storage": true, "subresources": { "status": {} }, "schema": { "openAPIV3Schema": anything } });
    let crd = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/tcaplus.example.blazehu.com";
    lab.bed.admin.must("PATCH", crd, Some(&json!({ "spec": { "versions": [loose] } })));
    until("the loose CRD", || lab.try_create(Tcaplus, "no-spec", json!({})).is_ok());

    let mut unknown = target("1");
    unknown["deletionPolicy"] = "Obliterate".into();
    lab.add(External, "unknown-enum", &version(1), json!({ "target": unknown }));
    lab.create(Tcaplus, "wrong-type", json!({ "spec": { "configMapTemplate": [7] } }));
    let bad = ["no-spec", "unknown-enum", "wrong-type"];
    edit_both(&lab, 2);
    lab.await_all_applied(2, &version(2));

    operators.iter().for_each(Operator::stop);
    let operators = operators.map(|operator| operator.twin().ready());
    add_both(&Lab::on(lab.bed.clone()));
    for name in bad {
        operators
            .iter()
            .for_each(|operator| assert_has!(operator.log_text(), format!("{}/{name}", lab.namespace)));
        lab.delete(Tcaplus, name);
        lab.await_gone(Tcaplus, name);
    }
}

#[test]
fn other_peoples_config_maps_are_neither_listed_nor_kept() {
    let (lab, operators) = both_running();
    let peak_kib = |operator: &Operator| {
        let status = std::fs::read_to_string(format!("/proc/{}/status", operator.process.pid())).ok()?;
        status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse::<u64>().ok()
    };
    let before = operators.each_ref().map(peak_kib);

    let strangers = Lab::on(lab.bed.clone());
    let (created, applied) = ("x".repeat(500_000), "x".repeat(200_000));
    for n in 0..400 {
        strangers.create(ConfigMap, &format!("created-{n}"), json!({ "data": { "blob": created } }));
        let annotations = json!({ "kubectl.kubernetes.io/last-applied-configuration": applied });
        strangers.create(
            ConfigMap,
            &format!("applied-{n}"),
            json!({ "data": { "blob": applied }, "metadata": { "annotations": annotations } }),
        );
    }
    operators.iter().for_each(Operator::settle);
    let while_running = operators.each_ref().map(peak_kib);
    operators.iter().for_each(Operator::stop);
    let operators = operators.map(|operator| operator.twin().ready());

    lab.patch(ConfigMap, "owned", json!({ "metadata": { "labels": null }, "data": { "game.proto": "" } }));
    lab.await_config_map("owned", |repaired| repaired["data"] == json!(version(1)));
    for (n, operator) in operators.iter().enumerate() {
        let lists = operator
            .proxy
            .requests()
            .into_iter()
            .filter(|seen| seen.path == "/api/v1/configmaps" && !seen.is_watch());
        lists.for_each(|list| {
            assert!(list.query.ends_with("limit=1") || list.query.contains("labelSelector"), "{list:?}")
        });
        if cfg!(target_os = "linux") {
            assert!(while_running[n].max(peak_kib(operator)).unwrap() < before[n].unwrap() + (20 << 10));
        }
    }
}

#[test]
fn a_terminating_namespace_finishes_and_leaves_nothing_in_the_operators() {
    let lab = Lab::shared();
    let operators = Variant::BOTH.map(|variant| lab.start(variant, ""));
    add_both(&lab);
    lab.kubectl(&format!("delete namespace {} --timeout=120s", lab.namespace));
    for operator in &operators {
        until("it to forget the resources", || operator.metric("tcaplus_resources") == 0.0);
        operator.await_idle();
    }
    add_both(&Lab::named(lab.bed.clone(), &lab.namespace));
}

#[test]
fn without_the_component_a_target_says_how_to_grant_access() {
    let (lab, _operators) = both_running();
    lab.add_credentials();
    for variant in Variant::BOTH {
        lab.patch_spec(variant.folder(), json!({ "target": target("1") }));
        assert_has!(ready(&lab.await_reason(variant.folder(), CloudRejected)).1, "tencent-cloud");
    }
}
