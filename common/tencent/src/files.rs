//! The schema files stored in a cluster. They belong to no group, and their names are not unique.

use std::{collections::HashMap, fmt};

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    BATCH, Error, Fault, Group, encoding,
    paging::{Listed, Listing, Page},
    sharing::Ask,
};

const DESCRIBE: &str = "DescribeIdlFileInfos";
/// How far back [`Group::newest_files`] goes.
const NEWEST: usize = 1000;
/// Content comes escaped and in base64, at up to four times this size.
const DOWNLOAD_BYTES: i64 = 1 << 20;
/// Refusals of a delete that any one of its files may have caused.
const ABOUT_A_FILE: [&str; 5] =
    ["ResourceInUse", "ResourceNotFound", "FailedOperation", "InvalidParameter", "InvalidParameterValue"];

/// A stored file's id. No action edits a file, so an id always means the same content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FileId(pub i64);

impl fmt::Display for FileId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A stored file, with all that the API wants repeated whenever it is named.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredFile {
    /// Its id.
    #[serde(rename = "FileId")]
    pub id: FileId,
    /// Its name, without the extension.
    #[serde(rename = "FileName", default)]
    pub name: String,
    /// `PROTO` or `TDR`.
    #[serde(rename = "FileType", default)]
    pub language: String,
    /// `proto` or `xml`.
    #[serde(rename = "FileExtType", default)]
    pub extension: String,
    /// Its length in bytes.
    #[serde(rename = "FileSize", default)]
    pub size: i64,
}

/// A stored file's content.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileContent {
    /// Its id.
    pub id: FileId,
    /// Its name, without the extension.
    pub name: String,
    /// The file as it was uploaded.
    pub bytes: Vec<u8>,
}

/// Splits files, in order, into lots for [`Group::file_contents`] whose replies are small. A file of unknown
/// size comes alone.
pub fn download_batches<'a>(files: impl IntoIterator<Item = &'a StoredFile>) -> Vec<Vec<FileId>> {
    let (mut batches, mut room) = (Vec::<Vec<FileId>>::new(), 0);
    for file in files {
        let size = presumed_size(file);
        match batches.last_mut() {
            Some(batch) if size <= room && batch.len() < BATCH => batch.push(file.id),
            _ => {
                batches.push(vec![file.id]);
                room = DOWNLOAD_BYTES;
            }
        }
        room -= size;
    }
    batches
}

fn presumed_size(file: &StoredFile) -> i64 {
    if file.size > 0 { file.size } else { DOWNLOAD_BYTES }
}

fn content_of(listed: &[FileInfo], id: FileId) -> Option<FileContent> {
    listed.iter().find(|info| info.file_id == id).and_then(FileInfo::content)
}

impl Group {
    /// Every file in the cluster, whichever group uses it.
    pub async fn files(&self) -> Result<Vec<StoredFile>, Error> {
        let query = json!({ "ClusterId": self.location.cluster_id });
        self.list(DESCRIBE, Listing::Current, query).await
    }

    /// About the last thousand files that were uploaded to the cluster. One that comes or goes meanwhile can hide
    /// another, so this is for pruning only.
    pub async fn newest_files(&self) -> Result<Vec<StoredFile>, Error> {
        let query = json!({ "ClusterId": self.location.cluster_id });
        let Page { total, items: mut files } = self.page::<StoredFile>(DESCRIBE, query.clone(), 0).await?;
        // Ids count upwards, and nothing says at which end the listing starts.
        let newest_first = files.first().map(|file| file.id) > files.last().map(|file| file.id);
        let end = if newest_first { total.min(NEWEST) } else { total };
        let mut offset = end.saturating_sub(NEWEST).max(files.len());
        while offset < end {
            let items = self.page(DESCRIBE, query.clone(), offset).await?.items;
            offset = if items.is_empty() { end } else { offset + items.len() };
            files.extend(items);
        }
        Ok(files)
    }

    /// The file with this id, if it is still stored.
    pub async fn file(&self, id: FileId) -> Result<Option<StoredFile>, Error> {
        let query = json!({ "ClusterId": self.location.cluster_id, "IdlFileIds": [id.to_string()] });
        let listed: Vec<StoredFile> = self.list(DESCRIBE, Listing::Current, query).await?;
        Ok(listed.into_iter().find(|file| file.id == id))
    }

    /// [`file_contents`](Self::file_contents) for one of the [`download_batches`]. Small files may share a call
    /// with those of other groups.
    pub async fn download(&self, files: &[&StoredFile]) -> Result<Vec<FileContent>, Error> {
        let ids: Vec<FileId> = files.iter().map(|file| file.id).collect();
        let strings: Vec<String> = ids.iter().map(FileId::to_string).collect();
        let bulk = files.iter().map(|file| presumed_size(file) as f64).sum::<f64>() / DOWNLOAD_BYTES as f64;
        let query = json!({ "ClusterId": self.location.cluster_id });
        let ask =
            Ask { action: DESCRIBE, query, member: "IdlFileIds", ids: &strings, items: ids.len(), bulk };
        let shared = self.read_shared::<FileInfo>(ask).await;
        match shared.and_then(|listed| ids.iter().map(|id| content_of(&listed, *id)).collect()) {
            Some(contents) => Ok(contents),
            None => self.file_contents(&ids).await,
        }
    }

    /// The content of each file, in the order asked. A missing one is [`Error::FileNotFound`].
    pub async fn file_contents(&self, ids: &[FileId]) -> Result<Vec<FileContent>, Error> {
        let mut contents = Vec::with_capacity(ids.len());
        for ids in ids.chunks(BATCH) {
            // Here alone, the API wants file ids as strings.
            let strings: Vec<_> = ids.iter().map(FileId::to_string).collect();
            let query = json!({ "ClusterId": self.location.cluster_id, "IdlFileIds": strings });
            let listed: Vec<FileInfo> = self.list(DESCRIBE, Listing::Current, query).await?;
            for &id in ids {
                contents.push(content_of(&listed, id).ok_or(Error::FileNotFound(id))?);
            }
        }
        Ok(contents)
    }

    /// Deletes files, and says for each why it stayed. The service keeps any file that a table uses.
    pub async fn delete_files(&self, files: &[StoredFile]) -> Result<Vec<(FileId, Option<Fault>)>, Error> {
        let mut faults = HashMap::new();
        let mut batches: Vec<&[StoredFile]> = files.chunks(BATCH).collect();
        while let Some(batch) = batches.pop() {
            let body = json!({ "ClusterId": self.location.cluster_id, "IdlFiles": batch });
            match (self.write::<Deleted>("DeleteIdlFiles", &body).await, batch) {
                (Ok(reply), _) => {
                    faults.extend(reply.idl_file_infos.into_iter().map(|it| (it.file_id, it.error)))
                }
                (Err(error), _) if !ABOUT_A_FILE.iter().any(|code| error.is(code)) => return Err(error),
                (Err(Error::Service { fault, .. }), [file]) => {
                    drop(faults.insert(Some(file.id), Some(fault)))
                }
                // The service may refuse a whole request for the sake of one file.
                _ => batches.extend(batch.chunks(1)),
            }
        }
        let unlisted = || Some(Fault::not_listed("the service did not say whether it deleted this file"));
        let fault = |id| faults.get(&Some(id)).cloned().unwrap_or_else(unlisted);
        Ok(files.iter().map(|file| (file.id, fault(file.id))).collect())
    }
}

impl Listed for StoredFile {
    type Key = FileId;

    fn key(&self) -> FileId {
        self.id
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct FileInfo {
    file_id: FileId,
    file_name: String,
    file_size: Option<i64>,
    #[serde(default)]
    file_content: String,
}

impl FileInfo {
    /// `None` if the content was withheld, which must not pass for an empty schema.
    fn content(&self) -> Option<FileContent> {
        (!self.file_content.is_empty() || self.file_size == Some(0)).then(|| FileContent {
            id: self.file_id,
            name: self.file_name.clone(),
            bytes: encoding::decode(&self.file_content),
        })
    }
}

impl Listed for FileInfo {
    type Key = FileId;

    fn key(&self) -> FileId {
        self.file_id
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Deleted {
    #[serde(default)]
    idl_file_infos: Vec<DeletedFile>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct DeletedFile {
    file_id: Option<FileId>,
    error: Option<Fault>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn downloads_are_batched_by_size_and_by_count() {
        let lengths = |sizes: &[i64]| {
            let file = |&size| StoredFile {
                id: FileId(1),
                name: "".into(),
                language: "".into(),
                extension: "".into(),
                size,
            };
            Vec::from_iter(download_batches(&Vec::from_iter(sizes.iter().map(file))).iter().map(Vec::len))
        };
        assert_eq!(lengths(&[900_000, 900_000, 100, 2_000_000, 100]), [1, 2, 1, 1]);
        assert_eq!(lengths(&[100, 0, 100]), [1, 1, 1]);
        assert_eq!(lengths(&[100; 25]), [20, 5]);
    }
}
