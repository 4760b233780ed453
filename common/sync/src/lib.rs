//! Decides what to do next to each table of a resource. It is pure: no client, runtime, files or clock.
//!
//! ```text
//! spec, files ──▶ Desired  ─┐                 ┌─▶ the next Record ──▶ status, written first
//! status ───────▶ Record   ─┼─▶ decide(now) ──┤
//! the service ──▶ Observed ─┘                 └─▶ Calls ──▶ the service ──▶ Decision::settle
//! ```
//!
//! Read `state.rs` for what a table can be, `decide.rs` for the steps, and `removal.rs` for when a table is
//! deleted. `tests/model` runs all of it against a model of the service, with faults at every step.

#![warn(missing_docs)]

mod accept;
mod capacity;
mod decide;
mod decision;
mod desired;
mod failure;
mod follow;
mod guard;
mod hash;
mod history;
mod hold;
mod in_force;
mod judge;
mod mark;
pub mod message;
mod observed;
mod progress;
mod removal;
mod report;
mod row;
mod seen;
mod state;
pub mod status;
mod steps;
mod summary;
mod waves;
mod work;

pub use accept::accept;
pub use capacity::Capacity;
pub use decide::{MOST_TABLES, decide};
pub use decision::{Call, Decision, Reply};
pub use desired::{Desired, Pause};
pub use failure::Fault;
pub use guard::{Approvals, Guard, Ruling};
pub use hash::short_hash;
pub use history::{describe_version, stored_time};
pub use mark::{Owner, marked_owner, without_file_prefix};
pub use observed::{File, Health, Observed, Table};
pub use report::{Report, Requeue};
pub use row::Change;
pub use seen::{needs_bin, needs_schemas};
pub use state::Record;
pub use waves::{Follower, Peer, Peers, Standing, Wait, WaitCause};
pub use work::{Application, ApplicationState, Task, TaskState, Work};
