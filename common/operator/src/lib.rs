//! What both Tcaplus operators share. An operator is a [`Strategy`] handed to [`Operator`].
//!
//! ```text
//! process ──► controller ──► reconcile ──► steps ──► tcaplus-planner
//! flags,      watches,       Kubernetes    one reconcile, in order
//! start-up    store, queue   │    └─ cloud: TcaplusDB, only with a target
//!                  └── Strategy: which resources does a ConfigMap concern? where are the files?
//! ```

#![warn(missing_docs)]

mod cloud;
mod controller;
mod metrics;
mod packed;
mod pods;
mod process;
mod reconcile;
mod resource;
mod source;
pub mod steps;
mod strategy;
mod waves;

pub use process::Operator;
pub use resource::{Resource, resources};
pub use source::Source;
pub use strategy::{ConfigMapEvent, Freshness, Loaded, Permission, Strategy, Unrepaired};
pub use tcaplus_runtime::{
    api_server::{Accept, ApiError, ApiServer, config_maps},
    event::{EventType, Watch},
    filter::{self, Event},
    key::Key,
};
