//! What the guard knows of a schema: its tables, and the graph of types that they reach.
//!
//! The types of [`schema`] and [`types`] are also format 1 of the encoded schema. Changing the order or the members of any
//! of them needs a new format.

mod encoding;
mod graph;
mod lineage;
mod pairing;
mod schema;
mod types;
mod unrecorded;

pub use self::{
    encoding::DecodeError,
    schema::{Schema, Table, TableType},
};
pub(crate) use self::{
    pairing::{Link, Pairing},
    schema::{Attributes, Index},
    types::{Details, EnumValue, Field, FieldType, Label, Message, Scalar, Shape, Syntax, Type, TypeId},
    unrecorded::{Ranges, Traits, Unrecorded},
};
