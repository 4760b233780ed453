//! The watch of one namespace's pods.

use std::collections::HashMap;

use jiff::Timestamp;
use kube::{
    api::WatchParams,
    core::{Request, request::Error as BuildError},
};
use serde::Deserialize;
use tcaplus_api::{LabelSelector, TABLES_ANNOTATION};
use tcaplus_planner::{Pod, Pods, PodsUnknown};
use tcaplus_runtime::{
    api_server::{ApiError, ApiServer, wire::Object},
    event::{EventType, Watch},
    key::Key,
    queue::Cause,
    watch::{Feed, latest_version, list},
};
use tokio::sync::Notify;

use super::index::{Labels, Link, Namespace};

const FORBIDDEN: Link = Link::Down(PodsUnknown::Forbidden);
/// Anything longer is no digest, and not worth keeping.
const DIGEST_BYTES: usize = "sha256:".len() + 64;

pub(crate) struct PodFeed<'a> {
    pub(super) api: &'a ApiServer,
    pub(super) namespace: &'a Namespace,
    pub(super) selector: LabelSelector,
    pub(super) wake: &'a dyn Fn(&Key, Cause),
    pub(super) readiness_changed: &'a Notify,
}

impl Feed for PodFeed<'_> {
    const WATCH: Watch = Watch::Pods;

    /// A list that is half read would hide old servers, so it replaces the last one only when whole.
    async fn relist(&self, _: bool) -> Result<String, ApiError> {
        let mut listed = HashMap::new();
        let sort = |name: &str, pod| self.namespace.sort(name, pod, &mut listed);
        let resource_version = visit_pods(self.api, &self.namespace.name, &self.selector, sort).await?;
        self.namespace.replace(listed);
        Ok(resource_version)
    }

    async fn latest_version(&self) -> Result<String, ApiError> {
        latest_version(self.api, &requests(&self.namespace.name)).await
    }

    fn request(
        &self,
        params: WatchParams,
        resource_version: &str,
    ) -> Result<http::Request<Vec<u8>>, BuildError> {
        requests(&self.namespace.name).watch(&params.labels(&self.selector.to_string()), resource_version)
    }

    fn deliver(&self, change: EventType, object: &Object<'_>) {
        let pod = if change == EventType::Deleted { None } else { decode(object) };
        if self.namespace.set_pod(&object.metadata.name, pod, |key| (self.wake)(key, Cause::ServersChanged)) {
            self.readiness_changed.notify_one();
        }
    }

    fn set_connected(&self, is_connected: bool) {
        if is_connected {
            self.set_link(Link::Up);
        } else if *self.namespace.link.borrow() != FORBIDDEN {
            self.set_link(Link::Down(PodsUnknown::Disconnected));
        }
    }

    fn set_forbidden(&self) {
        self.set_link(FORBIDDEN);
    }
}

impl PodFeed<'_> {
    fn set_link(&self, link: Link) {
        let before = self.namespace.link.send_replace(link);
        if before == link {
            return;
        }
        // Even a resource with nothing to do says that the right is missing.
        if before == FORBIDDEN || link == FORBIDDEN {
            self.namespace.owners().iter().for_each(|key| (self.wake)(key, Cause::Resync));
        }
        self.namespace.wake_waiting(|key| (self.wake)(key, Cause::ServersChanged));
        self.readiness_changed.notify_one();
    }
}

/// The selected pods as the API server has them now.
pub(super) async fn list_pods(
    api: &ApiServer,
    namespace: &str,
    selector: &LabelSelector,
) -> Result<Pods, ApiError> {
    let mut pods = Pods::default();
    visit_pods(api, namespace, selector, |name, (_, pod)| {
        pods.set(name, Some(pod), Timestamp::now());
    })
    .await?;
    Ok(pods)
}

async fn visit_pods(
    api: &ApiServer,
    namespace: &str,
    selector: &LabelSelector,
    mut visit: impl FnMut(&str, (Labels, Pod)),
) -> Result<String, ApiError> {
    let visit =
        |object: &Object<'_>| decode(object).into_iter().for_each(|pod| visit(&object.metadata.name, pod));
    list(api, Some(&selector.to_string()), |params| requests(namespace).list(params), visit).await
}

fn requests(namespace: &str) -> Request {
    tcaplus_runtime::api_server::requests::<k8s_openapi::api::core::v1::Pod>(Some(namespace))
}

/// `None` if it has ended. One that is terminating has not: it may still use the tables.
fn decode(Object { metadata, status, .. }: &Object<'_>) -> Option<(Labels, Pod)> {
    #[derive(Deserialize, Default)]
    #[serde(default)]
    struct Status {
        phase: String,
        conditions: Vec<Condition>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Condition {
        r#type: String,
        status: String,
        last_transition_time: Option<Timestamp>,
    }
    let status: Status = status.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default();
    if matches!(&*status.phase, "Succeeded" | "Failed") {
        return None;
    }
    let ready = status.conditions.iter().find(|it| it.r#type == "Ready" && it.status == "True");
    let digest = metadata.annotation(TABLES_ANNOTATION).map(|it| it.trim().to_ascii_lowercase());
    let pod = Pod {
        digest: digest.filter(|it| it.len() <= DIGEST_BYTES).map(Into::into),
        ready_since: ready.map(|ready| ready.last_transition_time.unwrap_or_default()),
    };
    Some((metadata.labels.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default(), pod))
}
