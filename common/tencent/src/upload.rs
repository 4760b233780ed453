//! Uploading schema files. Neither way is a dry run: both store the files, whatever the verdict.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::{BATCH, Error, Fault, Group, StoredFile, Table, encoding, stored_file::LANGUAGE};

/// A `.proto` file to upload.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NewFile {
    /// Its name, without `.proto`.
    pub name: String,
    /// Its content.
    pub text: String,
}

/// Files that the service has stored, and its verdict on each table in them.
#[derive(Clone, Debug)]
pub struct Upload {
    files: Vec<StoredFile>,
    copies: Vec<StoredFile>,
    tables: HashMap<String, ParsedTable>,
}

impl Upload {
    /// The files as stored. They stay in the cluster until [`Group::delete_files`] removes them.
    pub fn files(&self) -> &[StoredFile] {
        &self.files
    }

    /// What the service stored anew when it was pointed at those files, as one of its examples shows. No table uses these.
    pub fn copies(&self) -> &[StoredFile] {
        &self.copies
    }

    /// Takes out the file of this name, so that no table which is made from the upload lists it. It stays stored.
    pub fn take(&mut self, name: &str) -> Option<StoredFile> {
        let position = self.files.iter().position(|file| file.name == name)?;
        Some(self.files.remove(position))
    }

    /// Why this upload cannot create or alter the table, if it cannot.
    pub fn fault(&self, table: &str) -> Option<Fault> {
        self.accepted(table).err()
    }

    pub(crate) fn accepted(&self, table: &str) -> Result<&ParsedTable, Fault> {
        let unlisted = "the service did not list this table in the uploaded files; it may already exist";
        let parsed = self.tables.get(table).ok_or_else(|| Fault::not_listed(unlisted))?;
        parsed.error.clone().map_or(Ok(parsed), Err)
    }

    fn new(sent: &[NewFile], reply: Parsed) -> Result<Self, Error> {
        if reply.idl_files.len() < sent.len() && reply.table_infos.iter().any(|table| table.error.is_none()) {
            return Err(Error::Malformed("does not list every uploaded file"));
        }
        let mut upload = Self { files: reply.idl_files, copies: Vec::new(), tables: HashMap::new() };
        upload.record(reply.table_infos);
        Ok(upload)
    }

    fn record(&mut self, tables: Vec<ParsedTable>) {
        self.tables.extend(tables.into_iter().map(|table| (table.table_name.clone(), table)));
    }
}

impl Group {
    /// Uploads files for [`Create`](crate::Request::Create). Tables that the group already has get no verdict.
    pub async fn verify(&self, files: &[NewFile]) -> Result<Upload, Error> {
        self.verify_with(json!({ "TableGroupId": self.location.table_group_id }), files).await
    }

    /// Like [`verify`](Self::verify), but it names no group, so that tables which exist get a verdict too.
    pub async fn verify_without_group(&self, files: &[NewFile]) -> Result<Upload, Error> {
        self.verify_with(json!({}), files).await
    }

    async fn verify_with(&self, mut body: Value, files: &[NewFile]) -> Result<Upload, Error> {
        body["ClusterId"] = self.location.cluster_id.as_str().into();
        body["NewIdlFiles"] = encoded(files)?;
        Upload::new(files, self.write("VerifyIdlFiles", &body).await?)
    }

    /// Uploads files for [`Modify`](crate::Request::Modify), and asks whether each table may change to match them.
    ///
    /// It takes any number of tables, and uploads the files once.
    pub async fn compare(&self, files: &[NewFile], tables: &[&Table]) -> Result<Upload, Error> {
        let mut batches = tables.chunks(BATCH).map(|tables| {
            let selected: Vec<_> = tables.iter().map(|table| self.select(table)).collect();
            json!({ "ClusterId": self.location.cluster_id, "SelectedTables": selected })
        });
        let mut body = batches.next().ok_or_else(|| Error::Invalid("no table to compare".to_owned()))?;
        body["NewIdlFiles"] = encoded(files)?;
        let mut upload = Upload::new(files, self.write("CompareIdlFiles", &body).await?)?;
        for mut body in batches {
            body["ExistingIdlFiles"] = json!(upload.files);
            let Parsed { mut idl_files, table_infos } = self.write("CompareIdlFiles", &body).await?;
            idl_files.retain(|listed| upload.files.iter().all(|file| file.id != listed.id));
            upload.copies.append(&mut idl_files);
            upload.record(table_infos);
        }
        Ok(upload)
    }
}

fn encoded(files: &[NewFile]) -> Result<Value, Error> {
    if files.is_empty() {
        return Err(Error::Invalid("no file to upload".to_owned()));
    }
    let files = files.iter().map(|file| {
        json!({
            "FileName": file.name,
            "FileType": LANGUAGE,
            "FileExtType": "proto",
            "FileSize": file.text.len(),
            "FileContent": encoding::encode(&file.text),
        })
    });
    Ok(files.collect())
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
struct Parsed {
    idl_files: Vec<StoredFile>,
    table_infos: Vec<ParsedTable>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub(crate) struct ParsedTable {
    table_name: String,
    table_type: String,
    list_element_num: i64,
    error: Option<Fault>,
}

impl ParsedTable {
    /// Adds the type and length to a request's table, in the service's own words: the API does not say how
    /// to spell a sorted list.
    pub(crate) fn echo(&self, mut selected: Value) -> Value {
        if !self.table_type.is_empty() {
            selected["TableType"] = self.table_type.as_str().into();
        }
        // A generic table is reported with a length too, which means nothing.
        if self.table_type != "GENERIC" && self.list_element_num > 0 {
            selected["ListElementNum"] = self.list_element_num.into();
        }
        selected
    }
}
