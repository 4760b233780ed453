//! How the API names a stored schema file.

use std::fmt;

use serde::{Deserialize, Serialize};

pub(crate) const LANGUAGE: &str = "PROTO";

/// A stored file's id. No action edits a file, so an id always means the same content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FileId(pub i64);

impl fmt::Display for FileId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A stored file, with all that the API wants repeated whenever it is named.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredFile {
    /// Its id.
    #[serde(rename = "FileId")]
    pub id: FileId,
    /// Its name, without the extension.
    #[serde(rename = "FileName", default)]
    pub name: String,
    /// `PROTO` or `TDR`.
    #[serde(rename = "FileType", default)]
    pub language: String,
    /// `proto` or `xml`.
    #[serde(rename = "FileExtType", default)]
    pub extension: String,
    /// Its length in bytes.
    #[serde(rename = "FileSize", default)]
    pub size: i64,
}
