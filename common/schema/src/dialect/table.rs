//! From a message and its options to a table.

use std::collections::HashMap;

use super::{
    attributes,
    draft::Draft,
    keys,
    limit::{Limit, NAME_BYTES},
};
use crate::{
    diagnostic::Report,
    link::{Declared, TableOption},
    model::{Table, TableType, Type},
    source::Source,
    syntax::encoding,
};

/// `None` if the message is not a table.
pub fn read(
    declared: &Declared<'_>,
    types: &[Type],
    sources: &[Source<'_>],
    report: &mut Report,
) -> Option<Table> {
    let (name, span) = (&*declared.source.name.text, declared.source.name.span);
    let message = types[declared.id.index()].message()?;
    let mut draft = Draft { name, message, fields: HashMap::new(), options: &declared.options };
    let Some((key, key_span)) = draft.option("tcaplus_primary_key") else {
        if let Some(TableOption { name: option, span, .. }) = declared.options.first() {
            report.warn(
                *span,
                format_args!("{name} sets {option} but no tcaplus_primary_key, so it is not a table"),
            );
        }
        return None;
    };
    for option in declared.options.iter().filter(|option| encoding::is_garbled(option.span, sources)) {
        report.error(option.span, encoding::NOT_UTF8);
    }
    draft.fields.extend(message.fields.iter().map(|field| (field.name.as_str(), field)));

    if name.len() > NAME_BYTES {
        report.error(
            span,
            format_args!("the table name {name} is longer than the service's {NAME_BYTES} bytes"),
        );
    }
    if declared.source.parent.is_some() {
        report.warn(
            span,
            format_args!("table {name} is declared inside a message, where the service may not look"),
        );
    }
    let attributes = attributes::read(&draft, report);
    let primary_key = keys::primary_key(&draft, &key, key_span, report);
    let (key_limit, value_limit) = match attributes.kind {
        TableType::Generic => (Limit { older: 4, newer: 8 }, Limit { older: 128, newer: 256 }),
        TableType::List | TableType::SortList => {
            (Limit { older: 3, newer: 7 }, Limit { older: 127, newer: 256 })
        }
    };
    let (keys, values) = (primary_key.len(), message.fields.len().saturating_sub(primary_key.len()));
    key_limit.check(
        keys,
        format_args!("{} table {name} has {keys} key fields", attributes.kind),
        key_span,
        report,
    );
    value_limit.check(values, format_args!("table {name} has {values} value fields"), span, report);

    let (indexes, shard_key) = keys::indexes_and_shard_key(&draft, &primary_key, report);
    let (name, record, cipher) = (name.to_owned(), declared.id, draft.cipher());
    Some(Table { name, record, primary_key, indexes, shard_key, attributes, cipher })
}
