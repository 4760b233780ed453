//! Protobuf's own options, as of any release that reads proto2 and proto3.

use super::{
    builtin,
    takes::{Declaration, Takes},
};
use crate::{model::Scalar, source::FileId, syntax::ast};

#[derive(Debug, Clone, Copy)]
pub enum Place {
    File,
    Message,
    Field,
    Oneof,
    ExtensionRange,
    Enum,
    EnumValue,
    Service,
    Method,
}

impl Place {
    pub fn options_message(self) -> &'static str {
        match self {
            Self::File => "FileOptions",
            Self::Message => "MessageOptions",
            Self::Field => "FieldOptions",
            Self::Oneof => "OneofOptions",
            Self::ExtensionRange => "ExtensionRangeOptions",
            Self::Enum => "EnumOptions",
            Self::EnumValue => "EnumValueOptions",
            Self::Service => "ServiceOptions",
            Self::Method => "MethodOptions",
        }
    }

    pub fn standard_option<'a>(self, name: &'a ast::Name<'a>) -> Option<Declaration<'a>> {
        let (takes, repeats) = match (self, &*name.text) {
            // These two are only written like options.
            (Self::Field, "default") => (Takes::Anything, false),
            (Self::Field, "json_name") => (Takes::Scalar(Scalar::String), false),
            // And these two are for protoc itself to set.
            (_, "map_entry" | "uninterpreted_option") => return None,
            (_, name) => self
                .declared_in(builtin::tree(FileId::DESCRIPTOR), name)
                .or_else(|| self.declared_in(builtin::later_options(), name))?,
        };
        Some(Declaration { name, takes, repeats })
    }

    fn declared_in<'a>(self, tree: &'a ast::File<'a>, name: &str) -> Option<(Takes<'a>, bool)> {
        let options = tree.messages.iter().find(|message| message.name.text == self.options_message())?;
        let field = options.fields.iter().find(|field| field.name.text == name)?;
        let values =
            || tree.enums.iter().find(|e| e.name.text == field.ty.text).map(|e| Takes::OneOf(&e.values));
        let takes =
            Scalar::named(&field.ty.text).map(Takes::Scalar).or_else(values).unwrap_or(Takes::Message);
        Some((takes, field.label == ast::Label::Repeated))
    }
}
