//! Takes away what a run made. It goes by the run's names, and so also finds what a lost reply created.

use std::collections::HashSet;

use anyhow::{Context, Result};
use tcaplus_tencent::{StoredFile, Table};

use crate::Smoke;

impl Smoke {
    /// Each part is tried whatever became of the one before.
    pub async fn clean_up(&self) {
        println!("cleaning up");
        self.require(self.await_own_work().await.context("a table may still appear or change"));
        let live = self.group.list_live(usize::MAX).await.context("cannot look for tables to recycle");
        for table in self.require(live).iter().flatten().filter(|table| self.is_ours(&table.name)) {
            let binned = self.recycle(table).await;
            self.require(binned.with_context(|| format!("table {} may be live, and billed", table.name)));
        }
        self.require(self.prune_files().await.context("files may be left"));
    }

    fn is_ours(&self, table: &str) -> bool {
        table.starts_with(&self.stem)
    }

    async fn await_own_work(&self) -> Result<()> {
        let is_over = async || {
            let work = self.unfinished().await?;
            let stuck = self.stuck.borrow();
            Ok(work.iter().all(|(table, id)| !self.is_ours(table) || stuck.contains(id)).then_some(()))
        };
        self.until("the tasks and applications of this run", is_over).await
    }

    async fn prune_files(&self) -> Result<()> {
        let binned = self.group.list_bin().await?;
        for table in binned.iter().filter(|table| self.is_ours(&table.name)) {
            self.report.borrow_mut().left.push(format!("table {}, in the recycle bin", table.name));
        }
        let tables: Vec<Table> = [binned, self.group.list_live(usize::MAX).await?].concat();
        let used: HashSet<_> = tables.iter().flat_map(Table::file_ids).collect();
        // One at a time, since one that stays may fail a whole batch.
        let mut refusals = Vec::new();
        for file in self.own_files().await?.into_iter().filter(|file| !used.contains(&file.id)) {
            refusals.extend(self.group.delete_files(&[file]).await.err());
        }
        for StoredFile { id, name, .. } in self.own_files().await? {
            let why = match refusals.first() {
                _ if used.contains(&id) => "which a table uses".to_owned(),
                Some(error) => format!("unused ({error})"),
                None => "unused, which the service kept".to_owned(),
            };
            self.report.borrow_mut().left.push(format!("file {name} ({id}), {why}"));
        }
        Ok(())
    }
}
