//! Where in the files each part of a schema is declared.
//!
//! Only reports ask, so the files are parsed again then, and compiling pays nothing for it.

use std::collections::{HashMap, HashSet};

use crate::{
    diagnostic::{Location, Report, Sweep},
    guard::{Change, Part},
    model::Schema,
    source::{FileId, Source, Span},
    syntax::{self, ast},
};

/// Where a part of a type is written.
#[derive(Debug, Clone)]
pub(crate) struct Mark {
    pub span: Span,
    pub owner: String,
    pub part: Part,
}

/// By the full name of a type.
#[derive(Debug, Clone)]
pub(crate) struct Positions(HashMap<String, HashMap<Part, Location>>);

impl Positions {
    /// `extensions` are given, since parsing alone does not tell which message they extend.
    pub fn new<'a>(
        schema: &Schema,
        files: impl Iterator<Item = (FileId, &'a Source<'a>)>,
        extensions: &[Mark],
    ) -> Self {
        let reached: HashSet<_> = schema.types.iter().map(|ty| ty.name.as_str()).collect();
        let mut positions: HashMap<_, HashMap<_, _>> = HashMap::new();
        for (id, source) in files {
            let Some(tree) = syntax::parse(id, &source.text, &mut Report::default()) else { continue };
            let mut marks: Vec<_> = extensions.iter().filter(|mark| mark.span.file == id).cloned().collect();
            for (owner, parts) in
                declarations(&tree).into_iter().filter(|(name, _)| reached.contains(&**name))
            {
                marks.extend(parts.into_iter().map(|(part, span)| Mark { span, owner: owner.clone(), part }));
            }
            marks.sort_by_key(|mark| mark.span);
            let mut sweep = Sweep::new(&source.name, &source.text);
            for Mark { span, owner, part } in marks {
                positions.entry(owner).or_default().insert(part, sweep.to(span.range()));
            }
        }
        Self(positions)
    }

    pub fn of(&self, change: &Change, schema: &Schema) -> Option<Location> {
        let record = &schema.ty(schema.table(&change.table)?.record).name;
        let owner = change.site.owner.as_ref().unwrap_or(record);
        let nearest_first = [(owner, &change.site.part), (owner, &Part::Name), (record, &Part::Name)];
        nearest_first.into_iter().find_map(|(owner, part)| self.0.get(owner)?.get(part)).cloned()
    }
}

type Parts = Vec<(Part, Span)>;

/// Each message and enum of a file, by its full name.
fn declarations(tree: &ast::File<'_>) -> Vec<(String, Parts)> {
    let mut types: Vec<(String, Parts)> = Vec::new();
    let messages = tree.messages.iter().map(|m| (m.parent, &m.name, message_parts(m)));
    let enums = tree.enums.iter().map(|e| (e.parent, &e.name, members(e.values.iter().map(|v| &v.name))));
    for (parent, name, mut parts) in messages.chain(enums) {
        let package = tree.package.as_ref().map(|package| &*package.text);
        let full_name = match parent.map(|index| types[index].0.as_str()).or(package) {
            Some(outer) => format!("{outer}.{}", name.text),
            None => name.text.to_string(),
        };
        parts.push((Part::Name, name.span));
        parts.extend(tree.syntax_span.map(|span| (Part::Syntax, span)));
        types.push((full_name, parts));
    }
    types
}

fn message_parts(message: &ast::Message<'_>) -> Parts {
    let mut parts = members(message.fields.iter().map(|field| &field.name));
    for setting in &message.options {
        let ast::Value::Bytes(value) = &setting.value else { continue };
        parts.extend(Part::of_option(setting.name.last_part(), value).map(|part| (part, setting.value_span)));
    }
    parts
}

fn members<'a>(names: impl Iterator<Item = &'a ast::Name<'a>>) -> Parts {
    names.map(|name| (Part::Member(name.text.to_string()), name.span)).collect()
}
