//! Writes the exported files.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::Write,
    path::Path,
};

use anyhow::{Context, Result, ensure};
use tcaplus_schema::Files;

use crate::{console::list, finding::shown};

/// Overwrites nothing and follows no link. It writes nothing unless the folder will then hold exactly this schema.
pub fn write<'a>(folder: &Path, files: impl Iterator<Item = (&'a str, &'a [u8])>) -> Result<()> {
    let (name, mut missing) = (shown(folder), BTreeMap::from_iter(files));
    fs::create_dir_all(folder).with_context(|| format!("cannot create {name}"))?;
    let mut in_the_way = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| format!("cannot list {name}"))? {
        let entry = entry?;
        let key = entry.file_name().to_string_lossy().into_owned();
        let fits = match missing.remove(key.as_str()) {
            Some(bytes) => {
                entry.file_type()?.is_file() && fs::read(entry.path()).is_ok_and(|found| found == bytes)
            }
            None => !Files::is_proto(&key),
        };
        in_the_way.extend((!fits).then_some(key));
    }
    in_the_way.sort();
    ensure!(
        in_the_way.is_empty(),
        "{name} holds other files than the live ones: {}; export to a new folder",
        list(in_the_way)
    );

    for (key, bytes) in missing {
        let path = folder.join(key);
        File::create_new(&path)
            .and_then(|mut file| file.write_all(bytes))
            .with_context(|| format!("cannot write {}", shown(&path)))?;
    }
    Ok(())
}
