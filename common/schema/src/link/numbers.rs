//! Reserved numbers and names.

use std::collections::HashSet;

use crate::{
    diagnostic::Report,
    model::{Ranges, Traits},
    syntax::ast,
};

pub fn ranges(numbers: &[ast::Numbers]) -> Ranges {
    numbers.iter().map(|numbers| numbers.range.clone()).collect()
}

/// What the members of a message or enum may not use.
pub struct SetAside<'a> {
    reserved: Ranges,
    extensions: Ranges,
    names: HashSet<&'a str>,
}

impl<'a> SetAside<'a> {
    pub fn new(reserved: &'a ast::Reserved, extensions: &[ast::Numbers], report: &mut Report) -> Self {
        let mut all: Vec<_> = reserved.numbers.iter().chain(extensions).collect();
        all.sort_by_key(|numbers| *numbers.range.start());
        for [a, b] in all.array_windows().filter(|[a, b]| b.range.start() <= a.range.end()) {
            report.error(a.span.max(b.span), "this range overlaps another");
        }
        let mut names = HashSet::new();
        for (_, span) in reserved.names.iter().filter(|(name, _)| !names.insert(name.as_str())) {
            report.error(*span, "this name is already reserved");
        }
        Self { reserved: ranges(&reserved.numbers), extensions: ranges(extensions), names }
    }

    pub fn into_traits(self) -> Traits {
        Traits { reserved: self.reserved, extension_ranges: self.extensions, ..Traits::NONE }
    }

    pub fn check(&self, name: &ast::Name<'_>, number: ast::Number, report: &mut Report) {
        let (text, value) = (&*name.text, number.value);
        if self.names.contains(text) {
            report.error(name.span, format_args!("the name {text} is reserved"));
        }
        if self.reserved.contains(value) {
            report.error(number.span, format_args!("{text} uses the reserved number {value}"));
        }
        if self.extensions.contains(value) {
            report.error(number.span, format_args!("{text} uses {value}, which is set aside for extensions"));
        }
    }
}

/// Each item whose key an earlier one has, with the first such item.
pub fn clashes<T, K: Ord>(items: &[T], key: impl Fn(&T) -> K) -> Vec<(&T, &T)> {
    let mut keyed: Vec<_> = items.iter().map(|item| (key(item), item)).collect();
    keyed.sort_by(|a, b| a.0.cmp(&b.0));
    let runs = keyed.chunk_by(|a, b| a.0 == b.0);
    runs.flat_map(|run| run[1..].iter().map(|later| (later.1, run[0].1))).collect()
}
