//! Listing and creating table groups.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Filter, Page, Refusal, Reply, describe::TIME, selects};
use crate::{TableState, cloud::Cloud};

const LONGEST_NAME: usize = 32;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
struct Query {
    table_group_ids: Option<Vec<String>>,
    #[serde(default)]
    filters: Vec<Filter>,
}

pub(super) fn describe(cloud: &Cloud, body: Value) -> Reply {
    let (page, Query { table_group_ids: ids, filters }) = Page::split(body, &cloud.behaviour)?;
    // Nothing says that a name must match in full.
    let [part] = Filter::values(&filters, ["TableGroupName"])?;
    let groups = cloud.groups.iter().filter(|(id, name)| selects(ids.as_ref(), id) && name.contains(part));
    Ok(page.of("TableGroups", groups, |(id, name)| {
        json!({
            "TableGroupId": id,
            "TableGroupName": name,
            "CreatedTime": TIME,
            "TableCount": cloud.tables_of(id).filter(|table| table.state == TableState::Live).count(),
            "TotalSize": 0,
            "EnableMysql": 0,
        })
    }))
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
pub(super) struct Create {
    table_group_name: String,
    table_group_id: Option<String>,
}

pub(super) fn create(
    cloud: &mut Cloud,
    Create { table_group_name: name, table_group_id: id }: Create,
) -> Reply {
    let is_allowed =
        |c: char| c.is_ascii_alphanumeric() || c == '_' || ('\u{4e00}'..='\u{9fff}').contains(&c);
    if !(1..=LONGEST_NAME).contains(&name.chars().count()) || !name.chars().all(is_allowed) {
        return Err(Refusal::new("InvalidParameterValue.InvalidTableGroupName", "The name is not valid."));
    }
    let highest = cloud.groups.keys().filter_map(|id| id.parse::<u32>().ok()).max().unwrap_or(0);
    let id = id.unwrap_or_else(|| (u64::from(highest) + 1).to_string());
    if id.parse::<u32>().is_err() {
        return Err(Refusal::invalid("TableGroupId is not a number."));
    } else if cloud.groups.contains_key(&id) {
        return Err(Refusal::new("ResourceUnavailable.DuplicateTableGroupInfo", "The id is taken."));
    } else if cloud.groups.values().any(|taken| *taken == name) {
        return Err(Refusal::new("ResourceUnavailable.DuplicateTableGroupName", "The name is taken."));
    }
    cloud.groups.insert(id.clone(), name);
    Ok(json!({ "TableGroupId": id }))
}
