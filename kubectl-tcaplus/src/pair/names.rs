//! Pairs by path, and by the names of objects.

use std::{collections::HashMap, ffi::OsStr, hash::Hash};

use kubectl_tcaplus::manifest::{Name, Owner};

use super::pairs::{Pairs, are_alike, folder, have_targets};
use crate::{compile::Checked, input::Scope, object_name};

/// The old and the new schemas that have one key.
type Group = (Vec<usize>, Vec<usize>);

/// In a revision, each folder is its own old version, and so are the loose files.
pub fn by_path<'a>(pairs: &mut Pairs<'a>) {
    let is_named =
        |checked: &Checked| checked.input.declared().is_none() && checked.input.scope == Scope::Named;
    for (olds, news) in groups(pairs, |checked: &'a Checked| is_named(checked).then(|| folder(checked))) {
        news.into_iter().for_each(|new| pairs.same(olds[0], new));
    }
}

/// Environments use the same names, so of several namesakes the one whose manifest has the most similar
/// path comes first.
pub fn by_object_name<'a>(pairs: &mut Pairs<'a>) {
    let owner = |checked: &'a Checked| Some(&checked.input.declared()?.owner);
    let path = |checked: &'a Checked| checked.input.path().iter().rev().filter(|part| *part != ".");
    let deepest = pairs.unpaired().map(|(_, new)| path(new).count()).max().unwrap_or(0);
    for depth in (0..=deepest + 1).rev() {
        let tail = |checked| path(checked).take(depth).collect::<Vec<&OsStr>>();
        for group in groups(pairs, |checked| Some((owner(checked)?, tail(checked)))) {
            settle(pairs, group, Pairs::same);
        }
    }
    for group in groups(pairs, |checked| owner(checked).map(lasting_name)) {
        settle(pairs, group, Pairs::same);
    }

    // Without `-n`, an object that names no namespace may well be the one that does.
    for (olds, news) in
        groups(pairs, |checked| owner(checked).map(lasting_name).map(|(kind, _, name)| (kind, name)))
    {
        let names_none = |checked| owner(checked).is_some_and(|owner| lasting_name(owner).1.is_none());
        let (open, named): (Vec<_>, Vec<_>) = olds.iter().partition(|&&old| names_none(&pairs.old[old]));
        for new in news {
            let olds = if names_none(pairs.pairs[new].new) { named.clone() } else { open.clone() };
            if !olds.is_empty() {
                settle(pairs, (olds, vec![new]), Pairs::same);
            }
        }
    }
}

/// `adoptFrom` takes over all tables of the resource that it names, so a prune of that one recycles nothing.
pub fn by_adoption(pairs: &mut Pairs<'_>) {
    let mut by_name: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, old) in pairs.old.iter().enumerate() {
        if let (Some(resource), Some(target)) = (old.input.resource(), old.input.target()) {
            by_name.entry((lasting_name(&resource.owner).2, &target.group)).or_default().push(index);
        }
    }
    for index in 0..pairs.pairs.len() {
        let new = &pairs.pairs[index].new.input;
        let named = new.target().and_then(|target| by_name.get(&(target.predecessor()?.1, &target.group)));
        for &old in named.into_iter().flatten() {
            if new.adopts_from(&pairs.old[old].input) {
                pairs.adopt(old, index);
            }
        }
    }
}

/// A second object of an old name may be meant for another cluster, or may overwrite the first.
pub fn by_taken_name(pairs: &mut Pairs<'_>) {
    let mut namesakes: HashMap<&Owner, Vec<usize>> = HashMap::new();
    for (index, old) in pairs.old.iter().enumerate().filter(|(index, _)| pairs.is_claimed(*index)) {
        old.input.resource().into_iter().for_each(|old| namesakes.entry(&old.owner).or_default().push(index));
    }
    for (index, new) in Vec::from_iter(pairs.unpaired()) {
        // With targets, the table group tells.
        let olds = new.input.resource().and_then(|new| namesakes.get(&new.owner));
        if let Some(olds) = olds.filter(|olds| !have_targets(&pairs.old[olds[0]], new)) {
            settle(pairs, (olds.clone(), vec![index]), Pairs::renamed);
        }
    }
}

/// A ConfigMap that a resource names in only one of the versions.
pub fn by_config_map<'a>(pairs: &mut Pairs<'a>) {
    let config_map = |checked: &'a Checked| {
        let declared = checked.input.declared()?;
        let (_, namespace, own) = lasting_name(&declared.owner);
        let is_resource = checked.input.resource().is_some();
        Some((namespace, if is_resource { checked.input.config_map()? } else { own }))
    };
    let mut all: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, old) in pairs.old.iter().enumerate().filter(|(_, old)| old.sources().is_some()) {
        config_map(old).into_iter().for_each(|key| all.entry(key).or_default().push(index));
    }
    let mut bare = all.clone();
    bare.values_mut().for_each(|olds| olds.retain(|&old| pairs.old[old].input.resource().is_none()));

    let mut anywhere: HashMap<_, Vec<usize>> = HashMap::new();
    all.iter().for_each(|((_, name), olds)| anywhere.entry(*name).or_default().extend(olds));

    for (index, new) in Vec::from_iter(pairs.unpaired()) {
        let Some(key @ (namespace, name)) = config_map(new) else { continue };
        let olds = match (new.input.resource(), namespace) {
            // A second resource on an old one's ConfigMap has tables of its own, and those are new.
            (Some(_), _) => bare.get(&key),
            // Without `-n`, one that names no namespace may overwrite one that does, and the reverse.
            (None, Some(_)) => all.get(&key).or_else(|| all.get(&(None, name))),
            (None, None) => all.get(&key).or_else(|| anywhere.get(name)),
        };
        if let Some(mut olds) = olds.filter(|olds| !olds.is_empty()).cloned() {
            olds.sort_unstable();
            olds.dedup_by_key(|old| pairs.old[*old].input.digest());
            settle(pairs, (olds, vec![index]), Pairs::renamed);
        }
    }
}

/// Whether it is a resource, its namespace, and its name without the hash of a generated ConfigMap.
fn lasting_name(owner: &Owner) -> (bool, Option<&str>, &str) {
    match owner {
        Owner::Tcaplus(Name { namespace, name }) => (true, namespace.as_deref(), name),
        Owner::ConfigMap(Name { namespace, name }) => {
            (false, namespace.as_deref(), object_name::without_hash(name))
        }
    }
}

/// What is still free on both sides, by key.
fn groups<'a, K: Hash + Eq>(pairs: &Pairs<'a>, key: impl Fn(&'a Checked) -> Option<K>) -> Vec<Group> {
    let mut groups: HashMap<K, Group> = HashMap::new();
    for (index, key) in pairs.unclaimed().filter_map(|(index, old)| Some((index, key(old)?))) {
        groups.entry(key).or_default().0.push(index);
    }
    for (index, key) in pairs.unpaired().filter_map(|(index, new)| Some((index, key(new)?))) {
        groups.get_mut(&key).into_iter().for_each(|(_, news)| news.push(index));
    }
    groups.into_values().filter(|(_, news)| !news.is_empty()).collect()
}

/// Namesakes go in order if they are in one stream on each side, or if it makes no difference.
fn settle<'a>(pairs: &mut Pairs<'a>, (olds, news): Group, link: fn(&mut Pairs<'a>, usize, usize)) {
    let all_old = pairs.old;
    let is_one_stream = olds.len() == news.len()
        && olds.iter().all(|&old| all_old[old].input.path() == all_old[olds[0]].input.path())
        && news.iter().all(|&new| pairs.pairs[new].new.input.path() == pairs.pairs[news[0]].new.input.path());
    let is_clear = is_one_stream || are_alike(olds.iter().map(|&old| &all_old[old]));
    for (position, new) in news.into_iter().enumerate() {
        if is_clear {
            link(pairs, olds[position.min(olds.len() - 1)], new);
        } else {
            pairs.unclear(&olds, new);
        }
    }
}
