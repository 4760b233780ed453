//! Files, folders and standard input.

use std::{
    ffi::OsString,
    fs::{self, FileType},
    io::{self, ErrorKind, Read},
    path::{Path, PathBuf},
    rc::Rc,
};

use anyhow::{Result, anyhow};
use kubectl_tcaplus::manifest::MAX_BYTES;

use super::{
    entry::{Entry, Kind, Store},
    git::{Repository, ignored_in},
};
use crate::finding::STDIN;

pub struct Disk;

impl Store for Disk {
    fn entry(&self, path: &Path) -> Result<Option<Rc<dyn Entry>>> {
        let kind = match fs::metadata(path) {
            _ if path == STDIN => Kind::Stream,
            Ok(metadata) => kind(metadata.file_type()),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok(None);
            }
            Err(error) if path.is_symlink() && error.kind() != ErrorKind::PermissionDenied => {
                return Err(anyhow!("its links form a loop; remove one of them"));
            }
            Err(error) => return Err(with_remedy(error)),
        };
        Ok(Some(Rc::new(DiskEntry { path: path.to_owned(), kind })))
    }

    fn on_disk(&self, path: &Path) -> Result<PathBuf> {
        Ok(path.into())
    }

    fn top(&self, path: &Path) -> PathBuf {
        Repository::around(path).map_or_else(|_| path.into(), |repository| repository.path(Path::new("")))
    }
}

struct DiskEntry {
    path: PathBuf,
    kind: Kind,
}

impl Entry for DiskEntry {
    fn kind(&self) -> Kind {
        self.kind
    }

    fn children(&self) -> Result<Vec<(OsString, Rc<dyn Entry>)>> {
        let child = |entry: io::Result<fs::DirEntry>| -> io::Result<(OsString, Rc<dyn Entry>)> {
            let entry = entry?;
            Ok((entry.file_name(), Rc::new(Self { path: entry.path(), kind: kind(entry.file_type()?) })))
        };
        let mut children: Vec<_> =
            fs::read_dir(&self.path).and_then(|entries| entries.map(child).collect()).map_err(with_remedy)?;
        let real = self.real_path()?;
        let ignored = ignored_in(&real);
        children.retain(|(name, _)| !ignored.contains(&real.join(name)));
        Ok(children)
    }

    fn follow(&self) -> Result<Option<Rc<dyn Entry>>> {
        Disk.entry(&self.path)
    }

    fn bytes(&self) -> Result<Vec<u8>> {
        let reader: Box<dyn Read> = if self.path == Path::new(STDIN) {
            Box::new(io::stdin())
        } else {
            Box::new(fs::File::open(&self.path).map_err(with_remedy)?)
        };
        let mut bytes = Vec::new();
        reader.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn real_path(&self) -> Result<PathBuf> {
        self.path.canonicalize().map_err(with_remedy)
    }
}

fn kind(file_type: FileType) -> Kind {
    if file_type.is_file() {
        Kind::File
    } else if file_type.is_dir() {
        Kind::Folder
    } else if file_type.is_symlink() {
        Kind::Link
    } else {
        Kind::Stream
    }
}

fn with_remedy(error: io::Error) -> anyhow::Error {
    match error.kind() {
        ErrorKind::PermissionDenied => anyhow!("permission denied; let this user read it, or move it away"),
        _ => error.into(),
    }
}
