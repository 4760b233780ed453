//! Resources without a Secret, which use the operator's own TKE identity.

use std::{fs, path::PathBuf, time::Duration};

use tcaplus_simulator::{EXCHANGE, Fate, PROVIDER_ID, REGION, ROLE_ARN, SECRET_ID, WEB_IDENTITY_TOKEN};

use super::*;

for_both!(the_identity_serves_listed_namespaces_with_no_right_to_secrets);

pub fn token_file(lab: &Lab) -> PathBuf {
    lab.dir().join("token")
}

/// Starts an operator as TKE would, but for the `changed` variables. It lends its identity to this namespace.
pub fn spawn(lab: &Lab, variant: Variant, endpoint: &str, flags: &str, changed: &[(&str, &str)]) -> Operator {
    let token = token_file(lab);
    fs::write(&token, WEB_IDENTITY_TOKEN).unwrap();
    let pod = [
        ("TKE_REGION", REGION),
        ("TKE_PROVIDER_ID", PROVIDER_ID),
        ("TKE_ROLE_ARN", ROLE_ARN),
        ("TKE_WEB_IDENTITY_TOKEN_FILE", token.to_str().unwrap()),
        ("RUST_LOG", "trace"),
    ];
    let flags = format!(
        "--tencent-endpoint {endpoint} --tencent-sts-endpoint {endpoint} -n {0} --tencent-identity-namespace {0} {flags}",
        lab.namespace
    );
    lab.spawn_with(&binary(variant.operator()), lab.proxy(), variant, &flags, &[&pod, changed].concat())
}

pub fn keyless(group: &str) -> Value {
    let mut spec = spec(json!({ "tableGroupId": group, "deletionPolicy": "Ephemeral" }));
    spec["target"].as_object_mut().unwrap().remove("credentialsSecretRef");
    spec
}

fn rig() -> Rig {
    let (lab, cloud) = (Lab::shared(), Simulator::start());
    let operator = spawn(&lab, External, &cloud.endpoint(), "", &[]).ready();
    Rig { lab, cloud, operator, variant: External }
}

#[track_caller]
fn assert_no_secret_is_shown(lab: &Lab, operator: &Operator) {
    let shown = format!("{} {:?} {:?}", operator.log_text(), lab.list(Tcaplus), lab.list(Event));
    for secret in WEB_IDENTITY_TOKEN.split('.').chain(["temporary-id", "temporary-key", "temporary-token"]) {
        assert!(!shown.contains(secret), "{secret} is shown");
    }
}

fn the_identity_serves_listed_namespaces_with_no_right_to_secrets(variant: Variant) {
    let (bed, cloud) = (Bed::start(&[]), Simulator::start());
    let (lab, stranger) = (Lab::on(bed.clone()), Lab::on(bed));
    let operator =
        spawn(&lab, variant, &cloud.endpoint(), &format!("-n {}", stranger.namespace), &[]).ready();

    stranger.add(variant, "t", &version(1), keyless("199"));
    let refused = stranger.await_reason("t", CloudRejected);
    assert_has!(
        ready(&refused).1,
        stranger.namespace,
        "credentialsSecretRef",
        "--tencent-identity-namespace"
    );
    assert_eq!(cloud.call_count(), 0);

    for group in ["1", "2", "3"] {
        lab.add(variant, &format!("realm-{group}"), &version(1), keyless(group));
    }
    lab.await_all_applied(3, &version(1));
    lab.delete(Tcaplus, "realm-1");
    lab.await_gone(Tcaplus, "realm-1");
    assert_eq!((cloud.recycled("1").len(), cloud.tables("2").len()), (1, 1));

    // The credentials are at hand by now, and still not for it.
    stranger.submit("t", &version(2), CloudRejected);
    stranger.delete(Tcaplus, "t");
    stranger.await_gone(Tcaplus, "t");
    let calls = cloud.calls();
    assert!(calls.iter().all(|call| !call.body.to_string().contains("\"199\"")));
    let exchanges: Vec<_> = calls.iter().filter(|call| call.action == EXCHANGE).collect();
    assert_eq!(Vec::from_iter(exchanges.iter().map(|it| &it.body["RoleSessionName"])), [variant.operator()]);
    assert_eq!(operator.metric(&format!("tcaplus_cloud_calls_total{{action=\"{EXCHANGE}\"")), 1.0);
    assert!(operator.proxy.requests().iter().all(|seen| !seen.path.contains("/secrets")));
    assert_no_secret_is_shown(&lab, &operator);
}

#[test]
fn by_default_no_namespace_is_listed() {
    let rig = Rig::new(Owned, "");
    rig.lab.add(Owned, "t", &version(1), keyless(GROUP));
    assert_has!(ready(&rig.lab.await_reason("t", CloudRejected)).1, "--tencent-identity-namespace");
    assert_eq!(rig.cloud.call_count(), 0);
}

#[test]
fn a_named_secret_is_never_replaced_by_the_identity_until_it_is_left_out() {
    let rig = rig();
    rig.add("t", &version(1), json!({}));
    assert_has!(ready(&rig.lab.await_reason("t", CloudRejected)).1, "Secret \"tencent\" does not exist");
    let blank = json!({ "spec": { "target": { "credentialsSecretRef": { "name": "" } } } });
    assert_eq!(
        rig.lab.bed.admin.call("PATCH", &rig.lab.path(Tcaplus, "t"), Some(&blank)).unwrap_err().0,
        422
    );
    assert_eq!(rig.cloud.call_count(), 0);

    rig.lab.add_credentials();
    rig.resync();
    rig.lab.await_reason("t", Applied);
    assert!(rig.cloud.calls().iter().all(|call| call.secret_id == SECRET_ID));

    rig.cloud.remove_key(SECRET_ID);
    rig.lab.patch_spec("t", json!({ "target": { "credentialsSecretRef": null } }));
    rig.lab.submit("t", &version(2), Applied);
    assert_eq!(rig.fields("player"), ["id", "f2", "f3"]);
}

#[test]
fn each_failure_of_the_login_is_named_and_clears_by_itself() {
    let rig = rig();
    let await_message = |reason: tcaplus_api::Reason, part: &str| {
        rig.resync();
        rig.lab
            .await_status("t", |status| ready(status).0 == reason.as_str() && ready(status).1.contains(part))
    };
    fs::remove_file(token_file(&rig.lab)).unwrap();
    rig.lab.add(External, "t", &version(1), keyless(GROUP));
    await_message(CloudRejected, "TKE_WEB_IDENTITY_TOKEN_FILE names");

    rig.cloud.set_web_identity_token("rotated");
    fs::write(token_file(&rig.lab), WEB_IDENTITY_TOKEN).unwrap();
    assert_has!(ready(&await_message(CloudRejected, "WebIdentityTokenError")).1, ROLE_ARN);
    assert_no_secret_is_shown(&rig.lab, &rig.operator);

    rig.cloud.intercept(|_| Fate::LoseRequest);
    await_message(CloudUnavailable, "STS did not reply");
    assert_eq!(rig.count(EXCHANGE), rig.cloud.call_count());

    fs::write(token_file(&rig.lab), "rotated").unwrap();
    rig.cloud.stop_intercepting();
    rig.lab.await_reason("t", Applied);
}

#[test]
fn work_goes_on_over_renewals_a_suspension_and_a_restart() {
    let mut rig = rig();
    rig.cloud.set_longest_session(Duration::from_secs(4));
    rig.cloud.hold_tasks();
    rig.lab.add(External, "t", &version(1), keyless(GROUP));
    until("two renewals", || {
        rig.resync();
        rig.count(EXCHANGE) > 2
    });
    rig.cloud.set_longest_session(Duration::MAX);
    rig.cloud.release_tasks();
    rig.lab.await_reason("t", Applied);

    rig.lab.patch_spec("t", json!({ "suspend": true }));
    rig.lab.await_reason("t", Applied);
    rig.operator.stop();
    rig.operator = spawn(&rig.lab, External, &rig.cloud.endpoint(), "", &[]).ready();
    assert_eq!(rig.lab.submit("t", &version(2), Suspended).pending.len(), 1);
    rig.lab.patch_spec("t", json!({ "suspend": false }));
    rig.lab.await_verdict("t", &version(2), Applied);
    assert_eq!(rig.count("CreateTables"), 1);
}

#[test]
fn a_pod_without_its_identity_exits_with_one_line() {
    let (lab, cloud) = (Lab::shared(), Simulator::start());
    let absent = lab.dir().join("absent");
    for (name, value) in [("TKE_ROLE_ARN", ""), ("TKE_WEB_IDENTITY_TOKEN_FILE", absent.to_str().unwrap())] {
        let operator = spawn(&lab, Owned, &cloud.endpoint(), "", &[(name, value), ("RUST_LOG", "warn")]);
        assert_eq!(operator.exit().code(), Some(1));
        assert_eq!(operator.log_text().lines().count(), 1);
        assert_has!(operator.log_text(), name, value, "pod-identity-webhook");
    }
}
