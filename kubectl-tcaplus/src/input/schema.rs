//! One schema as it was read: its files, where they are, and what its manifest says about it.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    rc::Rc,
};

use kubectl_tcaplus::manifest::{Name, Owner, Span};
use tcaplus_api::Target;
use tcaplus_schema::{Files, Location};

use super::declared::{Declared, Group, group_of};
use crate::{
    finding::{Finding, Line, Place},
    object_name,
};

/// Client-side apply keeps a copy of the object in an annotation, and those hold 256 KiB in all.
const ANNOTATION_KIB: usize = 256;
const NEAR_ANNOTATION_KIB: usize = 200;

#[derive(Clone)]
pub struct Input {
    pub title: String,
    pub origin: Origin,
    /// The files, or the name of the ConfigMap that has them and was not given.
    pub sources: Result<Rc<Sources>, Name>,
    /// What is wrong with this input alone.
    pub findings: Vec<Finding>,
}

#[derive(Clone)]
pub enum Origin {
    Folder(PathBuf),
    /// A folder that has `.proto` files below it, of which none declares a table.
    TreeWithoutTables(PathBuf),
    /// The `.proto` files that were named one by one.
    Files(PathBuf),
    Object(Box<Declared>),
}

impl Input {
    pub fn new(title: String, origin: Origin, sources: Sources) -> Self {
        Self { title, origin, sources: Ok(Rc::new(sources)), findings: Vec::new() }
    }

    pub fn declared(&self) -> Option<&Declared> {
        if let Origin::Object(declared) = &self.origin { Some(declared) } else { None }
    }

    pub fn resource(&self) -> Option<&Declared> {
        self.declared().filter(|declared| matches!(declared.owner, Owner::Tcaplus(_)))
    }

    pub fn target(&self) -> Option<&Target> {
        self.declared()?.target.as_deref()
    }

    pub fn group(&self) -> Option<Group<'_>> {
        self.target().map(group_of)
    }

    pub fn recycles(&self) -> bool {
        self.target().is_some_and(|target| target.deletion_policy.recycles())
    }

    pub fn namespace(&self) -> Option<&str> {
        self.declared()?.name().namespace.as_deref()
    }

    /// Where a field of its manifest is.
    pub fn place_of(&self, field: &str) -> Place {
        self.declared().map_or_else(|| self.place(), |declared| declared.place_of(field))
    }

    /// The name of the ConfigMap that a resource follows, without the hash of a generated one.
    pub fn config_map(&self) -> Option<&str> {
        self.declared()?.reference.as_deref().map(object_name::without_hash)
    }

    /// The folder that stands for that ConfigMap, if one does.
    pub fn stand_in(&self) -> Option<&Path> {
        self.declared()?.stand_in.as_deref()
    }

    pub fn digest(&self) -> Option<&str> {
        self.sources.as_ref().ok().filter(|sources| !sources.files.is_empty()).map(|sources| &*sources.digest)
    }

    /// Its folder, first file or manifest.
    pub fn path(&self) -> &Path {
        match &self.origin {
            Origin::Folder(path) | Origin::TreeWithoutTables(path) | Origin::Files(path) => path,
            Origin::Object(declared) => &declared.line.path,
        }
    }

    /// The files that it was read from.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        let of_sources = self.sources.iter().flat_map(|sources| sources.paths()).map(|path| &**path);
        of_sources.chain(self.declared().map(|declared| &*declared.line.path))
    }

    /// Where to put what concerns it as a whole.
    pub fn place(&self) -> Place {
        let first_file = || {
            let sources = self.sources.as_ref().ok()?;
            let file = sources.files.iter().next()?.0.to_owned();
            sources.place(&Location { file, line: 1, column: 1, length: 0 })
        };
        match self.declared() {
            Some(declared) => declared.place_of(""),
            None => {
                first_file().unwrap_or_else(|| Place::Manifest(Line { path: self.path().into(), number: 1 }))
            }
        }
    }
}

/// The files of one folder, ConfigMap or template. Resources that name one ConfigMap share this.
pub struct Sources {
    pub files: Rc<Files>,
    pub digest: String,
    pub homes: Homes,
    /// Their manifest is not all UTF-8, so U+FFFD in them stands for bytes that were lost.
    pub is_lossy: bool,
    /// What is wrong with them, apart from what the compiler finds.
    pub findings: Vec<Finding>,
}

/// Where each key's file is.
pub enum Homes {
    Paths(BTreeMap<String, Rc<Path>>),
    Manifest(Rc<Path>, Vec<(String, Span)>),
}

impl Sources {
    pub fn new(files: Files, homes: Homes) -> Self {
        Self { digest: files.digest(), files: Rc::new(files), homes, is_lossy: false, findings: Vec::new() }
    }

    pub fn empty() -> Self {
        Self::new(Files::default(), Homes::Paths(BTreeMap::new()))
    }

    pub fn paths(&self) -> Vec<&Rc<Path>> {
        match &self.homes {
            Homes::Paths(paths) => paths.values().collect(),
            Homes::Manifest(path, _) => vec![path],
        }
    }

    pub fn place(&self, location: &Location) -> Option<Place> {
        Some(match &self.homes {
            Homes::Paths(paths) => {
                let line = Line { path: Rc::clone(paths.get(&location.file)?), number: location.line };
                Place::File(location.clone(), line)
            }
            Homes::Manifest(path, spans) => {
                let (_, span) = spans[spans.binary_search_by(|(key, _)| key.cmp(&location.file)).ok()?];
                Place::Embedded(
                    location.clone(),
                    Line { path: Rc::clone(path), number: span.line(location.line) },
                )
            }
        })
    }
}

/// For an object that takes `bytes` as JSON.
pub fn size_warning(bytes: usize) -> Option<Finding> {
    let kib = bytes.div_ceil(1024);
    (kib > NEAR_ANNOTATION_KIB).then(|| {
        Finding::warning(format!(
            "kubectl apply would copy {kib} KiB into an annotation, and fails past {ANNOTATION_KIB} KiB; \
             use kubectl apply --server-side"
        ))
    })
}
