//! Making the service awkward.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use jiff::Timestamp;

use super::Handle;
use crate::{Call, Fate, api, auth::Key, table::place};

impl Handle {
    /// Lets `hook` decide the fate of each call, in place of any earlier hook.
    ///
    /// It runs after the call is logged and before it is carried out, on another thread and with nothing
    /// locked, so it may kill a process or use a [`Handle`]. Other calls wait while it runs.
    pub fn intercept(&self, hook: impl FnMut(&Call) -> Fate + Send + 'static) {
        self.cloud().behaviour.hook = Some(Arc::new(Mutex::new(hook)));
    }

    /// Removes the hook.
    pub fn stop_intercepting(&self) {
        self.cloud().behaviour.hook = None;
    }

    /// How many calls [`Fate::Late`] keeps on their way.
    pub fn late_calls(&self) -> usize {
        self.cloud().behaviour.late.len()
    }

    /// Lets those calls arrive, in order. Nobody hears the replies.
    pub fn deliver_late_calls(&self) {
        let mut cloud = self.cloud();
        for (head, body) in std::mem::take(&mut cloud.behaviour.late) {
            api::dispatch(&mut cloud, &head, &body).ok();
        }
    }

    /// Makes each call wait this long before it is carried out.
    pub fn set_latency(&self, latency: Duration) {
        self.cloud().behaviour.latency = latency;
    }

    /// Makes each task run this long, those already running too.
    pub fn set_task_duration(&self, duration: Duration) {
        self.cloud().behaviour.task_duration = duration;
    }

    /// Keeps every task running until [`release_tasks`](Self::release_tasks).
    pub fn hold_tasks(&self) {
        self.cloud().behaviour.tasks_held = true;
    }

    /// Lets tasks end again.
    pub fn release_tasks(&self) {
        self.cloud().behaviour.tasks_held = false;
    }

    /// Makes the table's next task to end fail, with no effect.
    pub fn fail_next_task(&self, group: &str, table: &str) {
        self.cloud().behaviour.doomed.insert(place(group, table));
    }

    /// Drops ended tasks from the log, as if they had expired.
    pub fn forget_tasks(&self) {
        let mut cloud = self.cloud();
        cloud.tasks.retain(|task| task.is_stuck || task.job().is_some());
        cloud.ended_tasks = 0;
    }

    /// Makes every task so far this much older. Hold them first, or the running ones end.
    pub fn age_tasks(&self, by: Duration) {
        for task in &mut self.cloud().tasks {
            (task.started, task.updated) = (task.started - by, task.updated - by);
        }
    }

    /// Logs `count` creates, alters and resizes that ended over a week ago, spread evenly over `groups`.
    pub fn add_old_tasks(&self, groups: &[&str], count: usize) {
        let places = groups.iter().cycle().take(count).map(|group| place(group, "long_gone"));
        self.cloud().add_old_tasks(places.collect(), Timestamp::now() - Duration::from_hours(7 * 24));
    }

    /// Logs calls without their replies, which take most of the memory of a long run. An error is still kept.
    pub fn set_drops_replies(&self, on: bool) {
        self.cloud().behaviour.drops_replies = on;
    }

    /// Refuses every change to the table, with this message in its item's `Error`. Uploads still pass.
    pub fn reject_table(&self, group: &str, table: &str, message: &str) {
        self.cloud().behaviour.rejected.insert(place(group, table), message.to_owned());
    }

    /// Undoes [`reject_table`](Self::reject_table).
    pub fn accept_table(&self, group: &str, table: &str) {
        self.cloud().behaviour.rejected.remove(&place(group, table));
    }

    /// Answers `RequestLimitExceeded` above this many calls in any second, over all actions and keys.
    pub fn set_throttle(&self, calls_per_second: Option<usize>) {
        self.cloud().behaviour.calls_per_second = calls_per_second;
    }

    /// Answers `RequestLimitExceeded` above this many calls of one action by one key in any second. The service
    /// documents [`DOCUMENTED_LIMIT`](crate::DOCUMENTED_LIMIT).
    pub fn set_action_limit(&self, calls_per_second: Option<usize>) {
        self.cloud().behaviour.calls_per_action = calls_per_second;
    }

    /// Cuts pages to this many items, whatever `Limit` asks for.
    pub fn set_page_size(&self, items: Option<usize>) {
        self.cloud().behaviour.page_size = items;
    }

    /// Refuses a larger `Limit` as an invalid parameter.
    pub fn set_largest_limit(&self, items: Option<usize>) {
        self.cloud().behaviour.largest_limit = items;
    }

    /// Replies as the service did in 2019: null for absent members and empty lists, and tasks that name their
    /// table only in their description.
    pub fn set_null_members(&self, on: bool) {
        self.cloud().behaviour.null_members = on;
    }

    /// Spells an item's success as `"Error": {"Code": "", "Message": ""}`.
    pub fn set_blank_errors(&self, on: bool) {
        self.cloud().behaviour.blank_errors = on;
    }

    /// Gives file content percent-encoded, without base64 around it.
    pub fn set_percent_encoded_files(&self, on: bool) {
        self.cloud().behaviour.percent_encoded_files = on;
    }

    /// Lists a table, with the status `CREATING`, while its creation runs.
    pub fn set_lists_tables_being_created(&self, on: bool) {
        self.cloud().behaviour.lists_tables_being_created = on;
    }

    /// Makes creating, altering, resizing and deleting wait for [`approve`](Self::approve).
    pub fn set_approval(&self, on: bool) {
        self.cloud().behaviour.approval = on;
    }

    /// Answers every call with HTTP 503, without carrying it out. Tasks go on.
    ///
    /// A caller cannot tell whether such a write happened. For one that surely did not, use [`Fate::Fail`].
    pub fn set_outage(&self, on: bool) {
        self.cloud().behaviour.outage = on;
    }

    /// Adds a key, or replaces the one with this id. With a token, calls must carry that too.
    pub fn add_key(&self, secret_id: &str, secret_key: &str, token: Option<&str>) {
        let key = Key { secret: secret_key.to_owned(), token: token.map(str::to_owned), expires: None };
        self.cloud().keys.insert(secret_id.to_owned(), key);
    }

    /// Revokes a key.
    pub fn remove_key(&self, secret_id: &str) {
        self.cloud().keys.remove(secret_id);
    }
}
