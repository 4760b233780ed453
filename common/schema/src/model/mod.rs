//! What the guard knows of a schema: its tables, and the graph of types that they reach.
//!
//! The types of [`schema`], [`types`] and [`traits`] are also the encoded schema. Changing the order or the
//! members of any of them needs a new format.

mod declaration;
mod encoding;
mod graph;
mod memory;
mod pairing;
mod schema;
mod traits;
mod types;

pub use self::{
    encoding::DecodeError,
    schema::{Schema, Table, TableType},
};
pub(crate) use self::{
    pairing::{Follow, Link, Pairing},
    schema::{Attributes, Index},
    traits::{EnumValue, Ranges, Traits, aliases},
    types::{Details, Field, FieldType, Label, Message, Scalar, Shape, Syntax, Type, TypeId},
};
