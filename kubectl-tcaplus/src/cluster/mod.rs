//! The commands that talk to a cluster.

mod approve;
mod session;
mod status;

pub use self::{approve::approve, session::Session, status::status};
