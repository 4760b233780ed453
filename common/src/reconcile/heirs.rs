//! Whether another resource is to take over the tables of one that is being deleted.
//!
//! A rename in Git creates one resource and prunes the other at once. The heir could recover the tables from the
//! recycle bin, but the realm would be down meanwhile.

use kube::{api::ListParams, core::ObjectList};
use tcaplus_api::Tcaplus;

use crate::{
    api_server::{ApiError, ApiServer, resources},
    resource::Resource,
};

/// Asks the API server, since the heir may belong to the other operator or to another shard.
pub(super) async fn exist(api: &ApiServer, resource: &Resource) -> Result<bool, ApiError> {
    let naming_it = ListParams::default().fields(&format!("spec.target.adoptFrom={}", resource.key));
    let list = |namespace| api.call::<ObjectList<Tcaplus>>(resources(namespace).list(&naming_it));
    let named = match list(None).await {
        Err(error) if error.code() == Some(403) => list(Some(resource.key.namespace())).await,
        listed => listed,
    };
    let named = match named {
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
