//! The connection to a cluster.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use kube::{
    Api, Client, Config, ResourceExt,
    api::{Patch, PatchParams},
    config::{KubeConfigOptions, Kubeconfig},
};
use serde_json::Value;
use tcaplus_api::Tcaplus;
use tokio::runtime::{Builder, Runtime};

use crate::args::Connection;

pub(super) const FIELD_MANAGER: &str = "kubectl-tcaplus";
const PATIENCE: Duration = Duration::from_secs(30);

/// A write named a version that is no longer the latest.
#[derive(Debug, thiserror::Error)]
#[error("it changed in the meantime; run the command again")]
pub(super) struct Conflict;

/// The `Tcaplus` resources of one namespace. Calls block, so offline commands need no runtime.
pub struct Session {
    api: Api<Tcaplus>,
    pub(super) namespace: String,
    runtime: Runtime,
}

impl Session {
    pub fn open(connection: &Connection) -> Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let client = runtime.block_on(client(connection)).context("cannot load the kubeconfig")?;
        let namespace = connection.namespace.clone().unwrap_or_else(|| client.default_namespace().to_owned());
        Ok(Self { api: Api::namespaced(client, &namespace), namespace, runtime })
    }

    pub fn get(&self, name: &str) -> Result<Tcaplus> {
        // As `kubectl get -o name` prints it.
        let name = name
            .split_once('/')
            .filter(|(kind, _)| kind.starts_with("tcaplus"))
            .map_or(name, |(_, name)| name);
        self.call(self.api.get(name)).with_context(|| format!("cannot get Tcaplus {}/{name}", self.namespace))
    }

    /// Fails with [`Conflict`] unless `resource` is still the latest version.
    pub(super) fn patch(&self, resource: &Tcaplus, mut patch: Value) -> Result<Tcaplus> {
        patch["metadata"]["resourceVersion"] = resource.resource_version().into();
        let params = PatchParams { field_manager: Some(FIELD_MANAGER.to_owned()), ..PatchParams::default() };
        self.call(self.api.patch(&resource.name_any(), &params, &Patch::Merge(patch)))
    }

    fn call<T>(&self, request: impl Future<Output = kube::Result<T>>) -> Result<T> {
        let reply = self.runtime.block_on(async { tokio::time::timeout(PATIENCE, request).await });
        reply.context("the API server did not answer in time")?.map_err(|error| match error {
            kube::Error::Api(status) if status.code == 409 => Conflict.into(),
            kube::Error::Api(status) => anyhow!("{}", status.message.trim()),
            other => other.into(),
        })
    }
}

/// Only a kubeconfig that is named, or else kubectl's own search.
async fn client(Connection { context, kubeconfig, .. }: &Connection) -> Result<Client> {
    let options = KubeConfigOptions { context: context.clone(), ..KubeConfigOptions::default() };
    let config = match (kubeconfig, context) {
        (Some(path), _) => Config::from_custom_kubeconfig(Kubeconfig::read_from(path)?, &options).await?,
        (None, Some(_)) => Config::from_kubeconfig(&options).await?,
        (None, None) => Config::infer().await?,
    };
    Ok(Client::try_from(config)?)
}
