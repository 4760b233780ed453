//! Reads and deletes the schema files of a cluster. They belong to no group, and their names are not unique.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::json;

use crate::{
    BATCH, Error, Fault, FileId, Group, StoredFile, encoding,
    paging::{Listed, Listing},
    shared_reads::Ask,
};

pub(crate) const DESCRIBE: &str = "DescribeIdlFileInfos";
/// Content comes escaped and in base64, at up to four times this size.
const DOWNLOAD_BYTES: i64 = 1 << 20;
/// Refusals of a delete that any one of its files may have caused.
const ABOUT_A_FILE: [&str; 5] =
    ["ResourceInUse", "ResourceNotFound", "FailedOperation", "InvalidParameter", "InvalidParameterValue"];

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

/// Splits files, in order, into lots for [`Group::download`] whose replies are small. A file of unknown
/// size comes alone.
pub fn download_batches<'a>(files: impl IntoIterator<Item = &'a StoredFile>) -> Vec<Vec<&'a StoredFile>> {
    let (mut batches, mut room) = (Vec::<Vec<_>>::new(), 0);
    for file in files {
        let size = presumed_size(file);
        match batches.last_mut() {
            Some(batch) if size <= room && batch.len() < BATCH => batch.push(file),
            _ => {
                batches.push(vec![file]);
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
    /// The content of each file, in the order asked. A missing one is [`Error::FileNotFound`]. Ask for one of the
    /// [`download_batches`] at a time. Small files may share a call with those of other groups.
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
            None => self.download_alone(&ids).await,
        }
    }

    async fn download_alone(&self, ids: &[FileId]) -> Result<Vec<FileContent>, Error> {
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
