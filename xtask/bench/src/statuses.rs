//! A watch that notes the moment at which each Ready status arrives.

use std::{
    collections::HashSet,
    sync::mpsc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use futures::{AsyncBufReadExt, StreamExt};
use kube::{Resource, api::WatchParams, core::Request};
use serde::Deserialize;
use serde_json::value::RawValue;
use tcaplus_api::Tcaplus;
use tcaplus_e2e::{Kind, Lab};

const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Deserialize)]
struct Event<'a> {
    r#type: &'a str,
    #[serde(borrow)]
    object: &'a RawValue,
}

#[derive(Deserialize)]
struct Object {
    metadata: Metadata,
    #[serde(default)]
    status: Status,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    #[serde(default)]
    name: String,
    resource_version: String,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
struct Status {
    applied_digest: String,
    conditions: Vec<Condition>,
}

#[derive(Deserialize)]
struct Condition {
    r#type: String,
    status: String,
}

pub struct Statuses(mpsc::Receiver<Result<(Instant, Object)>>);

impl Statuses {
    /// From now on.
    pub fn watch(lab: &Lab) -> Self {
        let list =
            lab.bed.admin.must("GET", &format!("{}?limit=1", Kind::Tcaplus.collection(&lab.namespace)), None);
        let mut resource_version =
            list["metadata"]["resourceVersion"].as_str().unwrap_or_default().to_owned();
        let (client, requests) =
            (lab.bed.admin.client(), Request::new(Tcaplus::url_path(&(), Some(&lab.namespace))));
        let (sender, receiver) = mpsc::channel();
        let failures = sender.clone();
        let follow = async move {
            loop {
                let mut lines = client
                    .request_stream(requests.watch(&WatchParams::default(), &resource_version)?)
                    .await?
                    .lines();
                while let Some(line) = lines.next().await {
                    let (at, line) = (Instant::now(), line?);
                    let event: Event = serde_json::from_str(&line)?;
                    if event.r#type == "ERROR" {
                        // With no resourceVersion, the next watch begins with every object as it is now.
                        eprintln!("  the benchmark's watch starts again: {}", event.object);
                        resource_version.clear();
                        break;
                    }
                    let object: Object = serde_json::from_str(event.object.get())?;
                    resource_version.clone_from(&object.metadata.resource_version);
                    if sender.send(Ok((at, object))).is_err() {
                        return anyhow::Ok(());
                    }
                }
            }
        };
        std::thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            if let Err(error) = runtime.map_err(Into::into).and_then(|runtime| runtime.block_on(follow)) {
                failures.send(Err(error)).ok();
            }
        });
        Self(receiver)
    }

    /// When the last of `count` different resources was seen Ready with this digest.
    pub fn await_ready(&self, count: usize, digest: &str) -> Result<Instant> {
        let mut ready = HashSet::new();
        loop {
            let (at, Object { metadata, status }) =
                self.0.recv_timeout(PATIENCE).context("no status came")??;
            if status.applied_digest == digest
                && status.conditions.iter().any(|one| one.r#type == "Ready" && one.status == "True")
            {
                ready.insert(metadata.name);
            }
            if ready.len() == count {
                return Ok(at);
            }
        }
    }
}
