//! What a test may expect of its cluster.

use std::net::TcpStream;

use anyhow::Result;
use tcaplus_testkit::{Cluster, stdout_of};

fn kubectl(cluster: &Cluster, args: &str) -> Result<String> {
    stdout_of(cluster.kubectl().args(args.split(' ')))
}

#[test]
fn a_cluster_enforces_rbac_survives_a_restart_and_goes_on_drop() -> Result<()> {
    let cluster = Cluster::start()?;
    kubectl(&cluster, "create serviceaccount nobody")?;
    let kubeconfig = cluster.dir().join("nobody");
    let token = cluster.service_account_token("default", "nobody")?;
    cluster.write_kubeconfig(&kubeconfig, &token, "default", None)?;

    cluster.restart_api_server()?;
    kubectl(&cluster, "get serviceaccount nobody")?;
    let refusal = stdout_of(cluster.kubectl().env("KUBECONFIG", &kubeconfig).args(["get", "tcaplus"]));
    assert!(
        refusal.unwrap_err().to_string().contains(r#""system:serviceaccount:default:nobody" cannot list"#)
    );

    let (dir, addr) = (cluster.dir().to_owned(), cluster.addr());
    drop(cluster);
    assert!(!dir.exists());
    assert!(TcpStream::connect(addr).is_err());
    Ok(())
}

#[test]
fn the_garbage_collector_knows_the_custom_resource_from_the_start() -> Result<()> {
    let cluster = Cluster::start()?;
    let sample = tcaplus_testkit::repo_root().join("samples/owned.yaml");
    let uid = stdout_of(cluster.kubectl().args(["create", "-o=jsonpath={.metadata.uid}", "-f"]).arg(sample))?;
    let owner = serde_json::json!({ "apiVersion": "example.blazehu.com/v1", "kind": "Tcaplus", "name": "tcaplus-sample", "uid": uid });
    kubectl(&cluster, "create configmap child")?;
    kubectl(
        &cluster,
        &format!(r#"patch configmap child -p {{"metadata":{{"ownerReferences":[{owner}]}}}}"#),
    )?;

    kubectl(&cluster, "delete tcaplus tcaplus-sample")?;
    kubectl(&cluster, "wait --for=delete configmap/child --timeout=120s")?;
    Ok(())
}
