//! The schemas that a command works on: one version, or an old and a new one.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use anyhow::{Result, bail, ensure};

use super::{
    history,
    manifests::with_stand_in,
    past::Past,
    reader::{Options, Reading, Remainder, title},
    render::kustomization,
    roots::{Root, Roots},
    schema::{Input, Origin, Sources},
    skipped::{self, Match},
    store::{Disk, git::Repository},
};
use crate::finding::{Finding, STDIN, shown};

pub struct Versions {
    pub old: Vec<Input>,
    pub new: Vec<Input>,
    /// What went before the old version, if Git knows.
    pub past: Option<Past>,
    /// If the old version is a path of its own, the paths of both. Only what lies below them tells files apart then.
    pub roots: Vec<PathBuf>,
    /// The paths that the revision lacks.
    pub added: Vec<PathBuf>,
}

/// At least one schema. If the paths hold none, it is an empty one, which does not compile.
pub fn read(paths: &[PathBuf], options: Options<'_>) -> Result<Vec<Input>> {
    read_one(paths, options, |_| Ok(()))
}

/// As [`read`], with a warning of the schemas in skipped manifests.
pub fn read_to_check(paths: &[PathBuf], options: Options<'_>) -> Result<Vec<Input>> {
    read_one(paths, options, |remainder| {
        remainder.findings.extend(skipped::manifest_warning(remainder));
        Ok(())
    })
}

/// As [`read`], for comparing with a cluster.
pub fn read_whole(paths: &[PathBuf], options: Options<'_>) -> Result<Vec<Input>> {
    read_one(paths, options, |remainder| {
        ensure_readable(remainder)?;
        skipped::ensure_no_tables(remainder)
    })
}

fn read_one(
    paths: &[PathBuf],
    options: Options<'_>,
    inspect: fn(&mut Remainder) -> Result<()>,
) -> Result<Vec<Input>> {
    let (mut inputs, mut remainder) = from_disk(paths, options, own_roots(options)?)?;
    ensure_present(&remainder.absent)?;
    inspect(&mut remainder)?;
    complete(&mut inputs, paths, remainder);
    Ok(with_stand_in(inputs))
}

pub fn ensure_kustomization(folder: &Path) -> Result<()> {
    ensure!(kustomization(&Disk, folder).is_some(), "-k {} has no kustomization.yaml", shown(folder));
    Ok(())
}

/// `from` is a path, a revision or `REVISION:PATH`.
pub fn read_both(
    from: &Path,
    since: Option<&str>,
    paths: &[PathBuf],
    options: Options<'_>,
) -> Result<Versions> {
    ensure!(
        from != STDIN || paths.iter().all(|path| path != STDIN),
        "only one of OLD and NEW can be standard input"
    );
    let (mut new, mut rest) = from_disk(paths, options, own_roots(options)?)?;
    ensure_readable(&mut rest)?;
    let name = from.to_string_lossy();
    let is_path = from == STDIN || from.symlink_metadata().is_ok();
    ensure!(
        !is_path || from == STDIN || !is_revision(&name),
        "{name} is both a path and a git revision; write ./{name} for the path, or {name}^0 for the revision"
    );
    let is_elsewhere = is_path || history::split(&name).is_some();
    let has_command = options.renderer.is_some_and(|renderer| renderer.command.is_some());
    ensure!(
        !is_elsewhere || !has_command && since.is_none(),
        "--render and --since need a git revision for --from"
    );
    let ((mut old, mut old_rest), past) = match history::split(&name) {
        _ if is_path => (old_from_disk(from, paths, options)?, None),
        Some((revision, path)) => (history::at_path(revision, path, options)?, None),
        None => history::of_paths(&name, since, paths, &new, options)?,
    };

    if is_path {
        ensure_apart(from, paths, &old_rest, &rest)?;
    }
    // A path that only the revision has was deleted, and that is a change like any other.
    rest.absent.retain(|path| is_elsewhere || old_rest.absent.contains(path));
    ensure_present(&rest.absent)?;
    skipped::ensure_unchanged(
        &old_rest,
        &rest,
        [&old, &new],
        if is_elsewhere { Match::BelowItsFolder } else { Match::Path },
    )?;

    // Both versions skip the same, so `check` is the place to say so.
    new.iter_mut()
        .filter(|input| input.declared().is_none() && input.digest().is_some())
        .for_each(|input| input.findings.clear());
    rest.findings = old_rest.blind_spot.take().map(|path| shared_import(&path)).into_iter().collect();
    let roots = if is_elsewhere { [&old_rest.named, paths].concat() } else { Vec::new() };
    let added = std::mem::take(&mut old_rest.absent);
    if is_elsewhere {
        complete(&mut old, &[from.to_owned()], old_rest);
    }
    // All resources may be deleted. But a render with nothing in it has more likely failed, and must not
    // pass.
    if !new.is_empty() || old.is_empty() || rest.has_empty_stream {
        complete(&mut new, paths, rest);
    } else if is_elsewhere && rest.has_empty_file {
        bail!(
            "the new manifest is empty, as after a render that failed; if that is meant, write a comment in it"
        );
    }
    Ok(Versions { old: with_stand_in(old), new: with_stand_in(new), past, roots, added })
}

fn from_disk(paths: &[PathBuf], options: Options<'_>, roots: Roots<'_>) -> Result<(Vec<Input>, Remainder)> {
    Reading::of(&Disk, paths, options, roots)?.finish()
}

/// The old version's import roots lie to it as the new version's lie to that.
fn old_from_disk(from: &Path, paths: &[PathBuf], options: Options<'_>) -> Result<(Vec<Input>, Remainder)> {
    let folder = |path: &Path| {
        let real = path.canonicalize().ok()?;
        Some(if real.is_dir() { real } else { real.parent()?.to_owned() })
    };
    let counterpart = |root: &Path| {
        let root = root.canonicalize().ok()?;
        let way = pathdiff::diff_paths(&root, folder(paths.first()?)?)?;
        folder(from)?.join(way).canonicalize().ok().filter(|old| *old != root && old.is_dir())
    };
    let roots = options.import_paths.iter().map(|path| match counterpart(path) {
        Some(path) => Root { store: &Disk, path, is_shared: false },
        None => Root { store: &Disk, path: path.clone(), is_shared: true },
    });
    let (inputs, mut remainder) = from_disk(&[from.to_owned()], options, roots.collect())?;
    ensure_present(&remainder.absent)?;
    ensure_readable(&mut remainder)?;
    Ok((inputs, remainder))
}

fn own_roots(options: Options<'_>) -> Result<Roots<'static>> {
    let root = |path: &PathBuf| {
        ensure!(path.is_dir(), "-I {} is not a folder; check its spelling", shown(path));
        Ok(Root { store: &Disk, path: path.clone(), is_shared: false })
    };
    options.import_paths.iter().map(root).collect()
}

fn complete(inputs: &mut Vec<Input>, paths: &[PathBuf], remainder: Remainder) {
    if inputs.is_empty() {
        let origin = Origin::Files(paths.first().cloned().unwrap_or_default());
        inputs.push(Input::new(title(paths.iter().map(PathBuf::as_path)), origin, Sources::empty()));
    }
    inputs[0].findings.extend(remainder.findings);
}

fn ensure_present(absent: &[PathBuf]) -> Result<()> {
    match absent.first() {
        Some(path) => {
            bail!("cannot read {}: there is no such file or folder; check its spelling", shown(path))
        }
        None => Ok(()),
    }
}

/// A folder that cannot be listed may hide a change.
fn ensure_readable(remainder: &mut Remainder) -> Result<()> {
    let index = remainder.obstacles.iter().position(|obstacle| !obstacle.is_link);
    index.map_or(Ok(()), |index| Err(remainder.obstacles.swap_remove(index).error))
}

fn is_revision(name: &str) -> bool {
    let could_be = !name.starts_with(['.', '/']) && !name.ends_with('/');
    could_be && Repository::current().is_ok_and(|repository| repository.knows(name))
}

/// Files that are compared with themselves always pass, as when a clone lacks the branch that was meant.
fn ensure_apart(from: &Path, paths: &[PathBuf], old: &Remainder, new: &Remainder) -> Result<()> {
    let files = |remainder: &Remainder| -> HashSet<PathBuf> {
        remainder.read.iter().filter_map(|file| std::path::absolute(&file.path).ok()).collect()
    };
    let is_from =
        |path: &PathBuf| path.canonicalize().is_ok_and(|real| from.canonicalize().ok() == Some(real));
    ensure!(
        !paths.iter().any(is_from) && files(old).is_disjoint(&files(new)),
        "{} is read as a path, so files would be compared with themselves; give a git revision that this clone \
         has, or a copy outside the new paths",
        shown(from)
    );
    Ok(())
}

fn shared_import(path: &Path) -> Finding {
    Finding::warning(format!(
        "both versions import {}, so a change in it is not seen; keep an import root beside each version",
        shown(path)
    ))
}
