//! Which file an import means. The compiler asks here, and so can whatever picks files for it.

use std::collections::HashMap;

use crate::{builtin, files, key};

/// The keys that imports can find. Collecting into it drops those that name no `.proto` file.
///
/// A path is found as it is, too. So a file that has no [key](crate::key_of) can be entered by its
/// path, to learn whether anything imports it.
#[derive(Debug, Clone, Default)]
pub struct Keys<'a> {
    by_stem: HashMap<&'a str, &'a str>,
}

/// What an import finds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Found<'a> {
    /// The key of its whole path.
    Key(&'a str),
    /// The key of its base name, for want of one with its folders. That may be another file than
    /// was meant, which only a caller that knows the folders can tell.
    BaseName(&'a str),
    /// The service's options. They are built in, but a copy may declare more of them.
    Options {
        /// The key that the import would find otherwise.
        copy: Option<&'a str>,
    },
    /// One of protobuf's own files, which are built in.
    WellKnown,
    /// No file.
    Nothing,
}

impl<'a> Found<'a> {
    /// The key that belongs in a schema with the importing file.
    pub fn key(self) -> Option<&'a str> {
        match self {
            Self::Key(key) | Self::BaseName(key) => Some(key),
            Self::Options { copy } => copy,
            Self::WellKnown | Self::Nothing => None,
        }
    }
}

impl<'a> Keys<'a> {
    /// What `import "path"` finds. Dropping keys that it does not find leaves the answer as it is.
    ///
    /// ```
    /// use tcaplus_schema::{Found, Keys};
    ///
    /// let keys = Keys::from_iter(["mail__types.proto", "types.proto"]);
    /// assert_eq!(keys.find("mail/types.proto"), Found::Key("mail__types.proto"));
    /// assert_eq!(keys.find("guild/types.proto"), Found::BaseName("types.proto"));
    /// assert_eq!(keys.find("google/protobuf/any.proto"), Found::WellKnown);
    /// ```
    pub fn find(&self, path: &str) -> Found<'a> {
        if builtin::is_options_name(base_name(path)) {
            Found::Options { copy: self.among_keys(path).key() }
        } else if builtin::position(path).is_some() {
            Found::WellKnown
        } else {
            self.among_keys(path)
        }
    }

    fn among_keys(&self, path: &str) -> Found<'a> {
        let get = |name: &str| self.by_stem.get(files::stem(name)?).copied();
        match get(path).or_else(|| get(&import_key(path)?)) {
            Some(key) => Found::Key(key),
            None => get(base_name(path)).map_or(Found::Nothing, Found::BaseName),
        }
    }
}

impl<'a> FromIterator<&'a str> for Keys<'a> {
    fn from_iter<I: IntoIterator<Item = &'a str>>(keys: I) -> Self {
        Self { by_stem: keys.into_iter().filter_map(|key| Some((files::stem(key)?, key))).collect() }
    }
}

/// The key of an import's whole path, which people also write with `\` and `./`.
pub(crate) fn import_key(path: &str) -> Option<String> {
    let parts: Vec<_> = path.split(['/', '\\']).filter(|&part| part != ".").collect();
    key::key_of(&parts.join("/")).ok()
}

pub(crate) fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}
