//! What has come into the paths, or left them, by Git's own account.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use anyhow::{Result, bail, ensure};
use tcaplus_schema::may_declare_table;

use super::{
    manifests::Objects,
    schema::Input,
    store::{
        Store,
        git::{Difference, Move, Revision},
        is_manifest, is_proto,
    },
    words::type_names,
};
use crate::{
    console::{self, list},
    finding::shown,
};

/// Where each of the places that a revision lacks was then. A folder has moved only if `is_there` no longer finds the
/// old one.
pub fn find(
    old: &Revision,
    places: &[PathBuf],
    differences: &[Difference],
    is_there: impl Fn(&Path) -> bool,
) -> Vec<Move> {
    let moved = |place: &PathBuf| {
        let sources = differences.iter().filter_map(|difference| {
            let depth = difference.place.strip_prefix(place).ok()?.iter().count();
            difference.source.as_ref()?.ancestors().nth(depth)
        });
        Some(Move { now: place.clone(), then: sources.into_iter().find(|source| !is_there(source))?.into() })
    };
    places.iter().filter(|place| !old.has(place)).filter_map(moved).collect()
}

/// The files with tables or resources that lay outside the paths, and have left their places.
#[derive(Default)]
pub struct Departed {
    /// They belong to the paths all the same: a shell's pattern cannot name a deleted file, and a manifest may move in.
    pub unnamed: Vec<PathBuf>,
    /// The rest, each with the names of its types.
    others: Vec<(PathBuf, HashSet<String>)>,
}

impl Departed {
    pub fn find(old: &Revision, paths: &[PathBuf], differences: &[Difference]) -> Result<Self> {
        let (repository, mut departed) = (old.repository(), Self::default());
        let places = Vec::from_iter(paths.iter().filter_map(|path| repository.place(path)));
        let earlier = Vec::from_iter(places.iter().map(|place| old.then(place)));
        let is_named = |place: &Path| places.iter().chain(&earlier).any(|named| place.starts_with(named));
        let folders_of = |is_kind: fn(&Path) -> bool| {
            earlier.iter().filter(move |it| is_kind(it)).filter_map(|it| it.parent())
        };
        for difference in differences {
            let Some(place) =
                difference.left().filter(|it| !is_named(it) && (is_proto(it) || is_manifest(it)))
            else {
                continue;
            };
            let (path, has_moved_in) = (repository.path(place), is_named(&difference.place));
            let bytes = old.open(&path).ok().flatten().and_then(|file| file.read().ok()).unwrap_or_default();
            let (is_kind, matters): (fn(&Path) -> bool, _) = match is_proto(place) {
                true => (is_proto, may_declare_table(&bytes)),
                false => (is_manifest, !Objects::glean(None, &path.as_path().into(), &bytes).is_empty()),
            };
            if matters
                && (folders_of(is_kind).any(|it| place.parent() == Some(it))
                    || has_moved_in && is_manifest(place))
            {
                departed.unnamed.push(path);
            } else if matters && (has_moved_in || difference.source.is_none()) {
                // As `tables/**/*.proto` may have named it.
                let is_among_them = folders_of(is_proto)
                    .any(|it| place.starts_with(it) || Some(it) != folders_of(is_proto).next());
                ensure!(
                    !(is_proto(place) && is_among_them),
                    "{} is gone; name it too, or its whole tree with -R",
                    shown(&path)
                );
                departed.others.push((path, type_names(&bytes)));
            }
        }
        let is_in_changed_submodule = |place: &Path| {
            differences.iter().any(|it| !it.is_file && it.status == b'M' && place.starts_with(&it.place))
        };
        if let Some(place) = places.iter().find(|place| is_in_changed_submodule(place) && !old.has(place)) {
            bail!(
                "{} may have moved within its submodule; give --from REVISION:PATH",
                shown(&repository.path(place))
            );
        }
        Ok(departed)
    }

    /// A table that is new to the paths must not pass as new if it may have come from one of the others.
    pub fn ensure_none_came_in(&self, old: &[Input], new: &[Input]) -> Result<()> {
        if self.others.is_empty() || new.is_empty() {
            return Ok(());
        }
        let [old, new] = [old, new].map(|inputs| {
            let mut digests = HashSet::new();
            let sources = inputs.iter().flat_map(|it| &it.sources).filter(|it| digests.insert(&it.digest));
            HashSet::<_>::from_iter(
                sources.flat_map(|it| it.files.iter()).flat_map(|(_, bytes)| type_names(bytes)),
            )
        });
        if let Some((path, _)) =
            self.others.iter().find(|(_, names)| names.iter().any(|it| new.contains(it) && !old.contains(it)))
        {
            bail!(
                "tables may have come from {}, and git does not show that a whole path has moved; stage the move, name the \
                 old place too, or give --from REVISION:PATH",
                shown(path)
            );
        }
        console::note(format_args!(
            "gone too, but outside the paths: {}",
            list(self.others.iter().map(|(path, _)| shown(path)))
        ));
        Ok(())
    }
}
