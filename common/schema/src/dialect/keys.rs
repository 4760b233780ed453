//! The primary key, local indexes and the shard key.

use std::collections::{BTreeSet, HashSet};

use super::{draft::Draft, limit::Limit};
use crate::{
    diagnostic::Report,
    model::{Index, Label, Syntax},
    source::Span,
    text::Quoted,
};

const INDEXES: Limit = Limit { older: 4, newer: 8 };

/// A list of names as clients read it: split at commas, trimmed, without repeats.
pub fn names(list: &str) -> Vec<String> {
    let mut seen = HashSet::new();
    list.split(',')
        .map(str::trim_ascii)
        .filter(|name| !name.is_empty() && seen.insert(*name))
        .map(Into::into)
        .collect()
}

pub fn primary_key(table: &Draft<'_>, list: &str, span: Span, report: &mut Report) -> Vec<String> {
    let key = names(list);
    if key.is_empty() {
        report.error(span, format_args!("the primary key of {} names no field", table.name));
    }
    for name in &key {
        let cause = match table.fields.get(name.as_str()) {
            None => "is not one of its fields",
            Some(field) if field.label.holds_many() => "cannot be repeated or a map",
            Some(field) if field.ty.is_message() => "cannot be a message",
            Some(field) if table.message.syntax == Syntax::Proto2 && field.label != Label::Required => {
                "must be required in proto2"
            }
            Some(_) => continue,
        };
        report.error(span, format_args!("key field {} of {} {cause}", Quoted(name), table.name));
    }
    key
}

pub fn indexes_and_shard_key(
    table: &Draft<'_>,
    key: &[String],
    report: &mut Report,
) -> (Vec<Index>, Vec<String>) {
    let key_fields: BTreeSet<_> = key.iter().cloned().collect();
    let mut indexes = Vec::new();
    let mut index_names = HashSet::new();
    let mut shared: Option<BTreeSet<String>> = None;
    let mut last_span = None;
    for (text, span) in table.options("tcaplus_index") {
        let Some(index) = read_index(table, &text, &key_fields, span, report) else { continue };
        if !index_names.insert(index.name.clone()) {
            report.error(
                span,
                format_args!("{} already has an index named {}", table.name, Quoted(&index.name)),
            );
        }
        let is_shared = |column: &&String| shared.as_ref().is_none_or(|shared| shared.contains(*column));
        shared = Some(index.columns.iter().filter(is_shared).cloned().collect());
        last_span = Some(span);
        indexes.push(index);
    }
    if let Some(span) = last_span {
        INDEXES.check(
            indexes.len(),
            format_args!("table {} has {} indexes", table.name, indexes.len()),
            span,
            report,
        );
        if shared.take_if(|shared| shared.is_empty()).is_some() {
            report
                .error(span, format_args!("the indexes of {} must all share at least one field", table.name));
        }
    }
    indexes.sort();

    let mut shard_key = read_shard_key(table, &key_fields, shared.as_ref(), report);
    // The default is the key in one document and the shared fields in another, so it is only known
    // where those are the same.
    if shard_key == key && shared.is_none_or(|shared| shared == key_fields) {
        shard_key.clear();
    }
    (indexes, shard_key)
}

fn read_index(
    table: &Draft<'_>,
    text: &str,
    key: &BTreeSet<String>,
    span: Span,
    report: &mut Report,
) -> Option<Index> {
    let parts = text.trim_ascii().strip_suffix(')').and_then(|text| text.split_once('('));
    let index = parts.filter(|(name, columns)| ![name, columns].iter().any(|part| part.contains(['(', ')'])));
    let index =
        index.map(|(name, columns)| Index { name: name.trim_ascii().to_owned(), columns: names(columns) });
    let Some(mut index) = index.filter(|index| !index.name.is_empty() && !index.columns.is_empty()) else {
        report.error(span, format_args!("index {} must have the form name(field, ...)", Quoted(text)));
        return None;
    };
    // The documents forbid this, but generators in use do it.
    for column in index.columns.iter().filter(|&column| !key.contains(column)) {
        let what = if table.fields.contains_key(column.as_str()) { "a key field" } else { "a field" };
        let (index, column, table) = (Quoted(&index.name), Quoted(column), table.name);
        report.warn(
            span,
            format_args!("{column} in index {index} is not {what} of {table}; the service may refuse it"),
        );
    }
    index.columns.sort();
    Some(index)
}

fn read_shard_key(
    table: &Draft<'_>,
    key: &BTreeSet<String>,
    shared: Option<&BTreeSet<String>>,
    report: &mut Report,
) -> Vec<String> {
    let Some((list, span)) = table.option("tcaplus_sharding_key") else { return Vec::new() };
    let shard_key = names(&list);
    for name in &shard_key {
        let cause = match shared {
            _ if !key.contains(name) => "must be a key field",
            Some(shared) if !shared.contains(name) => "must be in every index",
            _ => continue,
        };
        report.error(span, format_args!("shard key {} of {} {cause}", Quoted(name), table.name));
    }
    shard_key
}
