//! What a person sees and does in the web console. Changes here are instant, and are not calls.
//!
//! A change that the service would refuse panics, since it is a mistake in the test.

use std::collections::BTreeMap;

use crate::{
    Call, Capacity, Counts, Handle, StoredFile, Table, TableState,
    cloud::Cloud,
    job::{Effect, Job, Part},
    schema::Definition,
    table::place,
    task::Decision,
};

/// The name of a file uploaded by hand.
const FILE_NAME: &str = "by_hand";

/// Looking.
impl Handle {
    /// The name of each table group, by its id.
    pub fn groups(&self) -> BTreeMap<String, String> {
        self.cloud().groups.clone()
    }

    /// The group's live tables, by name.
    pub fn tables(&self, group: &str) -> Vec<Table> {
        self.tables_in(group, TableState::Live)
    }

    /// The live table of this name.
    pub fn table(&self, group: &str, name: &str) -> Option<Table> {
        self.cloud().tables.get(&place(group, name)).filter(|table| table.state == TableState::Live).cloned()
    }

    /// The tables in the group's recycle bin, by name.
    pub fn recycled(&self, group: &str) -> Vec<Table> {
        self.tables_in(group, TableState::Recycled)
    }

    /// The group's tables that are gone for good, in the order in which they went.
    pub fn erased(&self, group: &str) -> Vec<Table> {
        self.tables_in(group, TableState::Erased)
    }

    /// Every table of every group, in any state.
    pub fn all_tables(&self) -> Vec<Table> {
        let cloud = self.cloud();
        cloud.tables.values().chain(&cloud.erased).cloned().collect()
    }

    /// What the API was asked to do to the table of this name, whether or not there is one.
    pub fn counts(&self, group: &str, name: &str) -> Counts {
        self.cloud().counts.get(&place(group, name)).copied().unwrap_or_default()
    }

    /// The cluster's stored files, oldest first.
    pub fn files(&self) -> Vec<StoredFile> {
        self.cloud().files.values().cloned().collect()
    }

    /// Every call so far, in order of arrival.
    pub fn calls(&self) -> Vec<Call> {
        self.cloud().calls.clone()
    }

    /// How many calls have come.
    pub fn call_count(&self) -> usize {
        self.cloud().calls.len()
    }

    /// The calls after the first `count`.
    pub fn calls_after(&self, count: usize) -> Vec<Call> {
        self.cloud().calls[count..].to_vec()
    }

    /// The calls that are writes.
    pub fn writes(&self) -> Vec<Call> {
        self.cloud().calls.iter().filter(|call| call.is_write).cloned().collect()
    }

    /// How many tasks are running, not counting stuck ones.
    pub fn running_tasks(&self) -> usize {
        self.cloud().tasks.iter().filter(|task| task.job().is_some() && !task.is_stuck).count()
    }

    /// The ids of the applications that await a decision.
    pub fn pending_applications(&self) -> Vec<String> {
        let cloud = self.cloud();
        let pending = cloud.applications.iter().filter(|it| it.decision == Decision::Pending);
        pending.map(|application| application.id.clone()).collect()
    }

    fn tables_in(&self, group: &str, state: TableState) -> Vec<Table> {
        let cloud = self.cloud();
        let tables = cloud.tables.values().chain(&cloud.erased);
        tables.filter(|table| table.group == group && table.state == state).cloned().collect()
    }
}

/// Changing.
impl Handle {
    /// Creates a table group, or renames it.
    pub fn set_group(&self, id: &str, name: &str) {
        self.cloud().groups.insert(id.to_owned(), name.to_owned());
    }

    /// Deletes a table group that has no table, live or binned.
    #[track_caller]
    pub fn delete_group(&self, id: &str) {
        self.by_hand(|cloud| {
            if cloud.tables_of(id).next().is_some() {
                return Err("the group has tables".to_owned());
            }
            cloud.groups.remove(id).map(drop).ok_or_else(|| "the group does not exist".to_owned())
        });
    }

    /// Uploads a file that no table uses.
    pub fn upload(&self, name: &str, text: &str) {
        self.cloud().store(name, text);
    }

    /// Deletes a file that no table uses.
    pub fn delete_file(&self, id: i64) {
        self.cloud().files.remove(&id);
    }

    /// Gives a stored file another name, as if it had been uploaded under that.
    #[track_caller]
    pub fn rename_file(&self, id: i64, name: &str) {
        self.by_hand(|cloud| {
            cloud.files.get_mut(&id).ok_or("there is no such file")?.name = name.to_owned();
            Ok(())
        });
    }

    /// Uploads `proto` and creates every table in it, with this memo. An empty memo leaves them unmarked.
    #[track_caller]
    pub fn create_tables(&self, group: &str, proto: &str, memo: &str) {
        assert!(self.groups().contains_key(group), "there is no table group {group:?}");
        self.by_hand(|cloud| {
            let file_ids = [cloud.store(FILE_NAME, proto)];
            let schema = cloud.compile(&file_ids)?;
            if schema.is_empty() {
                return Err("the file defines no table".to_owned());
            }
            schema.iter().try_for_each(|(name, definition)| {
                let table = Table { memo: memo.to_owned(), ..cloud.draft(group, definition, &file_ids) };
                let table_id = table.id.clone();
                cloud.apply(Job { place: place(group, name), table_id, change: Effect::Create(table.into()) })
            })
        });
    }

    /// Uploads `proto` and alters one table to match it.
    #[track_caller]
    pub fn alter_table(&self, group: &str, name: &str, proto: &str) {
        self.by_hand(|cloud| {
            let file_ids = vec![cloud.store(FILE_NAME, proto)];
            let definition: Option<Definition> = cloud.compile(&file_ids)?.get(name).cloned();
            let definition = definition.ok_or("the file does not define the table")?;
            change(cloud, group, name, Effect::Alter(definition, file_ids))
        });
    }

    /// Replaces a live table's memo.
    #[track_caller]
    pub fn set_memo(&self, group: &str, name: &str, memo: &str) {
        self.by_hand(|cloud| change(cloud, group, name, Effect::SetMemo(memo.to_owned())));
    }

    /// Resizes a live table.
    #[track_caller]
    pub fn set_capacity(&self, group: &str, name: &str, capacity: Capacity) {
        self.by_hand(|cloud| change(cloud, group, name, Effect::Resize(capacity, Part::Whole)));
    }

    /// Moves a live table to the recycle bin.
    #[track_caller]
    pub fn recycle_table(&self, group: &str, name: &str) {
        assert!(self.table(group, name).is_some(), "table {name:?} is not live in group {group:?}");
        self.by_hand(|cloud| change(cloud, group, name, Effect::Delete));
    }

    /// Brings a table back from the recycle bin.
    #[track_caller]
    pub fn recover_table(&self, group: &str, name: &str) {
        self.by_hand(|cloud| change(cloud, group, name, Effect::Recover));
    }

    /// Erases a live or recycled table for good.
    #[track_caller]
    pub fn erase_table(&self, group: &str, name: &str) {
        self.by_hand(|cloud| {
            let table = cloud.tables.remove(&place(group, name)).ok_or("the table does not exist")?;
            cloud.erased.push(Table { state: TableState::Erased, ..table });
            Ok(())
        });
    }

    /// Approves a pending application, which starts its task.
    #[track_caller]
    pub fn approve(&self, application: &str) {
        self.decide(application, |cloud, job| Decision::Approved { task: cloud.start_task(job) });
    }

    /// Turns a pending application down.
    #[track_caller]
    pub fn reject(&self, application: &str) {
        self.decide(application, |_, _| Decision::Rejected);
    }

    /// Takes a pending application back.
    #[track_caller]
    pub fn withdraw(&self, application: &str) {
        self.decide(application, |_, _| Decision::Withdrawn);
    }

    #[track_caller]
    fn decide(&self, id: &str, decide: impl FnOnce(&mut Cloud, Job) -> Decision) {
        self.by_hand(|cloud| {
            let index =
                cloud.applications.iter().position(|it| it.id == id && it.decision == Decision::Pending);
            let index = index.ok_or(format!("application {id} is not pending"))?;
            let job = cloud.applications[index].job.clone();
            cloud.applications[index].decision = decide(cloud, job);
            Ok(())
        });
    }

    #[track_caller]
    fn by_hand(&self, act: impl FnOnce(&mut Cloud) -> Result<(), String>) {
        // The lock is released before any panic, so that the failing test can still print the state.
        let result = act(&mut self.cloud());
        if let Err(reason) = result {
            panic!("the console refused: {reason}");
        }
    }
}

fn change(cloud: &mut Cloud, group: &str, name: &str, change: Effect) -> Result<(), String> {
    let place = place(group, name);
    let table_id = cloud.tables.get(&place).ok_or("the table does not exist")?.id.clone();
    cloud.apply(Job { place, table_id, change })
}
