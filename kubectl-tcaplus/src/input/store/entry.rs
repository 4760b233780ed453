//! A file, folder or link in any store.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    rc::Rc,
};

use anyhow::{Context, Result, ensure};
use kubectl_tcaplus::manifest;
use tcaplus_schema::Files;

use crate::finding::shown;

pub const KUSTOMIZATIONS: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";

pub trait Store {
    /// What a path leads to, through any links; `None` if there is nothing.
    fn entry(&self, path: &Path) -> Result<Option<Rc<dyn Entry>>>;

    /// Where another program finds a folder, amid the rest of its tree.
    fn on_disk(&self, path: &Path) -> Result<PathBuf>;

    /// The top of the repository that holds a folder, or else that folder.
    fn top(&self, path: &Path) -> PathBuf;

    fn open(&self, path: &Path) -> Result<Option<File>> {
        let entry = self.entry(path).with_context(|| format!("cannot read {}", shown(path)))?;
        Ok(entry.map(|entry| File { path: path.into(), entry }))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    Link,
    /// Standard input, a pipe or a device.
    Stream,
}

pub trait Entry {
    fn kind(&self) -> Kind;

    /// What a folder holds.
    fn children(&self) -> Result<Vec<(OsString, Rc<dyn Entry>)>>;

    /// What a link leads to; `None` if there is nothing.
    fn follow(&self) -> Result<Option<Rc<dyn Entry>>>;

    /// A file's content, which may be cut off one byte past the limit.
    fn bytes(&self) -> Result<Vec<u8>>;

    /// The same for every path that leads here.
    fn real_path(&self) -> Result<PathBuf>;
}

/// An entry, and the path by which the user knows it.
#[derive(Clone)]
pub struct File {
    pub path: Rc<Path>,
    pub entry: Rc<dyn Entry>,
}

impl File {
    pub fn read(&self) -> Result<Vec<u8>> {
        let checked = self.entry.bytes().and_then(|bytes| {
            ensure!(bytes.len() <= manifest::MAX_BYTES, manifest::Error::TooLarge);
            // A pointer declares no table and is valid YAML, so it would pass for a file with nothing in it.
            ensure!(
                !bytes.starts_with(LFS_POINTER),
                "it is a Git LFS pointer; install git-lfs, and run git lfs install and git lfs pull"
            );
            Ok(bytes)
        });
        checked.with_context(|| format!("cannot read {}", shown(&self.path)))
    }
}

pub fn is_proto(path: &Path) -> bool {
    Files::is_proto(&path.file_name().unwrap_or_default().to_string_lossy())
}

pub fn is_manifest(path: &Path) -> bool {
    path.ends_with("Kustomization")
        || path.extension().is_some_and(|found| {
            ["yaml", "yml", "json"].iter().any(|known| found.eq_ignore_ascii_case(known))
        })
}
