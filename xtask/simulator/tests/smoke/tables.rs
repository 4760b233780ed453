//! The steps that change tables.

use std::collections::HashSet;

use anyhow::{Context, Result, anyhow};
use tcaplus_tencent::{Capacity, Error, NewFile, NewTable, Outcome, Request, Table, Upload};

use crate::{
    Assumption, Smoke,
    account::MAIN,
    files::{names, sent_names},
};

const SHORT_OWNER: &str = "smoke-test/a-name.with-dots";
/// Not the service's defaults, which could read back by chance.
const FIRST: Capacity = Capacity { volume_gb: 1, read_cu: 90, write_cu: 30 };
const RESIZED: Capacity = Capacity { volume_gb: 2, read_cu: 160, write_cu: 40 };

fn mark(kind: &str, owner: &str) -> String {
    format!("[k8s-{kind}={owner}]")
}

/// The longest namespace and name that Kubernetes allows.
fn long_owner() -> String {
    format!("{:n<63}/{:t<253}", "smoke-test-", "a-name.with-dots-")
}

impl Smoke {
    pub async fn main_table(&self) -> Option<Table> {
        let name = self.table_name(MAIN);
        let found = self.running(&name, |_| true).await;
        self.require(found.and_then(|table| table.with_context(|| format!("table {name} is not running"))))
    }

    pub async fn create(&self) -> Option<()> {
        println!("creating a table from two files");
        let files = self.with_import(MAIN, "item", "");
        let upload = self.check(Assumption::Upload, self.verify(MAIN, &files).await)?;
        self.expect(Assumption::FilePrefix, names(upload.files()), sent_names(&files));

        let long = mark("owner", &long_owner());
        let mut sent = self.send_create(MAIN, &upload, &long).await;
        let refusal = match &sent {
            Ok(outcomes) => matches!(outcomes[..], [Outcome::Refused(_)]).then(|| format!("{outcomes:?}")),
            Err(error) => (!error.may_have_happened() && !error.is_transient()).then(|| error.to_string()),
        };
        if refusal.is_some() {
            // Only if a short mark is accepted was the long one to blame.
            sent = self.send_create(MAIN, &upload, &mark("owner", SHORT_OWNER)).await;
        }
        let outcomes = self.attempt(Assumption::Create, sent)?;
        let table = self.check(Assumption::Create, self.await_creation(MAIN, outcomes).await)?;
        match refusal {
            Some(refusal) => self.report.borrow_mut().refute(Assumption::LongMark, refusal),
            // Lost punctuation is another assumption's business.
            None => self.expect(Assumption::LongMark, table.memo.contains(&long_owner()), true),
        }
        if table.memo.contains(&long_owner()) {
            self.expect(Assumption::Mark, &table.memo, &long);
        }
        self.expect(Assumption::UnitsReadBack, table.capacity, FIRST);
        self.check(Assumption::FilesReadBack, self.read_back(&table.files, &files).await);
        Some(())
    }

    pub async fn create_again(&self) -> Option<()> {
        println!("creating it again");
        let before = self.main_table().await?;
        let files = self.with_import(MAIN, "item", "");
        let sent = match self.group.verify(&files).await {
            Ok(upload) => self.send_create(MAIN, &upload, "second").await,
            Err(error) => Err(error),
        };
        let refused = match sent {
            Ok(outcomes) if matches!(outcomes[..], [Outcome::Refused(_)]) => Ok(()),
            Ok(outcomes) => Err(anyhow!("it was answered with {outcomes:?}")),
            Err(error) if error.is_transient() => Err(error.into()),
            Err(_) => Ok(()),
        };
        self.check(Assumption::Refusal, refused);
        self.expect(Assumption::Refusal, self.main_table().await?, before);
        Some(())
    }

    pub async fn keep_a_list(&self, role: &str, assumption: Assumption, attributes: &str) -> Option<()> {
        println!("creating and altering a table with {attributes}");
        let files = |more| {
            let body = format!(
                "option (tcaplusservice.tcaplus_customattr) = \"{attributes}\"; int32 score = 2; {more}"
            );
            [self.file(role, &self.message(role, &body))]
        };
        let memo = mark("owner", SHORT_OWNER);
        let created = async {
            let upload = self.verify(role, &files("")).await?;
            self.await_creation(role, self.send_create(role, &upload, &memo).await?).await
        };
        let table = self.attempt(assumption, created.await)?;
        self.expect(Assumption::Mark, &table.memo, &memo);
        self.check(assumption, self.alter_to(&table, &files("int32 level = 3;")).await).map(drop)
    }

    pub async fn alter(&self, assumption: Assumption, fields: &str) -> Option<()> {
        println!("altering it to have {fields}");
        let (before, files) = (self.main_table().await?, self.with_import(MAIN, "item", fields));
        let table = self.check(assumption, self.alter_to(&before, &files).await)?;
        self.expect(Assumption::MarkThroughChanges, &table.memo, &before.memo);
        self.check(Assumption::FilesReadBack, self.read_back(&table.files, &files).await)
    }

    pub async fn resize(&self) -> Option<()> {
        println!("resizing it");
        let before = self.main_table().await?;
        let outcomes = self
            .attempt(Assumption::Resize, self.group.submit(Request::Resize(&[(&before, RESIZED)])).await)?;
        if let [Outcome::Tasks(tasks)] = &outcomes[..]
            && let Some(work) = self.check(Assumption::WorkLog, self.unfinished().await)
        {
            let is_new = |id: &_| !self.stuck.borrow().contains(id);
            let on_table = work.into_iter().filter(|(table, id)| *table == before.name && is_new(id));
            let running: HashSet<_> = on_table.map(|(_, id)| id).collect();
            // A resize that has ended already shows nothing.
            if tasks.iter().any(|task| running.contains(task)) {
                self.expect(Assumption::OneResizeTask, running.len(), 1);
            }
        }
        let shows =
            async || self.running(&before.name, |it| it.capacity.volume_gb == RESIZED.volume_gb).await;
        let table = self.check(Assumption::Resize, self.follow(&before.name, outcomes, shows).await)?;
        self.expect(Assumption::UnitsReadBack, table.capacity, RESIZED);
        self.expect(Assumption::MarkThroughChanges, table.memo, before.memo);
        Some(())
    }

    /// Releases the table and takes it back, as the operators do, beside text of a person's.
    pub async fn change_mark(&self) -> Option<()> {
        println!("changing its mark");
        let is_long = self.report.borrow().held(Assumption::LongMark);
        let longest = mark("released", &if is_long { long_owner() } else { SHORT_OWNER.into() });
        let beside_text = format!("玩家 {}", mark("owner", SHORT_OWNER));
        for memo in [beside_text, longest] {
            let before = self.main_table().await?;
            let changed = async {
                let outcomes = self.group.submit(Request::SetMemos(&[(&before, memo.clone())])).await?;
                self.follow(&before.name, outcomes, async || {
                    self.running(&before.name, |it| it.memo != before.memo).await
                })
                .await
            };
            let table = self.check(Assumption::MarkChange, changed.await)?;
            self.expect(Assumption::MarkChange, table.memo, memo);
        }
        Some(())
    }

    pub async fn recycle_and_recover(&self) -> Option<()> {
        println!("recycling and recovering it");
        let before = self.main_table().await?;
        let binned = self.check(Assumption::Recycle, self.recycle(&before).await)?;
        self.expect(Assumption::MarkInBin, &binned.memo, &before.memo);
        self.expect(Assumption::FilesInBin, binned.file_ids(), before.file_ids());
        self.check(Assumption::FilesInBin, self.group.download(&Vec::from_iter(&binned.files)).await);

        let recovered = async {
            let outcomes = self.group.submit(Request::Recover(&[&binned])).await?;
            self.follow(&before.name, outcomes, async || self.running(&before.name, |_| true).await).await
        };
        let table = self.check(Assumption::Recover, recovered.await)?;
        self.expect(Assumption::Recover, (&table.id, table.file_ids()), (&before.id, before.file_ids()));
        self.expect(Assumption::MarkAfterRecovery, table.memo, before.memo);
        Some(())
    }

    async fn send_create(&self, role: &str, upload: &Upload, memo: &str) -> Result<Vec<Outcome>, Error> {
        let table = NewTable { name: self.table_name(role), capacity: FIRST, memo: memo.to_owned() };
        self.group.submit(Request::Create(upload, &[table])).await
    }

    async fn await_creation(&self, role: &str, outcomes: Vec<Outcome>) -> Result<Table> {
        let name = self.table_name(role);
        self.follow(&name, outcomes, async || self.running(&name, |_| true).await).await
    }

    async fn alter_to(&self, table: &Table, files: &[NewFile]) -> Result<Table> {
        let upload = self.group.compare(files, &[table]).await?;
        let outcomes = self.group.submit(Request::Modify(&upload, &[table])).await?;
        self.follow(&table.name, outcomes, async || {
            self.running(&table.name, |it| it.file_ids() != table.file_ids()).await
        })
        .await
    }
}
