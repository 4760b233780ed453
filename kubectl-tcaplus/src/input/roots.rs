//! The folders of `-I`, as one version has them.

use std::{
    cell::RefCell,
    collections::HashSet,
    path::{Path, PathBuf},
    rc::Rc,
};

use anyhow::Result;

use super::{
    store::{Disk, File, Kind, Store},
    words::{type_names, words},
};

pub struct Root<'s> {
    pub store: &'s dyn Store,
    pub path: PathBuf,
    /// The old version has none of its own, and borrows the new one's.
    pub is_shared: bool,
}

#[derive(Default)]
pub struct Roots<'s> {
    list: Vec<Root<'s>>,
    borrowed: RefCell<HashSet<Rc<Path>>>,
    blind_spot: RefCell<Option<Rc<Path>>>,
}

impl<'s> FromIterator<Root<'s>> for Roots<'s> {
    fn from_iter<I: IntoIterator<Item = Root<'s>>>(roots: I) -> Self {
        Self { list: roots.into_iter().collect(), ..Self::default() }
    }
}

impl<'s> Roots<'s> {
    /// Each as the revision has it, or else as it is on disk.
    pub fn in_revision(revision: &'s dyn Store, paths: &[PathBuf]) -> Result<Self> {
        let root = |path: &PathBuf| {
            let is_shared = revision.open(path)?.is_none();
            Ok(Root { store: if is_shared { &Disk } else { revision }, path: path.clone(), is_shared })
        };
        paths.iter().map(root).collect()
    }

    /// The file in the first root that has it, as in `protoc`, and its path below that root.
    pub fn find(&self, import: &str) -> Result<Option<(File, PathBuf)>> {
        if self.list.is_empty() {
            return Ok(None);
        }
        let parts = Vec::from_iter(import.split(['/', '\\']).filter(|part| *part != "."));
        if parts.iter().any(|part| matches!(*part, "" | "..") || part.contains(['\0', ':'])) {
            return Ok(None);
        }
        let relative = PathBuf::from_iter(parts);
        for root in &self.list {
            let file = root.store.open(&root.path.join(&relative))?;
            if let Some(file) = file.filter(|file| file.entry.kind() == Kind::File) {
                self.borrowed.borrow_mut().extend(root.is_shared.then(|| Rc::clone(&file.path)));
                return Ok(Some((file, relative)));
            }
        }
        Ok(None)
    }

    /// Notes a borrowed file whose types the others may use. One that only declares options does no harm.
    pub fn check_shared<'m>(&self, members: impl Iterator<Item = (&'m File, &'m [u8])>) {
        let borrowed = self.borrowed.borrow();
        let (shared, own): (Vec<_>, Vec<_>) = members.partition(|(file, _)| borrowed.contains(&file.path));
        if shared.is_empty() {
            return;
        }
        let used: HashSet<String> = own.iter().flat_map(|(_, bytes)| words(bytes)).collect();
        if let Some((file, _)) = shared.iter().find(|(_, bytes)| !type_names(bytes).is_disjoint(&used)) {
            self.blind_spot.replace(Some(Rc::clone(&file.path)));
        }
    }

    /// A file in which a change would reach a table unseen, since both versions read the same copy.
    pub fn blind_spot(&self) -> Option<Rc<Path>> {
        self.blind_spot.borrow().clone()
    }
}
