//! Deletes the files that a resource uploaded and no table uses.
//!
//! The service can only list a whole cluster's files, so a resource keeps track of its own: in memory those that it
//! has seen or uploaded, and in status those that an alter replaces. Only when an upload may have gone unnoticed, as
//! after a crash, does it look through the cluster's files.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, BTreeSet},
};

use tcaplus_api::{Reason, TcaplusStatus};
use tcaplus_runtime::key::Key;
use tcaplus_sync::{Call, Change, Report, Requeue};
use tcaplus_tencent::{Error, FileId, Group, StoredFile, Table, Upload};

use super::{failure::retry_after, observe::Sight};

/// Keeps status small. The rest are still known for as long as the process runs.
const MOST_RECORDED: usize = 256;

/// The stored files of one resource.
#[derive(Default)]
pub(super) struct Uploads {
    files: RefCell<BTreeMap<FileId, StoredFile>>,
    /// Every upload since there was last nothing to prune is among them.
    is_complete: Cell<bool>,
}

impl Uploads {
    pub fn saw(&self, sight: &Sight, prefix: &str, status: &TcaplusStatus) {
        self.add(sight.files().filter(|file| file.name.starts_with(prefix)));
        self.is_complete.update(|is_complete| is_complete || !status.leftover_files);
    }

    /// The service stores the files even when it refuses them, and then does not give their ids.
    pub fn sent(&self, upload: &Result<Upload, Error>) {
        match upload {
            Ok(upload) if !upload.files().is_empty() => self.add(upload.files()),
            _ => self.is_complete.set(false),
        }
    }

    /// Notes in status the files that these calls will leave unused, since no table will then lead to them.
    pub fn record_replaced(&self, calls: &[Call], sight: &Sight, status: &mut TcaplusStatus) {
        let altered = calls.iter().filter(|call| call.change == Change::Alter);
        let altered: BTreeSet<&str> = altered.filter_map(|call| call.id.as_deref()).collect();
        let is_altered = |listed: &&Table| altered.contains(listed.id.as_str());
        let staying = used(sight.live.iter().filter(|listed| !is_altered(listed)));
        for id in used(sight.live.iter().filter(is_altered)).difference(&staying) {
            let recorded = &mut status.replaced_files;
            if self.files.borrow().contains_key(id)
                && !recorded.contains(&id.0)
                && recorded.len() < MOST_RECORDED
            {
                recorded.push(id.0);
            }
        }
    }

    fn add<'a>(&self, files: impl IntoIterator<Item = &'a StoredFile>) {
        let mut known = self.files.borrow_mut();
        for file in files {
            known.entry(file.id).or_insert_with(|| file.clone());
        }
    }
}

pub(super) struct Pruner<'a> {
    pub group: &'a Group,
    pub uploads: &'a Uploads,
    pub prefix: &'a str,
    /// The tables, unless something has been sent since they were read.
    pub sight: Option<&'a Sight>,
}

impl Pruner<'_> {
    /// A failure changes only when the report asks to be requeued: `Ready` does not wait for this.
    pub async fn prune(&self, report: &mut Report, resource: &Key) {
        let retry = match self.delete().await {
            Ok(true) if report.reason == Reason::Applied => {
                report.status.leftover_files = false;
                return report.status.replaced_files.clear();
            }
            // A table that is being retried uploads again, and that is not recorded.
            Ok(true) => return,
            Ok(false) => Requeue::Backoff,
            Err(error) => {
                tracing::warn!(%resource, error = error.to_string(), "cannot remove unused schema files; will retry");
                retry_after(&error)
            }
        };
        if report.requeue == Requeue::No {
            report.requeue = retry;
        }
    }

    /// Returns whether none is left.
    async fn delete(&self) -> Result<bool, Error> {
        let Self { group, uploads, sight, .. } = self;
        if !uploads.is_complete.get() {
            self.recall().await?;
        }
        let mut files: Vec<StoredFile> = uploads.files.borrow().values().cloned().collect();
        let live = match sight {
            Some(sight) => used(&sight.live),
            None => used(&group.list_live(usize::MAX).await?),
        };
        files.retain(|file| !live.contains(&file.id));
        let binned = match sight.and_then(|sight| sight.bin.as_ref()) {
            _ if files.is_empty() => return Ok(true),
            Some(bin) => used(bin),
            None => used(&group.list_bin().await?),
        };
        files.retain(|file| !binned.contains(&file.id));

        let mut outcomes = group.delete_files(&files).await?;
        // A file that the service keeps for a reason of its own, such as use in another group, is not a leftover.
        outcomes.retain(|(_, fault)| !fault.as_ref().is_some_and(|fault| fault.is_transient()));
        outcomes.iter().for_each(|(id, _)| drop(uploads.files.borrow_mut().remove(id)));
        Ok(outcomes.len() == files.len())
    }

    /// Finds the files that this process has not heard of. Only the prefix makes a file ours, whatever status says.
    async fn recall(&self) -> Result<(), Error> {
        self.uploads.add(self.group.files().await?.iter().filter(|file| file.name.starts_with(self.prefix)));
        self.uploads.is_complete.set(true);
        Ok(())
    }
}

fn used<'a>(tables: impl IntoIterator<Item = &'a Table>) -> BTreeSet<FileId> {
    tables.into_iter().flat_map(Table::file_ids).collect()
}
