//! What files say about stored records beyond their [`Schema`], and so beyond what status keeps.

use std::{collections::HashMap, ops::RangeInclusive};

use super::{
    schema::Schema,
    types::{EnumValue, Type},
};

#[derive(Debug, Clone, Default)]
pub struct Unrecorded {
    /// The schema with extensions as fields of their messages, if there are any.
    pub extended: Option<Schema>,
    /// By a type's full name, and only where it has any.
    pub traits: HashMap<String, Traits>,
}

impl Unrecorded {
    pub fn is_empty(&self) -> bool {
        self.extended.is_none() && self.traits.is_empty()
    }

    pub fn of(&self, ty: &Type) -> &Traits {
        static NONE: Traits = Traits::NONE;
        self.traits.get(&ty.name).unwrap_or(&NONE)
    }
}

/// Of one message or enum.
#[derive(Debug, Clone, PartialEq)]
pub struct Traits {
    pub reserved: Ranges,
    pub extension_ranges: Ranges,
    pub is_message_set: bool,
    /// The first value of a proto2 enum, which an unset field reads as. In proto3 that is always 0.
    pub proto2_default: Option<EnumValue>,
}

impl Traits {
    pub const NONE: Self = Self {
        reserved: Ranges(Vec::new()),
        extension_ranges: Ranges(Vec::new()),
        is_message_set: false,
        proto2_default: None,
    };
}

/// Ranges of numbers, sorted for searching.
#[derive(Debug, Clone, PartialEq)]
pub struct Ranges(Vec<RangeInclusive<i32>>);

impl Ranges {
    pub fn contains(&self, number: i32) -> bool {
        self.0[..self.0.partition_point(|range| *range.start() <= number)]
            .last()
            .is_some_and(|r| r.contains(&number))
    }
}

impl FromIterator<RangeInclusive<i32>> for Ranges {
    fn from_iter<I: IntoIterator<Item = RangeInclusive<i32>>>(ranges: I) -> Self {
        let mut ranges = Vec::from_iter(ranges);
        ranges.sort_by_key(|range| *range.start());
        Self(ranges)
    }
}
