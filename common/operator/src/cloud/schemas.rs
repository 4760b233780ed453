//! Gets each table's schema by compiling the files that the service keeps for it.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    rc::{Rc, Weak},
    sync::Arc,
};

use tcaplus_planner::{ListedTable, Observed, Record};
use tcaplus_runtime::offload::Offload;
use tcaplus_schema::Schema;
use tcaplus_tencent::{Error, FileContent, FileId, Group, Scope, StoredFile, download_batches};
use tokio::sync::Mutex;

use super::convert;
use crate::source::Source;

/// The files that were uploaded together. No action edits a file, so their ids stand for their content.
type Version = BTreeSet<FileId>;

/// Locked while it is being fetched, so that others wait for that and do not fetch it too.
type Slot = Mutex<Option<Known>>;

/// What a version declares of the tables that use it, or may come to. Files are fetched once, and not kept.
struct Known {
    /// The names that were looked for.
    tables: BTreeSet<String>,
    schema: Result<Arc<Schema>, String>,
}

#[derive(Default)]
pub(super) struct Library {
    /// The versions that some resource holds. Groups that were made by hand often share theirs.
    slots: RefCell<HashMap<(Scope, Version), Weak<Slot>>>,
    /// Each realm uploads files of its own, and a fleet's declare the same.
    schemas: RefCell<HashSet<Arc<Schema>>>,
}

impl Library {
    fn intern(&self, schema: Schema) -> Arc<Schema> {
        let mut schemas = self.schemas.borrow_mut();
        schemas.get(&schema).cloned().unwrap_or_else(|| {
            schemas.retain(|schema| Arc::strong_count(schema) > 1);
            let schema = Arc::new(schema);
            schemas.insert(schema.clone());
            schema
        })
    }

    fn slot(&self, scope: Scope, version: &Version) -> Rc<Slot> {
        let mut slots = self.slots.borrow_mut();
        if slots.len() == slots.capacity() {
            slots.retain(|_, slot| slot.strong_count() > 0);
        }
        let entry = slots.entry((scope, version.clone())).or_default();
        let slot = entry.upgrade().unwrap_or_default();
        *entry = Rc::downgrade(&slot);
        slot
    }
}

/// The versions that one resource holds.
#[derive(Default)]
pub(super) struct Schemas(RefCell<HashMap<Version, Rc<Slot>>>);

impl Schemas {
    pub async fn fill(
        &self,
        (group, library, offload): (&Group, &Library, &Offload),
        observed: &mut Observed,
        needed: &BTreeSet<String>,
        record: &Record,
    ) -> Result<(), Error> {
        let stored =
            observed.tables().filter(|table| needed.contains(&table.id)).flat_map(|table| &table.files);
        let stored: HashMap<FileId, StoredFile> =
            stored.map(|file| (FileId(file.id), convert::stored(file))).collect();
        let Observed { live, bin, .. } = observed;
        let mut users: BTreeMap<Version, Vec<&mut ListedTable>> = BTreeMap::new();
        for table in live.iter_mut().chain(bin.iter_mut().flatten()).filter(|table| !table.files.is_empty()) {
            users.entry(table.files.iter().map(|file| FileId(file.id)).collect()).or_default().push(table);
        }
        self.0.borrow_mut().retain(|version, _| users.contains_key(version));
        users.retain(|_, tables| tables.iter().any(|table| needed.contains(&table.id)));

        // Everyone locks in the order of the versions, so no two wait for each other.
        let slots: Vec<Rc<Slot>> = users.keys().map(|version| self.slot(library, group, version)).collect();
        let mut unknown = Vec::new();
        for ((version, tables), slot) in users.iter_mut().zip(&slots) {
            let known = slot.lock().await;
            match known.as_ref().filter(|known| tables.iter().all(|table| known.tables.contains(&table.name)))
            {
                Some(known) => {
                    known.give(tables, needed);
                    self.0.borrow_mut().insert(version.clone(), slot.clone());
                }
                None => unknown.push((version, tables, slot, known)),
            }
        }

        let versions: Vec<&Version> = unknown.iter().map(|(version, ..)| *version).collect();
        let mut download = Download::new(group, &versions, &stored);
        for (version, users, slot, mut known) in unknown {
            let source = download.next(version).await?;
            // The tasks of one upload end at different times.
            let names = users.iter().map(|table| &*table.name).chain(record.changing());
            let earlier = known.iter().flat_map(|known| known.tables.iter().cloned());
            let tables: BTreeSet<String> = names.map(Into::into).chain(earlier).collect();
            let schema = source.compile(offload).await.as_ref().map_err(Clone::clone).map(|compiled| {
                library.intern(Schema::gather(tables.iter().map(|table| (&compiled.schema, table.as_str()))))
            });
            known.insert(Known { tables, schema }).give(users, needed);
            self.0.borrow_mut().insert(version.clone(), slot.clone());
        }
        Ok(())
    }

    fn slot(&self, library: &Library, group: &Group, version: &Version) -> Rc<Slot> {
        self.0.borrow().get(version).cloned().unwrap_or_else(|| library.slot(group.scope(), version))
    }
}

impl Known {
    fn give(&self, tables: &mut [&mut ListedTable], needed: &BTreeSet<String>) {
        for table in tables.iter_mut().filter(|table| needed.contains(&table.id)) {
            table.schema = self.schema.clone().and_then(|schema| match schema.table(&table.name) {
                Some(_) => Ok(schema),
                None => Err("its files do not declare it".into()),
            });
        }
    }
}

/// Fetches the files of several versions in small lots, and holds each only until its last use.
struct Download<'a> {
    group: &'a Group,
    batches: std::vec::IntoIter<Vec<&'a StoredFile>>,
    uses_left: HashMap<FileId, usize>,
    fetched: HashMap<FileId, FileContent>,
}

impl<'a> Download<'a> {
    fn new(group: &'a Group, versions: &[&Version], stored: &'a HashMap<FileId, StoredFile>) -> Self {
        let mut uses_left = HashMap::new();
        let first_uses = versions.iter().copied().flatten().filter(|id| {
            let uses = uses_left.entry(**id).or_insert(0);
            *uses += 1;
            *uses == 1
        });
        let batches = download_batches(first_uses.filter_map(|id| stored.get(id))).into_iter();
        Self { group, batches, uses_left, fetched: HashMap::new() }
    }

    /// Call it for each version, in the order given.
    async fn next(&mut self, version: &Version) -> Result<Source, Error> {
        let mut files = Vec::new();
        for id in version {
            while !self.fetched.contains_key(id) {
                let batch = self.batches.next().ok_or(Error::FileNotFound(*id))?;
                self.fetched
                    .extend(self.group.download(&batch).await?.into_iter().map(|file| (file.id, file)));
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
