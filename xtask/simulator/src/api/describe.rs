//! Listing tables, tasks and applications.

use std::cmp::Reverse;

use jiff::{Timestamp, tz};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Filter, Page, Refusal, Reply, files, selects};
use crate::{
    CLUSTER_ID, TableState, TaskFilters,
    cloud::Cloud,
    job::Kind,
    task::{Application, Decision, Stage, Task},
};

const CLUSTER_NAME: &str = "simulator";
const ACCOUNT: &str = "100000000001";
/// For the times that nothing reads, which are all but a task's.
pub(super) const TIME: &str = "2019-08-29 22:03:27";

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
struct InGroups {
    table_group_ids: Option<Vec<String>>,
    #[serde(default)]
    filters: Vec<Filter>,
}

pub(super) fn live_tables(cloud: &Cloud, body: Value) -> Reply {
    tables(cloud, body, TableState::Live, "RUNNING")
}

pub(super) fn recycled_tables(cloud: &Cloud, body: Value) -> Reply {
    tables(cloud, body, TableState::Recycled, "RECYCLING")
}

fn tables(cloud: &Cloud, body: Value, state: TableState, status: &str) -> Reply {
    let (page, InGroups { table_group_ids: ids, filters }) = Page::split(body, &cloud.behaviour)?;
    // The documents do not say how it matches, and a part of the name is the harder for a caller.
    let [part] = Filter::values(&filters, ["TableName"])?;
    let groups = cloud.groups.keys().filter(|group| selects(ids.as_ref(), group));
    let there = groups.flat_map(|group| cloud.tables_of(group)).filter(|table| table.state == state);
    let lists_coming = state == TableState::Live && cloud.behaviour.lists_tables_being_created;
    let coming = cloud.being_created().filter(|table| lists_coming && selects(ids.as_ref(), &table.group));
    let tables = there.map(|table| (table, status)).chain(coming.map(|table| (table, "CREATING")));
    let tables = tables.filter(|(table, _)| table.name.contains(part));
    Ok(page.of("TableInfos", tables, |(table, status)| {
        let capacity = cloud.quirks.listed_capacity(table.capacity);
        let hides_memo = table.state == TableState::Recycled && cloud.quirks.bin_hides_memos;
        json!({
            "TableName": table.name,
            "TableInstanceId": table.id,
            "TableType": table.table_type,
            "TableIdlType": "PROTO",
            "ClusterId": CLUSTER_ID,
            "ClusterName": CLUSTER_NAME,
            "TableGroupId": table.group,
            "TableGroupName": cloud.groups.get(&table.group).filter(|_| !cloud.behaviour.null_members),
            "KeyStruct": null,
            "ValueStruct": null,
            "IndexStruct": null,
            "ListElementNum": table.definition.list_length.max(1),
            "IdlFiles": files::infos(cloud, &table.file_ids),
            "ReservedVolume": capacity.volume_gb,
            "ReservedReadQps": capacity.read_cu,
            "ReservedWriteQps": capacity.write_cu,
            "Status": status,
            "CreatedTime": TIME,
            "UpdatedTime": "",
            "Memo": (!table.memo.is_empty() && !hides_memo).then_some(&table.memo),
            "Error": null,
        })
    }))
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
struct TaskQuery {
    task_ids: Option<Vec<String>>,
    #[serde(default)]
    filters: Vec<Filter>,
}

pub(super) fn tasks(cloud: &Cloud, body: Value) -> Reply {
    let (page, query): (_, TaskQuery) = Page::split(body, &cloud.behaviour)?;
    let [part, action] = Filter::values(&query.filters, ["Content", "TaskType"])?;
    let passes = |task: &Task| match cloud.quirks.task_filters {
        TaskFilters::Ignored => true,
        _ if !action.is_empty() && action != task.kind.action() => false,
        _ if part.is_empty() => true,
        TaskFilters::MatchWholeContent => content(cloud, task) == part,
        _ => content(cloud, task).contains(part),
    };
    if cloud.quirks.task_filters == TaskFilters::Refused && !query.filters.is_empty() {
        return Err(Refusal::invalid("The filter is not supported."));
    }
    let selected = |task: &&Task| selects(query.task_ids.as_ref(), &task.id) && passes(task);
    let mut newest_first: Vec<&Task> = cloud.tasks.iter().rev().filter(selected).collect();
    if cloud.quirks.unordered_tasks {
        // Seeded, so that the same calls always meet the same orders.
        fastrand::Rng::with_seed(cloud.calls.len() as u64).shuffle(&mut newest_first);
        newest_first.sort_by_key(|task| Reverse(task.started.as_second()));
    }
    if cloud.quirks.oldest_tasks_first {
        newest_first.reverse();
    }
    Ok(page.of("TaskInfos", newest_first.into_iter(), |task| {
        let ((group, name), action) = (&task.place, task.kind.action());
        let content = content(cloud, task);
        let (progress, content) = match &task.stage {
            _ if task.is_stuck => (0, content),
            Stage::Running(_) => (50, content),
            Stage::Done => (100, content),
            Stage::Failed(reason) => (-1, format!("{content}: {reason}")),
        };
        let is_named = !cloud.behaviour.null_members;
        json!({
            "TaskId": task.id,
            "TaskType": action,
            "TransId": "0",
            "ClusterId": CLUSTER_ID,
            "ClusterName": CLUSTER_NAME,
            "Progress": progress,
            "StartTime": beijing_time(task.started),
            "UpdateTime": beijing_time(task.updated),
            "Operator": ACCOUNT,
            "Content": content,
            "TableGroupId": is_named.then_some(group),
            "TableName": is_named.then_some(name),
        })
    }))
}

fn content(cloud: &Cloud, Task { place: (group, name), kind, .. }: &Task) -> String {
    if *kind == Kind::Delete && cloud.quirks.task_filters == TaskFilters::MissDeletes {
        return format!("{ACCOUNT} delete {name}");
    }
    [ACCOUNT, " ", kind.action(), " table(", name, ") of Cluster(", CLUSTER_ID, ") TableGroup(", group, ")"]
        .concat()
}

/// The service's times name no zone.
fn beijing_time(time: Timestamp) -> String {
    tz::offset(8).to_datetime(time).strftime("%Y-%m-%d %H:%M:%S").to_string()
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
struct ApplicationQuery {
    table_group_id: Option<String>,
}

pub(super) fn applications(cloud: &Cloud, body: Value) -> Reply {
    let (page, query): (_, ApplicationQuery) = Page::split(body, &cloud.behaviour)?;
    let in_group = |it: &&Application| query.table_group_id.as_ref().is_none_or(|id| *id == it.job.place.0);
    let newest_first = cloud.applications.iter().rev().filter(in_group);
    Ok(page.of("Applications", newest_first, |Application { id, job, decision }| {
        let (status, task) = match decision {
            Decision::Withdrawn => (-1, "0"),
            Decision::Pending => (0, "0"),
            Decision::Approved { task } => (1, task.as_str()),
            Decision::Rejected => (2, "0"),
        };
        let application_type = match job.kind() {
            Kind::Create => 0,
            Kind::Delete => 1,
            Kind::Resize => 5,
            _ => 3,
        };
        json!({
            "ApplicationId": id,
            "ApplicationType": application_type,
            "ApplicationStatus": status,
            "ClusterId": CLUSTER_ID,
            "ClusterName": CLUSTER_NAME,
            "TableGroupId": job.place.0,
            "TableName": job.place.1,
            "Applicant": ACCOUNT,
            "CreatedTime": TIME,
            "TaskId": task,
        })
    }))
}
