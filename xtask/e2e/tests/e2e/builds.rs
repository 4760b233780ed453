//! A build's pods name the digest that the operator has for the same files.

use std::fs;

use crate::{manual, prelude::*};

const SERVER: &str = "
apiVersion: apps/v1
kind: Deployment
metadata: {name: server}
spec:
  selector: {matchLabels: {app: server}}
  template:
    metadata: {labels: {app: server}, annotations: ANNOTATIONS}
    spec: {containers: [{name: server, image: IMAGE}]}
";

fn build(tool: usize) -> String {
    format!("IMAGE=server:1\n{}", manual::blocks("docs/gitops.md", "Put the digest")[tool])
}

#[track_caller]
fn assert_built_from(lab: &Lab, resource: &str) {
    let pod = lab.kubectl(r"get deployment server -o jsonpath={..image},{.spec.template.metadata.annotations.example\.blazehu\.com/tables}");
    assert_eq!(pod, format!("server:1,{}", lab.await_reason(resource, Accepted).applied_digest.unwrap()));
}

#[test]
fn with_kustomize() {
    let lab = Lab::shared();
    let _operator = lab.start(External, "");
    manual::run(&lab, r#"cp -R "$CHECKOUT"/samples/tree/* . && mkdir servers"#);
    fs::write(lab.dir().join("servers/server.yaml"), SERVER.replace("ANNOTATIONS", "{}")).unwrap();
    fs::write(
        lab.dir().join("servers/kustomization.yaml"),
        "resources: [server.yaml]\npatches: [{path: build.yaml}]",
    )
    .unwrap();
    manual::run(&lab, &(build(0) + "kubectl apply -k servers"));
    manual::run(&lab, &manual::blocks("docs/gitops.md", "Keep a tree")[0]);
    assert_built_from(&lab, "world");
}

#[test]
fn with_helm_even_where_it_strips_a_byte_order_mark() {
    let lab = Lab::shared();
    let _operator = lab.start(External, "");
    manual::run(
        &lab,
        r#"cp -R "$CHECKOUT"/samples/chart tables && mkdir -p servers/templates && cp tables/Chart.yaml servers"#,
    );
    let template = SERVER
        .replace("ANNOTATIONS", "{{ toJson .Values.podAnnotations }} ")
        .replace("IMAGE", "{{ quote .Values.image }} ");
    fs::write(lab.dir().join("servers/templates/server.yaml"), template).unwrap();
    let file = lab.dir().join("tables/proto/fighter.proto");
    fs::write(&file, format!("\u{feff}{}", fs::read_to_string(&file).unwrap())).unwrap();
    manual::run(&lab, &(build(1) + "helm install arena ./tables"));
    assert_built_from(&lab, "arena");
}
