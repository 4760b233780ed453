//! Finds, reads and merges kubeconfig files.

use std::{
    collections::HashMap,
    env, fs,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use serde_json::Value;
use serde_saphyr::options::DuplicateKeyPolicy;

use super::Error;

const PATH_FIELDS: [&str; 4] = ["certificate-authority", "client-certificate", "client-key", "tokenFile"];

/// A cluster, user or context.
#[derive(Clone, Default)]
pub(crate) struct Entry {
    pub name: String,
    pub file: PathBuf,
    /// Without the fields that are unset, and with absolute paths.
    pub fields: Value,
}

impl Entry {
    pub fn text(&self, field: &str) -> Option<&str> {
        self.fields[field].as_str()
    }

    pub fn set(&mut self, field: &str, value: impl Into<Value>) {
        self.fields[field] = value.into();
    }

    pub fn unset(&mut self, fields: &[&str]) {
        if let Some(map) = self.fields.as_object_mut() {
            map.retain(|field, _| !fields.contains(&field.as_str()));
        }
    }
}

/// Of all that the files set, the first.
#[derive(Default)]
pub(crate) struct Merged {
    pub current_context: Option<String>,
    entries: HashMap<(&'static str, String), Entry>,
    /// The files that were looked for.
    pub searched: Vec<PathBuf>,
}

impl Merged {
    /// Reads the named file, which must exist; or else those of `KUBECONFIG` or the default one, which need not.
    pub fn read(named: Option<&Path>) -> Result<Self, Error> {
        let mut merged = Self::default();
        for path in named.map_or_else(default_paths, |path| vec![path.into()]) {
            let invalid = |problem| Error::Invalid(format!("kubeconfig {}: {problem}", path.display()));
            match fs::read(&path) {
                Ok(bytes) => parse(&bytes).map_err(invalid)?.into_iter().for_each(|it| merged.add(it, &path)),
                Err(error) if error.kind() == ErrorKind::NotFound && named.is_none() => {}
                Err(error) => return Err(invalid(error.to_string())),
            }
            merged.searched.push(path);
        }
        Ok(merged)
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// `kind` is `cluster`, `user` or `context`.
    pub fn find(&self, kind: &'static str, name: &str) -> Result<Entry, Error> {
        let found = self.entries.get(&(kind, name.to_owned())).cloned();
        found.ok_or_else(|| Error::Invalid(format!("the kubeconfig has no {kind} {name:?}")))
    }

    fn add(&mut self, mut document: Value, file: &Path) {
        tidy(&mut document);
        if self.current_context.is_none() {
            self.current_context = document["current-context"].as_str().map(Into::into);
        }
        let folder = file.parent().unwrap_or(file);
        for kind in ["cluster", "user", "context"] {
            for named in document[format!("{kind}s")].as_array().into_iter().flatten() {
                let name = named["name"].as_str().unwrap_or_default().to_owned();
                let mut fields = Value::Object(named[kind].as_object().cloned().unwrap_or_default());
                resolve_paths(&mut fields, folder);
                let entry = Entry { name: name.clone(), file: file.into(), fields };
                self.entries.entry((kind, name)).or_insert(entry);
            }
        }
    }
}

fn default_paths() -> Vec<PathBuf> {
    match env::var_os("KUBECONFIG").filter(|list| !list.is_empty()) {
        Some(list) => env::split_paths(&list).filter(|path| !path.as_os_str().is_empty()).collect(),
        None => env::home_dir().map(|home| home.join(".kube").join("config")).into_iter().collect(),
    }
}

/// The documents of a file, as they are written.
pub(crate) fn parse(bytes: &[u8]) -> Result<Vec<Value>, String> {
    // PowerShell's `>` writes UTF-16, with a mark.
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    // A snippet could show a token.
    let options =
        serde_saphyr::options! { duplicate_keys: DuplicateKeyPolicy::LastWins, with_snippet: false };
    let documents: Vec<Value> =
        serde_saphyr::from_multiple_with_options(&text, options).map_err(|error| error.to_string())?;
    match documents.iter().all(|document| document.is_object() || document.is_null()) {
        true => Ok(documents),
        false => Err("it is not a mapping of clusters, users and contexts".into()),
    }
}

/// Go cannot tell an empty field from an absent one, and tools write both. No field of a kubeconfig is a number.
fn tidy(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, value| !(value.is_null() || *value == ""));
            fields.iter_mut().filter(|(name, _)| *name != "extension").for_each(|(_, value)| tidy(value));
        }
        Value::Array(items) => items.iter_mut().for_each(tidy),
        Value::Number(number) => *value = number.to_string().into(),
        _ => {}
    }
}

fn resolve_paths(fields: &mut Value, folder: &Path) {
    let resolve = |value: &mut Value| {
        if let Some(path) = value.as_str() {
            let path = folder.join(path);
            *value = std::path::absolute(&path).unwrap_or(path).to_string_lossy().into();
        }
    };
    for field in PATH_FIELDS {
        fields.get_mut(field).map(resolve);
    }
    // A bare name is looked up on the PATH.
    let is_path =
        |command: &&mut Value| command.as_str().is_some_and(|it| it.contains(std::path::is_separator));
    fields.pointer_mut("/exec/command").filter(is_path).map(resolve);
}
