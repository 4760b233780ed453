//! The way to Tencent Cloud, from the flags and the environment.

use std::sync::Arc;

use anyhow::anyhow;
use tcaplus_runtime::api_server::Fence;
use tcaplus_tencent::{Endpoint, Identity, Settings, Tencent};

use super::options::Options;
use crate::{
    cloud::{Cloud, OwnIdentity, Waits},
    metrics::Metrics,
};

/// Makes no call. It fails on a wrong set-up, so that a standby shows that too and a rollout stops.
pub(super) fn cloud(
    operator: &'static str,
    options: &Options,
    fence: Fence,
    metrics: &Metrics,
) -> anyhow::Result<Cloud> {
    let usual = Settings::new(routed(&options.tencent_endpoint)?);
    let write_timeout = options.tencent_timeout.unwrap_or(usual.write_timeout);
    let settings = Settings {
        timeout: options.tencent_timeout.unwrap_or(usual.timeout),
        write_timeout,
        calls_per_second: options.tencent_rate.map_or(usual.calls_per_second, Into::into),
        calls_per_action: Some(options.tencent_action_rate.get()),
        meter: Some(metrics.cloud_meter()),
        ..usual
    };
    let tencent = Tencent::new(settings, Arc::new(move || fence.is_open()));
    let own_identity = own_identity(operator, options, &tencent)?;
    let waits = Waits {
        patience: write_timeout.try_into()?,
        request_lifetime: options.tencent_request_lifetime.try_into()?,
    };
    Ok(Cloud::new(tencent, own_identity, waits))
}

fn routed(endpoint: &Endpoint) -> anyhow::Result<Endpoint> {
    let endpoint = endpoint.clone().with_proxy_from_env()?;
    if let Some(proxy) = endpoint.proxy() {
        tracing::info!(%endpoint, %proxy, "calls go through a proxy");
    }
    Ok(endpoint)
}

fn own_identity(
    operator: &'static str,
    options: &Options,
    tencent: &Tencent,
) -> anyhow::Result<Option<OwnIdentity>> {
    let namespaces = options.tencent_identity_namespace.clone();
    if namespaces.is_empty() {
        return Ok(None);
    }
    let identity = Identity::from_variables(|name| std::env::var(name).ok()).map_err(|error| {
        anyhow!(
            "--tencent-identity-namespace needs the pod's TKE identity, but {error}; TKE's pod-identity-webhook \
             provides it to new pods whose ServiceAccount is annotated with tke.cloud.tencent.com/role-arn"
        )
    })?;
    tracing::info!(role = identity.role_arn(), ?namespaces, "resources without a Secret use this role");
    let login = tencent.login(identity, routed(&options.tencent_sts_endpoint)?, operator);
    Ok(Some(OwnIdentity { login, namespaces }))
}
