//! The steps about files and listings.

use std::{collections::BTreeSet, slice};

use anyhow::{Context, Result, anyhow, ensure};
use tcaplus_tencent::{Error, NewFile, StoredFile, Upload};

use crate::{Assumption, Smoke, account::MAIN};

impl Smoke {
    pub fn file(&self, name: &str, body: &str) -> NewFile {
        // The comment has all that the encoding of an upload could spoil.
        let header =
            "syntax = \"proto3\";\nimport \"tcaplusservice.optionv1.proto\";\n// 玩家: 100% a+b & c=d\n";
        NewFile { name: format!("{}{name}", self.file_prefix), text: format!("{header}{body}\n") }
    }

    /// The message of the table in this role: its key, and then `more`.
    pub fn message(&self, role: &str, more: &str) -> String {
        let key = "option (tcaplusservice.tcaplus_primary_key) = \"id\";";
        format!("message {} {{ {key} int64 id = 1; {more} }}", self.table_name(role))
    }

    /// A file that declares a table, and the file named `imported` that has the type of its second field.
    pub fn with_import(&self, role: &str, imported: &str, more: &str) -> [NewFile; 2] {
        let import = format!("import \"{}{imported}.proto\";\n", self.file_prefix);
        [
            self.file(role, &(import + &self.message(role, &format!("SmokeItem item = 2; {more}")))),
            self.file(imported, "message SmokeItem { string name = 1; }"),
        ]
    }

    /// Uploads files from which the table in this role could be created.
    pub async fn verify(&self, role: &str, files: &[NewFile]) -> Result<Upload> {
        let upload = self.group.verify(files).await?;
        upload.fault(&self.table_name(role)).map_or(Ok(upload), |fault| Err(anyhow!("{fault}")))
    }

    /// Whether the stored files are exactly those that were sent.
    pub async fn read_back(&self, stored: &[StoredFile], sent: &[NewFile]) -> Result<()> {
        let stored = self.group.download(&Vec::from_iter(stored)).await?;
        let stored: BTreeSet<_> =
            stored.iter().map(|file| (&file.name, String::from_utf8_lossy(&file.bytes))).collect();
        let sent = sent.iter().map(|file| (&file.name, file.text.as_str().into())).collect();
        ensure!(stored == sent, "the files read back as {stored:?}");
        Ok(())
    }

    pub async fn own_files(&self) -> Result<Vec<StoredFile>> {
        let files = self.group.files().await?;
        Ok(files.iter().filter(|file| file.name.starts_with(&self.file_prefix)).cloned().collect())
    }

    pub async fn read_what_is_not_there(&self) {
        println!("reading what is not there");
        self.check(Assumption::WorkLog, self.unfinished().await);
        let unknown = format!("{}-999999999", self.group.location().cluster_id);
        if let Some(tasks) = self.attempt(Assumption::EmptyListing, self.group.tasks(&[unknown]).await) {
            self.expect(Assumption::EmptyListing, tasks, vec![]);
        }
        let is_told = match self.missing_group.name().await {
            Ok(name) => Err(anyhow!("it has the name {name:?}")),
            Err(error) if error.is_transient() => Err(error.into()),
            Err(_) => Ok(()),
        };
        self.check(Assumption::MissingGroup, is_told);
    }

    pub async fn upload_a_name_with_a_folder(&self) -> Option<()> {
        println!("uploading a file with __ in its name");
        let files = self.with_import("folder", "common__item", "");
        let upload = self.attempt(Assumption::FolderInName, self.verify("folder", &files).await)?;
        self.expect(Assumption::FolderInName, names(upload.files()), sent_names(&files));
        Some(())
    }

    pub async fn upload_a_file_with_no_table(&self) -> Option<()> {
        println!("uploading a file of comments alone");
        let text = "syntax = \"proto3\";\n// 玩家: 100% a+b & c=d\n".into();
        let files = [NewFile { name: format!("{}comments", self.file_prefix), text }];
        let stored = async {
            let stored =
                self.group.verify(&files).await?.take(&files[0].name).context("it was given no id")?;
            let listed = self.own_files().await?.into_iter().find(|file| file.id == stored.id);
            self.read_back(&[listed.context("it is not listed")?], &files).await
        };
        self.check(Assumption::FileWithNoTable, stored.await)
    }

    pub async fn verify_a_table_that_exists(&self) -> Option<()> {
        println!("verifying its files without the table group");
        let files = self.with_import(MAIN, "item", "");
        let upload =
            self.attempt(Assumption::VerdictWithoutGroup, self.group.verify_without_group(&files).await)?;
        self.expect(Assumption::VerdictWithoutGroup, upload.fault(&self.table_name(MAIN)), None);
        Some(())
    }

    /// Files are the one thing that costs nothing to have a hundred of.
    pub async fn list_more_than_a_page(&self) -> Option<()> {
        println!("uploading and listing 105 files");
        let mut uploaded = BTreeSet::new();
        for batch in 0..7 {
            let filler =
                |n| self.file(&format!("page{batch}_{n}"), &format!("message Filler{n} {{ bool b = 1; }}"));
            let mut files: Vec<_> = (1..15).map(filler).collect();
            files.push(self.file(&format!("page{batch}"), &self.message("page", "bool b = 2;")));
            let upload = self.attempt(Assumption::Paging, self.verify("page", &files).await)?;
            uploaded.extend(upload.files().iter().map(|file| file.id));
        }
        let listed = self.attempt(Assumption::Paging, self.group.files().await)?;
        let found = listed.iter().filter(|file| uploaded.contains(&file.id));
        self.expect(Assumption::Paging, found.count(), 105);
        Some(())
    }

    /// Last of all, since a table is no use once the service has let its file go.
    pub async fn delete_files(&self) -> Option<()> {
        println!("deleting files, in use and not");
        let table = self.main_table().await?;
        let stored = self.require(self.own_files().await)?;
        let used = stored.into_iter().find(|file| table.file_ids().contains(&file.id))?;
        let spare = self.with_import("spare", "spare_item", "");
        let spare = self.attempt(Assumption::Upload, self.verify("spare", &spare).await)?;
        let [alone, beside] = spare.files() else { return None };
        let is_stored = async |file: &StoredFile| {
            self.require(self.group.files().await).map(|files| files.iter().any(|it| it.id == file.id))
        };

        self.attempt(Assumption::UnusedFileGoes, self.group.delete_files(slice::from_ref(alone)).await)?;
        self.expect(Assumption::UnusedFileGoes, is_stored(alone).await?, false);

        let before = self.writes();
        let sent = self.group.delete_files(&[used.clone(), beside.clone()]).await;
        // A client that goes on file by file has met a refusal too.
        let took_one_call = self.writes() == before + 1;
        let is_lost = sent.as_ref().is_err_and(Error::is_transient);
        if self.attempt(Assumption::FileBatch, sent).is_none() && is_lost {
            return None;
        }
        let went = !is_stored(beside).await?;
        let whole =
            (went && took_one_call).then_some(()).ok_or(anyhow!("the unused file did not go with it"));
        self.check(Assumption::FileBatch, whole);
        self.expect(Assumption::UsedFileStays, is_stored(&used).await?, true);
        Some(())
    }
}

pub fn names(files: &[StoredFile]) -> BTreeSet<&str> {
    files.iter().map(|file| file.name.as_str()).collect()
}

pub fn sent_names(files: &[NewFile]) -> BTreeSet<&str> {
    files.iter().map(|file| file.name.as_str()).collect()
}
