//! The chart as Helm renders it, held against kustomize.

use std::fs;
use std::process::Command;

use anyhow::Result;
use serde_json::{Value, json};
use tcaplus_testkit::{Program, repo_root};

use crate::support::{CHART, OPERATORS, Overlay, documents, of_kind, render, with_values};

/// The release `t` in the namespace `ops`.
fn template(values: &Value) -> Result<Vec<Value>> {
    let mut helm = Command::new(Program::Helm.path()?);
    helm.args(["template", "t", "--namespace=ops", "--kube-version=1.31.0"]).arg(repo_root().join(CHART));
    documents(&with_values(&mut helm, values)?)
}

fn only(operator: &str, mut values: Value) -> Result<Vec<Value>> {
    for other in OPERATORS {
        values[other]["enabled"] = (other == operator).into();
    }
    values["crd"]["install"] = false.into();
    template(&values)
}

fn all<'a>(objects: &'a [Value], kind: &str) -> Vec<&'a Value> {
    objects.iter().filter(|object| object["kind"] == kind).collect()
}

fn pod(objects: &[Value]) -> &Value {
    &of_kind(objects, "Deployment")["spec"]["template"]
}

fn variable<'a>(pod: &'a Value, name: &str) -> &'a Value {
    let env = pod["spec"]["containers"][0]["env"].as_array().unwrap();
    env.iter().find(|it| it["name"] == name).unwrap_or_else(|| panic!("no {name}"))
}

/// What the objects of these kinds say, without the labels that only mark who installed them.
fn gist(objects: &[Value], is_chosen: impl Fn(&str) -> bool) -> Vec<String> {
    let chosen = objects.iter().filter(|object| is_chosen(object["kind"].as_str().unwrap()));
    let mut gist = Vec::from_iter(chosen.cloned().map(|mut object| {
        let metadata = object["metadata"].take();
        let namespace = (object["kind"] != "FlowSchema").then_some(&metadata["namespace"]);
        let mut labels = metadata["labels"].as_object().cloned().unwrap_or_default();
        labels.retain(|key, _| key.starts_with("rbac."));
        object["metadata"] = json!([metadata["name"], namespace, labels]);
        object.sort_all_objects();
        // The chart's names outside its namespace end in that.
        object.to_string().replace("-operator.ops", "-operator")
    }));
    gist.sort();
    gist
}

#[test]
fn its_rbac_equals_kustomizes() -> Result<()> {
    let is_rbac = |kind: &str| kind.contains("Role") || matches!(kind, "ServiceAccount" | "FlowSchema");
    let (secrets, here) = (json!({ "readSecrets": true }), json!(["ops"]));
    for operator in OPERATORS {
        for (components, values) in [
            (&[][..], json!({})),
            (
                &["tencent-cloud", "flow-schema"],
                json!({ "tencent": secrets, "flowSchema": { "enabled": true } }),
            ),
            (&["servers"], json!({ "servers": { "enabled": true } })),
            (&["servers", "single-namespace"], json!({ "namespaces": here, "servers": { "enabled": true } })),
            (&["single-namespace"], json!({ "namespaces": here })),
            (&["single-namespace", "tencent-cloud"], json!({ "namespaces": here, "tencent": secrets })),
        ] {
            let overlay =
                Overlay::new(operator, components, json!({ "namespace": "ops", "namePrefix": "t-" }))?;
            let expected = gist(&overlay.render()?, is_rbac);
            assert!(expected.len() >= 5);
            assert_eq!(gist(&only(operator, values)?, is_rbac), expected, "{operator} {components:?}");
        }
    }
    Ok(())
}

#[test]
fn its_crd_and_its_pods_equal_kustomizes() -> Result<()> {
    let shared = template(&json!({ "owned": { "enabled": false }, "external": { "enabled": false } }))?;
    assert_eq!(gist(&shared, |_| true), gist(&render(&repo_root().join("deploy/crd"))?, |_| true));
    for operator in OPERATORS {
        let overlay = Overlay::new(operator, &[], json!({ "namePrefix": "t-" }))?.render()?;
        assert_eq!(pod(&only(operator, json!({}))?)["spec"], pod(&overlay)["spec"]);
    }
    Ok(())
}

#[test]
fn argo_cd_is_told_not_to_prune_the_crd() -> Result<()> {
    let objects = template(&json!({}))?;
    let annotations = &of_kind(&objects, "CustomResourceDefinition")["metadata"]["annotations"];
    assert_eq!(annotations["argocd.argoproj.io/sync-options"], "Prune=false,Delete=false");
    Ok(())
}

#[test]
fn each_shard_has_its_own_pods_budget_and_alerts() -> Result<()> {
    let shards =
        json!([{ "name": "a", "selector": "shard=a" }, { "name": "1", "selector": "shard notin (a, b)" }]);
    let on = json!({ "enabled": true });
    let monitoring = json!({ "enabled": true, "labels": { "release": "prometheus" } });
    let objects = template(&json!({ "shards": shards, "highAvailability": on, "monitoring": monitoring }))?;
    let deployments = all(&objects, "Deployment");
    assert_eq!(deployments.len(), 4);
    for deployment in &deployments {
        let (name, spec) = (deployment["metadata"]["name"].as_str().unwrap(), &deployment["spec"]);
        let its = |kind| all(&objects, kind).into_iter().find(|it| it["metadata"]["name"] == name).unwrap();
        let selector = &shards[usize::from(name.ends_with("-1"))]["selector"];
        assert_eq!(variable(&spec["template"], "TCAPLUS_SELECTOR")["value"], *selector);
        assert_eq!(deployments.iter().filter(|it| it["spec"]["selector"] == spec["selector"]).count(), 1);
        assert_eq!(spec["replicas"], 2);
        assert_eq!(
            spec["template"]["spec"]["topologySpreadConstraints"][0]["labelSelector"],
            spec["selector"]
        );
        assert_eq!(its("PodDisruptionBudget")["spec"]["selector"], spec["selector"]);

        let (monitor, alerts) = (its("PodMonitor"), its("PrometheusRule"));
        assert_eq!(monitor["spec"]["selector"], spec["selector"]);
        assert_eq!(monitor["spec"]["podMetricsEndpoints"][0]["relabelings"][0]["replacement"], name);
        assert_eq!([monitor, alerts].map(|it| &it["metadata"]["labels"]["release"]), ["prometheus"; 2]);
        let expected = Overlay::new("owned", &["prometheus"], json!({}))?.render()?;
        let expected = of_kind(&expected, "PrometheusRule")["spec"]
            .to_string()
            .replace("owned-operator", &format!(r#"{name}\", namespace=\"ops"#));
        assert_eq!(alerts["spec"], serde_json::from_str::<Value>(&expected)?);
    }
    let dashboard = fs::read_to_string(repo_root().join("deploy/components/prometheus/dashboard.json"))?;
    let [shipped] = all(&objects, "ConfigMap")[..] else { panic!("expected one dashboard") };
    assert_eq!(shipped["data"]["tcaplus.json"], dashboard);
    assert_eq!(shipped["metadata"]["labels"]["grafana_dashboard"], "1");
    Ok(())
}

#[test]
fn the_identity_annotates_the_account_and_grants_no_secrets() -> Result<()> {
    let with_role = |role: &str| {
        let identity =
            json!({ "roleArn": format!("qcs::cam::uin/1:roleName/{role}"), "namespaces": ["a", "7"] });
        only("owned", json!({ "tencent": { "identity": identity } }))
    };
    let objects = with_role("tables")?;
    let annotations = json!({
        "tke.cloud.tencent.com/role-arn": "qcs::cam::uin/1:roleName/tables",
        "tke.cloud.tencent.com/audience": "sts.cloud.tencent.com",
        "tke.cloud.tencent.com/token-expiration": "86400",
    });
    assert_eq!(of_kind(&objects, "ServiceAccount")["metadata"]["annotations"], annotations);
    assert_eq!(variable(pod(&objects), "TCAPLUS_TENCENT_IDENTITY_NAMESPACE")["value"], "a,7");
    assert!(!json!(objects).to_string().contains("secrets"));
    assert_ne!(pod(&objects), pod(&with_role("another")?), "a new role needs new pods");
    Ok(())
}

#[test]
fn a_proxys_password_is_only_in_a_secret() -> Result<()> {
    let proxy = json!({ "url": "http://me:hunter2@proxy:3128", "noProxy": [".svc", "10.0.0.0/8"] });
    let objects = only("owned", json!({ "proxy": proxy }))?;
    let (secret, from) = (of_kind(&objects, "Secret"), &variable(pod(&objects), "HTTPS_PROXY")["valueFrom"]);
    assert_eq!(from["secretKeyRef"], json!({ "name": secret["metadata"]["name"], "key": "url" }));
    assert_eq!(secret["data"]["url"], "aHR0cDovL21lOmh1bnRlcjJAcHJveHk6MzEyOA==");
    assert_eq!(variable(pod(&objects), "NO_PROXY")["value"], ".svc,10.0.0.0/8");
    assert!(!json!(objects).to_string().contains("hunter2"));
    assert_ne!(
        pod(&objects)["metadata"],
        pod(&only("owned", json!({ "proxy": { "url": "other:1" } }))?)["metadata"]
    );

    let mine = json!({ "name": "mine", "key": "egress" });
    let objects = only("owned", json!({ "proxy": { "existingSecret": mine } }))?;
    assert_eq!(variable(pod(&objects), "HTTPS_PROXY")["valueFrom"]["secretKeyRef"], mine);
    assert!(all(&objects, "Secret").is_empty());
    Ok(())
}

#[test]
fn the_proxy_is_for_a_plain_http_endpoint_too() -> Result<()> {
    let objects = only("owned", json!({ "proxy": { "url": "proxy:3128" } }))?;
    let [https, http] = ["HTTPS_PROXY", "HTTP_PROXY"].map(|name| &variable(pod(&objects), name)["valueFrom"]);
    assert_eq!(http, https);
    Ok(())
}

#[test]
fn images_and_scheduling_reach_the_pods() -> Result<()> {
    let passed_on = json!({
        "tolerations": [{ "key": "ops", "operator": "Exists" }],
        "affinity": { "nodeAffinity": { "preferredDuringSchedulingIgnoredDuringExecution": [] } },
        "priorityClassName": "high",
        "topologySpreadConstraints": [{ "topologyKey": "zone", "labelSelector": {}, "maxSkew": 2, "whenUnsatisfiable": "DoNotSchedule" }],
    });
    let mut values = passed_on.clone();
    values["image"] = json!({ "registry": "example.com/games/", "tag": "1.10", "pullSecrets": ["pull"] });
    values["external"] = json!({ "image": "example.com/other@sha256:00" });
    values["resources"] = json!({ "limits": { "memory": "1Gi" }, "requests": null });
    values["podLabels"] = json!({ "team": "yes", "app.kubernetes.io/name": "mine" });
    values["extraEnv"] = json!([{ "name": "TCAPLUS_RESYNC", "value": "0" }]);
    for (operator, image) in OPERATORS.into_iter().zip(["games/owned-operator:1.10", "other@sha256:00"]) {
        let objects = only(operator, values.clone())?;
        let (pod, container) = (pod(&objects), &pod(&objects)["spec"]["containers"][0]);
        for (field, value) in passed_on.as_object().unwrap() {
            assert_eq!(pod["spec"][field], *value);
        }
        assert_eq!(container["image"], format!("example.com/{image}"));
        assert_eq!(container["resources"], json!({ "limits": { "memory": "1Gi" } }));
        assert_eq!(pod["spec"]["imagePullSecrets"], json!([{ "name": "pull" }]));
        assert_eq!(pod["metadata"]["labels"]["team"], "yes");
        assert_eq!(pod["metadata"]["labels"]["app.kubernetes.io/name"], format!("{operator}-operator"));
        assert_eq!(variable(pod, "TCAPLUS_RESYNC")["value"], "0");
    }
    Ok(())
}

#[test]
fn wrong_values_are_refused_by_name() {
    let (off, role) = (json!({ "enabled": false }), "qcs::cam::uin/1:role/2");
    let shard = |name, selector| json!({ "name": name, "selector": selector });
    let lent = json!({ "identity": { "roleArn": role, "namespaces": ["b"] } });
    for (values, named) in [
        (json!({ "namespace": ["a"] }), "namespace"),
        (json!({ "namespaces": ["Game"] }), "namespaces"),
        (json!({ "image": { "tag": 1.1 } }), "tag"),
        (json!({ "highAvailability": { "replicas": 1 } }), "replicas"),
        (json!({ "shards": [shard("a", " ")] }), "selector"),
        (json!({ "shards": [shard("a", "x"), shard("a", "y")] }), "two shards have the name \"a\""),
        (json!({ "shards": [shard("a", "x"), shard("b", "x")] }), "two shards have the selector \"x\""),
        (json!({ "tencent": { "identity": { "roleArn": "tables", "namespaces": ["a"] } } }), "roleArn"),
        (json!({ "tencent": { "identity": { "roleArn": role } } }), "set both"),
        (json!({ "tencent": { "identity": { "namespaces": ["a"] } } }), "set both"),
        (json!({ "tencent": lent, "namespaces": ["a"] }), "\"b\", which is not among namespaces"),
        (json!({ "proxy": { "url": "me:hunter2@proxy", "existingSecret": { "name": "s" } } }), "not both"),
        (json!({ "resources": { "requests": { "memory": "1Gi" } } }), "above its limit of 512Mi"),
        (json!({ "resources": { "limits": { "cpu": 0.005 } } }), "requests.cpu is 10m"),
        (json!({ "resources": { "limits": { "memory": "1GB" } } }), "memory"),
        (json!({ "podLabels": { "team": "a b" } }), "team"),
        (json!({ "podAnnotations": { "a b": "c" } }), "a b"),
        (json!({ "priorityClassName": "High" }), "priorityClassName"),
        (json!({ "image": { "registry": "https://example.com" } }), "registry"),
        (json!({ "extraEnv": [{ "name": "A" }, { "name": "A" }] }), "\"A\" twice"),
        (json!({ "extraEnv": [{ "name": "TCAPLUS_LISTEN", "value": ":9090" }] }), "away from the probes"),
        (
            json!({ "extraEnv": [{ "name": "TCAPLUS_NAMESPACE" }], "namespaces": ["a"] }),
            "another value sets too",
        ),
        (json!({ "extraVolumeMounts": [{ "name": "ca", "mountPath": "/ca" }] }), "not among extraVolumes"),
        (json!({ "owned": off, "external": off, "crd": { "install": false } }), "nothing to install"),
    ] {
        let error = template(&values).unwrap_err().to_string();
        let (_, said) = error.split_once(" failed: ").unwrap();
        assert!(said.contains(named) && !said.contains("hunter2"), "{values}: {said}");
    }
}
