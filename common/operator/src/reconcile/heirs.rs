//! Whether another resource is to take over the tables of one that is being deleted.
//!
//! A rename in Git creates one resource and prunes the other at once. The heir could recover the tables from the
//! recycle bin, but the realm would be down meanwhile.

use kube::{api::ListParams, core::ObjectList};
use tcaplus_api::Tcaplus;
use tcaplus_runtime::api_server::{ApiError, ApiServer};

use crate::resource::{Resource, resources};

/// Asks the API server, since the heir may belong to the other operator or to another shard. An operator that may
/// not list the whole cluster asks in each namespace that it serves.
pub(super) async fn exist(api: &ApiServer, served: &[String], resource: &Resource) -> Result<bool, ApiError> {
    let is_forbidden =
        |result: &Result<bool, ApiError>| result.as_ref().is_err_and(|it| it.code() == Some(403));
    let anywhere = exist_in(api, None, resource).await;
    if !is_forbidden(&anywhere) {
        return anywhere;
    }
    let own = resource.key.namespace();
    for other in served.iter().filter(|namespace| *namespace != own) {
        let there = exist_in(api, Some(other), resource).await;
        // A namespace that was deleted took its Role with it, and must not hold up deletions in the others.
        if !is_forbidden(&there) && there? {
            return Ok(true);
        }
    }
    exist_in(api, Some(own), resource).await
}

async fn exist_in(api: &ApiServer, namespace: Option<&str>, resource: &Resource) -> Result<bool, ApiError> {
    let naming_it = ListParams::default().fields(&format!("spec.target.adoptFrom={}", resource.key));
    let named = match api.call::<ObjectList<Tcaplus>>(resources(namespace).list(&naming_it)).await {
        // A CRD that cannot select by the field does not have it.
        Err(error) if error.code() == Some(400) => return Ok(false),
        named => named?,
    };
    let heir = named.into_iter().find(|other| {
        let targets = other.spec.target.as_ref().zip(resource.spec.target.as_ref());
        other.metadata.deletion_timestamp.is_none() && targets.is_some_and(|(a, b)| a.is_same_group(b))
    });
    if let Some(heir) = &heir {
        let (namespace, name) = (&heir.metadata.namespace, &heir.metadata.name);
        tracing::info!(resource = %resource.key, namespace, name, "leaving the tables to the resource that adopts them");
    }
    Ok(heir.is_some())
}
