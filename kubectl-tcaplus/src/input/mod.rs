//! The first step: from the paths on the command line to schemas.

mod declared;
mod fields;
mod forms;
mod history;
mod manifests;
mod moves;
mod origins;
mod past;
mod reader;
mod render;
mod roots;
mod schema;
mod select;
mod skipped;
mod store;
mod versions;
mod words;

pub use self::{
    declared::{Declared, Group, adopts_from, group_of},
    reader::Options,
    render::Renderer,
    schema::{Input, Origin, Sources},
    versions::{Versions, ensure_kustomization, read, read_both, read_to_check, read_whole},
};
