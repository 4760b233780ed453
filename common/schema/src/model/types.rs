//! Messages, enums and fields.

use std::{ops::RangeInclusive, sync::Arc};

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr};

use super::traits::{EnumValue, Traits};

/// An index into a list of types.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TypeId(u32);

impl TypeId {
    pub fn new(index: usize) -> Self {
        Self(index as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Type {
    /// With its package.
    pub name: String,
    pub shape: Shape,
    /// `None` when it has none, as most types. They are encoded apart, after all the types.
    #[serde(skip)]
    pub traits: Option<Box<Traits>>,
}

impl Type {
    pub fn short_name(&self) -> &str {
        self.name.rsplit('.').next().unwrap_or_default()
    }

    pub fn traits(&self) -> &Traits {
        static NONE: Traits = Traits::NONE;
        self.traits.as_deref().unwrap_or(&NONE)
    }

    pub fn edit_traits(&mut self, edit: impl FnOnce(&mut Traits)) {
        let mut traits = self.traits.take().map_or(Traits::NONE, |traits| *traits);
        edit(&mut traits);
        self.traits = (traits != Traits::NONE).then(|| Box::new(traits));
    }

    /// Drops what it remembers of removed members.
    pub fn forget(&mut self) {
        if let Shape::Message(message) = &mut self.shape {
            message.removed.clear();
        }
        self.edit_traits(|traits| (traits.removed_values, traits.removed_numbers) = Default::default());
    }

    /// `None` for an enum that was read from format 1.
    pub fn syntax(&self) -> Option<Syntax> {
        let of_enum = if self.traits().proto2_default.is_some() { Syntax::Proto2 } else { Syntax::Proto3 };
        self.message().map(|message| message.syntax).or((!self.traits().is_partial).then_some(of_enum))
    }

    pub fn is_extension(&self, number: i32) -> bool {
        self.traits().extensions.contains_key(&number)
    }

    /// Whether `other` has an extension there that this type may have too, without knowing.
    pub fn overlooks(&self, other: &Self, number: i32) -> bool {
        self.traits().is_partial && other.is_extension(number) && self.field(number).is_none()
    }

    /// With its extensions.
    pub fn fields(&self) -> &[Field] {
        self.message().map_or(&[], |message| &message.fields)
    }

    pub fn values(&self) -> &[EnumValue] {
        if let Shape::Enum(values) = &self.shape { values } else { &[] }
    }

    /// Of its present fields or values.
    pub fn numbers(&self) -> impl Iterator<Item = i32> {
        self.fields().iter().map(|field| field.number).chain(self.values().iter().map(|value| value.number))
    }

    pub fn field(&self, number: i32) -> Option<&Field> {
        numbered(self.fields(), number)
    }

    /// Present or removed.
    pub fn any_field(&self, number: i32) -> Option<&Field> {
        self.field(number).or_else(|| self.message()?.removed_field(number))
    }

    /// Its fields, present and removed.
    pub fn all_fields(&self) -> impl Iterator<Item = &Field> {
        self.message().into_iter().flat_map(|message| message.fields.iter().chain(&message.removed))
    }

    pub fn references(&self) -> impl Iterator<Item = TypeId> {
        self.all_fields().filter_map(|field| field.ty.target())
    }

    pub fn retarget(&mut self, mut to: impl FnMut(TypeId) -> TypeId) {
        if let Shape::Message(message) = &mut self.shape {
            if message.fields.iter().any(|field| field.ty.target().is_some()) {
                Arc::make_mut(&mut message.fields).iter_mut().for_each(|field| field.ty.retarget(&mut to));
            }
            message.removed.iter_mut().for_each(|field| field.ty.retarget(&mut to));
        }
    }

    pub fn message(&self) -> Option<&Message> {
        match &self.shape {
            Shape::Message(message) => Some(message),
            Shape::Enum(_) => None,
        }
    }

    pub fn member_count(&self) -> usize {
        match &self.shape {
            Shape::Message(message) => message.fields.len() + message.removed.len(),
            Shape::Enum(values) => values.len(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Shape {
    Message(Message),
    /// Sorted.
    Enum(Vec<EnumValue>),
}

impl Default for Shape {
    fn default() -> Self {
        Self::Message(Message::default())
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Message {
    pub syntax: Syntax,
    /// Sorted by number. Shared, since a reconcile copies its schemas many times and edits few of their types.
    pub fields: Arc<Vec<Field>>,
    /// Fields that earlier versions had, and that stored records may still hold. Sorted by number.
    pub removed: Vec<Field>,
}

impl Message {
    pub fn field(&self, number: i32) -> Option<&Field> {
        numbered(&self.fields, number)
    }

    pub fn removed_field(&self, number: i32) -> Option<&Field> {
        numbered(&self.removed, number)
    }
}

fn numbered(fields: &[Field], number: i32) -> Option<&Field> {
    fields.binary_search_by_key(&number, |field| field.number).ok().map(|index| &fields[index])
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, Display)]
#[strum(serialize_all = "lowercase")]
pub enum Syntax {
    #[default]
    Proto2,
    Proto3,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Field {
    pub number: i32,
    pub name: String,
    pub label: Label,
    pub ty: FieldType,
    /// `None` when all are unset, as for most fields.
    pub details: Option<Box<Details>>,
}

impl Field {
    pub fn details(&self) -> &Details {
        self.details.as_deref().unwrap_or(&Details::NONE)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Details {
    /// Shared, since one long name may cover every field of a file.
    pub oneof: Option<Arc<str>>,
    /// In one spelling for each value.
    pub default: Option<String>,
    /// Only where it differs from the default of the field's syntax.
    pub packed: Option<bool>,
    pub size: Option<u32>,
    pub encrypted: bool,
}

impl Details {
    pub const NONE: Self = Self { oneof: None, default: None, packed: None, size: None, encrypted: false };

    pub fn boxed(self) -> Option<Box<Self>> {
        (self != Self::NONE).then(|| Box::new(self))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Label {
    /// No label: a plain proto3 field, or a member of a oneof.
    Singular,
    Optional,
    Required,
    Repeated,
    /// With the type of its keys; the field's type is that of its values.
    Map(Scalar),
}

impl Label {
    pub fn holds_many(self) -> bool {
        matches!(self, Self::Repeated | Self::Map(_))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum FieldType {
    Message(TypeId),
    Group(TypeId),
    Enum(TypeId),
    /// A name that did not resolve, or in format 1 a removed field of which only the number is known.
    Unknown,
    Scalar(Scalar),
}

impl FieldType {
    pub fn target(self) -> Option<TypeId> {
        match self {
            Self::Message(id) | Self::Group(id) | Self::Enum(id) => Some(id),
            Self::Unknown | Self::Scalar(_) => None,
        }
    }

    pub fn is_message(self) -> bool {
        matches!(self, Self::Message(_) | Self::Group(_))
    }

    pub fn retarget(&mut self, to: impl FnOnce(TypeId) -> TypeId) {
        if let Self::Message(id) | Self::Group(id) | Self::Enum(id) = self {
            *id = to(*id);
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Scalar {
    Int32,
    Int64,
    String,
    Uint32,
    Uint64,
    Bool,
    Bytes,
    Float,
    Double,
    Sint32,
    Sint64,
    Fixed32,
    Fixed64,
    Sfixed32,
    Sfixed64,
}

impl Scalar {
    pub fn named(name: &str) -> Option<Self> {
        name.parse().ok()
    }

    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn is_text(self) -> bool {
        matches!(self, Self::String | Self::Bytes)
    }

    pub fn can_key_a_map(self) -> bool {
        !matches!(self, Self::Float | Self::Double | Self::Bytes)
    }

    /// The values of an integer type.
    pub fn range(self) -> Option<RangeInclusive<i128>> {
        match self {
            Self::Int32 | Self::Sint32 | Self::Sfixed32 => Some(i32::MIN.into()..=i32::MAX.into()),
            Self::Int64 | Self::Sint64 | Self::Sfixed64 => Some(i64::MIN.into()..=i64::MAX.into()),
            Self::Uint32 | Self::Fixed32 => Some(0..=u32::MAX.into()),
            Self::Uint64 | Self::Fixed64 => Some(0..=u64::MAX.into()),
            Self::String | Self::Bytes | Self::Bool | Self::Float | Self::Double => None,
        }
    }
}
