//! The input: named files, as a ConfigMap holds them.

use std::{borrow::Cow, collections::BTreeMap, fmt};

use crate::{hash, text};

/// The `.proto` files of one schema, as raw bytes. Collecting into it drops every other key.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Files(BTreeMap<String, Vec<u8>>);

impl Files {
    /// Whether a key names a `.proto` file, in any letter case.
    pub fn is_proto(key: &str) -> bool {
        stem(key).is_some()
    }

    /// `sha256:` and the hash of what `sha256sum` prints for the files, sorted by name.
    pub fn digest(&self) -> String {
        let mut listing = String::new();
        for (name, bytes) in &self.0 {
            listing.extend([&hash::sha256_hex(bytes), "  ", name, "\n"]);
        }
        format!("sha256:{}", hash::sha256_hex(listing.as_bytes()))
    }

    /// The bytes in all files together.
    pub fn size(&self) -> usize {
        self.0.values().map(Vec::len).sum()
    }

    /// Whether there is no file at all.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each file's name and bytes, sorted by name.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &[u8])> {
        self.0.iter().map(|(name, bytes)| (name.as_str(), bytes.as_slice()))
    }

    /// A file as the compiler reads it, which is the text that diagnostics point into.
    pub fn text(&self, name: &str) -> Option<Cow<'_, str>> {
        self.0.get(name).map(|bytes| text::decode(bytes).0)
    }
}

impl FromIterator<(String, Vec<u8>)> for Files {
    fn from_iter<I: IntoIterator<Item = (String, Vec<u8>)>>(entries: I) -> Self {
        Self(entries.into_iter().filter(|(key, _)| Self::is_proto(key)).collect())
    }
}

/// Names only: a file may hold the hash of a cipher password.
impl fmt::Debug for Files {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}

/// The name without its `.proto`.
pub(crate) fn stem(name: &str) -> Option<&str> {
    let (stem, extension) = name.rsplit_once('.')?;
    extension.eq_ignore_ascii_case("proto").then_some(stem)
}
