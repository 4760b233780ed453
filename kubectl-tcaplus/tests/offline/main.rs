//! The command, run as users run it, with no cluster.

mod agreement;
mod check;
mod checkouts;
mod habits;
mod history;
mod manifests;
mod pack;
mod plan;
mod policies;
mod reports;
mod resources;
mod support;
mod trees;
mod unread;
