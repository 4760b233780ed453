//! The rules for fields, in tables and in every message that a table reaches.

use std::collections::VecDeque;

use super::limit::{Limit, NAME_BYTES};
use crate::{
    diagnostic::Report,
    link::Linked,
    model::{Field, FieldType, Label, Syntax, Table},
    source::Source,
    syntax::{ast, encoding},
};

const NESTING: Limit = Limit { older: 30, newer: 128 };

/// Visits each message once, at the least depth at which any table holds it.
pub fn check(tables: &[Table], linked: &Linked<'_>, sources: &[Source<'_>], report: &mut Report) {
    let mut depths = vec![None; linked.types.len()];
    tables.iter().for_each(|table| depths[table.record.index()] = Some(0));
    let mut pending: VecDeque<_> = tables.iter().map(|table| (table.record, 0)).collect();

    while let Some((id, depth)) = pending.pop_front() {
        let declared = linked.messages.binary_search_by_key(&id.index(), |declared| declared.id.index());
        let (Ok(declared), Some(message)) = (declared, linked.types[id.index()].message()) else { continue };
        for source in &linked.messages[declared].source.fields {
            let Some(field) = message.field(source.number.value) else { continue };
            check_field(source, field, message.syntax, depth, report);
            let default =
                source.options.iter().find(|option| !option.is_custom && option.name.text == "default");
            if let Some(default) = default.filter(|default| encoding::is_garbled(default.value_span, sources))
            {
                report.error(default.value_span, encoding::NOT_UTF8);
            }

            let Some(inner) = field.ty.target().filter(|_| field.ty.is_message()) else { continue };
            let (name, span, depth) = (&source.ty.text, source.ty.span, depth + 1);
            match depths[inner.index()] {
                Some(0) => {
                    report.error(span, format_args!("{name} is a table, so it cannot be a field's type"))
                }
                Some(_) => {}
                None => {
                    if depth == NESTING.older + 1 || depth == NESTING.newer + 1 {
                        NESTING.check(
                            depth,
                            format_args!("{name} is nested {depth} levels deep"),
                            span,
                            report,
                        );
                    }
                    depths[inner.index()] = Some(depth);
                    pending.push_back((inner, depth));
                }
            }
        }
    }
}

fn check_field(source: &ast::Field<'_>, field: &Field, syntax: Syntax, depth: usize, report: &mut Report) {
    let (name, span) = (&source.name.text, source.name.span);
    if name.len() > NAME_BYTES {
        let cause = format_args!("the field name {name} is longer than the service's {NAME_BYTES} bytes");
        if depth == 0 {
            report.error(span, cause);
        } else {
            report.warn(span, format_args!("{cause}, which may apply to nested messages too"));
        }
    }
    if field.details().encrypted && !matches!(field.ty, FieldType::Scalar(scalar) if scalar.is_text()) {
        report.error(
            span,
            format_args!("{name} sets tcaplus_crypto, which is only for string and bytes fields"),
        );
    }
    if (syntax, field.label) == (Syntax::Proto3, Label::Optional) {
        report.warn(span, format_args!("{name} is marked optional, which the service may refuse in proto3"));
    }
}
