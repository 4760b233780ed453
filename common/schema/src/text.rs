//! From bytes as people save them to clean text, and from users' text to safe messages.

use std::{
    borrow::Cow,
    fmt::{self, Write},
};

/// UTF-8 with LF line ends and no byte order mark, and whether any bytes had to be replaced.
pub(crate) fn decode(bytes: &[u8]) -> (Cow<'_, str>, bool) {
    let (mut text, _, is_lossy) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n").into();
    }
    (text, is_lossy)
}

/// Shows text with control and direction characters escaped, so that it cannot forge a line of a
/// log or drive a terminal.
#[derive(Debug, Clone, Copy)]
pub struct Printable<'a>(pub &'a str);

impl<'a> Printable<'a> {
    /// Whether a character is one that is escaped: it controls a terminal, breaks a line, turns text round, or
    /// hides. The joiners stay, since emoji and some scripts are spelt with them.
    pub fn escapes(c: char) -> bool {
        c.is_control()
            || matches!(c, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}')
            || matches!(c, '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e007f}')
    }

    /// For text that is JSON already: escapes what its writer let through, and leaves its value the same.
    pub fn in_json(self) -> impl fmt::Display + 'a {
        fmt::from_fn(move |f| {
            self.0.chars().try_for_each(|c| match c > '~' && Self::escapes(c) {
                true => c.encode_utf16(&mut [0; 2]).iter().try_for_each(|unit| write!(f, "\\u{unit:04x}")),
                false => f.write_char(c),
            })
        })
    }
}

impl fmt::Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| {
            if Self::escapes(c) { write!(f, "{}", c.escape_default()) } else { f.write_char(c) }
        })
    }
}

/// Users' text inside a message: quoted, printable and short.
pub(crate) struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN_BYTES: usize = 120;
        let (shown, rest) = self.0.split_at(self.0.floor_char_boundary(SHOWN_BYTES));
        write!(f, "\"{}{}\"", Printable(shown), if rest.is_empty() { "" } else { "..." })
    }
}
