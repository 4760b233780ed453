//! Clears up the ConfigMaps that a resource still controls and no longer wants.
//!
//! After a rename the old one stays until the new one is written. Only resources that wait for each other's names
//! give theirs up first.

use std::{cell::RefCell, collections::HashSet};

use kube::ResourceExt;
use tcaplus_operator::{ApiError, Key, Resource};

use crate::{
    claims::Claims,
    config_map::ConfigMaps,
    ownership::{OwningResource, Standing, controller},
};

/// `written` names the ConfigMap that is now in order, if one is. A leftover that cannot be settled now stays noted
/// for the next reconcile.
pub async fn prune(
    claims: &RefCell<Claims>,
    config_maps: &ConfigMaps<'_>,
    resource: &Key,
    written: Option<&str>,
) -> Result<(), ApiError> {
    let leftovers = claims.borrow_mut().take_leftovers(resource);
    let mut result = Ok(());
    for leftover in leftovers {
        let settled = settle(config_maps, leftover.name(), written).await;
        if !matches!(settled, Ok(true)) {
            claims.borrow_mut().note_controlled(resource, &leftover);
        }
        result = result.and(settled.map(drop));
    }
    result
}

/// Deletes a ConfigMap that a rename left behind, or releases one whose resource switched to `configMapRef`.
/// Returns false if that has to wait.
async fn settle(config_maps: &ConfigMaps<'_>, name: &str, written: Option<&str>) -> Result<bool, ApiError> {
    let Some(leftover) = config_maps.get(name).await? else { return Ok(true) };
    let Some(resource) = config_maps.live_resource().await? else { return Ok(true) };
    let owner = OwningResource { name: &resource.name_any(), uid: &resource.uid().unwrap_or_default() };
    match &resource.spec.config_map_template {
        _ if owner.standing(&leftover) != Standing::Controlled => {}
        _ if resource.spec.is_suspended() => return Ok(false),
        Some(template) if template.name == name || leftover.metadata.deletion_timestamp.is_some() => {}
        Some(template) if written != Some(&template.name) => return Ok(false),
        Some(_) => config_maps.delete(&leftover).await?,
        None => drop(config_maps.replace(&owner.released(leftover)).await?),
    }
    Ok(true)
}

/// Follows a name that is taken to the resource that holds it, then the name that this one wants, and so on. If that
/// leads back to a ConfigMap of this resource, none of them can go on until that one is deleted.
pub async fn break_ring(config_maps: &ConfigMaps<'_>, resource: &Resource) -> Result<(), ApiError> {
    let (mut name, mut uid) = (resource.key.name().to_owned(), resource.uid().to_owned());
    let mut waiting = HashSet::new();
    while waiting.insert(uid.clone()) {
        let live = config_maps.live_resource_named(&name).await?;
        let live = live.filter(|live| live.metadata.uid.as_ref() == Some(&uid) && !live.spec.is_suspended());
        let Some(template) = live.and_then(|live| live.spec.config_map_template) else { break };
        let Some(wanted) = config_maps.get(&template.name).await? else { break };
        let Some(holder) = controller(&wanted).filter(|it| it.kind == "Tcaplus" && it.uid != uid) else {
            break;
        };
        if holder.uid == resource.uid() && wanted.metadata.deletion_timestamp.is_none() {
            return config_maps.delete(&wanted).await;
        }
        (name, uid) = (holder.name.clone(), holder.uid.clone());
    }
    Ok(())
}
