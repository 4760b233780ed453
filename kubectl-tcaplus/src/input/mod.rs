//! The first step: from the paths on the command line to schemas.

mod departed;
mod fields;
mod forms;
mod history;
mod kustomization;
mod manifests;
mod reader;
mod roots;
mod schema;
mod select;
mod skipped;
mod store;
mod target;
mod versions;
mod words;

pub use self::{
    reader::Options,
    schema::{Homes, Input, Origin, Scope, Sources},
    target::{GROUP_FIELDS, Target},
    versions::{Versions, read, read_both, read_to_check, read_whole},
};
