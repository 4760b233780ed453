//! A cursor over tokens, with the pieces that every declaration is made of.

use std::{borrow::Cow, fmt::Display, ops::RangeInclusive};

use super::{
    ast::{File, Name, Number},
    lexer::{Kind, Lexer},
    literal,
};
use crate::{
    diagnostic::Report,
    limits,
    source::{FileId, Span},
    text::Quoted,
};

/// A statement could not be read, and the reason is already in the report.
pub struct Reported;

pub type Parsed<T = ()> = Result<T, Reported>;

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub span: Span,
}

pub struct Parser<'a, 'r> {
    text: &'a str,
    lexer: Lexer<'a>,
    report: &'r mut Report,
    /// Set from an error to the end of its statement, where more errors would only be echoes.
    recovering: bool,
    pub token: Token<'a>,
    pub previous: Span,
    pub tree: File<'a>,
}

impl<'a, 'r> Parser<'a, 'r> {
    pub fn new(file: FileId, text: &'a str, report: &'r mut Report) -> Self {
        let previous = Span::new(file, 0..0);
        let token = Token { kind: Kind::End, text: "", span: previous };
        let (lexer, tree) = (Lexer::new(text), File::default());
        let mut parser = Self { text, lexer, report, recovering: false, token, previous, tree };
        parser.advance();
        parser
    }

    /// Moves on, and returns the token that was current.
    pub fn advance(&mut self) -> Token<'a> {
        let passed = self.token;
        self.previous = passed.span;
        loop {
            let (kind, range) = self.lexer.token();
            let span = Span::new(passed.span.file, range.clone());
            match kind {
                Ok(kind) => {
                    self.token = Token { kind, text: &self.text[range], span };
                    return passed;
                }
                Err(error) => {
                    self.report.error(span, error);
                    self.recovering = true;
                }
            }
        }
    }

    pub fn at(&self, text: &str) -> bool {
        self.token.text == text
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.at(text);
        if found {
            self.advance();
        }
        found
    }

    pub fn expect(&mut self, text: &str) -> Parsed {
        if self.eat(text) { Ok(()) } else { self.expected(Quoted(text)) }
    }

    pub fn expected<T>(&mut self, what: impl Display) -> Parsed<T> {
        let Token { kind, text, span } = self.token;
        match kind {
            Kind::End => self.fail(span, format_args!("expected {what}, but the file ends")),
            // A string may be the hash of a cipher password.
            Kind::String => self.fail(span, format_args!("expected {what}, found a string")),
            _ => self.fail(span, format_args!("expected {what}, found {}", Quoted(text))),
        }
    }

    pub fn fail<T>(&mut self, span: Span, message: impl Display) -> Parsed<T> {
        if !self.recovering {
            self.report.error(span, message);
        }
        self.recovering = true;
        Err(Reported)
    }

    /// Reads one statement, or skips what is left of it after an error.
    pub fn statement(&mut self, read: impl FnOnce(&mut Self) -> Parsed) {
        if !self.eat(";") && read(self).is_err() {
            self.skip_statement();
        }
        self.recovering &= self.token.kind == Kind::End;
    }

    /// Reads statements between braces.
    pub fn block(&mut self, mut read: impl FnMut(&mut Self) -> Parsed) -> Parsed {
        self.expect("{")?;
        while !self.at("}") && self.token.kind != Kind::End {
            self.statement(&mut read);
        }
        self.expect("}")
    }

    fn skip_statement(&mut self) {
        while self.token.kind != Kind::End && !self.at("}") && !self.eat(";") {
            if self.at("{") {
                self.skip_braces();
                return;
            }
            self.advance();
        }
    }

    /// Passes from `{` to its `}`, and says whether there was one.
    pub fn skip_braces(&mut self) -> bool {
        let mut depth = 0_usize;
        while self.token.kind != Kind::End {
            match self.advance().text {
                "{" => depth += 1,
                "}" if depth <= 1 => return true,
                "}" => depth -= 1,
                _ => {}
            }
        }
        false
    }

    pub fn word(&mut self, what: &str) -> Parsed<Name<'a>> {
        if self.token.kind != Kind::Word {
            return self.expected(what);
        }
        let Token { text, span, .. } = self.advance();
        self.name(text.into(), span)
    }

    /// Words joined by dots, with perhaps a dot in front.
    pub fn path(&mut self, what: &str) -> Parsed<Name<'a>> {
        let first = self.token.span;
        let mut length = usize::from(self.eat(".")) + self.word(what)?.text.len();
        while self.eat(".") {
            length += 1 + self.word("a name")?.text.len();
        }
        let span = first.to(self.previous);
        let written = &self.text[span.range()];
        self.name(if written.len() == length { written.into() } else { without_gaps(written).into() }, span)
    }

    fn name(&mut self, text: Cow<'a, str>, span: Span) -> Parsed<Name<'a>> {
        if text.len() > limits::NAME_BYTES {
            return self.fail(
                span,
                format_args!("this name is longer than the limit of {} bytes", limits::NAME_BYTES),
            );
        }
        Ok(Name { text, span })
    }

    /// One string, or several side by side.
    pub fn bytes(&mut self, what: &str) -> Parsed<(Vec<u8>, Span)> {
        if self.token.kind != Kind::String {
            return self.expected(what);
        }
        let (first, mut bytes) = (self.token.span, Vec::with_capacity(self.token.text.len()));
        while self.token.kind == Kind::String {
            let Token { text, span, .. } = self.advance();
            if literal::unescape(text, &mut bytes).is_none() {
                return self.fail(span, "this string has an escape or a character that is not valid");
            }
        }
        Ok((bytes, first.to(self.previous)))
    }

    pub fn string(&mut self, what: &str) -> Parsed<(String, Span)> {
        self.bytes(what).map(|(bytes, span)| (String::from_utf8_lossy(&bytes).into_owned(), span))
    }

    pub fn number(&mut self, what: &str, allowed: RangeInclusive<i32>) -> Parsed<Number> {
        let first = self.token.span;
        let sign = if self.eat("-") { -1 } else { 1 };
        if self.token.kind != Kind::Integer {
            return self.expected(what);
        }
        let value =
            literal::integer(self.advance().text).and_then(|n| i32::try_from(sign * i128::from(n)).ok());
        let span = first.to(self.previous);
        match value.filter(|value| allowed.contains(value)) {
            Some(value) => Ok(Number { value, span }),
            None => {
                self.fail(span, format_args!("{what} must be from {} to {}", allowed.start(), allowed.end()))
            }
        }
    }
}

/// The tokens of `text` without the spaces and comments between them.
fn without_gaps(text: &str) -> String {
    Lexer::new(text).map(|(_, range)| &text[range]).collect()
}
