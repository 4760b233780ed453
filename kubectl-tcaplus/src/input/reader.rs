//! From paths to schemas, in one version.

use std::{
    collections::{BTreeMap, HashSet},
    path::{Path, PathBuf},
    rc::Rc,
};

use anyhow::{Result, bail};
use tcaplus_schema::Printable;

use super::{
    manifests::{Objects, Parsed},
    render::Renderer,
    roots::Roots,
    schema::{Input, Origin, Sources},
    select::{Candidate, Joins, select},
    store::{File, Kind, Listed, Obstacle, Store, is_manifest, is_proto, walk},
};
use crate::{
    console::{count, list},
    finding::{Finding, shown},
};

/// How paths are read.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub recursive: bool,
    pub import_paths: &'a [PathBuf],
    pub namespace: Option<&'a str>,
    /// Take only table files and their imports from a flat folder too.
    pub tables_only: bool,
    /// Without one, a folder with a kustomization is a folder like any other.
    pub renderer: Option<&'a Renderer>,
    /// For the versions of a history.
    pub parsed: Option<&'a Parsed>,
}

/// What the paths hold.
pub struct Reading<'a> {
    options: Options<'a>,
    roots: Roots<'a>,
    /// One for each folder of `.proto` files.
    pub folders: Vec<Input>,
    loose: Vec<Candidate>,
    objects: Objects<'a>,
    pub remainder: Remainder,
}

/// What there is to know of a reading, apart from its schemas.
#[derive(Default)]
pub struct Remainder {
    /// Paths that the version does not have.
    pub absent: Vec<PathBuf>,
    /// Files in or below a folder that are no part of its schema.
    pub skipped: Vec<Listed>,
    /// Without `-R`, these hide only files that would be skipped.
    pub obstacles: Vec<Obstacle>,
    /// The paths that were named, and those of them that were rendered.
    pub named: Vec<PathBuf>,
    pub rendered: Vec<PathBuf>,
    /// Every file that was read, as it is named.
    pub read: Vec<File>,
    /// Every file in a schema, which counts those from import roots too.
    pub imported: Vec<Rc<Path>>,
    /// Warnings about folders of manifests, which belong to no one schema.
    pub findings: Vec<Finding>,
    /// See [`Roots::blind_spot`].
    pub blind_spot: Option<Rc<Path>>,
    pub has_folder: bool,
    pub has_empty_stream: bool,
    pub has_empty_file: bool,
}

impl<'a> Reading<'a> {
    pub fn of(store: &dyn Store, paths: &[PathBuf], options: Options<'a>, roots: Roots<'a>) -> Result<Self> {
        let objects = Objects::new(options.namespace);
        let (folders, loose, remainder) = Default::default();
        let mut reading = Self { options, roots, folders, loose, objects, remainder };
        let (mut manifests, mut seen) = (Vec::new(), HashSet::new());
        for path in paths.iter().filter(|path| seen.insert(*path)) {
            match store.open(path)? {
                None => reading.remainder.absent.push(path.clone()),
                Some(folder) if folder.entry.kind() == Kind::Folder => {
                    let rendered =
                        options.renderer.map(|renderer| renderer.kustomize(store, path, options.namespace));
                    if !reading.add_rendered(path, rendered.transpose()?.flatten()) {
                        manifests.extend(reading.folder(&folder)?);
                    }
                }
                Some(file) if is_proto(path) => {
                    reading.add_loose(
                        file,
                        if options.tables_only { Joins::WithTableOrImport } else { Joins::Always },
                    );
                }
                Some(file) => manifests.push(file),
            }
        }
        let rendered = options.renderer.map(|renderer| renderer.run_command(store, options.namespace));
        reading.add_rendered(Path::new("."), rendered.transpose()?.flatten());
        reading.remainder.named = paths.to_vec();
        if !reading.loose.is_empty() {
            // `check tables/*` also names the README.
            manifests.retain(|file| {
                is_manifest(&file.path)
                    || file.entry.kind() == Kind::Stream
                    || !Objects::glean(None, &file.path, &file.read().unwrap_or_default()).is_empty()
            });
        }
        let mut seen = HashSet::new();
        for file in manifests.into_iter().filter(|file| seen.insert(Rc::clone(&file.path))) {
            let bytes = file.read()?;
            match options.parsed {
                Some(parsed) => reading.objects.read_again(&file.path, &bytes, parsed)?,
                None => reading.objects.read(&file.path, &bytes)?,
            }
            let is_empty = bytes.trim_ascii().is_empty();
            reading.remainder.has_empty_stream |= is_empty && file.entry.kind() == Kind::Stream;
            reading.remainder.has_empty_file |= is_empty;
            reading.remainder.read.push(file);
        }
        Ok(reading)
    }

    fn add_rendered(&mut self, folder: &Path, inputs: Option<Vec<Input>>) -> bool {
        let Some(inputs) = inputs else { return false };
        self.objects.inputs.extend(inputs);
        self.remainder.rendered.push(folder.into());
        true
    }

    fn add_loose(&mut self, file: File, joins: Joins) {
        self.remainder.read.push(file.clone());
        let name = PathBuf::from(file.path.file_name().unwrap_or_default());
        self.loose.push(Candidate::new(file, &name, joins));
    }

    /// A folder with `.proto` files is a schema. Any other gives its manifests.
    fn folder(&mut self, folder: &File) -> Result<Vec<File>> {
        let Options { recursive, tables_only, .. } = self.options;
        let mut listing = walk(folder)?;
        let is_in_reach = |listed: &Listed| recursive || !listed.is_below();
        // kubectl makes no key of a link, but it does apply one.
        let is_table_file = |listed: &Listed| {
            is_proto(&listed.relative) && is_in_reach(listed) && (recursive || !listed.is_link)
        };
        let has_protos = listing.files.iter().any(is_table_file);
        let is_read = |listed: &Listed| match has_protos {
            true => is_table_file(listed),
            false => is_manifest(&listed.relative) && is_in_reach(listed),
        };
        let is_fatal = |obstacle: &Obstacle| {
            recursive
                || !has_protos && is_manifest(&obstacle.path) && obstacle.path.parent() == Some(&folder.path)
        };
        if let Some(index) = listing.obstacles.iter().position(is_fatal) {
            return Err(listing.obstacles.swap_remove(index).error);
        }
        let (read, skipped): (Vec<_>, Vec<_>) = listing.files.into_iter().partition(is_read);
        let unreadable = listing.obstacles.iter().filter(|obstacle| !obstacle.is_link);
        let mut findings =
            Vec::from_iter(unreadable.map(|obstacle| Finding::warning(format!("{:#}", obstacle.error))));
        findings.extend(skip_warnings(&skipped));
        self.remainder.has_folder = true;
        self.remainder.skipped.extend(skipped);
        self.remainder.obstacles.extend(listing.obstacles);
        if !has_protos && !read.is_empty() {
            self.remainder.findings.extend(findings);
            return Ok(read.into_iter().map(|listed| listed.file).collect());
        }

        self.remainder.read.extend(read.iter().map(|listed| listed.file.clone()));
        let joins = if recursive || tables_only { Joins::WithTableOrImport } else { Joins::Always };
        let candidates = read.into_iter().map(|listed| Candidate::new(listed.file, &listed.relative, joins));
        let sources = select(candidates.collect(), &self.roots)?;
        let origin =
            if has_protos && sources.files.is_empty() { Origin::TreeWithoutTables } else { Origin::Folder };
        let title = Printable(&folder.path.to_string_lossy()).to_string();
        self.folders
            .push(Input { findings, ..Input::new(title, origin(folder.path.to_path_buf()), sources) });
        Ok(Vec::new())
    }

    /// Each folder of `.proto` files is a schema, the loose ones are another, and manifests name theirs.
    pub fn finish(self) -> Result<(Vec<Input>, Remainder)> {
        let Self { roots, folders: mut inputs, loose, objects, mut remainder, .. } = self;
        if let Some(first) = loose.first().map(|first| first.file.path.to_path_buf()) {
            ensure_distinct_keys(&loose)?;
            let title = title(loose.iter().map(|candidate| &*candidate.file.path));
            inputs.push(Input::new(title, Origin::Files(first), select(loose, &roots)?));
        }
        remainder.blind_spot = roots.blind_spot();
        inputs.extend(objects.join());
        let sources = inputs.iter().flat_map(|input| input.sources.as_deref()).flat_map(Sources::paths);
        remainder.imported = HashSet::<_>::from_iter(sources).into_iter().cloned().collect();
        Ok((inputs, remainder))
    }
}

fn ensure_distinct_keys(loose: &[Candidate]) -> Result<()> {
    let mut paths = BTreeMap::new();
    for Candidate { file, name, .. } in loose {
        if let Some(other) = paths.insert(name, &file.path) {
            let (other, path) = (shown(other), shown(&file.path));
            bail!("{other} and {path} would be the same ConfigMap key; name the folder above them, with -R");
        }
    }
    Ok(())
}

fn skip_warnings(skipped: &[Listed]) -> Vec<Finding> {
    let protos = skipped.iter().filter(|listed| is_proto(&listed.relative));
    let (below, links): (Vec<_>, Vec<_>) = protos.partition(|listed| listed.is_below());
    let mut warnings = Vec::from_iter(links.iter().map(|link| {
        let path = shown(&link.file.path);
        Finding::warning(format!("{path} is left out, as kubectl would: it is a link; give -R to follow it"))
    }));
    if !below.is_empty() {
        let (files, paths) =
            (count(below.len(), ".proto file"), below.iter().map(|listed| shown(&listed.file.path)));
        warnings.push(Finding::warning(format!(
            "skipped {files} in subfolders: {}; give -R to read them",
            list(paths)
        )));
    }
    warnings
}

pub fn title<'p>(mut paths: impl Iterator<Item = &'p Path>) -> String {
    let first = paths.next().map(shown).unwrap_or_default();
    match paths.count() {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}
