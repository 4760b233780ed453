//! `pack`: from a tree to what a cluster takes.

mod folder;
pub mod manifest;

use std::fmt;

use anyhow::{Result, bail};

use self::manifest::Shape;
use crate::{
    args::Pack,
    compile::Compiler,
    console,
    input::{self, Options},
    judge, object_name,
    outcome::Outcome,
    output::text,
    report::Report,
};

/// Standard output is the manifest or nothing, so that a pipe into kubectl never gets a broken schema.
pub fn pack(args: &Pack, options: Options<'_>) -> Result<Outcome> {
    let schemas =
        Compiler::default().all(input::read(&args.paths, Options { tables_only: true, ..options })?);
    let (checked, sources) = match (&schemas[..], schemas[0].sources()) {
        ([checked], Some(sources)) if checked.input.declared().is_none() => (checked, sources),
        _ => bail!("pack takes one folder of .proto files, or such files; give further folders with -I"),
    };
    let mut report = Report { is_strict: args.strict, ..judge::check(&schemas) };
    let findings = &mut report.sections[0].findings;
    let yaml = match (&args.out_dir, &args.name) {
        (None, Some(name)) => {
            let config_map =
                if args.hash { object_name::with_hash(name, &sources.digest) } else { name.clone() };
            let shape = if args.template { Shape::Template { resource: name } } else { Shape::ConfigMap };
            findings.extend(manifest::faults(&sources.files, shape));
            findings.sort_by_key(|finding| finding.severity);
            Some(manifest::write(&sources.files, shape, &config_map, options.namespace)?)
        }
        _ => None,
    };

    anstream::eprint!("{}", fmt::from_fn(|f| text::findings(f, &report.sections[0])));
    if report.outcome() != Outcome::Fine {
        return Ok(console::refuse(format_args!("{} is not packed", checked.input.title)));
    }
    match (yaml, &args.out_dir) {
        (Some(yaml), _) => console::print_exactly(yaml)?,
        (None, Some(out_dir)) => folder::write(sources, out_dir, args)?,
        (None, None) => unreachable!("clap requires --name or --out-dir"),
    }
    Ok(Outcome::Fine)
}
