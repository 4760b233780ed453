//! The owned ConfigMap's content.

use crate::prelude::*;

#[test]
fn it_is_marked_repaired_after_any_drift_and_collected() {
    let (lab, _operator) = running(Owned, "");
    let owner = json!([{
        "apiVersion": "example.blazehu.com/v1", "kind": "Tcaplus", "name": "t",
        "uid": lab.get(Tcaplus, "t")["metadata"]["uid"], "controller": true, "blockOwnerDeletion": true,
    }]);
    let in_order = |config_map: &Value| {
        let metadata = &config_map["metadata"];
        config_map["data"] == json!(version(1))
            && config_map["binaryData"].is_null()
            && metadata["ownerReferences"] == owner
            && metadata["labels"]["app.kubernetes.io/managed-by"] == "owned-operator"
            && metadata["annotations"]["example.blazehu.com/owner"] == "t"
    };
    assert!(in_order(&lab.get(ConfigMap, "t")));

    let mut weakened = owner.clone();
    weakened[0]["blockOwnerDeletion"] = false.into();
    for drift in [
        json!({ "data": { "game.proto": "tampered" } }),
        json!({ "data": null }),
        json!({ "binaryData": { "extra.proto": "AAAA" } }),
        json!({ "metadata": { "labels": null, "annotations": null }, "data": { "game.proto": "" } }),
        json!({ "metadata": { "ownerReferences": null } }),
        json!({ "metadata": { "ownerReferences": weakened } }),
        json!({ "immutable": true, "data": { "game.proto": "frozen" }, "metadata": { "labels": { "team": "a" } } }),
    ] {
        assert!(!in_order(&lab.patch(ConfigMap, "t", drift)));
        lab.await_config_map("t", in_order);
    }
    assert_eq!(lab.get(ConfigMap, "t")["metadata"]["labels"]["team"], "a");
    lab.delete(ConfigMap, "t");
    lab.await_config_map("t", in_order);

    lab.delete(Tcaplus, "t");
    lab.await_gone(ConfigMap, "t");
}

#[test]
fn a_frozen_config_map_still_follows_the_template() {
    let (lab, _operator) = running(Owned, "");
    lab.patch(
        ConfigMap,
        "t",
        json!({ "immutable": true, "metadata": { "finalizers": ["example.com/hold"] } }),
    );
    lab.edit("t", &version(2));
    lab.await_status("t", |status| ready(status).1.contains("finalizers"));
    lab.patch(ConfigMap, "t", json!({ "metadata": { "finalizers": null } }));
    lab.await_verdict("t", &version(2), Accepted);
    assert_eq!(lab.get(ConfigMap, "t")["data"], json!(version(2)));
}

#[test]
fn data_equals_the_template_and_a_rename_leaves_nothing() {
    let (lab, operator) = running(Owned, "");
    let renamed: proto::Files = [("player.proto".into(), version(1)["game.proto"].clone())].into();
    lab.submit("t", &renamed, Accepted);
    let extra = &file(table("extra", ""))["game.proto"];
    lab.patch(
        ConfigMap,
        "t",
        json!({ "data": { "extra.proto": extra }, "metadata": { "annotations": { "note": "mine" } } }),
    );
    let repaired = lab.await_config_map("t", |config_map| config_map["data"] == json!(renamed));
    assert_eq!(repaired["metadata"]["annotations"]["note"], "mine");
    assert_eq!(lab.status("t").tables.len(), 1);

    // A second rename overtakes the status write that would have recorded the first.
    let held = operator.proxy.inject(is_status_write, Fault::Hold, 1);
    lab.patch_spec("t", json!({ "configMapTemplate": { "name": "second" } }));
    until("the status write", || held.hits() == 1);
    lab.patch_spec("t", json!({ "configMapTemplate": { "name": "third" } }));
    held.release();
    lab.await_reason("t", Accepted);
    operator.settle();
    assert_eq!(Vec::from_iter(lab.versions().into_keys()), ["ConfigMap \"third\"", "Tcaplus \"t\""]);
}

#[test]
fn a_rename_during_downtime_leaves_nothing_even_without_the_label() {
    let (lab, operator) = running(Owned, "");
    operator.stop();
    let mut unrecorded = lab.get(ConfigMap, "t");
    unrecorded["metadata"]["resourceVersion"].take();
    lab.create(ConfigMap, "unrecorded", unrecorded);
    lab.patch(ConfigMap, "t", json!({ "metadata": { "labels": null } }));
    lab.patch_spec("t", json!({ "configMapTemplate": { "name": "new" } }));

    let _operator = operator.twin().ready();
    lab.await_gone(ConfigMap, "t");
    lab.await_gone(ConfigMap, "unrecorded");
    lab.await_config_map("new", |config_map| config_map["data"] == json!(version(1)));
}

#[test]
fn a_rename_keeps_the_old_config_map_until_the_new_one_is_written_and_names_can_be_swapped() {
    let (lab, first) = running(Owned, "");
    let rename = |resource, name| lab.patch_spec(resource, json!({ "configMapTemplate": { "name": name } }));
    let await_owners = |expected: Value| {
        until(&format!("the owners {expected}"), || {
            let owners = lab.list(ConfigMap).into_iter().filter_map(|it| {
                let (meta, text) = (&it["metadata"], |value: &Value| value.as_str().map(String::from));
                Some((text(&meta["name"])?, text(&meta["ownerReferences"][0]["name"])?))
            });
            Value::from_iter(owners.filter(|(name, _)| !name.starts_with("barrier"))) == expected
        })
    };
    lab.add(Owned, "u", &version(2), json!({}));
    lab.add(Owned, "v", &version(3), json!({}));
    await_owners(json!({ "t": "t", "u": "u", "v": "v" }));
    let old = ["t", "u"].map(|name| lab.get(ConfigMap, name));

    // u waits for t, which waits for a stranger, and then for a quota.
    lab.create(ConfigMap, "new", json!({}));
    for (resource, name) in [("t", "new"), ("u", "t")] {
        rename(resource, name);
        lab.await_reason(resource, ConfigMapConflict);
    }
    first.stop();
    let operator = first.twin().ready();
    operator.settle();
    assert_eq!(["t", "u"].map(|name| lab.get(ConfigMap, name)), old);

    lab.kubectl("create quota none --hard=configmaps=0");
    until("the quota to bite", || {
        lab.try_kubectl("create configmap probe --dry-run=server", "").status.code() == Some(1)
    });
    lab.delete(ConfigMap, "new");
    assert_has!(ready(&lab.await_reason("t", ConfigMapNotFound)).1, "quota");
    assert_eq!(["t", "u"].map(|name| lab.get(ConfigMap, name)), old);
    lab.kubectl("delete quota none");
    await_owners(json!({ "new": "t", "t": "u", "v": "v" }));

    rename("t", "t");
    rename("u", "new");
    await_owners(json!({ "t": "t", "new": "u", "v": "v" }));
    rename("t", "new");
    rename("u", "v");
    rename("v", "t");
    await_owners(json!({ "new": "t", "v": "u", "t": "v" }));
    for (resource, name, fields) in [("t", "new", 1), ("u", "v", 2), ("v", "t", 3)] {
        lab.await_verdict(resource, &version(fields), Accepted);
        assert_eq!(lab.get(ConfigMap, name)["data"], json!(version(fields)));
    }
}

#[test]
fn a_refused_config_map_is_reported_and_retried() {
    let lab = Lab::shared();
    let _operator = lab.start(Owned, "");
    lab.kubectl("create quota none --hard=configmaps=0");
    until("the quota to bite", || {
        lab.try_kubectl("create configmap probe --dry-run=server", "").status.code() == Some(1)
    });
    lab.add(Owned, "t", &version(1), json!({}));
    assert_has!(ready(&lab.await_reason("t", ConfigMapNotFound)).1, "quota");
    lab.kubectl("delete quota none");
    lab.await_reason("t", Accepted);
}

#[test]
fn nothing_of_the_resource_is_copied_and_its_manifest_shows_no_diff() {
    let lab = Lab::shared();
    let _operator = lab.start(Owned, "");
    let manifest = json!({
        "apiVersion": "example.blazehu.com/v1", "kind": "Tcaplus",
        "metadata": {
            "name": "t",
            "labels": { "app.kubernetes.io/instance": "game", "kustomize.toolkit.fluxcd.io/name": "game" },
            "annotations": { "argocd.argoproj.io/tracking-id": "game:example.blazehu.com/Tcaplus:game/t" },
        },
        "spec": { "configMapTemplate": { "name": "p", "data": version(1) } },
    });
    assert!(lab.try_kubectl("apply -f -", &manifest.to_string()).status.success());
    lab.await_reason("t", Accepted);

    let metadata = lab.get(ConfigMap, "p")["metadata"].take();
    assert_eq!(metadata["labels"], json!({ "app.kubernetes.io/managed-by": "owned-operator" }));
    assert_eq!(metadata["annotations"], json!({ "example.blazehu.com/owner": "t" }));
    let diff = lab.try_kubectl("diff -f -", &manifest.to_string());
    assert!(diff.status.success(), "{diff:?}");

    // The status write must leave others' fields to them, or server-side apply would stop pruning.
    let managers = lab.get(Tcaplus, "t")["metadata"]["managedFields"].take();
    let owns = |manager: &str, part: &str| {
        managers
            .as_array()
            .unwrap()
            .iter()
            .any(|one| one["manager"] == manager && one["fieldsV1"][part].is_object())
    };
    assert!(
        owns("kubectl-client-side-apply", "f:spec") && owns("kubectl-client-side-apply", "f:metadata"),
        "{managers}"
    );
    assert!(owns("owned-operator", "f:status") && !owns("owned-operator", "f:spec"), "{managers}");
}

#[test]
fn an_old_config_map_that_may_not_be_deleted_is_reported() {
    let (lab, operator) = running(Owned, "");
    let policy = operator.proxy.inject(|seen| seen.method == "DELETE", Fault::Status(403), usize::MAX);
    lab.patch_spec("t", json!({ "configMapTemplate": { "name": "new" } }));
    assert_has!(ready(&lab.await_reason("t", ConfigMapConflict)).1, "cannot be deleted");
    policy.remove();
    lab.await_reason("t", Accepted);
    assert_eq!(lab.find(ConfigMap, "t"), None);
}
