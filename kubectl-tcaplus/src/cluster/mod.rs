//! The commands that talk to a cluster.

mod approve;
mod build;
mod clock;
mod fleet;
mod history;
mod next;
mod page;
mod problems;
mod record;
mod releases;
mod session;
mod state;
mod status;
mod wait;
mod waves;

pub use self::{
    approve::approve, build::Build, fleet::fleet, history::history, releases::releases, session::Session,
    status::status, wait::wait,
};
