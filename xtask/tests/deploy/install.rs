use std::fs;

use anyhow::Result;
use serde_json::json;
use tcaplus_testkit::{Cluster, repo_root, stdout_of};

use crate::support::{OPERATORS, await_rights, can, eventually, kubectl, of_kind, render};

const OWNED: &str = "owned-operator-system:owned-operator";
const EXTERNAL: &str = "external-operator-system:external-operator";

fn cluster_with_both_operators() -> Result<Cluster> {
    let cluster = Cluster::start()?;
    for operator in OPERATORS {
        kubectl(&cluster, &format!("apply --warnings-as-errors -k deploy/{operator}"))?;
        await_rights(&cluster, &format!("{operator}-operator-system:{operator}-operator"));
    }
    Ok(cluster)
}

#[test]
fn the_pods_pass_the_restricted_level_that_their_namespace_enforces() -> Result<()> {
    let cluster = cluster_with_both_operators()?;
    for operator in OPERATORS {
        let objects = render(&repo_root().join("deploy").join(operator))?;
        let metadata = json!({ "name": "pod", "namespace": format!("{operator}-operator-system") });
        let spec = &of_kind(&objects, "Deployment")["spec"]["template"]["spec"];
        let mut pod = json!({ "apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec });
        let admit = |pod: String| {
            let file = cluster.dir().join("pod.json");
            fs::write(&file, pod)?;
            stdout_of(cluster.kubectl().args(["create", "--dry-run=server", "-f"]).arg(file))
        };
        admit(pod.to_string())?;

        pod["spec"]["securityContext"] = json!({});
        assert!(admit(pod.to_string()).unwrap_err().to_string().contains("violates PodSecurity"));
    }
    Ok(())
}

#[test]
fn each_operator_has_only_the_rights_that_it_needs() -> Result<()> {
    let cluster = cluster_with_both_operators()?;
    let rights = [
        ("watch tcaplus -A", true, true),
        ("patch tcaplus --subresource=status -A", true, true),
        ("update tcaplus --subresource=finalizers -A", true, false),
        ("create tcaplus", false, false),
        ("delete tcaplus", false, false),
        ("watch configmaps -A", true, true),
        ("create configmaps", true, false),
        ("update configmaps", true, false),
        ("patch configmaps", true, false),
        ("delete configmaps", true, false),
        ("create events.events.k8s.io -A", true, true),
        ("list pods", false, false),
        ("get secrets", false, false),
        ("list secrets", false, false),
        ("update leases -n owned-operator-system", true, false),
        ("update leases -n external-operator-system", false, true),
        ("update leases -n kube-system", false, false),
    ];
    for (action, owned, external) in rights {
        assert_eq!(
            (can(&cluster, OWNED, action), can(&cluster, EXTERNAL, action)),
            (owned, external),
            "{action}"
        );
    }
    Ok(())
}

#[test]
fn the_built_in_roles_cover_the_resource() -> Result<()> {
    let cluster = Cluster::start()?;
    for role in ["view", "edit"] {
        kubectl(
            &cluster,
            &format!("create rolebinding {role} --clusterrole={role} --serviceaccount=default:{role}"),
        )?;
    }
    eventually(|| can(&cluster, "default:edit", "patch tcaplus"));

    assert!(can(&cluster, "default:view", "list tcaplus"));
    assert!(!can(&cluster, "default:view", "patch tcaplus"));
    assert!(!can(&cluster, "default:edit", "update tcaplus --subresource=status"));
    Ok(())
}

#[test]
fn removing_one_operator_keeps_the_other_and_every_resource() -> Result<()> {
    let cluster = cluster_with_both_operators()?;
    let samples = "-f samples/owned.yaml -f samples/game-owned.yaml -f samples/game-external.yaml -f samples/target.yaml";
    kubectl(&cluster, &format!("create {samples}"))?;
    kubectl(&cluster, "create -k samples/kustomize")?;
    let everything = "get tcaplus,configmaps,crd -o=jsonpath={.items[*].metadata.resourceVersion}";
    let before = kubectl(&cluster, everything)?;

    kubectl(&cluster, "delete -k deploy/owned/operator --timeout=120s")?;

    assert_eq!(kubectl(&cluster, everything)?, before);
    assert_eq!(kubectl(&cluster, "get deployments -A -o=name")?, "deployment.apps/external-operator\n");
    eventually(|| !can(&cluster, OWNED, "list tcaplus"));
    assert!(can(&cluster, EXTERNAL, "list tcaplus"));
    kubectl(&cluster, "get clusterroles tcaplus-view tcaplus-edit")?;
    Ok(())
}
