//! Fields that extend a message from outside it.

use std::sync::Arc;

use super::{
    linker::{Extension, Linker, Offer},
    names::pascal_case,
    numbers::ranges,
    symbols::SymbolId,
};
use crate::{
    model::{FieldType, Syntax, TypeId},
    syntax::ast::{self, Value},
};

impl<'a> Linker<'a, '_> {
    pub(super) fn extend(&mut self, extend: &'a ast::Extend<'a>, scope: SymbolId, scope_name: &Arc<str>) {
        let Some((id, extendee)) = self.message_named(&extend.extendee, scope) else { return };
        let (name, span) = (&extend.extendee.text, extend.extendee.span);
        if extend.fields.is_empty() {
            self.report.error(span, "this extend block has no field");
        } else if extendee.name.span.file.is_users() && self.unit.tree.syntax == Syntax::Proto3 {
            self.report.error(span, "proto3 can extend only protobuf's own options");
        }
        for source in &extend.fields {
            let field = self.field(source, &[], scope);
            self.check_extension(source, field.ty, id, extendee, name);
            if extendee.name.span.file.is_users() {
                self.extensions.fields.push(Extension {
                    extendee: id,
                    extendees_file: extendee.name.span.file,
                    scope: scope_name.clone(),
                    field,
                    span: source.name.span,
                });
            }
        }
    }

    /// `name` is the extended message's, as it is written.
    fn check_extension(
        &mut self,
        field: &ast::Field<'_>,
        ty: FieldType,
        id: TypeId,
        extendee: &ast::Message<'_>,
        name: &str,
    ) {
        let leaves_lite_runtime = self.is_lite(self.unit.id) && !self.is_lite(extendee.name.span.file);
        let offer = self.extensions.offered.entry(id).or_insert_with(|| Offer {
            numbers: ranges(&extendee.extension_ranges),
            is_message_set: extendee.is_message_set(),
        });
        let ast::Number { value, span } = field.number;
        let is_optional_message = field.label == ast::Label::Optional && matches!(ty, FieldType::Message(_));
        let cause = if matches!(field.label, ast::Label::Required | ast::Label::Map(_)) {
            "an extension cannot be required or a map"
        } else if !offer.numbers.contains(value) {
            return self.report.error(span, format_args!("{name} does not set {value} aside for extensions"));
        } else if !self.extensions.taken.insert((self.unit.id, id, value)) {
            return self.report.error(span, format_args!("another extension of {name} has number {value}"));
        } else if field.options.iter().any(|option| renames_in_json(option, field)) {
            "an extension cannot have a json_name"
        } else if offer.is_message_set && !is_optional_message {
            "an extension of a message set must be an optional message"
        } else if leaves_lite_runtime {
            "a file with optimize_for = LITE_RUNTIME can extend only messages of such files"
        } else {
            return;
        };
        self.report.error(field.name.span, cause);
    }
}

/// Spelling out the JSON name that a field has anyway is no use of the option.
fn renames_in_json(option: &ast::Setting<'_>, field: &ast::Field<'_>) -> bool {
    let (false, "json_name", Value::Bytes(given)) = (option.is_custom, &*option.name.text, &option.value)
    else {
        return false;
    };
    let (first, rest) = field.name.text.split_once('_').unwrap_or((&field.name.text, ""));
    *given != [first, &pascal_case(rest)].concat().as_bytes()
}
