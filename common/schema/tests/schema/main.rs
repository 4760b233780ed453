//! The crate through its public API, as one binary so that it links once.

mod baseline;
mod builtins;
mod dialect;
mod encodings;
mod imports;
mod keeping;
mod language;
mod limits;
mod memory;
mod plans;
mod positions;
mod properties;
mod rules;
mod support;
mod traits;
mod trees;
mod waves;
