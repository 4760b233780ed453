//! Options: their names are resolved like any other, and their values checked.

use std::collections::HashSet;

use super::{
    builtin,
    linker::Linker,
    symbols::{Kind, Missing, SymbolId},
};
use crate::{
    model::Scalar,
    source::{FileId, Span},
    syntax::ast::{self, Value},
};

/// One of the service's options on a message.
pub(crate) struct TableOption<'a> {
    pub name: &'a str,
    pub value: &'a [u8],
    pub span: Span,
}

/// A valid option that protobuf or the service defines, under its plain name.
pub struct Known<'a> {
    pub name: &'a str,
    pub setting: &'a ast::Setting<'a>,
}

#[derive(Debug, Clone, Copy)]
pub enum Place {
    File,
    Message,
    Field,
    Oneof,
    Enum,
    EnumValue,
    Service,
    Method,
}

/// What an option takes.
enum Takes {
    One(Scalar),
    Many(Scalar),
    /// The name of an enum value.
    Word,
    /// A value that is checked elsewhere, or not at all.
    Anything {
        repeats: bool,
    },
}

impl<'a> Linker<'a, '_> {
    pub(super) fn table_options(
        &mut self,
        settings: &'a [ast::Setting<'a>],
        scope: SymbolId,
    ) -> Vec<TableOption<'a>> {
        let known = self.options(settings, Place::Message, scope).into_iter();
        let with_text = known.filter_map(|Known { name, setting }| match &setting.value {
            Value::Bytes(value) => Some(TableOption { name, value, span: setting.value_span }),
            _ => None,
        });
        with_text.collect()
    }

    pub(super) fn options(
        &mut self,
        settings: &'a [ast::Setting<'a>],
        place: Place,
        scope: SymbolId,
    ) -> Vec<Known<'a>> {
        let mut known = Vec::new();
        let mut seen = HashSet::new();
        for setting in settings {
            let found = if setting.is_custom {
                self.custom(setting, place, scope)
            } else {
                self.standard(setting, place)
            };
            let Some((declaration, takes)) = found else { continue };
            let name = &*declaration.text;
            let repeats = matches!(takes, Takes::Many(_) | Takes::Anything { repeats: true });
            if !repeats && !seen.insert((name, setting.is_custom.then_some(declaration.span))) {
                self.report.error(setting.name.span, format_args!("option {name} is already set"));
            } else if let Err(wanted) = takes.check(setting) {
                self.report.error(setting.value_span, format_args!("option {name} takes {wanted}"));
            } else if !setting.is_custom || name.starts_with("tcaplus_") {
                known.push(Known { name, setting });
            }
        }
        known
    }

    fn standard(
        &mut self,
        setting: &'a ast::Setting<'a>,
        place: Place,
    ) -> Option<(&'a ast::Name<'a>, Takes)> {
        let name = &*setting.name.text;
        let takes = place.standard_option(name);
        if takes.is_none() {
            let hint = if name.starts_with("tcaplus") {
                "; write it as (tcaplusservice.NAME), in parentheses"
            } else {
                ""
            };
            self.report.error(setting.name.span, format_args!("unknown option {name}{hint}"));
        }
        Some((&setting.name, takes?))
    }

    fn custom(
        &mut self,
        setting: &ast::Setting<'_>,
        place: Place,
        scope: SymbolId,
    ) -> Option<(&'a ast::Name<'a>, Takes)> {
        let ast::Name { text: name, span } = &setting.name;
        match self.symbols.resolve(name, scope, self.unit, |_| true) {
            Ok(Kind::Extension(extend, field)) if extend.extendee.last_part() == place.options_message() => {
                let repeats = field.label == ast::Label::Repeated;
                let takes = match Scalar::named(&field.ty.text) {
                    Some(scalar) if repeats => Takes::Many(scalar),
                    Some(scalar) => Takes::One(scalar),
                    None => Takes::Anything { repeats: repeats || setting.has_path },
                };
                return Some((&field.name, takes));
            }
            Ok(_) => self
                .report
                .error(*span, format_args!("({name}) is not one of the {}", place.options_message())),
            Err(missing) => self.missing_option(&setting.name, missing),
        }
        None
    }

    fn missing_option(&mut self, option: &ast::Name<'_>, mut missing: Missing) {
        let (name, span, plain) = (&option.text, &option.span, option.last_part());
        let is_imported = self.unit.sees.contains(FileId::OPTIONS.index());
        let is_built_in =
            builtin::extension_names(builtin::tree(FileId::OPTIONS)).any(|known| known == plain);
        if is_built_in && is_imported {
            let cause = format_args!("option ({name}) is not defined; write (.tcaplusservice.{plain})");
            return self.report.error(*span, cause);
        } else if is_built_in {
            missing = Missing::NotImported(FileId::OPTIONS);
        } else if is_imported && self.units.copied_options.contains(plain) {
            let cause =
                "is only in your copy of the options file; the service may refuse it, and it is not guarded";
            return self.report.warn(*span, format_args!("option ({name}) {cause}"));
        }
        self.report.error(*span, format_args!("option ({name}) {}", missing.explain(self.units)));
    }
}

impl Takes {
    fn check(&self, setting: &ast::Setting<'_>) -> Result<(), &'static str> {
        match (self, &setting.value) {
            (Self::Anything { .. }, _) => Ok(()),
            _ if setting.has_path => Err("a plain value; it has no fields"),
            (Self::Word, Value::Word(_)) => Ok(()),
            (Self::Word, _) => Err("the name of an enum value"),
            (Self::One(scalar) | Self::Many(scalar), value) => match scalar {
                _ if scalar_value(*scalar, value).is_some() => Ok(()),
                Scalar::String | Scalar::Bytes => Err("a string in quotes"),
                Scalar::Bool => Err("true or false"),
                _ => Err("a number within the range of its type"),
            },
        }
    }
}

/// The one spelling of a value, if it is of that type.
pub fn scalar_value(scalar: Scalar, value: &Value<'_>) -> Option<String> {
    match (scalar, value) {
        (Scalar::String | Scalar::Bytes, Value::Bytes(bytes)) => Some(bytes.escape_ascii().to_string()),
        (Scalar::Bool, Value::Word(word @ ("true" | "false")))
        | (Scalar::Float | Scalar::Double, Value::Word(word @ ("inf" | "nan"))) => Some((*word).to_owned()),
        (Scalar::Float | Scalar::Double, Value::Float(number)) => Some(format!("{number:?}")),
        (Scalar::Float | Scalar::Double, Value::Integer(number)) => Some(format!("{:?}", *number as f64)),
        (_, Value::Integer(number)) if scalar.range()?.contains(number) => Some(number.to_string()),
        _ => None,
    }
}

impl Place {
    fn options_message(self) -> &'static str {
        match self {
            Self::File => "FileOptions",
            Self::Message => "MessageOptions",
            Self::Field => "FieldOptions",
            Self::Oneof => "OneofOptions",
            Self::Enum => "EnumOptions",
            Self::EnumValue => "EnumValueOptions",
            Self::Service => "ServiceOptions",
            Self::Method => "MethodOptions",
        }
    }

    /// The options of `descriptor.proto`, as of any release that reads proto2 and proto3.
    fn standard_option(self, name: &str) -> Option<Takes> {
        Some(match (self, name) {
            (Self::Oneof, _) => return None,
            (
                Self::File,
                "java_package"
                | "java_outer_classname"
                | "go_package"
                | "objc_class_prefix"
                | "csharp_namespace"
                | "swift_prefix"
                | "php_class_prefix"
                | "php_namespace"
                | "php_metadata_namespace"
                | "ruby_package",
            )
            | (Self::Field, "json_name") => Takes::One(Scalar::String),
            (
                Self::File,
                "java_multiple_files"
                | "java_generate_equals_and_hash"
                | "java_string_check_utf8"
                | "cc_generic_services"
                | "java_generic_services"
                | "py_generic_services"
                | "php_generic_services"
                | "cc_enable_arenas",
            )
            | (Self::Message, "message_set_wire_format" | "no_standard_descriptor_accessor")
            | (Self::Message | Self::Enum, "deprecated_legacy_json_field_conflicts")
            | (Self::Field, "packed" | "lazy" | "unverified_lazy" | "weak")
            | (Self::Field | Self::EnumValue, "debug_redact")
            | (Self::Enum, "allow_alias")
            | (_, "deprecated") => Takes::One(Scalar::Bool),
            (Self::File, "optimize_for")
            | (Self::Field, "ctype" | "jstype" | "retention")
            | (Self::Method, "idempotency_level") => Takes::Word,
            (Self::Field, "default") => Takes::Anything { repeats: false },
            (Self::Field, "targets") => Takes::Anything { repeats: true },
            _ => return None,
        })
    }
}
