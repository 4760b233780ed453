//! A client for the TcaplusDB management API (service `tcaplusdb`, version 2019-08-23).
//!
//! One [`Tencent`] serves a whole process, and hands out a [`Group`] for each table group.
//!
//! - Reads are retried for a few seconds. A listing is whole, or it is an error.
//! - Groups of one cluster that read at the same time, with the same credentials, may share a call.
//! - Writes are sent once. The API has no idempotency token, and a repeated delete erases a table for good,
//!   so after a failure ask [`Error::may_have_happened`] and read before writing again.
//! - Credentials are a key, or come from a [`Login`] that needs none.
//! - Error text holds no credential, request id or time, so it is the same on every try.
//!
//! The client follows the vendor's API description and is tested against a simulator. It has not been run
//! against the live service.

#![warn(missing_docs)]

mod cause;
mod changes;
mod client;
mod credentials;
mod encoding;
mod endpoint;
mod error;
mod files;
mod group;
mod groups;
mod identity;
mod limit;
mod login;
mod paging;
mod reply;
mod route;
mod search;
mod sharing;
mod sign;
mod tables;
mod tasks;
mod transport;
mod upload;
mod usage;

pub use changes::{NewTable, Outcome, Receipt, Request};
pub use client::{Settings, Tencent, Tuning};
pub use credentials::{Credentials, CredentialsError};
pub use endpoint::{Endpoint, EndpointError};
pub use error::{Error, Fault};
pub use files::{FileContent, FileId, StoredFile, download_batches};
pub use group::{Group, Location};
pub use identity::Identity;
pub use login::{Login, LoginError};
pub use search::TaskSearch;
pub use sharing::Scope;
pub use tables::{Capacity, Table, TableWithFiles};
pub use tasks::{Application, ApplicationState, Progress, Task, TaskEntry, Ticket};
pub use tcaplus_net::proxy::{InvalidProxy, Proxy};
pub use upload::{NewFile, Upload};
pub use usage::{ACTIONS, Ending, Usage};

/// The most tables that one request may name. The service documents no limit; this is its default page size.
pub const BATCH: usize = 20;
