//! The commands that talk to a cluster.

mod approve;
mod history;
mod record;
mod session;
mod state;
mod status;

pub use self::{approve::approve, history::history, session::Session, status::status};
