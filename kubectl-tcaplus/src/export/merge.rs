//! Makes one set of files out of the versions that tables hold. Each table keeps the upload that last changed it,
//! so a group often holds several versions of one file.

use std::collections::{BTreeMap, BTreeSet};

use tcaplus_schema::{Files, Plan, Schema, Severity, compare, compile, render};
use tcaplus_tencent::FileContent;

use super::{live::Version, names};
use crate::console::list;

type Folder = BTreeMap<String, Vec<u8>>;

#[derive(Default)]
pub struct Merged {
    pub files: Files,
    /// Versions for a person to merge by hand. Their names do not end in `.proto`.
    pub spare: Folder,
    pub tables: usize,
    pub notes: BTreeSet<String>,
    /// Why the files are not exactly the live tables.
    pub faults: Vec<String>,
}

/// The files chosen so far.
struct Choice {
    folder: Folder,
    schema: Schema,
}

/// The authors' own text where that will do. A table that keeps what its files lack is in no such text.
pub fn merge(versions: &[Version]) -> Merged {
    let has_kept = versions.iter().flat_map(|version| &version.files).any(|file| names::is_rendered(file));
    has_kept.then(|| rendered(versions)).flatten().unwrap_or_else(|| as_written(versions))
}

/// `None` if one type has several shapes, or some files do not compile.
fn rendered(versions: &[Version]) -> Option<Merged> {
    let compiled =
        versions.iter().rev().map(|version| compile(&named(version, key).into_iter().collect()).ok());
    let compiled: Vec<_> = compiled.collect::<Option<_>>()?;
    let parts = versions.iter().rev().zip(&compiled);
    let live = Schema::gather(
        parts.flat_map(|(version, it)| version.tables.iter().map(|table| (&it.schema, &**table))),
    );
    let tables = versions.iter().map(|version| version.tables.len()).sum();
    let [upload] = &render(&live, &compiled).ok().filter(|_| live.tables().len() == tables)?[..] else {
        return None;
    };
    let names = upload.files.iter().enumerate();
    let names = Vec::from_iter(
        names.map(|(index, it)| (format!("{}.proto", it.name), format!("tables-{index}.proto"))),
    );
    let files = upload.files.iter().zip(&names);
    let files =
        files.map(|(file, (_, name))| (name.clone(), names::with_imports(file.text.as_bytes(), &names)));
    let note =
        "a table keeps what its files lacked, so the files are written from the schema, without comments";
    Some(Merged { files: files.collect(), tables, notes: [note.into()].into(), ..Merged::default() })
}

/// Takes the newest version whole, and of each older one what its tables still need.
fn as_written(versions: &[Version]) -> Merged {
    let mut merged = Merged::default();
    let mut choice = Choice { folder: Folder::new(), schema: Schema::default() };
    let mut live = BTreeSet::new();
    let mut seen: BTreeMap<String, (Vec<u8>, &Version)> = BTreeMap::new();
    for version in versions {
        let tables = list(&version.tables);
        live.extend(version.tables.iter().map(String::as_str));
        let own = named(version, key);
        for (key, bytes) in &own {
            let (newest, holder) = seen.entry(key.clone()).or_insert_with(|| (bytes.clone(), version));
            if newest != bytes {
                let newer = list(&holder.tables);
                merged.notes.insert(format!(
                    "tables hold different versions of {key}: {newer} the newest, {tables} an older one"
                ));
            }
        }
        for name in version.files.iter().map(|file| names::own(file)).filter(|name| names::key(name) != *name)
        {
            merged.notes.insert(format!(
                "the file \"{name:.200}\" is called {}, which a ConfigMap can hold",
                names::key(&name)
            ));
        }

        match choice.admit(version, &own, &mut merged.notes) {
            Ok(()) => merged.tables += version.tables.len(),
            Err(cause) => {
                let spare = version.files.iter().map(|file| (key(file), file.id));
                let spare = spare.filter(|(key, _)| choice.folder.get(key) != own.get(key));
                let spare =
                    Folder::from_iter(spare.map(|(key, id)| (format!("{key}.{id}"), own[&key].clone())));
                merged.faults.push(format!(
                    "the files do not match the live {tables}: {cause}. Edit them by what is live, which is in {}",
                    list(spare.keys())
                ));
                merged.spare.extend(spare);
            }
        }
    }
    let absent =
        list(choice.schema.tables().iter().map(|table| table.name()).filter(|name| !live.contains(name)));
    if !absent.is_empty() {
        merged.notes.insert(format!(
            "the files also declare what this group lacks, and the resource would create: {absent}"
        ));
    }
    Merged { files: choice.folder.into_iter().collect(), ..merged }
}

impl Choice {
    /// Adds what it takes to declare the version's tables exactly as they are live. No earlier file changes.
    fn admit(&mut self, version: &Version, own: &Folder, notes: &mut BTreeSet<String>) -> Result<(), String> {
        let of_tables =
            |schema: &Schema| Schema::gather(version.tables.iter().map(|table| (schema, table.as_str())));
        let live = of_tables(&schema_of(own)?);
        if live.tables().len() < version.tables.len() {
            return Err("its own files do not declare every one".into());
        }
        let difference = |schema: &Schema| compare(&live, &of_tables(schema));
        let first = difference(&self.schema);
        if first.changes().is_empty() {
            return Ok(());
        }

        // A namesake may be an older version of a file that is taken, or another file altogether.
        let clashes =
            |file: &FileContent| self.folder.get(&key(file)).is_some_and(|taken| *taken != own[&key(file)]);
        let apart = |file: &FileContent| match clashes(file) {
            true => format!("{}-{}.proto", key(file).trim_end_matches(".proto"), file.id),
            false => key(file),
        };
        for (mut folder, is_apart) in [(own.clone(), false), (named(version, apart), true)] {
            folder.extend(self.folder.clone());
            let Ok(schema) = schema_of(&folder) else { continue };
            if difference(&schema).changes().is_empty() {
                for file in version.files.iter().filter(|file| is_apart && clashes(file)) {
                    notes.insert(format!(
                        "the {} of {} is called {}",
                        key(file),
                        list(&version.tables),
                        apart(file)
                    ));
                }
                *self = Self { folder, schema };
                return Ok(());
            }
        }
        Err(self.cause(version, &first))
    }

    fn cause(&self, version: &Version, difference: &Plan) -> String {
        match version.tables.iter().all(|table| self.schema.table(table).is_some()) {
            true => format!(
                "with the newer files, {}",
                list(difference.changes().iter().map(|change| &change.message))
            ),
            false => "its files and the newer ones declare the same names".into(),
        }
    }
}

fn key(file: &FileContent) -> String {
    names::key(&names::own(file))
}

/// A version's files under new names, with their imports to match.
fn named(version: &Version, name: impl Fn(&FileContent) -> String) -> Folder {
    let renamed = Vec::from_iter(version.files.iter().map(|file| (names::stored(file), name(file))));
    version.files.iter().map(|file| (name(file), names::with_imports(&file.bytes, &renamed))).collect()
}

fn schema_of(folder: &Folder) -> Result<Schema, String> {
    compile(&folder.clone().into_iter().collect()).map(|compiled| compiled.schema).map_err(|invalid| {
        let errors = invalid.diagnostics.iter().filter(|found| found.severity == Severity::Error);
        format!("its own files do not compile: {}", list(errors))
    })
}
