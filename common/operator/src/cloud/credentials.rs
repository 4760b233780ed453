use k8s_openapi::api::core::v1::Secret;
use kube::api::GetParams;
use tcaplus_runtime::{
    api_server::{ApiError, ApiServer, requests},
    key::Key,
};
use tcaplus_tencent::Credentials;

use crate::steps::Failure;

const ID: &str = "TENCENTCLOUD_SECRET_ID";
const KEY: &str = "TENCENTCLOUD_SECRET_KEY";
const TOKEN: &str = "TENCENTCLOUD_SECURITY_TOKEN";

/// Which Secret a reconcile read, and its resourceVersion if it got one.
#[derive(Clone)]
pub(super) struct Read {
    pub secret: Key,
    pub version: Option<String>,
}

/// Read on every reconcile and never kept, which is how a rotation is picked up.
pub(super) async fn read(api: &ApiServer, secret: Key) -> (Read, Result<Credentials, Failure>) {
    let request = requests::<Secret>(Some(secret.namespace())).get(secret.name(), &GetParams::default());
    let reply = api.call::<Secret>(request).await;
    let version = reply.as_ref().ok().and_then(|found| found.metadata.resource_version.clone());
    let credentials = credentials(secret.name(), reply);
    (Read { secret, version }, credentials)
}

fn credentials(name: &str, reply: Result<Secret, ApiError>) -> Result<Credentials, Failure> {
    let unusable = |problem: &str| Failure::Credentials(format!("Secret \"{name}\" {problem}."));
    let secret: Secret = match reply {
        Ok(secret) => secret,
        Err(error) if error.is_not_found() => {
            return Err(unusable(&format!("does not exist. Create it with {ID} and {KEY}")));
        }
        Err(error) if error.code() == Some(403) => {
            return Err(unusable(
                "may not be read by the operator. Install it with the tencent-cloud kustomize component, or the \
                 chart's tencent.readSecrets",
            ));
        }
        // A decoding error would quote what it could not decode.
        Err(ApiError::Decode(_)) => return Err(unusable("cannot be decoded")),
        Err(error) => return Err(error.into()),
    };
    let data = secret.data.unwrap_or_default();
    let text = |key: &str| data.get(key).map(|value| String::from_utf8_lossy(&value.0));
    let required = |key| text(key).ok_or_else(|| unusable(&format!("has no key {key}. Add it")));
    Credentials::new(&required(ID)?, &required(KEY)?, text(TOKEN).as_deref())
        .map_err(|error| unusable(&format!("is unusable: {error}")))
}
