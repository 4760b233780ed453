//! ConfigMaps and `Tcaplus` resources in YAML or JSON, read as kubectl reads them.

mod documents;
mod error;
mod found;
mod json;
mod objects;
mod scalar;
mod tree;
mod yaml;

use std::{collections::BTreeMap, sync::Arc};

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

/// Hands over each document of such a stream, whatever it holds.
///
/// # Errors
///
/// If the text does not parse.
pub fn visit_documents(bytes: &[u8], mut each: impl FnMut(Node<'_>)) -> Result<(), Error> {
    documents::each(bytes, &mut |document| {
        each(document);
        Ok(())
    })
}

/// The objects of any number of manifests. As with `kubectl apply`, the last of one name wins.
#[derive(Debug, Default)]
pub struct Manifests {
    config_maps: BTreeMap<Name, Arc<Content>>,
    resources: BTreeMap<Name, Found>,
}

impl Manifests {
    /// Reads a stream of YAML documents or JSON values. Objects of other kinds are passed over.
    ///
    /// # Errors
    ///
    /// If the text does not parse, or a ConfigMap or `Tcaplus` in it is malformed.
    pub fn read(&mut self, bytes: &[u8]) -> Result<(), Error> {
        visit(bytes, |Object { found, .. }| match (found.owner.clone(), &found.content) {
            (Owner::ConfigMap(name), Ok(content)) => _ = self.config_maps.insert(name, Arc::clone(content)),
            (Owner::ConfigMap(name) | Owner::Tcaplus(name), _) => _ = self.resources.insert(name, found),
        })
    }

    /// A schema for each resource, then one for each other ConfigMap that has `.proto` keys.
    pub fn schemas(self) -> Vec<Found> {
        let mut unclaimed = self.config_maps.clone();
        let mut schemas: Vec<_> = self.resources.into_values().collect();
        for found in &mut schemas {
            if let Err(name) = &found.content
                && let Some(content) = self.config_maps.get(name)
            {
                unclaimed.remove(name);
                found.content = Ok(Arc::clone(content));
            }
        }
        for (name, content) in unclaimed.into_iter().filter(|(_, content)| !content.files.is_empty()) {
            schemas.push(Found {
                owner: Owner::ConfigMap(name),
                content: Ok(content),
                pin: None,
                approved_plan: None,
            });
        }
        schemas
    }
}
