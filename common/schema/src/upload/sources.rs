//! The users' own files, as the service takes them.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    ops::Range,
};

use crate::{
    files,
    link::Units,
    source::{FileId, Source},
};

/// One file to send to the service.
#[derive(Clone, PartialEq, Eq)]
pub struct UploadFile {
    /// Its name, without an extension.
    pub name: String,
    /// Its content: UTF-8 with LF line ends.
    pub text: String,
}

/// The name only: a file may hold the hash of a cipher password.
impl fmt::Debug for UploadFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UploadFile").field("name", &self.name).finish_non_exhaustive()
    }
}

/// What is kept of the users' files after compiling.
#[derive(Debug, Clone)]
pub(crate) struct Sources {
    files: BTreeMap<FileId, Original>,
    /// The file that declares each table.
    homes: BTreeMap<String, FileId>,
    /// Each file whose messages are extended, with a file that does so and that it need not import.
    extenders: BTreeSet<(FileId, FileId)>,
}

#[derive(Debug, Clone)]
struct Original {
    source: Source<'static>,
    /// Where each import's quoted path is in the text, and what it stands for.
    imports: Vec<(Range<usize>, FileId)>,
}

impl Sources {
    pub fn new(
        sources: &[Source<'_>],
        units: &Units<'_>,
        homes: BTreeMap<String, FileId>,
        extenders: BTreeSet<(FileId, FileId)>,
    ) -> Self {
        let files = units.iter().filter_map(|unit| {
            let source = unit.id.source(sources)?.to_owned();
            let imports = unit.imports.iter().map(|(import, id)| (import.span.range(), *id)).collect();
            Some((unit.id, Original { source, imports }))
        });
        Self { files: files.collect(), homes, extenders }
    }

    pub fn iter(&self) -> impl Iterator<Item = (FileId, &Source<'_>)> {
        self.files.iter().map(|(&id, original)| (id, &original.source))
    }

    pub fn upload(&self, tables: &[&str], prefix: &str) -> Vec<UploadFile> {
        let mut needed = BTreeSet::new();
        let mut pending: Vec<_> = tables.iter().filter_map(|&table| self.homes.get(table)).collect();
        while let Some(id) = pending.pop() {
            if let Some(original) = self.files.get(id)
                && needed.insert(id)
            {
                pending.extend(original.imports.iter().map(|(_, id)| id));
                let extenders = self.extenders.range((*id, FileId::OPTIONS)..);
                pending.extend(extenders.take_while(|(file, _)| file == id).map(|(_, extender)| extender));
            }
        }
        needed.into_iter().map(|id| self.flatten(&self.files[id], prefix)).collect()
    }

    fn flatten(&self, Original { source: file, imports }: &Original, prefix: &str) -> UploadFile {
        let mut text = String::with_capacity(file.text.len());
        let mut copied = 0;
        for (range, id) in imports {
            let path = match id.builtin_path() {
                Some(path) => path.to_owned(),
                None => uploaded_name(&self.files[id].source, prefix) + ".proto",
            };
            let path = path.as_bytes().escape_ascii().to_string();
            text.extend([&file.text[copied..range.start], "\"", &path, "\""]);
            copied = range.end;
        }
        text.push_str(&file.text[copied..]);
        if file.is_lossy {
            // At three bytes for each lost one, the file could grow past the limit and not read back.
            text = text.replace(char::REPLACEMENT_CHARACTER, "?");
        }
        UploadFile { name: uploaded_name(file, prefix), text }
    }
}

fn uploaded_name(source: &Source<'_>, prefix: &str) -> String {
    format!("{prefix}{}", files::stem(&source.name).unwrap_or_default())
}
