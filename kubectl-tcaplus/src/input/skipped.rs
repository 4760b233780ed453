//! Files in or below a folder that were not read. A change in one of them must not pass unseen.

use std::{
    collections::{BTreeMap, HashSet},
    path::{Path, PathBuf},
};

use anyhow::{Result, bail};
use kubectl_tcaplus::manifest::Owner;
use tcaplus_schema::{Files, may_declare_table};

use super::{
    manifests::{Objects, owner},
    reader::Remainder,
    store::{File, Listed, is_proto},
    target::{Lines, Target},
};
use crate::finding::shown;

/// How a skipped file is found in the other version.
#[derive(Clone, Copy)]
pub enum Match {
    Path,
    BelowItsFolder,
}

pub fn ensure_unchanged(old: &Remainder, new: &Remainder, by: Match) -> Result<()> {
    if matches!(by, Match::BelowItsFolder) && !(old.has_folder && new.has_folder) {
        return ensure_no_tables(old).and_then(|()| ensure_no_tables(new));
    }
    let key = |listed: &'_ Listed| match by {
        Match::Path => listed.file.path.to_path_buf(),
        Match::BelowItsFolder => listed.relative.clone(),
    };
    let mut versions: BTreeMap<PathBuf, (Option<&Listed>, Vec<&Listed>)> = BTreeMap::new();
    unread(old).for_each(|listed| versions.entry(key(listed)).or_default().0 = Some(listed));
    unread(new).for_each(|listed| versions.entry(key(listed)).or_default().1.push(listed));
    let is_hidden =
        |listed: &Listed| old.obstacles.iter().any(|obstacle| listed.file.path.starts_with(&obstacle.path));

    for (was, is) in versions.into_values() {
        match (was, &is[..]) {
            (Some(was), []) if differs(Some(&was.file), None)? => return refuse(was),
            _ => {}
        }
        for is in is {
            if !is_hidden(is) && differs(was.map(|was| &was.file), Some(&is.file))? {
                return refuse(is);
            }
        }
    }
    Ok(())
}

/// For a folder whose other version is a manifest or a cluster, and has no subfolders to compare with.
pub fn ensure_no_tables(remainder: &Remainder) -> Result<()> {
    for Listed { file, .. } in unread(remainder).filter(|listed| is_proto(&listed.relative)) {
        if may_declare_table(&file.read()?) {
            bail!(
                "{} declares a table, but is skipped; give -R, or name the .proto files",
                shown(&file.path)
            );
        }
    }
    Ok(())
}

/// Those that no other path or import has brought in.
fn unread(remainder: &Remainder) -> impl Iterator<Item = &Listed> {
    let read = remainder.read.iter().map(|file| &file.path).chain(&remainder.imported);
    let read: HashSet<PathBuf> = read.filter_map(|path| std::path::absolute(path).ok()).collect();
    let is_read = move |path: &Path| std::path::absolute(path).is_ok_and(|path| read.contains(&path));
    remainder.skipped.iter().filter(move |listed| !is_read(&listed.file.path))
}

fn refuse(listed: &Listed) -> Result<()> {
    let path = shown(&listed.file.path);
    if is_proto(&listed.relative) {
        bail!("{path} differs between the versions, but is skipped; give -R, or name the .proto files");
    }
    bail!(
        "{path} changes a resource or its tables, but is skipped; name it too or, in a folder with no .proto \
         file, give -R"
    )
}

fn differs(old: Option<&File>, new: Option<&File>) -> Result<bool> {
    let Some(path) = old.or(new).map(|file| &file.path) else { return Ok(false) };
    let [old, new] = [old, new].map(|file| file.map(File::read).transpose());
    let (old, new) = (old?, new?);
    if old == new {
        return Ok(false);
    }
    if is_proto(path) {
        return Ok(old.map(text) != new.map(text));
    }
    let [old, new] = [old, new].map(|bytes| {
        let mut objects = Objects::new(None);
        // A template or a patch is no manifest, and what it renders cannot be known here.
        _ = objects.read(path, &bytes.unwrap_or_default());
        essentials(objects)
    });
    Ok(old.iter().any(|object| !new.contains(object)))
}

/// As the compiler reads it, so that a checkout's line ends are no change.
fn text(bytes: Vec<u8>) -> Option<String> {
    Files::from_iter([(".proto".to_owned(), bytes)]).text(".proto").map(Into::into)
}

/// All that `plan` would judge. A new pin or approval goes with a change to the files, and is not one.
fn essentials(objects: Objects<'_>) -> Vec<(Option<Owner>, Option<String>, Option<Target>)> {
    let inputs = objects.inputs.iter().filter(|input| input.resource().is_some() || input.digest().is_some());
    let target = |target: &Target| Target { lines: Lines::default(), ..target.clone() };
    inputs
        .map(|input| (owner(input).cloned(), input.digest().map(str::to_owned), input.target().map(target)))
        .collect()
}
