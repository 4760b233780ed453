//! What both Tcaplus operators share. An operator is a [`Strategy`] handed to [`Operator`].
//!
//! ```text
//! process ──► controller ──► reconcile ──► cloud ──► tcaplus-sync, tcaplus-schema
//!             watches,       one resource  only with   what to do to each table
//!             store, queue        │        a target
//!                  └── Strategy ──┘  which resources does a ConfigMap concern? where are the files?
//! ```
//!
//! All of it runs on one thread, so state is shared through `Rc` and `RefCell`, and no borrow is held
//! across an `await`. Only work on a large schema leaves that thread.

#![warn(missing_docs)]

// Each group imports only from the groups below it. `tests/layers.rs` holds them to that.
mod process;

mod controller;

mod reconcile;

mod waves;

mod cloud;
mod strategy;
mod watch;

mod conditions;
mod metrics;
mod source;

pub mod filter;
mod resource;

mod api_server;

mod backoff;
mod event;
mod key;
mod offload;
mod packed;

pub use api_server::{Accept, ApiError, ApiServer, config_maps, resources};
pub use event::{Change, Watch};
pub use filter::Event;
pub use key::Key;
pub use process::Operator;
pub use resource::Resource;
pub use source::Source;
pub use strategy::{ConfigMapEvent, Freshness, Loaded, Permission, Strategy, Unrepaired};
