//! The watch pattern: follow each ConfigMap's controller ownerReference back to its resource, and make the
//! ConfigMap equal to the template.

use std::{cell::RefCell, rc::Rc, time::Duration};

use tcaplus_api::{Reason, TcaplusSpec};
use tcaplus_operator::{
    ApiError, ApiServer, ConfigMapEvent, Freshness, Key, Loaded, Permission, Resource, Source, Strategy,
    Unrepaired,
};

use crate::{
    claims::Claims,
    config_map::ConfigMaps,
    disputes::Disputes,
    leftovers::{break_ring, prune},
    ownership::MANAGED_SELECTOR,
    repair::{Repair, refused},
};

#[derive(Default)]
pub struct Owned {
    claims: RefCell<Claims>,
    disputes: RefCell<Disputes>,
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
        if !spec.is_some_and(Self::serves) {
            self.disputes.borrow_mut().forget(resource);
        }
    }

    /// `Owns`: the event goes to the resource that the controller ownerReference names.
    fn on_config_map(&self, event: &ConfigMapEvent<'_>) -> Vec<Key> {
        let claims = &mut *self.claims.borrow_mut();
        let controller = event.controller.map(|name| event.config_map.sibling(name));
        if let Some(controller) = &controller {
            // It may be one that a rename left behind.
            claims.note_controlled(controller, event.config_map);
        }
        // A reference that was just removed, or a stranger's, does not lead to those that want this name.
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
            resource.status().config_map.as_ref().filter(|earlier| **earlier != template.name)
        {
            self.claims.borrow_mut().note_controlled(&resource.key, &resource.key.sibling(earlier));
        }
        let repair =
            Repair { config_maps: &config_maps, resource, template, source, disputes: &self.disputes };
        let loaded = repair.run(freshness).await?;
        let cleared = match &loaded {
            _ if resource.spec.is_suspended() => Ok(()),
            Loaded::Files { .. } => {
                prune(&self.claims, &config_maps, &resource.key, Some(&template.name)).await
            }
            // The name is taken.
            Loaded::Unavailable { retry: false, .. } => break_ring(&config_maps, resource).await,
            _ => Ok(()),
        };
        let what = "The ConfigMap of an earlier name cannot be deleted";
        cleared.map_or_else(|error| refused(error, Reason::ConfigMapConflict, what), |()| Ok(loaded))
    }

    fn take_unrepaired(&self, resource: &Key) -> Option<Unrepaired> {
        self.disputes.borrow_mut().take_unrepaired(resource)
    }

    fn holds(&self, resource: &Key) -> bool {
        self.claims.borrow().has_leftovers_to_release(resource)
    }

    async fn release(&self, api: &ApiServer, resource: &Key) -> Result<(), ApiError> {
        prune(&self.claims, &ConfigMaps::beside(api, resource), resource, None).await
    }
}
