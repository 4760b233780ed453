//! Picks one schema's files: those that must be in it, and what they import.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    path::{Path, PathBuf},
    rc::Rc,
};

use anyhow::Result;
use kubectl_tcaplus::manifest::{Content, is_config_map_key};
use tcaplus_schema::{Files, Found, Import, Keys, imports, key_of, may_declare_table};

use super::{
    roots::Roots,
    schema::{Homes, Sources, size_warning},
    store::File,
};
use crate::finding::{Finding, shown};

/// A file that may join the schema.
#[derive(Clone)]
pub struct Candidate {
    pub file: File,
    /// Its path below the import root, with `/`.
    pub name: String,
    pub joins: Joins,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Joins {
    /// As with `kubectl create configmap --from-file`.
    Always,
    WithTableOrImport,
    WhenImported,
}

impl Candidate {
    pub fn new(file: File, relative: &Path, joins: Joins) -> Self {
        let name = Vec::from_iter(relative.iter().map(|part| part.to_string_lossy())).join("/");
        Self { file, name, joins }
    }
}

struct Member {
    candidate: Candidate,
    bytes: Vec<u8>,
    imports: Vec<Import>,
    /// The paths by which other files import it.
    known_as: BTreeSet<String>,
}

pub fn select(candidates: Vec<Candidate>, roots: &Roots<'_>) -> Result<Sources> {
    let mut by_key: HashMap<String, Vec<&Candidate>> = HashMap::new();
    let mut selection = Selection::default();
    for candidate in &candidates {
        by_key
            .entry(key(&candidate.name).unwrap_or_else(|_| candidate.name.clone()))
            .or_default()
            .push(candidate);
        if candidate.joins != Joins::WhenImported {
            let bytes = candidate.file.read()?;
            // An encrypted file declares nothing that can be seen, and must not pass for that reason.
            if candidate.joins == Joins::Always || may_declare_table(&bytes) || is_binary(&bytes) {
                selection.push(candidate, bytes);
            }
        }
    }

    let keys: Keys<'_> = by_key.keys().map(String::as_str).collect();
    let mut next = 0;
    while let Some(member) = selection.members.get(next) {
        next += 1;
        for Import { path, .. } in member.imports.clone() {
            let found = keys.find(&path);
            let outside = match found {
                Found::Key(_) | Found::WellKnown | Found::Options { copy: Some(_) } => None,
                _ => roots.find(&path)?,
            };
            if let Some((file, relative)) = outside {
                selection.import(&Candidate::new(file, &relative, Joins::WhenImported), &path)?;
            } else if let Some(key) = found.key() {
                by_key[key].iter().try_for_each(|candidate| selection.import(candidate, &path))?;
            }
        }
    }
    roots.check_shared(selection.members.iter().map(|member| (&member.candidate.file, &member.bytes[..])));
    Ok(selection.finish())
}

fn is_binary(bytes: &[u8]) -> bool {
    encoding_rs::UTF_8.decode(bytes).0.contains('\0')
}

/// The name of a file in the root is its key, as it is in a flat folder.
fn key(name: &str) -> Result<String, String> {
    if is_config_map_key(name) {
        Ok(name.to_owned())
    } else {
        key_of(name).map_err(|error| error.to_string())
    }
}

#[derive(Default)]
struct Selection {
    members: Vec<Member>,
    by_path: HashMap<Rc<Path>, usize>,
    by_real_path: HashMap<PathBuf, usize>,
}

impl Selection {
    fn push(&mut self, candidate: &Candidate, bytes: Vec<u8>) -> usize {
        let Candidate { file, name, .. } = candidate;
        let index = self.members.len();
        self.by_path.insert(Rc::clone(&file.path), index);
        self.by_real_path.extend(file.entry.real_path().map(|real| (real, index)));
        let candidate = candidate.clone();
        self.members.push(Member {
            candidate,
            imports: imports(name, &bytes),
            bytes,
            known_as: BTreeSet::new(),
        });
        index
    }

    /// An import root may lead to a file that is a member already, by another path.
    fn import(&mut self, candidate: &Candidate, path: &str) -> Result<()> {
        let by_real_path = || self.by_real_path.get(&candidate.file.entry.real_path().ok()?);
        let index = match self.by_path.get(&candidate.file.path).or_else(by_real_path) {
            Some(&index) => index,
            None => self.push(candidate, candidate.file.read()?),
        };
        self.members[index].known_as.insert(path.to_owned());
        Ok(())
    }

    fn finish(self) -> Sources {
        let (mut paths, mut findings) = (BTreeMap::new(), Vec::new());
        let (mut files, mut imports) = (Vec::new(), Vec::new());
        for member in self.members {
            let path = Rc::clone(&member.candidate.file.path);
            let (mut key, problem) = member.key();
            findings.extend(problem);
            if let Some(other) = paths.get(&key) {
                let (other, path) = (shown(Rc::as_ref(other)), shown(&path));
                findings.push(Finding::error(format!(
                    "{other} and {path} would both be the key {key}; rename one"
                )));
                key = path;
            }
            paths.insert(key.clone(), path);
            imports.extend(member.imports.into_iter().map(|import| (key.clone(), import)));
            files.push((key, member.bytes));
        }
        let Content { files, object_bytes } = Content::new(files.into_iter().collect::<Files>());
        let mut sources = Sources::new(files, Homes::Paths(paths));
        findings.extend(doubtful_imports(&sources, imports));
        sources.findings = findings.into_iter().chain(size_warning(object_bytes)).collect();
        sources
    }
}

impl Member {
    /// Its own, unless the compiler would not find it by the path that others import.
    fn key(&self) -> (String, Option<Finding>) {
        let Candidate { file, name, joins } = &self.candidate;
        let serves = |name: &&String| {
            let key = key(name).unwrap_or_else(|_| name.to_string());
            let keys = Keys::from_iter([key.as_str()]);
            self.known_as.iter().all(|path| keys.find(path).key().is_some())
        };
        let name = [name].into_iter().chain(&self.known_as).find(serves).unwrap_or(name);
        match key(name) {
            Ok(key) => (key, None),
            Err(_) if *joins == Joins::Always => {
                let message =
                    format!("{name} cannot be a ConfigMap key; use letters, digits, '-', '_' and '.'");
                (name.clone(), Some(Finding::warning(message)))
            }
            Err(cause) => {
                let message = format!("{} cannot become a ConfigMap key: {cause}", shown(&file.path));
                (name.clone(), Some(Finding::error(message)))
            }
        }
    }
}

/// The compiler falls back on a file's base name. Here the folders are known, and may say otherwise.
fn doubtful_imports(sources: &Sources, imports: Vec<(String, Import)>) -> Vec<Finding> {
    let Homes::Paths(paths) = &sources.homes else { return Vec::new() };
    let keys: Keys<'_> = paths.keys().map(String::as_str).collect();
    let doubt = |(importer, Import { path, mut location, .. }): (String, Import)| {
        let Found::BaseName(key) = keys.find(&path) else { return None };
        let named = path.split(['/', '\\']).filter(|part| !matches!(*part, "" | "." | ".."));
        if std::path::absolute(&paths[key]).ok()?.ends_with(PathBuf::from_iter(named)) {
            return None;
        }
        location.file = importer;
        let message = format!(
            "import \"{path:.120}\" takes {}, which only has the same name; if another is meant, give -R or -I",
            shown(&paths[key])
        );
        Some(Finding::warning(message).at(sources.place(&location)?))
    };
    imports.into_iter().filter_map(doubt).collect()
}
