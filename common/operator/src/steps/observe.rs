//! Reads a table group: its work, its tables and, where the record may not know everything, the copies of records.

use tcaplus_planner::{
    Activity, Desired, Observed, Record, RecordCopy, marked_owner, needs_bin, needs_copies, needs_schemas,
    recall,
};
use tcaplus_runtime::api_server::ApiError;
use tcaplus_tencent::Error;

use super::{
    failure::Failure,
    memory::Listing,
    ports::{Cluster, Lookup, Service, Since},
};

/// A copy may be replaced between the listing and its download.
const COPY_ATTEMPTS: usize = 3;

/// How much to read beyond what the record calls for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Depth {
    Usual,
    /// The recycle bin too, for `status.otherTables`, and whether the copy is still there.
    Resync,
    /// That, and the other copies, before this process first replaces one.
    WithCopies,
    /// All that a delete needs: the bin, everyone's work and everyone's copies.
    Close,
}

pub(super) struct Observer<'a, C: Cluster> {
    pub cluster: &'a C,
    pub service: &'a C::Service,
    pub desired: &'a Desired,
    pub depth: Depth,
}

impl<C: Cluster> Observer<'_, C> {
    pub async fn observe(&self, record: &mut Record) -> Result<Observed, Failure> {
        let Self { service, desired, .. } = self;
        let memory = self.cluster.memory();
        memory.knows_all_files.update(|knows| knows || !record.has_leftovers());
        let mut observed = self.look(record).await?;
        let own_copy = Vec::from_iter(
            record.copy().filter(|_| matches!(self.depth, Depth::Resync | Depth::WithCopies)).cloned(),
        );
        match service.download(&own_copy).await {
            Err(Error::FileNotFound(_)) => {
                record.forget_copy();
                memory.newest_copy.take();
            }
            found => drop(found?),
        }
        let is_strange = self.depth == Depth::Close || needs_copies(desired, record, &observed);
        if is_strange || self.depth == Depth::WithCopies {
            // What the tables show is explained only by copies that are listed after them.
            let copies = self.copies(record, if is_strange { Since::Now } else { Since::Queued }).await?;
            let recalled = recall(desired, record, &observed, &copies).map_err(Failure::Copy)?;
            // Work is read before the tables, and the copies may name some.
            let is_news =
                recalled.changing().ne(record.changing()) || recalled.table_count() != record.table_count();
            *record = recalled;
            memory.newest_copy.set(Some(record.serial()));
            if is_news {
                observed = self.look(record).await?;
            }
        }
        self.with_schemas(observed, record).await
    }

    /// Reads again only the tables that are being altered, where that is cheaper, and takes the others from the listing.
    /// `None` if what they show needs more reading to explain.
    pub async fn follow(&self, record: &Record, listing: &mut Listing) -> Result<Option<Observed>, Failure> {
        let activity = self.activity(record).await?;
        let Listing { live, altered, .. } = listing;
        match self.service.find_live(&Vec::from_iter(altered.iter().map(String::as_str))).await {
            Some(found) => {
                live.retain(|table| !altered.contains(&table.name));
                live.extend(found);
            }
            None => *live = self.service.live(live.len()).await?,
        }
        let observed = Observed { activity, live: live.clone(), bin: None, adoption_bar: None };
        if needs_bin(self.desired, record, live) || needs_copies(self.desired, record, &observed) {
            return Ok(None);
        }
        self.with_schemas(observed, record).await.map(Some)
    }

    async fn with_schemas(&self, mut observed: Observed, record: &Record) -> Result<Observed, Failure> {
        let signature = self.desired.signature();
        let files =
            observed.tables().flat_map(|table| &table.files).filter(|file| file.name.starts_with(&signature));
        self.cluster.memory().add_files(files.chain(record.copy()));

        let needed = needs_schemas(self.desired, record, &observed);
        self.service.read_schemas(&mut observed, &needed, record).await?;
        Ok(observed)
    }

    async fn look(&self, record: &Record) -> Result<Observed, Failure> {
        let Self { service, desired, depth, .. } = self;
        let activity = self.activity(record).await?;
        let declared = desired.schema().map_or(0, |files| files.tables().len());
        let live = service.live(declared.max(record.table_count())).await?;
        let reads_bin =
            *depth != Depth::Usual || record.copy().is_none() || needs_bin(desired, record, &live);
        let bin = if reads_bin { Some(service.bin().await?) } else { None };

        let mut observed = Observed { activity, live, bin, adoption_bar: None };
        let is_ours = |name: &str| {
            observed
                .live
                .iter()
                .any(|table| table.name == name && marked_owner(&table.memo) == Some(desired.name()))
        };
        let has_all =
            || desired.schema().iter().flat_map(|files| files.tables()).all(|table| is_ours(table.name()));
        if let Some(predecessor) = desired.predecessor().filter(|_| !has_all()) {
            observed.adoption_bar = self.adoption_bar(predecessor).await?;
        }
        Ok(observed)
    }

    /// Applications come before tasks, since one that is approved meanwhile becomes a task.
    async fn activity(&self, record: &Record) -> Result<Activity, Error> {
        let service = self.service;
        let mut activity = Activity {
            read_at: self.cluster.now(),
            patience: service.patience(),
            request_lifetime: service.request_lifetime(),
            applications: service.applications(Some(&record.applications())).await?,
            tasks: Vec::new(),
        };
        activity.tasks = service.tasks(&record.tasks(&activity)).await?;
        if self.depth == Depth::Close || record.needs_search(&activity) {
            let applications = service.applications(None).await?;
            let tasks = service.search_tasks(record.search_since(&activity)).await?;
            activity.add_search(applications, tasks);
        }
        Ok(activity)
    }

    /// All but the one that the record has made itself.
    async fn copies(&self, record: &Record, mut since: Since) -> Result<Vec<RecordCopy>, Error> {
        let (memory, signature) = (self.cluster.memory(), self.desired.signature());
        let mut attempts = 1..COPY_ATTEMPTS;
        loop {
            let is_wanted = |name: &str| name.starts_with(&signature) || self.desired.is_record_name(name);
            let mut files = self.service.files(since, is_wanted).await?;
            memory.add_files(files.iter().filter(|file| file.name.starts_with(&signature)));
            memory.knows_all_files.set(true);
            files.retain(|file| self.desired.is_record_name(&file.name) && Some(file) != record.copy());
            match self.service.download(&files).await {
                Err(Error::FileNotFound(_)) if attempts.next().is_some() => since = Since::Now,
                texts => {
                    let copy =
                        |(file, text): (_, String)| RecordCopy { file, record: Record::from_file(&text) };
                    return Ok(files.into_iter().zip(texts?).map(copy).collect());
                }
            }
        }
    }

    /// In another namespace the named resource must be known to be gone. In this one it may go on, unless its own
    /// `adoptFrom` leads back here, or the two would take the tables from each other for ever.
    async fn adoption_bar(&self, predecessor: &str) -> Result<Option<String>, ApiError> {
        let name = self.desired.name();
        let is_near = |other: &str| other.split('/').next() == name.split('/').next();
        let mut chain = vec![predecessor.to_owned()];
        while let Some(last) = chain.last().filter(|last| is_near(last) || chain.len() == 1) {
            let bar = match self.cluster.look_up(last).await? {
                Lookup::Forbidden => "may still exist: the operator may not look in its namespace",
                Lookup::Exists(_) if !is_near(last) => "is in another namespace, and must be deleted first",
                Lookup::Exists(Some(next)) if next == name => {
                    "adopts from this one; delete it, or clear its adoptFrom"
                }
                Lookup::Exists(Some(next)) if !chain.contains(&next) => {
                    chain.push(next);
                    continue;
                }
                Lookup::Exists(_) | Lookup::Gone => break,
            };
            return Ok(Some(bar.into()));
        }
        Ok(None)
    }
}
