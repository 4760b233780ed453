//! Old schemas outside the paths, which tables may have left for them.
//!
//! A shell's pattern cannot name a deleted file, and a moved folder has no history under its new name.
//! So whatever has left its place since the revision is read too, and pairing says what became of it.

use std::{
    collections::{BTreeMap, HashSet},
    path::{Path, PathBuf},
    rc::Rc,
};

use anyhow::Result;
use tcaplus_schema::{may_declare_table, path_of};

use super::{
    manifests::Objects,
    reader::Reading,
    roots::{Root, Roots},
    schema::{Input, Origin, Scope},
    select::{Candidate, Joins, select},
    store::{Disk, File, Kind, Store, git::Revision, is_manifest, is_proto, top_level},
    words::{type_names, without_comments},
};
use crate::finding::shown;

pub struct Departed<'a> {
    revision: &'a Revision,
    /// The paths, from the repository's top.
    named: Vec<PathBuf>,
    /// The old versions of files that are different or gone.
    files: Vec<Departure>,
}

struct Departure {
    file: File,
    place: PathBuf,
    scope: Scope,
}

impl<'a> Departed<'a> {
    pub fn find(revision: &'a Revision, paths: &[PathBuf], changed: &[PathBuf]) -> Result<Self> {
        let repository = revision.repository();
        let named = paths.iter().filter_map(|path| repository.place(path)).collect();
        let mut departed = Self { revision, named, files: Vec::new() };

        // These are listed, since a link or a submodule on the way hides them from the changes.
        let mut candidates = Vec::new();
        let named_files = paths.iter().filter(|path| is_proto(path) || is_manifest(path));
        for folder in HashSet::<&Path>::from_iter(named_files.filter_map(|path| path.parent())) {
            if let Some(folder) = revision.open(folder)?.filter(|folder| folder.entry.kind() == Kind::Folder)
            {
                let siblings = top_level(&folder)?.into_iter().map(|file| file.path.to_path_buf());
                candidates.extend(siblings.filter(|path| !path.exists()));
            }
        }
        candidates.sort();
        candidates.extend(changed.iter().map(|place| repository.path(place)));

        let mut seen = HashSet::new();
        for path in candidates.iter().filter(|path| is_proto(path) || is_manifest(path)) {
            // A link that never led into the repository held nothing that can be compared.
            let file = revision.open(path).ok().flatten().filter(|file| file.entry.kind() == Kind::File);
            if let Some((file, place)) = file.zip(repository.place(path))
                && seen.insert(file.entry.real_path()?)
            {
                // A link that is left in its place does not keep a file there.
                let is_there = path.canonicalize().ok() == file.entry.real_path().ok();
                let scope = if is_there { Scope::Edited } else { departed.scope_of_gone(&place) };
                departed.files.push(Departure { file, place, scope });
            }
        }
        Ok(departed)
    }

    fn scope_of_gone(&self, place: &Path) -> Scope {
        // As `realms/*/tables` or `tables/*.proto` would. Nobody gives a lone `*`.
        let is_one_part_off = |named: &PathBuf| {
            let (depth, is_file) = (named.iter().count(), is_proto(named) || is_manifest(named));
            let fits = if is_file { place.iter().count() == depth } else { place.iter().count() > depth };
            let is_pattern = is_file || depth > 1 || self.named.len() > 1;
            fits && is_pattern && named.iter().zip(place).filter(|(a, b)| a != b).count() == 1
        };
        // As `tables/**/*.proto` would.
        let folders: HashSet<&Path> = self.named.iter().filter_map(|named| named.parent()).collect();
        let common = self.named.first().and_then(|first| {
            first.ancestors().find(|ancestor| self.named.iter().all(|named| named.starts_with(ancestor)))
        });
        let is_among_them = folders.len() > 1 && common.is_some_and(|common| place.starts_with(common));
        if is_among_them || self.named.iter().any(is_one_part_off) { Scope::Beside } else { Scope::Gone }
    }

    /// Where a folder that the revision lacks may have been: below which folder its files had the same paths.
    pub fn earlier_places(&self, folder: &Path) -> Vec<PathBuf> {
        let gone = self.files.iter().filter(|departure| departure.scope != Scope::Edited);
        let roots =
            gone.filter_map(|departure| root_of(&departure.place, |rest| folder.join(rest).is_file()));
        let mut roots = Vec::from_iter(roots.map(|root| self.revision.repository().path(root)));
        roots.sort();
        roots.dedup();
        roots
    }

    /// Adds to the old version whatever is of a kind that the paths hold in either version.
    pub fn add_to(mut self, old: &mut Reading<'_>, new: &[Input]) -> Result<()> {
        let known = old.remainder.read.iter().chain(old.remainder.skipped.iter().map(|listed| &listed.file));
        let known: HashSet<PathBuf> = known.filter_map(|file| file.entry.real_path().ok()).collect();
        self.files
            .retain(|departure| departure.file.entry.real_path().is_ok_and(|real| !known.contains(&real)));
        let (protos, manifests): (Vec<_>, Vec<_>) =
            std::mem::take(&mut self.files).into_iter().partition(|departure| is_proto(&departure.place));

        let has_protos = new.iter().any(|input| input.declared().is_none());
        if has_protos || !old.loose.is_empty() || !old.folders.is_empty() {
            self.add_protos(protos, old, new)?;
        }
        if !has_protos || new.iter().any(|input| input.declared().is_some()) {
            manifests.iter().try_for_each(|departure| add_objects(departure, old))?;
        }
        Ok(())
    }

    fn add_protos(&self, departures: Vec<Departure>, old: &mut Reading<'_>, new: &[Input]) -> Result<()> {
        let loose_folders: HashSet<_> =
            self.named.iter().filter(|named| is_proto(named)).map(|named| named.parent()).collect();
        let sources = new.iter().filter_map(|input| input.sources.as_ref().ok());
        let keys = sources.flat_map(|sources| sources.files.iter().map(|(key, _)| key));
        let new_names: HashSet<PathBuf> = keys.map(|key| path_of(key).into()).collect();

        let mut table_files = Vec::new();
        for departure in departures {
            if departure.scope != Scope::Edited && loose_folders.contains(&departure.place.parent()) {
                old.add_loose(departure.file, Joins::WithTableOrImport);
            } else if may_have_lost_a_table(&departure)? {
                table_files.push(departure);
            }
        }
        let root_by_name = |departure: &Departure| {
            Some(root_of(&departure.place, |rest| new_names.contains(rest))?.to_owned())
        };
        let moved_trees = Vec::from_iter(table_files.iter().filter_map(root_by_name));
        let mut places: BTreeMap<(PathBuf, bool), Vec<Departure>> = BTreeMap::new();
        for departure in table_files {
            let around =
                || moved_trees.iter().filter(|root| departure.place.starts_with(root)).max().cloned();
            let parent = || departure.place.parent().map(Path::to_owned);
            let root = root_by_name(&departure).or_else(around).or_else(parent).unwrap_or_default();
            places.entry((root, departure.scope == Scope::Edited)).or_default().push(departure);
        }
        for ((root, _), departures) in places {
            old.folders.push(self.schema_at(&root, departures, &old.roots)?);
        }
        Ok(())
    }

    /// Nobody has said where its imports start, so every folder above it is tried.
    fn schema_at(&self, root: &Path, departures: Vec<Departure>, roots: &Roots<'_>) -> Result<Input> {
        let repository = self.revision.repository();
        let (path, scope) = (repository.path(root), departures.iter().map(|departure| departure.scope).min());
        let mut candidates = Vec::new();
        for Departure { file, place, .. } in departures {
            candidates.push(Candidate::new(file, place.strip_prefix(root)?, Joins::Always));
        }
        let taken: HashSet<String> = candidates.iter().map(|candidate| candidate.name.clone()).collect();
        for file in
            self.revision.open(&path)?.map(|folder| top_level(&folder)).transpose()?.into_iter().flatten()
        {
            let name = PathBuf::from(file.path.file_name().unwrap_or_default());
            let is_wanted = file.entry.kind() == Kind::File && is_proto(&name);
            let candidate = Candidate::new(file, &name, Joins::WhenImported);
            candidates.extend((is_wanted && !taken.contains(&candidate.name)).then_some(candidate));
        }
        let at = |place| Root { store: self.revision, path: repository.path(place), is_shared: false };
        let above = root.ancestors().skip(1).map(at);
        let roots = [at(root)].into_iter().chain(roots.list.iter().cloned()).chain(above).collect();
        let input = Input::new(shown(&path), Origin::Folder(path), select(candidates, &roots)?);
        Ok(Input { scope: scope.unwrap_or(Scope::Gone), ..input })
    }
}

/// The outermost folder below which a file has a path that is known.
fn root_of(place: &Path, is_known: impl Fn(&Path) -> bool) -> Option<&Path> {
    place.ancestors().skip(1).filter(|root| place.strip_prefix(root).is_ok_and(&is_known)).last()
}

fn may_have_lost_a_table(Departure { file, scope, .. }: &Departure) -> Result<bool> {
    let was = file.read()?;
    if !may_declare_table(&was) {
        return Ok(false);
    }
    let is = if *scope == Scope::Edited { on_disk(&file.path) } else { Vec::new() };
    Ok(!may_declare_table(&is) || !type_names(&was).is_subset(&type_names(&without_comments(&is))))
}

/// The objects that have left a manifest.
fn add_objects(Departure { file, scope, .. }: &Departure, old: &mut Reading<'_>) -> Result<()> {
    // Most YAML in a repository is no manifest, and nobody has said that this is one.
    let bytes = if *scope == Scope::Beside { file.read()? } else { file.read().unwrap_or_default() };
    let was = Objects::glean(old.objects.namespace, &file.path, &bytes);
    if !was.is_empty() {
        let is = Objects::glean(None, &file.path, &on_disk(&file.path));
        let stayed: HashSet<String> = is.into_iter().map(|input| input.title).collect();
        let left = was.into_iter().filter(|input| !stayed.contains(&input.title));
        old.objects.inputs.extend(left.map(|input| Input { scope: *scope, ..input }));
    }
    Ok(())
}

fn on_disk(path: &Rc<Path>) -> Vec<u8> {
    Disk.open(path).ok().flatten().and_then(|file| file.read().ok()).unwrap_or_default()
}
