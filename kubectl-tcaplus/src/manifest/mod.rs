//! ConfigMaps and `Tcaplus` resources in YAML or JSON, read as kubectl reads them.
//!
//! A YAML crate's values will not do. They follow YAML 1.2 where kubectl follows 1.1, and a file that is read otherwise
//! than it is applied has another digest. So this builds on the events of kubectl's own scanner.

mod documents;
mod error;
mod found;
mod json;
mod objects;
mod scalar;
mod tree;
mod yaml;

pub use self::{
    error::{Error, MAX_BYTES},
    found::{Content, Found, Name, Owner},
    objects::{Object, Span, is_config_map_key},
    scalar::Scalar,
    tree::Node,
};

/// Hands over each ConfigMap and `Tcaplus` in a stream of YAML documents or JSON values, in order.
/// Only one document is in memory at a time.
///
/// # Errors
///
/// If the text does not parse, or a ConfigMap or `Tcaplus` in it is malformed.
pub fn visit(bytes: &[u8], mut each: impl FnMut(Object<'_>)) -> Result<(), Error> {
    documents::each(bytes, &mut |document| objects::each(document, &mut each))
}
