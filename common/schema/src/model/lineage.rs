//! Schemas made from other schemas: what is live now, and what earlier versions leave behind.

use std::collections::{BTreeMap, HashMap};

use super::{
    graph::Copier,
    pairing::Pairing,
    schema::{Schema, Table},
    types::{Field, FieldType, Label, Shape, TypeId},
};

/// Bytes that removed fields may add to a schema before only their numbers are kept.
const MEMORY_BYTES: usize = 32 * 1024;
/// The most numbers kept then.
const MEMORY_NUMBERS: usize = 8192;

/// Removed fields by the type that lost them and their number. Their types are the older schema's.
type Removed = BTreeMap<(usize, i32), Field>;

impl Schema {
    /// The named table out of each schema, with the types that it reaches. A name that its schema
    /// lacks is skipped, and of two tables with one name the first is kept.
    pub fn gather<'a>(tables: impl IntoIterator<Item = (&'a Self, &'a str)>) -> Self {
        let mut copiers = HashMap::new();
        let mut types = Vec::new();
        let tables = tables.into_iter().filter_map(|(schema, name)| {
            let table = schema.table(name)?;
            let copier =
                copiers.entry(std::ptr::from_ref(schema)).or_insert_with(|| Copier::new(schema.types.len()));
            let record = copier.copy(table.record, |id| schema.ty(id).clone(), &mut types);
            Some(Table { record, ..table.clone() })
        });
        let tables = tables.collect();
        if copiers.len() > 1 { Self::merged(tables, types) } else { Self::new(tables, types) }
    }

    /// This schema, remembering the fields that `previous` had or remembered and it lacks. Stored
    /// records may still hold them, so [`compare`](crate::compare) refuses their numbers for
    /// another type.
    #[must_use]
    pub fn succeeding(&self, previous: &Self) -> Self {
        let removed = self.removed_since(previous);
        if removed.is_empty() {
            return self.clone();
        }
        let in_full = self.remembering(removed.clone(), previous);
        if in_full.packed_size() <= self.packed_size() + MEMORY_BYTES {
            return in_full;
        }
        let numbers = removed.into_keys().take(MEMORY_NUMBERS).map(|key| (key, number_only(key.1)));
        self.remembering(numbers.collect(), previous)
    }

    fn removed_since(&self, previous: &Self) -> Removed {
        let mut removed = Removed::new();
        for (old, new) in Pairing::new(previous, self).types() {
            let Some(message) = self.ty(new).message() else { continue };
            for field in previous.ty(old).all_fields().filter(|field| message.field(field.number).is_none()) {
                let known = removed.entry((new.index(), field.number)).or_insert_with(|| field.clone());
                // Two old types became this one and disagree, so no type is safe for the number.
                if (known.ty, known.label) != (field.ty, field.label) {
                    *known = number_only(field.number);
                }
            }
        }
        removed
    }

    fn remembering(&self, removed: Removed, previous: &Self) -> Self {
        let mut types = self.types.clone();
        let mut copier = Copier::new(previous.types.len());
        for ((owner, number), mut field) in removed {
            field.ty.retarget(|id| copier.copy(id, |id: TypeId| previous.ty(id).clone(), &mut types));
            if let Shape::Message(message) = &mut types[owner].shape
                && let Err(place) = message.removed.binary_search_by_key(&number, |field| field.number)
            {
                message.removed.insert(place, field);
            }
        }
        let tables = self.tables.clone();
        if types.len() > self.types.len() { Self::merged(tables, types) } else { Self::new(tables, types) }
    }
}

fn number_only(number: i32) -> Field {
    Field { number, name: String::new(), label: Label::Singular, ty: FieldType::Unknown, details: None }
}
