//! What the process keeps of a resource with a target, beside its record. Losing it harms no table.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeSet, VecDeque},
};

use tcaplus_planner::{Record, StoredFile};

/// Only a write that timed out can be stored after a later one was tried.
const MOST_SETTLED: usize = 4;

/// What the process keeps of a resource with a target.
#[derive(Default)]
pub struct Memory {
    /// By serial, records with the replies to their calls. Without these, a call that was recorded and then surely not
    /// sent would be waited for if the next status write fails.
    settled: RefCell<VecDeque<(i64, String)>>,
    /// The serial of the newest copy that this process has read or written.
    pub(super) newest_copy: Cell<Option<i64>>,
    /// The resource's files in the service.
    pub(super) files: RefCell<BTreeSet<StoredFile>>,
    /// Every upload since there was last nothing to prune is among them.
    pub(super) knows_all_files: Cell<bool>,
}

impl Memory {
    pub(super) fn settle(&self, record: &Record) {
        let mut settled = self.settled.borrow_mut();
        settled.truncate(MOST_SETTLED - 1);
        settled.push_front((record.serial(), record.encode()));
    }

    pub(super) fn settled(&self, stored: &Record) -> Option<String> {
        self.settled
            .borrow()
            .iter()
            .find(|(serial, _)| *serial == stored.serial())
            .map(|(_, text)| text.clone())
    }

    /// A status has been written.
    pub(super) fn stored(&self) {
        self.settled.take();
    }

    /// False while status may be older than the copy in the service, as after a restore of etcd.
    pub(super) fn vouches_for(&self, record: &Record) -> bool {
        self.newest_copy.get().is_some_and(|newest| newest <= record.serial())
    }

    pub(super) fn add_files<'a>(&self, files: impl IntoIterator<Item = &'a StoredFile>) {
        self.files.borrow_mut().extend(files.into_iter().cloned());
    }
}
