//! A revision as a store: its links lead where they led then, and its submodules are at their commits.

use std::{
    cell::{OnceCell, RefCell},
    collections::{BTreeMap, HashMap},
    ffi::OsString,
    path::{Path, PathBuf},
    rc::Rc,
};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::{
    commit::{Commit, Mode, Object},
    repository::{Repository, path_of, stdout},
};
use crate::{
    finding::shown,
    input::store::entry::{Entry, Kind, Store},
};

/// As in Linux.
const MAX_LINKS: usize = 40;

#[derive(Clone)]
pub struct Revision {
    root: Rc<Commit>,
    tree: Rc<str>,
    moves: Rc<[Move]>,
    /// For renderers. The revisions of one history take turns in it, so only what differs is written.
    checkout: Rc<OnceCell<TempDir>>,
    /// By their real places.
    folders: Rc<RefCell<HashMap<PathBuf, Rc<Folder>>>>,
}

/// A file or folder that a revision has in another place. It is read by the name that it has now.
#[derive(Clone)]
pub struct Move {
    pub now: PathBuf,
    pub then: PathBuf,
}

struct Folder {
    commit: Rc<Commit>,
    entries: Rc<BTreeMap<OsString, Object>>,
}

impl Revision {
    pub fn open(repository: Repository, tree: String) -> Result<Self> {
        let (moves, checkout, folders) = Default::default();
        Ok(Self {
            tree: tree.as_str().into(),
            root: Rc::new(Commit::open(repository, tree)?),
            moves,
            checkout,
            folders,
        })
    }

    /// Another tree of the same repository, which is read with the same processes and attributes.
    pub fn with(&self, tree: String, moves: &[Move]) -> Self {
        Self { tree: tree.into(), moves: moves.into(), folders: Rc::default(), ..self.clone() }
    }

    pub fn moves(&self) -> &[Move] {
        &self.moves
    }

    /// Where it has what is now in that place.
    pub fn then(&self, place: &Path) -> PathBuf {
        let moved = |it: &Move| Some(it.then.iter().chain(place.strip_prefix(&it.now).ok()?).collect());
        self.moves.iter().find_map(moved).unwrap_or_else(|| place.into())
    }

    pub fn has(&self, place: &Path) -> bool {
        !matches!(self.entry(&self.repository().path(place)), Ok(None))
    }

    pub fn repository(&self) -> &Repository {
        &self.root.repository
    }

    /// Writes a tree into a folder, and each submodule that can be read into its own.
    fn write(&self, place: &Path, scratch: &Path) -> Result<()> {
        let Some(folder) = self.folder(place)? else { return Ok(()) };
        let (commit, top) = (&folder.commit, scratch.join("tree").join(place));
        let tree = if place == "" { &*self.tree } else { &commit.tree };
        std::fs::create_dir_all(&top)?;
        let index =
            scratch.join(format!("index-{}", tcaplus_planner::hex_digest(&place.to_string_lossy(), 16)));
        let git = |line: &str| {
            let settings = "-c core.sparseCheckout=false -c core.splitIndex=false -c core.fsmonitor=false -c core.autocrlf=false";
            let mut git = commit.repository.git(settings.split(' ').chain(line.split(' ')));
            stdout(git.env("GIT_INDEX_FILE", &index).env("GIT_WORK_TREE", &top).current_dir(&top))
        };
        git(&format!("read-tree --reset -u --no-recurse-submodules {tree}"))?;
        if folder.entries.contains_key(std::ffi::OsStr::new(".gitmodules")) {
            for entry in
                git("ls-files -z --stage")?.split(|&byte| byte == 0).filter(|it| it.starts_with(b"160000"))
            {
                // If the renderer needs one that is not checked out, it says so.
                _ = self.write(
                    &place.join(path_of(entry.splitn(2, |&byte| byte == b'\t').last().unwrap_or_default())),
                    scratch,
                );
            }
        }
        Ok(())
    }

    fn resolve(&self, place: &Path) -> Result<Option<Rc<dyn Entry>>> {
        let outside = "in git it is a link that leaves the repository; name what it leads to instead";
        let parts =
            |path: &Path| Vec::from_iter(path.iter().rev().filter(|part| *part != ".").map(OsString::from));
        let (mut pending, mut real, mut links) = (parts(place), PathBuf::new(), 0);
        while let Some(part) = pending.pop() {
            if part == ".." {
                ensure!(real.pop(), outside);
                continue;
            }
            let Some(entry) = self.at(&real.join(&part))? else { return Ok(None) };
            if entry.object.mode != Mode::Link {
                real.push(part);
                continue;
            }
            links += 1;
            ensure!(links <= MAX_LINKS, "in git its links form a loop; give --from a revision without it");
            let mut target = path_of(&entry.commit.object(&entry.object.id)?);
            if target.is_absolute() {
                (target, real) = (self.repository().place(&target).context(outside)?, PathBuf::new());
            }
            pending.extend(parts(&target));
        }
        Ok(self.at(&real)?.map(|entry| Rc::new(entry) as _))
    }

    /// `place` leads through no link.
    fn at(&self, place: &Path) -> Result<Option<GitEntry>> {
        let (commit, object) = match place.parent().zip(place.file_name()) {
            None => (Rc::clone(&self.root), Object { mode: Mode::Folder, id: self.tree.to_string() }),
            Some((parent, name)) => {
                let Some(folder) = self.folder(parent)? else { return Ok(None) };
                let Some(object) = folder.entries.get(name) else { return Ok(None) };
                (Rc::clone(&folder.commit), object.clone())
            }
        };
        Ok(Some(GitEntry { revision: self.clone(), commit, place: place.to_owned(), object }))
    }

    fn folder(&self, place: &Path) -> Result<Option<Rc<Folder>>> {
        if let Some(folder) = self.folders.borrow().get(place) {
            return Ok(Some(Rc::clone(folder)));
        }
        let folder = match self.at(place)? {
            Some(GitEntry { commit, object: Object { mode: Mode::Folder, id }, .. }) => {
                Folder { entries: commit.list(&id)?, commit }
            }
            Some(GitEntry { object: Object { mode: Mode::Submodule, id }, .. }) => {
                let commit = self.submodule(place, &id)?;
                Folder { entries: commit.list(&commit.tree)?, commit: Rc::new(commit) }
            }
            _ => return Ok(None),
        };
        let folder = Rc::new(folder);
        self.folders.borrow_mut().insert(place.to_owned(), Rc::clone(&folder));
        Ok(Some(folder))
    }

    fn submodule(&self, place: &Path, id: &str) -> Result<Commit> {
        let (top, path) = (self.repository().top.join(place), shown(&self.repository().path(place)));
        let repository = Repository::around(&top).ok().filter(|repository| repository.top == top);
        let repository = repository.with_context(|| {
            format!(
                "the submodule {path} is not checked out; run git submodule update --init, or give --from a \
                 checkout of the old version"
            )
        })?;
        let tree = repository.tree_of(id).ok().with_context(|| {
            format!(
                "the submodule {path} lacks its old commit; run git -C {path} fetch --depth=1 origin {id}"
            )
        })?;
        Commit::open(repository, tree)
    }
}

impl Store for Revision {
    fn entry(&self, path: &Path) -> Result<Option<Rc<dyn Entry>>> {
        let Some(place) = self.repository().place(path) else { return Ok(None) };
        if let Some(entry) = self.resolve(&self.then(&place))? {
            return Ok(Some(entry));
        }
        // A new link to an old folder, or a name typed in another letter case.
        let real = path.canonicalize().ok().and_then(|real| self.repository().place(&real));
        real.filter(|real| *real != place).map_or(Ok(None), |real| self.resolve(&real))
    }

    fn on_disk(&self, path: &Path) -> Result<PathBuf> {
        if self.checkout.get().is_none() {
            _ = self.checkout.set(TempDir::new().context("cannot make a temporary folder")?);
        }
        let scratch = self.checkout.get().expect("it was just set").path();
        self.write(Path::new(""), scratch).context("cannot check the revision out")?;
        Ok(scratch.join("tree").join(self.then(&self.repository().place(path).unwrap_or_default())))
    }

    fn top(&self, _: &Path) -> PathBuf {
        self.repository().path(Path::new(""))
    }
}

struct GitEntry {
    revision: Revision,
    commit: Rc<Commit>,
    place: PathBuf,
    object: Object,
}

impl Entry for GitEntry {
    fn kind(&self) -> Kind {
        match self.object.mode {
            Mode::File => Kind::File,
            Mode::Folder | Mode::Submodule => Kind::Folder,
            Mode::Link => Kind::Link,
        }
    }

    fn children(&self) -> Result<Vec<(OsString, Rc<dyn Entry>)>> {
        let folder = self.revision.folder(&self.place)?.context("it is not a folder")?;
        let child = |(name, object): (&OsString, &Object)| {
            let (revision, commit) = (self.revision.clone(), Rc::clone(&folder.commit));
            let entry = Self { revision, commit, place: self.place.join(name), object: object.clone() };
            (name.clone(), Rc::new(entry) as _)
        };
        Ok(folder.entries.iter().map(child).collect())
    }

    fn follow(&self) -> Result<Option<Rc<dyn Entry>>> {
        self.revision.resolve(&self.place)
    }

    fn bytes(&self) -> Result<Vec<u8>> {
        self.commit.file(&self.object.id, self.real_path()?.strip_prefix(&self.commit.repository.top)?)
    }

    fn real_path(&self) -> Result<PathBuf> {
        Ok(self.revision.repository().top.join(&self.place))
    }
}
