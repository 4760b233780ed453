//! Finds the file that each import means, and what each file may see.

use std::{
    collections::{HashMap, HashSet},
    fmt,
};

use fixedbitset::FixedBitSet;

use super::builtin;
use crate::{
    diagnostic::Report,
    files, key, limits,
    lookup::{self, Found, Keys},
    source::{FileId, Source, Span},
    syntax::ast,
    text::{Printable, Quoted},
};

/// A file that parses, as do all that it imports.
pub(crate) struct Unit<'a> {
    pub id: FileId,
    pub(super) tree: &'a ast::File<'a>,
    pub imports: Vec<(&'a ast::Import, FileId)>,
    /// The files whose names it may use.
    pub(super) sees: FixedBitSet,
    /// Itself and its public imports: what importing it makes visible.
    shows: FixedBitSet,
    depth: usize,
    /// It sets `optimize_for = LITE_RUNTIME`.
    pub(super) is_lite: bool,
}

/// The files to link. One that is broken, or imports a broken one, is left out: its errors would
/// only repeat the first.
pub(crate) struct Units<'a> {
    sources: &'a [Source<'a>],
    states: Vec<State<'a>>,
    /// The options that the users' copy of the options file declares.
    pub(super) copied_options: HashSet<&'a str>,
}

enum State<'a> {
    Unseen,
    Open,
    Broken,
    Ready(Box<Unit<'a>>),
}

impl<'a> Units<'a> {
    pub fn iter(&self) -> impl Iterator<Item = &Unit<'a>> {
        self.states.iter().filter_map(State::unit)
    }

    pub(super) fn get(&self, id: FileId) -> Option<&Unit<'a>> {
        self.states[id.index()].unit()
    }

    pub(super) fn name(&self, id: FileId) -> Printable<'a> {
        Printable(
            id.source(self.sources).map(|source| &*source.name).or(id.builtin_path()).unwrap_or_default(),
        )
    }
}

impl<'a> State<'a> {
    fn unit(&self) -> Option<&Unit<'a>> {
        if let Self::Ready(unit) = self { Some(unit) } else { None }
    }
}

pub(crate) fn resolve_imports<'a>(
    sources: &'a [Source<'a>],
    trees: &'a [Option<ast::File<'a>>],
    report: &mut Report,
) -> Units<'a> {
    let states = (0..FileId::users(sources.len()).index()).map(|_| State::Unseen).collect();
    let units = Units { sources, states, copied_options: HashSet::new() };
    let keys = sources.iter().map(|source| &*source.name).collect();
    let mut resolver =
        Resolver { trees, units, report, keys, by_stem: HashMap::new(), paths: HashMap::new() };
    let own: Vec<_> = (0..sources.len()).filter_map(|index| resolver.enrol(index)).collect();
    own.into_iter().for_each(|id| resolver.visit(id, &mut Vec::new()));
    resolver.units
}

struct Resolver<'a, 'r> {
    trees: &'a [Option<ast::File<'a>>],
    units: Units<'a>,
    report: &'r mut Report,
    keys: Keys<'a>,
    /// A copy of a built-in file stands for the original here.
    by_stem: HashMap<&'a str, FileId>,
    /// The longest path by which each file has been imported.
    paths: HashMap<FileId, &'a str>,
}

impl<'a> Resolver<'a, '_> {
    /// Makes a file importable, and returns it unless it is a copy of a built-in one.
    fn enrol(&mut self, index: usize) -> Option<FileId> {
        let (id, name, tree) =
            (FileId::users(index), &*self.units.sources[index].name, self.trees[index].as_ref());
        let original = tree.and_then(|tree| builtin::original_of(name, tree));
        if let Some(other) = self.by_stem.insert(files::stem(name)?, original.unwrap_or(id))
            && original != Some(other)
        {
            let other = self.units.name(other);
            self.report
                .error(Span::new(id, 0..0), format_args!("{other} has the same name; rename one of them"));
        }
        if let (Some(FileId::OPTIONS), Some(tree)) = (original, tree) {
            self.units.copied_options.extend(builtin::extension_names(tree));
            for name in tree.messages.iter().map(|m| &m.name).chain(tree.enums.iter().map(|e| &e.name)) {
                let cause =
                    "would be lost, because the service uses its own options file; move it to another file";
                self.report.error(name.span, format_args!("{} {cause}", name.text));
            }
        }
        original.is_none().then_some(id)
    }

    /// `chain` holds the files whose imports led here, and bounds the recursion.
    fn visit(&mut self, id: FileId, chain: &mut Vec<FileId>) {
        if matches!(self.units.states[id.index()], State::Unseen) {
            self.units.states[id.index()] = State::Open;
            chain.push(id);
            self.units.states[id.index()] = self.unit(id, chain).map_or(State::Broken, State::Ready);
            chain.pop();
        }
    }

    fn unit(&mut self, id: FileId, chain: &mut Vec<FileId>) -> Option<Box<Unit<'a>>> {
        let tree =
            id.users_index().map_or_else(|| Some(builtin::tree(id)), |index| self.trees[index].as_ref())?;
        let mut sees = FixedBitSet::with_capacity(self.units.states.len());
        sees.insert(id.index());
        let is_lite = ast::is_set(&tree.options, "optimize_for", "LITE_RUNTIME");
        let mut unit =
            Box::new(Unit { id, tree, is_lite, imports: Vec::new(), shows: sees.clone(), sees, depth: 1 });
        let mut direct = FixedBitSet::with_capacity(self.units.states.len());
        for import in &tree.imports {
            let Some(imported) = self.follow(import, chain, &mut direct) else { continue };
            unit.sees.union_with(&imported.shows);
            if import.public {
                unit.shows.union_with(&imported.shows);
            }
            unit.depth = unit.depth.max(imported.depth + 1);
            unit.imports.push((import, imported.id));
        }
        (unit.imports.len() == tree.imports.len()).then_some(unit)
    }

    fn follow(
        &mut self,
        import: &'a ast::Import,
        chain: &mut Vec<FileId>,
        direct: &mut FixedBitSet,
    ) -> Option<&Unit<'a>> {
        let id = self.find(import)?;
        if direct.put(id.index()) {
            self.report.error(import.span, format_args!("{} is imported twice", self.units.name(id)));
        }
        if chain.len() < limits::IMPORT_DEPTH {
            self.visit(id, chain);
        }
        match &self.units.states[id.index()] {
            State::Ready(unit) if unit.depth < limits::IMPORT_DEPTH => return Some(unit),
            State::Broken => {}
            State::Open => {
                let (name, through) = (self.units.name(id), self.units.name(*chain.last()?));
                let cause =
                    format_args!("imports form a cycle: {name} leads to {through}, which imports it here");
                self.report.error(import.span, cause);
            }
            State::Unseen | State::Ready(_) => {
                let limit = limits::IMPORT_DEPTH;
                self.report.error(
                    import.span,
                    format_args!("this chain of imports passes the limit of {limit} files"),
                );
            }
        }
        None
    }

    fn find(&mut self, import: &'a ast::Import) -> Option<FileId> {
        let path = import.path.as_str();
        let id = match self.keys.find(path) {
            Found::Options { .. } => return Some(FileId::OPTIONS),
            Found::WellKnown => return FileId::builtin(path),
            Found::Key(key) | Found::BaseName(key) => self.by_stem[files::stem(key)?],
            Found::Nothing => {
                let cause = not_found(path, self.units.sources);
                self.report.error(import.span, format_args!("cannot import {}: {cause}", Quoted(path)));
                return None;
            }
        };
        let known = self.paths.entry(id).or_insert(path);
        if id.is_users() && !folders(known).zip(folders(path)).all(|(a, b)| a == b) {
            let (path, known, name) = (Quoted(path), Quoted(known), self.units.name(id));
            let cause =
                format_args!("{path} and {known} cannot both be {name}; give each file a name of its own");
            self.report.error(import.span, cause);
        } else if path.len() > known.len() {
            *known = path;
        }
        Some(id)
    }
}

/// Speaks of folders only where some key has one. Lazy, since most errors of a flood are only counted.
fn not_found(path: &str, sources: &[Source<'_>]) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        let name = lookup::base_name(path);
        let mut nested =
            sources.iter().map(|source| &source.name).filter(|key| key.contains(key::FOLDER_MARK));
        let key = nested.clone().next().and_then(|_| lookup::import_key(path));
        write!(f, "there is no file named {}", Quoted(name))?;
        if let Some(key) = key.filter(|key| key != name) {
            write!(f, " or {}", Quoted(&key))?;
        }
        let is_namesake =
            |key: &str| key.strip_suffix(name).is_some_and(|rest| rest.ends_with(key::FOLDER_MARK));
        match nested.find(|key| is_namesake(key)) {
            Some(other) => write!(f, "; a path starts at the root, as in {}", Quoted(&key::path_of(other))),
            None => Ok(()),
        }
    })
}

/// The named folders of a path, from the innermost.
fn folders(path: &str) -> impl Iterator<Item = &str> {
    const COMPARED_BYTES: usize = 1024;
    let tail = &path[path.ceil_char_boundary(path.len().saturating_sub(COMPARED_BYTES))..];
    tail.rsplit(['/', '\\']).skip(1).filter(|folder| !matches!(*folder, "" | "." | ".."))
}
