//! What both Tcaplus operators share. An operator is a [`Strategy`] handed to [`Operator`].
//!
//! ```text
//! process ──► controller ──► reconcile ──► cloud ──► tcaplus-sync, tcaplus-schema
//!             watches,       one resource  only with   what to do to each table
//!             store, queue        │        a target
//!                  └── Strategy ──┘  which resources does a ConfigMap concern? where are the files?
//! ```

#![warn(missing_docs)]

mod cloud;
mod conditions;
mod controller;
mod metrics;
mod packed;
mod process;
mod reconcile;
mod resource;
mod source;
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
