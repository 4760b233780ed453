//! Checks at start-up that there is a cluster, a CRD and enough access, and says in one line what is not.

use anyhow::{anyhow, bail};
use futures::future::try_join_all;
use k8s_openapi::api::authorization::v1::{
    ResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec,
};
use kube::api::{ListParams, PostParams};
use tcaplus_net::kubeconfig::Cluster;
use tcaplus_runtime::api_server::{Accept, ApiError, ApiServer, requests};

use super::options::Options;
use crate::{
    resource::{resources, stranded_advice},
    strategy::{Permission, Strategy},
};

const RECONCILER: &[Permission] = &[
    Permission { group: "example.blazehu.com", resource: "tcaplus", verbs: &["list", "watch", "patch"] },
    Permission { group: "example.blazehu.com", resource: "tcaplus/status", verbs: &["patch"] },
    Permission { group: "", resource: "configmaps", verbs: &["get", "list", "watch"] },
];
const LEASE: Permission =
    Permission { group: "coordination.k8s.io", resource: "leases", verbs: &["get", "create", "update"] };

pub(super) async fn check<S: Strategy>(
    api: &ApiServer,
    cluster: &Cluster,
    options: &Options,
) -> anyhow::Result<()> {
    let server = cluster.url();
    let explain = |error: ApiError| match error.code() {
        Some(401) => {
            anyhow!("the API server at {server} rejects these credentials; log in again, or check KUBECONFIG")
        }
        _ => anyhow!(
            "cannot use the API server at {server}: {error}; start the cluster, or point KUBECONFIG at another"
        ),
    };

    let namespaces: Vec<Option<&str>> = match options.namespace.as_slice() {
        [] => vec![None],
        some => some.iter().map(|namespace| Some(namespace.as_str())).collect(),
    };
    let params =
        ListParams { label_selector: options.selector.clone(), limit: Some(1), ..ListParams::default() };
    let list_one = async || api.send(resources(namespaces[0]).list_metadata(&params), Accept::Object).await;
    match api.patiently(list_one).await {
        Err(error) if error.is_not_found() => {
            bail!("the Tcaplus CRD is not installed; run `{} crd | kubectl apply -f -`", S::NAME)
        }
        Err(error) if error.code() == Some(400) => bail!("--selector is not a label selector: {error}"),
        // The reviews below name every missing rule, not only this one.
        Err(error) if error.code() != Some(403) => return Err(explain(error)),
        _ => {}
    }

    let lacks = async |namespace: Option<&str>, permissions: &[Permission]| {
        let missing = missing(api, namespace, permissions).await.map_err(explain)?;
        let place =
            namespace.map_or("in all namespaces".into(), |namespace| format!("in namespace {namespace}"));
        anyhow::Ok(
            (!missing.is_empty())
                .then(|| format!("RBAC does not let this account {} {place}", missing.join(", "))),
        )
    };
    let mut refusals = Vec::new();
    for &namespace in &namespaces {
        refusals.extend(lacks(namespace, &[RECONCILER, S::PERMISSIONS].concat()).await?);
    }
    // A namespace that is deleted takes its Role along, which must not cost the others their operator.
    let fatal = match refusals.first() {
        Some(first) if refusals.len() == namespaces.len() => Some(first.clone()),
        _ if options.leader_elect => lacks(Some(cluster.namespace()), &[LEASE]).await?,
        _ => None,
    };
    if let Some(refusal) = fatal {
        let advice = namespaces[0].map(|it| format!(". {}", stranded_advice(it, None))).unwrap_or_default();
        bail!("{refusal}; apply the roles in deploy/, or check --namespace{advice}");
    }
    for refusal in refusals {
        tracing::warn!("{refusal}; serving the other namespaces, and that one once its Role is back");
    }
    Ok(())
}

async fn missing(
    api: &ApiServer,
    namespace: Option<&str>,
    permissions: &[Permission],
) -> Result<Vec<String>, ApiError> {
    let wanted = permissions
        .iter()
        .flat_map(|permission| permission.verbs.iter().map(move |verb| (permission, *verb)));
    let denied = try_join_all(wanted.map(async |(permission, verb)| {
        let (resource, subresource) =
            permission.resource.split_once('/').unwrap_or((permission.resource, ""));
        let attributes = ResourceAttributes {
            namespace: namespace.map(Into::into),
            group: Some(permission.group.into()),
            resource: Some(resource.into()),
            subresource: Some(subresource.into()),
            verb: Some(verb.into()),
            ..ResourceAttributes::default()
        };
        let spec =
            SelfSubjectAccessReviewSpec { resource_attributes: Some(attributes), ..Default::default() };
        let body = serde_json::to_vec(&SelfSubjectAccessReview { spec, ..Default::default() })?;
        let request =
            || requests::<SelfSubjectAccessReview>(None).create(&PostParams::default(), body.clone());
        let review: SelfSubjectAccessReview = api.patiently(async || api.call(request()).await).await?;
        let allowed = review.status.is_some_and(|status| status.allowed);
        Ok::<_, ApiError>((!allowed).then(|| format!("{verb} {}", permission.resource)))
    }));
    Ok(denied.await?.into_iter().flatten().collect())
}
