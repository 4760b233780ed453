//! The client, which hands out table groups.

use std::{fmt, sync::Arc};

use crate::{Credentials, Group, Location, Settings, shared::Shared};

/// The client. Clones share connections and rate limits.
#[derive(Clone)]
pub struct Tencent(pub(crate) Arc<Shared>);

impl Tencent {
    /// Does no I/O: CA certificates are loaded by the first call that needs them.
    ///
    /// `may_write` is asked just before each changing request is sent, after every wait. While it says no,
    /// such calls fail with [`Error::Fenced`].
    pub fn new(settings: Settings, may_write: Arc<dyn Fn() -> bool + Send + Sync>) -> Self {
        Self(Arc::new(Shared::new(settings, may_write)))
    }

    /// A handle on one table group. It is cheap, and does not check that the group exists.
    pub fn group(&self, credentials: Credentials, location: Location) -> Group {
        let limiter = self.0.limiters.get(credentials.account());
        Group { shared: Arc::clone(&self.0), limiter, credentials, location }
    }
}

impl fmt::Debug for Tencent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tencent").field("endpoint", &self.0.settings.endpoint).finish_non_exhaustive()
    }
}
