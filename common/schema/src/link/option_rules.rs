//! Where `protoc` refuses one of its own options, although the value is of the right type.

use super::{linker::Linker, options::Known};
use crate::{
    model::{FieldType, Label, Scalar, Syntax},
    source::FileId,
    syntax::ast::{self, Value},
};

impl Linker<'_, '_> {
    pub(super) fn check_option_suits_field(&mut self, option: &Known<'_>, label: Label, ty: FieldType) {
        // The field of a map is one of messages, whatever its values are.
        let is_map = matches!(label, Label::Map(_));
        let is_wide = |scalar: Scalar| scalar.range().is_some_and(|range| *range.end() > u32::MAX.into());
        let suited = match (option.name, &option.setting.value, ty) {
            (_, _, FieldType::Unknown) => return,
            ("lazy" | "unverified_lazy", Value::Word("true"), _)
                if !is_map && !matches!(ty, FieldType::Message(_)) =>
            {
                "message"
            }
            ("jstype", _, FieldType::Scalar(scalar)) if !is_map && is_wide(scalar) => return,
            ("jstype", Value::Word("JS_STRING" | "JS_NUMBER"), _) => "64-bit integer",
            _ => return,
        };
        self.report
            .error(option.setting.name.span, format_args!("{} is only for {suited} fields", option.name));
    }

    pub(super) fn check_message_set(&mut self, message: &ast::Message<'_>) {
        if message.is_message_set() && (self.unit.tree.syntax == Syntax::Proto3 || !message.fields.is_empty())
        {
            let cause = "message_set_wire_format is only for a proto2 message with no fields";
            self.report.error(message.name.span, cause);
        }
    }

    pub(super) fn check_lite_runtime(&mut self) {
        let tree = self.unit.tree;
        if self.is_lite(self.unit.id) {
            let is_generic = ["cc_generic_services", "java_generic_services"]
                .iter()
                .any(|name| ast::is_set(&tree.options, name, "true"));
            if let (true, Some(service)) = (is_generic, tree.services.first()) {
                let cause = "a file with optimize_for = LITE_RUNTIME cannot have generic services";
                self.report.error(service.name.span, cause);
            }
            return;
        }
        for &(import, id) in &self.unit.imports {
            if self.is_lite(id) {
                let name = self.units.name(id);
                let cause = format_args!("{name} sets optimize_for = LITE_RUNTIME, so this file must too");
                self.report.error(import.span, cause);
            }
        }
    }

    pub(super) fn is_lite(&self, file: FileId) -> bool {
        self.units.get(file).is_some_and(|unit| unit.is_lite)
    }
}
