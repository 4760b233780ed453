//! The writes to ConfigMaps. Each is conditional on the version that was read, so none can reach a ConfigMap
//! that has changed hands in between. Each returns what was stored, which admission may have changed.

use k8s_openapi::{api::core::v1::ConfigMap, apimachinery::pkg::apis::meta::v1::ObjectMeta};
use kube::{
    ResourceExt,
    api::{DeleteParams, GetParams, Patch, Preconditions},
    core::Request,
};
use serde_json::json;
use tcaplus_api::{ConfigMapTemplate, Tcaplus};
use tcaplus_operator::{Accept, ApiError, ApiServer, Key, config_maps, resources};

/// The ConfigMaps in one resource's namespace.
pub struct ConfigMaps<'a> {
    api: &'a ApiServer,
    resource: &'a Key,
    requests: Request,
}

impl<'a> ConfigMaps<'a> {
    pub fn beside(api: &'a ApiServer, resource: &'a Key) -> Self {
        Self { api, resource, requests: config_maps(Some(resource.namespace())) }
    }

    pub async fn get(&self, name: &str) -> Result<Option<ConfigMap>, ApiError> {
        self.api.find(self.requests.get(name, &GetParams::default())).await
    }

    /// The resource as it is this moment, unless it is gone or going. The two watches are not in step, so an
    /// act that cannot be taken back does not go by the store.
    pub async fn live_resource(&self) -> Result<Option<Tcaplus>, ApiError> {
        self.live_resource_named(self.resource.name()).await
    }

    pub async fn live_resource_named(&self, name: &str) -> Result<Option<Tcaplus>, ApiError> {
        let request = resources(Some(self.resource.namespace())).get(name, &GetParams::default());
        Ok(self.api.find::<Tcaplus>(request).await?.filter(|live| live.metadata.deletion_timestamp.is_none()))
    }

    pub async fn create(&self, config_map: &ConfigMap) -> Result<ConfigMap, ApiError> {
        self.api.call(self.requests.create(&self.api.post_params(), serde_json::to_vec(config_map)?)).await
    }

    /// A replace and not an apply, which would keep the keys that someone added by hand.
    pub async fn replace(&self, config_map: &ConfigMap) -> Result<ConfigMap, ApiError> {
        self.api
            .call(self.requests.replace(
                &config_map.name_any(),
                &self.api.post_params(),
                serde_json::to_vec(config_map)?,
            ))
            .await
    }

    /// The only way to change the data of a ConfigMap that was made immutable.
    pub async fn recreate(&self, mut config_map: ConfigMap) -> Result<ConfigMap, ApiError> {
        self.delete(&config_map).await?;
        let ObjectMeta { name, labels, annotations, owner_references, .. } = config_map.metadata;
        config_map.metadata =
            ObjectMeta { name, labels, annotations, owner_references, ..ObjectMeta::default() };
        config_map.immutable = None;
        self.create(&config_map).await
    }

    /// Sets the data without reading first, if the ConfigMap is still at `version`.
    pub async fn set_data_at(
        &self,
        version: &str,
        template: &ConfigMapTemplate,
    ) -> Result<ConfigMap, ApiError> {
        let operations = json!([
            { "op": "test", "path": "/metadata/resourceVersion", "value": version },
            { "op": "add", "path": "/data", "value": template.data },
        ]);
        let patch = Patch::<()>::Json(serde_json::from_value(operations)?);
        self.api.call(self.requests.patch(&template.name, &self.api.patch_params(), &patch)).await
    }

    pub async fn delete(&self, config_map: &ConfigMap) -> Result<(), ApiError> {
        let preconditions =
            Preconditions { uid: config_map.uid(), resource_version: config_map.resource_version() };
        let params = DeleteParams { preconditions: Some(preconditions), ..DeleteParams::default() };
        self.api.send(self.requests.delete(&config_map.name_any(), &params), Accept::Object).await.map(drop)
    }
}
