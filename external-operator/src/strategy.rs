//! The watch pattern: keep the index in step with the resources, and look each ConfigMap event up in it.

use std::{cell::RefCell, rc::Rc};

use tcaplus_api::{Reason, TcaplusSpec};
use tcaplus_operator::{
    ApiError, ApiServer, ConfigMapEvent, Freshness, Key, Loaded, Resource, Source, Strategy,
};

use crate::{index::FieldIndex, reads::Reads};

#[derive(Default)]
pub struct External {
    index: RefCell<FieldIndex>,
    reads: Reads,
}

impl Strategy for External {
    const NAME: &'static str = "external-operator";

    fn serves(spec: &TcaplusSpec) -> bool {
        spec.config_map_ref.is_some()
    }

    fn on_resource(&self, resource: &Key, spec: Option<&TcaplusSpec>) {
        self.index.borrow_mut().set(resource, spec.and_then(|spec| referenced(resource, spec)));
    }

    fn on_config_map(&self, event: &ConfigMapEvent<'_>) -> Vec<Key> {
        self.index.borrow().referrers(event.config_map).cloned().collect()
    }

    async fn load(
        &self,
        api: &ApiServer,
        resource: &Resource,
        freshness: Freshness<'_>,
    ) -> Result<Loaded, ApiError> {
        let config_map = referenced(&resource.key, &resource.spec).expect("only served resources are loaded");
        let shared = self.index.borrow().referrers(&config_map).nth(1).is_some();
        if !shared {
            return read(api, &config_map).await;
        }
        self.reads
            .since(&config_map, freshness.asked_at)
            .get_or_try_init(|| read(api, &config_map))
            .await
            .cloned()
    }
}

fn referenced(resource: &Key, spec: &TcaplusSpec) -> Option<Key> {
    Some(resource.sibling(&spec.config_map_ref.as_ref()?.name))
}

/// Always from the API server: the watch only ever says "look again".
async fn read(api: &ApiServer, config_map: &Key) -> Result<Loaded, ApiError> {
    let Some((source, version)) = Source::read(api, config_map).await? else {
        let (namespace, name) = (config_map.namespace(), config_map.name());
        let message = format!(
            "ConfigMap \"{name}\" does not exist in namespace {namespace}. Create it, or correct spec.configMapRef.name."
        );
        return Ok(Loaded::Unavailable { reason: Reason::ConfigMapNotFound, message, retry: false });
    };
    Ok(Loaded::Files { source: Rc::new(source), version })
}
