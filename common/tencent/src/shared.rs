//! What all calls of a process share: the endpoint, connections, rate limits and the fence.

use std::sync::{Arc, atomic::AtomicUsize};

use tokio::sync::OnceCell;

use crate::{
    Error, Settings, StoredFile, gathering::Gathering, rate_limit::Limiters, transport::Transport,
    turns::Turns,
};

/// The largest page is not documented. The client first asks for this many, the limit of most Tencent APIs.
const LARGE_PAGE: usize = 100;

pub(crate) struct Shared {
    pub(crate) settings: Settings,
    pub(crate) may_write: Arc<dyn Fn() -> bool + Send + Sync>,
    pub(crate) page_size: AtomicUsize,
    pub(crate) gathering: Gathering,
    pub(crate) file_listings: Turns<Arc<[StoredFile]>>,
    pub(crate) limiters: Limiters,
    transport: OnceCell<Transport>,
}

impl Shared {
    pub(crate) fn new(settings: Settings, may_write: Arc<dyn Fn() -> bool + Send + Sync>) -> Self {
        Self {
            limiters: Limiters::new(settings.calls_per_second, settings.calls_per_action),
            settings,
            may_write,
            page_size: LARGE_PAGE.into(),
            gathering: Gathering::default(),
            file_listings: Turns::new(),
            transport: OnceCell::new(),
        }
    }

    pub(crate) async fn transport(&self) -> Result<&Transport, Error> {
        let Settings { endpoint, timeout, .. } = &self.settings;
        self.transport.get_or_try_init(|| async { Transport::new(endpoint, *timeout) }).await
    }
}
