//! What all calls of a process share: the endpoint, connections, rate limits and the fence.

use std::{
    fmt,
    sync::{Arc, atomic::AtomicUsize},
    time::Duration,
};

use tokio::sync::OnceCell;

use crate::{
    Credentials, Endpoint, Error, Group, Location, Usage, limit::Limiters, paging, sharing::Sharing,
    transport::Transport,
};

/// How to reach the API.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Where requests go.
    pub endpoint: Endpoint,
    /// The time allowed for one request, from connecting to the end of the reply.
    pub timeout: Duration,
    /// The most calls that one secret id makes in a second. The client goes slower while it is throttled.
    pub calls_per_second: u32,
}

/// What can be set beside the [`Settings`]. By default, nothing is.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Tuning {
    /// Another deadline for writes, which cannot simply be tried again.
    pub write_timeout: Option<Duration>,
    /// The most calls of each action that one secret id makes in a second.
    pub calls_per_action: Option<u32>,
    /// Hears of every call, once it has ended.
    pub meter: Option<Arc<dyn Fn(Usage) + Send + Sync>>,
}

/// The client. Clones share connections and rate limits.
#[derive(Clone)]
pub struct Tencent(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub(crate) settings: Settings,
    pub(crate) write_timeout: Duration,
    pub(crate) may_write: Arc<dyn Fn() -> bool + Send + Sync>,
    pub(crate) page_size: AtomicUsize,
    pub(crate) meter: Option<Arc<dyn Fn(Usage) + Send + Sync>>,
    pub(crate) sharing: Sharing,
    limiters: Limiters,
    transport: OnceCell<Transport>,
}

impl Tencent {
    /// Does no I/O: CA certificates are loaded by the first call that needs them.
    ///
    /// `may_write` is asked just before each changing request is sent, after every wait. While it says no,
    /// such calls fail with [`Error::Fenced`].
    pub fn new(settings: Settings, may_write: Arc<dyn Fn() -> bool + Send + Sync>) -> Self {
        Self::tuned(settings, Tuning::default(), may_write)
    }

    /// Like [`new`](Self::new), with another deadline for writes, which cannot simply be tried again.
    pub fn with_write_timeout(
        write_timeout: Duration,
        settings: Settings,
        may_write: Arc<dyn Fn() -> bool + Send + Sync>,
    ) -> Self {
        Self::tuned(settings, Tuning { write_timeout: Some(write_timeout), ..Tuning::default() }, may_write)
    }

    /// Like [`new`](Self::new), with more settings.
    pub fn tuned(settings: Settings, tuning: Tuning, may_write: Arc<dyn Fn() -> bool + Send + Sync>) -> Self {
        Self(Arc::new(Shared {
            write_timeout: tuning.write_timeout.unwrap_or(settings.timeout),
            limiters: Limiters::new(settings.calls_per_second, tuning.calls_per_action),
            meter: tuning.meter,
            sharing: Sharing::default(),
            settings,
            may_write,
            page_size: paging::LARGE_PAGE.into(),
            transport: OnceCell::new(),
        }))
    }

    /// A handle on one table group. It is cheap, and does not check that the group exists.
    pub fn group(&self, credentials: Credentials, location: Location) -> Group {
        let limiter = self.0.limiters.get(credentials.account());
        Group { shared: Arc::clone(&self.0), limiter, credentials, location }
    }
}

impl Shared {
    pub(crate) async fn transport(&self) -> Result<&Transport, Error> {
        let Settings { endpoint, timeout, .. } = &self.settings;
        self.transport.get_or_try_init(|| async { Transport::new(endpoint, *timeout) }).await
    }
}

impl fmt::Debug for Tencent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tencent").field("settings", &self.0.settings).finish_non_exhaustive()
    }
}
