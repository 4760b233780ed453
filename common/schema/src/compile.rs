//! The compiler's steps, in order.

use std::sync::OnceLock;

use crate::{
    diagnostic::{Diagnostic, Invalid, Location, Report},
    dialect::{self, Tables},
    files::Files,
    guard::{self, Change, Part},
    limits, link,
    model::Schema,
    positions::{Mark, Positions},
    source::{FileId, Source},
    syntax,
    upload::{self, Sources, Upload},
};

/// Files that compile.
#[derive(Debug, Clone)]
pub struct Compiled {
    /// Their tables.
    pub schema: Schema,
    /// What the service may yet refuse, by file and position.
    pub warnings: Vec<Diagnostic>,
    extensions: Vec<Mark>,
    sources: Sources,
    positions: OnceLock<Positions>,
}

impl Compiled {
    /// The sets of files that make each of `tables` what `target` says, which is this schema or a result of
    /// its [`keeping`](Schema::keeping). A name that `target` lacks is skipped.
    ///
    /// Tables that are as the files say share one set: the files that they need, as clean text, each named
    /// `prefix` plus its stem, with imports to match. The others are rendered. Files that the service has
    /// built in are left out.
    ///
    /// # Errors
    ///
    /// What is kept cannot stand beside the files, as when a name is taken or a table has too many fields.
    pub fn uploads(&self, target: &Schema, tables: &[&str], prefix: &str) -> Result<Vec<Upload>, Invalid> {
        let of = |schema, tables: &[&str]| Schema::gather(tables.iter().map(|&table| (schema, table)));
        let plan = match std::ptr::eq(target, &self.schema) || *target == self.schema {
            true => guard::Plan::default(),
            false => guard::compare(&of(target, tables), &of(&self.schema, tables)),
        };
        let (differing, same): (Vec<_>, Vec<_>) = tables
            .iter()
            .filter(|table| target.table(table).is_some())
            .partition(|table| plan.touches(table));
        let mut uploads = Vec::new();
        if !same.is_empty() {
            let files = self.sources.upload(&same, prefix);
            uploads.push(Upload { tables: same.into_iter().map(Into::into).collect(), files });
        }
        if !differing.is_empty() {
            let target = of(target, &differing).without_memory();
            for upload in upload::rendered(&target, &[&self.sources], prefix) {
                check_rendered(&upload, &target)?;
                uploads.push(upload);
            }
        }
        Ok(uploads)
    }

    /// Where a change shows in these files: at its field, enum value or option or, if they lack that,
    /// at the nearest thing around it. `None` if they lack its table, so a report asks the new files
    /// and then the old: `new.locate(change).or_else(|| old.locate(change))`.
    ///
    /// The first call parses the files again; later ones are look-ups.
    pub fn locate(&self, change: &Change) -> Option<Location> {
        let positions = self
            .positions
            .get_or_init(|| Positions::new(&self.schema, self.sources.iter(), &self.extensions));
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
    let extenders = linked.extensions.iter().map(|e| (e.extendees_file, e.span.file)).collect();
    let Tables { schema, homes } = dialect::tables(linked, &sources, &mut report);

    if report.error_count() > 0 {
        return Err(Invalid { diagnostics: report.finish(&sources) });
    }
    let (warnings, sources) = (report.finish(&sources), Sources::new(&sources, &units, homes, extenders));
    Ok(Compiled { schema, warnings, extensions, sources, positions: OnceLock::new() })
}

/// Writes every table of `schema` as text, in as few sets as its types allow. The tables' options are spelt as in the
/// last of `versions` that has them.
///
/// # Errors
///
/// The text would not compile to that schema.
pub fn render(schema: &Schema, versions: &[Compiled]) -> Result<Vec<Upload>, Invalid> {
    let uploads = upload::rendered(schema, &Vec::from_iter(versions.iter().map(|it| &it.sources)), "");
    uploads.iter().try_for_each(|upload| check_rendered(upload, schema))?;
    Ok(uploads)
}

fn check_rendered(upload: &Upload, target: &Schema) -> Result<(), Invalid> {
    let files =
        upload.files.iter().map(|file| (format!("{}.proto", file.name), file.text.clone().into_bytes()));
    let wanted = Schema::gather(upload.tables.iter().map(|table| (target, table.as_str())));
    let plan = guard::compare(&wanted, &compile(&files.collect())?.schema);
    let Some(change) = plan.changes().first() else { return Ok(()) };
    let mut report = Report::default();
    report.error(None, format_args!("what is kept cannot be written beside these files: {}", change.message));
    Err(Invalid { diagnostics: report.finish(&[]) })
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
