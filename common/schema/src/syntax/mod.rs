//! The protobuf language, proto2 and proto3: text in, a tree out.

pub(crate) mod ast;
pub(crate) mod encoding;
mod file;
pub(crate) mod lexer;
pub(crate) mod literal;
mod message;
mod options;
mod parser;

use crate::{
    diagnostic::Report,
    source::{FileId, Source, Span},
};

/// As [`parse`], but blames a file's encoding where that is the likely cause of its errors.
pub(crate) fn parse_source<'a>(
    file: FileId,
    source: &'a Source<'_>,
    report: &mut Report,
) -> Option<ast::File<'a>> {
    if encoding::starts_with_zero(&source.text) {
        report.error(Span::new(file, 0..0), encoding::NO_MARK);
        return None;
    }
    let suspects = encoding::suspects(file, source);
    if suspects.is_empty() {
        return parse(file, &source.text, report);
    }
    let tree = parse(file, &source.text, &mut Report::default());
    if tree.is_none() {
        suspects.into_iter().for_each(|span| report.error(span, encoding::NOT_UTF8));
    }
    tree
}

/// Parses a file, going on after each error. Returns `None` if there was any.
pub(crate) fn parse<'a>(file: FileId, text: &'a str, report: &mut Report) -> Option<ast::File<'a>> {
    let errors = report.error_count();
    let tree = parser::Parser::new(file, text, report).file();
    (report.error_count() == errors).then_some(tree)
}
