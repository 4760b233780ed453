//! `pack --out-dir`: the files under their keys.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
use tcaplus_schema::Files;

use crate::{
    args::Pack,
    console::{self, list},
    finding::shown,
    input::Sources,
};

/// Deletes nothing, and writes nothing unless the folder will then hold exactly these `.proto` files.
pub fn write(sources: &Sources, folder: &Path, args: &Pack) -> Result<()> {
    let name = shown(folder);
    ensure!(
        !overlaps(folder, sources, args),
        "{name} is among the files that are read; give --out-dir a folder outside"
    );
    fs::create_dir_all(folder).with_context(|| format!("cannot create {name}"))?;

    let mut strangers = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| format!("cannot list {name}"))? {
        let entry = entry?;
        let key = entry.file_name().to_string_lossy().into_owned();
        if Files::is_proto(&key) && !(entry.file_type()?.is_file() && sources.files.text(&key).is_some()) {
            strangers.push(key);
        }
    }
    strangers.sort();
    ensure!(
        strangers.is_empty(),
        "{name} also holds {}, which would join the schema; delete that first",
        list(strangers)
    );

    let mut written = String::new();
    for (key, bytes) in sources.files.iter() {
        let path = folder.join(key);
        fs::write(&path, bytes).with_context(|| format!("cannot write {}", shown(&path)))?;
        written += &format!("{}\n", shown(&path));
    }
    console::print(written)
}

/// Writing there would overwrite a source, or give the next run each table twice.
fn overlaps(folder: &Path, sources: &Sources, args: &Pack) -> bool {
    let real = |path: &Path| path.canonicalize().ok();
    let nearest = std::path::absolute(folder).ok().and_then(|folder| folder.ancestors().find_map(real));
    let is_in_tree =
        |tree: &Path| nearest.as_ref().zip(real(tree)).is_some_and(|(out, tree)| out.starts_with(tree));
    let holds = |file: &Path| {
        real(folder).is_some_and(|out| real(file).is_some_and(|file| file.parent() == Some(&out)))
    };
    args.tree.recursive && args.paths.iter().any(|path| is_in_tree(path))
        || sources.paths().into_iter().any(|path| holds(path))
}
