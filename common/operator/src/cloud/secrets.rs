//! Notices that the Secret of a refused resource was repaired, with no right to list or watch Secrets.

use std::collections::{HashMap, HashSet};

use k8s_openapi::api::core::v1::Secret;
use kube::api::GetParams;
use tcaplus_runtime::{
    api_server::{Accept, ApiServer, requests, wire::Object},
    key::Key,
};

use super::sessions::Sessions;

/// Those of the resources whose Secret is not as they last read it. Each Secret's metadata is read once.
pub(crate) async fn changed(api: &ApiServer, sessions: &Sessions, resources: Vec<Key>) -> HashSet<Key> {
    let mut versions = HashMap::new();
    let mut changed = HashSet::new();
    for resource in resources {
        let Some(last) = sessions.secret(&resource) else { continue };
        if !versions.contains_key(&last.secret) {
            versions.insert(last.secret.clone(), version(api, &last.secret).await);
        }
        // A Secret that cannot be read now is not repaired.
        if versions[&last.secret].is_some() && versions[&last.secret] != last.version {
            changed.insert(resource);
        }
    }
    changed
}

async fn version(api: &ApiServer, secret: &Key) -> Option<String> {
    let request = requests::<Secret>(Some(secret.namespace())).get(secret.name(), &GetParams::default());
    let reply = api.send(request, Accept::Metadata).await.ok()?;
    Some(serde_json::from_slice::<Object>(&reply).ok()?.metadata.resource_version.into_owned())
}
