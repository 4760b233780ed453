//! Whether a job can take effect, and what it then does.

use crate::{
    Capacity, TableState,
    cloud::Cloud,
    job::{Effect, Job, Part},
    rules,
    table::Place,
};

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
