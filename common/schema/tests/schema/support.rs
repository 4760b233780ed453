//! Short ways to write schemas in tests.

use tcaplus_schema::{Change, Compiled, Files, Plan, Schema, Upload, UploadFile, compare, compile};

pub const IMPORT: &str = "import \"tcaplusservice.optionv1.proto\";";

pub fn files<N: AsRef<str>, T: AsRef<[u8]>>(entries: impl IntoIterator<Item = (N, T)>) -> Files {
    entries.into_iter().map(|(name, text)| (name.as_ref().to_owned(), text.as_ref().to_vec())).collect()
}

/// A whole file, with `body` from line 2. It is proto3 unless it has a `required` field, and
/// `@name` stands for `(tcaplusservice.tcaplus_name)`.
pub fn source(body: &str) -> String {
    let syntax = if body.contains("required") { "proto2" } else { "proto3" };
    let mut parts = body.split('@');
    let mut text = format!("syntax = \"{syntax}\"; {IMPORT}\n{}", parts.next().unwrap_or_default());
    for part in parts {
        let (name, rest) = part.split_once(' ').expect("a space after an option's name");
        text.extend(["(tcaplusservice.tcaplus_", name, ") ", rest]);
    }
    text
}

/// A table `t` with the key field `id` and more `members`.
pub fn table(members: &str) -> String {
    let key = if members.contains("required") || members.contains("default") { "required " } else { "" };
    format!("message t {{ option @primary_key = \"id\"; {key}int64 id = 1; {members} }}")
}

#[track_caller]
pub fn schema(body: &str) -> Schema {
    schema_of(&files([("a.proto", source(body))]))
}

#[track_caller]
pub fn schema_of(files: &Files) -> Schema {
    compile(files).expect("valid files").schema
}

#[track_caller]
pub fn errors(files: &Files) -> String {
    compile(files).expect_err("invalid files").to_string()
}

/// Messages of those names with the key field `id`, and more members.
pub fn tables<const N: usize>(tables: [(&str, &str); N]) -> String {
    tables.map(|(name, members)| table(members).replacen("message t", &format!("message {name}"), 1)).concat()
}

/// The schema in force after each version of table `t` in turn, as read back from its record.
pub fn history(versions: &[&str]) -> Schema {
    versions.iter().fold(Schema::default(), |previous, members| {
        Schema::decode(&schema(&table(members)).succeeding(&previous).encode()).unwrap()
    })
}

pub fn then(versions: &[&str], next: &str) -> Vec<&'static str> {
    rules(&compare(&history(versions), &schema(&table(next))))
}

/// The one set of files that gives table `t` as the users wrote it.
pub fn upload(compiled: &Compiled, prefix: &str) -> Vec<UploadFile> {
    let [upload] = compiled.uploads(&compiled.schema, &["t"], prefix).unwrap().try_into().unwrap();
    upload.files
}

/// The tables that the service has after these uploads.
pub fn read_back(uploads: &[Upload]) -> Schema {
    let read = |upload: &Upload| {
        schema_of(&files(upload.files.iter().map(|f| (f.name.clone() + ".proto", &f.text))))
    };
    let schemas: Vec<_> = uploads.iter().map(read).collect();
    Schema::gather(
        schemas.iter().zip(uploads).flat_map(|(s, upload)| upload.tables.iter().map(move |t| (s, &**t))),
    )
}

pub fn rules(plan: &Plan) -> Vec<&'static str> {
    plan.changes().iter().map(|Change { rule, .. }| rule.id()).collect()
}
