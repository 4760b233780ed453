//! Kubernetes events: best effort, one at a time, and never in a reconcile's way.

use std::time::Duration;

use k8s_openapi::{
    api::{core::v1::ObjectReference, events::v1::Event},
    apimachinery::pkg::apis::meta::v1::{MicroTime, ObjectMeta},
};
use tcaplus_api::Reason;
use tcaplus_planner::message;
use tcaplus_runtime::{
    api_server::{Accept, ApiServer, requests},
    key::Key,
};
use tokio::sync::{Mutex, mpsc};

use crate::resource::Resource;

/// Events beyond this backlog are dropped; the conditions say the same.
const BACKLOG: usize = 2048;
/// While reconciles are queued, events leave the API server to them, and go out no faster than this.
const PERIOD_WHEN_BUSY: Duration = Duration::from_millis(250);
const NOTE_BYTES: usize = 1024;

struct Transition {
    resource: Key,
    uid: String,
    reason: &'static str,
    is_warning: bool,
    note: String,
    at: jiff::Timestamp,
}

pub(super) struct Events {
    sender: mpsc::Sender<Transition>,
    receiver: Mutex<mpsc::Receiver<Transition>>,
}

impl Events {
    pub fn new() -> Self {
        let (sender, receiver) = mpsc::channel(BACKLOG);
        Self { sender, receiver: Mutex::new(receiver) }
    }

    /// Queues an event that repeats the resource's `Ready` condition, after the change that was applied, if any.
    pub fn announce(&self, resource: &Resource, change: Option<String>) {
        let (Some(reason), Some(ready)) = (resource.reason(), resource.status().ready()) else { return };
        let note =
            change.map_or_else(|| ready.message.clone(), |change| format!("{change} {}", ready.message));
        self.publish_later(
            resource,
            reason.as_str(),
            reason.is_stalled() || reason == Reason::CloudUnavailable,
            &note,
        );
    }

    pub fn warn(&self, resource: &Resource, reason: &'static str, note: &str) {
        self.publish_later(resource, reason, true, note);
    }

    fn publish_later(&self, resource: &Resource, reason: &'static str, is_warning: bool, note: &str) {
        let (uid, note) = (resource.uid().into(), message::fit(note, NOTE_BYTES));
        self.sender
            .try_send(Transition {
                resource: resource.key.clone(),
                uid,
                reason,
                is_warning,
                note,
                at: jiff::Timestamp::now(),
            })
            .ok();
    }

    pub async fn publish(&self, api: &ApiServer, operator: &str, reconciles_wait: impl Fn() -> bool) {
        let mut receiver = self.receiver.lock().await;
        let (mut failing, instance) = (false, instance(operator));
        while let Some(transition) = receiver.recv().await {
            if reconciles_wait() {
                tokio::time::sleep(PERIOD_WHEN_BUSY).await;
            }
            let request = requests::<Event>(Some(transition.resource.namespace()));
            let body = serde_json::to_vec(&transition.into_event(operator, &instance))
                .expect("an event is plain data");
            let create =
                async || api.send(request.create(&api.post_params(), body.clone()), Accept::Metadata).await;
            let result = api.patiently(create).await;
            if let (Err(error), false) = (&result, failing) {
                tracing::warn!(error = error.to_string(), "cannot publish events");
            }
            failing = result.is_err();
        }
    }
}

/// The pod's name, in the 128 bytes that an event has for it.
fn instance(operator: &str) -> String {
    let host = std::env::var("HOSTNAME").ok().filter(|host| !host.is_empty());
    host.map_or(operator.into(), |host| message::fit(&host, 128))
}

impl Transition {
    fn into_event(self, operator: &str, instance: &str) -> Event {
        // The server adds a suffix, and the prefix must be a valid name with room for it.
        let name = self.resource.name();
        let prefix = name[..name.floor_char_boundary(56)].trim_end_matches(['.', '-']);
        Event {
            metadata: ObjectMeta { generate_name: Some(format!("{prefix}-")), ..ObjectMeta::default() },
            regarding: Some(ObjectReference {
                api_version: Some("example.blazehu.com/v1".into()),
                kind: Some("Tcaplus".into()),
                namespace: Some(self.resource.namespace().into()),
                name: Some(name.into()),
                uid: Some(self.uid),
                ..ObjectReference::default()
            }),
            type_: Some(if self.is_warning { "Warning" } else { "Normal" }.into()),
            action: Some("Reconcile".into()),
            reason: Some(self.reason.into()),
            note: Some(self.note),
            event_time: Some(MicroTime(self.at)),
            reporting_controller: Some(operator.into()),
            reporting_instance: Some(instance.into()),
            ..Event::default()
        }
    }
}
