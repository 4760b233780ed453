//! The command, run as users run it, with no cluster.

mod agreement;
mod check;
mod checkouts;
mod completion;
mod flags;
mod history;
mod hooks;
mod ignored;
mod job_logs;
mod jobs;
mod manifests;
mod pack;
mod plan;
mod policies;
mod reports;
mod resources;
mod revisions;
mod support;
mod trees;
mod unread;
