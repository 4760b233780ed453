//! The record of a request.

use std::time::Instant;

use http::{
    Method,
    header::{AUTHORIZATION, USER_AGENT},
    request::Parts,
};

/// A request that reached the proxy.
#[derive(Clone, Debug)]
pub struct Seen {
    /// Its method, which also compares with a string.
    pub method: Method,
    /// Its path, without the query.
    pub path: String,
    /// Its query as sent, or empty.
    pub query: String,
    /// Its `User-Agent`, or empty.
    pub user_agent: String,
    /// Whether it has an `Authorization` header.
    pub has_credentials: bool,
    /// The answer's status once there is one, even if a fault then keeps it from the client.
    pub status: Option<u16>,
    /// When it arrived.
    pub at: Instant,
}

impl Seen {
    pub(crate) fn new(request: &Parts) -> Self {
        let agent = request.headers.get(USER_AGENT).and_then(|value| value.to_str().ok());
        Self {
            method: request.method.clone(),
            path: request.uri.path().to_owned(),
            query: request.uri.query().unwrap_or_default().to_owned(),
            user_agent: agent.unwrap_or_default().to_owned(),
            has_credentials: request.headers.contains_key(AUTHORIZATION),
            status: None,
            at: Instant::now(),
        }
    }

    /// Whether it opens a watch.
    pub fn is_watch(&self) -> bool {
        self.query.split('&').any(|pair| matches!(pair, "watch=true" | "watch=1"))
    }

    /// Whether it asks for a change.
    pub fn is_write(&self) -> bool {
        !self.method.is_safe()
    }
}
