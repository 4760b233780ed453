//! The third step: which old schema each new one replaces. It goes by what things are called, and never by likeness.

use std::{
    collections::HashMap,
    hash::Hash,
    path::{Path, PathBuf},
};

use crate::{compile::Checked, input::Origin, object_name};

/// Indexes are into the old version.
#[derive(Clone, PartialEq)]
pub enum Before {
    Nothing,
    /// The same folder, resource or ConfigMap.
    Same(usize),
    /// Something else with the same files.
    Files(usize),
    /// It could be any of these, and they differ.
    Unclear(Vec<usize>),
}

impl Before {
    pub fn index(&self) -> Option<usize> {
        if let Self::Same(old) | Self::Files(old) = self { Some(*old) } else { None }
    }
}

struct Pairs<'a> {
    old: &'a [Checked],
    new: &'a [Checked],
    befores: Vec<Before>,
    is_taken: Vec<bool>,
}

/// One for each new schema. `roots` are the paths of both versions, if those differ.
pub fn pair<'a>(old: &'a [Checked], new: &'a [Checked], roots: &[PathBuf]) -> Vec<Before> {
    let mut pairs =
        Pairs { old, new, befores: vec![Before::Nothing; new.len()], is_taken: vec![false; old.len()] };
    let any = |_: &Checked, _: &Checked| true;
    let manifest = |it: &'a Checked| {
        roots.iter().find_map(|root| it.input.path().strip_prefix(root).ok()).unwrap_or(it.input.path())
    };
    let full_name = |it: &'a Checked| Some((name(it)?, it.input.namespace()));

    // Environments use the same names.
    pairs.by(Before::Same, |it| full_name(it).map(|name| (name, it.input.group(), manifest(it))), any);
    pairs.by(Before::Same, |it| full_name(it).map(|name| (name, it.input.group())), any);
    pairs.by(Before::Same, full_name, any);
    pairs.by(Before::Same, name, may_share_namespace);
    pairs.by(Before::Same, |it| (roots.is_empty() && it.input.declared().is_none()).then(|| folder(it)), any);

    // A folder may stand for a ConfigMap in one version and be on its own in the next.
    let source =
        |it: &'a Checked| it.input.stand_in().or(it.input.declared().is_none().then(|| it.input.path()));
    pairs.by(Before::Files, source, |old, new| {
        old.input.stand_in().is_some() && new.input.declared().is_none()
    });

    // A second object of one name may overwrite the first, unless each has a table group of its own.
    pairs.by(Before::Files, name, |old, new| {
        may_share_namespace(old, new) && old.input.group().and(new.input.group()).is_none()
    });
    // A resource has its own past. Files that no resource names belong to one that is not in sight.
    let has_files = |old: &Checked, new: &Checked| {
        old.sources().is_some() && old.input.resource().and(new.input.resource()).is_none()
    };
    let config_map = |it: &'a Checked| {
        if it.input.resource().is_some() { it.input.config_map() } else { Some(name(it)?.1) }
    };
    pairs.by(Before::Files, config_map, |old, new| has_files(old, new) && may_share_namespace(old, new));
    let taken = HashMap::<_, _>::from_iter(old.iter().map(std::ptr::from_ref).zip(pairs.is_taken.clone()));
    let is_free = |old: &Checked, new: &Checked| has_files(old, new) && !taken[&std::ptr::from_ref(old)];
    // With one on each side, the user has done the pairing.
    if !roots.is_empty()
        && [old, new].iter().all(|all| all.iter().filter(|it| it.sources().is_some()).count() == 1)
    {
        pairs.by(Before::Files, |it| it.sources().map(drop), is_free);
    }
    if old.iter().chain(new).any(|it| it.input.resource().is_none()) {
        pairs.by(Before::Files, Checked::table_names, is_free);
    }
    pairs.befores
}

impl<'a> Pairs<'a> {
    /// Links each new schema that has no old one yet to the one that fits and has a key in common with it.
    fn by<K: Hash + Eq, I: IntoIterator<Item = K>>(
        &mut self,
        link: fn(usize) -> Before,
        keys: impl Fn(&'a Checked) -> I,
        fits: impl Fn(&Checked, &Checked) -> bool,
    ) {
        let Self { old, new, .. } = *self;
        let open = Vec::from_iter((0..new.len()).filter(|&index| self.befores[index] == Before::Nothing));
        let is_once = link(0) == Before::Same(0);
        let mut by_key: HashMap<K, (Vec<usize>, usize)> = HashMap::new();
        for index in (0..old.len()).filter(|&index| !(open.is_empty() || is_once && self.is_taken[index])) {
            keys(&old[index]).into_iter().for_each(|key| by_key.entry(key).or_default().0.push(index));
        }
        for key in open.iter().flat_map(|&index| keys(&new[index])) {
            by_key.entry(key).and_modify(|(_, claims)| *claims += 1);
        }
        for index in open {
            let found = keys(&new[index]).into_iter().find_map(|key| {
                let (olds, claims) = by_key.get(&key)?;
                let is_fit = |it: &usize| !(is_once && self.is_taken[*it]) && fits(&old[*it], &new[index]);
                let fitting = Vec::from_iter(olds.iter().copied().filter(is_fit));
                Some((*fitting.first()?, fitting, is_once && olds.len() == *claims))
            });
            let Some((first, olds, are_as_many)) = found else { continue };
            let all =
                |same: fn(&Checked, &Checked) -> bool| olds.iter().all(|&it| same(&old[it], &old[first]));
            // Namesakes in one stream go in order.
            if all(|a, b| a.input.digest() == b.input.digest())
                || are_as_many && all(|a, b| a.input.path() == b.input.path())
            {
                (self.befores[index], self.is_taken[first]) = (link(first), true);
            } else {
                self.befores[index] = Before::Unclear(olds);
            }
        }
    }
}

/// Whether it is a resource, and its name without the hash of a generated ConfigMap.
fn name(checked: &Checked) -> Option<(bool, &str)> {
    let (name, is_resource) = (&checked.input.declared()?.name().name, checked.input.resource().is_some());
    Some((is_resource, if is_resource { name } else { object_name::without_hash(name) }))
}

/// Without `-n`, an object that names no namespace may well be in that of the other.
fn may_share_namespace(a: &Checked, b: &Checked) -> bool {
    a.input.namespace().zip(b.input.namespace()).is_none_or(|(a, b)| a == b)
}

/// All loose files are one schema.
fn folder(checked: &Checked) -> Option<&Path> {
    (!matches!(checked.input.origin, Origin::Files(_))).then(|| checked.input.path())
}
