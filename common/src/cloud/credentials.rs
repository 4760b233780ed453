use k8s_openapi::api::core::v1::Secret;
use kube::api::GetParams;
use tcaplus_tencent::Credentials;

use super::failure::Failure;
use crate::api_server::{ApiError, ApiServer, requests};

const ID: &str = "TENCENTCLOUD_SECRET_ID";
const KEY: &str = "TENCENTCLOUD_SECRET_KEY";
const TOKEN: &str = "TENCENTCLOUD_SECURITY_TOKEN";

/// Read on every reconcile and never kept, which is how a rotation is picked up.
pub(super) async fn read(api: &ApiServer, namespace: &str, name: &str) -> Result<Credentials, Failure> {
    let unusable = |problem: &str| Failure::Credentials(format!("Secret \"{name}\" {problem}."));
    let secret: Secret =
        match api.call(requests::<Secret>(Some(namespace)).get(name, &GetParams::default())).await {
            Ok(secret) => secret,
            Err(error) if error.is_not_found() => {
                return Err(unusable(&format!("does not exist. Create it with {ID} and {KEY}")));
            }
            Err(error) if error.code() == Some(403) => {
                return Err(unusable(
                    "may not be read by the operator. Install it with the tencent-cloud kustomize component",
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
