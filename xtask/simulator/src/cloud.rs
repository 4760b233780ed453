//! The whole state of the simulated account.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use crate::{
    Call, Capacity, Counts, SECRET_ID, SECRET_KEY, StoredFile, Table, TableState,
    auth::{Key, Sts},
    behaviour::Behaviour,
    quirks::Quirks,
    schema::{self, Definition, Schema, Sources},
    table::{Place, place},
    task::{Application, Task},
};

/// The groups that are there from the start, with their names.
pub(crate) fn first_groups() -> BTreeMap<String, String> {
    (1..=255).map(|id: u8| (id.to_string(), format!("group_{id}"))).collect()
}

#[derive(Default)]
pub(crate) struct Cloud {
    pub(crate) behaviour: Behaviour,
    pub(crate) quirks: Quirks,
    pub(crate) keys: HashMap<String, Key>,
    pub(crate) sts: Sts,
    pub(crate) calls: Vec<Call>,
    pub(crate) counts: HashMap<Place, Counts>,
    /// Names by id.
    pub(crate) groups: BTreeMap<String, String>,
    /// Live and recycled tables. One in the bin whose name was taken again is kept under its id.
    pub(crate) tables: BTreeMap<Place, Table>,
    pub(crate) erased: Vec<Table>,
    pub(crate) files: BTreeMap<i64, StoredFile>,
    pub(crate) tasks: Vec<Task>,
    /// No task before this index is running.
    pub(crate) ended_tasks: usize,
    pub(crate) applications: Vec<Application>,
    /// Many groups upload the same text, and a debug build compiles slowly.
    compiled: HashMap<Sources, Arc<Schema>>,
    pub(crate) last_id: i64,
}

impl Cloud {
    pub(crate) fn new() -> Self {
        let key = Key { secret: SECRET_KEY.to_owned(), token: None, expires: None };
        Self { keys: [(SECRET_ID.to_owned(), key)].into(), groups: first_groups(), ..Self::default() }
    }

    /// The group's live and recycled tables.
    pub(crate) fn tables_of<'a>(&'a self, group: &'a str) -> impl Iterator<Item = &'a Table> {
        self.tables
            .range(place(group, "")..)
            .map(|(_, table)| table)
            .take_while(move |table| table.group == group)
    }

    pub(crate) fn next_id(&mut self) -> i64 {
        self.last_id += 1;
        self.last_id
    }

    pub(crate) fn store(&mut self, name: &str, text: &str) -> i64 {
        let id = self.next_id();
        self.files.insert(id, StoredFile { id, name: name.to_owned(), text: text.to_owned() });
        id
    }

    /// Compiles stored files together. Imports are matched by name.
    pub(crate) fn compile(&mut self, file_ids: &[i64]) -> Result<Arc<Schema>, String> {
        let mut sources = Sources::new();
        for id in file_ids {
            let file = self.files.get(id).ok_or(format!("file {id} does not exist"))?;
            if sources.insert(format!("{}.proto", file.name), file.text.clone()).is_some() {
                return Err(format!("two files are named {}", file.name));
            }
        }
        schema::drop_blank_files(&mut sources);
        // Each group has its own name for a file, and that matters only to imports.
        let alone =
            sources.first_key_value().filter(|(name, text)| sources.len() == 1 && !text.contains(*name));
        let key = alone.map_or_else(|| sources.clone(), |(_, text)| [(String::new(), text.clone())].into());
        if let Some(schema) = self.compiled.get(&key) {
            return Ok(Arc::clone(schema));
        }
        let schema = Arc::new(schema::compile(&sources)?);
        self.compiled.insert(key, Arc::clone(&schema));
        Ok(schema)
    }

    /// A table with a new id, not yet in its group.
    pub(crate) fn draft(&mut self, group: &str, definition: &Definition, file_ids: &[i64]) -> Table {
        Table {
            group: group.to_owned(),
            name: definition.message.name().to_owned(),
            id: format!("tcaplus-{:08x}", self.next_id()),
            table_type: definition.table_type.clone(),
            fields: definition.field_names(),
            memo: String::new(),
            state: TableState::Live,
            capacity: Capacity::default(),
            file_ids: file_ids.to_vec(),
            definition: definition.clone(),
        }
    }
}
