//! Choosing between the vendor's documents and its captured replies.

use std::time::Duration;

use jiff::Timestamp;

use super::Handle;
use crate::{TaskFilters, table::place};

impl Handle {
    /// Misreports capacity units, hides memos in the bin, resizes in two tasks, refuses whole batches of files,
    /// and lists tasks out of order.
    pub fn set_as_captured(&self, on: bool) {
        self.set_misreports_cu(on);
        self.set_bin_hides_memos(on);
        self.set_resizes_in_two_tasks(on);
        self.set_refuses_file_batches(on);
        self.set_unordered_tasks(on);
    }

    /// Lists every table with 60 read and 20 write CU, or one more where that would be true. Those are valid, so
    /// sending them back starves the table in silence. [`Table::capacity`](crate::Table::capacity) stays true.
    pub fn set_misreports_cu(&self, on: bool) {
        self.cloud().quirks.misreports_cu = on;
    }

    /// Lists a table in the recycle bin with a null memo. The memo is back once the table is recovered.
    pub fn set_bin_hides_memos(&self, on: bool) {
        self.cloud().quirks.bin_hides_memos = on;
    }

    /// Lets a table be created while the recycle bin holds another of its name.
    pub fn set_bin_frees_names(&self, on: bool) {
        self.cloud().quirks.bin_frees_names = on;
    }

    /// Leaves the next task that starts on the table at progress 0 for good. If it `takes_effect`, it does so
    /// when it would have ended.
    pub fn stick_next_task(&self, group: &str, table: &str, takes_effect: bool) {
        self.cloud().quirks.sticking.insert(place(group, table), takes_effect);
    }

    /// Logs somebody else's alter of the table, which began `age` ago and stays at progress 0 for good.
    pub fn add_stuck_task(&self, group: &str, table: &str, age: Duration) {
        let started = Timestamp::now() - age;
        self.cloud().add_stuck_task(place(group, table), started);
    }

    /// Starts one task for a resize's volume and then one for its capacity units. Each can fail alone, and the
    /// resize [counts](Self::counts) as carried out with the second. An application still has one task.
    pub fn set_resizes_in_two_tasks(&self, on: bool) {
        self.cloud().quirks.resizes_in_two_tasks = on;
    }

    /// Refuses a whole `DeleteIdlFiles` with `ResourceInUse` if any one of its files cannot go.
    pub fn set_refuses_file_batches(&self, on: bool) {
        self.cloud().quirks.refuses_file_batches = on;
    }

    /// Makes `CompareIdlFiles` store each existing file that it names again, under a new id.
    pub fn set_copies_reused_files(&self, on: bool) {
        self.cloud().quirks.copies_reused_files = on;
    }

    /// Keeps a file from being deleted, although no table lists it.
    pub fn pin_file(&self, id: i64) {
        self.cloud().quirks.pinned_files.insert(id);
    }

    /// Lists tasks by the second in which they began, and shuffles ties on each call. A page can then repeat
    /// an entry and skip another.
    pub fn set_unordered_tasks(&self, on: bool) {
        self.cloud().quirks.unordered_tasks = on;
    }

    /// Lists the oldest task first.
    pub fn set_oldest_tasks_first(&self, on: bool) {
        self.cloud().quirks.oldest_tasks_first = on;
    }

    /// Changes what the filters of `DescribeTasks` do.
    pub fn set_task_filters(&self, filters: TaskFilters) {
        self.cloud().quirks.task_filters = filters;
    }

    /// Drops `[`, `]` and `=` from each memo that is set from now on, in silence.
    pub fn set_memos_drop_punctuation(&self, on: bool) {
        self.cloud().quirks.memos_drop_punctuation = on;
    }
}
