//! Files in or below a folder that were not read. A change in one of them must not pass unseen.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    path::{Path, PathBuf},
};

use anyhow::{Result, bail};
use kubectl_tcaplus::manifest::Owner;
use tcaplus_api::Target;
use tcaplus_planner::Guard;
use tcaplus_schema::{Files, may_declare_table};

use super::{
    manifests::{Objects, owner},
    reader::Remainder,
    schema::Input,
    store::{File, KUSTOMIZATIONS, Listed, is_proto},
};
use crate::{
    console::list,
    finding::{Finding, shown},
};

/// How a skipped file is found in the other version.
#[derive(Clone, Copy)]
pub enum Match {
    Path,
    BelowItsFolder,
}

/// `schemas` are what was read of each version.
pub fn ensure_unchanged(old: &Remainder, new: &Remainder, schemas: [&[Input]; 2], by: Match) -> Result<()> {
    if matches!(by, Match::BelowItsFolder) && !(old.has_folder && new.has_folder) {
        return ensure_no_tables(old).and_then(|()| ensure_no_tables(new));
    }
    let key = |listed: &'_ Listed| match by {
        Match::Path => listed.file.path.to_path_buf(),
        Match::BelowItsFolder => listed.relative.clone(),
    };
    ensure_nothing_to_render(old, new, by)?;

    let mut versions: BTreeMap<PathBuf, (Option<&Listed>, Vec<&Listed>)> = BTreeMap::new();
    unread(old).for_each(|listed| versions.entry(key(listed)).or_default().0 = Some(listed));
    unread(new).for_each(|listed| versions.entry(key(listed)).or_default().1.push(listed));
    let is_hidden =
        |listed: &Listed| old.obstacles.iter().any(|obstacle| listed.file.path.starts_with(&obstacle.path));

    for (was, is) in versions.into_values() {
        match (was, &is[..]) {
            (Some(was), []) if differs(Some(&was.file), None, schemas)? => return refuse(was),
            _ => {}
        }
        for is in is {
            if !is_hidden(is) && differs(was.map(|was| &was.file), Some(&is.file), schemas)? {
                return refuse(is);
            }
        }
    }
    Ok(())
}

/// A kustomization or a chart that was not rendered may do anything with the files in its folder.
fn ensure_nothing_to_render(old: &Remainder, new: &Remainder, by: Match) -> Result<()> {
    let manifests = |remainder: &Remainder| -> BTreeMap<PathBuf, File> {
        let all = remainder.read.iter().chain(unread(remainder).map(|listed| &listed.file));
        let root = |file: &File| {
            remainder
                .named
                .iter()
                .find(|root| matches!(by, Match::BelowItsFolder) && file.path.starts_with(root))
        };
        let key = |file: &File| {
            root(file).and_then(|root| file.path.strip_prefix(root).ok()).unwrap_or(&file.path).to_owned()
        };
        all.filter(|file| !is_proto(&file.path)).map(|file| (key(file), file.clone())).collect()
    };
    let (old, new) = (manifests(old), manifests(new));
    let all = || new.iter().chain(&old);
    let is_recipe =
        |key: &&PathBuf| KUSTOMIZATIONS.iter().chain(&["Chart.yaml"]).any(|name| key.ends_with(name));
    let folders: HashSet<&Path> =
        all().map(|(key, _)| key).filter(is_recipe).filter_map(|key| key.parent()).collect();
    let content = |file: Option<&File>| file.and_then(|file| text(file.read().ok()?));
    let within = || all().filter(|(key, _)| key.ancestors().any(|folder| folders.contains(folder)));
    let is_ours = |(_, file): (_, &File)| {
        content(Some(file)).is_some_and(|it| it.contains("Tcaplus") || it.contains(".proto"))
    };
    match within().find(|(key, _)| content(old.get(*key)) != content(new.get(*key))) {
        Some((_, file)) if within().any(is_ours) => bail!(
            "{} has changed, and its kustomization or chart is not rendered; give -k FOLDER or --render COMMAND",
            shown(&file.path)
        ),
        _ => Ok(()),
    }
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

/// Names the skipped manifests that hold `.proto` keys.
pub fn manifest_warning(remainder: &Remainder) -> Option<Finding> {
    let holds_files = |file: &&File| {
        let objects = Objects::glean(None, &file.path, &file.read().unwrap_or_default());
        objects.iter().any(|input| input.digest().is_some())
    };
    let manifests = unread(remainder).map(|listed| &listed.file).filter(|file| !is_proto(&file.path));
    let paths = list(manifests.filter(holds_files).map(|file| shown(&file.path)));
    (!paths.is_empty())
        .then(|| Finding::warning(format!("skipped the .proto keys in {paths}; name those manifests too")))
}

/// Those that no other path or import has brought in.
fn unread(remainder: &Remainder) -> impl Iterator<Item = &Listed> {
    let read = remainder.read.iter().map(|file| &file.path).chain(&remainder.imported);
    let read: HashSet<PathBuf> = read.filter_map(|path| std::path::absolute(path).ok()).collect();
    let rendered =
        Vec::from_iter(remainder.rendered.iter().filter_map(|folder| std::path::absolute(folder).ok()));
    let is_rendered =
        move |path: &Path| !is_proto(path) && rendered.iter().any(|folder| path.starts_with(folder));
    let is_read = move |path: &Path| {
        std::path::absolute(path).is_ok_and(|path| read.contains(&path) || is_rendered(&path))
    };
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

fn differs(old: Option<&File>, new: Option<&File>, schemas: [&[Input]; 2]) -> Result<bool> {
    let Some(path) = old.or(new).map(|file| &file.path) else { return Ok(false) };
    let [old, new] = [old, new].map(|file| file.map(File::read).transpose());
    let (old, new) = (old?, new?);
    if old == new {
        return Ok(false);
    }
    if is_proto(path) {
        return Ok(old.map(text) != new.map(text));
    }
    let [old, new] = [old, new].map(|bytes| Objects::glean(None, path, &bytes.unwrap_or_default()));
    let [old, new] = [(&old, schemas[0]), (&new, schemas[1])].map(|(objects, schemas)| {
        Vec::from_iter(objects.iter().map(|object| Essentials::of(object, schemas)))
    });
    // A new resource that only names a ConfigMap brings no tables of its own.
    let with_files = new.iter().filter(|it| it.digest.is_some());
    Ok(!are_among(old.iter(), &new) || !are_among(with_files, &old))
}

/// As the compiler reads it, so that a checkout's line ends are no change.
fn text(bytes: Vec<u8>) -> Option<String> {
    Files::from_iter([(".proto".to_owned(), bytes)]).text(".proto").map(Into::into)
}

fn are_among<'i>(
    mut objects: impl Iterator<Item = &'i Essentials<'i>>,
    others: &'i [Essentials<'i>],
) -> bool {
    let mut by_owner: HashMap<_, Vec<_>> = HashMap::new();
    others.iter().for_each(|other| by_owner.entry(other.owner).or_default().push(other));
    objects.all(|object| by_owner.get(&object.owner).is_some_and(|all| all.contains(&object)))
}

/// All of an object that decides what becomes of its tables.
#[derive(PartialEq)]
struct Essentials<'i> {
    owner: Option<&'i Owner>,
    digest: Option<&'i str>,
    config_map: Option<&'i str>,
    target: Option<&'i Target>,
    guard: Option<&'i Guard>,
    is_suspended: bool,
    /// One that follows the files that were read holds nothing back.
    other_pin: Option<&'i str>,
}

impl<'i> Essentials<'i> {
    fn of(input: &'i Input, schemas: &[Input]) -> Self {
        let pin = input.resource().and_then(|it| it.pin.as_deref());
        Self {
            owner: owner(input),
            digest: input.digest(),
            config_map: input.config_map(),
            target: input.target(),
            guard: input.resource().map(|it| &it.guard),
            is_suspended: input.resource().is_some_and(|it| it.is_suspended),
            other_pin: pin.filter(|pin| schemas.iter().all(|it| it.digest() != Some(pin))),
        }
    }
}
