//! The `.proto` files and manifests in and below a folder.

use std::{
    path::{Path, PathBuf},
    rc::Rc,
};

use anyhow::{Context, Error, Result, anyhow, ensure};

use super::{
    entry::{File, Kind, is_manifest, is_proto},
    litter::is_litter,
};
use crate::finding::shown;

/// Links that fork at every level lead to more paths than anyone can wait for.
const MAX_LINKED_FOLDERS: usize = 10_000;

#[derive(Clone)]
pub struct Listed {
    pub file: File,
    /// From the folder that was walked.
    pub relative: PathBuf,
    pub is_link: bool,
}

impl Listed {
    pub fn is_below(&self) -> bool {
        self.relative.components().count() > 1
    }
}

/// A link or subfolder that the walk could not get past.
pub struct Obstacle {
    pub path: Rc<Path>,
    pub error: Error,
    pub is_link: bool,
}

#[derive(Default)]
pub struct Listing {
    /// Sorted by path.
    pub files: Vec<Listed>,
    pub obstacles: Vec<Obstacle>,
    linked_folders: usize,
}

/// Follows links, as `protoc` and kustomize do.
pub fn walk(folder: &File) -> Result<Listing> {
    let mut listing = Listing::default();
    listing.enter(folder, Path::new(""), &mut Vec::new())?;
    Ok(listing)
}

/// What a folder holds, sorted by name.
fn top_level(folder: &File) -> Result<Vec<File>> {
    let mut children =
        folder.entry.children().with_context(|| format!("cannot list {}", shown(&folder.path)))?;
    children.retain(|(name, _)| !is_litter(name.as_ref()));
    children.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(children
        .into_iter()
        .map(|(name, entry)| File { path: folder.path.join(name).into(), entry })
        .collect())
}

impl Listing {
    /// `chain` holds the real paths of the folders that led here.
    fn enter(&mut self, folder: &File, relative: &Path, chain: &mut Vec<PathBuf>) -> Result<()> {
        let real =
            folder.entry.real_path().with_context(|| format!("cannot list {}", shown(&folder.path)))?;
        ensure!(
            !chain.iter().any(|entered| entered.starts_with(&real)),
            "the link {} forms a loop, since it leads to a folder that holds it; remove it",
            shown(&folder.path)
        );
        let children = top_level(folder)?;
        chain.push(real);
        for child in children {
            let (path, is_link) = (Rc::clone(&child.path), child.entry.kind() == Kind::Link);
            if let Err(error) = self.add(child, relative.join(path.file_name().unwrap_or_default()), chain) {
                self.obstacles.push(Obstacle { path, error, is_link });
            }
        }
        chain.pop();
        Ok(())
    }

    fn add(&mut self, mut file: File, relative: PathBuf, chain: &mut Vec<PathBuf>) -> Result<()> {
        let is_wanted = is_proto(&file.path) || is_manifest(&file.path);
        let is_link = file.entry.kind() == Kind::Link;
        if is_link {
            match file.entry.follow().with_context(|| format!("cannot follow {}", shown(&file.path)))? {
                Some(target) => file.entry = target,
                None if is_wanted => {
                    return Err(anyhow!("the link {} leads nowhere; mend or remove it", shown(&file.path)));
                }
                None => return Ok(()),
            }
        }
        match file.entry.kind() {
            Kind::Folder if is_link && self.linked_folders == MAX_LINKED_FOLDERS => Err(anyhow!(
                "with {}, links lead to more than {MAX_LINKED_FOLDERS} folders; name a smaller tree",
                shown(&file.path)
            )),
            Kind::Folder => {
                self.linked_folders += usize::from(is_link);
                self.enter(&file, &relative, chain)
            }
            Kind::File if is_wanted => {
                self.files.push(Listed { file, relative, is_link });
                Ok(())
            }
            _ => Ok(()),
        }
    }
}
