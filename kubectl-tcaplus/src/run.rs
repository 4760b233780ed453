//! Each command, as the steps that it takes.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::{
    args::{Args, Command, FilesTree, Rendering, Reporting, Selection, Tree},
    cluster::{self, Build, Session},
    compile::Compiler,
    complete,
    connection::Connection,
    console, export,
    finding::shown,
    input::{self, Options, Origin, Renderer, Versions},
    judge::{self, Old},
    memory::History,
    outcome::Outcome,
    output::{FleetView, Format},
    pack,
    report::{Conclusion, Report, Section},
};

pub fn run(Args { command, connection }: Args) -> Result<Outcome> {
    match command {
        Command::Check { mut paths, rendering, tree, reporting } => {
            let renderer = renderer(rendering, &mut paths)?;
            let options = Options { renderer: Some(&renderer), ..options(&tree, &connection) };
            print(judge::check(&Compiler::default().all(input::read_to_check(&paths, options)?)), &reporting)
        }
        Command::Plan { from, since, selector, all, mut operands, rendering, tree, reporting } => {
            let is_fleet = all || selector.is_some();
            let name = (from.is_none() && !is_fleet && !operands.is_empty()).then(|| operands.remove(0));
            let renderer = renderer(rendering, &mut operands)?;
            let options = Options { renderer: Some(&renderer), ..options(&tree, &connection) };
            if let Some(from) = from {
                return plan_from(&from, since.as_deref(), &operands, options, &reporting);
            }
            if name.is_none() && !is_fleet || operands.is_empty() && renderer.command.is_none() {
                bail!("give --from OLD NEW, or the NAME of a resource, -l SELECTOR or --all, and a PATH");
            }
            let schemas = Compiler::default().all(input::read_whole(&operands, options)?);
            let names = Vec::from_iter(name.map(|name| name.to_string_lossy().into_owned()));
            let session = Session::open(&connection)?;
            print(
                judge::against(
                    &session.select_some(&Selection { names, selector, all })?,
                    &schemas,
                    is_fleet,
                )?,
                &reporting,
            )
        }
        Command::Digest { paths, tree } => digest(&paths, options(&tree, &connection)),
        Command::Pack(args) => pack::pack(&args, options(&args.tree, &connection)),
        Command::Status { selection: Selection { names, .. }, files, output: FleetView::Text, .. }
            if names.len() == 1 && files.is_empty() =>
        {
            cluster::status(&Session::open(&connection)?.get(&names[0])?)
        }
        Command::Status { selection, all_namespaces, files, tree, output } => {
            with_build(&files, &tree, &connection, |build| {
                cluster::fleet(
                    &Session::open(&connection)?.everywhere(all_namespaces),
                    &selection,
                    build,
                    output,
                )
            })
        }
        Command::Wait(wait) => with_build(&wait.files, &wait.tree, &connection, |build| {
            cluster::wait(&Session::open(&connection)?.everywhere(wait.all_namespaces), &wait, build)
        }),
        Command::History { selection: Selection { names, .. }, output } if names.len() == 1 => {
            cluster::history(&Session::open(&connection)?.get(&names[0])?, output)
        }
        Command::History { selection, output } => {
            cluster::releases(&Session::open(&connection)?.select_some(&selection)?, output)
        }
        Command::Approve(approve) => {
            let session = Session::open(&connection)?;
            cluster::approve(&session, &session.select_some(&approve.selection)?, &approve)
        }
        Command::Export(args) => export::export(&args, connection.overrides.namespace.as_deref()),
        Command::Completions { shell } => complete::script(shell).map(|()| Outcome::Fine),
        Command::Complete { words } => complete::for_kubectl(words).map(|()| Outcome::Fine),
    }
}

fn options<'a>(tree: &'a Tree, connection: &'a Connection) -> Options<'a> {
    Options {
        recursive: tree.recursive,
        import_paths: &tree.import_paths,
        namespace: connection.overrides.namespace.as_deref(),
        tables_only: false,
        renderer: None,
        parsed: None,
    }
}

/// Runs a command with the schema of `--files`, if that is given. Files with no table would pass anywhere.
fn with_build(
    paths: &[PathBuf],
    FilesTree { recursive, import_paths }: &FilesTree,
    connection: &Connection,
    command: impl FnOnce(Option<Build<'_>>) -> Result<Outcome>,
) -> Result<Outcome> {
    if paths.is_empty() {
        return command(None);
    }
    let (tree, renderer) =
        (Tree { recursive: *recursive, import_paths: import_paths.clone() }, Renderer::new(None));
    let options = Options { renderer: Some(&renderer), ..options(&tree, connection) };
    let schemas = Compiler::default().all(input::read_whole(paths, options)?);
    let report = judge::check(&schemas);
    if report.outcome() != Outcome::Fine {
        let findings = report.sections.iter().flat_map(Section::all_findings);
        findings.filter(|(_, finding)| finding.is_error()).for_each(|(_, error)| console::complain(error));
        return Ok(Outcome::Refused);
    }
    let first = &schemas[0];
    if schemas.iter().any(|other| other.input.digest() != first.input.digest()) {
        bail!("--files holds several schemas; give the one that the servers were built from");
    }
    match first.compiled().zip(first.input.digest()) {
        Some((files, digest)) if !first.tables().is_empty() => {
            command(Some(Build { schema: &files.schema, digest }))
        }
        _ => Ok(console::refuse(format_args!("found no table in {}", first.input.title))),
    }
}

/// A folder with a kustomization is rendered in any case, so `-k` only insists on one.
fn renderer(Rendering { kustomize, render }: Rendering, paths: &mut Vec<PathBuf>) -> Result<Renderer> {
    kustomize.iter().try_for_each(|folder| input::ensure_kustomization(folder))?;
    paths.extend(kustomize);
    Ok(Renderer::new(render))
}

fn plan_from(
    from: &Path,
    since: Option<&str>,
    paths: &[PathBuf],
    options: Options<'_>,
    reporting: &Reporting,
) -> Result<Outcome> {
    let Versions { old, new, past, roots, added } = input::read_both(from, since, paths, options)?;
    let (mut compiler, mut history, mut notes) = (Compiler::default(), History::default(), Vec::new());
    let mut deploy = |inputs, is_whole| history.push(compiler.all(inputs), is_whole);
    match past {
        Some(past) => notes = past.replay(options, old, deploy),
        None => deploy(old, false),
    }
    let (new, memory) = (compiler.all(new), history.finish());
    let report = judge::between(&new, &memory, &Old { name: shown(from), roots, lacks: added });
    print(Report { notes: [notes, report.notes].concat(), ..report }, reporting)
}

fn print(report: Report<'_>, Reporting { output, strict }: &Reporting) -> Result<Outcome> {
    let report = Report { is_strict: *strict, ..report };
    report.notes.iter().for_each(console::note);
    output.print(&report)?;
    // Those reports often go to a file, and exit status 2 comes with its cause.
    let mut conclusions =
        report.subjects().map(|(section, subject)| (subject, report.conclusion(section, subject)));
    if let Some((subject, Conclusion::CannotTell(reason))) =
        conclusions.find(|(_, conclusion)| conclusion.outcome() == Outcome::CannotTell)
        && *output != Format::Text
    {
        console::complain(format_args!("{} cannot be compared; {reason}", subject.title));
    }
    Ok(report.outcome())
}

/// The digest alone for one schema, so that a script can use it as the pin.
fn digest(paths: &[PathBuf], options: Options<'_>) -> Result<Outcome> {
    let inputs = input::read(paths, options)?;
    for input in inputs.iter().filter(|input| input.declared().is_none()) {
        if matches!(input.origin, Origin::TreeWithoutTables(_)) {
            return Ok(console::refuse(format_args!("no .proto file in {} declares a table", input.title)));
        }
        let mut of_files = input.sources.iter().flat_map(|sources| &sources.findings);
        if let Some(error) = of_files.find(|finding| finding.is_error()) {
            return Ok(console::refuse(error));
        }
        input.findings.iter().for_each(console::note);
    }
    let digests = Vec::from_iter(inputs.iter().filter_map(|input| Some((input.digest()?, &input.title))));
    match &digests[..] {
        [] => return Ok(console::refuse("found no .proto file")),
        [(digest, _)] => console::print(format_args!("{digest}\n"))?,
        _ => console::print(String::from_iter(
            digests.iter().map(|(digest, title)| format!("{digest}  {title}\n")),
        ))?,
    }
    Ok(Outcome::Fine)
}
