//! The gateway's checks: headers, key, token, clock and TC3-HMAC-SHA256 signature.

use std::{collections::HashMap, fmt::Write, time::Duration};

use http::request::Parts;
use jiff::Timestamp;
use ring::{digest, hmac};

use crate::{WEB_IDENTITY_TOKEN, refusal::Refusal};

const ALGORITHM: &str = "TC3-HMAC-SHA256";
const LARGEST_SKEW_SECONDS: u64 = 300;

pub(crate) struct Key {
    pub(crate) secret: String,
    pub(crate) token: Option<String>,
    pub(crate) expires: Option<Timestamp>,
}

/// What STS takes and gives.
pub(crate) struct Sts {
    /// It stands for every token that the cluster has signed and that has not expired.
    pub(crate) token: String,
    pub(crate) longest_life: Duration,
}

impl Default for Sts {
    fn default() -> Self {
        Self { token: WEB_IDENTITY_TOKEN.to_owned(), longest_life: Duration::MAX }
    }
}

/// The `Authorization` header, taken apart.
pub(crate) struct Claim<'a> {
    pub(crate) secret_id: &'a str,
    scope: &'a str,
    signed_headers: &'a str,
    signature: &'a str,
}

impl<'a> Claim<'a> {
    pub(crate) fn of(request: &'a Parts) -> Option<Self> {
        let parameters = header(request, "authorization").ok()?.strip_prefix(ALGORITHM)?;
        let parameter = |name| parameters.split(',').find_map(|part| part.trim().strip_prefix(name));
        let (secret_id, scope) = parameter("Credential=")?.split_once('/')?;
        let (signed_headers, signature) = (parameter("SignedHeaders=")?, parameter("Signature=")?);
        Some(Self { secret_id, scope, signed_headers, signature })
    }
}

pub(crate) fn header<'a>(request: &'a Parts, name: &str) -> Result<&'a str, Refusal> {
    let value = request.headers.get(name).and_then(|value| value.to_str().ok());
    value.ok_or_else(|| Refusal::new("MissingParameter", format!("The request has no header {name}.")))
}

/// The messages echo the secret id and token, to show up a client that would pass them on.
pub(crate) fn check(request: &Parts, body: &[u8], keys: &HashMap<String, Key>) -> Result<(), Refusal> {
    let claim = Claim::of(request)
        .ok_or_else(|| Refusal::new("AuthFailure.InvalidAuthorization", "The header is malformed."))?;
    let id = claim.secret_id;
    let key = keys.get(id).ok_or_else(|| {
        Refusal::new("AuthFailure.SecretIdNotFound", format!("SecretId {id} is not found."))
    })?;
    let token = header(request, "x-tc-token").ok();
    if token != key.token.as_deref() || key.expires.is_some_and(|expires| expires <= Timestamp::now()) {
        let message = format!("Token `{}` is not valid.", token.unwrap_or_default());
        return Err(Refusal::new("AuthFailure.TokenFailure", message));
    }

    let (sent, now) = (header(request, "x-tc-timestamp")?, Timestamp::now().as_second());
    let signed_at = (sent.parse().ok())
        .filter(|sent| now.abs_diff(*sent) <= LARGEST_SKEW_SECONDS)
        .and_then(|sent| Timestamp::from_second(sent).ok())
        .ok_or_else(|| {
            Refusal::new("AuthFailure.SignatureExpire", format!("Signed at {sent}, now {now}."))
        })?;
    let day = &signed_at.to_string()[.."2000-01-01".len()];

    let signed: Vec<_> = claim.signed_headers.split(';').collect();
    let mut canonical = format!("{}\n{}\n\n", request.method, request.uri.path());
    for name in &signed {
        let _ = writeln!(canonical, "{name}:{}", header(request, name)?.trim().to_lowercase());
    }
    let _ = write!(canonical, "\n{}\n{}", claim.signed_headers, hash(body));
    let message = [ALGORITHM, sent, claim.scope, &hash(canonical.as_bytes())].join("\n");
    let day_key = mac(format!("TC3{}", key.secret).as_bytes(), day);
    let signing_key = mac(mac(day_key.as_ref(), "tcaplusdb").as_ref(), "tc3_request");

    let valid = claim.scope == format!("{day}/tcaplusdb/tc3_request")
        && ["content-type", "host"].iter().all(|name| signed.contains(name))
        && claim.signature == hex::encode(mac(signing_key.as_ref(), &message));
    let message = || format!("Signature {} is not that of SecretId {id}.", claim.signature);
    valid.then_some(()).ok_or_else(|| Refusal::new("AuthFailure.SignatureFailure", message()))
}

fn mac(key: &[u8], message: &str) -> hmac::Tag {
    hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), message.as_bytes())
}

fn hash(bytes: &[u8]) -> String {
    hex::encode(digest::digest(&digest::SHA256, bytes))
}
