//! The compiler's steps, in order.

use std::sync::OnceLock;

use crate::{
    diagnostic::{Diagnostic, Invalid, Location, Report},
    dialect::{self, Tables},
    files::Files,
    guard::{self, Change, Part, Plan},
    limits, link,
    model::{Schema, Unrecorded},
    positions::{Mark, Positions},
    source::{FileId, Source},
    syntax,
    upload::{Sources, UploadFile},
};

/// Files that compile.
#[derive(Debug, Clone)]
pub struct Compiled {
    /// Their tables.
    pub schema: Schema,
    /// What the service may yet refuse, by file and position.
    pub warnings: Vec<Diagnostic>,
    unrecorded: Unrecorded,
    extensions: Vec<Mark>,
    sources: Sources,
    positions: OnceLock<Positions>,
}

impl Compiled {
    /// The files that `tables` need, as the service takes them: clean text, each named `prefix` plus
    /// its stem, with imports to match. Files that the service has built in are left out.
    pub fn upload(&self, tables: &[&str], prefix: &str) -> Vec<UploadFile> {
        self.sources.upload(tables, prefix)
    }

    /// What would change if these files replaced `old`: the plan of [`compare`](crate::compare), and
    /// what only files can show, such as a field on a number that was `reserved`. So use this
    /// wherever both versions are files. It is never milder, and where it has an id, that is the same.
    pub fn changes_since(&self, old: &Self) -> Plan {
        guard::compare_files([&old.schema, &self.schema], [&old.unrecorded, &self.unrecorded])
    }

    /// Where a change shows in these files: at its field, enum value or option or, if they lack that,
    /// at the nearest thing around it. `None` if they lack its table, so a report asks the new files
    /// and then the old: `new.locate(change).or_else(|| old.locate(change))`.
    ///
    /// The first call parses the files again; later ones are look-ups.
    pub fn locate(&self, change: &Change) -> Option<Location> {
        let widest = self.unrecorded.extended.as_ref().unwrap_or(&self.schema);
        let positions =
            self.positions.get_or_init(|| Positions::new(widest, self.sources.iter(), &self.extensions));
        positions.of(change, &self.schema)
    }
}

/// Compiles files to their tables.
///
/// # Errors
///
/// Lists everything that the service would surely refuse, or that is past the [`limits`].
pub fn compile(files: &Files) -> Result<Compiled, Invalid> {
    let mut report = Report::default();
    check_size(files, &mut report);
    if report.error_count() > 0 {
        return Err(Invalid { diagnostics: report.finish(&[]) });
    }

    let sources: Vec<_> = files.iter().map(|(name, bytes)| Source::decode(name, bytes)).collect();
    let trees: Vec<_> = (sources.iter().enumerate())
        .map(|(index, source)| syntax::parse_source(FileId::users(index), source, &mut report))
        .collect();
    let units = link::resolve_imports(&sources, &trees, &mut report);
    let linked = link::link(&units, &mut report);
    let mark = |extension: &link::Extension| Mark {
        span: extension.span,
        owner: linked.types[extension.extendee.index()].name.clone(),
        part: Part::Member(extension.field.name.clone()),
    };
    let extensions = linked.extensions.iter().map(mark).collect();
    let Tables { schema, unrecorded, homes } = dialect::tables(linked, &sources, &mut report);

    if report.error_count() > 0 {
        return Err(Invalid { diagnostics: report.finish(&sources) });
    }
    let (warnings, sources) = (report.finish(&sources), Sources::new(&sources, &units, homes));
    Ok(Compiled { schema, warnings, unrecorded, extensions, sources, positions: OnceLock::new() })
}

fn check_size(files: &Files, report: &mut Report) {
    let (count, size) = (files.iter().len(), files.size());
    if count == 0 {
        report.error(None, "no key ends in .proto; put each table file under a key such as tables.proto");
    }
    if count > limits::FILES {
        report.error(None, format_args!("there are {count} .proto files; the limit is {}", limits::FILES));
    }
    if size > limits::SOURCE_BYTES {
        let limit = limits::SOURCE_BYTES;
        report.error(
            None,
            format_args!("the files hold {size} bytes; the limit is {limit}, as in a ConfigMap"),
        );
    }
}
