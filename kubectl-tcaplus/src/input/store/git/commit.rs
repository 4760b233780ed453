//! The objects of one commit in one repository, through two `git` processes that stay open.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, HashMap},
    ffi::{OsStr, OsString},
    io::{BufRead, BufReader, Read, Write},
    path::Path,
    process::{Child, ChildStdin, ChildStdout, Command, Stdio},
    rc::Rc,
};

use anyhow::{Context, Result, ensure};
use kubectl_tcaplus::manifest::{self, MAX_BYTES};

use super::repository::{Repository, path_of, stdout};

/// Most of one commit is also in the next. What was read is kept until it comes to this much.
const MOST_KEPT_BYTES: usize = 32 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    File,
    Folder,
    Link,
    Submodule,
}

impl Mode {
    pub fn of(octal: &[u8]) -> Self {
        match octal {
            b"40000" | b"040000" => Self::Folder,
            b"120000" => Self::Link,
            b"160000" => Self::Submodule,
            _ => Self::File,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Object {
    pub mode: Mode,
    pub id: String,
}

pub struct Commit {
    pub repository: Repository,
    pub tree: String,
    objects: RefCell<Conversation>,
    filters: RefCell<Conversation>,
    lists: RefCell<HashMap<String, Rc<BTreeMap<OsString, Object>>>>,
    files: RefCell<HashMap<String, Vec<u8>>>,
    kept_bytes: Cell<usize>,
}

impl Commit {
    pub fn open(repository: Repository, tree: String) -> Result<Self> {
        let objects = Conversation::start(&mut repository.git(["cat-file", "--batch"]))?;
        let mut check_attr = repository.git(["check-attr", "--stdin", "-z", "filter"]);
        let filters = Conversation::start(check_attr.env("GIT_ATTR_SOURCE", &tree))?;
        let (lists, files, kept_bytes) = Default::default();
        Ok(Self {
            repository,
            tree,
            objects: objects.into(),
            filters: filters.into(),
            lists,
            files,
            kept_bytes,
        })
    }

    /// Each entry is `MODE NAME`, a NUL, and the id in binary.
    pub fn list(&self, tree: &str) -> Result<Rc<BTreeMap<OsString, Object>>> {
        if let Some(entries) = self.lists.borrow().get(tree) {
            return Ok(Rc::clone(entries));
        }
        let (mut entries, bytes) = (BTreeMap::new(), self.object(tree)?);
        let mut rest = &bytes[..];
        while !rest.is_empty() {
            let (mode, name, id);
            (mode, name, id, rest) =
                tree_entry(rest, self.tree.len() / 2).context("git gave a malformed tree")?;
            entries.insert(path_of(name).into(), Object { mode: Mode::of(mode), id: hex::encode(id) });
        }
        self.keep(bytes.len() * 4);
        Ok(Rc::clone(self.lists.borrow_mut().entry(tree.into()).or_insert(entries.into())))
    }

    pub fn file(&self, id: &str, place: &Path) -> Result<Vec<u8>> {
        if let Some(bytes) = self.files.borrow().get(id) {
            return Ok(bytes.clone());
        }
        let bytes = self.filtered(id, place)?;
        self.keep(bytes.len());
        Ok(self.files.borrow_mut().entry(id.into()).or_insert(bytes).clone())
    }

    fn keep(&self, bytes: usize) {
        if self.kept_bytes.replace(self.kept_bytes.get() + bytes) > MOST_KEPT_BYTES {
            _ = (self.lists.take(), self.files.take(), self.kept_bytes.take());
        }
    }

    /// What Git LFS or another filter makes of it. Line ends and encodings are left as git keeps them,
    /// since they do not change a schema.
    fn filtered(&self, id: &str, place: &Path) -> Result<Vec<u8>> {
        // Git's paths have `/` on Windows too.
        let place = &Vec::from_iter(place).join(OsStr::new("/"));
        if !self.has_filter(place).context("git cannot read the attributes")? {
            return self.object(id);
        }
        let mut git = self.repository.git(["cat-file", "--filters", "--path"]);
        git.arg(place).arg(id).env("GIT_ATTR_SOURCE", &self.tree).env_remove("GIT_LFS_SKIP_SMUDGE");
        stdout(&mut git).context("its git filter failed; install the filter, and fetch what it needs")
    }

    pub fn object(&self, id: &str) -> Result<Vec<u8>> {
        let missing =
            "git lacks its content, as a partial clone may; run git fetch --refetch, or clone in full";
        let mut objects = self.objects.borrow_mut();
        let header = objects.ask(id.as_bytes(), b'\n').context(missing)?;
        let size: usize = header.rsplit(' ').next().and_then(|size| size.parse().ok()).context(missing)?;
        let mut bytes = Vec::new();
        let mut content = objects.answers.by_ref().take(size as u64 + 1);
        if size > MAX_BYTES {
            std::io::copy(&mut content, &mut std::io::sink())?;
            return Err(manifest::Error::TooLarge.into());
        }
        ensure!(content.read_to_end(&mut bytes)? > size, missing);
        bytes.pop();
        Ok(bytes)
    }

    /// The answer is the path, the attribute and its value.
    fn has_filter(&self, place: &OsStr) -> Result<bool> {
        let mut filters = self.filters.borrow_mut();
        filters.ask(place.as_encoded_bytes(), 0)?;
        filters.answer(0)?;
        Ok(!matches!(filters.answer(0)?.as_str(), "unspecified" | "unset"))
    }
}

/// Mode, name, id and the rest.
type TreeEntry<'b> = (&'b [u8], &'b [u8], &'b [u8], &'b [u8]);

fn tree_entry(bytes: &[u8], id_length: usize) -> Option<TreeEntry<'_>> {
    let (space, nul) = (bytes.iter().position(|&b| b == b' ')?, bytes.iter().position(|&b| b == 0)?);
    let (id, rest) = bytes[nul + 1..].split_at_checked(id_length)?;
    Some((&bytes[..space], bytes.get(space + 1..nul)?, id, rest))
}

struct Conversation {
    process: Child,
    questions: ChildStdin,
    answers: BufReader<ChildStdout>,
}

impl Conversation {
    fn start(git: &mut Command) -> Result<Self> {
        git.env("GIT_FLUSH", "1").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = git.spawn().context("cannot run git")?;
        let (questions, answers) = process.stdin.take().zip(process.stdout.take()).expect("both are piped");
        Ok(Self { process, questions, answers: BufReader::new(answers) })
    }

    fn ask(&mut self, question: &[u8], end: u8) -> Result<String> {
        self.questions.write_all(&[question, &[end]].concat())?;
        self.answer(end)
    }

    fn answer(&mut self, end: u8) -> Result<String> {
        let mut answer = Vec::new();
        self.answers.read_until(end, &mut answer)?;
        ensure!(answer.pop() == Some(end), "git gave up");
        Ok(String::from_utf8_lossy(&answer).into_owned())
    }
}

impl Drop for Conversation {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
