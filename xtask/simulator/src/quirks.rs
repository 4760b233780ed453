//! Where the vendor's captured replies and its Terraform provider disagree with its documents. None of this is
//! certain, so a caller has to be right either way. All are off at the start.

use std::collections::{HashMap, HashSet};

use crate::{Capacity, table::Place};

/// How `DescribeTasks` takes its filters, which the documents name and do not explain.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TaskFilters {
    /// `TaskType` must be equal, and `Content` a part of the description.
    #[default]
    Work,
    /// They select everything.
    Ignored,
    /// A request that has any is refused.
    Refused,
    /// `Content` must be the whole description.
    MatchWholeContent,
    /// They work, but the description of a delete does not name its group.
    MissDeletes,
}

#[derive(Default)]
pub(crate) struct Quirks {
    pub(crate) misreports_cu: bool,
    pub(crate) memos_drop_punctuation: bool,
    pub(crate) bin_hides_memos: bool,
    pub(crate) resizes_in_two_tasks: bool,
    pub(crate) refuses_file_batches: bool,
    pub(crate) copies_reused_files: bool,
    pub(crate) unordered_tasks: bool,
    pub(crate) oldest_tasks_first: bool,
    pub(crate) task_filters: TaskFilters,
    /// Tables whose next task sticks, and whether it takes effect.
    pub(crate) sticking: HashMap<Place, bool>,
    pub(crate) bin_frees_names: bool,
    pub(crate) pinned_files: HashSet<i64>,
}

impl Quirks {
    pub(crate) fn listed_capacity(&self, actual: Capacity) -> Capacity {
        if !self.misreports_cu {
            return actual;
        }
        let other_than = |actual, least| if actual == least { least + 1 } else { least };
        Capacity {
            read_cu: other_than(actual.read_cu, 60),
            write_cu: other_than(actual.write_cu, 20),
            ..actual
        }
    }

    pub(crate) fn kept_memo(&self, sent: String) -> String {
        if self.memos_drop_punctuation { sent.replace(['[', ']', '='], "") } else { sent }
    }
}
