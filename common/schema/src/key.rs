//! Folders in a ConfigMap: a key cannot hold `/`, so `__` stands for it.

use crate::text::Printable;

pub(crate) const FOLDER_MARK: &str = "__";
const KEY_BYTES: usize = 253;

/// Why a path cannot become a key. It displays as the cause and the remedy, without the path.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum KeyError {
    /// Kubernetes allows no such character in a key.
    #[error("a ConfigMap key cannot hold {0:?}; use letters, digits, '-', '_' and '.'")]
    Character(char),
    /// The key would have this many bytes.
    #[error("its key would have {0} characters, and a ConfigMap allows {KEY_BYTES}; shorten the path")]
    TooLong(usize),
    /// The path starts with `/` or `..`, or has a part that is empty, `.` or `..`.
    #[error("a path must lead straight down from its import root, and cannot start with \"..\"")]
    NotBelowRoot,
    /// The key would stand for this other path.
    #[error(
        "its key would stand for {}; use no \"__\" in a name, and no \"_\" at the end of a folder's",
        Printable(.0)
    )]
    Ambiguous(String),
}

/// The key of a file, from its `/`-separated path below an import root. No two paths get one key.
///
/// ```
/// use tcaplus_schema::{KeyError, key_of, path_of};
///
/// assert_eq!(key_of("mail/types.proto")?, "mail__types.proto");
/// assert_eq!(path_of("mail__types.proto"), "mail/types.proto");
/// assert_eq!(key_of("a_/b.proto"), Err(KeyError::Ambiguous("a/_b.proto".into())));
/// # Ok::<(), KeyError>(())
/// ```
///
/// # Errors
///
/// Refuses a path whose key Kubernetes would refuse, or [`path_of`] would not turn back.
pub fn key_of(path: &str) -> Result<String, KeyError> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.' | '/');
    if let Some(other) = path.chars().find(|&c| !is_allowed(c)) {
        return Err(KeyError::Character(other));
    }
    if !is_below_root(path) {
        return Err(KeyError::NotBelowRoot);
    }
    let key = path.replace('/', FOLDER_MARK);
    if key.len() > KEY_BYTES {
        return Err(KeyError::TooLong(key.len()));
    }
    match path_of(&key) {
        same if same == path => Ok(key),
        other => Err(KeyError::Ambiguous(other)),
    }
}

/// The path that a key stands for. A key such as `__a.proto`, whose marks would not lead straight
/// down from the root, stands for itself.
pub fn path_of(key: &str) -> String {
    let path = key.replace(FOLDER_MARK, "/");
    if is_below_root(&path) { path } else { key.to_owned() }
}

fn is_below_root(path: &str) -> bool {
    !path.starts_with("..") && path.split('/').all(|part| !matches!(part, "" | "." | ".."))
}
