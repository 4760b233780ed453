//! TcaplusDB's rules: which messages are tables, and what a table may hold.
//!
//! What the service surely refuses is an error. Where its documents disagree, it is a warning.

mod attributes;
mod draft;
mod extensions;
mod keys;
mod limit;
mod records;
mod table;

use std::collections::BTreeMap;

use crate::{
    diagnostic::Report,
    limits,
    link::Linked,
    model::Schema,
    source::{FileId, Source},
};

const TABLES_IN_A_GROUP: usize = 256;

pub(crate) struct Tables {
    pub schema: Schema,
    /// The file that declares each.
    pub homes: BTreeMap<String, FileId>,
}

pub(crate) fn tables(mut linked: Linked<'_>, sources: &[Source<'_>], report: &mut Report) -> Tables {
    let mut tables = Vec::new();
    let mut homes = BTreeMap::new();
    let mut full_names = BTreeMap::new();
    for declared in &linked.messages {
        let Some(table) = table::read(declared, &linked.types, sources, report) else { continue };
        let (name, full_name) = (&declared.source.name, &linked.types[declared.id.index()].name);
        // Linking has reported two messages of one full name.
        if let Some(other) = full_names.insert(&name.text, full_name).filter(|&other| other != full_name) {
            let cause =
                format_args!("{other} is already the table {}; a table's name has no package", name.text);
            report.error(name.span, cause);
        }
        homes.insert(table.name.clone(), name.span.file);
        tables.push(table);
    }
    records::check(&tables, &linked, sources, report);

    let count = tables.len();
    if count > TABLES_IN_A_GROUP {
        report.warn(
            None,
            format_args!("there are {count} tables; a table group may hold only {TABLES_IN_A_GROUP}"),
        );
    }
    extensions::add(linked.extensions, &mut linked.types);
    let schema = Schema::new(tables, linked.types);
    if report.error_count() == 0 && !schema.fits_status() {
        let limit = limits::STATUS_BYTES / 1024;
        let cause = format_args!(
            "recording {count} tables and their types would pass the limit of {limit} KiB of status"
        );
        report.error(None, format_args!("{cause}; split them over several resources"));
    }
    Tables { schema, homes }
}
