//! What Git ignores on disk.
//!
//! Git is asked, and not the `ignore` crate. That goes by the patterns alone, so it would hide a table file that was
//! added with `--force`; and its walk cannot enter a revision, which must be read exactly as the disk is.

use std::{
    cell::RefCell,
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    rc::Rc,
};

use anyhow::Result;

use super::repository::{Repository, path_of, stdout};

type RealPaths = Rc<HashSet<PathBuf>>;

thread_local! {
    /// By the top of each working tree.
    static IGNORED: RefCell<HashMap<PathBuf, RealPaths>> = RefCell::default();
}

/// The real paths to pass over in a folder, which is given by its own. In a folder that is itself ignored there are
/// none, since only someone who names it gets there.
pub fn ignored_in(folder: &Path) -> RealPaths {
    let Some(top) = folder.ancestors().find(|top| top.join(".git").exists()) else { return Rc::default() };
    // Only `plan --from REVISION` needs a git that works, and it says so.
    let list = || {
        let places = Repository::around(top).and_then(|repository| repository.ignored());
        Rc::new(places.into_iter().flatten().map(|place| top.join(place)).collect())
    };
    let ignored = IGNORED.with_borrow_mut(|known| Rc::clone(known.entry(top.into()).or_insert_with(list)));
    if folder.ancestors().any(|folder| ignored.contains(folder)) { Rc::default() } else { ignored }
}

impl Repository {
    /// The places that no revision will ever hold: what is ignored, and repositories that are no submodules.
    pub fn never_committed(&self) -> Result<HashSet<PathBuf>> {
        // Git lists what is in an untracked folder, unless that is a repository.
        let is_repository = |place: &PathBuf| place.as_os_str().as_encoded_bytes().ends_with(b"/");
        Ok(self.untracked(&[])?.into_iter().filter(is_repository).chain(self.ignored()?).collect())
    }

    fn ignored(&self) -> Result<Vec<PathBuf>> {
        self.untracked(&["--ignored", "--directory"])
    }

    fn untracked(&self, flags: &[&str]) -> Result<Vec<PathBuf>> {
        let listing = stdout(self.git(["ls-files", "-z", "--others", "--exclude-standard"]).args(flags))?;
        Ok(listing.split(|&byte| byte == 0).filter(|path| !path.is_empty()).map(path_of).collect())
    }
}
