//! The plugin's connection flags.

use super::*;

impl Desk {
    /// kubectl and the plugin both succeed, or both fail and the plugin gives this cause.
    #[track_caller]
    fn agree(&self, kubeconfig: &str, flags: &str, refusal: Option<&str>) {
        let kubectl = self.kubectl(flags, kubeconfig, &[]);
        assert_eq!(kubectl.is_ok(), refusal.is_none(), "kubectl {flags}: {kubectl:?}");
        for line in [format!("status t {flags}"), format!("{flags} status t")] {
            match (self.plugin(&line, kubeconfig, &[]), refusal) {
                (Ok(printed), None) => assert_has!(printed, format!("{}/t", self.lab.namespace)),
                (Err(said), Some(cause)) if !said.contains("hunter2") => assert_has!(said, cause),
                (other, _) => panic!("{line}: {other:?}"),
            }
        }
    }
}

#[test]
fn flags_stand_in_for_a_kubeconfig() {
    let desk = Desk::new();
    let (cluster, absent) = (&desk.lab.bed.cluster, desk.path("absent").display().to_string());
    let (certificate, key) = cluster.client_identity();
    let [authority, certificate, key] =
        [("ca", cluster.ca_pem().to_vec()), ("crt", certificate.into()), ("key", key.into())]
            .map(|(name, pem)| desk.write(name, pem));
    let (token, trust) = (format!("--token {}", desk.token), format!("--certificate-authority {authority}"));
    for (flags, refusal) in [
        (format!("{token} {trust}"), None),
        (format!("--client-certificate {certificate} --client-key {key} {trust}"), None),
        (format!("{token} --insecure-skip-tls-verify"), None),
        (format!("{token} {trust} --tls-server-name localhost --insecure-skip-tls-verify=false"), None),
        (format!("{token} {trust} --tls-server-name other.example"), Some("other.example")),
        (format!("--token hunter2 {trust}"), Some("Unauthorized")),
    ] {
        desk.agree(
            &absent,
            &format!("-s https://{} -n {} {flags}", cluster.addr(), desk.lab.namespace),
            refusal,
        );
    }
}

#[test]
fn flags_choose_from_a_kubeconfig_and_the_last_of_two_counts() {
    let desk = Desk::new();
    let mut config = desk.plain();
    config["users"].as_array_mut().unwrap().push(json!({ "name": "stale", "user": { "token": "hunter2" } }));
    let kubeconfig = desk.save(&config);
    for (flags, refusal) in [
        ("--context x --cluster c --user u", None),
        ("--context= --kubeconfig= --namespace=", None),
        ("--user stale --user u", None),
        ("--request-timeout 0 --disable-compression", None),
        ("--request-timeout 60", None),
        ("--request-timeout=1.5m", None),
        ("--request-timeout soon", Some("--request-timeout")),
        ("--user stale", Some("Unauthorized")),
        ("--context gone", Some("gone")),
        ("--cluster gone", Some("gone")),
    ] {
        desk.agree(&kubeconfig, flags, refusal);
    }
}

#[test]
fn several_names_and_all_choose_what_they_do_in_kubectl() {
    let desk = Desk::new();
    desk.lab.add(Owned, "u", &version(1), json!({}));
    desk.lab.add(Owned, "held", &version(1), json!({}));
    let (_operator, kubeconfig) = (desk.lab.start(Owned, ""), desk.lab.bed.cluster.kubeconfig());
    let plugin = |line: &str| {
        desk.plugin(&format!("{line} -v=2 -n {}", desk.lab.namespace), kubeconfig.to_str().unwrap(), &[])
    };
    assert_has!(plugin("wait --all").unwrap(), "3 resources applied");
    let files = desk.write("game.proto", &version(2)["game.proto"]);
    assert_has!(plugin(&format!("plan --all {files}")).unwrap(), "held, t, u: 1 safe change");

    desk.lab.submit("held", &version(0), ApprovalRequired);
    assert_has!(plugin("wait t u tcaplus/t").unwrap(), "2 resources applied");
    assert_has!(plugin("wait t held").unwrap_err(), "ApprovalRequired");
    assert_has!(plugin("wait t absent").unwrap_err(), "absent");
    assert_has!(plugin("status t held").unwrap(), "1 of 2 resources ready");
    assert_has!(plugin("approve t held --yes").unwrap(), "approved plan-");
}

#[test]
fn the_impersonated_users_rights_count() {
    let desk = Desk::new();
    let kubeconfig = desk.lab.bed.cluster.kubeconfig().display().to_string();
    desk.lab.kubectl("create role reader --verb=get --resource=tcaplus");
    desk.lab.kubectl("create rolebinding reader --role=reader --group=readers");
    let namespace = format!("-n {}", desk.lab.namespace);
    let reader = format!("{namespace} --as dev --as-uid 7 --as-group other --as-group readers");
    until("the binding to count", || desk.kubectl(&reader, &kubeconfig, &[]).is_ok());
    desk.agree(&kubeconfig, &reader, None);
    desk.agree(&kubeconfig, &format!("{namespace} --as dev"), Some("User \"dev\" cannot get"));
    desk.agree(&kubeconfig, &format!("{namespace} --as-group readers"), Some("add --as"));
    desk.plugin(&format!("status t {reader} --as-user-extra scope=a"), &kubeconfig, &[]).unwrap();

    // Without the ConfigMap, `wait` cannot tell whether Ready is stale.
    let _operator = desk.lab.start(Owned, "");
    assert_has!(
        desk.plugin(&format!("wait t {reader}"), &kubeconfig, &[]).unwrap_err(),
        "cannot get ConfigMap"
    );
}

#[test]
fn a_request_that_hangs_ends_at_the_timeout_and_names_its_sender() {
    let desk = Desk::new();
    let proxy = desk.lab.proxy();
    proxy.inject(|_| true, Fault::Hang, 1);
    let line =
        format!("status t --request-timeout 1s --insecure-skip-tls-verify --server https://{}", proxy.addr());
    assert_has!(desk.plugin(&line, &desk.save(&desk.plain()), &[]).unwrap_err(), "did not answer within 1s");
    assert_has!(proxy.requests()[0].user_agent, "kubectl-tcaplus/");
}
