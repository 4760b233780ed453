//! The connection to a cluster.

use std::{collections::HashSet, time::Duration};

use anyhow::{Context, Result, anyhow, ensure};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::{
    Api, Client, ResourceExt,
    api::{ListParams, Patch, PatchParams},
};
use serde_json::Value;
use tcaplus_api::Tcaplus;
use tcaplus_net::kubeconfig::{Cluster, Error as ConnectionError};
use tcaplus_schema::Files;
use tokio::runtime::{Builder, Runtime};

use crate::{args::Selection, connection::Connection, console};

pub(super) const FIELD_MANAGER: &str = "kubectl-tcaplus";
/// A resource may hold a megabyte of files.
const PAGE: u32 = 100;

/// A write named a version that is no longer the latest.
#[derive(Debug, thiserror::Error)]
#[error("it changed in the meantime; run the command again")]
pub(super) struct Conflict;

/// RBAC does not allow it.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct Forbidden(String);

/// The API server was not reached, or could not answer for now.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct Unavailable(String);

/// The `Tcaplus` resources of a cluster. Calls block, so offline commands need no runtime.
pub struct Session {
    client: Client,
    namespace: String,
    /// Whether a list spans all namespaces.
    pub(super) is_everywhere: bool,
    /// Zero for none.
    timeout: Duration,
    runtime: Runtime,
}

impl Session {
    pub fn open(connection: &Connection) -> Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let cluster =
            Cluster::load(&connection.overrides, "kubectl-tcaplus").context("cannot load the kubeconfig")?;
        cluster.warning().into_iter().for_each(console::warn);
        // A login may wait for a person, so the timeout is not for that.
        let client = runtime.block_on(cluster.client())?;
        let (namespace, timeout) = (cluster.namespace().to_owned(), connection.request_timeout);
        Ok(Self { client, namespace, is_everywhere: false, timeout, runtime })
    }

    pub fn everywhere(self, is_everywhere: bool) -> Self {
        Self { is_everywhere, ..self }
    }

    pub fn get(&self, name: &str) -> Result<Tcaplus> {
        // As `kubectl get -o name` prints it.
        let name = name
            .split_once('/')
            .filter(|(kind, _)| kind.starts_with("tcaplus"))
            .map_or(name, |(_, name)| name);
        self.call(self.api().get(name))
            .with_context(|| format!("cannot get Tcaplus {}/{name}", self.namespace))
    }

    /// With neither a name nor a selector, all of them.
    pub(super) fn select(&self, selection: &Selection) -> Result<Vec<Tcaplus>> {
        if !selection.names.is_empty() {
            let mut resources =
                selection.names.iter().map(|name| self.get(name)).collect::<Result<Vec<_>>>()?;
            let mut seen = HashSet::new();
            resources.retain(|resource| seen.insert(resource.name_any()));
            return Ok(resources);
        }
        let api = if self.is_everywhere { Api::all(self.client.clone()) } else { self.api() };
        let mut params =
            ListParams { label_selector: selection.selector.clone(), ..ListParams::default() }.limit(PAGE);
        let mut resources = Vec::new();
        loop {
            let page = self
                .call(api.list(&params))
                .with_context(|| format!("cannot list {}", self.describe(selection)))?;
            resources.extend(page.items);
            params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            if params.continue_token.is_none() {
                return Ok(resources);
            }
        }
    }

    /// For a command whose success would mislead if it had nothing to look at.
    pub fn select_some(&self, selection: &Selection) -> Result<Vec<Tcaplus>> {
        let resources = self.select(selection)?;
        ensure!(!resources.is_empty(), "there are no {}", self.describe(selection));
        Ok(resources)
    }

    pub(super) fn describe(&self, selection: &Selection) -> String {
        let labels = selection.selector.as_ref().map(|labels| format!(" with {labels}")).unwrap_or_default();
        let place = if self.is_everywhere { "the cluster" } else { &format!("namespace {}", self.namespace) };
        format!("Tcaplus resources{labels} in {place}")
    }

    /// The digest of a ConfigMap's files, if it exists.
    pub(super) fn digest(&self, namespace: &str, name: &str) -> Result<Option<String>> {
        let api = Api::<ConfigMap>::namespaced(self.client.clone(), namespace);
        let found = self
            .call(api.get_opt(name))
            .with_context(|| format!("cannot get ConfigMap {namespace}/{name}"))?;
        Ok(found.map(|ConfigMap { data, binary_data, .. }| {
            let text = data.into_iter().flatten().map(|(key, text)| (key, text.into_bytes()));
            let binary = binary_data.into_iter().flatten().map(|(key, bytes)| (key, bytes.0));
            Files::from_iter(text.chain(binary)).digest()
        }))
    }

    /// Fails with [`Conflict`] unless `resource` is still the latest version.
    pub(super) fn patch(&self, resource: &Tcaplus, mut patch: Value) -> Result<Tcaplus> {
        patch["metadata"]["resourceVersion"] = resource.resource_version().into();
        let params = PatchParams { field_manager: Some(FIELD_MANAGER.to_owned()), ..PatchParams::default() };
        self.call(self.api().patch(&resource.name_any(), &params, &Patch::Merge(patch)))
    }

    fn api(&self) -> Api<Tcaplus> {
        Api::namespaced(self.client.clone(), &self.namespace)
    }

    fn call<T>(&self, request: impl Future<Output = kube::Result<T>>) -> Result<T> {
        let timeout = if self.timeout.is_zero() { Duration::MAX } else { self.timeout };
        let reply = self.runtime.block_on(async { tokio::time::timeout(timeout, request).await });
        let reply =
            reply.map_err(|_| Unavailable(format!("the API server did not answer within {timeout:?}")))?;
        reply.map_err(|error| match error {
            kube::Error::Api(status) => match status.code {
                403 => Forbidden(status.message.trim().into()).into(),
                409 => Conflict.into(),
                410 | 429 | 500.. => Unavailable(status.message.trim().into()).into(),
                _ => anyhow!("{}", status.message.trim()),
            },
            kube::Error::Service(cause) => match cause.downcast_ref() {
                Some(ConnectionError::Login(_) | ConnectionError::Invalid(_)) => anyhow!("{cause}"),
                _ => Unavailable(cause.to_string()).into(),
            },
            kube::Error::HyperError(cause) => Unavailable(cause.to_string()).into(),
            other => other.into(),
        })
    }
}
