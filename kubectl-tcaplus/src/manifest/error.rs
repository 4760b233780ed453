//! What can be wrong with a manifest.

use tcaplus_schema::Printable;

/// Why a manifest cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// It is larger than [`MAX_BYTES`].
    #[error("it is larger than the limit of {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    /// It holds NUL bytes.
    #[error("it holds a NUL byte, as UTF-16 with no byte order mark does; save the file as UTF-8")]
    Encoding,
    /// It is not YAML or JSON.
    #[error("it is not valid YAML or JSON: {}", Printable(.0))]
    Syntax(String),
    /// A ConfigMap or `Tcaplus` is not as the API server would take it.
    #[error("{}: {}", Printable(object), Printable(cause))]
    Object {
        /// Its kind and name.
        object: String,
        /// What is wrong with it.
        cause: String,
    },
}

/// The most bytes in one manifest, and the most that its aliases may stand for.
pub const MAX_BYTES: usize = 64 << 20;
