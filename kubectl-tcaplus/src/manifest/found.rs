//! A schema in a manifest, and the object that it is known by.

use std::fmt;

use tcaplus_schema::{Files, Printable};

use super::scalar::json_bytes;

/// The namespace and name of an object.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name {
    /// Its namespace, if the manifest gives one.
    pub namespace: Option<String>,
    /// Its name.
    pub name: String,
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(namespace) = &self.namespace {
            write!(f, "{}/", Printable(namespace))?;
        }
        Printable(&self.name).fmt(f)
    }
}

/// The object that a schema is known by.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Owner {
    /// A resource, with its template or with the ConfigMap that it names.
    Tcaplus(Name),
    /// A ConfigMap that no resource in the manifests names.
    ConfigMap(Name),
}

impl fmt::Display for Owner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tcaplus(name) => write!(f, "Tcaplus {name}"),
            Self::ConfigMap(name) => write!(f, "ConfigMap {name}"),
        }
    }
}

/// The files of one ConfigMap or template.
#[derive(Debug, Clone, Default)]
pub struct Content {
    /// Its `.proto` keys.
    pub files: Files,
    /// The size of the object that holds them as JSON, which client-side apply copies into an annotation.
    pub object_bytes: usize,
}

impl Content {
    /// Files that are not in a ConfigMap yet, with the least size that it would have.
    pub fn new(files: Files) -> Self {
        let value_bytes = |bytes: &[u8]| match str::from_utf8(bytes) {
            Ok(text) => json_bytes(text),
            Err(_) => bytes.len().div_ceil(3) * 4,
        };
        Self { object_bytes: files.iter().map(|(key, bytes)| key.len() + value_bytes(bytes)).sum(), files }
    }
}

/// One schema in the manifests.
#[derive(Debug, Clone)]
pub struct Found {
    /// What it is known by.
    pub owner: Owner,
    /// Its files, or the name of the ConfigMap that has them and is not in the manifests.
    pub content: Result<Content, Name>,
}
