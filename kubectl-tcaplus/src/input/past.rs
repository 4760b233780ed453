//! Every version that the paths have had, along the first parents of a revision.

use std::{
    collections::HashSet,
    ffi::OsString,
    path::{Path, PathBuf},
};

use anyhow::Result;
use tcaplus_schema::may_declare_table;

use super::{
    manifests::{Parsed, with_stand_in},
    moves,
    reader::{Options, Reading, Remainder},
    render::reach,
    roots::Roots,
    schema::Input,
    store::{
        Store,
        git::{Difference, Move, Revision},
        is_proto,
    },
};
use crate::console::{self, count};

/// A render takes about a tenth of a second.
const MOST_RENDERS: usize = 200;
/// What `--render` may read, wherever it lies.
const RENDERED_FROM: [&str; 5] = ["*.proto", "*.yaml", "*.yml", "*.tpl", "*Kustomization"];

pub struct Past {
    newest: Revision,
    paths: Vec<PathBuf>,
    /// The oldest first.
    versions: Vec<PastVersion>,
    /// It goes back to when the paths held nothing.
    pub is_whole: bool,
}

struct PastVersion {
    commit: String,
    tree: String,
    moves: Vec<Move>,
    /// If it only edits `.proto` files, those.
    edits: Option<Vec<PathBuf>>,
}

impl Past {
    /// `remainder` is that of the newest version. `since` is where to begin.
    pub fn find(
        newest: Revision,
        commit: &str,
        since: Option<&str>,
        paths: Vec<PathBuf>,
        remainder: &Remainder,
        options: Options<'_>,
    ) -> Result<Self> {
        let repository = newest.repository().clone();
        let named = Vec::from_iter(
            paths.iter().chain(options.import_paths).filter_map(|path| repository.place(path)),
        );
        let has_command = options.renderer.is_some_and(|renderer| renderer.command.is_some());
        let patterns = if has_command { &RENDERED_FROM[..] } else { &[] };
        // Links and kustomizations lead to files outside the paths.
        let mut read = Vec::from_iter(remainder.read.iter().filter_map(|file| file.entry.real_path().ok()));
        for folder in remainder.rendered.iter().filter(|folder| paths.contains(folder)) {
            read.extend(reach(&newest, folder)?);
        }
        let read = Vec::from_iter(
            read.iter().filter_map(|real| Some(real.strip_prefix(&repository.top).ok()?.to_owned())),
        );
        let since = since.map(|since| repository.id_of(since)).transpose()?;
        let (mut versions, mut next, mut renders, mut is_whole) =
            (Vec::new(), Some(commit.to_owned()), 0, true);
        let mut moves = newest.moves().to_vec();
        // The log starts again behind each commit that has moved a path.
        while let Some(start) = next.take() {
            let mut places =
                Vec::from_iter(named.iter().map(|place| newest.with(String::new(), &moves).then(place)));
            let linked =
                read.iter().filter(|file| !places.iter().any(|place| file.starts_with(place))).cloned();
            let all = Vec::from_iter(linked.chain(places.clone()));
            for entry in repository.log(&start, since.as_deref(), &all, patterns)? {
                let is_edit = |it: &Difference| it.status == b'M' && it.is_file && is_proto(&it.place);
                let edits = entry
                    .differences
                    .iter()
                    .map(|it| is_edit(it).then(|| it.place.clone()))
                    .collect::<Option<_>>();
                renders += usize::from(has_command || !remainder.rendered.is_empty() && edits.is_none());
                versions.push(PastVersion {
                    commit: entry.commit.clone(),
                    tree: entry.tree.clone(),
                    moves: moves.clone(),
                    edits,
                });
                let Some(parent) = entry.parent.filter(|_| renders < MOST_RENDERS) else {
                    is_whole = renders < MOST_RENDERS && !repository.is_shallow();
                    break;
                };
                let (before, after) =
                    (newest.with(format!("{parent}^{{tree}}"), &[]), newest.with(entry.tree, &[]));
                let is_added = |place: &PathBuf| {
                    entry.differences.iter().any(|it| it.status == b'A' && it.place.starts_with(place))
                };
                if places.iter().any(|place| is_added(place) && !before.has(place)) {
                    let found =
                        moves::find(&before, &places, &repository.renames(&parent, &entry.commit)?, |it| {
                            after.has(it)
                        });
                    for place in &mut places {
                        found
                            .iter()
                            .find(|it| it.now == *place)
                            .into_iter()
                            .for_each(|it| place.clone_from(&it.then));
                    }
                    if !found.is_empty() {
                        moves =
                            named.iter().cloned().zip(places).map(|(now, then)| Move { now, then }).collect();
                        next = Some(parent);
                        break;
                    }
                }
            }
        }
        if let Some(oldest) = versions.last().filter(|_| !is_whole) {
            let cause = match renders {
                MOST_RENDERS => format!("no more than {MOST_RENDERS} versions are rendered"),
                _ => "this clone is shallow; git fetch --unshallow gets the rest".into(),
            };
            console::note(format_args!(
                "the history is read back to commit {:.10} only, since {cause}",
                oldest.commit
            ));
        } else if let Some(commit) = since {
            versions.push(PastVersion { tree: repository.tree_of(&commit)?, commit, moves, edits: None });
            is_whole = false;
        }
        versions.reverse();
        Ok(Self { newest, paths, versions, is_whole })
    }

    /// Hands over each version that differs in something that may matter, the oldest first.
    pub fn replay(&self, options: Options<'_>, mut each: impl FnMut(Vec<Input>)) {
        let (mut in_use, mut unreadable) = (None::<HashSet<OsString>>, Vec::new());
        let parsed = Parsed::default();
        let options = Options { parsed: Some(&parsed), ..options };
        for version in &self.versions {
            let revision = self.newest.with(version.tree.clone(), &version.moves);
            let matters = |place: &PathBuf, in_use: &HashSet<OsString>| {
                let declares_table = || {
                    let file = revision.open(&revision.repository().path(place)).ok().flatten();
                    file.and_then(|file| file.read().ok()).is_none_or(|bytes| may_declare_table(&bytes))
                };
                place.file_name().is_some_and(|name| in_use.contains(name)) || declares_table()
            };
            let edits = version.edits.as_ref().zip(in_use.as_ref());
            if edits.is_some_and(|(edits, in_use)| !edits.iter().any(|place| matters(place, in_use))) {
                continue;
            }
            options.renderer.iter().for_each(|renderer| renderer.may_reuse.set(edits.is_some()));
            let reading = Roots::in_revision(&revision, options.import_paths)
                .and_then(|roots| Reading::of(&revision, &self.paths, options, roots)?.finish());
            match reading {
                Ok((mut inputs, _)) => {
                    inputs.retain(|input| input.declared().is_some() || input.digest().is_some());
                    let names = inputs.iter().flat_map(Input::paths).filter_map(Path::file_name);
                    in_use = Some(HashSet::<_>::from_iter(names).into_iter().map(Into::into).collect());
                    each(with_stand_in(inputs));
                }
                // Before the first that can be read, there was nothing to render.
                Err(_) if in_use.is_none() && unreadable.is_empty() => {}
                Err(_) => {
                    in_use = None;
                    unreadable.push(&version.commit);
                }
            }
        }
        if let Some(last) = unreadable.last() {
            let commits = count(unreadable.len(), "commit");
            console::note(format_args!(
                "{commits} up to {last:.10} cannot be read or rendered, and count as never deployed"
            ));
        }
    }
}
