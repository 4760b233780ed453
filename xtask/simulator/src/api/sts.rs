//! The one action of STS that a pod on TKE needs. It is served on the same port, and takes no signature.

use std::time::Duration;

use http::request::Parts;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Refusal, Reply, parse};
use crate::{
    PROVIDER_ID, ROLE_ARN,
    auth::{Key, header},
    cloud::Cloud,
};

/// The action that exchanges a token for credentials.
pub const EXCHANGE: &str = "AssumeRoleWithWebIdentity";
const VERSION: &str = "2018-08-13";
const DEFAULT_SECONDS: u64 = 7200;
const MOST_SECONDS: u64 = 43_200;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
struct Request {
    provider_id: String,
    web_identity_token: String,
    role_arn: String,
    role_session_name: String,
    duration_seconds: Option<u64>,
}

pub(crate) fn exchange(cloud: &mut Cloud, head: &Parts, body: &Value) -> Reply {
    if header(head, "x-tc-version")? != VERSION {
        return Err(Refusal::new("NoSuchVersion", format!("The only version is {VERSION}.")));
    }
    if header(head, "authorization")? != "SKIP" || header(head, "x-tc-token").is_ok() {
        return Err(Refusal::new("AuthFailure.InvalidAuthorization", "This action is not signed."));
    }
    header(head, "x-tc-region").and(header(head, "x-tc-timestamp"))?;
    let Request { provider_id, web_identity_token, role_arn, role_session_name: name, duration_seconds } =
        parse(body.clone())?;
    let seconds = duration_seconds.unwrap_or(DEFAULT_SECONDS);
    let in_name = |c: char| c.is_ascii_alphanumeric() || "_+=,.@-".contains(c);
    if !(2..=128).contains(&name.len()) || !name.chars().all(in_name) {
        return Err(Refusal::new("InvalidParameter.ParamError", "RoleSessionName is not valid."));
    }
    if seconds > MOST_SECONDS {
        return Err(Refusal::new("InvalidParameter.OverTimeError", "DurationSeconds is too long."));
    }
    if provider_id != PROVIDER_ID || web_identity_token != cloud.sts.token {
        // It echoes the token, to show up a client that would pass it on.
        let claims = web_identity_token.split('.').nth(1).unwrap_or_default();
        let message = format!("Token {web_identity_token} with claims {claims} is not from {provider_id}.");
        return Err(Refusal::new("InvalidParameter.WebIdentityTokenError", message));
    }
    if role_arn != ROLE_ARN {
        return Err(Refusal::new("ResourceNotFound.RoleNotFound", "The role does not exist."));
    }

    let life = Duration::from_secs(seconds).min(cloud.sts.longest_life);
    let expires = Timestamp::now() + life;
    let serial = cloud.next_id();
    let [id, secret, token] = ["id", "key", "token"].map(|part| format!("temporary-{part}-{serial}"));
    let credentials = json!({ "TmpSecretId": id, "TmpSecretKey": secret, "Token": token });
    cloud.keys.insert(id, Key { secret, token: Some(token), expires: Some(expires) });
    Ok(json!({
        "Credentials": credentials,
        "ExpiredTime": expires.as_second(),
        "Expiration": expires.strftime("%Y-%m-%dT%H:%M:%SZ").to_string(),
    }))
}
