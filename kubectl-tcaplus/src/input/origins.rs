//! Where in the repository rendered text comes from. A renderer does not say, so the text is looked for. That decides
//! what a finding points to, and whether a render can be spared.

use std::{
    cell::OnceCell,
    collections::{HashMap, HashSet},
    path::Path,
    rc::Rc,
};

use tcaplus_schema::path_of;

use super::store::{File, KUSTOMIZATIONS, is_manifest, is_proto};
use crate::finding::Line;

/// By word, each line of a manifest that has it.
type Index = HashMap<String, Vec<(Line, Rc<str>)>>;

pub struct Origins {
    rendered: Vec<String>,
    /// The repository's, the nearest first.
    files: Vec<File>,
    fallback: Rc<Path>,
    words: OnceCell<Index>,
    keys: OnceCell<HashSet<String>>,
}

impl Origins {
    pub fn new(rendered: &[u8], files: Vec<File>, fallback: Rc<Path>) -> Self {
        let rendered = String::from_utf8_lossy(rendered).lines().map(Into::into).collect();
        Self { rendered, files, fallback, words: OnceCell::new(), keys: OnceCell::new() }
    }

    /// The `.proto` files with this content: those that the key names, or else any.
    pub fn homes(&self, key: &str, bytes: &[u8]) -> Vec<&File> {
        let path = path_of(key);
        let is_named = |file: &&File| file.path.ends_with(&path) || file.path.ends_with(key);
        let is_equal = |file: &&File| is_proto(&file.path) && file.read().is_ok_and(|found| found == bytes);
        let named = Vec::from_iter(self.files.iter().filter(is_named).filter(is_equal));
        if named.is_empty() { self.files.iter().filter(is_equal).collect() } else { named }
    }

    /// Whether a manifest has a key of this name, as the output of `pack` does. A file with the same content is then
    /// not surely where it came from.
    pub fn is_in_a_manifest(&self, key: &str) -> bool {
        let of = |file: &File| {
            let bytes = file.read().unwrap_or_default();
            let text = encoding_rs::UTF_8.decode(&bytes).0;
            let ends = text.match_indices(".proto").map(|(start, suffix)| start + suffix.len());
            let ends = ends.filter(|&end| text[end..].trim_start_matches(['"', '\'', ' ']).starts_with(':'));
            Vec::from_iter(ends.filter_map(|end| Some(words(&text[..end]).next_back()?.to_owned())))
        };
        let is_read =
            |it: &&File| is_manifest(&it.path) || KUSTOMIZATIONS.iter().any(|name| it.path.ends_with(name));
        self.keys.get_or_init(|| self.files.iter().filter(is_read).flat_map(of).collect()).contains(key)
    }

    /// Where the first of these rendered lines that can be found is written.
    pub fn of(&self, numbers: impl IntoIterator<Item = usize>) -> Line {
        let found = numbers.into_iter().find_map(|number| {
            let mut words = words(self.rendered.get(number.checked_sub(1)?)?);
            let key = words.next()?;
            let lines = self.words.get_or_init(|| self.index()).get(words.last().unwrap_or(key))?;
            let only = lines.first().filter(|_| lines.len() == 1);
            lines.iter().find(|(_, text)| text.contains(key)).or(only).filter(|_| key != "apiVersion")
        });
        found.map_or_else(|| Line { path: Rc::clone(&self.fallback), number: 1 }, |(line, _)| line.clone())
    }

    fn index(&self) -> Index {
        let mut index: HashMap<_, Vec<_>> = HashMap::new();
        for file in self
            .files
            .iter()
            .filter(|file| file.path.extension().is_none_or(|it| it != "proto" && it != "json"))
        {
            for (text, number) in String::from_utf8_lossy(&file.read().unwrap_or_default()).lines().zip(1..) {
                let (line, shared) = (Line { path: Rc::clone(&file.path), number }, Rc::<str>::from(text));
                words(text).for_each(|word| {
                    index.entry(word.into()).or_default().push((line.clone(), Rc::clone(&shared)))
                });
            }
        }
        index
    }
}

fn words(line: &str) -> impl DoubleEndedIterator<Item = &str> {
    line.split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c)).filter(|word| !matches!(*word, "" | "-"))
}
