//! `export`: from a live table group to its files, and a resource that adopts its tables.

mod folder;
mod live;
mod merge;
mod names;

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use tcaplus_schema::{Files, Printable};

use self::merge::Merged;
use crate::{
    args::Export,
    console::{self, count, list},
    finding::shown,
    object_name,
    outcome::Outcome,
    pack::manifest::{self, Shape},
};

/// As the samples and the docs call it.
const SECRET: &str = "tencent-cloud";

pub fn export(args: &Export, namespace: Option<&str>) -> Result<Outcome> {
    let by_group = || format!("group-{}", args.table_group_id.to_lowercase().replace('_', "-"));
    let name = args.name.clone().unwrap_or_else(by_group);
    for (flag, id) in [("--cluster-id", &args.cluster_id), ("--table-group-id", &args.table_group_id)] {
        let is_id = id.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'));
        ensure!(is_id && !id.is_empty(), "{flag} takes letters, digits, '_' and '-'");
    }
    if let Some(fault) = [name.as_str()].into_iter().chain(namespace).find_map(object_name::fault) {
        bail!(fault);
    }

    let group = live::read(args)?;
    if !group.other_tables.is_empty() {
        console::warn(Printable(&format!(
            "left out, since they have no .proto files: {}",
            list(&group.other_tables)
        )));
    }
    if group.versions.is_empty() {
        return Ok(console::refuse(format_args!(
            "table group {} has no table to export",
            args.table_group_id
        )));
    }
    let Merged { files, spare, tables, notes, mut faults } = merge::merge(&group.versions);
    folder::write(&args.folder, files.iter().chain(spare.iter().map(|(name, bytes)| (&**name, &**bytes))))?;

    notes.iter().for_each(|note| console::warn(Printable(note)));
    let owners =
        BTreeSet::from_iter(group.memos.iter().filter_map(|memo| tcaplus_planner::marked_owner(memo)));
    if !owners.is_empty() {
        console::warn(Printable(&format!(
            "tables are marked as those of {}; another resource takes them only with spec.target.adoptFrom",
            list(owners)
        )));
    }
    let shape = if args.template { Shape::Template { resource: &name } } else { Shape::ConfigMap };
    let (errors, warnings): (Vec<_>, Vec<_>) =
        manifest::faults(&files, shape).into_iter().partition(|it| it.is_error());
    warnings.iter().for_each(console::warn);
    if errors.is_empty() {
        console::print_exactly(resource(args, &files, &name, namespace)?)?;
    }
    faults.extend(errors.iter().map(ToString::to_string));

    let folder = shown(&args.folder);
    console::note(format_args!(
        "wrote {} for {} to {folder}",
        count(files.iter().len(), "file"),
        count(tables, "table")
    ));
    if faults.is_empty() && !args.template {
        let namespace = namespace.map(|namespace| format!(" -n {namespace}")).unwrap_or_default();
        console::note(format_args!(
            "for its ConfigMap, run kubectl tcaplus pack {folder} --name {name}{namespace}"
        ));
    }
    Ok(faults.iter().map(|fault| console::refuse(Printable(fault))).max().unwrap_or_default())
}

fn resource(args: &Export, files: &Files, name: &str, namespace: Option<&str>) -> Result<String> {
    let head = if args.template {
        manifest::write(files, Shape::Template { resource: name }, name, namespace)?
    } else {
        let name = manifest::name(name);
        let namespace =
            namespace.map(|it| format!("  namespace: {}\n", manifest::name(it))).unwrap_or_default();
        format!(
            "apiVersion: example.blazehu.com/v1\nkind: Tcaplus\nmetadata:\n  name: {name}\n{namespace}\
             spec:\n  configMapRef:\n    name: {name}\n"
        )
    };
    let [region, cluster, group] =
        [&args.region, &args.cluster_id, &args.table_group_id].map(|id| manifest::quoted(id));
    Ok(format!(
        "{head}  # Unset this once `kubectl tcaplus status` shows nothing pending but marks.
  suspend: true
  removalPolicy: Keep
  target:
    region: {region}
    clusterId: {cluster}
    tableGroupId: {group}
    credentialsSecretRef:
      name: {SECRET}
    adopt: true
    deletionPolicy: Retain
"
    ))
}
