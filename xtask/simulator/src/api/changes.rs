//! The actions that change tables. Each table of a request is accepted or refused by itself.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Refusal, Reply, Selected, list, missing, parse, take, upload::upload};
use crate::{
    Capacity, Table,
    cloud::Cloud,
    job::{Effect, Job, Kind, Part},
    schema::{Definition, Schema},
    table::place,
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Nothing {}

pub(super) fn submit(cloud: &mut Cloud, kind: Kind, mut body: Value) -> Reply {
    let member = match kind {
        Kind::Resize => "TableQuotas",
        Kind::SetMemo => "TableMemos",
        _ => "SelectedTables",
    };
    let tables: Vec<Selected> = parse(take(&mut body, member).ok_or_else(|| missing(member))?)?;
    for table in &tables {
        let counts = cloud.counts.entry(place(&table.table_group_id, &table.table_name)).or_default();
        kind.count(counts).received += 1;
    }
    let (file_ids, schema) = if matches!(kind, Kind::Create | Kind::Alter) {
        let files: Vec<_> = parse(take(&mut body, "IdlFiles").ok_or_else(|| missing("IdlFiles"))?)?;
        upload(cloud, &[], &files)?
    } else {
        Default::default()
    };
    let Nothing {} = parse(body)?;

    let results = tables.iter().map(|table| {
        let accepted = job(cloud, kind, table, &schema, &file_ids).and_then(|job| accept(cloud, job));
        let mut result = accepted.unwrap_or_else(|refusal| json!({ "Error": refusal.to_json() }));
        result["TableName"] = table.table_name.as_str().into();
        result["TableGroupId"] = table.table_group_id.as_str().into();
        result
    });
    let mut results: Vec<_> = results.collect();
    // Nothing promises the request's order.
    results.reverse();
    Ok(list("TableResults", results))
}

/// What a request asks for one table, if that could be done now.
pub(super) fn job(
    cloud: &mut Cloud,
    kind: Kind,
    table: &Selected,
    schema: &Schema,
    file_ids: &[i64],
) -> Result<Job, Refusal> {
    if !cloud.groups.contains_key(&table.table_group_id) {
        return Err(Refusal::new("ResourceNotFound", "The table group does not exist."));
    }
    let change = match kind {
        Kind::Create => {
            table.table_type.as_ref().ok_or_else(|| missing("TableType"))?;
            let draft = cloud.draft(&table.table_group_id, definition(table, schema)?, file_ids);
            let memo = table.memo.clone().unwrap_or_default();
            Effect::Create(Table { memo, capacity: capacity(table)?, ..draft }.into())
        }
        Kind::Alter => Effect::Alter(definition(table, schema)?.clone(), file_ids.to_vec()),
        Kind::Resize => Effect::Resize(capacity(table)?, Part::Whole),
        Kind::SetMemo => Effect::SetMemo(table.memo.clone().ok_or_else(|| missing("Memo"))?),
        Kind::Delete => Effect::Delete,
        Kind::Recover => Effect::Recover,
    };
    let table_id = match &change {
        Effect::Create(new)
            if cloud.being_created().any(|it| it.group == new.group && it.name == new.name) =>
        {
            return Err(Refusal::failed("the table already exists"));
        }
        Effect::Create(new) => new.id.clone(),
        _ => table.table_instance_id.clone().ok_or_else(|| missing("TableInstanceId"))?,
    };
    let job = Job { place: place(&table.table_group_id, &table.table_name), table_id, change };
    cloud.check(&job).map_err(Refusal::failed)?;
    Ok(job)
}

fn accept(cloud: &mut Cloud, job: Job) -> Result<Value, Refusal> {
    if let Some(message) = cloud.behaviour.rejected.get(&job.place) {
        return Err(Refusal::failed(message));
    }
    let mut result = json!({ "TableInstanceId": job.table_id, "TaskId": null, "TaskIds": [], "Error": null });
    match job.kind() {
        Kind::SetMemo => cloud.carry_out(job).map_err(Refusal::failed)?,
        Kind::Create | Kind::Alter | Kind::Resize | Kind::Delete if cloud.behaviour.approval => {
            result["TaskId"] = "0".into();
            result["ApplicationId"] = cloud.file_application(job).into();
        }
        // The API has this list for actions that start several tasks, and this is the likeliest of them.
        Kind::Resize => result["TaskIds"] = start_resize(cloud, job).into(),
        _ => result["TaskId"] = cloud.start_task(job).into(),
    }
    Ok(result)
}

fn start_resize(cloud: &mut Cloud, job: Job) -> Vec<String> {
    match job.change {
        Effect::Resize(capacity, _) if cloud.quirks.resizes_in_two_tasks => [Part::Volume, Part::Units]
            .map(|part| cloud.start_task(Job { change: Effect::Resize(capacity, part), ..job.clone() }))
            .into(),
        _ => vec![cloud.start_task(job)],
    }
}

/// The table's definition in the files, which whatever the request says of it must match.
fn definition<'a>(table: &Selected, schema: &'a Schema) -> Result<&'a Definition, Refusal> {
    let definition =
        schema.get(&table.table_name).ok_or_else(|| Refusal::failed("the files do not define the table"))?;
    let agrees = table.table_idl_type.as_deref() == Some("PROTO")
        && table.table_type.as_ref().is_none_or(|given| *given == definition.table_type)
        && table.list_element_num.is_none_or(|given| given == definition.list_length.max(1));
    let mismatch = "TableIdlType, TableType or ListElementNum does not match the files.";
    agrees.then_some(definition).ok_or_else(|| Refusal::invalid(mismatch))
}

fn capacity(table: &Selected) -> Result<Capacity, Refusal> {
    Ok(Capacity {
        volume_gb: table.reserved_volume.ok_or_else(|| missing("ReservedVolume"))?,
        read_cu: table.reserved_read_qps.ok_or_else(|| missing("ReservedReadQps"))?,
        write_cu: table.reserved_write_qps.ok_or_else(|| missing("ReservedWriteQps"))?,
    })
}
