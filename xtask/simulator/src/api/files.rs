//! Uploading, listing and deleting schema files.

use base64::{Engine, engine::general_purpose::STANDARD};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Page, Refusal, Reply, Selected, changes, list, selects,
    upload::{IdlFile, upload},
};
use crate::{StoredFile, TableState, cloud::Cloud, job::Kind, rules, schema::Definition, table::place};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
pub(super) struct Verify {
    table_group_id: Option<String>,
    #[serde(default)]
    new_idl_files: Vec<IdlFile>,
    #[serde(default)]
    existing_idl_files: Vec<IdlFile>,
}

pub(super) fn verify(cloud: &mut Cloud, request: Verify) -> Reply {
    let group = request.table_group_id.as_deref();
    if group.is_some_and(|group| !cloud.groups.contains_key(group)) {
        return Err(Refusal::new("ResourceNotFound", "The table group does not exist."));
    }
    let (ids, schema) = upload(cloud, &request.new_idl_files, &request.existing_idl_files)?;
    let exists = |name: &str| {
        let table = group.and_then(|group| cloud.tables.get(&place(group, name)));
        table.is_some_and(|table| table.state == TableState::Live)
    };
    let tables = schema.iter().filter(|(name, _)| !exists(name)).map(|(name, definition)| {
        parsed(name, Some(definition), rules::check_table(definition).err().map(Refusal::failed))
    });
    Ok(verdicts(cloud, &ids, tables.collect()))
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
pub(super) struct Compare {
    selected_tables: Vec<Selected>,
    #[serde(default)]
    new_idl_files: Vec<IdlFile>,
    #[serde(default)]
    existing_idl_files: Vec<IdlFile>,
}

pub(super) fn compare(cloud: &mut Cloud, request: Compare) -> Reply {
    let (mut ids, schema) = upload(cloud, &request.new_idl_files, &request.existing_idl_files)?;
    if cloud.quirks.copies_reused_files {
        for id in &mut ids[..request.existing_idl_files.len()] {
            let file = cloud.files[id].clone();
            *id = cloud.store(&file.name, &file.text);
        }
    }
    let tables = request.selected_tables.iter().map(|selected| {
        let refusal = changes::job(cloud, Kind::Alter, selected, &schema, &ids).err();
        parsed(&selected.table_name, schema.get(&selected.table_name), refusal)
    });
    let tables = tables.collect();
    Ok(verdicts(cloud, &ids, tables))
}

fn verdicts(cloud: &Cloud, file_ids: &[i64], tables: Vec<Value>) -> Value {
    let mut reply = list("TableInfos", tables);
    reply["IdlFiles"] = infos(cloud, file_ids);
    reply
}

fn parsed(name: &str, definition: Option<&Definition>, refusal: Option<Refusal>) -> Value {
    json!({
        "TableName": name,
        "TableIdlType": "PROTO",
        "TableType": definition.map(|table| &table.table_type),
        "ListElementNum": definition.map(|table| table.list_length.max(1)),
        "TableInstanceId": null,
        "Error": refusal.as_ref().map(Refusal::to_json),
    })
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
struct Query {
    idl_file_ids: Option<Vec<String>>,
}

pub(super) fn describe(cloud: &Cloud, body: Value) -> Reply {
    let (page, Query { idl_file_ids: ids }) = Page::split(body, &cloud.behaviour)?;
    let files = cloud.files.values().filter(|file| selects(ids.as_ref(), &file.id.to_string()));
    Ok(page.of("IdlFileInfos", files, |file| {
        // Content comes only when asked for by id.
        let content = ids.is_some().then(|| {
            let escaped: String = form_urlencoded::byte_serialize(file.text.as_bytes()).collect();
            if cloud.behaviour.percent_encoded_files { escaped } else { STANDARD.encode(escaped) }
        });
        info(file, "FileContent", content.into())
    }))
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
pub(super) struct Delete {
    idl_files: Vec<IdlFile>,
}

pub(super) fn delete(cloud: &mut Cloud, request: Delete) -> Reply {
    if cloud.quirks.refuses_file_batches
        && request.idl_files.iter().any(|file| deletable(cloud, file).is_err())
    {
        return Err(Refusal::new("ResourceInUse", "One of the files cannot be deleted."));
    }
    let results = request.idl_files.iter().map(|file| {
        let removed = deletable(cloud, file).map(|id| cloud.files.remove(&id).expect("the file is stored"));
        match removed {
            Ok(removed) => info(&removed, "Error", Value::Null),
            Err(refusal) => json!({ "FileId": file.file_id, "Error": refusal.to_json() }),
        }
    });
    Ok(list("IdlFileInfos", results.collect()))
}

fn deletable(cloud: &Cloud, file: &IdlFile) -> Result<i64, Refusal> {
    let id = file.stored(cloud)?;
    let is_listed = cloud.tables.values().any(|table| table.file_ids.contains(&id));
    if is_listed || cloud.quirks.pinned_files.contains(&id) {
        return Err(Refusal::new("ResourceInUse", format!("A table uses file {id}.")));
    }
    Ok(id)
}

/// Stored files, without their content.
pub(super) fn infos(cloud: &Cloud, ids: &[i64]) -> Value {
    let files = ids.iter().filter_map(|id| cloud.files.get(id));
    files.map(|file| info(file, "FileContent", Value::Null)).collect()
}

fn info(file: &StoredFile, member: &str, value: Value) -> Value {
    json!({
        "FileId": file.id,
        "FileName": file.name,
        "FileType": "PROTO",
        "FileExtType": "proto",
        "FileSize": file.text.len(),
        member: value,
    })
}
