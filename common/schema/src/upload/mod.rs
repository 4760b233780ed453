//! The files in the form that the service takes: the users' own, or else rendered from a schema.

mod layout;
mod render;
mod sources;

use std::collections::HashMap;

pub(crate) use self::sources::Sources;
pub use self::sources::UploadFile;
use self::{layout::Layout, render::Written};
use crate::{
    hash,
    model::{Schema, TypeId},
};

/// A set of files that compile together, and the tables to create or alter from it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Upload {
    /// The tables. The files may declare others, which are not meant.
    pub tables: Vec<String>,
    /// The files.
    pub files: Vec<UploadFile>,
}

/// Renders every table of `schema`, in as few sets as its versions of one name allow.
pub(crate) fn rendered(schema: &Schema, sources: &[&Sources], prefix: &str) -> Vec<Upload> {
    let written = Written::read(sources);
    let mut sets: Vec<(Vec<&str>, HashMap<String, TypeId>)> = Vec::new();
    for table in schema.tables() {
        let fitting =
            sets.iter().enumerate().find_map(|(at, set)| Some((at, names(schema, table.record, &set.1)?)));
        let (at, names) = fitting.unwrap_or_else(|| {
            sets.push(Default::default());
            (sets.len() - 1, names(schema, table.record, &HashMap::new()).unwrap_or_default())
        });
        sets[at].0.push(table.name());
        sets[at].1.extend(names);
    }
    let uploads = sets.into_iter().map(|(tables, _)| {
        let schema = Schema::gather(tables.iter().map(|&table| (schema, table)));
        // The same files and prefix may be rendered with other things kept.
        let stem = format!("{prefix}kept{}_", &hash::short([schema.encode()])[..8]);
        let files = render::files(&Layout::new(&schema, &written.messages), &written, &stem);
        Upload { tables: tables.into_iter().map(Into::into).collect(), files }
    });
    uploads.collect()
}

/// The names that `root` and what it reaches add to `taken`, unless one is taken by another type.
fn names(schema: &Schema, root: TypeId, taken: &HashMap<String, TypeId>) -> Option<HashMap<String, TypeId>> {
    let (mut added, mut pending) = (HashMap::new(), vec![root]);
    let mut is_seen = vec![false; schema.types.len()];
    while let Some(id) = pending.pop() {
        let ty = schema.ty(id);
        if std::mem::replace(&mut is_seen[id.index()], true) || taken.get(&ty.name) == Some(&id) {
            continue;
        }
        let values = ty.values().iter().map(|value| layout::join(layout::parent(&ty.name), &value.name));
        for name in values.chain(layout::extensions(ty).map(|(name, _)| name)).chain([ty.name.clone()]) {
            if taken.contains_key(&name) {
                return None;
            }
            added.insert(name, id);
        }
        pending.extend(ty.references());
    }
    Some(added)
}
