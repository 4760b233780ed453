//! Compiles uploaded files to table definitions.

use std::collections::{BTreeMap, BTreeSet};

use protox::{
    Compiler,
    file::{File, FileResolver, GoogleFileResolver},
    prost_reflect::{DynamicMessage, MessageDescriptor, Value},
};

const OPTIONS_FILE: &str = "tcaplusservice.optionv1.proto";

/// File texts by name, with the extension.
pub(crate) type Sources = BTreeMap<String, String>;
/// Definitions by table name.
pub(crate) type Schema = BTreeMap<String, Definition>;

#[derive(Clone, Debug)]
pub(crate) struct Definition {
    pub(crate) message: MessageDescriptor,
    pub(crate) key: Vec<String>,
    /// The columns of each local index, by its name.
    pub(crate) indexes: BTreeMap<String, BTreeSet<String>>,
    pub(crate) shard_key: Vec<String>,
    pub(crate) table_type: String,
    /// Zero for a generic table.
    pub(crate) list_length: i64,
}

pub(crate) fn compile(sources: &Sources) -> Result<Schema, String> {
    if sources.contains_key(OPTIONS_FILE) {
        return Err(format!("{OPTIONS_FILE} is built in, and must not be uploaded"));
    }
    let mut compiler = Compiler::with_file_resolver(Resolver(sources.clone()));
    compiler.open_files(sources.keys()).map_err(|error| format!("{error:?}"))?;
    let mut schema = Schema::new();
    for definition in compiler.descriptor_pool().all_messages().filter_map(Definition::of) {
        if let Some(twin) = schema.insert(definition.message.name().to_owned(), definition) {
            return Err(format!("table {} is defined twice", twin.message.name()));
        }
    }
    Ok(schema)
}

/// Leaves out the files that declare nothing and that none imports, so that uploads which differ only in those
/// compile once.
pub(crate) fn drop_blank_files(sources: &mut Sources) {
    let is_imported = |name: &str| sources.values().any(|text| !is_blank(text) && text.contains(name));
    let blank =
        sources.iter().filter(|(name, text)| is_blank(text) && *name != OPTIONS_FILE && !is_imported(name));
    for name in Vec::from_iter(blank.map(|(name, _)| name.clone())) {
        sources.remove(&name);
    }
}

fn is_blank(text: &str) -> bool {
    after_comments(text)
        .strip_prefix(r#"syntax = "proto3";"#)
        .is_some_and(|rest| after_comments(rest).is_empty())
}

fn after_comments(mut text: &str) -> &str {
    loop {
        text = text.trim_start();
        if text.starts_with("//") {
            text = text.split_once('\n').map_or("", |(_, rest)| rest);
        } else if let Some((_, rest)) = text.strip_prefix("/*").and_then(|comment| comment.split_once("*/")) {
            text = rest;
        } else {
            return text;
        }
    }
}

impl Definition {
    /// `None` unless the message sets a primary key.
    fn of(message: MessageDescriptor) -> Option<Self> {
        let options = message.options();
        let text = |name| option(&options, name).and_then(|value| value.as_str().map(str::to_owned));
        let key = columns(&text("tcaplus_primary_key")?);
        let indexes = option(&options, "tcaplus_index");
        let indexes = indexes.iter().filter_map(Value::as_list).flatten().filter_map(Value::as_str);
        let indexes = indexes.map(|index| {
            let (name, rest) = index.split_once('(').unwrap_or((index, ""));
            (name.trim().to_owned(), columns(rest.trim_end().trim_end_matches(')')).into_iter().collect())
        });
        let attributes = text("tcaplus_customattr").unwrap_or_default();
        let attribute = |wanted: &str| {
            let mut pairs = attributes.split(';').filter_map(|pair| pair.split_once('='));
            pairs.find(|(name, _)| name.trim().eq_ignore_ascii_case(wanted)).map(|(_, value)| value.trim())
        };
        Some(Self {
            key,
            indexes: indexes.collect(),
            shard_key: columns(&text("tcaplus_sharding_key").unwrap_or_default()),
            table_type: attribute("TableType").unwrap_or("GENERIC").to_ascii_uppercase(),
            list_length: attribute("ListNum").and_then(|length| length.parse().ok()).unwrap_or(0),
            message,
        })
    }

    pub(crate) fn field_names(&self) -> Vec<String> {
        self.message.descriptor_proto().field.iter().map(|field| field.name().to_owned()).collect()
    }

    pub(crate) fn is_key(&self, field: &str) -> bool {
        self.key.iter().any(|name| name == field)
    }
}

/// The value of one of the service's options, if it is set.
pub(crate) fn option(options: &DynamicMessage, name: &str) -> Option<Value> {
    let mut set = options.extensions().filter(|(option, _)| option.package_name() == "tcaplusservice");
    set.find(|(option, _)| option.name() == name).map(|(_, value)| value.clone())
}

fn columns(list: &str) -> Vec<String> {
    let mut seen = BTreeSet::new();
    let names = list.split(',').map(str::trim);
    names.filter(|name| !name.is_empty() && seen.insert(*name)).map(str::to_owned).collect()
}

struct Resolver(Sources);

impl FileResolver for Resolver {
    fn open_file(&self, name: &str) -> Result<File, protox::Error> {
        match self.0.get(name) {
            // protoc skips a byte order mark; protox does not.
            Some(text) => File::from_source(name, text.trim_start_matches('\u{feff}')),
            None if name == OPTIONS_FILE => File::from_source(name, include_str!("options.proto")),
            None => GoogleFileResolver::new().open_file(name),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_file_of_comments_that_none_imports_is_left_out() {
        let files = [
            ("broken.proto", "syntax = \"proto3\"; /* never closed"),
            ("imported.proto", "syntax = \"proto3\";"),
            ("notes.proto", "// a\nsyntax = \"proto3\";\n/* b */\n// notes.proto"),
            ("table.proto", "syntax = \"proto3\";\n// c\nimport \"imported.proto\";"),
        ];
        let mut sources = Sources::from(files.map(|(name, text)| (name.to_owned(), text.to_owned())));
        drop_blank_files(&mut sources);
        assert_eq!(Vec::from_iter(sources.keys()), ["broken.proto", "imported.proto", "table.proto"]);
    }
}
