//! [`Service`], as TcaplusDB provides it.

use std::{cell::Cell, collections::BTreeSet, rc::Rc, time::Instant};

use jiff::{SignedDuration, Timestamp};
use tcaplus_api::Action;
use tcaplus_planner::{
    Application, Batch, Call, ListedTable, Observed, Record, Reply, StoredFile, Task, Write,
};
use tcaplus_runtime::offload::Offload;
use tcaplus_schema::UploadFile;
use tcaplus_tencent::{Error, Group, NewFile, NewTable, Request, Table, Upload, download_batches};

use super::{convert, schemas::Library, sessions::Session};
use crate::steps::{Service, Since, Uploaded};

/// How long to wait for a write.
#[derive(Clone, Copy)]
pub(crate) struct Waits {
    pub patience: SignedDuration,
    pub request_lifetime: SignedDuration,
}

/// One resource's table group, during one reconcile.
pub(crate) struct TableGroup<'a> {
    pub(super) group: Group,
    /// `spec.target.tableGroupName`.
    pub(super) name: Option<String>,
    pub(super) is_missing: Cell<bool>,
    pub(super) waits: Waits,
    /// When the reconcile was asked for.
    pub(super) queued_at: Instant,
    pub(super) session: Rc<Session>,
    /// The last reconcile's search of the task log, until this one needs it. One that does not drops it.
    pub(super) last_search: Cell<Option<Box<tcaplus_tencent::TaskSearch>>>,
    pub(super) library: &'a Library,
    pub(super) offload: &'a Offload,
}

impl Service for TableGroup<'_> {
    type Upload = Upload;

    fn patience(&self) -> SignedDuration {
        self.waits.patience
    }

    fn request_lifetime(&self) -> SignedDuration {
        self.waits.request_lifetime
    }

    async fn applications(&self, ids: Option<&[String]>) -> Result<Vec<Application>, Error> {
        let listed = match ids {
            Some(ids) => self.group.applications(ids).await?,
            None => self.group.all_applications().await?,
        };
        Ok(listed.into_iter().map(convert::application).collect())
    }

    async fn tasks(&self, ids: &[String]) -> Result<Vec<Task>, Error> {
        // More deletes may follow these tasks.
        if !ids.is_empty() {
            self.session.last_search.set(self.session.last_search.take().or(self.last_search.take()));
        }
        Ok(self.group.tasks(ids).await?.into_iter().map(convert::task).collect())
    }

    async fn search_tasks(&self, since: Timestamp) -> Result<Vec<Task>, Error> {
        let earlier = self.session.last_search.take().or(self.last_search.take());
        let search = self.group.search_tasks(since, earlier.map(|search| *search)).await?;
        let tasks = search.tasks().cloned().map(convert::task).collect();
        self.session.last_search.set(Some(search.into()));
        Ok(tasks)
    }

    /// A missing group reads as an empty one. If it has no name to be created under, or has another, that is an error.
    async fn live(&self, expected: usize) -> Result<Vec<ListedTable>, Error> {
        let live = self.group.list_live(expected).await?;
        match &self.name {
            None if live.is_empty() => drop(self.group.name().await?),
            Some(name) if live.first().is_none_or(|table| table.group_name != *name) => {
                match self.group.check_name(name).await {
                    Err(Error::GroupNotFound(_)) if live.is_empty() => self.is_missing.set(true),
                    checked => checked?,
                }
            }
            _ => {}
        }
        Ok(live.into_iter().map(convert::table).collect())
    }

    async fn find_live(&self, names: &[&str]) -> Option<Vec<ListedTable>> {
        Some(self.group.find_live(names).await?.into_iter().map(convert::table).collect())
    }

    async fn bin(&self) -> Result<Vec<ListedTable>, Error> {
        Ok(self.group.list_bin().await?.into_iter().map(convert::table).collect())
    }

    async fn read_schemas(
        &self,
        observed: &mut Observed,
        ids: &BTreeSet<String>,
        record: &Record,
    ) -> Result<(), Error> {
        self.session.schemas.fill((&self.group, self.library, self.offload), observed, ids, record).await
    }

    async fn files(&self, since: Since, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<StoredFile>, Error> {
        let all = self
            .group
            .files_since(if since == Since::Queued { self.queued_at } else { Instant::now() })
            .await?;
        Ok(all.iter().filter(|file| is_wanted(&file.name)).map(convert::file).collect())
    }

    async fn download(&self, files: &[StoredFile]) -> Result<Vec<String>, Error> {
        let (files, mut texts) = (Vec::from_iter(files.iter().map(convert::stored)), Vec::new());
        for batch in download_batches(&files) {
            texts.extend(
                self.group.download(&batch).await?.iter().map(|it| String::from_utf8_lossy(&it.bytes).into()),
            );
        }
        Ok(texts)
    }

    fn lacks_group(&self) -> bool {
        self.is_missing.get()
    }

    async fn create_group(&self) -> Result<(), Error> {
        self.group.ensure(self.name.as_deref().unwrap_or_default()).await?;
        self.is_missing.set(false);
        Ok(())
    }

    async fn upload(
        &self,
        batch: Option<&Batch>,
        copy: Option<&UploadFile>,
    ) -> Result<Uploaded<Upload>, Error> {
        let files = batch.into_iter().flat_map(|batch| &batch.files).chain(copy).cloned();
        let files = Vec::from_iter(files.map(|UploadFile { name, text }| NewFile { name, text }));
        let tables = tables(batch.map_or(&[], |batch| &batch.calls));
        let mut upload = match batch.map(|batch| batch.action) {
            Some(Action::Alter) => self.group.compare(&files, &Vec::from_iter(&tables)).await?,
            // With the group, a table that exists would get no verdict.
            Some(Action::Recycle) => self.group.verify_without_group(&files).await?,
            _ => self.group.verify(&files).await?,
        };
        let copy = copy.and_then(|copy| upload.take(&copy.name)).as_ref().map(convert::file);
        let refused = tables
            .into_iter()
            .filter_map(|it| Some((it.name.clone(), convert::fault(&upload.fault(&it.name)?))));
        Ok(Uploaded {
            files: upload.files().iter().chain(upload.copies()).map(convert::file).collect(),
            refused: refused.collect(),
            copy,
            upload,
        })
    }

    async fn submit(&self, calls: &[Call], upload: Option<&Upload>) -> Result<Vec<Reply>, Error> {
        let tables = tables(calls);
        let (mut new, mut resizes, mut memos) = (Vec::new(), Vec::new(), Vec::new());
        for (table, call) in tables.iter().zip(calls) {
            match call.write.clone() {
                Write::Create(capacity, memo) => new.push(NewTable {
                    name: table.name.clone(),
                    capacity: convert::reserved(capacity),
                    memo,
                }),
                Write::Resize(capacity) => resizes.push((table, convert::reserved(capacity))),
                Write::Mark(memo) | Write::Release(memo) => memos.push((table, memo)),
                Write::Alter(_) | Write::Recover | Write::Recycle => {}
            }
        }
        let tables = Vec::from_iter(&tables);
        let uploaded = || upload.expect("a create or an alter comes with files");
        let request = match calls[0].write.action() {
            Action::Create => Request::Create(uploaded(), &new),
            Action::Alter => Request::Modify(uploaded(), &tables),
            Action::Resize => Request::Resize(&resizes),
            Action::Mark => Request::SetMemos(&memos),
            Action::Recover => Request::Recover(&tables),
            Action::Recycle => Request::Recycle(&tables),
        };
        Ok(self.group.submit(request).await?.into_iter().map(convert::reply).collect())
    }

    async fn delete_files(&self, files: &[StoredFile]) -> Result<Vec<i64>, Error> {
        let outcomes = self.group.delete_files(&Vec::from_iter(files.iter().map(convert::stored))).await?;
        // A file that the service keeps for a reason of its own, such as use in another group, is not a leftover.
        let settled =
            outcomes.into_iter().filter(|(_, fault)| !fault.as_ref().is_some_and(|it| it.is_transient()));
        Ok(settled.map(|(id, _)| id.0).collect())
    }
}

fn tables(calls: &[Call]) -> Vec<Table> {
    let table = |call: &Call| Table {
        name: call.table.clone(),
        id: call.id.clone().unwrap_or_default(),
        ..Table::default()
    };
    calls.iter().map(table).collect()
}
