//! Calls to the API server: each has a deadline, and each write passes the leader's fence.

mod error;
mod fence;
pub(crate) mod wire;

use std::{cell::RefCell, time::Duration};

use bytes::Bytes;
use http::{HeaderValue, Method, header::ACCEPT};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::{
    Client, Config,
    api::{PatchParams, PostParams},
    client::Body,
    core::{Request, Status, request},
};
use serde::de::DeserializeOwned;
use tcaplus_api::Tcaplus;

pub use error::ApiError;
pub(crate) use fence::Fence;
use wire::Object;

/// Far above any one object. A page of a list that exceeds it is asked for again in smaller pieces.
const MAX_REPLY_BYTES: usize = 16 << 20;

/// What kube's request builders return.
type Built = Result<http::Request<Vec<u8>>, request::Error>;

/// Builds requests for ConfigMaps in one namespace, or in all.
pub fn config_maps(namespace: Option<&str>) -> Request {
    requests::<ConfigMap>(namespace)
}

/// Builds requests for Tcaplus resources in one namespace, or in all.
pub fn resources(namespace: Option<&str>) -> Request {
    requests::<Tcaplus>(namespace)
}

pub(crate) fn requests<K: kube::Resource<DynamicType = ()>>(namespace: Option<&str>) -> Request {
    Request::new(K::url_path(&(), namespace))
}

/// How much of an object a reply should carry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Accept {
    /// All of it.
    Object,
    /// Its metadata only.
    Metadata,
}

/// The connection to the API server.
pub struct ApiServer {
    config: Config,
    client: RefCell<Client>,
    deadline: Duration,
    field_manager: &'static str,
    fence: Fence,
}

impl ApiServer {
    pub(crate) fn new(
        mut config: Config,
        deadline: Duration,
        field_manager: &'static str,
        fence: Fence,
    ) -> Result<Self, kube::Error> {
        // kube would retry writes too, for minutes, behind the fence. The queue retries instead.
        config.default_retry = false;
        let client = RefCell::new(Client::try_from(config.clone())?);
        Ok(Self { config, client, deadline, field_manager, fence })
    }

    /// Parameters for a create or replace under this operator's field manager.
    pub fn post_params(&self) -> PostParams {
        PostParams { field_manager: Some(self.field_manager.into()), ..PostParams::default() }
    }

    /// Parameters for a patch under this operator's field manager.
    pub fn patch_params(&self) -> PatchParams {
        PatchParams { field_manager: Some(self.field_manager.into()), ..PatchParams::default() }
    }

    /// Sends a request and decodes the reply.
    pub async fn call<T: DeserializeOwned>(&self, request: Built) -> Result<T, ApiError> {
        Ok(serde_json::from_slice(&self.send(request, Accept::Object).await?)?)
    }

    /// Like [`Self::call`], with `None` for an object that does not exist.
    pub async fn find<T: DeserializeOwned>(&self, request: Built) -> Result<Option<T>, ApiError> {
        match self.call(request).await {
            Err(error) if error.is_not_found() => Ok(None),
            found => found.map(Some),
        }
    }

    /// Sends a write and returns the object's new resourceVersion.
    pub async fn write(&self, request: Built) -> Result<String, ApiError> {
        let reply = self.send(request, Accept::Metadata).await?;
        Ok(serde_json::from_slice::<Object>(&reply)?.metadata.resource_version.into_owned())
    }

    /// Sends a request and returns the reply's body.
    pub async fn send(&self, request: Built, accept: Accept) -> Result<Bytes, ApiError> {
        let mut request = request?;
        if accept == Accept::Metadata {
            let metadata = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";
            request.headers_mut().insert(ACCEPT, HeaderValue::from_static(metadata));
        }
        self.within_deadline(async { read(self.exchange(request).await?).await }).await
    }

    /// Starts a watch. The deadline covers the wait for the reply's headers only.
    pub(crate) async fn stream(&self, request: Built) -> Result<Body, ApiError> {
        self.within_deadline(self.exchange(request?)).await
    }

    /// Drops the pooled connections. Whatever silenced one has usually silenced them all, and finding that
    /// out one deadline at a time would take minutes.
    pub(crate) fn reconnect(&self) {
        match Client::try_from(self.config.clone()) {
            Ok(client) => drop(self.client.replace(client)),
            Err(error) => tracing::warn!(%error, "cannot renew the connections to the API server"),
        }
    }

    async fn exchange(&self, request: http::Request<Vec<u8>>) -> Result<Body, ApiError> {
        if request.method() != Method::GET && !self.fence.is_open() {
            return Err(ApiError::NotLeader);
        }
        let client = self.client.borrow().clone();
        let (head, body) =
            client.send(request.map(Body::from)).await.map_err(|e| ApiError::transport(&e))?.into_parts();
        if head.status.is_success() {
            return Ok(body);
        }
        // A proxy's error page is no Status; its code still is the answer.
        let status = serde_json::from_slice::<Status>(&read(body).await?).ok();
        let message = status.map(|status| status.message).filter(|message| !message.is_empty());
        Err(ApiError::Refused {
            code: head.status.as_u16(),
            message: message.unwrap_or_else(|| head.status.to_string()),
        })
    }

    async fn within_deadline<T>(
        &self,
        call: impl Future<Output = Result<T, ApiError>>,
    ) -> Result<T, ApiError> {
        tokio::time::timeout(self.deadline, call).await.unwrap_or_else(|_| {
            self.reconnect();
            Err(ApiError::TimedOut(self.deadline))
        })
    }
}

async fn read(body: Body) -> Result<Bytes, ApiError> {
    match Limited::new(body, MAX_REPLY_BYTES).collect().await {
        Ok(collected) => Ok(collected.to_bytes()),
        Err(error) if error.is::<LengthLimitError>() => Err(ApiError::TooLarge),
        Err(error) => Err(ApiError::transport(&*error)),
    }
}
