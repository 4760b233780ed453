//! What earlier versions leave behind: removed fields and values, and reserved numbers.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    ops::RangeInclusive,
};

use super::{
    graph::Copier,
    pairing::{Follow, Pairing},
    schema::Schema,
    traits::{EnumValue, Ranges, aliases},
    types::{Field, FieldType, Shape, Type, TypeId},
};
use crate::hash;

/// Bytes that removed members may add to a schema before only their numbers are kept.
const MEMORY_BYTES: usize = 128 * 1024;

impl Schema {
    /// This schema, remembering the fields and enum values that `previous` had or remembered and it
    /// lacks. Stored records may still hold them, so [`compare`](crate::compare) guards their numbers.
    ///
    /// What this schema remembers of a number stands, so fold several in from the newest to the oldest.
    #[must_use]
    pub fn succeeding(&self, previous: &Self) -> Self {
        let pairing = Pairing::new(previous, self, Follow::Remembered);
        let fits = |next: &Self| {
            let size = next.packed_size();
            size <= MEMORY_BYTES || size <= next.without_memory().packed_size() + MEMORY_BYTES
        };
        let Some(in_full) = self.remembering(&pairing, true) else { return self.clone() };
        if fits(&in_full) {
            return in_full;
        }
        // What has only just gone is the likeliest to return.
        self.remembering(&pairing, false).filter(fits).unwrap_or_else(|| in_full.edited(keep_only_numbers))
    }

    /// This schema, in which each type has the reserved numbers and extension ranges of its
    /// counterpart in `other`, where that knows them.
    #[must_use]
    pub fn with_reserved_of(&self, other: &Self) -> Self {
        let sets_none_aside = |ty: &Type| set_aside(ty).iter().all(|ranges| ranges.is_empty());
        if self.types.iter().chain(&other.types).all(sets_none_aside) {
            return self.clone();
        }
        let mut theirs: BTreeMap<usize, Vec<&Type>> = BTreeMap::new();
        for (from, to) in Pairing::new(other, self, Follow::Present).types() {
            if !other.ty(from).traits().is_partial {
                theirs.entry(to.index()).or_default().push(other.ty(from));
            }
        }
        let mut next = self.clone();
        for (index, sources) in theirs {
            let union = [0, 1].map(|kind| sources.iter().flat_map(|ty| set_aside(ty)[kind].iter()).collect());
            next.types[index].edit_traits(|traits| [traits.reserved, traits.extension_ranges] = union);
        }
        next
    }

    /// A short hash of the removed fields and values and of the numbers that are set aside, by the
    /// names of their types, and of nothing else.
    pub fn memory_digest(&self) -> String {
        let mut facts = BTreeSet::new();
        for ty in &self.types {
            let (owner, traits) = (&ty.name, ty.traits());
            for field in ty.message().into_iter().flat_map(|message| &message.removed) {
                facts.insert(format!("{owner} {}", self.declaration(field, "", None)));
            }
            facts.extend(traits.removed_values.iter().map(|v| format!("{owner} {} = {}", v.name, v.number)));
            facts.extend(traits.removed_numbers.iter().map(|range| format!("{owner} removed {range:?}")));
        }
        // Not those of a removed field's type: they would hide that the present version frees a number.
        let mut is_seen = vec![false; self.types.len()];
        let mut pending: Vec<_> = self.tables.iter().map(|table| table.record).collect();
        while let Some(id) = pending.pop() {
            if !mem::replace(&mut is_seen[id.index()], true) {
                let ty = self.ty(id);
                pending.extend(ty.fields().iter().filter_map(|field| field.ty.target()));
                for (kind, ranges) in ["reserved", "extensions"].into_iter().zip(set_aside(ty)) {
                    facts.extend(ranges.iter().map(|range| format!("{} {kind} {range:?}", ty.name)));
                }
            }
        }
        hash::short(facts)
    }

    pub(crate) fn without_memory(&self) -> Self {
        self.edited(Type::forget)
    }

    fn edited(&self, edit: fn(&mut Type)) -> Self {
        let mut types = self.types.clone();
        types.iter_mut().for_each(edit);
        Self::merged(self.tables.clone(), types)
    }

    /// `None` if there is nothing more to remember.
    fn remembering(&self, pairing: &Pairing<'_>, older_in_full: bool) -> Option<Self> {
        let mut all: BTreeMap<usize, Lost<'_>> = BTreeMap::new();
        for (old, new) in pairing.types() {
            all.entry(new.index()).or_default().add(pairing.old.ty(old), self.ty(new), older_in_full);
        }
        all.retain(|_, lost| !(lost.fields.is_empty() && lost.values.is_empty() && lost.numbers.is_empty()));
        if all.is_empty() {
            return None;
        }
        let mut types = self.types.clone();
        let mut copier = Copier::new(pairing.old.types.len());
        for (owner, Lost { fields, values, numbers }) in all {
            let numbers = Ranges::from(numbers);
            let fields = fields.into_values().filter(|field| !numbers.contains(field.number));
            let mut fields: Vec<_> = fields.cloned().collect();
            for field in &mut fields {
                field.ty.retarget(|id| copier.copy(id, |id: TypeId| pairing.old.ty(id).clone(), &mut types));
            }
            if let Shape::Message(message) = &mut types[owner].shape {
                message.removed.extend(fields);
                message.removed.sort_by_key(|field| field.number);
            }
            types[owner].edit_traits(|traits| {
                let values = values.into_values().flatten().filter(|value| !numbers.contains(value.number));
                traits.removed_values.extend(values.cloned());
                traits.removed_values.sort();
                traits.removed_numbers = traits.removed_numbers.iter().chain(numbers.iter()).collect();
            });
        }
        let tables = self.tables.clone();
        Some(if types.len() > self.types.len() {
            Self::merged(tables, types)
        } else {
            Self::new(tables, types)
        })
    }
}

/// What the older versions of one type had, and it neither has nor remembers.
#[derive(Default)]
struct Lost<'a> {
    fields: BTreeMap<i32, &'a Field>,
    values: BTreeMap<i32, BTreeSet<&'a EnumValue>>,
    /// Where no more is kept, or two versions disagree so that nothing is safe for the number.
    numbers: Vec<RangeInclusive<i32>>,
}

impl<'a> Lost<'a> {
    fn add(&mut self, was: &'a Type, is: &Type, older_in_full: bool) {
        let (old, new) = (was.traits(), is.traits());
        if !old.removed_numbers.is_empty() && old.removed_numbers != new.removed_numbers {
            let taken = is.all_fields().map(|field| field.number);
            let taken = taken.chain(is.values().iter().chain(&new.removed_values).map(|value| value.number));
            self.numbers.extend(old.removed_numbers.without(taken).iter());
        }
        for field @ &Field { number, .. } in was.all_fields() {
            if is.any_field(number).is_some()
                || new.removed_numbers.contains(number)
                || is.overlooks(was, number)
            {
                continue;
            }
            let form = |field: &'a Field| -> (FieldType, _, _) { (field.ty, field.label, &field.name) };
            let is_in_full = older_in_full || was.field(number).is_some();
            if !is_in_full || form(self.fields.entry(number).or_insert(field)) != form(field) {
                self.numbers.push(number..=number);
            }
        }
        if was.values() == is.values() && old.removed_values.is_empty() {
            return;
        }
        let numbers: BTreeSet<_> = was.values().iter().chain(&old.removed_values).map(|v| v.number).collect();
        for number in numbers.into_iter().filter(|&number| !new.removed_numbers.contains(number)) {
            let (had, has) = (names(was, number), names(is, number));
            // A number that has taken another name no longer stands for the old one.
            if had.is_subset(&has) || (!has.is_empty() && had.is_disjoint(&has)) {
                continue;
            }
            let known = self.values.entry(number).or_default();
            let is_in_full = older_in_full || !aliases(was.values(), number).is_empty();
            if has.is_empty() && !(is_in_full && (known.is_empty() || !known.is_disjoint(&had))) {
                self.numbers.push(number..=number);
            }
            known.extend(had.into_iter().filter(|value| !has.contains(value)));
        }
    }
}

/// The values of that number, present and removed.
fn names(ty: &Type, number: i32) -> BTreeSet<&EnumValue> {
    aliases(ty.values(), number).iter().chain(aliases(&ty.traits().removed_values, number)).collect()
}

fn set_aside(ty: &Type) -> [&Ranges; 2] {
    [&ty.traits().reserved, &ty.traits().extension_ranges]
}

fn keep_only_numbers(ty: &mut Type) {
    let all = ty.all_fields().map(|field| field.number);
    let all =
        ty.traits().removed_numbers.with(all.chain(ty.traits().removed_values.iter().map(|v| v.number)));
    let numbers = all.without(ty.numbers());
    ty.forget();
    ty.edit_traits(|traits| traits.removed_numbers = numbers);
}
