//! The service's limits.

use std::fmt;

use crate::{diagnostic::Report, source::Span};

/// The service keeps the name of a table or field in 32 bytes, with a terminator.
pub const NAME_BYTES: usize = 31;

/// A limit of the service for which its documents give two figures.
#[derive(Clone, Copy)]
pub struct Limit {
    pub older: usize,
    pub newer: usize,
}

impl Limit {
    /// `what` states the count, as in "player has 9 key fields".
    pub fn check(self, count: usize, what: impl fmt::Display, span: Span, report: &mut Report) {
        if count > self.newer {
            report.error(span, format_args!("{what}; the service allows {}", self.newer));
        } else if count > self.older {
            report.warn(span, format_args!("{what}; older clusters allow only {}", self.older));
        }
    }
}
