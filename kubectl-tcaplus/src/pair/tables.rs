//! Pairs what has no namesake, by its tables.

use std::{
    cell::LazyCell,
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
};

use super::pairs::{Before, Pairs, are_alike, folder, have_targets};
use crate::{compile::Checked, input::Scope};

/// So many old schemas with one table are unclear anyway, and the search must stay linear.
const MOST_CANDIDATES: usize = 256;

/// With one schema on each side, the user has done the pairing.
pub fn by_being_alone(pairs: &mut Pairs<'_>) {
    let has_files = |checked: &Checked| checked.sources().is_some();
    let olds = Vec::from_iter((0..pairs.old.len()).filter(|&old| has_files(&pairs.old[old])));
    let news = Vec::from_iter((0..pairs.pairs.len()).filter(|&new| has_files(pairs.pairs[new].new)));
    if let (&[old], &[new]) = (&olds[..], &news[..])
        && pairs.pairs[new].predecessor().is_none()
        && !have_targets(&pairs.old[old], pairs.pairs[new].new)
    {
        pairs.renamed(old, new);
    }
}

/// A table lives in its group, whichever resource declares it.
pub fn by_table_group(pairs: &mut Pairs<'_>) {
    let mut groups: HashMap<_, (Vec<usize>, Vec<usize>)> = HashMap::new();
    for (index, old) in pairs.old.iter().enumerate() {
        old.input
            .target()
            .into_iter()
            .for_each(|target| groups.entry(&target.group).or_default().0.push(index));
    }
    for (index, pair) in pairs.pairs.iter().enumerate() {
        let digest = pair.new.input.digest();
        let may_gain = pair.new.compiled().is_some()
            && pair.predecessor().is_none_or(|old| old.input.digest() != digest);
        let group =
            pair.new.input.target().filter(|_| may_gain).and_then(|target| groups.get_mut(&target.group));
        group.into_iter().for_each(|(_, news)| news.push(index));
    }
    for (olds, news) in groups.into_values().filter(|(_, news)| !news.is_empty()) {
        let tables_of = |&old: &usize| pairs.old[old].table_names().map(move |table| (table, old));
        let owners = LazyCell::new(|| HashMap::<_, _>::from_iter(olds.iter().flat_map(tables_of)));
        // One that is gone, and whose tables are not known, may have had any.
        let unknown =
            olds.iter().copied().find(|&old| pairs.old[old].compiled().is_none() && !pairs.is_claimed(old));
        let mut gifts = BTreeSet::new();
        for new in news {
            let pair = &pairs.pairs[new];
            let gained = pair.new.table_names().filter(|table| pair.gains(table));
            gifts.extend(
                gained.filter_map(|table| owners.get(table).copied().or(unknown)).map(|old| (old, new)),
            );
        }
        gifts.into_iter().for_each(|(old, new)| pairs.donate(old, new));
    }
}

/// Follows a folder that has moved, an object that has another name, and a table that has changed places.
pub fn by_tables_in_common(pairs: &mut Pairs<'_>) {
    let mut by_table: HashMap<&str, Vec<usize>> = HashMap::new();
    let mut seen = HashSet::new();
    for (index, old) in pairs.unclaimed() {
        if old.input.declared().is_none() || seen.insert((old.input.digest(), old.input.target().is_some())) {
            old.table_names().for_each(|table| by_table.entry(table).or_default().push(index));
        }
    }
    if by_table.is_empty() {
        return;
    }
    for index in 0..pairs.pairs.len() {
        let (pair, mut found) = (&pairs.pairs[index], BTreeMap::<usize, usize>::new());
        let new = pair.new;
        // An object that has its old version takes tables over only within its table group.
        if matches!(pair.before, Before::Unclear(_))
            || new.input.declared().is_some() && pair.predecessor().is_some()
        {
            continue;
        }
        let mut rivals = Vec::new();
        for table in new.table_names().filter(|table| pair.gains(table)) {
            let candidates = by_table.get(table).into_iter().flatten().copied().take(MOST_CANDIDATES);
            let best = closest(pairs, new, candidates.filter(|&old| !have_targets(&pairs.old[old], new)));
            match best[..] {
                [] => {}
                [old, ..] if are_alike(best.iter().map(|&old| &pairs.old[old])) => {
                    *found.entry(old).or_default() += 1
                }
                _ => rivals = best,
            }
        }
        if !rivals.is_empty() {
            pairs.unclear(&rivals, index);
            continue;
        }
        let is_whole = |old: &usize| {
            pairs.old[*old].input.scope != Scope::Edited || pairs.old[*old].input.declared().is_some()
        };
        let predecessor = found.keys().copied().filter(is_whole).max_by_key(|old| found[old]);
        let predecessor = predecessor.filter(|_| pair.predecessor().is_none());
        for old in found.into_keys() {
            if Some(old) == predecessor { pairs.renamed(old, index) } else { pairs.donate(old, index) }
        }
    }
}

/// An old schema that does not compile has no tables to go by, but must not be overlooked for that.
pub fn by_mention(pairs: &mut Pairs<'_>) {
    let broken =
        pairs.unclaimed().filter(|(_, old)| old.compiled().is_none() && old.input.scope > Scope::Beside);
    for (old, files) in Vec::from_iter(broken.filter_map(|(index, old)| Some((index, &old.sources()?.files))))
    {
        let mentions =
            |table: &str| files.iter().any(|(_, bytes)| String::from_utf8_lossy(bytes).contains(table));
        for new in 0..pairs.pairs.len() {
            let pair = &pairs.pairs[new];
            if pair.new.table_names().any(|table| pair.gains(table) && mentions(table)) {
                pairs.donate(old, new);
            }
        }
    }
}

/// Those whose folder's path ends most like the new one's, and of those the ones that are still free.
fn closest(pairs: &Pairs<'_>, new: &Checked, candidates: impl Iterator<Item = usize>) -> Vec<usize> {
    let own = folder(new).or(new.input.path().parent());
    let score = |old: usize| {
        let tails = folder(&pairs.old[old]).zip(own).map(|(old, new)| old.iter().rev().zip(new.iter().rev()));
        (tails.map_or(0, |tails| tails.take_while(|(a, b)| a == b).count()), !pairs.is_claimed(old))
    };
    let mut candidates = Vec::from_iter(candidates);
    let best = candidates.iter().map(|&old| score(old)).max();
    candidates.retain(|&old| Some(score(old)) == best);
    candidates
}
