//! Messages and their fields.

use std::{ops::RangeInclusive, sync::Arc};

use super::{
    linker::Linker,
    names::{folded, pascal_case},
    numbers::{SetAside, clashes},
    standard::Place,
    symbols::{Kind, SymbolId},
    takes::scalar_value,
};
use crate::{
    model::{Details, Field, FieldType, Label, Message, Scalar, Shape, Syntax, Traits},
    syntax::ast::{self, Value},
};

const PROTOBUFS_OWN_NUMBERS: RangeInclusive<i32> = 19_000..=19_999;

impl<'a> Linker<'a, '_> {
    pub(super) fn message(&mut self, source: &'a ast::Message<'a>, scope: SymbolId) -> (Shape, Traits) {
        let set_aside = SetAside::new(&source.reserved, &source.extension_ranges, self.report);
        let oneofs: Vec<_> = source.oneofs.iter().map(|oneof| Arc::from(&*oneof.name.text)).collect();
        let mut fields = Vec::with_capacity(source.fields.len());
        for field in &source.fields {
            set_aside.check(&field.name, field.number, self.report);
            fields.push(self.field(field, &oneofs, scope));
        }
        fields.sort_by_key(|field| field.number);
        self.check_clashes(&source.fields);
        self.check_oneofs(source, scope);
        self.check_message_set(source);
        for options in &source.range_options {
            self.options(options, Place::ExtensionRange, scope);
        }
        let message = Message { syntax: self.unit.tree.syntax, fields: fields.into(), removed: Vec::new() };
        (
            Shape::Message(message),
            Traits { is_message_set: source.is_message_set(), ..set_aside.into_traits() },
        )
    }

    fn check_clashes(&mut self, fields: &[ast::Field<'_>]) {
        for (later, first) in clashes(fields, |field| field.number.value) {
            let (name, first, number) = (&later.name.text, &first.name.text, later.number.value);
            self.report
                .error(later.number.span, format_args!("{name} uses number {number}, which {first} has"));
        }
        if self.unit.tree.syntax == Syntax::Proto3 {
            for (later, first) in clashes(fields, |field| folded(&field.name.text)) {
                let (name, first) = (&later.name.text, &first.name.text);
                if name != first {
                    let cause = format_args!(
                        "{name} differs from {first} only in case or \"_\", which proto3 forbids"
                    );
                    self.report.error(later.name.span, cause);
                }
            }
        }
    }

    fn check_oneofs(&mut self, source: &'a ast::Message<'a>, scope: SymbolId) {
        let mut has_field = vec![false; source.oneofs.len()];
        for field in &source.fields {
            if let ast::Label::Oneof(index) = field.label {
                has_field[index as usize] = true;
            }
        }
        for (oneof, has_field) in source.oneofs.iter().zip(has_field) {
            self.options(&oneof.options, Place::Oneof, scope);
            if !has_field {
                self.report.error(oneof.name.span, format_args!("oneof {} has no field", oneof.name.text));
            }
        }
    }

    pub(super) fn field(
        &mut self,
        source: &'a ast::Field<'a>,
        oneofs: &[Arc<str>],
        scope: SymbolId,
    ) -> Field {
        if PROTOBUFS_OWN_NUMBERS.contains(&source.number.value) {
            self.report.error(source.number.span, "protobuf keeps the numbers 19000 to 19999 for itself");
        }
        let mut details = Details::NONE;
        let label = match source.label {
            ast::Label::None => Label::Singular,
            ast::Label::Optional => Label::Optional,
            ast::Label::Required => Label::Required,
            ast::Label::Repeated => Label::Repeated,
            ast::Label::Map(key) => {
                self.check_map_entry(&source.name, scope);
                Label::Map(key)
            }
            ast::Label::Oneof(index) => {
                details.oneof = oneofs.get(index as usize).cloned();
                Label::Singular
            }
        };
        let ty = self.field_type(source, scope);
        for option in self.options(&source.options, Place::Field, scope) {
            let setting = option.setting;
            self.check_option_suits_field(&option, label, ty);
            match (option.name, &setting.value) {
                ("default", _) => details.default = self.default_value(setting, label, ty),
                ("packed", Value::Word(word)) => {
                    details.packed = self.packing(setting, *word == "true", label, ty)
                }
                ("tcaplus_size", Value::Integer(size)) => details.size = u32::try_from(*size).ok(),
                ("tcaplus_crypto", Value::Word(word)) => details.encrypted = *word == "true",
                _ => {}
            }
        }
        let details = details.boxed();
        Field { number: source.number.value, name: source.name.text.to_string(), label, ty, details }
    }

    /// A map is stored as a nested message, whose name must be free.
    fn check_map_entry(&mut self, field: &ast::Name<'_>, scope: SymbolId) {
        let entry = pascal_case(&field.text) + "Entry";
        if self.symbols.child(scope, &entry).is_some() {
            self.report
                .error(field.span, format_args!("map {} needs the name {entry}, which is taken", field.text));
        }
    }

    fn field_type(&mut self, source: &ast::Field<'_>, scope: SymbolId) -> FieldType {
        if let Some(scalar) = Scalar::named(&source.ty.text) {
            return FieldType::Scalar(scalar);
        }
        match self.type_named(&source.ty, scope) {
            Some(Kind::Message(id, _)) if source.is_group => FieldType::Group(id),
            Some(Kind::Message(id, _)) => FieldType::Message(id),
            Some(Kind::Enum(id, declared, syntax)) => {
                let (name, span) = (&source.ty.text, source.ty.span);
                let starts_at_zero = declared.values.first().is_none_or(|first| first.number.value == 0);
                if (syntax, self.unit.tree.syntax) == (Syntax::Proto2, Syntax::Proto3) {
                    self.report.error(span, format_args!("{name} is a proto2 enum, which proto3 cannot use"));
                } else if matches!(source.label, ast::Label::Map(_)) && !starts_at_zero {
                    self.report.error(
                        span,
                        format_args!("to be a map's value, {name} must have 0 as its first value"),
                    );
                }
                FieldType::Enum(id)
            }
            _ => FieldType::Unknown,
        }
    }

    fn default_value(&mut self, setting: &ast::Setting<'_>, label: Label, ty: FieldType) -> Option<String> {
        let cause = match (ty, &setting.value) {
            _ if self.unit.tree.syntax == Syntax::Proto3 => "proto3 has no default values",
            _ if label.holds_many() || ty.is_message() => {
                "a repeated, map or message field has no default value"
            }
            (FieldType::Unknown, _) => return None,
            (FieldType::Scalar(scalar), value) if let Some(text) = scalar_value(scalar, value) => {
                return Some(text);
            }
            (FieldType::Enum(id), Value::Word(name)) if self.symbols.has_value(id, name) => {
                return Some((*name).to_owned());
            }
            _ => "this default is not a value of the field's type",
        };
        self.report.error(setting.value_span, cause);
        None
    }

    fn packing(
        &mut self,
        setting: &ast::Setting<'_>,
        packed: bool,
        label: Label,
        ty: FieldType,
    ) -> Option<bool> {
        let is_text = matches!(ty, FieldType::Scalar(scalar) if scalar.is_text());
        let can_pack = label == Label::Repeated && !is_text && !ty.is_message();
        if packed && !can_pack {
            self.report.error(setting.name.span, "only repeated numbers, bools and enums can be packed");
        }
        (can_pack && packed != (self.unit.tree.syntax == Syntax::Proto3)).then_some(packed)
    }
}
