//! The result of pairing, and its state on the way there.

use std::{collections::HashSet, path::Path};

use crate::{
    compile::Checked,
    input::{Origin, Scope},
};

pub struct Pairing<'a> {
    /// One for each new schema.
    pub pairs: Vec<Pair<'a>>,
    pub leftovers: Vec<Leftover<'a>>,
}

pub struct Pair<'a> {
    pub new: &'a Checked,
    pub before: Before<'a>,
    /// Other old schemas, from which it takes over tables that its predecessor lacks.
    pub donors: Vec<&'a Checked>,
}

pub enum Before<'a> {
    /// Its tables are new.
    Nothing,
    /// The same folder, resource or ConfigMap.
    Same(&'a Checked),
    /// The same files, under another name or in another kind of thing.
    Renamed(&'a Checked),
    /// It could be any of these, and they differ.
    Unclear(Vec<&'a Checked>),
}

impl<'a> Pair<'a> {
    pub fn predecessor(&self) -> Option<&'a Checked> {
        if let Before::Same(old) | Before::Renamed(old) = self.before { Some(old) } else { None }
    }

    /// Whether it takes over that resource's tables with this change, and not with an earlier one.
    pub fn adopts(&self, old: &Checked) -> bool {
        self.new.input.adopts_from(&old.input)
            && !self.predecessor().is_some_and(|before| before.input.adopts_from(&old.input))
    }

    /// Whether it declares a table that its predecessor does not.
    pub fn gains(&self, table: &str) -> bool {
        self.new.declares(table) && !self.predecessor().is_some_and(|old| old.declares(table))
    }
}

/// An old schema that no new one carries on, or an old resource that is gone though its files live on.
pub struct Leftover<'a> {
    pub old: &'a Checked,
    /// For what is no resource, its tables that no new schema took over.
    pub tables: Vec<&'a str>,
    pub departure: Departure,
}

pub enum Departure {
    /// The paths stood for it, and it is gone.
    Dropped,
    /// It is a resource, and the new version is only files.
    PassedOver,
    /// It is gone, but nobody has asked about it.
    OutsideThePaths,
}

/// Indexes are into `old` and `pairs`.
pub struct Pairs<'a> {
    pub old: &'a [Checked],
    pub pairs: Vec<Pair<'a>>,
    fates: Vec<Fate>,
}

#[derive(Clone, Default)]
struct Fate {
    /// Its files have a successor.
    is_claimed: bool,
    /// As a resource too, it is not gone.
    lives_on: bool,
    /// The new schemas that took single tables from it.
    heirs: Vec<usize>,
}

impl<'a> Pairs<'a> {
    pub fn new(old: &'a [Checked], new: &'a [Checked]) -> Self {
        let pairs = new.iter().map(|new| Pair { new, before: Before::Nothing, donors: Vec::new() });
        Self { old, pairs: pairs.collect(), fates: vec![Fate::default(); old.len()] }
    }

    pub fn unclaimed(&self) -> impl Iterator<Item = (usize, &'a Checked)> {
        self.old.iter().enumerate().filter(|(index, _)| !self.is_claimed(*index))
    }

    pub fn is_claimed(&self, old: usize) -> bool {
        self.fates[old].is_claimed
    }

    pub fn unpaired(&self) -> impl Iterator<Item = (usize, &'a Checked)> {
        let pairs = self.pairs.iter().enumerate();
        pairs.filter(|(_, pair)| pair.predecessor().is_none()).map(|(index, pair)| (index, pair.new))
    }

    pub fn same(&mut self, old: usize, new: usize) {
        self.pairs[new].before = Before::Same(&self.old[old]);
        (self.fates[old].is_claimed, self.fates[old].lives_on) = (true, true);
    }

    pub fn renamed(&mut self, old: usize, new: usize) {
        self.pairs[new].before = Before::Renamed(&self.old[old]);
        self.fates[old].is_claimed = true;
        // Plain files say nothing about resources, so they do not drop one.
        self.fates[old].lives_on |= self.pairs[new].new.input.declared().is_none();
    }

    pub fn adopt(&mut self, old: usize, new: usize) {
        let (pair, adopted) = (&mut self.pairs[new], &self.old[old]);
        match pair.before {
            Before::Nothing => pair.before = Before::Renamed(adopted),
            _ if pair.adopts(adopted) => pair.donors.push(adopted),
            _ => {}
        }
        (self.fates[old].is_claimed, self.fates[old].lives_on) = (true, true);
    }

    pub fn unclear(&mut self, olds: &[usize], new: usize) {
        self.pairs[new].before = Before::Unclear(olds.iter().take(8).map(|&old| &self.old[old]).collect());
    }

    pub fn donate(&mut self, old: usize, new: usize) {
        self.pairs[new].donors.push(&self.old[old]);
        self.fates[old].heirs.push(new);
    }

    pub fn finish(mut self, is_elsewhere: bool) -> Pairing<'a> {
        // Plain files that are set against manifests say nothing about the resources in those.
        let is_plain = |pair: &Pair<'_>| pair.new.input.declared().is_none();
        let lacks_manifests = is_elsewhere && !self.pairs.is_empty() && self.pairs.iter().all(is_plain);
        let compared = HashSet::<_>::from_iter(
            self.pairs.iter().flat_map(Pair::predecessor).map(|old| old.input.digest()),
        );
        let is_passed_over = |old: &Checked| lacks_manifests && old.input.resource().is_some();
        let passed_over = self
            .unclaimed()
            .filter(|(_, old)| is_passed_over(old) && !compared.contains(&old.input.digest()));
        let passed_over = Vec::from_iter(passed_over.map(|(index, _)| index));
        if !passed_over.is_empty() {
            Vec::from_iter(self.unpaired()).into_iter().for_each(|(new, _)| self.unclear(&passed_over, new));
        }

        // With a new schema that came from nowhere, what is gone from anywhere may be its old version.
        let newcomers = self.unpaired().filter(|(_, new)| new.input.target().is_none());
        let kinds_of_newcomers =
            HashSet::<_>::from_iter(newcomers.map(|(_, new)| new.input.declared().is_some()));
        let mut leftovers = Vec::new();
        for (old, Fate { is_claimed, lives_on, heirs }) in self.old.iter().zip(&self.fates) {
            let is_resource = old.input.resource().is_some();
            let departure = match old.input.scope {
                _ if *lives_on || *is_claimed && !is_resource => continue,
                _ if is_passed_over(old) && compared.contains(&old.input.digest()) => continue,
                _ if is_passed_over(old) => Departure::PassedOver,
                Scope::Named | Scope::Beside => Departure::Dropped,
                _ if is_resource && (*is_claimed || !heirs.is_empty()) => Departure::Dropped,
                Scope::Gone if kinds_of_newcomers.contains(&old.input.declared().is_some()) => {
                    Departure::Dropped
                }
                Scope::Gone => Departure::OutsideThePaths,
                Scope::Edited => continue,
            };
            let is_left = |table: &&str| !heirs.iter().any(|&new| self.pairs[new].gains(table));
            let tables = if is_resource { Vec::new() } else { old.table_names().filter(is_left).collect() };
            leftovers.push(Leftover { old, tables, departure });
        }
        Pairing { pairs: self.pairs, leftovers }
    }
}

/// Whether it makes no difference which of these a schema is compared with.
pub fn are_alike<'c>(schemas: impl Iterator<Item = &'c Checked>) -> bool {
    let essence =
        |checked: &'c Checked| (checked.input.digest(), checked.input.target().map(|target| &target.group));
    HashSet::<_>::from_iter(schemas.map(essence)).len() <= 1
}

pub fn folder(checked: &Checked) -> Option<&Path> {
    match &checked.input.origin {
        Origin::Folder(path) | Origin::TreeWithoutTables(path) => Some(path),
        Origin::Files(_) | Origin::Object(_) => None,
    }
}

/// Two resources with targets are paired by name or by table group, and never by a guess.
pub fn have_targets(old: &Checked, new: &Checked) -> bool {
    old.input.target().is_some() && new.input.target().is_some()
}
