//! Finds a group's tasks without reading the cluster's whole log.
//!
//! The API selects tasks by their description and their type, but does not say how it matches. A delete that
//! went unseen could cost a table, so a filter is believed only once it is seen to work.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::{
    Error, Group, Task, TaskProgress,
    paging::{Head, Listed, Listing, Page},
    tasks::{DESCRIBE, GROUP_LABEL, TaskInfo},
};

const DELETE: &str = "DeleteTables";

/// What [`Group::search_tasks`] found. Hand it to the next search, which then reads only what is new.
#[derive(Debug)]
pub struct TaskSearch {
    /// Whether the service picked the group's tasks.
    is_filtered: bool,
    since: Timestamp,
    /// The ids at the head of the listing, whichever group's they are, and how many older entries follow.
    head: HashSet<String>,
    beyond: usize,
    tasks: HashMap<String, Task>,
}

impl TaskSearch {
    /// The group's tasks, in no order.
    pub fn tasks(&self) -> impl Iterator<Item = &Task> {
        self.tasks.values()
    }

    fn shows_a_delete(&self) -> bool {
        self.tasks().any(|task| task.action == DELETE && task.detail.contains(GROUP_LABEL))
    }

    fn take(&mut self, group: &Group, listed: impl IntoIterator<Item = TaskInfo>) {
        let ours = listed.into_iter().filter(|info| group.holds(info.group()));
        self.tasks.extend(ours.map(|info| (info.key(), info.into())));
    }
}

impl Group {
    /// This group's tasks as they are now: at least those that began `since` then, and its deletes of any age.
    pub async fn search_tasks(
        &self,
        since: Timestamp,
        earlier: Option<TaskSearch>,
    ) -> Result<TaskSearch, Error> {
        if let Some(earlier) = earlier.filter(|earlier| earlier.since <= since)
            && let Some(search) = self.catch_up(earlier).await?
        {
            return Ok(search);
        }
        let deletes = self.newest(&[("TaskType", DELETE)]).await?;
        let filtered = if deletes.as_ref().is_some_and(name_their_groups) {
            unless_refused(self.search_anew(since, true).await)?
        } else {
            None
        };
        let mut search = match filtered {
            Some(search) if !search.tasks.is_empty() || self.filter_finds_a_task().await? => search,
            _ => self.search_anew(since, false).await?,
        };
        if let Some(deletes) = deletes.filter(|_| search.beyond > 0) {
            let old = self.all_deletes(deletes, search.is_filtered).await?;
            search.take(
                self,
                old.into_iter().filter(|info| !search.head.contains(&info.key())).collect::<Vec<_>>(),
            );
        }
        Ok(search)
    }

    async fn search_anew(&self, since: Timestamp, is_filtered: bool) -> Result<TaskSearch, Error> {
        let Head { items, beyond } = self
            .list_head::<TaskInfo>(DESCRIBE, Listing::Since(since), self.group_query(is_filtered))
            .await?;
        let head = items.iter().map(TaskInfo::key).collect();
        let mut search = TaskSearch { is_filtered, since, head, beyond, tasks: HashMap::new() };
        search.take(self, items);
        Ok(search)
    }

    /// Brings a search up to date from the first page. `None` unless the count proves that nothing is missing.
    async fn catch_up(&self, mut search: TaskSearch) -> Result<Option<TaskSearch>, Error> {
        let Page { total, mut items } =
            self.page::<TaskInfo>(DESCRIBE, self.group_query(search.is_filtered), 0).await?;
        items.retain(|info| search.beyond == 0 || !info.is_before(search.since));
        let fresh: HashSet<String> = items.iter().map(TaskInfo::key).collect();
        search.head.extend(fresh.iter().cloned());
        if search.head.len() + search.beyond != total {
            return Ok(None);
        }
        search.take(self, items);
        if search.is_filtered
            && !search.shows_a_delete()
            && !self.newest(&[("TaskType", DELETE)]).await?.as_ref().is_some_and(name_their_groups)
        {
            return Ok(None);
        }

        let is_open =
            |id: &String, task: &mut Task| task.progress == TaskProgress::Running && !fresh.contains(id);
        let open: Vec<String> = search.tasks.extract_if(is_open).map(|(id, _)| id).collect();
        let now = self.tasks(&open).await?;
        let is_whole = now.len() == open.len();
        search.tasks.extend(now.into_iter().map(|task| (task.id.clone(), task)));
        Ok(is_whole.then_some(search))
    }

    /// Whether an empty answer can be believed: the same filter must find the group of the cluster's newest task.
    async fn filter_finds_a_task(&self) -> Result<bool, Error> {
        let Page { items, .. } = self.page::<TaskInfo>(DESCRIBE, self.task_query(&[]), 0).await?;
        match items.iter().find(|info| !info.group().is_empty()) {
            None => Ok(items.is_empty()),
            // It has begun since, or else the filter has missed it.
            Some(witness) if self.holds(witness.group()) => Ok(false),
            Some(witness) => {
                let found = self.newest(&[("Content", &label(witness.group()))]).await?;
                Ok(found.is_some_and(|page| !page.items.is_empty()))
            }
        }
    }

    /// Every delete of this group, given the first page of the cluster's. A filter that the service ignores is not
    /// followed further, since that would be the whole log.
    async fn all_deletes(&self, mut page: Page<TaskInfo>, by_group: bool) -> Result<Vec<TaskInfo>, Error> {
        let label = label(&self.location.table_group_id);
        let filters = &[("TaskType", DELETE), ("Content", &label)][..=usize::from(by_group)];
        let has_more = |page: &Page<TaskInfo>| {
            page.items.len() < page.total && page.items.iter().all(|info| info.task_type == DELETE)
        };
        if by_group && has_more(&page) {
            page = self.newest(filters).await?.unwrap_or(page);
        }
        if has_more(&page) {
            // The head of a log can be all deletes by chance.
            let last = self
                .page::<TaskInfo>(DESCRIBE, self.task_query(filters), page.total - page.items.len())
                .await?;
            if last.items.iter().all(|info| info.task_type == DELETE) {
                return self.list(DESCRIBE, Listing::History, self.task_query(filters)).await;
            }
        }
        Ok(page.items)
    }

    /// The first page, or `None` if the service does not take these filters.
    async fn newest(&self, filters: &[(&str, &str)]) -> Result<Option<Page<TaskInfo>>, Error> {
        unless_refused(self.page(DESCRIBE, self.task_query(filters), 0).await)
    }

    fn group_query(&self, is_filtered: bool) -> Value {
        self.task_query(
            &[("Content", label(&self.location.table_group_id).as_str())][..usize::from(is_filtered)],
        )
    }

    fn task_query(&self, filters: &[(&str, &str)]) -> Value {
        let mut query = json!({ "ClusterIds": [self.location.cluster_id] });
        if !filters.is_empty() {
            query["Filters"] =
                filters.iter().map(|(name, value)| json!({ "Name": name, "Value": value })).collect();
        }
        query
    }
}

/// How a task's description names its group.
fn label(group: &str) -> String {
    format!("{GROUP_LABEL}{group})")
}

/// Whether the filter on descriptions would find deletes such as these.
fn name_their_groups(page: &Page<TaskInfo>) -> bool {
    page.items.iter().all(|info| info.task_type != DELETE || info.content.contains(&label(info.group())))
}

fn unless_refused<T>(result: Result<T, Error>) -> Result<Option<T>, Error> {
    let refusals =
        ["InvalidParameter", "InvalidParameterValue", "UnknownParameter", "InvalidFilter", "FailedOperation"];
    match result {
        Err(error) if refusals.iter().any(|code| error.is(code)) => Ok(None),
        result => result.map(Some),
    }
}
