//! Keeps the graph of types in one form, so that equal schemas are equal values.

use std::{collections::HashMap, hash::Hash, mem, ptr};

use super::{
    schema::{Schema, Table},
    types::{Type, TypeId},
};

/// Rounds of telling look-alike types apart. Each follows one more level of nesting.
const MERGE_ROUNDS: usize = 32;

impl Schema {
    /// The named table out of each schema, with the types that it reaches. A name that its schema
    /// lacks is skipped, and of two tables with one name the first is kept.
    pub fn gather<'a>(tables: impl IntoIterator<Item = (&'a Self, &'a str)>) -> Self {
        let mut picked: Vec<_> =
            tables.into_iter().filter_map(|(schema, name)| Some((schema, schema.table(name)?))).collect();
        picked.sort_by_key(|&(_, table)| table.name());
        picked.dedup_by_key(|&mut (_, table)| table.name());
        if let Some(&(first, _)) = picked.first()
            && picked.len() == first.tables.len()
            && picked.iter().all(|&(schema, _)| ptr::eq(schema, first))
        {
            return first.clone();
        }
        let mut copiers = HashMap::new();
        let mut types = Vec::new();
        let tables = picked.into_iter().map(|(schema, table)| {
            let copier =
                copiers.entry(ptr::from_ref(schema)).or_insert_with(|| Copier::new(schema.types.len()));
            let record = copier.copy(table.record, |id| schema.ty(id).clone(), &mut types);
            Table { record, ..table.clone() }
        });
        let tables = tables.collect();
        if copiers.len() > 1 { Self::merged(tables, types) } else { Self::new(tables, types) }
    }

    /// Sorts the tables, and keeps the types that they reach in the order of reaching them.
    pub(crate) fn new(mut tables: Vec<Table>, mut types: Vec<Type>) -> Self {
        tables.sort_by(|a, b| a.name.cmp(&b.name));
        tables.dedup_by(|a, b| a.name == b.name);
        let mut reached = Vec::new();
        let mut copier = Copier::new(types.len());
        let mut take = |id: TypeId| mem::take(&mut types[id.index()]);
        for table in &mut tables {
            table.record = copier.copy(table.record, &mut take, &mut reached);
        }
        Self { tables, types: reached }
    }

    /// As [`new`](Self::new), but types that are alike at every depth become one.
    pub(super) fn merged(mut tables: Vec<Table>, mut types: Vec<Type>) -> Self {
        // Merging only saves space, so it is given up where it would take too long.
        if let Some(first_alike) = first_alike(&types) {
            let merge = |id: TypeId| first_alike[id.index()];
            tables.iter_mut().for_each(|table| table.record = merge(table.record));
            types.iter_mut().for_each(|ty| ty.retarget(merge));
        }
        Self::new(tables, types)
    }
}

/// Copies types from one list into another, each at most once.
pub(super) struct Copier {
    copies: Vec<Option<TypeId>>,
}

impl Copier {
    pub fn new(source_len: usize) -> Self {
        Self { copies: vec![None; source_len] }
    }

    /// Copies `root` and all that it reaches, and returns its new id.
    pub fn copy(
        &mut self,
        root: TypeId,
        mut read: impl FnMut(TypeId) -> Type,
        into: &mut Vec<Type>,
    ) -> TypeId {
        let mut copy_of = |id: TypeId, into: &mut Vec<Type>| {
            *self.copies[id.index()].get_or_insert_with(|| {
                into.push(read(id));
                TypeId::new(into.len() - 1)
            })
        };
        let mut next = into.len();
        let root = copy_of(root, into);
        while next < into.len() {
            let mut ty = mem::take(&mut into[next]);
            ty.retarget(|id| copy_of(id, into));
            into[next] = ty;
            next += 1;
        }
        root
    }
}

/// For each type, the first that cannot be told from it, by partition refinement.
fn first_alike(types: &[Type]) -> Option<Vec<TypeId>> {
    let mut classes = classify(types.iter().map(|ty| {
        let mut outline = ty.clone();
        outline.retarget(|_| TypeId::new(0));
        outline
    }));
    for _ in 0..MERGE_ROUNDS {
        let refined =
            classify(types.iter().zip(&classes).map(|(ty, &class)| {
                (class, ty.references().map(|id| classes[id.index()]).collect::<Vec<_>>())
            }));
        if refined == classes {
            return Some(classes);
        }
        classes = refined;
    }
    None
}

/// For each key, the position of its first occurrence.
fn classify<K: Hash + Eq>(keys: impl Iterator<Item = K>) -> Vec<TypeId> {
    let mut first = HashMap::new();
    keys.enumerate().map(|(index, key)| *first.entry(key).or_insert(TypeId::new(index))).collect()
}
