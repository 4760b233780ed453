//! The API's actions. A handler writes null for an absent member; `render` settles how that is spelled.

mod changes;
mod describe;
mod files;
mod groups;
pub(crate) mod sts;
mod upload;

use http::request::Parts;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{
    CLUSTER_ID, REGION, auth::header, behaviour::Behaviour, cloud::Cloud, job::Kind, refusal::Refusal,
};

const VERSION: &str = "2019-08-23";
const DEFAULT_LIMIT: usize = 20;

type Reply = Result<Value, Refusal>;

pub(crate) fn dispatch(cloud: &mut Cloud, head: &Parts, body: &Value) -> Reply {
    if header(head, "x-tc-version")? != VERSION {
        return Err(Refusal::new("NoSuchVersion", format!("The only version is {VERSION}.")));
    }
    if header(head, "content-type")?.split(';').next() != Some("application/json") || !body.is_object() {
        return Err(Refusal::new("InvalidParameter", "The body must be a JSON object."));
    }
    if header(head, "x-tc-region")? != REGION {
        return Err(Refusal::new("FailedOperation.RegionMismatch", "The cluster is in another region."));
    }
    let mut body = body.clone();
    let action = header(head, "x-tc-action")?;
    let cluster_is_known = match action {
        "DescribeTasks" => take(&mut body, "ClusterIds").is_none_or(|ids| ids == json!([CLUSTER_ID])),
        _ => take(&mut body, "ClusterId").ok_or_else(|| missing("ClusterId"))? == CLUSTER_ID,
    };
    if !cluster_is_known {
        return Err(Refusal::new("ResourceNotFound", "The cluster does not exist."));
    }
    match action {
        "DescribeTableGroups" => groups::describe(cloud, body),
        "CreateTableGroup" => groups::create(cloud, parse(body)?),
        "DescribeTables" => describe::live_tables(cloud, body),
        "DescribeTablesInRecycle" => describe::recycled_tables(cloud, body),
        "DescribeTasks" => describe::tasks(cloud, body),
        "DescribeApplications" => describe::applications(cloud, body),
        "DescribeIdlFileInfos" => files::describe(cloud, body),
        "VerifyIdlFiles" => files::verify(cloud, parse(body)?),
        "CompareIdlFiles" => files::compare(cloud, parse(body)?),
        "DeleteIdlFiles" => files::delete(cloud, parse(body)?),
        "CreateTables" => changes::submit(cloud, Kind::Create, body),
        "ModifyTables" => changes::submit(cloud, Kind::Alter, body),
        "ModifyTableQuotas" => changes::submit(cloud, Kind::Resize, body),
        "ModifyTableMemos" => changes::submit(cloud, Kind::SetMemo, body),
        "DeleteTables" => changes::submit(cloud, Kind::Delete, body),
        "RecoverRecycleTables" => changes::submit(cloud, Kind::Recover, body),
        _ => Err(Refusal::new("InvalidAction", format!("The simulator has no action {action}."))),
    }
}

/// The `Response` member for a result.
pub(crate) fn render(result: Reply, cloud: &Cloud) -> Value {
    let hex = format!("{:032x}", fastrand::u128(..));
    let request_id = [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-");
    let mut response = result.unwrap_or_else(|refusal| json!({ "Error": refusal.to_json() }));
    spell(&mut response, cloud, &request_id);
    response["RequestId"] = request_id.into();
    response
}

fn spell(value: &mut Value, cloud: &Cloud, request_id: &str) {
    let behaviour = &cloud.behaviour;
    match value {
        Value::Array(items) if items.is_empty() && behaviour.null_members => *value = Value::Null,
        Value::Array(items) => items.iter_mut().for_each(|item| spell(item, cloud, request_id)),
        Value::Object(members) => members.retain(|name, member| {
            match (name.as_str(), &mut *member) {
                ("Error", Value::Null) if behaviour.blank_errors => {
                    *member = json!({ "Code": "", "Message": "" })
                }
                ("Message", Value::String(text)) => *text = format!("{text} (RequestId: {request_id})"),
                _ => spell(member, cloud, request_id),
            }
            !member.is_null() || behaviour.null_members || name == "Memo" && cloud.quirks.bin_hides_memos
        }),
        _ => {}
    }
}

fn take(body: &mut Value, member: &str) -> Option<Value> {
    body.as_object_mut()?.remove(member)
}

fn missing(member: &str) -> Refusal {
    Refusal::new("MissingParameter", format!("The request has no {member}."))
}

/// Request types deny unknown members, so what is misspelt or not simulated is refused and not ignored.
fn parse<T: DeserializeOwned>(body: Value) -> Result<T, Refusal> {
    serde_json::from_value(body).map_err(|error| Refusal::new("InvalidParameter", error.to_string()))
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
struct Selected {
    table_group_id: String,
    table_name: String,
    table_instance_id: Option<String>,
    table_idl_type: Option<String>,
    table_type: Option<String>,
    list_element_num: Option<i64>,
    reserved_volume: Option<i64>,
    reserved_read_qps: Option<i64>,
    reserved_write_qps: Option<i64>,
    memo: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
struct Filter {
    name: String,
    value: String,
}

impl Filter {
    /// The value of each of these filters, empty if it is not set. Any other is refused.
    fn values<'a, const N: usize>(filters: &'a [Self], names: [&str; N]) -> Result<[&'a str; N], Refusal> {
        if let Some(other) = filters.iter().find(|filter| !names.contains(&filter.name.as_str())) {
            return Err(Refusal::invalid(format!("The simulator has no filter {}.", other.name)));
        }
        Ok(names.map(|name| filters.iter().find(|it| it.name == name).map_or("", |it| it.value.as_str())))
    }
}

/// The `Offset` and `Limit` of a listing.
struct Page {
    offset: usize,
    length: usize,
}

impl Page {
    /// Splits a request into its page and the rest.
    fn split<T: DeserializeOwned>(mut body: Value, behaviour: &Behaviour) -> Result<(Self, T), Refusal> {
        let offset = take(&mut body, "Offset").map_or(Ok(0), parse)?;
        let limit = take(&mut body, "Limit").map_or(Ok(DEFAULT_LIMIT), parse)?;
        if behaviour.largest_limit.is_some_and(|largest| limit > largest) {
            return Err(Refusal::invalid("Limit is too large."));
        }
        Ok((Self { offset, length: limit.min(behaviour.page_size.unwrap_or(limit)) }, parse(body)?))
    }

    fn of<T>(&self, member: &str, items: impl Iterator<Item = T>, show: impl Fn(T) -> Value) -> Value {
        let items: Vec<_> = items.collect();
        let total = items.len();
        let page: Value = items.into_iter().skip(self.offset).take(self.length).map(show).collect();
        json!({ "TotalCount": total, member: page })
    }
}

/// Whether an optional filter lets `value` through.
fn selects(filter: Option<&Vec<String>>, value: &str) -> bool {
    filter.is_none_or(|allowed| allowed.iter().any(|allowed| allowed == value))
}

/// A reply that is one list, not paged.
fn list(member: &str, items: Vec<Value>) -> Value {
    json!({ "TotalCount": items.len(), member: items })
}
