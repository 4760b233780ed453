//! What the name of a revision stands for.

use anyhow::{Result, anyhow, ensure};

use super::repository::Repository;

impl Repository {
    /// The id of a revision's tree. Before the first commit, `HEAD` has no files.
    pub fn tree_of(&self, revision: &str) -> Result<String> {
        if revision == "HEAD" && !self.knows(revision) && self.ask(&["symbolic-ref", "HEAD"]).is_ok() {
            return self.ask(&["hash-object", "-t", "tree", "--stdin"]);
        }
        self.parse(&format!("{}^{{tree}}", self.id_of(revision)?)).ok_or_else(|| self.unknown(revision))
    }

    /// As in `git diff`, `A...B` is the merge base, and a side that is left out is `HEAD`.
    pub fn id_of(&self, revision: &str) -> Result<String> {
        let Some((left, right)) = revision.split_once("...").filter(|_| !revision.starts_with(":/")) else {
            self.ensure_one_ref(revision)?;
            return self.parse(revision).ok_or_else(|| self.unknown(revision));
        };
        let [left, right] = [left, right].map(|side| if side.is_empty() { "HEAD" } else { side });
        self.ask(&["merge-base", &self.id_of(left)?, &self.id_of(right)?]).map_err(|_| {
            match self.is_shallow() {
                true => anyhow!(
                    "{left} and {right} have no merge base in this shallow clone; run git fetch --unshallow"
                ),
                false => anyhow!("{left} and {right} have no merge base; name a revision without the dots"),
            }
        })
    }

    pub fn knows(&self, revision: &str) -> bool {
        self.parse(revision).is_some()
    }

    /// Whether a revision has commits that `HEAD` lacks, so that what they added would count as removed.
    pub fn has_moved_on(&self, revision: &str) -> bool {
        let commit = self.parse(&format!("{revision}^{{commit}}"));
        commit
            .is_some_and(|commit| self.ask(&["merge-base", &commit, "HEAD"]).is_ok_and(|base| base != commit))
    }

    /// What is staged, as a tree.
    pub fn index_tree(&self) -> Result<String> {
        self.ask(&["write-tree"])
    }

    fn parse(&self, name: &str) -> Option<String> {
        self.ask(&["rev-parse", "--verify", "--end-of-options", name]).ok().filter(|id| !id.starts_with('^'))
    }

    /// Git only warns of a tag and a branch with one name, and takes the tag.
    fn ensure_one_ref(&self, revision: &str) -> Result<()> {
        let name = revision.split(['~', '^', ':']).next().unwrap_or_default();
        let name = name.split_once("@{").map_or(name, |(name, _)| name);
        let meanings =
            ["refs", "refs/tags", "refs/heads", "refs/remotes"].map(|kind| format!("{kind}/{name}"));
        let mut args = vec!["for-each-ref", "--format=%(refname)"];
        args.extend(meanings.iter().map(String::as_str));
        let is_meant = |found: &&str| {
            meanings.iter().any(|meaning| meaning == found) || *found == format!("refs/remotes/{name}/HEAD")
        };
        ensure!(
            self.ask(&args)?.lines().filter(is_meant).count() < 2,
            "{name} names more than one thing in git; write it in full, as in refs/heads/{name}"
        );
        Ok(())
    }

    fn unknown(&self, revision: &str) -> anyhow::Error {
        let unknown = format!("{revision} is neither a path nor a git revision");
        match self.is_shallow() {
            true => anyhow!(
                "{unknown} in this shallow clone; fetch it with git fetch --depth=1 origin REVISION and give \
                 FETCH_HEAD, or run git fetch --unshallow"
            ),
            false => anyhow!("{unknown}; check its spelling, or fetch it with git fetch"),
        }
    }

    pub fn is_shallow(&self) -> bool {
        self.ask(&["rev-parse", "--is-shallow-repository"]).is_ok_and(|answer| answer == "true")
    }
}
