//! Enums and their values.

use super::{
    linker::Linker,
    names::{folded, pascal_case},
    numbers::{SetAside, clashes},
    standard::Place,
    symbols::SymbolId,
};
use crate::{
    model::{EnumValue, Shape, Syntax, Traits},
    syntax::ast::{self, Value},
};

impl<'a> Linker<'a, '_> {
    pub(super) fn enumeration(&mut self, source: &'a ast::Enum<'a>, scope: SymbolId) -> (Shape, Traits) {
        let set_aside = SetAside::new(&source.reserved, &[], self.report);
        for value in &source.values {
            set_aside.check(&value.name, value.number, self.report);
            self.options(&value.options, Place::EnumValue, scope);
        }
        self.check_aliases(source, scope);
        match source.values.first() {
            None => {
                self.report.error(source.name.span, format_args!("enum {} has no value", source.name.text))
            }
            Some(first) if self.unit.tree.syntax == Syntax::Proto3 => self.check_proto3_values(source, first),
            Some(_) => {}
        }
        let value =
            |v: &ast::EnumValue<'_>| EnumValue { number: v.number.value, name: v.name.text.to_string() };
        let mut values: Vec<_> = source.values.iter().map(value).collect();
        let proto2_default = values.first().filter(|_| self.unit.tree.syntax == Syntax::Proto2).cloned();
        values.sort();
        (Shape::Enum(values), Traits { proto2_default, ..set_aside.into_traits() })
    }

    fn check_aliases(&mut self, source: &'a ast::Enum<'a>, scope: SymbolId) {
        let options = self.options(&source.options, Place::Enum, scope);
        let allow_alias =
            options.iter().find(|option| option.name == "allow_alias").map(|option| option.setting);
        let aliases = clashes(&source.values, |value| value.number.value);
        match allow_alias {
            Some(setting) if aliases.is_empty() || !matches!(setting.value, Value::Word("true")) => {
                self.report.error(setting.name.span, "allow_alias has no effect here; remove it");
            }
            Some(_) => {}
            None => {
                for (alias, first) in aliases {
                    let (name, first) = (&alias.name.text, &first.name.text);
                    let cause =
                        format_args!("{name} has the number of {first}; an alias needs allow_alias = true");
                    self.report.error(alias.number.span, cause);
                }
            }
        }
    }

    fn check_proto3_values(&mut self, source: &ast::Enum<'_>, first: &ast::EnumValue<'_>) {
        if first.number.value != 0 {
            self.report.error(first.number.span, "the first value of a proto3 enum must be 0");
        }
        let prefix = folded(&source.name.text);
        for (later, first) in clashes(&source.values, |value| generated_name(&value.name.text, &prefix)) {
            if later.number.value != first.number.value && later.name.text != first.name.text {
                let (name, first) = (&later.name.text, &first.name.text);
                let cause =
                    format_args!("{name} differs from {first} only in case or the enum's name as a prefix");
                self.report.error(later.name.span, cause);
            }
        }
    }
}

/// The words of a value's name, as code generators see them: without its enum's name in front.
fn generated_name(name: &str, enum_name: &str) -> String {
    let name = name.to_ascii_lowercase();
    let rest =
        enum_name.chars().try_fold(name.as_str(), |rest, c| rest.trim_start_matches('_').strip_prefix(c));
    pascal_case(rest.filter(|rest| rest.contains(|c| c != '_')).unwrap_or(&name))
}
