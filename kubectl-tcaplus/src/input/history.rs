//! The old version of some paths, from Git.

use std::{
    cell::LazyCell,
    collections::{BTreeSet, HashSet},
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use tcaplus_schema::{Printable, may_declare_table};

use super::{
    moves::{self, Departed},
    past::Past,
    reader::{Options, Reading, Remainder},
    roots::Roots,
    schema::Input,
    store::{
        Store,
        git::{Checkout, Difference, Repository, Revision},
        is_manifest, is_proto,
    },
};
use crate::{
    console,
    finding::{STDIN, shown},
};

type Version = (Vec<Input>, Remainder);

/// `REVISION:PATH` in two. A colon in braces, as in `main@{10:00}`, and a leading `:/` belong to the revision.
pub fn split(from: &str) -> Option<(&str, &str)> {
    let mut depth = 0;
    let colon = from.find(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ':' && depth == 0
    });
    colon.filter(|_| !from.starts_with(":/")).map(|colon| (&from[..colon], &from[colon + 1..]))
}

/// One file or folder. With no revision, as it is staged.
pub fn at_path(name: &str, path: &str, options: Options<'_>) -> Result<Version> {
    let unknown = || format!("{name}:{path} is neither a path nor a git revision");
    let repository = Repository::current().with_context(unknown)?;
    let (tree, path) = match name {
        "" => (repository.index_tree()?, path.strip_prefix("0:").unwrap_or(path)),
        _ => (repository.tree_of(name)?, path),
    };
    let is_from_here = [".", ".."].iter().any(|start| Path::new(path).starts_with(start));
    let path = if is_from_here { path.into() } else { repository.path(Path::new(path)) };
    let (revision, _) = open(repository, tree, options.import_paths)?;
    let roots = Roots::in_revision(&revision, options.import_paths)?;
    let reading = Reading::of(&revision, &[path], options, roots).with_context(|| format!("in {name}"))?;
    ensure!(
        reading.remainder.absent.is_empty(),
        "{}, since the revision lacks that path; write it from the repository's top, or start it with ./",
        unknown()
    );
    finish(reading, name)
}

/// The paths as a revision has them, and as they were before.
pub fn of_paths(
    name: &str,
    since: Option<&str>,
    paths: &[PathBuf],
    new: &[Input],
    options: Options<'_>,
) -> Result<(Version, Option<Past>)> {
    ensure!(
        paths.iter().all(|path| path != STDIN),
        "{name} is not a path; to compare standard input with git, give REVISION:PATH"
    );
    let repository = repository_of(name, paths)?;
    let tree = repository.tree_of(name)?;
    let (revision, changes) = open(repository, tree, &[paths, options.import_paths].concat())?;
    let roots = Roots::in_revision(&revision, options.import_paths)?;
    ensure_disk_is_the_new_version(&revision, paths, new, options)?;

    ensure_git_has_a_say(&revision, new)?;

    let in_revision = || format!("in {name}");
    let departed = Departed::find(&revision, paths, &changes)?;
    let paths = [paths, &departed.unnamed].concat();
    let mut reading = Reading::of(&revision, &paths, options, roots).with_context(in_revision)?;
    let has_changed = |path: &Path| {
        revision.repository().place(path).is_some_and(|place| changes.iter().any(|it| it.place == place))
    };
    let obstacles = &mut reading.remainder.obstacles;
    if let Some(index) =
        obstacles.iter().position(|obstacle| !obstacle.is_link && has_changed(&obstacle.path))
    {
        return Err(obstacles.swap_remove(index).error.context(in_revision()));
    }
    // A folder that held no schema then is as good as none.
    reading.folders.retain(|input| input.digest().is_some());
    let old = finish(reading, name)?;
    departed.ensure_none_came_in(&old.0, new)?;
    if revision.repository().has_moved_on(name) {
        console::note(Printable(&format!(
            "{name} has commits that HEAD lacks, so their changes count as undone; for the merge base, give --from {name}..."
        )));
    }
    let repository = revision.repository().clone();
    let Ok(commit) = repository.id_of(name).and_then(|id| repository.id_of(&format!("{id}^{{commit}}")))
    else {
        return Ok((old, None));
    };
    let past = Past::find(revision, &commit, since, paths, &old.1, options)
        .context("cannot read the history; run git fetch --refetch, or begin later with --since")?;
    Ok((old, Some(past)))
}

/// A tree, in which `paths` are found also if they have moved since, and all that has changed since.
fn open(repository: Repository, tree: String, paths: &[PathBuf]) -> Result<(Revision, Vec<Difference>)> {
    let revision = Revision::open(repository.clone(), tree.clone())?;
    if paths.is_empty() && repository.is_bare() {
        return Ok((revision, Vec::new()));
    }
    let changes = repository.changes_since(&tree).context("in a partial clone, run git fetch --refetch")?;
    let places = Vec::from_iter(paths.iter().filter_map(|path| repository.place(path)));
    let is_there = |place: &Path| {
        repository.top.join(place).canonicalize().is_ok_and(|real| real == repository.top.join(place))
    };
    Ok((revision.with(tree, &moves::find(&revision, &places, &changes, is_there)), changes))
}

fn finish(reading: Reading<'_>, name: &str) -> Result<Version> {
    let (mut inputs, remainder) = reading.finish().with_context(|| format!("in {name}"))?;
    if let Some(path) = &remainder.blind_spot {
        bail!(
            "{} is imported but not in {name}, so a change in it cannot be seen; commit it, or give --from a \
             folder that holds the old version",
            shown(path)
        );
    }
    inputs.iter_mut().for_each(|input| input.title = format!("{} at {}", input.title, Printable(name)));
    Ok((inputs, remainder))
}

/// In the repository of the current folder, so that a submodule is read at the commit that the revision
/// records. Only a path that belongs to another repository is looked for in that one.
fn repository_of(name: &str, paths: &[PathBuf]) -> Result<Repository> {
    let unknown = || format!("{name} is neither a path nor a git revision");
    let current = Repository::current();
    let mut folders = Vec::from_iter(paths.iter().map(|path| (path, folder_of(path))));
    folders.dedup_by_key(|(_, folder)| *folder);
    let mut chosen: Option<Repository> = None;
    for (path, folder) in folders {
        let repository = match (&current, Repository::around(folder)) {
            (Ok(current), Ok(inner)) if !is_part_of(current, &inner, path) => inner,
            (Ok(current), _) if current.place(path).is_some() => current.clone(),
            (_, inner) => {
                inner.with_context(|| format!("{}, as {} is in no repository", unknown(), shown(path)))?
            }
        };
        ensure!(
            *chosen.get_or_insert(repository.clone()) == repository,
            "the paths are in more than one repository; run plan once for each"
        );
    }
    chosen.map_or(current, Ok).with_context(unknown)
}

fn folder_of(path: &Path) -> &Path {
    if path.is_dir() { path } else { path.parent().unwrap_or(path) }
}

fn is_part_of(current: &Repository, inner: &Repository, path: &Path) -> bool {
    let is_around = current.top.starts_with(&inner.top);
    current.place(path).is_some()
        && (is_around || inner.top.starts_with(&current.top) && inner.is_submodule())
}

/// A generated or fetched file is in no revision, so its tables would count as new for ever.
fn ensure_git_has_a_say(revision: &Revision, new: &[Input]) -> Result<()> {
    let outside = revision.repository().never_committed()?;
    let is_outside = |path: &&Path| {
        let place = revision.repository().place(path).filter(|_| !outside.is_empty());
        place.is_some_and(|place| place.ancestors().any(|place| outside.contains(place)))
    };
    for path in BTreeSet::from_iter(new.iter().flat_map(Input::paths)).into_iter().filter(is_outside) {
        ensure!(
            revision.open(path)?.is_some() || is_proto(path) && !may_declare_table(&fs::read(path)?),
            "git ignores {}, or it is in a repository of its own, so it has no old version; make that version \
             too, and give --from its path",
            shown(path)
        );
    }
    Ok(())
}

fn ensure_disk_is_the_new_version(
    revision: &Revision,
    paths: &[PathBuf],
    new: &[Input],
    options: Options<'_>,
) -> Result<()> {
    let places = |paths: &mut dyn Iterator<Item = &Path>| -> HashSet<PathBuf> {
        let both = paths.flat_map(|path| [Some(path.to_owned()), path.canonicalize().ok()]).flatten();
        both.filter_map(|path| revision.repository().place(&path)).collect()
    };
    let named = places(&mut paths.iter().map(PathBuf::as_path));
    let roots = places(&mut options.import_paths.iter().map(PathBuf::as_path));
    let is_below =
        |place: &Path, folders: &HashSet<PathBuf>| place.ancestors().any(|folder| folders.contains(folder));
    let is_named = |place: &Path| (is_proto(place) || is_manifest(place)) && is_below(place, &named);

    let checkout = Checkout(revision);
    checkout.ensure_complete(|place, is_submodule| {
        let holds_a_path = || named.iter().any(|named| named.starts_with(place));
        if is_submodule {
            holds_a_path() || options.recursive && is_below(place, &named)
        } else {
            is_named(place)
        }
    })?;
    let used = LazyCell::new(|| places(&mut new.iter().flat_map(Input::paths)));
    checkout.ensure_staged_is_on_disk(
        |place| is_named(place) || is_proto(place) && is_below(place, &roots),
        |place| used.contains(place),
    )
}
