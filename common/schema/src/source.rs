//! The users' files and the built-in ones under one kind of id, and places in them.

use std::{borrow::Cow, fmt, ops::Range};

use crate::{
    builtin::{self, BUILTINS},
    text,
};

/// One of the users' files, decoded.
#[derive(Clone)]
pub(crate) struct Source<'a> {
    pub name: Cow<'a, str>,
    pub text: Cow<'a, str>,
    /// Some bytes were not UTF-8, and U+FFFD stands for them.
    pub is_lossy: bool,
}

impl<'a> Source<'a> {
    pub fn decode(name: &'a str, bytes: &'a [u8]) -> Self {
        let (text, is_lossy) = text::decode(bytes);
        Self { name: name.into(), text, is_lossy }
    }

    pub fn to_owned(&self) -> Source<'static> {
        Source { name: self.name.to_string().into(), text: self.text.to_string().into(), ..*self }
    }
}

/// The name only: a file may hold the hash of a cipher password.
impl fmt::Debug for Source<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Source").field("name", &self.name).finish_non_exhaustive()
    }
}

/// The built-in files come first, then the users' by name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct FileId(u32);

impl FileId {
    pub const OPTIONS: Self = Self(0);
    pub const DESCRIPTOR: Self = Self(1);

    /// Whether it is `descriptor.proto`, `api.proto` or `type.proto`. Their messages never change
    /// between two versions of a schema, and recorded schemas hold them by name only.
    pub fn describes_protobuf(self) -> bool {
        let name = self.builtin_path().and_then(|path| path.strip_prefix("google/protobuf/"));
        matches!(name, Some("descriptor.proto" | "api.proto" | "type.proto"))
    }

    pub fn builtin(path: &str) -> Option<Self> {
        builtin::position(path).map(|index| Self(index as u32))
    }

    pub fn users(index: usize) -> Self {
        Self((BUILTINS.len() + index) as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn users_index(self) -> Option<usize> {
        self.index().checked_sub(BUILTINS.len())
    }

    pub fn is_users(self) -> bool {
        self.users_index().is_some()
    }

    pub fn source<'s, 'a>(self, sources: &'s [Source<'a>]) -> Option<&'s Source<'a>> {
        sources.get(self.users_index()?)
    }

    pub fn builtin_path(self) -> Option<&'static str> {
        BUILTINS.get(self.index()).map(|builtin| builtin.path)
    }
}

/// A range of bytes in a file's decoded text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Span {
    pub file: FileId,
    start: u32,
    end: u32,
}

impl Span {
    /// Offsets fit, because the size limit is checked before any file is read.
    pub fn new(file: FileId, range: Range<usize>) -> Self {
        Self { file, start: range.start as u32, end: range.end as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn to(self, last: Self) -> Self {
        Self { end: last.end, ..self }
    }
}
