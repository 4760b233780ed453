//! A mutating webhook, which the API server really calls.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use base64::prelude::{BASE64_STANDARD, Engine};
use tcaplus_testkit::proxy::Responder;

use crate::prelude::*;

/// Applies a JSON patch to each object named `t` of one kind, in one namespace.
struct Webhook(Arc<Mutex<Value>>);

impl Webhook {
    fn install(lab: &Lab, resource: &str, operations: Value) -> Self {
        let patch = Arc::new(Mutex::new(json!([])));
        let current = patch.clone();
        let server = Responder::start(move |asked| {
            let mut review: Value = serde_json::from_str(&asked.body).unwrap();
            let request = review["request"].take();
            let patch = match request["name"].as_str() {
                Some("t") => current.lock().unwrap().clone(),
                Some("probe") => {
                    json!([{ "op": "add", "path": "/metadata/labels", "value": { "seen": "yes" } }])
                }
                _ => json!([]),
            };
            let patch = BASE64_STANDARD.encode(patch.to_string());
            review["response"] =
                json!({ "uid": request["uid"], "allowed": true, "patchType": "JSONPatch", "patch": patch });
            (200, review)
        });
        let rule = |resource, operations| json!({ "apiGroups": ["*"], "apiVersions": ["v1"], "operations": operations, "resources": [resource] });
        let webhook = json!({
            "name": "mutate.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None", "timeoutSeconds": 30,
            "clientConfig": { "url": server.url, "caBundle": BASE64_STANDARD.encode(server.ca_pem) },
            "namespaceSelector": { "matchLabels": { "kubernetes.io/metadata.name": lab.namespace } },
            "rules": [rule(resource, operations), rule("secrets", json!(["CREATE"]))],
        });
        let configuration = json!({ "metadata": { "name": lab.namespace }, "webhooks": [webhook] });
        lab.bed.admin.must(
            "POST",
            "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations",
            Some(&configuration),
        );
        until("the webhook to be called", || {
            lab.kubectl("create secret generic probe --dry-run=server -o=json").contains("seen")
        });
        Self(patch)
    }

    fn on_config_maps(lab: &Lab, patch: Value) -> Self {
        let webhook = Self::install(lab, "configmaps", json!(["CREATE", "UPDATE"]));
        webhook.set(patch);
        webhook
    }

    fn set(&self, patch: Value) {
        *self.0.lock().unwrap() = patch;
    }
}

fn add(path: &str, value: impl Into<Value>) -> Value {
    json!({ "op": "add", "path": path, "value": value.into() })
}

#[test]
fn a_webhook_that_freezes_and_adds_a_key_is_a_conflict_with_backoff() {
    let lab = Lab::shared();
    let webhook = Webhook::on_config_maps(&lab, json!([add("/immutable", true), add("/data/injected", "x")]));
    let operator = lab.start(Owned, "");
    lab.add(Owned, "t", &version(1), json!({}));
    let status = lab.await_reason("t", ConfigMapConflict);
    assert_has!(ready(&status).1, "mutating webhook", "adds \"injected\"");
    assert_eq!(status.applied_digest, None);

    let deletes =
        || Vec::from_iter(operator.proxy.requests().into_iter().filter(|seen| seen.method == "DELETE"));
    until("three tries", || deletes().len() >= 3);
    assert!(deletes()[2].at - deletes()[0].at >= Duration::from_secs(3));
    assert_eq!(lab.status("t"), status);

    webhook.set(json!([]));
    lab.await_reason("t", Accepted);
    assert_eq!(lab.get(ConfigMap, "t")["data"], json!(version(1)));
}

#[test]
fn a_rewritten_file_is_a_conflict_through_a_restart_a_suspension_and_a_held_plan() {
    let (lab, operator) = running(Owned, "");
    let webhook = Webhook::on_config_maps(&lab, json!([add("/data/game.proto", "// rewritten")]));
    lab.edit("t", &version(0));
    let status = lab.await_reason("t", ConfigMapConflict);
    assert_has!(ready(&status).1, "changes \"game.proto\"");
    assert_eq!(status.applied_digest, Some(digest(&version(1))));

    operator.stop();
    let operator = operator.twin().ready();
    operator.settle();
    assert_eq!(lab.status("t"), status);

    lab.patch_spec("t", json!({ "suspend": true }));
    lab.await_status("t", |status| ready(status).0 != "ConfigMapConflict");
    webhook.set(json!([]));
    operator.settle();
    assert_eq!(lab.get(ConfigMap, "t")["data"]["game.proto"], "// rewritten");
    lab.patch_spec("t", json!({ "suspend": false }));
    assert!(lab.await_reason("t", ApprovalRequired).plan.is_some());
    assert_eq!(lab.get(ConfigMap, "t")["data"], json!(version(0)));

    webhook.set(json!([add("/data/game.proto", "// rewritten")]));
    lab.delete(ConfigMap, "t");
    lab.await_reason("t", ConfigMapConflict);
    lab.delete(Tcaplus, "t");
    lab.await_gone(ConfigMap, "t");
}

#[test]
fn a_webhook_that_leaves_the_data_alone_is_no_conflict() {
    let lab = Lab::shared();
    Webhook::on_config_maps(
        &lab,
        json!([add("/immutable", true), add("/metadata/labels", json!({ "team": "a" }))]),
    );
    let (lab, operator) = running_in(lab, Owned, "");
    lab.submit("t", &version(2), Accepted);
    operator.settle();
    let writes = operator.writes().into_iter().filter(|write| write.ends_with("/t")).count();
    operator.settle();
    assert_eq!(operator.writes().into_iter().filter(|write| write.ends_with("/t")).count(), writes);
    assert_eq!(lab.get(ConfigMap, "t")["data"], json!(version(2)));
}

#[test]
fn a_spec_that_a_webhook_changes_along_with_the_finalizer_is_seen() {
    let lab = Lab::shared();
    Webhook::install(&lab, "tcaplus", json!(["UPDATE"]))
        .set(json!([add("/spec/checksum", digest(&version(9)))]));
    let _operator = lab.start(External, "");
    let mut recycling = target("1");
    recycling["deletionPolicy"] = "Recycle".into();
    lab.add(External, "t", &version(1), json!({ "target": recycling }));
    lab.await_reason("t", ChecksumMismatch);
}
