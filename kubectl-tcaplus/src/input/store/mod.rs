//! Where files are kept: on disk, or in a Git revision. Everything above reads both in the same way.

mod disk;
mod entry;
pub mod git;
mod litter;
mod walk;

pub use self::{
    disk::Disk,
    entry::{File, KUSTOMIZATIONS, Kind, Store, is_manifest, is_proto},
    walk::{Listed, Obstacle, walk},
};
