//! `tcaplus_customattr`: `Key=Value;...`, which carries the table's type.

use std::collections::HashMap;

use super::{draft::Draft, keys, limit::Limit};
use crate::{
    diagnostic::Report,
    model::{Attributes, TableType},
    source::Span,
    text::Quoted,
};

const KEYS: [&str; 5] = ["TableType", "ListNum", "SortField", "SortFieldNum", "SortRule"];
const LIST_NUM: Limit = Limit { older: 1024, newer: 10_240 };
const SORT_FIELDS: Limit = Limit { older: 4, newer: 4 };

pub fn read(table: &Draft<'_>, report: &mut Report) -> Attributes {
    let Some((text, span)) = table.option("tcaplus_customattr") else { return Attributes::default() };
    let (known, unknown) = entries(&text, span, report);
    let kind = known.get("TableType").map(|value| kind(value, span, report)).unwrap_or_default();
    let list_num = known.get("ListNum").and_then(|value| list_num(value, span, report));

    let mut sorting = Vec::new();
    if let Some(list) = known.get("SortField") {
        sorting.push(format!("SortField={}", sort_fields(table, list, span, report).join(",")));
    }
    for key in ["SortFieldNum", "SortRule"] {
        sorting.extend(known.get(key).map(|value| format!("{key}={}", value.to_ascii_uppercase())));
    }

    let doubt = match kind {
        TableType::Generic if known.contains_key("ListNum") => Some("has a ListNum, but no TableType=LIST"),
        TableType::List | TableType::SortList if !known.contains_key("ListNum") => Some("has no ListNum"),
        TableType::SortList if !known.contains_key("SortField") => Some("has no SortField"),
        _ => None,
    };
    if let Some(doubt) = doubt {
        report.warn(span, format_args!("{kind} table {} {doubt}", table.name));
    }
    Attributes { kind, list_num, sorting, unknown }
}

/// The values of known keys, and the other entries.
fn entries<'t>(
    text: &'t str,
    span: Span,
    report: &mut Report,
) -> (HashMap<&'static str, &'t str>, Vec<String>) {
    let (mut known, mut unknown) = (HashMap::new(), Vec::new());
    for entry in text.split(';').map(str::trim_ascii).filter(|entry| !entry.is_empty()) {
        let pair = entry.split_once('=').map(|(key, value)| (key.trim_ascii(), value.trim_ascii()));
        let key =
            pair.and_then(|(written, _)| KEYS.into_iter().find(|key| key.eq_ignore_ascii_case(written)));
        let (Some(key), Some((written, value))) = (key, pair) else {
            report.warn(span, format_args!("unknown attribute {}; the service may refuse it", Quoted(entry)));
            unknown.push(pair.map_or_else(|| entry.to_owned(), |(key, value)| format!("{key}={value}")));
            continue;
        };
        if written != key {
            report.warn(span, format_args!("the service may not read {written} as {key}"));
        }
        if known.insert(key, value).is_some_and(|earlier| earlier != value) {
            report.error(span, format_args!("{key} is given two different values"));
        }
    }
    unknown.sort();
    unknown.dedup();
    (known, unknown)
}

fn kind(value: &str, span: Span, report: &mut Report) -> TableType {
    let kinds = [TableType::Generic, TableType::List, TableType::SortList];
    let kind = kinds.into_iter().find(|kind| kind.to_string().eq_ignore_ascii_case(value));
    match kind {
        None => {
            report.error(span, format_args!("TableType {} is not GENERIC, LIST or SORTLIST", Quoted(value)))
        }
        Some(kind) if kind.to_string() != value => {
            report.warn(span, format_args!("the service may not read {value} as {kind}"));
        }
        Some(_) => {}
    }
    kind.unwrap_or_default()
}

fn list_num(value: &str, span: Span, report: &mut Report) -> Option<u32> {
    let count = value.parse().ok().filter(|&count: &u32| count > 0);
    match count {
        Some(count) => LIST_NUM.check(count as usize, format_args!("ListNum is {count}"), span, report),
        None => {
            report.error(span, format_args!("ListNum {} is not from 1 to {}", Quoted(value), LIST_NUM.newer))
        }
    }
    count
}

fn sort_fields(table: &Draft<'_>, list: &str, span: Span, report: &mut Report) -> Vec<String> {
    let names = keys::names(list);
    SORT_FIELDS.check(
        names.len(),
        format_args!("table {} has {} sort fields", table.name, names.len()),
        span,
        report,
    );
    for name in names.iter().filter(|name| !table.fields.contains_key(name.as_str())) {
        let cause = format_args!("sort field {} is not a field of {}", Quoted(name), table.name);
        // How to write several sort fields is not documented, so only a plain name is surely wrong.
        if name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_') {
            report.error(span, cause);
        } else {
            report.warn(span, cause);
        }
    }
    names
}
