//! How the files on disk stand to Git: what is not there to be read, or not staged.

use std::{
    collections::BTreeSet,
    env,
    path::{Path, PathBuf},
};

use anyhow::{Result, bail};

use super::{
    commit::Mode,
    repository::{path_of, stdout},
    revision::Revision,
};
use crate::{finding::shown, input::store::litter::is_litter};

/// The working tree, beside one of its repository's revisions.
pub struct Checkout<'r>(pub &'r Revision);

impl Checkout<'_> {
    /// Fails if the disk lacks a place that matters, though nobody has deleted it.
    pub fn ensure_complete(&self, matters: impl Fn(&Path, bool) -> bool) -> Result<()> {
        let repository = self.0.repository();
        let listing = stdout(&mut repository.git(["ls-files", "-z", "-t", "--stage"]))?;
        // Each is "TAG MODE ID STAGE", a tab and its path.
        for entry in listing.split(|&byte| byte == 0) {
            let Some(tab) = entry.iter().position(|&byte| byte == b'\t') else { continue };
            let (is_sparse, is_submodule) = (entry[0] == b'S', Mode::of(&entry[2..8]) == Mode::Submodule);
            if !is_sparse && !is_submodule {
                continue;
            }
            let place = path_of(&entry[tab + 1..]);
            let on_disk = repository.top.join(&place);
            if !matters(&place, is_submodule) || on_disk.is_file() || on_disk.join(".git").exists() {
                continue;
            }
            let path = shown(&repository.path(&place));
            if is_sparse {
                bail!("{path} is outside the sparse checkout; add it with git sparse-checkout add");
            }
            bail!("the submodule {path} is not checked out; run git submodule update --init");
        }
        Ok(())
    }

    /// A commit hook reads the disk, but the commit takes what is staged. `matters` says which places could
    /// be in a schema, and `is_used` which of them are.
    pub fn ensure_staged_is_on_disk(
        &self,
        matters: impl Fn(&Path) -> bool,
        is_used: impl Fn(&Path) -> bool,
    ) -> Result<()> {
        let repository = self.0.repository();
        let is_ours = |index: &Path| {
            repository
                .top
                .join(index)
                .canonicalize()
                .is_ok_and(|real| real.parent() == Some(&repository.git_dir))
        };
        let Some(index) = env::var_os("GIT_INDEX_FILE").filter(|index| is_ours(index.as_ref())) else {
            return Ok(());
        };
        let places = |args: &str| -> Result<BTreeSet<PathBuf>> {
            let listing = stdout(repository.git(args.split(' ')).env("GIT_INDEX_FILE", &index))?;
            Ok(listing
                .split(|&byte| byte == 0)
                .map(path_of)
                .filter(|place| matters(place) && !is_litter(place))
                .collect())
        };
        let staged = places("diff --cached --name-only -z --no-renames")?;
        if staged.is_empty() {
            return Ok(());
        }
        let edited = places("diff --name-only -z --no-renames")?;
        let untracked = places("ls-files --others --exclude-standard -z")?;
        let misleads = |place: &&PathBuf| {
            staged.contains(*place) || is_used(place) || !repository.top.join(place).exists()
        };
        match edited.union(&untracked).find(misleads) {
            Some(place) => bail!(
                "{} is not staged as it is on disk, so the commit is not what was read; stage or stash it",
                shown(&repository.path(place))
            ),
            None => Ok(()),
        }
    }
}
