//! The two feeds of one namespace (or of all), and how each makes up for a gap.

use std::{collections::HashSet, time::Duration};

use kube::{api::WatchParams, core::request::Error as BuildError};
use tcaplus_runtime::{
    api_server::{ApiError, config_maps, wire::Object},
    event::{EventType, Watch},
    key::Key,
    watch::{Feed, latest_version, list},
};
use tokio::sync::SetOnce;

use super::Controller;
use crate::{
    resource::{resources, stranded_advice},
    strategy::Strategy,
};

/// What one pair of feeds covers.
pub(super) struct Scope {
    /// `None` is every namespace.
    namespace: Option<String>,
    selector: Option<String>,
    resources_listed: SetOnce<()>,
    /// It is served, or is a namespace that may not be.
    pub settled: SetOnce<()>,
}

impl Scope {
    pub fn new(namespace: Option<String>, selector: Option<String>) -> Self {
        Self { namespace, selector, resources_listed: SetOnce::new(), settled: SetOnce::new() }
    }

    /// One namespace that has lost its Role must not keep the operator from being ready for the others.
    fn note<T>(&self, result: Result<T, ApiError>) -> Result<T, ApiError> {
        if let (Some(namespace), Err(ApiError::Refused { code: 403, .. })) = (&self.namespace, &result)
            && self.settled.set(()).is_ok()
        {
            tracing::warn!(
                namespace,
                "not served until its Role is back. {}",
                stranded_advice(namespace, None)
            );
        }
        result
    }

    fn covers(&self, key: &Key) -> bool {
        self.namespace.as_ref().is_none_or(|namespace| namespace == key.namespace())
    }
}

pub(super) struct ResourceFeed<'a, S>(pub &'a Controller<S>, pub &'a Scope);

impl<S: Strategy> Feed for ResourceFeed<'_, S> {
    const WATCH: Watch = Watch::Resources;

    /// Each listed object goes into the store as it arrives, so there is never a second copy, nor a
    /// half-filled one. What the list did not have was deleted in the gap.
    async fn relist(&self, rewritten: bool) -> Result<String, ApiError> {
        let Self(controller, scope) = self;
        let mut unlisted: HashSet<Key> = controller.known(|key| scope.covers(key)).into_iter().collect();
        let resync_follows = !scope.resources_listed.initialized();
        let requests = resources(scope.namespace.as_deref());
        let visit = |object: &Object<'_>| {
            unlisted.remove(&object.metadata.key());
            controller.on_listed_resource(object, resync_follows);
        };
        let listed =
            list(controller.api(), scope.selector.as_deref(), |params| requests.list(params), visit).await;
        // Without the CRD there is no resource, though the watch may have missed their going.
        if listed.as_ref().err().is_none_or(ApiError::is_not_found) {
            unlisted.iter().for_each(|key| controller.on_resource_gone(key));
        }
        let resource_version = scope.note(listed)?;
        scope.resources_listed.set(()).ok();
        if rewritten {
            controller.resync(|key| scope.covers(key));
        }
        Ok(resource_version)
    }

    async fn latest_version(&self) -> Result<String, ApiError> {
        latest_version(self.0.api(), &resources(self.1.namespace.as_deref())).await
    }

    fn request(
        &self,
        mut params: WatchParams,
        resource_version: &str,
    ) -> Result<http::Request<Vec<u8>>, BuildError> {
        params.label_selector.clone_from(&self.1.selector);
        resources(self.1.namespace.as_deref()).watch(&params, resource_version)
    }

    fn deliver(&self, change: EventType, object: &Object<'_>) {
        self.0.on_resource(change, object);
    }
}

pub(super) struct ConfigMapFeed<'a, S>(pub &'a Controller<S>, pub &'a Scope);

impl<S: Strategy> Feed for ConfigMapFeed<'_, S> {
    const WATCH: Watch = Watch::ConfigMaps;
    const PAUSE: Duration = S::CONFIG_MAP_PAUSE;

    /// The cluster's ConfigMaps are never listed. A list of one gives a resourceVersion; a resync then looks at every
    /// ConfigMap that matters. In that order nothing falls between the two: the resync sees what came before
    /// the resourceVersion, and the watch what came after.
    async fn relist(&self, _: bool) -> Result<String, ApiError> {
        let Self(controller, scope) = self;
        let requests = config_maps(scope.namespace.as_deref());
        let resource_version = scope.note(self.latest_version().await)?;

        // Events can be mapped to resources only once those are known.
        scope.resources_listed.wait().await;
        if S::RECALL.is_some() {
            let visit = |object: &Object<'_>| controller.on_recalled_config_map(object);
            list(controller.api(), S::RECALL, |params| requests.list_metadata(params), visit).await?;
        }
        controller.resync(|key| scope.covers(key));
        scope.settled.set(()).ok();
        Ok(resource_version)
    }

    async fn latest_version(&self) -> Result<String, ApiError> {
        latest_version(self.0.api(), &config_maps(self.1.namespace.as_deref())).await
    }

    fn request(
        &self,
        params: WatchParams,
        resource_version: &str,
    ) -> Result<http::Request<Vec<u8>>, BuildError> {
        config_maps(self.1.namespace.as_deref()).watch_metadata(&params, resource_version)
    }

    fn deliver(&self, change: EventType, object: &Object<'_>) {
        self.0.on_config_map(change, object);
    }
}
