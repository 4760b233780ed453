//! `plan` renders nothing, so it cannot judge an edit by which kustomize renames, patches or drops something.

use std::{collections::BTreeSet, path::Path};

use anyhow::{Result, bail};
use kubectl_tcaplus::manifest::{self, Node};

use super::store::File;
use crate::finding::shown;

pub fn is_kustomization(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name == "kustomization.yaml" || name == "kustomization.yml")
}

pub fn ensure_renders_alike(old: &File, new: &File) -> Result<()> {
    let (was, is) = (Effects::of(old)?, Effects::of(new)?);
    // If the file went too, that is judged as a deletion.
    let is_still_there = |entry: &&String| new.path.with_file_name(entry).exists();
    let edit = match was.listed.difference(&is.listed).find(is_still_there) {
        Some(entry) => format!("no longer lists {}", shown(Path::new(entry))),
        None if was.rewrites != is.rewrites => "changes a namespace, a name or a patch of a Tcaplus".into(),
        None => return Ok(()),
    };
    bail!(
        "{} {edit}, and plan renders nothing; compare what kubectl kustomize prints for each version",
        shown(&new.path)
    )
}

#[derive(Default)]
struct Effects {
    /// The files and folders that it takes in.
    listed: BTreeSet<String>,
    rewrites: Vec<(&'static str, Vec<String>)>,
}

impl Effects {
    fn of(file: &File) -> Result<Self> {
        let mut effects = Self::default();
        // One that does not parse lists nothing.
        _ = manifest::visit_documents(&file.read()?, |document| effects.add(document));
        Ok(effects)
    }

    fn add(&mut self, document: Node<'_>) {
        let items = |key| document.get(key).and_then(Node::items).into_iter().flatten();
        let files = items("configMapGenerator").filter_map(|generator| generator.get("files"));
        let listed = ["resources", "bases", "components"].into_iter().flat_map(items).chain(files);
        // A generator's entry may be KEY=PATH.
        let path = |entry: String| entry.rsplit('=').next().map(|path| path.trim_start_matches("./").into());
        self.listed.extend(listed.flat_map(scalars).filter_map(path));

        for key in ["namespace", "namePrefix", "nameSuffix"] {
            self.rewrites.extend(document.get(key).map(|value| (key, scalars(value))));
        }
        for key in ["patches", "patchesJson6902", "patchesStrategicMerge", "replacements"] {
            let is_ours = |patch: &Vec<String>| patch.iter().any(|text| text.contains("Tcaplus"));
            self.rewrites.extend(items(key).map(scalars).filter(is_ours).map(|patch| (key, patch)));
        }
    }
}

fn scalars(node: Node<'_>) -> Vec<String> {
    let values = node.members().into_iter().flatten().map(|(_, (_, value))| value);
    let inner = values.chain(node.items().into_iter().flatten()).flat_map(scalars);
    node.text().map(str::to_owned).into_iter().chain(inner).collect()
}
