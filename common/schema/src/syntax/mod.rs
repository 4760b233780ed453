//! The protobuf language, proto2 and proto3: text in, a tree out.

pub(crate) mod ast;
mod file;
pub(crate) mod lexer;
pub(crate) mod literal;
mod message;
mod options;
mod parser;

use crate::{diagnostic::Report, source::FileId};

/// Parses a file, going on after each error. Returns `None` if there was any.
pub(crate) fn parse<'a>(file: FileId, text: &'a str, report: &mut Report) -> Option<ast::File<'a>> {
    let errors = report.error_count();
    let tree = parser::Parser::new(file, text, report).file();
    (report.error_count() == errors).then_some(tree)
}
