//! The operator that kube's documentation leads to, for the benchmark to compare with: a stock `Controller`
//! with 16 workers and metadata-only ConfigMap watches. It compiles nothing, guards nothing, publishes no
//! event, and writes a digest and `Ready` only when they differ.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use futures::StreamExt;
use k8s_openapi::{api::core::v1::ConfigMap, apimachinery::pkg::apis::meta::v1::ObjectMeta};
use kube::{
    Api, Client, Resource, ResourceExt,
    api::{PartialObjectMeta, Patch, PatchParams},
    runtime::{
        Controller,
        controller::{Action, Config},
        reflector::ObjectRef,
        watcher,
    },
};
use serde_json::json;
use tcaplus_api::Tcaplus;
use tcaplus_e2e::proto::digest;

const MANAGER: &str = "textbook-operator";

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let client = Client::try_default().await?;
    let controller = Controller::new(Api::<Tcaplus>::all(client.clone()), watcher::Config::default());
    let store = controller.store();
    let controller = match std::env::args().nth(1).as_deref() {
        Some("owned") => controller.owns(Api::<ConfigMap>::all(client.clone()), watcher::Config::default()),
        Some("external") => {
            let config_maps = Api::<PartialObjectMeta<ConfigMap>>::all(client.clone());
            controller.watches(config_maps, watcher::Config::default(), move |config_map| {
                let refers = |resource: &&Arc<Tcaplus>| {
                    resource.spec.config_map_name() == config_map.metadata.name.as_deref()
                        && resource.metadata.namespace == config_map.metadata.namespace
                };
                store
                    .state()
                    .iter()
                    .filter(refers)
                    .map(|resource| ObjectRef::from_obj(&**resource))
                    .collect::<Vec<_>>()
            })
        }
        _ => anyhow::bail!("usage: textbook-operator owned|external"),
    };
    let retry = |_, _: &kube::Error, _| Action::requeue(Duration::from_secs(1));
    let reconciles =
        controller.with_config(Config::default().concurrency(16)).run(reconcile, retry, Arc::new(client));
    reconciles
        .for_each(async |result| {
            eprintln!(
                "{}",
                result.map_or_else(|error| error.to_string(), |(resource, _)| resource.to_string())
            )
        })
        .await;
    Ok(())
}

async fn reconcile(resource: Arc<Tcaplus>, client: Arc<Client>) -> Result<Action, kube::Error> {
    let (client, namespace) = (Client::clone(&client), resource.namespace().unwrap_or_default());
    let config_maps = Api::<ConfigMap>::namespaced(client.clone(), &namespace);
    let name = resource.spec.config_map_name().unwrap_or_default();
    let data: BTreeMap<String, String> = match &resource.spec.config_map_template {
        Some(template) => {
            let owner_references = Some(resource.controller_owner_ref(&()).into_iter().collect());
            let metadata = ObjectMeta { name: Some(name.into()), owner_references, ..ObjectMeta::default() };
            let desired = ConfigMap { metadata, data: Some(template.data.clone()), ..ConfigMap::default() };
            config_maps.patch(name, &PatchParams::apply(MANAGER).force(), &Patch::Apply(desired)).await?;
            template.data.clone()
        }
        None => config_maps.get(name).await?.data.unwrap_or_default(),
    };

    let (digest, status) = (digest(&data), resource.status.clone().unwrap_or_default());
    if status.applied_digest.as_ref() != Some(&digest)
        || Some(status.observed_generation) != resource.metadata.generation
    {
        let since = status
            .ready()
            .map_or_else(|| json!(jiff::Timestamp::now()), |ready| json!(ready.last_transition_time));
        let ready = json!({ "type": "Ready", "status": "True", "reason": "Accepted", "message": "", "lastTransitionTime": since });
        let status = json!({ "observedGeneration": resource.metadata.generation, "appliedDigest": digest, "conditions": [ready] });
        let resources = Api::<Tcaplus>::namespaced(client, &namespace);
        resources
            .patch_status(
                &resource.name_any(),
                &PatchParams::default(),
                &Patch::Merge(json!({ "status": status })),
            )
            .await?;
    }
    Ok(Action::await_change())
}
