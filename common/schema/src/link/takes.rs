//! The values that an option takes.

use std::fmt;

use super::symbols::Symbols;
use crate::{
    model::{Scalar, TypeId},
    syntax::ast::{self, Value},
};

/// An option, as it is declared.
pub struct Declaration<'a> {
    pub name: &'a ast::Name<'a>,
    pub takes: Takes<'a>,
    pub repeats: bool,
}

#[derive(Clone, Copy)]
pub enum Takes<'a> {
    Scalar(Scalar),
    /// A value of a linked enum.
    Enum(TypeId, &'a str),
    /// A value of one of the few small enums that protobuf's own options have.
    OneOf(&'a [ast::EnumValue<'a>]),
    /// What is inside it is not checked.
    Message,
    /// A value that is checked elsewhere.
    Anything,
}

impl Takes<'_> {
    pub fn accepts(self, setting: &ast::Setting<'_>, symbols: &Symbols<'_>) -> bool {
        match (self, &setting.value) {
            (Self::Anything, _) | (Self::Message, Value::Aggregate) => true,
            _ if setting.has_path => matches!(self, Self::Message),
            (Self::Scalar(scalar), value) => scalar_value(scalar, value).is_some(),
            (Self::Enum(id, _), Value::Word(word)) => symbols.has_value(id, word),
            (Self::OneOf(values), Value::Word(word)) => values.iter().any(|value| value.name.text == *word),
            _ => false,
        }
    }
}

impl fmt::Display for Takes<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(Scalar::String | Scalar::Bytes) => f.write_str("a string in quotes"),
            Self::Scalar(Scalar::Bool) => f.write_str("true or false"),
            Self::Scalar(_) => f.write_str("a number within the range of its type"),
            Self::Enum(_, name) => write!(f, "a value of enum {name}"),
            Self::OneOf(values) => {
                let names: Vec<_> = values.iter().map(|value| &*value.name.text).collect();
                write!(f, "one of {}", names.join(", "))
            }
            Self::Message => f.write_str("a message in braces"),
            Self::Anything => f.write_str("any value"),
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
