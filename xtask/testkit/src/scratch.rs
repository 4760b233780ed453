use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result};

use crate::{Finally, os};

/// A private temporary folder that is removed on drop, or else when this process ends.
#[derive(Debug)]
pub struct ScratchDir {
    path: PathBuf,
    removal: Finally,
}

impl ScratchDir {
    /// Makes one in the system's temporary folder.
    pub fn new() -> Result<Self> {
        Self::new_in(&std::env::temp_dir())
    }

    /// Makes one in memory, where the system offers that.
    pub(crate) fn in_memory() -> Result<Self> {
        // Containers often have only 64 MiB there, which etcd's first log file fills.
        const ROOM: u64 = 2 << 30;
        let shared_memory = Path::new("/dev/shm");
        if os::free_bytes(shared_memory).is_ok_and(|free| free >= ROOM) {
            return Self::new_in(shared_memory).or_else(|_| Self::new());
        }
        Self::new()
    }

    fn new_in(parent: &Path) -> Result<Self> {
        let dir = (tempfile::Builder::new().prefix("tcaplus-").tempdir_in(parent))
            .with_context(|| format!("cannot make a folder in {}", parent.display()))?;
        os::make_owner_only(dir.path())?;
        let removal = Finally::run(r#"rm -rf -- "$1""#, &[dir.path().as_os_str()])?;
        Ok(Self { path: dir.keep(), removal })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Standard input for a child that writes here, so that the removal does not race with it.
    pub(crate) fn hold(&self) -> Result<Stdio> {
        self.removal.hold()
    }
}
