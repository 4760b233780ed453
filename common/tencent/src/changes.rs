//! Changing tables. Each method sends one request, for at most [`BATCH`] tables, and never repeats it.

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::{BATCH, Capacity, Error, Fault, Group, Table, Ticket, Upload, tasks::is_id};

pub(crate) const LANGUAGE: &str = "PROTO";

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
    /// The work has begun, or awaits approval.
    Accepted(Ticket),
    /// The service reported success, and gave nothing to follow.
    Done,
    /// Nothing was changed.
    Refused(Fault),
    /// The reply does not settle it. Read before writing again.
    Unknown,
}

/// An outcome for each table asked, by name and in the order asked.
type Outcomes = Vec<(String, Outcome)>;

/// A table's name, with its part of the request or the reason to leave it out.
type Item<'a> = (&'a str, Result<Value, Fault>);

/// One request that changes tables.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Request<'a> {
    /// See [`Group::create`].
    Create(&'a Upload, &'a [NewTable]),
    /// See [`Group::modify`].
    Modify(&'a Upload, &'a [&'a Table]),
    /// See [`Group::resize`].
    Resize(&'a [(&'a Table, Capacity)]),
    /// See [`Group::set_memos`].
    SetMemos(&'a [(&'a Table, String)]),
    /// See [`Group::recycle`], and its warning.
    Recycle(&'a [&'a Table]),
    /// See [`Group::recover`].
    Recover(&'a [&'a Table]),
}

/// All that a reply says of one table.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Receipt {
    /// The table's name.
    pub table: String,
    /// What became of it.
    pub outcome: Outcome,
    /// Every task that was started for it. The outcome names only the last.
    pub tasks: Vec<String>,
}

impl Group {
    /// Creates tables from files that [`verify`](Self::verify) uploaded.
    pub async fn create(&self, upload: &Upload, tables: &[NewTable]) -> Result<Outcomes, Error> {
        self.outcomes(Request::Create(upload, tables)).await
    }

    /// Alters tables to match files that [`compare`](Self::compare) uploaded.
    pub async fn modify(&self, upload: &Upload, tables: &[&Table]) -> Result<Outcomes, Error> {
        self.outcomes(Request::Modify(upload, tables)).await
    }

    /// Changes what tables reserve, in place.
    pub async fn resize(&self, tables: &[(&Table, Capacity)]) -> Result<Outcomes, Error> {
        self.outcomes(Request::Resize(tables)).await
    }

    /// Replaces the memos of tables.
    pub async fn set_memos(&self, tables: &[(&Table, String)]) -> Result<Outcomes, Error> {
        self.outcomes(Request::SetMemos(tables)).await
    }

    /// Moves live tables to the recycle bin.
    ///
    /// **The same request, sent again, erases them for good.** A table that [`Table::is_recycled`] is
    /// refused here, but only the caller can know of an earlier call that has yet to take effect.
    pub async fn recycle(&self, tables: &[&Table]) -> Result<Outcomes, Error> {
        self.outcomes(Request::Recycle(tables)).await
    }

    /// Brings tables back from the recycle bin, with their data.
    pub async fn recover(&self, tables: &[&Table]) -> Result<Outcomes, Error> {
        self.outcomes(Request::Recover(tables)).await
    }

    /// Sends any of the requests above, and gives a receipt for each table, in the order asked.
    pub async fn submit(&self, request: Request<'_>) -> Result<Vec<Receipt>, Error> {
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

    async fn outcomes(&self, request: Request<'_>) -> Result<Outcomes, Error> {
        let receipts = self.submit(request).await?;
        Ok(receipts.into_iter().map(|receipt| (receipt.table, receipt.outcome)).collect())
    }

    async fn delete(&self, tables: &[&Table]) -> Result<Vec<Receipt>, Error> {
        let erasing = || Fault {
            code: "AlreadyRecycled".to_owned(),
            message: "the table is in the recycle bin, and another delete would erase it".to_owned(),
        };
        let items = tables.iter().map(|table| {
            (table.name.as_str(), if table.is_recycled() { Err(erasing()) } else { Ok(self.identify(table)) })
        });
        let mut receipts = self.change("DeleteTables", "SelectedTables", None, items.collect()).await?;
        for Receipt { outcome, .. } in &mut receipts {
            // The service may have broken down half-way, so this must not invite a second delete.
            if matches!(outcome, Outcome::Refused(fault) if fault.is("InternalError")) {
                *outcome = Outcome::Unknown;
            }
        }
        Ok(receipts)
    }

    fn identify(&self, table: &Table) -> Value {
        json!({
            "TableGroupId": self.location.table_group_id,
            "TableName": table.name,
            "TableInstanceId": table.id,
        })
    }

    /// A table as the actions that touch its schema or capacity name it.
    pub(crate) fn select(&self, table: &Table) -> Value {
        let mut selected = self.identify(table);
        selected["TableIdlType"] = LANGUAGE.into();
        selected
    }

    async fn change(
        &self,
        action: &'static str,
        member: &str,
        upload: Option<&Upload>,
        items: Vec<Item<'_>>,
    ) -> Result<Vec<Receipt>, Error> {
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
        let receipts = items.into_iter().map(|(name, item)| {
            let result = results.iter().find(|result| result.table_name == name);
            let outcome = match item {
                Ok(_) => result.map_or(Outcome::Unknown, TableResult::outcome),
                Err(fault) => Outcome::Refused(fault),
            };
            Receipt { table: name.to_owned(), outcome, tasks: result.map_or(Vec::new(), TableResult::tasks) }
        });
        Ok(receipts.collect())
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
    fn tasks(&self) -> Vec<String> {
        let others = self.task_ids.iter().filter(|id| **id != self.task_id);
        others.chain([&self.task_id]).filter(|id| is_id(id)).cloned().collect()
    }

    fn outcome(&self) -> Outcome {
        match (&self.error, self.tasks().pop()) {
            (Some(fault), _) => Outcome::Refused(fault.clone()),
            (None, Some(task)) => Outcome::Accepted(Ticket::Task(task)),
            (None, None) if is_id(&self.application_id) => {
                Outcome::Accepted(Ticket::Application(self.application_id.clone()))
            }
            (None, None) => Outcome::Done,
        }
    }
}
