//! Writes a schema's types as `.proto` text.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{
    layout::{Item, Layout, extensions, join, parent},
    sources::{Sources, UploadFile},
};
use crate::{
    builtin::BUILTINS,
    diagnostic::Report,
    guard::Part,
    model::{EnumValue, Field, FieldType, Ranges, Table, Type},
    syntax::{self, ast},
};

/// What the users' files say and a schema does not hold. It has the cipher options, so it is not `Debug`.
#[derive(Default)]
pub struct Written {
    /// The full name of every message.
    pub messages: HashSet<String>,
    /// By table, in the users' order and spelling.
    options: HashMap<String, Vec<(String, Vec<u8>)>>,
    /// Each `tcaplus_desc`, by the full name of its field.
    descriptions: HashMap<String, Vec<u8>>,
}

impl Written {
    /// Few edits need this, so the files are parsed again and compiling pays nothing for it.
    pub fn read(sources: &[&Sources]) -> Self {
        fn texts<'s>(settings: &'s [ast::Setting<'_>]) -> impl Iterator<Item = (&'s str, &'s Vec<u8>)> {
            settings.iter().filter_map(|setting| match &setting.value {
                ast::Value::Bytes(text) => Some((setting.name.last_part(), text)),
                _ => None,
            })
        }
        let mut written = Self::default();
        for (id, source) in sources.iter().flat_map(|sources| sources.iter()) {
            let Some(tree) = syntax::parse(id, &source.text, &mut Report::default()) else { continue };
            let (package, mut names) =
                (tree.package.as_ref().map_or("", |name| &name.text), Vec::<String>::new());
            for message in &tree.messages {
                let name = join(message.parent.map_or(package, |index| &names[index]), &message.name.text);
                if texts(&message.options).any(|(option, _)| option == "tcaplus_primary_key") {
                    let options =
                        texts(&message.options).filter(|(name, text)| Part::of_option(name, text).is_some());
                    let options = options.map(|(name, text)| (name.to_owned(), text.clone()));
                    written.options.insert(message.name.text.to_string(), options.collect());
                }
                for field in message.fields.iter() {
                    let text = texts(&field.options).find(|(option, _)| *option == "tcaplus_desc");
                    written
                        .descriptions
                        .extend(text.map(|(_, text)| (join(&name, &field.name.text), text.clone())));
                }
                names.push(name);
            }
            written.messages.extend(names);
        }
        written
    }
}

/// Each file is named `stem` and a number.
pub fn files(layout: &Layout<'_>, written: &Written, stem: &str) -> Vec<UploadFile> {
    let schema = layout.schema;
    let tables = schema.tables().iter().map(|table| (schema.ty(table.record).name.as_str(), table)).collect();
    let mut inside: HashMap<_, Vec<_>> = HashMap::new();
    layout.items.keys().for_each(|name| inside.entry(parent(name)).or_default().push(name.as_str()));
    let groups = schema.types.iter().flat_map(Type::fields).filter_map(|field| match field.ty {
        FieldType::Group(id) => Some(schema.ty(id).name.as_str()),
        _ => None,
    });
    let groups = groups.map(|name| (name, true)).collect();
    let mut writer = Writer { layout, written, tables, inside, groups, text: String::new(), depth: 0 };

    let files = layout.files.iter().enumerate().map(|(index, file)| {
        writer.line(&format!("syntax = \"{}\";", file.syntax));
        if !file.package.is_empty() {
            writer.line(&format!("package {};", file.package));
        }
        let builtin =
            [&BUILTINS[0].path].into_iter().chain(&file.builtin_imports).map(|&path| path.to_owned());
        for path in builtin.chain(file.imports.iter().map(|index| format!("{stem}{index}.proto"))) {
            writer.line(&format!("import {};", quoted(path.as_bytes())));
        }
        file.items.iter().for_each(|name| writer.item(name));
        UploadFile { name: format!("{stem}{index}"), text: std::mem::take(&mut writer.text) }
    });
    files.collect()
}

struct Writer<'a> {
    layout: &'a Layout<'a>,
    written: &'a Written,
    /// By the full names of their messages.
    tables: HashMap<&'a str, &'a Table>,
    /// The items that each message declares.
    inside: HashMap<&'a str, Vec<&'a str>>,
    /// The messages that a field declares, and whether that is yet to come.
    groups: HashMap<&'a str, bool>,
    text: String,
    depth: usize,
}

impl<'a> Writer<'a> {
    fn line(&mut self, line: &str) {
        self.text.extend(std::iter::repeat_n("\t", self.depth).chain([line, "\n"]));
    }

    fn block(&mut self, head: &str, body: impl FnOnce(&mut Self)) {
        self.line(&format!("{head} {{"));
        self.depth += 1;
        body(self);
        self.depth -= 1;
        self.line("}");
    }

    fn item(&mut self, name: &str) {
        let short = name.rsplit('.').next().unwrap_or(name);
        match self.layout.items[name] {
            _ if self.groups.contains_key(name) => {}
            Item::Scope => self.block(&format!("message {short}"), |w| w.items_in(name)),
            Item::Extension(ty, field) => self.block(&format!("extend .{}", ty.name), |w| w.field(ty, field)),
            Item::Type(ty) if ty.message().is_some() => {
                self.block(&format!("message {short}"), |w| w.message(ty))
            }
            Item::Type(ty) => self.block(&format!("enum {short}"), |w| w.values(ty)),
        }
    }

    fn items_in(&mut self, name: &str) {
        self.inside.remove(name).into_iter().flatten().for_each(|name| self.item(name));
    }

    fn message(&mut self, ty: &'a Type) {
        if let Some(&table) = self.tables.get(ty.name.as_str()) {
            for (name, text) in self.written.options.get(table.name()).into_iter().flatten() {
                let text = if name == "tcaplus_customattr" { &with_list_num(text, table) } else { text };
                self.line(&format!("option (tcaplusservice.{name}) = {};", quoted(text)));
            }
        }
        if ty.traits().is_message_set {
            self.line("option message_set_wire_format = true;");
        }
        let own = || ty.fields().iter().filter(|field| !ty.is_extension(field.number));
        let mut oneofs: BTreeMap<_, Vec<_>> = BTreeMap::new();
        own().for_each(|field| oneofs.entry(field.details().oneof.as_deref()).or_default().push(field));
        for (oneof, fields) in oneofs {
            let body = |w: &mut Self| fields.iter().for_each(|field| w.field(ty, field));
            match oneof {
                Some(name) => self.block(&format!("oneof {name}"), body),
                None => body(self),
            }
        }
        // The files may set aside the number of something that is kept.
        let offered = ty.traits().extension_ranges.with(extensions(ty).map(|(_, field)| field.number));
        self.ranges("extensions", &offered.without(own().map(|field| field.number)));
        self.ranges("reserved", &ty.traits().reserved.without(ty.numbers()));
        self.items_in(&ty.name);
    }

    fn field(&mut self, owner: &Type, field: &Field) {
        let description = self.written.descriptions.get(&join(&owner.name, &field.name));
        let description = description.map(|text| format!("(tcaplusservice.tcaplus_desc) = {}", quoted(text)));
        let schema = self.layout.schema;
        let head = schema.declaration(field, ".", description);
        match field.ty {
            FieldType::Group(id) if self.groups.insert(&schema.ty(id).name, false) == Some(true) => {
                self.block(&head, |w| w.message(schema.ty(id)));
            }
            _ => self.line(&(head + ";")),
        }
    }

    fn values(&mut self, ty: &Type) {
        if ty.values().array_windows().any(|[a, b]| a.number == b.number) {
            self.line("option allow_alias = true;");
        }
        let is_first =
            |value: &EnumValue| ty.traits().proto2_default.as_ref().map_or(value.number == 0, |v| v == value);
        let (first, rest): (Vec<_>, Vec<_>) = ty.values().iter().partition(|value| is_first(value));
        first.iter().chain(&rest).for_each(|value| self.line(&format!("{} = {};", value.name, value.number)));
        self.ranges("reserved", &ty.traits().reserved.without(ty.numbers()));
    }

    fn ranges(&mut self, keyword: &str, ranges: &Ranges) {
        ranges
            .iter()
            .for_each(|range| self.line(&format!("{keyword} {} to {};", range.start(), range.end())));
    }
}

/// The users' `tcaplus_customattr`, with the table's own `ListNum`.
fn with_list_num(text: &[u8], table: &Table) -> Vec<u8> {
    let entries = text.split(|&byte| byte == b';').map(|entry| {
        let key = entry.split(|&byte| byte == b'=').next().unwrap_or_default();
        match table.list_num().filter(|_| key != entry && key.trim_ascii().eq_ignore_ascii_case(b"ListNum")) {
            Some(count) => [key, format!("={count}").as_bytes()].concat(),
            None => entry.to_vec(),
        }
    });
    entries.collect::<Vec<_>>().join(&b';')
}

fn quoted(text: &[u8]) -> String {
    format!("\"{}\"", text.escape_ascii())
}
