//! Gets each table's schema by compiling the files that the service keeps for it.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use tcaplus_schema::Schema;
use tcaplus_sync::{Observed, Table, needs_schemas};
use tcaplus_tencent::{Error, FileContent, FileId, Group, StoredFile, download_batches};

use super::observe::{Listing, Observer};
use crate::{offload::Offload, source::Source};

/// The files that were uploaded together. No action edits a file, so their ids stand for their content.
type Version = BTreeSet<FileId>;

/// What a version declares of the tables that use it, or may come to. Files are fetched once, and not kept.
#[derive(Default)]
pub(super) struct Schemas(RefCell<HashMap<Version, Known>>);

struct Known {
    /// The names that were looked for.
    tables: BTreeSet<String>,
    schema: Result<Arc<Schema>, String>,
}

impl Schemas {
    pub async fn fill(
        &self,
        observer: &Observer<'_>,
        offload: &Offload,
        listing: &mut Listing,
    ) -> Result<(), Error> {
        let Listing { observed, files } = listing;
        let needed = needs_schemas(observer.desired, observer.record, observed);
        let Observed { live, bin, .. } = observed;
        let mut users: BTreeMap<Version, Vec<&mut Table>> = BTreeMap::new();
        for table in live.iter_mut().chain(bin.iter_mut().flatten()) {
            if needed.contains(&table.id) && !table.files.is_empty() {
                users
                    .entry(table.files.iter().map(|file| FileId(file.id)).collect())
                    .or_default()
                    .push(table);
            }
        }
        self.0.borrow_mut().retain(|version, known| {
            users
                .get(version)
                .is_some_and(|tables| tables.iter().all(|table| known.tables.contains(&table.name)))
        });

        let unknown: Vec<&Version> =
            users.keys().filter(|version| !self.0.borrow().contains_key(version)).collect();
        let stored: HashMap<FileId, &StoredFile> =
            files.values().flatten().map(|file| (file.id, file)).collect();
        let mut download = Download::new(observer.group, &unknown, &stored);
        for version in unknown {
            let source = download.next(version).await?;
            // The tasks of one upload end at different times.
            let tables: BTreeSet<String> = users[version]
                .iter()
                .map(|table| &*table.name)
                .chain(observer.record.changing())
                .map(Into::into)
                .collect();
            let schema = source.compile(offload).await.as_ref().map_err(Clone::clone).map(|compiled| {
                Arc::new(Schema::gather(tables.iter().map(|table| (&compiled.schema, table.as_str()))))
            });
            self.0.borrow_mut().insert(version.clone(), Known { tables, schema });
        }

        let known = self.0.borrow();
        for (version, tables) in users {
            for table in tables {
                table.schema =
                    known[&version].schema.clone().and_then(|schema| match schema.table(&table.name) {
                        Some(_) => Ok(schema),
                        None => Err("its files do not declare it".into()),
                    });
            }
        }
        Ok(())
    }
}

/// Fetches the files of several versions in small lots, and holds each only until its last use.
struct Download<'a> {
    group: &'a Group,
    batches: std::vec::IntoIter<Vec<FileId>>,
    uses_left: HashMap<FileId, usize>,
    fetched: HashMap<FileId, FileContent>,
}

impl<'a> Download<'a> {
    fn new(group: &'a Group, versions: &[&Version], stored: &HashMap<FileId, &StoredFile>) -> Self {
        let mut uses_left = HashMap::new();
        let first_uses = versions.iter().copied().flatten().filter(|id| {
            let uses = uses_left.entry(**id).or_insert(0);
            *uses += 1;
            *uses == 1
        });
        let batches = download_batches(first_uses.filter_map(|id| stored.get(id).copied())).into_iter();
        Self { group, batches, uses_left, fetched: HashMap::new() }
    }

    /// Call it for each version, in the order given.
    async fn next(&mut self, version: &Version) -> Result<Source, Error> {
        let mut files = Vec::new();
        for id in version {
            while !self.fetched.contains_key(id) {
                let batch = self.batches.next().ok_or(Error::FileNotFound(*id))?;
                self.fetched
                    .extend(self.group.file_contents(&batch).await?.into_iter().map(|file| (file.id, file)));
            }
            let FileContent { name, bytes, .. } = &self.fetched[id];
            files.push((format!("{}.proto", name.trim_end_matches(".proto")), bytes.clone()));
            if self.uses_left.get_mut(id).is_some_and(|uses| std::mem::replace(uses, *uses - 1) == 1) {
                self.fetched.remove(id);
            }
        }
        Ok(Source::new(files))
    }
}
