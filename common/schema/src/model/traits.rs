//! What a type says about stored records beyond its members.

use std::{collections::BTreeMap, ops::RangeInclusive, sync::Arc};

use serde::{Deserialize, Serialize};

/// Of one message or enum. Format 1 of the encoded schema has none of this.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Traits {
    /// The type was read from format 1, so it may have traits and extensions that are not here.
    pub is_partial: bool,
    pub reserved: Ranges,
    pub extension_ranges: Ranges,
    /// Which fields are extensions, and the package or message that declares each.
    pub extensions: BTreeMap<i32, Arc<str>>,
    pub is_message_set: bool,
    /// The first value of a proto2 enum, which an unset field reads as. In proto3 that is always 0.
    pub proto2_default: Option<EnumValue>,
    /// Values that earlier versions had, and that stored records may still hold. Sorted.
    pub removed_values: Vec<EnumValue>,
    /// Removed fields or values of which only the number is remembered.
    pub removed_numbers: Ranges,
}

impl Traits {
    pub const NONE: Self = Self {
        is_partial: false,
        reserved: Ranges(Vec::new()),
        extension_ranges: Ranges(Vec::new()),
        extensions: BTreeMap::new(),
        is_message_set: false,
        proto2_default: None,
        removed_values: Vec::new(),
        removed_numbers: Ranges(Vec::new()),
    };
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EnumValue {
    pub number: i32,
    pub name: String,
}

/// The values of that number in a sorted list.
pub fn aliases(values: &[EnumValue], number: i32) -> &[EnumValue] {
    let from = &values[values.partition_point(|value| value.number < number)..];
    &from[..from.partition_point(|value| value.number == number)]
}

/// A set of numbers, as sorted ranges that do not touch.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "Vec<RangeInclusive<i32>>")]
pub struct Ranges(Vec<RangeInclusive<i32>>);

impl Ranges {
    pub fn contains(&self, number: i32) -> bool {
        self.0[..self.0.partition_point(|range| *range.start() <= number)]
            .last()
            .is_some_and(|r| r.contains(&number))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = RangeInclusive<i32>> {
        self.0.iter().cloned()
    }

    pub fn with(&self, numbers: impl Iterator<Item = i32>) -> Self {
        self.iter().chain(numbers.map(|number| number..=number)).collect()
    }

    pub fn without(&self, numbers: impl Iterator<Item = i32>) -> Self {
        let mut holes: Vec<_> = numbers.filter(|&number| self.contains(number)).collect();
        holes.sort_unstable();
        let (mut holes, mut left) = (holes.into_iter().peekable(), Vec::new());
        for range in &self.0 {
            let mut start = Some(*range.start());
            while let Some(hole) = holes.next_if(|hole| range.contains(hole)) {
                left.extend(start.filter(|&start| start < hole).map(|start| start..=hole - 1));
                start = hole.checked_add(1);
            }
            left.extend(start.map(|start| start..=*range.end()));
        }
        left.into()
    }
}

impl From<Vec<RangeInclusive<i32>>> for Ranges {
    fn from(mut ranges: Vec<RangeInclusive<i32>>) -> Self {
        ranges.retain(|range| !range.is_empty());
        ranges.sort_by_key(|range| *range.start());
        ranges.dedup_by(|next, last| {
            let touches = *next.start() <= last.end().saturating_add(1);
            if touches {
                *last = *last.start()..=*last.end().max(next.end());
            }
            touches
        });
        Self(ranges)
    }
}

impl FromIterator<RangeInclusive<i32>> for Ranges {
    fn from_iter<I: IntoIterator<Item = RangeInclusive<i32>>>(ranges: I) -> Self {
        Vec::from_iter(ranges).into()
    }
}
