//! A parsed file. Declarations are kept in flat lists, so that nothing has to walk them recursively.

use std::{borrow::Cow, ops::RangeInclusive};

use crate::{
    model::{Scalar, Syntax},
    source::Span,
};

/// The index in [`File::messages`] of the enclosing message, which always comes earlier.
pub type Parent = Option<usize>;

#[derive(Default)]
pub struct File<'a> {
    pub syntax: Syntax,
    pub syntax_span: Option<Span>,
    pub package: Option<Name<'a>>,
    pub imports: Vec<Import>,
    pub options: Vec<Setting<'a>>,
    pub messages: Vec<Message<'a>>,
    pub enums: Vec<Enum<'a>>,
    pub extends: Vec<Extend<'a>>,
    pub services: Vec<Service<'a>>,
}

/// An identifier, or several joined by dots.
#[derive(Clone)]
pub struct Name<'a> {
    pub text: Cow<'a, str>,
    pub span: Span,
}

impl Name<'_> {
    pub fn last_part(&self) -> &str {
        self.text.rsplit('.').next().unwrap_or_default()
    }
}

pub struct Import {
    pub path: String,
    pub public: bool,
    /// The quoted path.
    pub span: Span,
}

pub struct Message<'a> {
    pub parent: Parent,
    pub name: Name<'a>,
    pub options: Vec<Setting<'a>>,
    pub fields: Vec<Field<'a>>,
    pub oneofs: Vec<Oneof<'a>>,
    pub reserved: Reserved,
    pub extension_ranges: Vec<Numbers>,
    /// Of each `extensions` statement that has any.
    pub range_options: Vec<Vec<Setting<'a>>>,
}

impl Message<'_> {
    pub fn is_message_set(&self) -> bool {
        is_set(&self.options, "message_set_wire_format", "true")
    }
}

/// Whether one of protobuf's own options is set to that word.
pub fn is_set(options: &[Setting<'_>], name: &str, word: &str) -> bool {
    let has_word = |setting: &Setting<'_>| matches!(setting.value, Value::Word(value) if value == word);
    options.iter().any(|setting| !setting.is_custom && setting.name.text == name && has_word(setting))
}

pub struct Oneof<'a> {
    pub name: Name<'a>,
    pub options: Vec<Setting<'a>>,
}

pub struct Field<'a> {
    pub label: Label,
    pub ty: Name<'a>,
    pub is_group: bool,
    pub name: Name<'a>,
    pub number: Number,
    pub options: Vec<Setting<'a>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Label {
    None,
    Optional,
    Required,
    Repeated,
    Map(Scalar),
    /// With its index in [`Message::oneofs`].
    Oneof(u32),
}

#[derive(Clone, Copy)]
pub struct Number {
    pub value: i32,
    pub span: Span,
}

pub struct Numbers {
    pub range: RangeInclusive<i32>,
    pub span: Span,
}

#[derive(Default)]
pub struct Reserved {
    pub numbers: Vec<Numbers>,
    pub names: Vec<(String, Span)>,
}

pub struct Enum<'a> {
    pub parent: Parent,
    pub name: Name<'a>,
    pub options: Vec<Setting<'a>>,
    pub values: Vec<EnumValue<'a>>,
    pub reserved: Reserved,
}

pub struct EnumValue<'a> {
    pub name: Name<'a>,
    pub number: Number,
    pub options: Vec<Setting<'a>>,
}

pub struct Extend<'a> {
    pub parent: Parent,
    pub extendee: Name<'a>,
    pub fields: Vec<Field<'a>>,
}

pub struct Service<'a> {
    pub name: Name<'a>,
    pub options: Vec<Setting<'a>>,
    pub methods: Vec<Method<'a>>,
}

pub struct Method<'a> {
    pub name: Name<'a>,
    pub request: Name<'a>,
    pub response: Name<'a>,
    pub options: Vec<Setting<'a>>,
}

/// An option and its value.
pub struct Setting<'a> {
    pub name: Name<'a>,
    /// The name is in parentheses.
    pub is_custom: bool,
    /// The name goes on into the option's own fields, as in `(rules).min`.
    pub has_path: bool,
    pub value: Value<'a>,
    pub value_span: Span,
}

pub enum Value<'a> {
    Word(&'a str),
    Integer(i128),
    Float(f64),
    Bytes(Vec<u8>),
    /// A message in braces. No TcaplusDB option takes one, so its content is not kept.
    Aggregate,
}
