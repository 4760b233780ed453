//! Changing tables. A request names at most [`BATCH`] tables, and is never repeated.

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::{BATCH, Capacity, Error, Fault, Group, Table, Upload, stored_file::LANGUAGE, tasks::is_id};

/// A table to create.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NewTable {
    /// The name of its message in the uploaded files, without the package.
    pub name: String,
    /// What to reserve.
    pub capacity: Capacity,
    /// Free text to keep with it.
    pub memo: String,
}

/// What became of one table of a request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The work has begun, as one or more tasks for [`Group::tasks`].
    Tasks(Vec<String>),
    /// It awaits approval in the console, as this id for [`Group::applications`].
    Application(String),
    /// The service reported success, and gave nothing to follow.
    Done,
    /// Nothing was changed.
    Refused(Fault),
    /// The reply does not settle it. Read before writing again.
    Unknown,
}

/// A table's name, with its part of the request or the reason to leave it out.
type Item<'a> = (&'a str, Result<Value, Fault>);

/// One request that changes tables.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Request<'a> {
    /// Creates tables from files that [`Group::verify`] uploaded.
    Create(&'a Upload, &'a [NewTable]),
    /// Alters tables to match files that [`Group::compare`] uploaded.
    Modify(&'a Upload, &'a [&'a Table]),
    /// Changes what tables reserve, in place.
    Resize(&'a [(&'a Table, Capacity)]),
    /// Replaces the memos of tables.
    SetMemos(&'a [(&'a Table, String)]),
    /// Moves live tables to the recycle bin.
    ///
    /// **The same request, sent again, erases them for good.** A table that [`Table::is_recycled`] is
    /// refused here, but only the caller can know of an earlier call that has yet to take effect.
    Recycle(&'a [&'a Table]),
    /// Brings tables back from the recycle bin, with their data.
    Recover(&'a [&'a Table]),
}

impl Group {
    /// Sends a request, and gives an outcome for each table, in the order asked.
    pub async fn submit(&self, request: Request<'_>) -> Result<Vec<Outcome>, Error> {
        match request {
            Request::Create(upload, tables) => {
                let items = tables.iter().map(|table| {
                    let selected = json!({
                        "TableGroupId": self.location.table_group_id,
                        "TableName": table.name,
                        "TableIdlType": LANGUAGE,
                        "Memo": table.memo,
                    });
                    let selected = reserving(table.capacity, selected);
                    (table.name.as_str(), upload.accepted(&table.name).map(|parsed| parsed.echo(selected)))
                });
                self.change("CreateTables", "SelectedTables", Some(upload), items.collect()).await
            }
            Request::Modify(upload, tables) => {
                let items = tables.iter().map(|table| {
                    let selected = upload.accepted(&table.name).map(|parsed| parsed.echo(self.select(table)));
                    (table.name.as_str(), selected)
                });
                self.change("ModifyTables", "SelectedTables", Some(upload), items.collect()).await
            }
            Request::Resize(tables) => {
                let items = tables.iter().map(|(table, capacity)| {
                    (table.name.as_str(), Ok(reserving(*capacity, self.select(table))))
                });
                self.change("ModifyTableQuotas", "TableQuotas", None, items.collect()).await
            }
            Request::SetMemos(tables) => {
                let items = tables.iter().map(|(table, memo)| {
                    let mut selected = self.identify(table);
                    selected["Memo"] = memo.as_str().into();
                    (table.name.as_str(), Ok(selected))
                });
                self.change("ModifyTableMemos", "TableMemos", None, items.collect()).await
            }
            Request::Recycle(tables) => self.delete(tables).await,
            Request::Recover(tables) => {
                let items = tables.iter().map(|table| (table.name.as_str(), Ok(self.identify(table))));
                self.change("RecoverRecycleTables", "SelectedTables", None, items.collect()).await
            }
        }
    }

    async fn delete(&self, tables: &[&Table]) -> Result<Vec<Outcome>, Error> {
        let erasing = || Fault {
            code: "AlreadyRecycled".to_owned(),
            message: "the table is in the recycle bin, and another delete would erase it".to_owned(),
        };
        let items = tables.iter().map(|table| {
            (table.name.as_str(), if table.is_recycled() { Err(erasing()) } else { Ok(self.identify(table)) })
        });
        let mut outcomes = self.change("DeleteTables", "SelectedTables", None, items.collect()).await?;
        for outcome in &mut outcomes {
            // The service may have broken down half-way, so this must not invite a second delete.
            if matches!(outcome, Outcome::Refused(fault) if fault.is("InternalError")) {
                *outcome = Outcome::Unknown;
            }
        }
        Ok(outcomes)
    }

    async fn change(
        &self,
        action: &'static str,
        member: &str,
        upload: Option<&Upload>,
        items: Vec<Item<'_>>,
    ) -> Result<Vec<Outcome>, Error> {
        if items.len() > BATCH {
            return Err(Error::Invalid(format!("{action} takes at most {BATCH} tables at a time")));
        }
        let mut names = HashSet::new();
        if let Some((name, _)) = items.iter().find(|(name, _)| !names.insert(*name)) {
            return Err(Error::Invalid(format!("{action} names table {name:?} twice")));
        }
        let selected: Vec<_> = items.iter().filter_map(|(_, item)| item.as_ref().ok()).collect();
        let mut results = Vec::new();
        if !selected.is_empty() {
            let mut body = json!({ "ClusterId": self.location.cluster_id, member: selected });
            if let Some(upload) = upload {
                body["IdlFiles"] = json!(upload.files());
            }
            results = self.write::<Reply>(action, &body).await?.table_results;
        }
        let outcomes = items.into_iter().map(|(name, item)| match item {
            Ok(_) => {
                results.iter().find(|it| it.table_name == name).map_or(Outcome::Unknown, TableResult::outcome)
            }
            Err(fault) => Outcome::Refused(fault),
        });
        Ok(outcomes.collect())
    }
}

fn reserving(capacity: Capacity, mut selected: Value) -> Value {
    selected["ReservedVolume"] = capacity.volume_gb.into();
    selected["ReservedReadQps"] = capacity.read_cu.into();
    selected["ReservedWriteQps"] = capacity.write_cu.into();
    selected
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
struct Reply {
    table_results: Vec<TableResult>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
struct TableResult {
    table_name: String,
    task_id: String,
    task_ids: Vec<String>,
    application_id: String,
    error: Option<Fault>,
}

impl TableResult {
    fn outcome(&self) -> Outcome {
        let others = self.task_ids.iter().filter(|id| **id != self.task_id);
        let tasks: Vec<String> = others.chain([&self.task_id]).filter(|id| is_id(id)).cloned().collect();
        match &self.error {
            Some(fault) => Outcome::Refused(fault.clone()),
            None if !tasks.is_empty() => Outcome::Tasks(tasks),
            None if is_id(&self.application_id) => Outcome::Application(self.application_id.clone()),
            None => Outcome::Done,
        }
    }
}
