//! The watch pattern: follow each ConfigMap's controller ownerReference back to its resource, and make the
//! ConfigMap equal to the template.

use std::{cell::RefCell, rc::Rc, time::Duration};

use k8s_openapi::api::core::v1::ConfigMap;
use kube::ResourceExt;
use tcaplus_api::{ConfigMapTemplate, Reason, TcaplusSpec};
use tcaplus_common::{
    ApiError, ApiServer, ConfigMapEvent, Freshness, Key, Loaded, Permission, Resource, Source, Strategy,
};

use crate::{
    claims::Claims,
    config_map::ConfigMaps,
    ownership::{MANAGED_SELECTOR, Owner, Standing},
};

#[derive(Default)]
pub struct Owned {
    claims: RefCell<Claims>,
}

impl Strategy for Owned {
    const NAME: &'static str = "owned-operator";
    const RECALL: Option<&'static str> = Some(MANAGED_SELECTOR);
    // Edits come with the resource. On this watch there is only drift to repair.
    const CONFIG_MAP_PAUSE: Duration = Duration::from_millis(250);
    const PERMISSIONS: &'static [Permission] = &[
        Permission { group: "", resource: "configmaps", verbs: &["create", "update", "patch", "delete"] },
        Permission { group: "example.blazehu.com", resource: "tcaplus", verbs: &["get"] },
        Permission { group: "example.blazehu.com", resource: "tcaplus/finalizers", verbs: &["update"] },
    ];

    fn serves(spec: &TcaplusSpec) -> bool {
        spec.config_map_template.is_some()
    }

    fn on_resource(&self, resource: &Key, spec: Option<&TcaplusSpec>) {
        self.claims.borrow_mut().set(resource, spec);
    }

    fn on_config_map(&self, event: &ConfigMapEvent<'_>) -> Vec<Key> {
        let claims = &mut *self.claims.borrow_mut();
        let controller = event.controller.map(|name| event.config_map.sibling(name));
        if let Some(controller) = &controller {
            claims.note_controlled(controller, event.config_map);
        }
        let others = claims
            .claimants(event.config_map)
            .iter()
            .filter(|claimant| Some(*claimant) != controller.as_ref());
        controller.iter().chain(others).cloned().collect()
    }

    async fn load(
        &self,
        api: &ApiServer,
        resource: &Resource,
        freshness: Freshness<'_>,
    ) -> Result<Loaded, ApiError> {
        let template = resource.spec.config_map_template.as_ref().expect("only served resources are loaded");
        let source = Rc::new(Source::new(
            template.data.iter().map(|(key, text)| (key.clone(), text.clone().into_bytes())),
        ));
        let config_maps = ConfigMaps::beside(api, &resource.key);

        // Status remembers a name from before a restart, even if the ConfigMap has lost its label.
        if let Some(earlier) =
            resource.status.config_map.as_ref().filter(|earlier| **earlier != template.name)
        {
            self.claims.borrow_mut().note_controlled(&resource.key, &resource.key.sibling(earlier));
        }
        if !resource.spec.is_suspended() {
            if let Err(error) = self.prune(&config_maps, &resource.key).await {
                return refused(
                    error,
                    Reason::ConfigMapConflict,
                    "The ConfigMap of an earlier name cannot be deleted",
                );
            }

            if let Some(version) = write_unread(&config_maps, resource, template, &source, freshness).await {
                return Ok(Loaded::Files { source, version });
            }
        }
        repair(&config_maps, resource, template, source).await
    }

    fn holds(&self, resource: &Key) -> bool {
        self.claims.borrow().has_leftovers_to_release(resource)
    }

    async fn release(&self, api: &ApiServer, resource: &Key) -> Result<(), ApiError> {
        self.prune(&ConfigMaps::beside(api, resource), resource).await
    }
}

impl Owned {
    async fn prune(&self, config_maps: &ConfigMaps<'_>, resource: &Key) -> Result<(), ApiError> {
        let leftovers = self.claims.borrow_mut().take_leftovers(resource);
        let mut result = Ok(());
        for leftover in leftovers {
            let settled = settle(config_maps, leftover.name()).await;
            if !matches!(settled, Ok(true)) {
                self.claims.borrow_mut().note_controlled(resource, &leftover);
            }
            result = result.and(settled.map(drop));
        }
        result
    }
}

/// Deletes a ConfigMap that a rename left behind, or releases one whose resource switched to `configMapRef`.
/// Returns false if that has to wait.
async fn settle(config_maps: &ConfigMaps<'_>, name: &str) -> Result<bool, ApiError> {
    let Some(leftover) = config_maps.get(name).await? else { return Ok(true) };
    let Some(resource) = config_maps.live_resource().await? else { return Ok(true) };
    let owner = Owner { name: &resource.name_any(), uid: &resource.uid().unwrap_or_default() };
    match &resource.spec.config_map_template {
        _ if owner.standing(&leftover) != Standing::Controlled => {}
        _ if resource.spec.is_suspended() => return Ok(false),
        Some(template) if template.name == name || leftover.metadata.deletion_timestamp.is_some() => {}
        Some(_) => config_maps.delete(&leftover).await?,
        None => drop(config_maps.replace(&owner.released(leftover)).await?),
    }
    Ok(true)
}

/// The two common cases need no read first: a new resource, and an edit of a ConfigMap that the last reconcile left in
/// order. Either write fails if things are otherwise, and [`repair`] then finds out how.
async fn write_unread(
    config_maps: &ConfigMaps<'_>,
    resource: &Resource,
    template: &ConfigMapTemplate,
    source: &Source,
    freshness: Freshness<'_>,
) -> Option<String> {
    if resource.status.config_map.is_none() {
        return config_maps.create(&Owner::of(resource).desired(&ConfigMap::default(), template)).await.ok();
    }
    let edited = resource.is_edited() && resource.status.source_digest.as_deref() != Some(source.digest());
    config_maps.set_data_at(freshness.last_version.filter(|_| edited)?, template).await.ok()
}

/// Creates, adopts or repairs the template's ConfigMap.
async fn repair(
    config_maps: &ConfigMaps<'_>,
    resource: &Resource,
    template: &ConfigMapTemplate,
    source: Rc<Source>,
) -> Result<Loaded, ApiError> {
    let owner = Owner::of(resource);
    let existing = config_maps.get(&template.name).await?;
    let standing = existing.as_ref().map(|existing| owner.standing(existing));
    if let Some(Standing::Taken(message)) = standing {
        return Ok(Loaded::Unavailable { reason: Reason::ConfigMapConflict, message, retry: false });
    }

    let desired = owner.desired(existing.as_ref().unwrap_or(&ConfigMap::default()), template);
    if existing.as_ref() == Some(&desired) {
        return Ok(Loaded::Files { source, version: desired.resource_version().unwrap_or_default() });
    }
    if resource.spec.is_suspended() {
        return Ok(Loaded::Unwritten(source));
    }
    // `--cascade=orphan` and our own release both leave a ConfigMap adoptable, and may be ahead of the store.
    if standing == Some(Standing::Adoptable) {
        let live = config_maps.live_resource().await?;
        if !live.is_some_and(|live| live.uid().as_deref() == Some(owner.uid) && live.spec == resource.spec) {
            return Err(ApiError::Refused { code: 409, message: "the resource has changed".into() });
        }
    }

    let (written, reason) = match &existing {
        None => (config_maps.create(&desired).await, Reason::ConfigMapNotFound),
        Some(frozen)
            if frozen.immutable == Some(true)
                && (frozen.data != desired.data || frozen.binary_data.is_some()) =>
        {
            if frozen.metadata.deletion_timestamp.is_some() {
                let message = format!(
                    "ConfigMap \"{}\" is immutable, and its finalizers keep it from being replaced. Remove them.",
                    template.name
                );
                return Ok(Loaded::Unavailable { reason: Reason::ConfigMapConflict, message, retry: false });
            }
            (config_maps.recreate(desired).await, Reason::ConfigMapConflict)
        }
        Some(_) => (config_maps.replace(&desired).await, Reason::ConfigMapConflict),
    };
    match written {
        Ok(version) => Ok(Loaded::Files { source, version }),
        Err(error) => refused(error, reason, &format!("ConfigMap \"{}\" cannot be written", template.name)),
    }
}

/// A quota, an admission policy, the size limit or a terminating namespace is for the user to see.
fn refused(error: ApiError, reason: Reason, what: &str) -> Result<Loaded, ApiError> {
    match error {
        ApiError::Refused { code: 400 | 403 | 413 | 422, message } => {
            Ok(Loaded::Unavailable { reason, message: format!("{what}: {message}"), retry: true })
        }
        other => Err(other),
    }
}
