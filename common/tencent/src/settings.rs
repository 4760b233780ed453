//! How to reach the API, and how fast.

use std::{sync::Arc, time::Duration};

use crate::{Endpoint, Usage};

/// How to reach the API.
#[derive(Clone)]
pub struct Settings {
    /// Where requests go.
    pub endpoint: Endpoint,
    /// The time allowed for a read, from connecting to the end of the reply.
    pub timeout: Duration,
    /// The time allowed for a write, which cannot simply be tried again.
    pub write_timeout: Duration,
    /// The most calls that one secret id makes in a second. The client goes slower while it is throttled.
    pub calls_per_second: u32,
    /// The most calls of each action that one secret id makes in a second.
    pub calls_per_action: Option<u32>,
    /// Hears of every call, once it has ended.
    pub meter: Option<Arc<dyn Fn(Usage) + Send + Sync>>,
}

impl Settings {
    /// The usual deadlines, and no limit on calls until the service throttles them.
    pub fn new(endpoint: Endpoint) -> Self {
        Self {
            endpoint,
            timeout: Duration::from_secs(15),
            // As long as the vendor's Python SDK gives a call. A delete that is given up on too soon needs a person.
            write_timeout: Duration::from_secs(60),
            calls_per_second: u32::MAX,
            calls_per_action: None,
            meter: None,
        }
    }
}
