//! Which old type becomes which new one: those that the same table reaches by the same numbers.

use std::{collections::HashMap, mem::discriminant};

use super::{
    schema::Schema,
    types::{Field, Type, TypeId},
};

/// Members that may be compared beyond one visit of each. Only swapping many types for many others
/// needs more, and there the number of pairs can be the product of the two schemas.
const SPARE_WORK: usize = 250_000;

pub(crate) struct Pairing<'a> {
    pub old: &'a Schema,
    pub new: &'a Schema,
    /// Each table that both schemas have, and the index of its pair.
    pub roots: Vec<(&'a str, usize)>,
    pub pairs: Vec<Pair<'a>>,
    pub is_complete: bool,
}

pub(crate) struct Pair<'a> {
    pub old: TypeId,
    pub new: TypeId,
    pub links: Vec<Link<'a>>,
}

/// A number that holds a message or an enum in both versions.
pub(crate) struct Link<'a> {
    pub old: &'a Field,
    pub new: &'a Field,
    /// The old field was removed earlier, and the new one takes its number.
    pub is_revived: bool,
    /// The index of the pair of their types.
    pub pair: usize,
}

impl<'a> Pairing<'a> {
    pub fn new(old: &'a Schema, new: &'a Schema) -> Self {
        let mut pairing = Self { old, new, roots: Vec::new(), pairs: Vec::new(), is_complete: true };
        let mut known = HashMap::new();
        let mut pair_of = |old: TypeId, new: TypeId, pairs: &mut Vec<Pair<'a>>| {
            *known.entry((old, new)).or_insert_with(|| {
                pairs.push(Pair { old, new, links: Vec::new() });
                pairs.len() - 1
            })
        };
        for (was, is) in old.tables().iter().filter_map(|was| Some((was, new.table(was.name())?))) {
            pairing.roots.push((was.name(), pair_of(was.record, is.record, &mut pairing.pairs)));
        }

        let cost = |ty: &Type| ty.member_count() + 1;
        let mut budget = SPARE_WORK + 2 * old.types.iter().chain(&new.types).map(cost).sum::<usize>();
        let mut next = 0;
        while let Some(pair) = pairing.pairs.get(next) {
            let (was, is) = (old.ty(pair.old), new.ty(pair.new));
            let Some(left) = budget.checked_sub(cost(was) + cost(is)) else {
                pairing.is_complete = false;
                pairing.pairs.truncate(next);
                break;
            };
            budget = left;
            if let (Some(was), Some(is)) = (was.message(), is.message()) {
                for new in &is.fields {
                    let present = was.field(new.number);
                    if let Some(old) = present.or_else(|| was.removed_field(new.number))
                        && let (Some(from), Some(to)) = (old.ty.target(), new.ty.target())
                        && discriminant(&old.ty) == discriminant(&new.ty)
                    {
                        let pair = pair_of(from, to, &mut pairing.pairs);
                        pairing.pairs[next].links.push(Link {
                            old,
                            new,
                            is_revived: present.is_none(),
                            pair,
                        });
                    }
                }
            }
            next += 1;
        }
        pairing
    }

    /// Each old type, with the new one that takes its place.
    pub fn types(&self) -> impl Iterator<Item = (TypeId, TypeId)> {
        self.pairs.iter().map(|pair| (pair.old, pair.new))
    }
}
