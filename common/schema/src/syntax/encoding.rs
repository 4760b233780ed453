//! Bytes that were not UTF-8. They do no harm in a comment, or in a string that no table depends on.

use super::lexer::{Kind, LexError, Lexer};
use crate::source::{FileId, Source, Span};

pub const NOT_UTF8: &str = "this text is not UTF-8, or not surely so; save the file as UTF-8";
pub const NO_MARK: &str =
    "this file has zero bytes, as UTF-16 without a byte order mark does; save the file as UTF-8";

/// A file starts with an ASCII character, which in UTF-16 has a zero half.
pub fn starts_with_zero(text: &str) -> bool {
    text.chars().take(2).any(|c| c == '\0')
}

/// The tokens that may have broken a file's syntax through their encoding. In a string, that takes
/// a backslash, which in GBK can be the second byte of a character.
pub fn suspects(file: FileId, source: &Source<'_>) -> Vec<Span> {
    if !source.is_lossy {
        return Vec::new();
    }
    let suspects = Lexer::new(&source.text).filter(|(kind, range)| {
        let token = &source.text[range.clone()];
        token.contains(char::REPLACEMENT_CHARACTER)
            && match kind {
                Ok(Kind::String) | Err(LexError::OpenString) => token.contains('\\'),
                other => matches!(other, Err(LexError::Character(_))),
            }
    });
    suspects.map(|(_, range)| Span::new(file, range)).collect()
}

/// Whether the strings of a value may not be the text that their author saw.
pub fn is_garbled(value: Span, sources: &[Source<'_>]) -> bool {
    value.file.source(sources).filter(|source| source.is_lossy).is_some_and(|source| {
        let written = &source.text[value.range()];
        let mut strings = Lexer::new(written).map(|(_, range)| &written[range]);
        strings.any(|text| text.contains(char::REPLACEMENT_CHARACTER) || may_be_utf8_by_chance(text))
    })
}

/// Short GBK words are often valid UTF-8 too: 未知 reads as a Greek letter and a Hebrew accent. Such
/// chance gives two-byte characters, and seldom a Latin word such as "café".
fn may_be_utf8_by_chance(text: &str) -> bool {
    let is_latin = text.contains(|c: char| c.is_ascii_alphabetic()) && text.chars().all(|c| c <= 'ÿ');
    text.chars().map(char::len_utf8).max() == Some(2) && !is_latin
}
