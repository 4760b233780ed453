//! Whose a ConfigMap is, and what an owned one looks like. Pure.

use k8s_openapi::{api::core::v1::ConfigMap, apimachinery::pkg::apis::meta::v1::OwnerReference};
use kube::ResourceExt;
use tcaplus_api::{ConfigMapTemplate, OWNER_ANNOTATION};
use tcaplus_operator::Resource;

const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
pub const MANAGER: &str = "owned-operator";
pub const MANAGED_SELECTOR: &str = "app.kubernetes.io/managed-by=owned-operator";

/// The resource that owns, or wants to.
#[derive(Clone, Copy)]
pub struct OwningResource<'a> {
    pub name: &'a str,
    pub uid: &'a str,
}

#[derive(Debug, PartialEq)]
pub enum Standing {
    Controlled,
    /// It has no controller, and its annotation names the resource.
    Adoptable,
    /// With the message that says whose it is.
    Taken(String),
}

pub fn controller(config_map: &ConfigMap) -> Option<&OwnerReference> {
    config_map.owner_references().iter().find(|reference| reference.controller == Some(true))
}

impl<'a> OwningResource<'a> {
    pub fn of(resource: &'a Resource) -> Self {
        Self { name: resource.key.name(), uid: resource.uid() }
    }

    pub fn standing(self, config_map: &ConfigMap) -> Standing {
        let (name, owner) = (config_map.name_any(), self.name);
        let named = config_map.annotations().get(OWNER_ANNOTATION).is_some_and(|named| named == owner);
        let problem = match controller(config_map) {
            Some(controller) if controller.uid == self.uid => return Standing::Controlled,
            None if named => return Standing::Adoptable,
            Some(controller) if controller.kind == "Tcaplus" && controller.name == owner => format!(
                "is already owned by another controller: an earlier Tcaplus \"{owner}\". It is created again once \
                 the garbage collector has removed it"
            ),
            Some(controller) => format!(
                "is already owned by another controller: {} \"{}\". Choose another spec.configMapTemplate.name",
                controller.kind, controller.name
            ),
            None => format!(
                "exists and is not this resource's. Choose another spec.configMapTemplate.name, or let this \
                 resource overwrite it: kubectl annotate --overwrite configmap {name} {OWNER_ANNOTATION}={owner}"
            ),
        };
        Standing::Taken(format!("ConfigMap \"{name}\" {problem}"))
    }

    /// `existing` with the template's data and our marks. What others have put in its metadata stays.
    pub fn desired(self, existing: &ConfigMap, template: &ConfigMapTemplate) -> ConfigMap {
        let mut desired = ConfigMap {
            metadata: existing.metadata.clone(),
            immutable: existing.immutable,
            data: Some(template.data.clone()).filter(|data| !data.is_empty()),
            binary_data: None,
        };
        desired.metadata.name = Some(template.name.clone());
        desired.labels_mut().insert(MANAGED_BY.into(), MANAGER.into());
        desired.annotations_mut().insert(OWNER_ANNOTATION.into(), self.name.into());

        let ours = OwnerReference {
            api_version: "example.blazehu.com/v1".into(),
            kind: "Tcaplus".into(),
            name: self.name.into(),
            uid: self.uid.into(),
            controller: Some(true),
            block_owner_deletion: Some(true),
        };
        let references = desired.owner_references_mut();
        match references.iter_mut().find(|reference| reference.uid == self.uid) {
            Some(reference) => *reference = ours,
            None => references.push(ours),
        }
        desired
    }

    /// The annotation stays, as after `--cascade=orphan`, so that a switch back to a template adopts it again.
    pub fn released(self, mut config_map: ConfigMap) -> ConfigMap {
        config_map.owner_references_mut().retain(|reference| reference.uid != self.uid);
        config_map
            .labels_mut()
            .retain(|label, value| (label.as_str(), value.as_str()) != (MANAGED_BY, MANAGER));
        config_map
    }
}
