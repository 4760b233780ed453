//! Lists a cluster's files while others upload and delete theirs.
//!
//! Pages go by offset, so each file that comes or goes moves the rest. But ids count upwards, and the listing is in
//! their order. A page that reaches back to an id which was read before therefore leaves no gap.

use std::{collections::BTreeMap, sync::Arc, time::Instant};

use serde_json::json;

use crate::{
    Error, FileId, Group, StoredFile,
    files::DESCRIBE,
    paging::{Listed, Listing, Page},
};

const MOST_PAGES: usize = 2000;

impl Group {
    /// Every file in the cluster, whichever group uses it, oldest first.
    ///
    /// It never misses a file that existed throughout, and may name one that has just gone. The newest end is read
    /// last, so if a file is deleted only after its successor was uploaded, one of them is there. Callers with one
    /// [`scope`](Self::scope) share a listing that began after each of them asked.
    pub async fn files(&self) -> Result<Arc<[StoredFile]>, Error> {
        self.files_since(Instant::now()).await
    }

    /// Like [`files`](Self::files), but any listing will do that began after that moment.
    pub async fn files_since(&self, since: Instant) -> Result<Arc<[StoredFile]>, Error> {
        let listing = async {
            let mut files = self.walk_files().await?;
            files.sort_by_key(|file| file.id);
            Ok(files.into())
        };
        self.shared.file_listings.share(self.scope(), since, listing).await
    }

    async fn walk_files(&self) -> Result<Vec<StoredFile>, Error> {
        let query = json!({ "ClusterId": self.location.cluster_id });
        let mut page: Page<StoredFile> = self.page(DESCRIBE, query.clone(), 0).await?;
        if page.items.len() >= page.total {
            return Ok(page.items);
        }
        let mut walk = Walk::starting_with(&page.items);
        for _ in 0..MOST_PAGES {
            if walk.page_size < 2 || !walk.is_in_order(&page.items) {
                // Pages cannot be joined then, and only a listing that stands still can be read.
                return self.list(DESCRIBE, Listing::Current, query).await;
            }
            if walk.take(page) {
                return Ok(walk.files.into_values().collect());
            }
            page = self.page(DESCRIBE, query.clone(), walk.offset).await?;
        }
        Err(Error::TooLong(DESCRIBE))
    }
}

/// A reading from the oldest file to the newest.
struct Walk {
    /// Nothing says at which end the listing starts.
    is_newest_first: bool,
    page_size: usize,
    /// How far each page reaches into the one before. It grows with each gap.
    overlap: usize,
    /// Of the page to take next.
    offset: usize,
    /// With no gap up to the last of them.
    files: BTreeMap<FileId, StoredFile>,
}

impl Walk {
    fn starting_with(first_page: &[StoredFile]) -> Self {
        Self {
            is_newest_first: first_page.first().map(|file| file.id) > first_page.last().map(|file| file.id),
            page_size: first_page.len(),
            overlap: first_page.len().div_ceil(10),
            offset: 0,
            files: BTreeMap::new(),
        }
    }

    fn is_in_order(&self, page: &[StoredFile]) -> bool {
        page.is_sorted_by(|a, b| (a.id > b.id) == self.is_newest_first)
    }

    /// Returns whether that was the newest end.
    fn take(&mut self, Page { total, items }: Page<StoredFile>) -> bool {
        let (offset, length) = (self.offset, items.len());
        let Some(oldest) = items.iter().map(|file| file.id).min() else {
            // The listing has shrunk past this page, or to nothing.
            self.offset = offset.min(total).saturating_sub(self.overlap);
            return offset == 0 && total == 0;
        };
        let (is_first, is_last) = (offset == 0, offset + length >= total);
        let (has_oldest, has_newest) =
            if self.is_newest_first { (is_last, is_first) } else { (is_first, is_last) };

        if has_oldest || self.files.last_key_value().is_some_and(|(reached, _)| oldest <= *reached) {
            self.files.extend(items.into_iter().map(|file| (file.id, file)));
            self.offset = match self.is_newest_first {
                true => offset.saturating_sub(self.page_size - self.overlap),
                false => (offset + length).saturating_sub(self.overlap),
            };
            return has_newest;
        }
        self.overlap = (self.overlap * 2).min(self.page_size.div_ceil(2));
        self.offset = match self.is_newest_first {
            true if self.files.is_empty() => (total + self.overlap).saturating_sub(self.page_size),
            true => offset + self.overlap,
            false => offset.saturating_sub(self.overlap),
        };
        false
    }
}

impl Listed for StoredFile {
    type Key = FileId;

    fn key(&self) -> FileId {
        self.id
    }
}
