//! Calls to the API server: each has a deadline and obeys `Retry-After`, and each write passes the leader's fence.

mod error;
mod fence;
mod throttle;
pub mod wire;

use std::time::Duration;

use bytes::Bytes;
use http::{HeaderValue, Method, header::ACCEPT};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::{
    api::{PatchParams, PostParams},
    client::Body,
    core::{Request, Status, request},
};
use serde::de::DeserializeOwned;
use tcaplus_net::kubeconfig::{Cluster, Connection};

pub use error::ApiError;
pub use fence::Fence;
pub use throttle::Throttle;
use wire::Object;

/// Far above any one object. A page of a list that exceeds it is asked for again in smaller pieces.
const MAX_REPLY_BYTES: usize = 16 << 20;

/// What kube's request builders return.
type Built = Result<http::Request<Vec<u8>>, request::Error>;

/// Builds requests for ConfigMaps in one namespace, or in all.
pub fn config_maps(namespace: Option<&str>) -> Request {
    requests::<ConfigMap>(namespace)
}

/// Builds requests for any kind, in one namespace or in all.
pub fn requests<K: kube::Resource<DynamicType = ()>>(namespace: Option<&str>) -> Request {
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
    /// It sends each request once. kube would retry writes too, for minutes, behind the fence.
    connection: Connection,
    throttle: Throttle,
    deadline: Duration,
    field_manager: &'static str,
    fence: Fence,
}

impl ApiServer {
    pub fn new(
        cluster: &Cluster,
        deadline: Duration,
        longest_pause: Duration,
        field_manager: &'static str,
        fence: Fence,
    ) -> Self {
        let (connection, throttle) = (cluster.connect(), Throttle::new(longest_pause));
        Self { connection, throttle, deadline, field_manager, fence }
    }

    /// Fetches the credentials, with no deadline: a credential plugin may be waiting for a person.
    pub async fn log_in(&self) -> Result<(), tcaplus_net::kubeconfig::Error> {
        self.connection.ready().await.map(drop)
    }

    pub fn throttle(&self) -> &Throttle {
        &self.throttle
    }

    /// Repeats a call for as long as the server answers with a pause. For calls that the queue does not retry.
    pub async fn patiently<T>(&self, call: impl AsyncFn() -> Result<T, ApiError>) -> Result<T, ApiError> {
        loop {
            match call().await {
                Err(ApiError::Refused { code: 429 | 503, .. }) if self.throttle.paused_until().is_some() => {
                    self.throttle.wait().await?
                }
                answer => return answer,
            }
        }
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
        self.throttle.wait().await?;
        self.within_deadline(async { read(self.exchange(request).await?).await }).await
    }

    /// Starts a watch. The caller waits out any pause, and sets the deadline.
    pub(crate) async fn stream(&self, request: Built) -> Result<Body, ApiError> {
        self.exchange(request?).await
    }

    /// Drops the pooled connections. Whatever silenced one has usually silenced them all, and finding that
    /// out one deadline at a time would take minutes.
    pub(crate) fn reconnect(&self) {
        self.connection.reset();
    }

    async fn exchange(&self, request: http::Request<Vec<u8>>) -> Result<Body, ApiError> {
        let ready = self.connection.ready().await.map_err(|error| ApiError::transport(&error))?;
        if request.method() != Method::GET && !self.fence.is_open() {
            return Err(ApiError::NotLeader);
        }
        let (head, body) =
            ready.send(request.map(Body::from)).await.map_err(|e| ApiError::transport(&e))?.into_parts();
        if head.status.is_success() {
            return Ok(body);
        }
        self.throttle.note(&head);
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
