use anyhow::Result;
use serde_json::json;
use tcaplus_testkit::Cluster;

use crate::support::{OPERATORS, Overlay, await_rights, can, eventually, kubectl, of_kind};

#[test]
fn single_namespace_renders_nothing_cluster_wide_in_either_order() -> Result<()> {
    for operator in OPERATORS {
        let render = |order: &[&str]| Overlay::new(operator, order, json!({ "namespace": "game" }))?.render();
        let objects = render(&["single-namespace", "tencent-cloud", "high-availability", "prometheus"])?;
        assert_eq!(
            objects,
            render(&["prometheus", "high-availability", "tencent-cloud", "single-namespace"])?
        );
        for object in &objects {
            assert_eq!(object["metadata"]["namespace"], "game", "{object}");
        }
        let env = &of_kind(&objects, "Deployment")["spec"]["template"]["spec"]["containers"][0]["env"];
        let own_namespace = json!({ "fieldRef": { "fieldPath": "metadata.namespace" } });
        assert!(
            env.as_array()
                .unwrap()
                .contains(&json!({ "name": "TCAPLUS_NAMESPACE", "valueFrom": own_namespace }))
        );
    }
    Ok(())
}

#[test]
fn single_namespace_grants_rights_only_there_and_leaves_the_namespace_on_removal() -> Result<()> {
    let cluster = Cluster::start()?;
    kubectl(&cluster, "create namespace game")?;
    kubectl(&cluster, "label namespace game pod-security.kubernetes.io/warn=restricted")?;
    for operator in OPERATORS {
        let components = ["single-namespace", "tencent-cloud", "high-availability"];
        let overlay = Overlay::new(operator, &components, json!({ "namespace": "game" }))?;
        overlay.kubectl(&cluster, "apply")?;

        let account = format!("game:{operator}-operator");
        await_rights(&cluster, &account);
        for action in ["watch tcaplus", "watch configmaps", "get secrets", "update leases"] {
            assert!(can(&cluster, &account, &format!("{action} -n game")), "{account}: {action}");
            assert!(!can(&cluster, &account, &format!("{action} -n default")), "{account}: {action}");
        }
        overlay.kubectl(&cluster, "delete")?;
        assert_eq!(kubectl(&cluster, "get namespace game -o=jsonpath={.status.phase}")?, "Active");
    }
    Ok(())
}

#[test]
fn tencent_cloud_grants_get_on_secrets_and_no_more() -> Result<()> {
    let cluster = Cluster::start()?;
    for operator in OPERATORS {
        Overlay::new(operator, &["tencent-cloud"], json!({}))?.kubectl(&cluster, "apply")?;
        let account = format!("{operator}-operator-system:{operator}-operator");
        await_rights(&cluster, &account);
        for verb in ["get", "list", "watch", "create", "update"] {
            assert_eq!(can(&cluster, &account, &format!("{verb} secrets -A")), verb == "get", "{verb}");
        }
    }
    Ok(())
}

#[test]
fn servers_grants_list_and_watch_on_pods_wherever_resources_are_served() -> Result<()> {
    let cluster = Cluster::start()?;
    kubectl(&cluster, "create namespace game")?;
    Overlay::new("owned", &["servers"], json!({}))?.kubectl(&cluster, "apply")?;
    Overlay::new("external", &["single-namespace", "servers"], json!({ "namespace": "game" }))?
        .kubectl(&cluster, "apply")?;
    for (account, is_wide) in
        [("owned-operator-system:owned-operator", true), ("game:external-operator", false)]
    {
        await_rights(&cluster, account);
        for verb in ["get", "list", "watch", "patch", "delete"] {
            assert_eq!(
                can(&cluster, account, &format!("{verb} pods -n game")),
                matches!(verb, "list" | "watch"),
                "{verb}"
            );
        }
        assert_eq!(can(&cluster, account, "watch pods -n default"), is_wide);
    }
    Ok(())
}

#[test]
fn the_added_objects_select_their_own_operators_pods() -> Result<()> {
    for operator in OPERATORS {
        let objects = Overlay::new(operator, &["high-availability", "prometheus"], json!({}))?.render()?;
        let deployment = of_kind(&objects, "Deployment");
        let pod = &deployment["spec"]["template"]["spec"];
        let selector = json!({ "matchLabels": { "app.kubernetes.io/name": format!("{operator}-operator") } });

        assert_eq!(deployment["spec"]["replicas"], 2);
        assert_eq!(pod["topologySpreadConstraints"][0]["labelSelector"], selector);
        for kind in ["PodDisruptionBudget", "PodMonitor"] {
            assert_eq!(of_kind(&objects, kind)["spec"]["selector"], selector);
        }
        for kind in ["PodDisruptionBudget", "PodMonitor", "PrometheusRule"] {
            for field in ["name", "namespace"] {
                assert_eq!(
                    of_kind(&objects, kind)["metadata"][field],
                    deployment["metadata"][field],
                    "{kind}"
                );
            }
        }
        let scraped = &of_kind(&objects, "PodMonitor")["spec"]["podMetricsEndpoints"][0]["port"];
        assert_eq!(*scraped, pod["containers"][0]["ports"][0]["name"]);
    }
    Ok(())
}

#[test]
fn an_overlay_owns_no_namespace_but_the_operators_own() -> Result<()> {
    let namespaces = |overlay: Overlay| {
        let objects = overlay.render()?.into_iter().filter(|object| object["kind"] == "Namespace");
        anyhow::Ok(Vec::from_iter(objects.map(|object| object["metadata"]["name"].clone())))
    };
    let game = || json!({ "namespace": "game" });
    for operator in OPERATORS {
        let plain = || Overlay::new(operator, &[], json!({ "nameSuffix": "-a" }));
        assert_eq!(namespaces(plain()?)?, [format!("{operator}-operator-system")]);
        for moved in [Overlay::new(operator, &["prometheus"], game())?, plain()?.under(&[], game())?] {
            assert_eq!(namespaces(moved)?, [""; 0]);
        }
    }

    let (cluster, overlay) = (Cluster::start()?, Overlay::new("owned", &[], game())?);
    kubectl(&cluster, "create namespace game")?;
    let before = kubectl(&cluster, "get namespace game -o=json")?;
    overlay.kubectl(&cluster, "apply")?;
    await_rights(&cluster, "game:owned-operator");
    overlay.kubectl(&cluster, "delete")?;
    assert_eq!(kubectl(&cluster, "get namespace game -o=json")?, before);
    Ok(())
}

#[test]
fn an_overlay_can_name_another_registry() -> Result<()> {
    let image = json!({ "name": "localhost/owned-operator", "newName": "example.com/owned", "newTag": "1" });
    let objects = Overlay::new("owned", &[], json!({ "images": [image] }))?.render()?;
    let container = &of_kind(&objects, "Deployment")["spec"]["template"]["spec"]["containers"][0];
    assert_eq!(container["image"], "example.com/owned:1");
    Ok(())
}

#[test]
fn removing_one_shard_leaves_the_other_working() -> Result<()> {
    let cluster = Cluster::start()?;
    let shard = |name: &str| {
        let settings = json!({ "namespace": format!("shard-{name}"), "nameSuffix": format!("-{name}") });
        Overlay::new("external", &["high-availability"], settings)
    };
    let (a, b) = (shard("a")?, shard("b")?);
    kubectl(&cluster, "create namespace shard-a")?;
    kubectl(&cluster, "create namespace shard-b")?;
    a.kubectl(&cluster, "apply")?;
    b.kubectl(&cluster, "apply")?;
    a.kubectl(&cluster, "delete")?;

    eventually(|| !can(&cluster, "shard-a:external-operator-a", "watch tcaplus -A"));
    await_rights(&cluster, "shard-b:external-operator-b");
    assert!(can(&cluster, "shard-b:external-operator-b", "watch tcaplus -A"));
    Ok(())
}

#[test]
fn components_work_over_a_base_that_renames_and_relabels() -> Result<()> {
    let labels = json!([{ "pairs": { "app.kubernetes.io/name": "mine" }, "includeSelectors": true }]);
    let base = json!({ "labels": labels, "namespace": "team", "nameSuffix": "-a", "commonAnnotations": { "team": "a" } });
    let components = ["single-namespace", "tencent-cloud", "high-availability"];
    for operator in OPERATORS {
        let objects = Overlay::new(operator, &[], base.clone())?
            .under(&components, json!({ "namespace": "game" }))?
            .render()?;
        for object in &objects {
            assert_eq!(object["metadata"]["namespace"], "game", "{object}");
        }
        let deployment = of_kind(&objects, "Deployment");
        assert_eq!(deployment["spec"]["replicas"], 2);
        assert!(deployment.to_string().contains("TCAPLUS_NAMESPACE"));
        assert!(objects.iter().any(|it| it["kind"] == "Role" && it.to_string().contains("secrets")));
    }
    Ok(())
}

#[test]
fn flow_schema_moves_the_lease_and_nothing_else_to_its_own_priority_level() -> Result<()> {
    let cluster = Cluster::start()?;
    kubectl(&cluster, "create namespace shard-a")?;
    let level =
        kubectl(&cluster, "get prioritylevelconfiguration leader-election -o=jsonpath={.metadata.uid}")?;
    for (operator, settings, namespace, name) in [
        ("owned", json!({}), "owned-operator-system", "owned-operator"),
        ("external", json!({ "namespace": "shard-a", "nameSuffix": "-a" }), "shard-a", "external-operator-a"),
    ] {
        Overlay::new(operator, &["flow-schema"], settings)?.kubectl(&cluster, "apply")?;
        let token = cluster.service_account_token(namespace, name)?;
        // The server names the level in a header of its reply, which kubectl logs.
        let is_at_level = |path: &str| {
            let asked = cluster.kubectl().args(["get", "-v=8", "--token", &token, "--raw", path]).output();
            String::from_utf8_lossy(&asked.unwrap().stderr).contains(&level)
        };
        eventually(|| {
            is_at_level(&format!("/apis/coordination.k8s.io/v1/namespaces/{namespace}/leases/{name}"))
        });
        assert!(!is_at_level("/api/v1/configmaps"));
    }
    Ok(())
}
