//! Decides what to do next to each table of a resource. It is pure: no client, runtime, files or clock.
//!
//! ```text
//! spec, files ──▶ Desired  ─┐           waves, pods, windows             ┌─▶ the next Record, stored first
//! status ───────▶ Record   ─┼─▶ Review ──▶ Proposal ▶ Turn ──▶ Decision ─┼─▶ Calls ──▶ the service
//! the service ──▶ Observed ─┘                                            └─▶ Report ──▶ status
//! ```
//!
//! Start with `decide.rs`, which lists the steps, or with `accept.rs` for a resource without a target. Each folder
//! answers one question, and imports only from those above it:
//!
//! | Folder | Question |
//! |---|---|
//! | `record` | What is remembered? |
//! | `guard` | May the files go ahead? |
//! | `rollout` | Is it this realm's turn? |
//! | `tables` | What does each table need next? |
//! | `status` | What do people see? |

#![warn(missing_docs)]

mod accept;
mod decide;
mod decision;
mod desired;
mod guard;
mod hash;
pub mod message;
mod needs;
mod record;
mod rollout;
mod status;
mod tables;

pub use accept::Acceptance;
pub use decide::Review;
pub use decision::{Decision, NewCopy, deletion_has_work};
pub use desired::Desired;
pub use guard::{Clearance, Guard, MOST_TABLES, Refusal, Ruling, check_pin, check_table_count};
pub use hash::hex_digest;
pub use needs::unmet_needs;
pub use record::{Capacity, Readiness, Record, StoredFile, Unreadable, Write};
pub use rollout::{
    Follower, OldPods, Peers, Pod, Pods, PodsUnknown, Proposal, ReadinessOf, Surroundings, Turn, Wait,
    WaitCause, check_windows,
};
pub use status::{
    history::describe_version,
    report::{Report, Requeue, carried_over},
    tables::left_behind,
};
pub use tables::{
    calls::{Batch, Call, Reply},
    marks::{is_record_file, marked_owner, without_file_prefix},
    observed::{Fault, Health, ListedTable, Observed},
    ownership::{needs_bin, needs_schemas},
    recall::{RecordCopy, needs_copies, recall},
    tasks::{Activity, Application, ApplicationState, Task, TaskState},
};
