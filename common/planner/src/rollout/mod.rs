//! Is it this realm's turn? The earlier waves must have the change (rule 4), its old servers must have gone before a
//! loss, and a window must be open for a live table.

pub(crate) mod pace;
mod peer;
mod pods;
mod proposal;
mod turn;
mod waves;
mod windows;

pub use self::{
    pace::Surroundings,
    pods::{OldPods, Pod, Pods, PodsUnknown},
    proposal::Proposal,
    turn::{Turn, Wait, WaitCause},
    waves::{Follower, Peers, ReadinessOf},
    windows::check_windows,
};
