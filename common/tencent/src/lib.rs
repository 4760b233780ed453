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

mod changes;
mod client;
mod credentials;
mod encoding;
mod endpoint;
mod error;
mod file_listing;
mod files;
mod gathering;
mod group;
mod group_name;
mod identity;
mod location;
mod login;
mod network_error;
mod paging;
mod rate_limit;
mod reply;
mod route;
mod settings;
mod shared;
mod shared_reads;
mod sign;
mod stored_file;
mod tables;
mod task_search;
mod tasks;
mod transport;
mod turns;
mod upload;
mod usage;

pub use changes::{NewTable, Outcome, Request};
pub use client::Tencent;
pub use credentials::{Credentials, CredentialsError};
pub use endpoint::{Endpoint, EndpointError};
pub use error::{Error, Fault, LoginError};
pub use files::{FileContent, download_batches};
pub use gathering::Scope;
pub use group::Group;
pub use identity::Identity;
pub use location::Location;
pub use login::Login;
pub use settings::Settings;
pub use stored_file::{FileId, StoredFile};
pub use tables::{Capacity, Table};
pub use task_search::TaskSearch;
pub use tasks::{Application, ApplicationState, Task, TaskProgress};
pub use tcaplus_net::proxy::{InvalidProxy, Proxy};
pub use upload::{NewFile, Upload};
pub use usage::{ACTIONS, Ending, Usage};

/// The most tables that one request may name. The service documents no limit; this is its default page size.
pub const BATCH: usize = 20;
