//! Changes to tables.

use serde::{Deserialize, Serialize};

use crate::{
    Capacity, Count, Counts, State, Table,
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
pub(crate) enum Change {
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
    pub(crate) change: Change,
}

impl Job {
    pub(crate) fn kind(&self) -> Kind {
        match self.change {
            Change::Create(_) => Kind::Create,
            Change::Alter(..) => Kind::Alter,
            Change::Resize(..) => Kind::Resize,
            Change::SetMemo(_) => Kind::SetMemo,
            Change::Delete => Kind::Delete,
            Change::Recover => Kind::Recover,
        }
    }
}

impl Cloud {
    /// Applies a job that came through the API, and counts it.
    pub(crate) fn carry_out(&mut self, job: Job) -> Result<(), String> {
        let (kind, place) = (job.kind(), job.place.clone());
        // A resize in two parts is one request, and counts with its last.
        let ends_request = !matches!(job.change, Change::Resize(_, Part::Volume));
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
        let is_name_live = self.tables.get(&job.place).is_some_and(|table| table.state == State::Live);
        if let Change::Create(table) = &job.change {
            return match existing.map(|table| table.state) {
                Some(State::Live) => Err("the table already exists".to_owned()),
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
            (Change::Recover, State::Recycled) if is_name_live => {
                Err("a table of this name is live".to_owned())
            }
            (Change::Delete, _) | (Change::Recover, State::Recycled) => Ok(()),
            (Change::Recover, _) => Err("the table is not in the recycle bin".to_owned()),
            (_, State::Recycled) => Err("the table is in the recycle bin".to_owned()),
            (Change::Alter(new, file_ids), _) => {
                rules::check_change(&table.definition, new).and(stored(file_ids))
            }
            (Change::Resize(capacity, _), _) => rules::check_capacity(*capacity),
            (Change::Create(_) | Change::SetMemo(_), _) => Ok(()),
        }
    }

    fn place_of(&self, job: &Job) -> Place {
        let by_id = (job.place.0.clone(), job.table_id.clone());
        if self.tables.contains_key(&by_id) { by_id } else { job.place.clone() }
    }

    pub(crate) fn apply(&mut self, job: Job) -> Result<(), String> {
        self.check(&job)?;
        let mut table = match &job.change {
            Change::Create(table) => (**table).clone(),
            _ => self.tables.remove(&self.place_of(&job)).expect("the check found the table"),
        };
        match job.change {
            Change::Create(new) => table.memo = self.quirks.kept_memo(new.memo),
            Change::Recover => table.state = State::Live,
            Change::Alter(definition, file_ids) => table.redefine(definition, file_ids),
            Change::Resize(capacity, Part::Whole) => table.capacity = capacity,
            Change::Resize(capacity, Part::Volume) => table.capacity.volume_gb = capacity.volume_gb,
            Change::Resize(capacity, Part::Units) => {
                table.capacity = Capacity { volume_gb: table.capacity.volume_gb, ..capacity }
            }
            Change::SetMemo(memo) => table.memo = self.quirks.kept_memo(memo),
            Change::Delete if table.state == State::Live => table.state = State::Recycled,
            Change::Delete => table.state = State::Erased,
        }
        if table.state == State::Erased {
            self.erased.push(table);
        } else if let Some(binned) = self.tables.insert(job.place, table) {
            self.tables.insert((binned.group.clone(), binned.id.clone()), binned);
        }
        Ok(())
    }
}
