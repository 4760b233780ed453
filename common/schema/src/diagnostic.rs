//! Errors and warnings, and where they point.

use std::{fmt, mem, ops::Range};

use crate::{
    limits,
    source::{Source, Span},
    text::Printable,
};

/// Whether a diagnostic stops the files from compiling.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// The service would surely refuse this.
    Error,
    /// The service may refuse this, or it is likely a mistake.
    Warning,
}

/// A stretch of one line in a file. Lines and columns start at 1, and count characters.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Location {
    /// The file's key.
    pub file: String,
    /// The line.
    pub line: usize,
    /// The first character.
    pub column: usize,
    /// The number of characters.
    pub length: usize,
}

/// One error or warning. It displays as one line, `file:line:column: cause`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Diagnostic {
    /// How much it matters.
    pub severity: Severity,
    /// Where it is, unless it concerns the files as a whole.
    pub location: Option<Location>,
    /// The cause.
    pub message: String,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Location { file, line, column, .. }) = &self.location {
            write!(f, "{}:{line}:{column}: ", Printable(file))?;
        }
        f.write_str(&self.message)
    }
}

/// Why files do not compile. It displays as its errors, on one line.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Invalid {
    /// At least one error, then any warnings; each kind by file and position.
    pub diagnostics: Vec<Diagnostic>,
}

impl fmt::Display for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let errors = self.diagnostics.iter().filter(|d| d.severity == Severity::Error);
        errors.enumerate().try_for_each(|(i, error)| write!(f, "{}{error}", if i > 0 { "; " } else { "" }))
    }
}

impl std::error::Error for Invalid {}

/// Collects diagnostics by byte offset. Lines and columns are worked out once, at the end.
#[derive(Default)]
pub(crate) struct Report {
    errors: Notes,
    warnings: Notes,
}

impl Report {
    pub fn error(&mut self, span: impl Into<Option<Span>>, message: impl fmt::Display) {
        self.errors.push(span.into(), &message);
    }

    pub fn warn(&mut self, span: impl Into<Option<Span>>, message: impl fmt::Display) {
        self.warnings.push(span.into(), &message);
    }

    pub fn error_count(&self) -> usize {
        self.errors.listed.len() + self.errors.unlisted
    }

    pub fn finish(self, sources: &[Source<'_>]) -> Vec<Diagnostic> {
        let mut diagnostics = self.errors.locate(Severity::Error, sources);
        diagnostics.extend(self.warnings.locate(Severity::Warning, sources));
        diagnostics
    }
}

#[derive(Default)]
struct Notes {
    listed: Vec<(Option<Span>, String)>,
    unlisted: usize,
}

impl Notes {
    fn push(&mut self, span: Option<Span>, message: &dyn fmt::Display) {
        if self.listed.len() < limits::DIAGNOSTICS {
            self.listed.push((span, message.to_string()));
        } else {
            self.unlisted += 1;
        }
    }

    fn locate(mut self, severity: Severity, sources: &[Source<'_>]) -> Vec<Diagnostic> {
        self.listed.sort();
        self.listed.dedup();
        if self.unlisted > 0 {
            let kind = if severity == Severity::Error { "errors" } else { "warnings" };
            self.listed.push((None, format!("{} more {kind} are not listed", self.unlisted)));
        }
        let file = |span: &Option<Span>| span.map(|span| span.file);
        let mut diagnostics = Vec::with_capacity(self.listed.len());
        for notes in self.listed.chunk_by_mut(|a, b| file(&a.0) == file(&b.0)) {
            let source = file(&notes[0].0).and_then(|file| file.source(sources));
            let mut sweep = source.map(|source| Sweep::new(&source.name, &source.text));
            for (span, message) in notes {
                let location = span.zip(sweep.as_mut()).map(|(span, sweep)| sweep.to(span.range()));
                diagnostics.push(Diagnostic { severity, location, message: mem::take(message) });
            }
        }
        diagnostics
    }
}

/// Walks forward through a file, so that many locations on one long line stay linear.
pub(crate) struct Sweep<'a> {
    name: &'a str,
    text: &'a str,
    at: usize,
    line: usize,
    column: usize,
}

impl<'a> Sweep<'a> {
    pub fn new(name: &'a str, text: &'a str) -> Self {
        Self { name, text, at: 0, line: 1, column: 1 }
    }

    /// `range` starts no earlier than the last one.
    pub fn to(&mut self, range: Range<usize>) -> Location {
        for c in self.text[self.at..range.start].chars() {
            (self.line, self.column) =
                if c == '\n' { (self.line + 1, 1) } else { (self.line, self.column + 1) };
        }
        self.at = range.start;
        let marked = self.text[range].chars().take(limits::NAME_BYTES);
        let length = marked.take_while(|&c| c != '\n').count();
        Location { file: self.name.to_owned(), line: self.line, column: self.column, length }
    }
}
