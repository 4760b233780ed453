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
    render::{reach, words},
    roots::Roots,
    schema::Input,
    store::{
        Store,
        git::{Difference, Move, Revision},
        is_proto,
    },
};
use crate::console::count;

/// A render takes about a tenth of a second.
const MOST_RENDERS: usize = 200;
/// What `--render` may read wherever it lies, beside the paths in its command.
const RENDERED_FROM: [&str; 5] = ["*.proto", "*.yaml", "*.yml", "*.tpl", "*Kustomization"];

pub struct Past {
    newest: Revision,
    paths: Vec<PathBuf>,
    /// The oldest first.
    versions: Vec<PastVersion>,
    /// It goes back to when the paths held nothing.
    is_whole: bool,
    /// Why it does not, unless the user has said where to begin.
    cause: Option<String>,
}

struct PastVersion {
    commit: String,
    tree: String,
    moves: Vec<Move>,
    /// If it only edits `.proto` files, those.
    edits: Option<Vec<PathBuf>>,
    touches_protos: bool,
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
        let command = options.renderer.and_then(|renderer| renderer.command.as_deref());
        let patterns = if command.is_some() { &RENDERED_FROM[..] } else { &[] };
        let kustomized = Vec::from_iter(remainder.rendered.iter().filter(|folder| paths.contains(folder)));
        let renders_edits = command.is_some()
            || options.renderer.is_some_and(|renderer| !kustomized.iter().all(|it| renderer.can_reuse(it)));
        let place_of = |real: PathBuf| Some(real.strip_prefix(&repository.top).ok()?.to_owned());
        let reached = |revision: &Revision| -> Result<Vec<PathBuf>> {
            let all = kustomized.iter().map(|folder| reach(revision, folder)).collect::<Result<Vec<_>>>()?;
            Ok(all.into_iter().flatten().filter_map(place_of).collect())
        };
        // Links, kustomizations and the command lead to files outside the paths.
        let in_command = words(command.unwrap_or_default()).filter_map(|it| newest.open(it.as_ref()).ok()?);
        let files = remainder.read.iter().cloned().chain(in_command);
        let mut read = Vec::from_iter(files.filter_map(|file| place_of(file.entry.real_path().ok()?)));
        read.extend(reached(&newest)?);
        let since = since.map(|since| repository.id_of(since)).transpose()?;
        let (mut versions, mut next, mut renders, mut is_whole) =
            (Vec::new(), Some(commit.to_owned()), 0, true);
        let mut moves = newest.moves().to_vec();
        // The log starts again behind each commit that has moved a path, or has let go of a base.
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
                let is_rendered = renders_edits || !kustomized.is_empty() && edits.is_none();
                renders += usize::from(is_rendered);
                versions.push(PastVersion {
                    commit: entry.commit.clone(),
                    tree: entry.tree.clone(),
                    moves: moves.clone(),
                    edits,
                    touches_protos: entry.differences.iter().any(|it| is_proto(&it.place)),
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
                        moves = named
                            .iter()
                            .cloned()
                            .zip(places.clone())
                            .map(|(now, then)| Move { now, then })
                            .collect();
                        next = Some(parent.clone());
                    }
                }
                if is_rendered {
                    let mut more = reached(&newest.with(format!("{parent}^{{tree}}"), &moves))?;
                    more.retain(|place| !all.iter().any(|known| place.starts_with(known)));
                    next = next.or((!more.is_empty()).then_some(parent));
                    read.extend(more);
                }
                if next.is_some() {
                    break;
                }
            }
        }
        let cause = (!is_whole).then(|| match renders {
            MOST_RENDERS => format!("no more than {MOST_RENDERS} versions are rendered"),
            _ => "this clone is shallow; git fetch --unshallow gets the rest".into(),
        });
        if let Some(commit) = since.filter(|_| is_whole) {
            let tree = repository.tree_of(&commit)?;
            versions.push(PastVersion { tree, commit, moves, edits: None, touches_protos: true });
            is_whole = false;
        }
        versions.reverse();
        Ok(Self { newest, paths, versions, is_whole, cause })
    }

    /// Hands over each version that differs in something that may matter, the oldest first and `newest` last, and
    /// whether nothing before it was missed. Returns notes on what was.
    pub fn replay(
        self,
        options: Options<'_>,
        newest: Vec<Input>,
        mut each: impl FnMut(Vec<Input>, bool),
    ) -> Vec<String> {
        let (mut in_use, mut unreadable) = (None::<HashSet<OsString>>, Vec::new());
        let (mut is_whole, mut cause, mut oldest) = (self.is_whole, self.cause, None);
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
                    oldest.get_or_insert(&version.commit);
                    each(with_stand_in(inputs), is_whole);
                }
                // Today's command may not fit a tree that was deployed with another.
                Err(_) if oldest.is_none() && version.touches_protos => {
                    (is_whole, cause) = (false, Some("those before it cannot be read or rendered".into()));
                }
                Err(_) if oldest.is_none() => {}
                Err(_) => {
                    in_use = None;
                    unreadable.push(&version.commit);
                }
            }
        }
        each(newest, is_whole);
        let start = oldest.zip(cause).map(|(oldest, cause)| {
            format!("the history is read back to commit {oldest:.10} only, since {cause}")
        });
        let gaps = unreadable.last().map(|last| {
            let commits = count(unreadable.len(), "commit");
            format!("{commits} up to {last:.10} cannot be read or rendered, and count as never deployed")
        });
        start.into_iter().chain(gaps).collect()
    }
}
