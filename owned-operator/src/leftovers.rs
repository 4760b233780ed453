//! Clears up the ConfigMaps that a resource still controls and no longer wants.

use std::cell::RefCell;

use kube::ResourceExt;
use tcaplus_operator::{ApiError, Key};

use crate::{
    claims::Claims,
    config_map::ConfigMaps,
    ownership::{OwningResource, Standing},
};

/// One that cannot be settled now stays noted for the next reconcile.
pub async fn prune(
    claims: &RefCell<Claims>,
    config_maps: &ConfigMaps<'_>,
    resource: &Key,
) -> Result<(), ApiError> {
    let leftovers = claims.borrow_mut().take_leftovers(resource);
    let mut result = Ok(());
    for leftover in leftovers {
        let settled = settle(config_maps, leftover.name()).await;
        if !matches!(settled, Ok(true)) {
            claims.borrow_mut().note_controlled(resource, &leftover);
        }
        result = result.and(settled.map(drop));
    }
    result
}

/// Deletes a ConfigMap that a rename left behind, or releases one whose resource switched to `configMapRef`.
/// Returns false if that has to wait.
async fn settle(config_maps: &ConfigMaps<'_>, name: &str) -> Result<bool, ApiError> {
    let Some(leftover) = config_maps.get(name).await? else { return Ok(true) };
    let Some(resource) = config_maps.live_resource().await? else { return Ok(true) };
    let owner = OwningResource { name: &resource.name_any(), uid: &resource.uid().unwrap_or_default() };
    match &resource.spec.config_map_template {
        _ if owner.standing(&leftover) != Standing::Controlled => {}
        _ if resource.spec.is_suspended() => return Ok(false),
        Some(template) if template.name == name || leftover.metadata.deletion_timestamp.is_some() => {}
        Some(_) => config_maps.delete(&leftover).await?,
        None => drop(config_maps.replace(&owner.released(leftover)).await?),
    }
    Ok(true)
}
