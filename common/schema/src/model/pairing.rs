//! Which old type becomes which new one: those that the same table reaches by the same numbers.

use std::{cell::LazyCell, collections::HashMap, mem::discriminant};

use super::{
    schema::Schema,
    types::{Field, TypeId},
};

/// Members that may be compared beyond one visit of each. Only swapping many types for many others
/// needs more, and there the number of pairs can be the product of the two schemas.
const SPARE_WORK: usize = 250_000;

/// The fields through which types are paired.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Follow {
    /// Those that both versions have.
    Present,
    /// Also a new field that takes the number of a removed one.
    Revived,
    /// Also those that the new version remembers as removed.
    Remembered,
}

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
#[derive(Clone, Copy)]
pub(crate) struct Link<'a> {
    pub old: &'a Field,
    pub new: &'a Field,
    /// The old field was removed earlier, and the new one takes its number.
    pub is_revived: bool,
    /// The index of the pair of their types.
    pub pair: usize,
}

impl<'a> Pairing<'a> {
    pub fn new(old: &'a Schema, new: &'a Schema, follow: Follow) -> Self {
        let both = || old.tables().iter().filter_map(|was| Some((was, new.table(was.name())?)));
        let (pairing, roots) = Self::from(old, new, both().map(|(was, is)| (was.record, is.record)), follow);
        Self { roots: both().map(|(was, _)| was.name()).zip(roots).collect(), ..pairing }
    }

    /// Starts from types of one kind, and not from tables. The first pair is that of the first root.
    pub fn of_types(
        old: &'a Schema,
        new: &'a Schema,
        roots: impl IntoIterator<Item = (TypeId, TypeId)>,
        follow: Follow,
    ) -> Self {
        Self::from(old, new, roots.into_iter(), follow).0
    }

    fn from(
        old: &'a Schema,
        new: &'a Schema,
        roots: impl Iterator<Item = (TypeId, TypeId)>,
        follow: Follow,
    ) -> (Self, Vec<usize>) {
        let mut pairing = Self { old, new, roots: Vec::new(), pairs: Vec::new(), is_complete: true };
        let mut known = HashMap::new();
        let mut pair_of = |old: TypeId, new: TypeId, pairs: &mut Vec<Pair<'a>>| {
            *known.entry((old, new)).or_insert_with(|| {
                pairs.push(Pair { old, new, links: Vec::new() });
                pairs.len() - 1
            })
        };
        let roots = roots.map(|(was, is)| pair_of(was, is, &mut pairing.pairs)).collect();

        // Lazy, so that pairing a few types does not cost a visit of all.
        let budget = LazyCell::new(|| SPARE_WORK + 2 * (old.member_count() + new.member_count()));
        let (mut next, mut work) = (0, 0);
        while let Some(pair) = pairing.pairs.get(next) {
            let (was, is) = (old.ty(pair.old), new.ty(pair.new));
            work += was.member_count() + is.member_count() + 2;
            if work > SPARE_WORK && work > *budget {
                pairing.is_complete = false;
                pairing.pairs.truncate(next);
                break;
            }
            let count = if follow == Follow::Remembered { usize::MAX } else { is.fields().len() };
            for new in is.all_fields().take(count) {
                if let Some(to) = new.ty.target()
                    && let Some(old) = was.any_field(new.number)
                    && let Some(from) = old.ty.target()
                    && discriminant(&old.ty) == discriminant(&new.ty)
                    && let is_revived = was.field(new.number).is_none()
                    && !(is_revived && (follow == Follow::Present || was.overlooks(is, new.number)))
                {
                    let pair = pair_of(from, to, &mut pairing.pairs);
                    pairing.pairs[next].links.push(Link { old, new, is_revived, pair });
                }
            }
            next += 1;
        }
        (pairing, roots)
    }

    /// Each old type, with the new one that takes its place.
    pub fn types(&self) -> impl Iterator<Item = (TypeId, TypeId)> {
        self.pairs.iter().map(|pair| (pair.old, pair.new))
    }
}
