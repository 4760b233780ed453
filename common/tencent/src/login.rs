//! Keyless login: STS exchanges an [`Identity`]'s token for credentials, which all callers share.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use http::{Request, header};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;
use tokio::{sync::OnceCell, time::Instant};

use crate::{
    Credentials, Ending, Endpoint, Error, Identity, LoginError, Tencent, Usage, rate_limit::lock, reply,
    shared::Shared, sign, transport::Transport,
};

const ACTION: &str = "AssumeRoleWithWebIdentity";
const VERSION: &str = "2018-08-13";
/// The seconds to ask for, in turn. The first is the service's default, but a role's `SessionDuration` may be less.
const LIFETIMES: [u64; 6] = [7200, 3600, 1800, 900, 300, 60];
const TOO_LONG: &str = "InvalidParameter.OverTimeError";
/// An exchange's outcome stands at least this long, so a fleet that fails makes one call and not one each.
const PAUSE: Duration = Duration::from_secs(1);

/// The credentials of one role, fetched on first use and renewed once half their life has passed.
pub struct Login {
    shared: Arc<Shared>,
    identity: Identity,
    endpoint: Endpoint,
    session_name: &'static str,
    transport: OnceCell<Transport>,
    /// Held during an exchange.
    turn: tokio::sync::Mutex<()>,
    last: Mutex<Option<Exchange>>,
}

struct Exchange {
    ended: Instant,
    outcome: Result<Grant, LoginError>,
}

#[derive(Clone)]
struct Grant {
    credentials: Credentials,
    asked: Instant,
    lifetime: Duration,
}

impl Grant {
    fn is_fresh(&self) -> bool {
        self.asked.elapsed() < self.lifetime / 2 && !self.credentials.was_rejected()
    }

    /// The last tenth is left for the calls that a caller is about to make, and for a clock that is off.
    fn is_usable(&self) -> bool {
        self.asked.elapsed() < self.lifetime * 9 / 10 && !self.credentials.was_rejected()
    }
}

impl Tencent {
    /// Logs in as `identity` at the STS `endpoint`. The account's audit log shows `session_name`. Does no I/O.
    pub fn login(&self, identity: Identity, endpoint: Endpoint, session_name: &'static str) -> Login {
        Login {
            shared: Arc::clone(&self.0),
            identity,
            endpoint,
            session_name,
            transport: OnceCell::new(),
            turn: ().into(),
            last: None.into(),
        }
    }
}

impl Login {
    /// Credentials for the next few minutes. Ask again for each piece of work.
    ///
    /// While STS is unavailable, those that are due for renewal serve until nine tenths of their life have passed.
    pub async fn credentials(&self) -> Result<Credentials, LoginError> {
        let _turn = match (self.turn.try_lock(), self.usable()) {
            (Ok(turn), _) => turn,
            (Err(_), Some(grant)) => return Ok(grant.credentials),
            (Err(_), None) => self.turn.lock().await,
        };
        let outcome = match self.standing() {
            Some(outcome) => outcome,
            None => self.renew().await,
        };
        outcome.map(|grant| grant.credentials)
    }

    fn usable(&self) -> Option<Grant> {
        lock(&self.last).as_ref()?.outcome.clone().ok().filter(Grant::is_usable)
    }

    fn standing(&self) -> Option<Result<Grant, LoginError>> {
        let last = lock(&self.last);
        let Exchange { ended, outcome } = last.as_ref()?;
        (ended.elapsed() < PAUSE || outcome.as_ref().is_ok_and(Grant::is_fresh)).then(|| outcome.clone())
    }

    async fn renew(&self) -> Result<Grant, LoginError> {
        let outcome = match (self.exchange().await, self.usable()) {
            (Err(error @ LoginError::Unavailable(_)), Some(grant)) => {
                tracing::warn!(%error, "cannot renew the role's credentials yet; the last ones are still valid");
                Ok(grant)
            }
            (outcome, _) => outcome,
        };
        *lock(&self.last) = Some(Exchange { ended: Instant::now(), outcome: outcome.clone() });
        outcome
    }

    async fn exchange(&self) -> Result<Grant, LoginError> {
        let (token, [longest, shorter @ ..]) = (self.identity.token()?, LIFETIMES);
        let ask = async |seconds| {
            let result = self.call(&token, Duration::from_secs(seconds)).await;
            if let Some(meter) = &self.shared.settings.meter {
                meter(Usage { action: ACTION, ending: Ending::of(&result), waited: Duration::ZERO });
            }
            result
        };
        let mut result = ask(longest).await;
        for seconds in shorter {
            if result.as_ref().is_err_and(|error| error.is(TOO_LONG)) {
                result = ask(seconds).await;
            }
        }
        let role = &self.identity.role_arn;
        let grant = result.map_err(|error| {
            // The errors of the transport name the API that nearly every call is for.
            let cause = error.to_string().replacen("the TcaplusDB API", "STS", 1);
            let kind = if error.is_transient() { LoginError::Unavailable } else { LoginError::Refused };
            kind(format!("cannot assume the role {role:?}: {cause}"))
        })?;
        tracing::info!(role, seconds = grant.lifetime.as_secs(), "assumed the role");
        Ok(grant)
    }

    async fn call(&self, token: &str, lifetime: Duration) -> Result<Grant, Error> {
        let Identity { region, provider_id, role_arn, .. } = &self.identity;
        let connect = async || Transport::new(&self.endpoint, self.shared.settings.timeout);
        let transport = self.transport.get_or_try_init(connect).await?;
        let body = json!({
            "ProviderId": provider_id,
            "WebIdentityToken": token,
            "RoleArn": role_arn,
            "RoleSessionName": self.session_name,
            "DurationSeconds": lifetime.as_secs(),
        });
        let (asked, now) = (Instant::now(), Timestamp::now().as_second());
        let request = Request::post("/")
            .header(header::HOST, self.endpoint.host())
            .header(header::CONTENT_TYPE, sign::CONTENT_TYPE)
            .header(header::AUTHORIZATION, "SKIP")
            .header("x-tc-action", ACTION)
            .header("x-tc-version", VERSION)
            .header("x-tc-timestamp", now)
            .header("x-tc-region", region)
            .header("x-tc-language", "en-US");
        let request = request.body(body.to_string().into()).expect("every header is printable ASCII");
        // A message may quote just one of a JWT's parts.
        let secrets = [token].into_iter().chain(token.split('.')).collect();
        let Reply { credentials: key, expired_time } =
            reply::decode(ACTION, &transport.read(request).await?, secrets)?;

        let credentials = Credentials::new(&key.tmp_secret_id, &key.tmp_secret_key, Some(&key.token))
            .map_err(|_| Error::Malformed("has credentials that cannot be used"))?;
        let seconds = u64::try_from(expired_time.saturating_sub(now)).ok().filter(|&seconds| seconds > 0);
        let seconds =
            seconds.ok_or(Error::Malformed("has credentials that have expired by this machine's clock"))?;
        let lifetime = Duration::from_secs(seconds).min(lifetime);
        Ok(Grant { credentials: credentials.of_role(role_arn), asked, lifetime })
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Reply {
    credentials: Key,
    expired_time: i64,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Key {
    tmp_secret_id: String,
    tmp_secret_key: String,
    token: String,
}
