//! Finds a repository, whatever a hook has put into the environment, and runs `git` in it.

use std::{
    env,
    ffi::OsStr,
    path::{Component, Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, bail};

/// Git sets these for hooks, and they hold only in the folder in which the hook starts.
const OF_A_HOOK: [&str; 5] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Repository {
    /// The top of the working tree, with no links in it. In a bare repository, `git_dir`.
    pub top: PathBuf,
    pub(super) git_dir: PathBuf,
    /// Both as git spells them. On Windows a canonical path starts with `\\?\`, which git does not take.
    top_for_git: PathBuf,
    git_dir_for_git: PathBuf,
}

impl Repository {
    /// The one that `git` would use here. With only `GIT_DIR` set, git takes any folder for the top, so
    /// that variable counts only where it names another repository than the one around.
    pub fn current() -> Result<Self> {
        let around = Self::around(Path::new("."));
        if env::var_os("GIT_DIR").is_none() {
            return around;
        }
        let has_work_tree = env::var_os("GIT_WORK_TREE").is_some_and(|path| Path::new(&path).is_absolute());
        match (Self::discover(git), around) {
            (Ok(named), Ok(around)) if named.git_dir == around.git_dir && !has_work_tree => Ok(around),
            (named, around) => named.or(around),
        }
    }

    /// The innermost one that holds a path, which need not exist.
    pub fn around(path: &Path) -> Result<Self> {
        let folder = path.ancestors().find(|folder| folder.is_dir()).unwrap_or(Path::new("."));
        Self::discover(|| git_in(folder))
    }

    fn discover(git: impl Fn() -> Command) -> Result<Self> {
        let ask = |flag| -> Result<PathBuf> {
            let line = stdout(git().args(["rev-parse", flag]))?;
            Ok(path_of(line.strip_suffix(b"\n").unwrap_or(&line)))
        };
        let git_dir_for_git = ask("--absolute-git-dir")?;
        let top_for_git = ask("--show-toplevel").unwrap_or_else(|_| git_dir_for_git.clone());
        let (top, git_dir) = (top_for_git.canonicalize()?, git_dir_for_git.canonicalize()?);
        Ok(Self { top, git_dir, top_for_git, git_dir_for_git })
    }

    pub fn is_bare(&self) -> bool {
        self.top == self.git_dir
    }

    pub fn is_submodule(&self) -> bool {
        let superproject =
            stdout(git_in(&self.top_for_git).args(["rev-parse", "--show-superproject-working-tree"]));
        superproject.is_ok_and(|path| !path.is_empty())
    }

    /// A path from the top, or `None` for one outside. Links inside the repository are not followed,
    /// since a revision may have had other ones.
    pub fn place(&self, path: &Path) -> Option<PathBuf> {
        let mut place =
            if path.is_absolute() { PathBuf::new() } else { Path::new(".").canonicalize().ok()? };
        for component in path.components().filter(|component| *component != Component::CurDir) {
            place.push(component);
            if component == Component::ParentDir || !place.starts_with(&self.top) {
                place = place.canonicalize().ok()?;
            }
        }
        place.strip_prefix(&self.top).ok().map(Path::to_owned)
    }

    /// The way from the current folder to a place.
    pub fn path(&self, place: &Path) -> PathBuf {
        let path = self.top.join(place);
        let relative = Path::new(".").canonicalize().ok().and_then(|here| pathdiff::diff_paths(&path, here));
        relative.map_or(path, |relative| if relative == Path::new("") { ".".into() } else { relative })
    }

    /// The one line that a command prints.
    pub(super) fn ask(&self, args: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&stdout(&mut self.git(args))?).trim().to_owned())
    }

    pub(super) fn git(&self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
        let mut git = git_in(&self.top_for_git);
        git.env("GIT_DIR", &self.git_dir_for_git).args(args);
        if self.top != self.git_dir {
            git.env("GIT_WORK_TREE", &self.top_for_git);
        }
        git
    }
}

fn git() -> Command {
    let mut git = Command::new("git");
    git.stdin(Stdio::null()).env("LC_ALL", "C").env("GIT_NO_REPLACE_OBJECTS", "1");
    git
}

fn git_in(folder: &Path) -> Command {
    let mut git = git();
    for name in OF_A_HOOK {
        git.env_remove(name);
    }
    git.current_dir(folder);
    git
}

/// On failure, git's own words in one line.
pub fn stdout(git: &mut Command) -> Result<Vec<u8>> {
    let output = git.output().context("cannot run git; install it, or give --from a path")?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    bail!("git: {}", Vec::from_iter(String::from_utf8_lossy(&output.stderr).split_whitespace()).join(" "))
}

/// Git's names are bytes, and need not be UTF-8.
pub fn path_of(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(not(unix))]
    return String::from_utf8_lossy(bytes).into_owned().into();
}
