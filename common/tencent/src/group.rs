//! One table group, and the two ways to call the API for it: `read` and `write`.

use std::{fmt, sync::Arc, time::Duration};

use bytes::Bytes;
use http::{HeaderValue, Request, header};
use http_body_util::Full;
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::{Instant, sleep};

use crate::{
    Credentials, Ending, Error, Location, Usage, location::is_region, rate_limit::Limiter, reply,
    shared::Shared, sign,
};

const VERSION: &str = "2019-08-23";
const LARGEST_REQUEST: usize = 10_000_000;
/// The longest wait before each retry of a read. Even at half of each they outlast a throttled second.
const BACKOFF_MILLIS: [u64; 4] = [200, 400, 800, 1600];
/// No retry starts later than this after the first try.
const PATIENCE: Duration = Duration::from_secs(10);

/// A table group, as seen with one set of credentials.
#[derive(Clone)]
pub struct Group {
    pub(crate) shared: Arc<Shared>,
    pub(crate) limiter: Arc<Limiter>,
    pub(crate) credentials: Credentials,
    pub(crate) location: Location,
}

/// One turn under the rate limit.
pub(crate) struct Admission {
    action: &'static str,
    asked: Instant,
    admitted: Instant,
}

#[derive(Clone, Copy)]
enum Access {
    Read,
    Write,
}

impl Group {
    /// Where this group is.
    pub fn location(&self) -> &Location {
        &self.location
    }

    /// Equal for groups that share a rate limit.
    pub fn account(&self) -> impl std::hash::Hash {
        self.credentials.account()
    }

    /// Calls an action that changes nothing, and retries transient failures.
    pub(crate) async fn read<T: DeserializeOwned>(
        &self,
        action: &'static str,
        body: &Value,
    ) -> Result<T, Error> {
        let started = Instant::now();
        for longest in BACKOFF_MILLIS {
            match self.call(Access::Read, action, body).await {
                Err(error) if error.is_transient() && started.elapsed() < PATIENCE => {
                    tracing::debug!(action, %error, "retrying");
                }
                result => return result,
            }
            sleep(Duration::from_millis(fastrand::u64(longest / 2..=longest))).await;
        }
        self.call(Access::Read, action, body).await
    }

    /// Calls an action that changes nothing, once.
    pub(crate) async fn read_once(&self, admission: Admission, body: &Value) -> Result<Value, Error> {
        self.send(Access::Read, admission, body).await
    }

    /// Waits until the rate limit lets one call go.
    pub(crate) async fn admit(&self, action: &'static str) -> Admission {
        Admission { action, asked: Instant::now(), admitted: self.limiter.admit(action).await }
    }

    /// Calls an action that changes something, at most once.
    pub(crate) async fn write<T: DeserializeOwned>(
        &self,
        action: &'static str,
        body: &Value,
    ) -> Result<T, Error> {
        self.call(Access::Write, action, body).await
    }

    /// Whether an item of a reply is this group's. The service is asked to filter, but is not relied on.
    pub(crate) fn holds(&self, table_group_id: &str) -> bool {
        table_group_id.is_empty() || table_group_id == self.location.table_group_id
    }

    async fn call<T: DeserializeOwned>(
        &self,
        access: Access,
        action: &'static str,
        body: &Value,
    ) -> Result<T, Error> {
        self.send(access, self.admit(action).await, body).await
    }

    async fn send<T: DeserializeOwned>(
        &self,
        access: Access,
        Admission { action, asked, admitted }: Admission,
        body: &Value,
    ) -> Result<T, Error> {
        let transport = self.shared.transport().await?;
        let request = self.signed(action, body.to_string())?;
        let reply = match access {
            Access::Read => transport.read(request).await,
            Access::Write => {
                transport.write(request, self.shared.settings.write_timeout, &*self.shared.may_write).await
            }
        };
        let result = reply.and_then(|reply| reply::decode(action, &reply, self.credentials.secrets()));
        if result.as_ref().is_err_and(Error::is_unknown_key) {
            self.credentials.reject();
        }
        let ending = Ending::of(&result);
        if ending == Ending::Throttled {
            self.limiter.throttled(action, admitted);
        }
        if let Some(meter) = &self.shared.settings.meter {
            meter(Usage { action, ending, waited: admitted - asked });
        }
        result
    }

    fn signed(&self, action: &'static str, body: String) -> Result<Request<Full<Bytes>>, Error> {
        if body.len() > LARGEST_REQUEST {
            return Err(Error::Invalid(format!("the {action} request is over the API's limit of 10 MB")));
        }
        let region = &self.location.region;
        if !is_region(region) {
            return Err(Error::Invalid(format!("{region:?} is not a region such as \"ap-shanghai\"")));
        }
        let (host, now) = (self.shared.settings.endpoint.host(), Timestamp::now());
        let authorization = sign::authorization(&self.credentials, host, body.as_bytes(), now);
        let mut request = Request::post("/")
            .header(header::HOST, host)
            .header(header::CONTENT_TYPE, sign::CONTENT_TYPE)
            .header(header::AUTHORIZATION, sensitive(&authorization))
            .header("x-tc-action", action)
            .header("x-tc-version", VERSION)
            .header("x-tc-timestamp", now.as_second())
            .header("x-tc-region", region)
            .header("x-tc-language", "en-US");
        if let Some(token) = &self.credentials.token {
            request = request.header("x-tc-token", sensitive(token));
        }
        Ok(request.body(body.into()).expect("every header is printable ASCII"))
    }
}

fn sensitive(text: &str) -> HeaderValue {
    let mut value = HeaderValue::from_str(text).expect("credentials are printable ASCII");
    value.set_sensitive(true);
    value
}

impl fmt::Debug for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Group").field("location", &self.location).finish_non_exhaustive()
    }
}
