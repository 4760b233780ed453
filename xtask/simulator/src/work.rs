//! Changes to tables.

use serde::{Deserialize, Serialize};

use crate::{
    Capacity, Count, Counts, Table, TableState,
    cloud::{Cloud, Place},
    rules,
    schema::Definition,
};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Kind {
    Create,
    Alter,
    Resize,
    SetMemo,
    Delete,
    Recover,
}

impl Kind {
    pub(crate) fn action(self) -> &'static str {
        match self {
            Self::Create => "CreateTables",
            Self::Alter => "ModifyTables",
            Self::Resize => "ModifyTableQuotas",
            Self::SetMemo => "ModifyTableMemos",
            Self::Delete => "DeleteTables",
            Self::Recover => "RecoverRecycleTables",
        }
    }

    pub(crate) fn count(self, counts: &mut Counts) -> &mut Count {
        match self {
            Self::Create => &mut counts.creates,
            Self::Alter => &mut counts.alters,
            Self::Resize => &mut counts.resizes,
            Self::SetMemo => &mut counts.memos,
            Self::Delete => &mut counts.deletes,
            Self::Recover => &mut counts.recoveries,
        }
    }
}

#[derive(Clone)]
pub(crate) enum Effect {
    Create(Box<Table>),
    Alter(Definition, Vec<i64>),
    Resize(Capacity, Part),
    SetMemo(String),
    /// Bins a live table, and erases a binned one: whichever it finds when it takes effect.
    Delete,
    Recover,
}

/// Which figures a resize sets.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Part {
    Whole,
    Volume,
    Units,
}

/// A change to one table.
#[derive(Clone)]
pub(crate) struct Job {
    pub(crate) place: Place,
    pub(crate) table_id: String,
    pub(crate) change: Effect,
}

impl Job {
    pub(crate) fn kind(&self) -> Kind {
        match self.change {
            Effect::Create(_) => Kind::Create,
            Effect::Alter(..) => Kind::Alter,
            Effect::Resize(..) => Kind::Resize,
            Effect::SetMemo(_) => Kind::SetMemo,
            Effect::Delete => Kind::Delete,
            Effect::Recover => Kind::Recover,
        }
    }
}

impl Cloud {
    /// Applies a job that came through the API, and counts it.
    pub(crate) fn carry_out(&mut self, job: Job) -> Result<(), String> {
        let (kind, place) = (job.kind(), job.place.clone());
        // A resize in two parts is one request, and counts with its last.
        let ends_request = !matches!(job.change, Effect::Resize(_, Part::Volume));
        self.apply(job)?;
        kind.count(self.counts.entry(place).or_default()).carried_out += usize::from(ends_request);
        Ok(())
    }

    /// Whether a job could take effect now. It is asked when the job is accepted, and again when it ends.
    pub(crate) fn check(&self, job: &Job) -> Result<(), String> {
        let stored = |ids: &[i64]| match ids.iter().find(|id| !self.files.contains_key(id)) {
            Some(id) => Err(format!("file {id} does not exist")),
            None => Ok(()),
        };
        let existing = self.tables.get(&self.place_of(job));
        let is_name_live = self.tables.get(&job.place).is_some_and(|table| table.state == TableState::Live);
        if let Effect::Create(table) = &job.change {
            return match existing.map(|table| table.state) {
                Some(TableState::Live) => Err("the table already exists".to_owned()),
                Some(_) if !self.quirks.bin_frees_names => {
                    Err("a table of this name is in the recycle bin".to_owned())
                }
                _ => rules::check_table(&table.definition)
                    .and(rules::check_capacity(table.capacity))
                    .and(stored(&table.file_ids)),
            };
        }
        let table = existing.filter(|table| table.id == job.table_id).ok_or("the table does not exist")?;
        match (&job.change, table.state) {
            (Effect::Recover, TableState::Recycled) if is_name_live => {
                Err("a table of this name is live".to_owned())
            }
            (Effect::Delete, _) | (Effect::Recover, TableState::Recycled) => Ok(()),
            (Effect::Recover, _) => Err("the table is not in the recycle bin".to_owned()),
            (_, TableState::Recycled) => Err("the table is in the recycle bin".to_owned()),
            (Effect::Alter(new, file_ids), _) => {
                rules::check_change(&table.definition, new).and(stored(file_ids))
            }
            (Effect::Resize(capacity, _), _) => rules::check_capacity(*capacity),
            (Effect::Create(_) | Effect::SetMemo(_), _) => Ok(()),
        }
    }

    fn place_of(&self, job: &Job) -> Place {
        let by_id = (job.place.0.clone(), job.table_id.clone());
        if self.tables.contains_key(&by_id) { by_id } else { job.place.clone() }
    }

    pub(crate) fn apply(&mut self, job: Job) -> Result<(), String> {
        self.check(&job)?;
        let mut table = match &job.change {
            Effect::Create(table) => (**table).clone(),
            _ => self.tables.remove(&self.place_of(&job)).expect("the check found the table"),
        };
        match job.change {
            Effect::Create(new) => table.memo = self.quirks.kept_memo(new.memo),
            Effect::Recover => table.state = TableState::Live,
            Effect::Alter(definition, file_ids) => table.redefine(definition, file_ids),
            Effect::Resize(capacity, Part::Whole) => table.capacity = capacity,
            Effect::Resize(capacity, Part::Volume) => table.capacity.volume_gb = capacity.volume_gb,
            Effect::Resize(capacity, Part::Units) => {
                table.capacity = Capacity { volume_gb: table.capacity.volume_gb, ..capacity }
            }
            Effect::SetMemo(memo) => table.memo = self.quirks.kept_memo(memo),
            Effect::Delete if table.state == TableState::Live => table.state = TableState::Recycled,
            Effect::Delete => table.state = TableState::Erased,
        }
        if table.state == TableState::Erased {
            self.erased.push(table);
        } else if let Some(binned) = self.tables.insert(job.place, table) {
            self.tables.insert((binned.group.clone(), binned.id.clone()), binned);
        }
        Ok(())
    }
}
