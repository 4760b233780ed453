//! The commands that talk to a cluster.

mod approve;
mod fleet;
mod history;
mod problems;
mod record;
mod session;
mod state;
mod status;
mod wait;

pub use self::{
    approve::approve, fleet::fleet, history::history, session::Session, status::status, wait::wait,
};
