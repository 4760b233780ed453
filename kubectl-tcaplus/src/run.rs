//! Each command, as the steps that it takes.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::{
    args::{Args, Command, Reporting, Selection, Tree},
    cluster::{self, Session},
    compile::Compiler,
    complete,
    connection::Connection,
    console, export,
    finding::shown,
    input::{self, Options, Origin, Versions},
    judge::{self, Old},
    outcome::Outcome,
    output::{Format, View},
    pack, pair,
    report::{Conclusion, Report},
};

pub fn run(Args { command, connection }: Args) -> Result<Outcome> {
    match command {
        Command::Check { paths, tree, reporting } => {
            let schemas = Compiler::default().all(input::read_to_check(&paths, options(&tree, &connection))?);
            print(judge::check(&schemas), &reporting)
        }
        Command::Plan { from: Some(from), operands, tree, reporting, .. } => {
            plan_from(&from, &operands, options(&tree, &connection), &reporting)
        }
        Command::Plan { selector, all, operands, tree, reporting, .. } if all || selector.is_some() => {
            let schemas = Compiler::default().all(input::read_whole(&operands, options(&tree, &connection))?);
            let resources =
                Session::open(&connection)?.select_some(&Selection { names: Vec::new(), selector, all })?;
            print(judge::against(&resources, &schemas, true)?, &reporting)
        }
        Command::Plan { operands, tree, reporting, .. } => {
            let Some((name, paths)) = operands.split_first().filter(|(_, paths)| !paths.is_empty()) else {
                bail!("give --from OLD NEW, or the NAME of a resource, -l SELECTOR or --all, and a PATH");
            };
            let schemas = Compiler::default().all(input::read_whole(paths, options(&tree, &connection))?);
            let name = name.to_str().context("the resource's name is not text")?;
            print(judge::against(&[Session::open(&connection)?.get(name)?], &schemas, false)?, &reporting)
        }
        Command::Digest { paths, tree } => digest(&paths, options(&tree, &connection)),
        Command::Pack(args) => pack::pack(&args, options(&args.tree, &connection)),
        Command::Status { selection: Selection { names, .. }, output: View::Text, .. }
            if names.len() == 1 =>
        {
            cluster::status(&Session::open(&connection)?.get(&names[0])?)
        }
        Command::Status { selection, all_namespaces, output } => {
            cluster::fleet(&Session::open(&connection)?.everywhere(all_namespaces), &selection, output)
        }
        Command::Wait(wait) => {
            cluster::wait(&Session::open(&connection)?.everywhere(wait.all_namespaces), &wait)
        }
        Command::History { name, output } => {
            cluster::history(&Session::open(&connection)?.get(&name)?, output)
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
    }
}

fn plan_from(from: &Path, paths: &[PathBuf], options: Options<'_>, reporting: &Reporting) -> Result<Outcome> {
    let Versions { old, new, is_elsewhere, added } = input::read_both(from, paths, options)?;
    let mut compiler = Compiler::default();
    let (old, new) = (compiler.all(old), compiler.all(new));
    let pairing = pair::pair(&old, &new, is_elsewhere);
    print(
        judge::between(
            &new,
            &pairing,
            &Old { name: shown(from), lacks: added.iter().map(PathBuf::as_path).collect() },
        ),
        reporting,
    )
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
