//! What editors, systems and version control leave about. It is no part of a tree, even if it was committed.

use std::path::Path;

const FOLDERS: [&str; 15] = [
    ".git",
    ".hg",
    ".jj",
    ".svn",
    ".history",
    ".idea",
    ".ipynb_checkpoints",
    ".vs",
    ".vscode",
    ".AppleDouble",
    "__MACOSX",
    "$RECYCLE.BIN",
    "System Volume Information",
    "@eaDir",
    "lost+found",
];
/// macOS's resource forks, the locks of Emacs and Office, a desktop's bin, and the insides of a mounted ConfigMap.
const PREFIXES: [&str; 5] = ["._", ".#", "~$", ".Trash", ".."];
/// `git mergetool` writes `game_LOCAL_1234.proto`.
const MERGE_SIDES: [&str; 4] = ["_BACKUP", "_BASE", "_LOCAL", "_REMOTE"];

/// `place` is a name, or a path from the top of a repository.
pub fn is_litter(place: &Path) -> bool {
    let is_merge_side = || {
        let (name, process) = place.file_stem()?.to_str()?.rsplit_once('_')?;
        let is_process = process.len() > 2 && process.parse::<u32>().is_ok();
        Some(is_process && MERGE_SIDES.iter().any(|side| name.ends_with(side)))
    };
    let is_known =
        |name: &str| FOLDERS.contains(&name) || PREFIXES.iter().any(|start| name.starts_with(start));
    place.iter().any(|name| is_known(&name.to_string_lossy())) || is_merge_side() == Some(true)
}
