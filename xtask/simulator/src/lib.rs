//! A simulator of the TcaplusDB management API and of keyless login at STS, for tests and the demo.
//!
//! It is written from the vendor's documents, not from the live service, and shares no code with the client
//! or the schema guard. Where the documents are silent it does what is hardest on a caller:
//!
//! - A change shows only when its task ends. Until then a new table is unlisted and a deleted one is running.
//! - A second delete erases a table, even if it arrives while the first is still running.
//! - A file that a task needs can be deleted, and the task then fails.
//! - Listing the tables of a group that does not exist gives an empty list.
//! - A change that the documents do not forbid is carried out, so only the caller's guard can stop it.
//!
//! Where the vendor's captured replies suggest otherwise, it offers both: see [`Handle::set_as_captured`].

#![warn(missing_docs)]

mod api;
mod auth;
mod behaviour;
mod call;
mod cloud;
mod effects;
mod handle;
mod job;
mod quirks;
mod refusal;
mod rules;
mod scheduler;
mod schema;
mod server;
mod snapshot;
mod table;
mod task;

use std::{
    io,
    net::{Ipv4Addr, SocketAddr, TcpListener},
    ops::Deref,
    thread::{self, JoinHandle},
};

use tokio::{runtime, sync::oneshot};

pub use api::sts::EXCHANGE;
pub use call::{Call, Fate};
pub use handle::Handle;
pub use quirks::TaskFilters;
pub use table::{Capacity, Count, Counts, StoredFile, Table, TableState};

/// The secret id that it accepts from the start.
pub const SECRET_ID: &str = "simulator-secret-id";
/// The key of [`SECRET_ID`].
pub const SECRET_KEY: &str = "simulator-secret-key";
/// The region of its one cluster.
pub const REGION: &str = "ap-shanghai";
/// Its one cluster, which has the table groups `"1"` to `"255"` from the start, named `group_1` and so on.
pub const CLUSTER_ID: &str = "1234567890";
/// The OIDC provider that its STS trusts.
pub const PROVIDER_ID: &str = "simulator-provider";
/// The token that its STS takes from the start.
pub const WEB_IDENTITY_TOKEN: &str = "simulator-header.simulator-claims.simulator-signature";
/// The one role that can be assumed.
pub const ROLE_ARN: &str = "qcs::cam::uin/100000000001:roleName/tables";
/// The calls a second that the service allows for each action.
pub const DOCUMENTED_LIMIT: usize = 20;

/// The protobuf compiler recurses, and tests upload deeply nested files.
const STACK: usize = 64 << 20;

/// A running simulator, which stops when dropped. Its controls are those of [`Handle`].
pub struct Simulator {
    handle: Handle,
    addr: SocketAddr,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Simulator {
    /// Starts on a free port of loopback, on a thread of its own.
    pub fn start() -> Self {
        Self::listen((Ipv4Addr::LOCALHOST, 0).into()).expect("a free port on loopback")
    }

    /// Starts on `addr`, on a thread of its own.
    pub fn listen(addr: SocketAddr) -> io::Result<Self> {
        let listener = TcpListener::bind(addr)?;
        listener.set_nonblocking(true)?;
        let addr = listener.local_addr()?;
        let handle = Handle::new();
        let (stop, stopped) = oneshot::channel();
        let serving = server::serve(listener, handle.clone(), stopped);
        let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
        let thread =
            thread::Builder::new().name("simulator".to_owned()).stack_size(STACK).spawn(move || {
                runtime.block_on(serving);
                // A hook may be blocked on a test that has already ended.
                runtime.shutdown_background();
            })?;
        Ok(Self { handle, addr, running: Some((stop, thread)) })
    }

    /// Where it listens.
    pub fn addr(&self) -> SocketAddr {
        self.addr
    }

    /// Its URL, for `--tencent-endpoint` and `--tencent-sts-endpoint`.
    pub fn endpoint(&self) -> String {
        format!("http://{}", self.addr)
    }

    /// Its controls, apart from its lifetime.
    pub fn handle(&self) -> Handle {
        self.handle.clone()
    }
}

impl Deref for Simulator {
    type Target = Handle;

    fn deref(&self) -> &Handle {
        &self.handle
    }
}

impl Drop for Simulator {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            // A panic on that thread has already been printed.
            let _ = thread.join();
        }
    }
}
