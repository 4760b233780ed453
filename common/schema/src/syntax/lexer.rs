//! Text to tokens, by `protoc`'s rules.

use std::ops::Range;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Word,
    Integer,
    Float,
    String,
    Symbol,
    End,
}

#[derive(Debug, thiserror::Error)]
pub enum LexError {
    #[error("unexpected character {0:?} (U+{code:04X}); only comments and strings may hold it", code = u32::from(*.0))]
    Character(char),
    #[error("\"#\" does not start a comment in a .proto file; use \"//\"")]
    HashComment,
    #[error("this comment is never closed with \"*/\"")]
    OpenComment,
    #[error("this comment holds another \"/*\"; block comments cannot be nested")]
    NestedComment,
    #[error("this string is not closed before the end of its line")]
    OpenString,
    #[error("this is not a valid number, and a name cannot start with a digit")]
    Number,
}

pub struct Lexer<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0 }
    }

    /// The next token or error, and its bytes. Only [`Kind::End`] makes no progress.
    pub fn token(&mut self) -> (Result<Kind, LexError>, Range<usize>) {
        loop {
            self.skip(|b| matches!(b, b' ' | b'\t'..=b'\r'));
            let start = self.at;
            let kind = match self.text.as_bytes()[start..] {
                // DOS editors end a file with Ctrl-Z.
                [] | [0x1a] => Ok(Kind::End),
                [b'/', b'/', ..] => {
                    self.skip(|b| b != b'\n');
                    continue;
                }
                [b'/', b'*', ..] => match self.block_comment() {
                    Ok(()) => continue,
                    Err(error) => Err(error),
                },
                [b'#', ..] => {
                    self.skip(|b| b != b'\n');
                    Err(LexError::HashComment)
                }
                [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => self.number(),
                [quote @ (b'"' | b'\''), ..] => self.string(quote),
                [b, ..] if is_word(b) => {
                    self.skip(is_word);
                    Ok(Kind::Word)
                }
                [b, ..] if b.is_ascii_graphic() => {
                    self.at += 1;
                    Ok(Kind::Symbol)
                }
                _ => {
                    self.skip(|b| !b.is_ascii_graphic() && b != b'\n');
                    Err(LexError::Character(self.text[start..].chars().next().unwrap_or_default()))
                }
            };
            return (kind, start..self.at);
        }
    }

    fn skip(&mut self, wanted: impl Fn(u8) -> bool) {
        self.at += self.text.as_bytes()[self.at..].iter().take_while(|&&b| wanted(b)).count();
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    fn block_comment(&mut self) -> Result<(), LexError> {
        let body = &self.text[self.at + 2..];
        let Some(length) = body.find("*/") else {
            self.at = self.text.len();
            return Err(LexError::OpenComment);
        };
        self.at += length + 4;
        if body[..=length].contains("/*") { Err(LexError::NestedComment) } else { Ok(()) }
    }

    fn string(&mut self, quote: u8) -> Result<Kind, LexError> {
        self.at += 1;
        let mut escaped = false;
        while let Some(b) = self.peek().filter(|&b| b != b'\n') {
            self.at += 1;
            if b == quote && !escaped {
                return Ok(Kind::String);
            }
            escaped = b == b'\\' && !escaped;
        }
        Err(LexError::OpenString)
    }

    fn number(&mut self) -> Result<Kind, LexError> {
        let start = self.at;
        self.skip(|b| is_word(b) || b == b'.');
        let is_hex = matches!(self.text.as_bytes()[start..], [b'0', b'x' | b'X', ..]);
        if !is_hex && self.text[..self.at].ends_with(['e', 'E']) && matches!(self.peek(), Some(b'+' | b'-')) {
            self.at += 1;
            self.skip(is_word);
        }
        let text = &self.text[start..self.at];
        let integer_if = |valid: bool| if valid { Ok(Kind::Integer) } else { Err(LexError::Number) };
        match text.as_bytes() {
            [_, _, digits @ ..] if is_hex => {
                integer_if(!digits.is_empty() && digits.iter().all(u8::is_ascii_hexdigit))
            }
            digits @ [b'0', b'0'..=b'9', ..] => integer_if(digits.iter().all(|b| matches!(b, b'0'..=b'7'))),
            digits if digits.iter().all(u8::is_ascii_digit) => Ok(Kind::Integer),
            _ => text.parse::<f64>().map(|_| Kind::Float).map_err(|_| LexError::Number),
        }
    }
}

/// The tokens before the end.
impl Iterator for Lexer<'_> {
    type Item = (Result<Kind, LexError>, Range<usize>);

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.token()).filter(|(kind, _)| !matches!(kind, Ok(Kind::End)))
    }
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}
