//! What differs between commits, or between one and the working tree.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use anyhow::Result;

use super::{
    commit::Mode,
    repository::{Repository, path_of, stdout},
};
use crate::input::store::litter::is_litter;

pub struct Difference {
    /// Git's letter, such as `A`, `D`, `M` or `R`.
    pub status: u8,
    /// It is neither a link nor a submodule.
    pub is_file: bool,
    pub place: PathBuf,
    /// From where it has moved.
    pub source: Option<PathBuf>,
}

impl Difference {
    /// The place that is empty now, if there is one.
    pub fn left(&self) -> Option<&Path> {
        self.source.as_deref().or((self.status == b'D').then_some(&self.place))
    }
}

#[derive(Default)]
pub struct LogEntry {
    pub commit: String,
    pub tree: String,
    /// The first.
    pub parent: Option<String>,
    pub differences: Vec<Difference>,
}

impl Repository {
    /// From a tree to the files on disk. Git sees a move only once it is staged.
    pub fn changes_since(&self, tree: &str) -> Result<Vec<Difference>> {
        let flags = ["diff-index", "-z", "-M", "--ignore-submodules=none", tree, "--"];
        Ok(parse(&stdout(&mut self.git(flags))?).swap_remove(0).differences)
    }

    pub fn renames(&self, old: &str, new: &str) -> Result<Vec<Difference>> {
        let flags = ["diff-tree", "-z", "-r", "-M", "--diff-filter=R", old, new];
        Ok(parse(&stdout(&mut self.git(flags))?).swap_remove(0).differences)
    }

    /// The commits along the first parents that touch one of the places or patterns, the newest first.
    pub fn log(
        &self,
        start: &str,
        end: Option<&str>,
        places: &[PathBuf],
        patterns: &[&str],
    ) -> Result<Vec<LogEntry>> {
        // The user's settings must not change what is listed.
        let flags = "-c log.showRoot=true -c log.follow=false log --first-parent -m --raw -z --no-renames --no-color \
                     --no-show-signature --ignore-submodules=none --format=%H_%T_%P";
        let literal = |place: &PathBuf| OsString::from_iter([":(literal)./".as_ref(), place.as_os_str()]);
        let mut git = self.git(flags.split(' '));
        git.arg(start)
            .args(end.map(|end| format!("^{end}")))
            .arg("--")
            .args(places.iter().map(literal))
            .args(patterns);
        Ok(parse(&stdout(&mut git)?).split_off(1))
    }
}

/// Git's raw format, in which `:MODE MODE ID ID STATUS` comes before one path or two. The first entry holds what comes
/// before any commit.
fn parse(listing: &[u8]) -> Vec<LogEntry> {
    let (mut fields, mut entries) = (listing.split(|&byte| byte == 0), vec![LogEntry::default()]);
    while let Some(field) = fields.next().map(String::from_utf8_lossy) {
        let words = Vec::from_iter(field.trim().split([' ', '_']));
        match words[..] {
            [old, new, _, _, status] if old.starts_with(':') => {
                let mut path = || path_of(fields.next().unwrap_or_default());
                let (source, place) = (status.starts_with('R').then(&mut path), path());
                let is_file = [&old[1..], new].iter().all(|mode| Mode::of(mode.as_bytes()) == Mode::File);
                let difference = Difference { status: status.as_bytes()[0], is_file, place, source };
                entries
                    .last_mut()
                    .expect("there is a first")
                    .differences
                    .extend(Some(difference).filter(|it| !is_litter(&it.place)));
            }
            [commit, tree, parent, ..] => {
                let parent = Some(parent.to_owned()).filter(|parent| !parent.is_empty());
                entries.push(LogEntry {
                    commit: commit.into(),
                    tree: tree.into(),
                    parent,
                    differences: Vec::new(),
                });
            }
            _ => {}
        }
    }
    entries
}
