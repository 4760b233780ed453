//! Paths as a code review knows them: from the top of the repository, wherever the job runs.

use std::path::{Component, Path, PathBuf};

use crate::finding::{Line, STDIN};

pub struct Paths {
    here: PathBuf,
    top: PathBuf,
}

impl Paths {
    pub fn new() -> Self {
        let here = Path::new(".").canonicalize().unwrap_or_default();
        let top = here.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&here).to_owned();
        Self { here, top }
    }

    /// `None` for standard input.
    pub fn of(&self, Line { path, .. }: &Line) -> Option<String> {
        if **path == *STDIN {
            return None;
        }
        // A review shows the file that a link leads to.
        let whole = path.canonicalize().unwrap_or_else(|_| without_parents(&self.here.join(path)));
        Some(
            whole
                .strip_prefix(&self.top)
                .unwrap_or(path)
                .to_string_lossy()
                .replace(std::path::MAIN_SEPARATOR, "/"),
        )
    }
}

fn without_parents(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        if component != Component::ParentDir || !plain.pop() {
            plain.push(component);
        }
    }
    plain
}
