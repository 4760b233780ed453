//! A difference between two types, and how it reads as a change to a table.

use super::{
    change::{Change, Extent},
    rule::Rule,
    site::{Part, Site},
    tables::or_unset,
};
use crate::{
    model::{EnumValue, Field, FieldType, Label, Pairing, Schema, Syntax, Type},
    text::Quoted,
};

/// Only references: most findings of a huge change are never put into words.
pub struct Finding<'a> {
    pub rule: Rule,
    pub was: &'a Type,
    pub is: &'a Type,
    pub subject: Subject<'a>,
}

#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Type,
    /// For an enum, with the number of the field that holds it.
    Syntax(Syntax, Syntax, Option<i32>),
    OldField(&'a Field),
    NewField(&'a Field),
    Fields(&'a Field, &'a Field),
    OldValue(&'a EnumValue),
    NewValue(&'a EnumValue),
    Values(&'a EnumValue, &'a EnumValue),
    /// A new field or enum value, on a number that the old files kept from use.
    SetAside(i32, &'a str),
    /// A new field, on a removed number of which no more is remembered.
    Reused(&'a Field),
    /// A removed number, the name that it had if that is remembered, and its new one.
    Repurposed(i32, &'a str, &'a str),
    /// A field with no default, and the old and new first value of its enum.
    FirstValue(&'a Field, &'a EnumValue, &'a EnumValue),
    MessageSet,
}

impl<'a> Finding<'a> {
    /// What it is about: the old type's name, and the number and name of a member.
    pub fn key(&self) -> (&'a str, i32, &'a str) {
        let (number, name) = match self.subject {
            Subject::Type | Subject::Syntax(..) | Subject::MessageSet => (0, ""),
            Subject::SetAside(number, name) | Subject::Repurposed(number, name, _) => (number, name),
            Subject::Reused(field) => (field.number, ""),
            Subject::OldField(field)
            | Subject::NewField(field)
            | Subject::Fields(field, _)
            | Subject::FirstValue(field, ..) => (field.number, field.name.as_str()),
            Subject::OldValue(value) | Subject::NewValue(value) | Subject::Values(value, _) => {
                (value.number, value.name.as_str())
            }
        };
        (&self.was.name, number, name)
    }

    pub fn identity(&self) -> String {
        let (owner, number, name) = self.key();
        match self.subject {
            Subject::Repurposed(.., new_name) => format!("{owner} {number} {name} {new_name}"),
            _ => format!("{owner} {number} {name}"),
        }
    }

    /// `path` leads to the pair that it was found in.
    pub fn change(&self, table: &str, pairing: &Pairing<'_>, mut path: Vec<i32>) -> Change {
        let owner = self.was.short_name();
        let place = if owner == table { String::new() } else { format!("in table {table}, ") };
        let (kind, member) =
            if self.was.message().is_some() { ("message", "field") } else { ("enum", "enum value") };
        let what = match self.subject {
            Subject::Type => format!("type {} is renamed to {}", self.was.name, self.is.name),
            Subject::Syntax(from, to, _) => format!("{kind} {owner} changes from {from} to {to}"),
            Subject::MessageSet => format!("the message_set_wire_format of message {owner} changes"),
            Subject::SetAside(number, name) => format!(
                "{member} {owner}.{name} takes number {number}, which was set aside and may be in stored \
                 records; take a new number, or free this one in an earlier change"
            ),
            Subject::Reused(field) => reuse(owner, field, "a removed field"),
            Subject::Repurposed(number, before, name) => {
                let before = if before.is_empty() {
                    format!("a removed {member}")
                } else {
                    format!("the removed {member} {before}")
                };
                format!(
                    "{member} {owner}.{name} takes number {number} of {before}, whose stored values would be read as {name}"
                )
            }
            Subject::FirstValue(field, from, to) => format!(
                "the default of field {owner}.{} ({}) changes from {} to {}, the first value of its enum",
                field.name, field.number, from.name, to.name
            ),
            Subject::OldField(field) => format!("{} is removed", field_title(owner, field)),
            Subject::NewField(field) => format!("{} is added", field_title(owner, field)),
            Subject::Fields(was, is) => self.describe_fields(owner, was, is, pairing),
            Subject::OldValue(value) => {
                format!("enum value {owner}.{} ({}) is removed", value.name, value.number)
            }
            Subject::NewValue(value) => {
                format!("enum value {owner}.{} ({}) is added", value.name, value.number)
            }
            Subject::Values(was, is) if was.name == is.name => {
                format!("enum value {owner}.{} is renumbered from {} to {}", was.name, was.number, is.number)
            }
            Subject::Values(was, is) => {
                format!("enum value {owner}.{} ({}) is renamed to {}", was.name, was.number, is.name)
            }
        };
        let (number, extent) = match (self.subject, self.key()) {
            (Subject::Type | Subject::MessageSet, _) => (None, Extent::Type),
            (Subject::Syntax(.., number), _) => (number, Extent::Type),
            (Subject::Repurposed(number, _, name), _) | (_, (_, number, name)) => {
                (Some(number), Extent::Member(name.to_owned()))
            }
        };
        path.extend(number);
        Change::new(self.rule, table, place + &what, self.identity())
            .about(extent, path)
            .at(self.site())
            .for_lack_of(self.lacking(owner, pairing.old))
    }

    fn lacking(&self, owner: &str, old: &Schema) -> Option<String> {
        match (self.rule, self.subject) {
            (Rule::FieldRemoved, Subject::OldField(field))
            | (Rule::SizeShrunk, Subject::Fields(field, _)) => {
                let oneof = field.details().oneof.as_ref().map(|oneof| format!("oneof {oneof} of "));
                let end = if matches!(field.ty, FieldType::Group(_)) { " { ... }" } else { ";" };
                let block = if self.was.is_extension(field.number) { "extend" } else { "message" };
                let (line, oneof) = (old.declaration(field, "", None), oneof.unwrap_or_default());
                Some(format!("`{line}{end}` in {oneof}{block} {owner}"))
            }
            (Rule::EnumValueRemoved, Subject::OldValue(value)) => {
                Some(format!("`{} = {};` in enum {owner}", value.name, value.number))
            }
            _ => None,
        }
    }

    fn site(&self) -> Site {
        let part = match self.subject {
            Subject::Type | Subject::MessageSet | Subject::OldField(_) | Subject::OldValue(_) => Part::Name,
            Subject::Syntax(..) => Part::Syntax,
            Subject::SetAside(_, name) | Subject::Repurposed(.., name) => Part::Member(name.to_owned()),
            Subject::NewField(field)
            | Subject::Reused(field)
            | Subject::Fields(_, field)
            | Subject::FirstValue(field, ..) => Part::Member(field.name.clone()),
            Subject::NewValue(value) | Subject::Values(_, value) => Part::Member(value.name.clone()),
        };
        Site { owner: Some(self.is.name.clone()), part }
    }

    fn describe_fields(&self, owner: &str, was: &Field, is: &Field, pairing: &Pairing<'_>) -> String {
        let field = format!("field {owner}.{} ({})", was.name, was.number);
        let both = |describe: fn(&Field) -> String| (describe(was), describe(is));
        let types = || (type_name(was, pairing.old), type_name(is, pairing.new));
        let (what, (from, to)) = match self.rule {
            Rule::FieldRenamed => return format!("{field} is renamed to {}", is.name),
            Rule::FieldRenumbered => return format!("{field} is renumbered to {}", is.number),
            Rule::FieldNumberReused => {
                return reuse(owner, is, &format!("the removed field {} ({})", was.name, types().0));
            }
            Rule::FieldRelabelled => ("label", both(|field| label_name(field.label).to_owned())),
            Rule::OneofChanged => {
                ("oneof", both(|field| or_unset(field.details().oneof.as_deref().map(Quoted))))
            }
            Rule::DefaultChanged => {
                ("default", both(|field| or_unset(field.details().default.as_deref().map(Quoted))))
            }
            Rule::PackingChanged => ("packed option", both(|field| or_unset(field.details().packed))),
            Rule::SizeGrown | Rule::SizeShrunk => {
                ("tcaplus_size", both(|field| or_unset(field.details().size)))
            }
            Rule::CipherChanged => ("tcaplus_crypto", both(|field| field.details().encrypted.to_string())),
            _ => ("type", types()),
        };
        format!("the {what} of {field} changes from {from} to {to}")
    }
}

fn reuse(owner: &str, Field { name, number, .. }: &Field, before: &str) -> String {
    format!(
        "field {owner}.{name} reuses number {number} of {before}, which it cannot read; take a new number"
    )
}

fn field_title(owner: &str, field: &Field) -> String {
    let required = if field.label == Label::Required { "required " } else { "" };
    format!("{required}field {owner}.{} ({})", field.name, field.number)
}

fn label_name(label: Label) -> &'static str {
    match label {
        Label::Singular => "none",
        Label::Optional => "optional",
        Label::Required => "required",
        Label::Repeated | Label::Map(_) => "repeated",
    }
}

fn type_name(field: &Field, schema: &Schema) -> String {
    let name = match field.ty {
        FieldType::Scalar(scalar) => scalar.name().to_owned(),
        FieldType::Message(id) => format!("message {}", schema.ty(id).name),
        FieldType::Group(id) => format!("group {}", schema.ty(id).name),
        FieldType::Enum(id) => format!("enum {}", schema.ty(id).name),
        FieldType::Unknown => "unknown".to_owned(),
    };
    match field.label {
        Label::Map(key) => format!("map<{}, {name}>", key.name()),
        Label::Repeated => format!("repeated {name}"),
        _ => name,
    }
}
