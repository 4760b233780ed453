//! The command, run as users run it, with no cluster.

mod agreement;
mod check;
mod checkouts;
mod completion;
mod flags;
mod fleet;
mod history;
mod hooks;
mod ignored;
mod job_logs;
mod jobs;
mod manifests;
mod one_verdict;
mod pack;
mod past;
mod plan;
mod policies;
mod rendering;
mod reports;
mod resources;
mod revisions;
mod support;
mod timing;
mod trees;
mod unread;
