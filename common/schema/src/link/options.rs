//! Options: their names are resolved like any other, and their values checked.

use std::{collections::HashSet, fmt::Display};

use super::{
    builtin,
    linker::Linker,
    standard::Place,
    symbols::{Kind, Missing, SymbolId},
    takes::{Declaration, Takes},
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
            let Some(Declaration { name: declared, takes, repeats }) = found else { continue };
            let name = &*declared.text;
            // A message can be set field by field.
            let repeats = repeats || (setting.has_path && matches!(takes, Takes::Message));
            if !repeats && !seen.insert((name, setting.is_custom.then_some(declared.span))) {
                self.report.error(setting.name.span, format_args!("option {name} is already set"));
            } else if !takes.accepts(setting, self.symbols) {
                let wanted: &dyn Display =
                    if setting.has_path { &"a plain value; it has no fields" } else { &takes };
                self.report.error(setting.value_span, format_args!("option {name} takes {wanted}"));
            } else if !setting.is_custom || name.starts_with("tcaplus_") {
                known.push(Known { name, setting });
            }
        }
        known
    }

    fn standard(&mut self, setting: &'a ast::Setting<'a>, place: Place) -> Option<Declaration<'a>> {
        let name = &*setting.name.text;
        let declaration = place.standard_option(&setting.name);
        if declaration.is_none() {
            let hint = if name.starts_with("tcaplus") {
                "; write it as (tcaplusservice.NAME), in parentheses"
            } else {
                ""
            };
            self.report.error(setting.name.span, format_args!("unknown option {name}{hint}"));
        }
        declaration
    }

    fn custom(
        &mut self,
        setting: &ast::Setting<'_>,
        place: Place,
        scope: SymbolId,
    ) -> Option<Declaration<'a>> {
        let ast::Name { text: name, span } = &setting.name;
        match self.symbols.resolve(name, scope, self.unit, |_| true) {
            Ok(Kind::Extension(extend, field, home))
                if extend.extendee.last_part() == place.options_message() =>
            {
                let (takes, repeats) = (self.takes(field, home), field.label == ast::Label::Repeated);
                return Some(Declaration { name: &field.name, takes, repeats });
            }
            Ok(_) => self
                .report
                .error(*span, format_args!("({name}) is not one of the {}", place.options_message())),
            Err(missing) => self.missing_option(&setting.name, missing),
        }
        None
    }

    /// The type of a custom option is named from where the option is declared.
    fn takes(&self, option: &'a ast::Field<'a>, home: SymbolId) -> Takes<'a> {
        if let Some(scalar) = Scalar::named(&option.ty.text) {
            return Takes::Scalar(scalar);
        }
        let unit = self.units.get(option.name.span.file);
        match unit.and_then(|unit| self.symbols.resolve(&option.ty.text, home, unit, Kind::is_type).ok()) {
            Some(Kind::Enum(id, declared, _)) => Takes::Enum(id, &declared.name.text),
            Some(Kind::Message(..)) => Takes::Message,
            // The declaration has its own error.
            _ => Takes::Anything,
        }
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
