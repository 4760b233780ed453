//! One document, in a flat list of 16-byte cells. An alias is a cell that points back, and is never copied.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use super::{
    error::{Error, MAX_BYTES},
    scalar::{Scalar, json_bytes},
};

/// Maps and lists inside one another, through aliases too. This bounds every recursion over a document.
const MAX_DEPTH: usize = 512;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Style {
    /// Its text decides what it means.
    Plain,
    Quoted,
    /// A `|` block, whose lines are the manifest's.
    Literal,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Collection {
    Map,
    List,
}

#[derive(Debug, Clone, Copy)]
enum Cell {
    Scalar {
        style: Style,
        line: u32,
        start: u32,
        length: u32,
    },
    /// Its children follow it, up to `end`. In a map, keys and values alternate.
    Collection {
        collection: Collection,
        line: u32,
        end: u32,
        json_bytes: u32,
    },
    Alias {
        target: u32,
    },
}

#[derive(Debug, Default)]
pub struct Document {
    cells: Vec<Cell>,
    text: String,
}

/// What a value comes to with its aliases written out.
#[derive(Clone, Copy)]
struct Extent {
    index: usize,
    json_bytes: usize,
    depth: usize,
}

/// Builds the documents of one stream, one after the other.
#[derive(Default)]
pub struct Builder {
    document: Document,
    open: Vec<(Extent, Option<String>)>,
    anchors: HashMap<String, Extent>,
    aliased_bytes: usize,
}

impl Builder {
    /// Forgets the last document.
    pub fn start(&mut self) {
        self.document.cells.clear();
        self.document.text.clear();
        self.open.clear();
        self.anchors = HashMap::new();
    }

    pub fn root(&self) -> Option<Node<'_>> {
        (!self.document.cells.is_empty()).then(|| Node::at(&self.document, 0))
    }

    pub fn scalar(&mut self, text: &str, style: Style, line: usize, anchor: Option<String>) {
        let (start, length) = (self.document.text.len() as u32, text.len() as u32);
        self.document.text.push_str(text);
        let index = self.push(Cell::Scalar { style, line: line as u32, start, length });
        self.finish(Extent { index, json_bytes: json_bytes(text), depth: 0 }, anchor);
    }

    pub fn open(&mut self, collection: Collection, line: usize, anchor: Option<String>) -> Result<(), Error> {
        self.check_depth(1, line)?;
        // While it is open, its name means nothing: a value cannot hold itself.
        if let Some(anchor) = &anchor {
            self.anchors.remove(anchor);
        }
        let index = self.push(Cell::Collection { collection, line: line as u32, end: 0, json_bytes: 0 });
        self.open.push((Extent { index, json_bytes: 1, depth: 1 }, anchor));
        Ok(())
    }

    pub fn close(&mut self) {
        let Some((extent, anchor)) = self.open.pop() else { return };
        let count = self.document.cells.len() as u32;
        if let Cell::Collection { end, json_bytes, .. } = &mut self.document.cells[extent.index] {
            (*end, *json_bytes) = (count, extent.json_bytes as u32);
        }
        self.finish(extent, anchor);
    }

    pub fn alias(&mut self, anchor: &str, line: usize) -> Result<(), Error> {
        let unknown = || Error::Syntax(format!("line {line}: no anchor {anchor} ends before this alias"));
        let extent = *self.anchors.get(anchor).ok_or_else(unknown)?;
        self.check_depth(extent.depth, line)?;
        self.aliased_bytes += extent.json_bytes;
        if self.aliased_bytes > MAX_BYTES {
            let limit = MAX_BYTES >> 20;
            return Err(Error::Syntax(format!(
                "line {line}: aliases stand for more than the limit of {limit} MiB"
            )));
        }
        self.push(Cell::Alias { target: extent.index as u32 });
        self.finish(extent, None);
        Ok(())
    }

    fn check_depth(&self, more: usize, line: usize) -> Result<(), Error> {
        if self.open.len() + more > MAX_DEPTH {
            return Err(Error::Syntax(format!(
                "line {line}: values nest deeper than the limit of {MAX_DEPTH}"
            )));
        }
        Ok(())
    }

    fn push(&mut self, cell: Cell) -> usize {
        self.document.cells.push(cell);
        self.document.cells.len() - 1
    }

    fn finish(&mut self, extent: Extent, anchor: Option<String>) {
        self.anchors.extend(anchor.map(|anchor| (anchor, extent)));
        if let Some((parent, _)) = self.open.last_mut() {
            parent.json_bytes += extent.json_bytes + 1;
            parent.depth = parent.depth.max(extent.depth + 1);
        }
    }
}

/// A value in a manifest.
#[derive(Debug, Clone, Copy)]
pub struct Node<'d> {
    document: &'d Document,
    index: usize,
}

impl<'d> Node<'d> {
    fn at(document: &'d Document, index: usize) -> Self {
        match document.cells[index] {
            Cell::Alias { target } => Self { document, index: target as usize },
            _ => Self { document, index },
        }
    }

    fn cell(self) -> Cell {
        self.document.cells[self.index]
    }

    /// The line on which it starts, from 1.
    pub fn line(self) -> usize {
        match self.cell() {
            Cell::Scalar { line, .. } | Cell::Collection { line, .. } => line as usize,
            Cell::Alias { .. } => unreachable!("a node stands for an alias's target"),
        }
    }

    /// A scalar as it is written, whatever it means.
    pub fn text(self) -> Option<&'d str> {
        let Cell::Scalar { start, length, .. } = self.cell() else { return None };
        Some(&self.document.text[start as usize..][..length as usize])
    }

    /// What a scalar means.
    pub fn scalar(self) -> Option<Scalar<'d>> {
        self.text().map(if self.has_style(Style::Plain) { Scalar::of_plain } else { Scalar::Text })
    }

    /// The value of a map's member, unless that is null.
    pub fn get(self, name: &str) -> Option<Self> {
        self.member(name).filter(|value| value.scalar() != Some(Scalar::Null))
    }

    /// A map's values by name, each with its key.
    pub fn members(self) -> Option<BTreeMap<&'d str, (Self, Self)>> {
        self.is(Collection::Map).then(|| {
            let mut members = BTreeMap::new();
            self.each_member(&mut |key, value| {
                _ = members.insert(key.text().unwrap_or_default(), (key, value))
            });
            members
        })
    }

    /// The value that the API server gets. It has only whole numbers, and drops what is null.
    pub fn to_json(self) -> Value {
        match self.scalar() {
            Some(Scalar::Null) => Value::Null,
            Some(Scalar::Bool(value)) => value.into(),
            Some(Scalar::Number(number)) => (number as i64).into(),
            Some(Scalar::Text(text)) => text.into(),
            None if self.is(Collection::List) => self.children().map(Self::to_json).collect(),
            None => {
                let members =
                    self.members().into_iter().flatten().map(|(name, (_, value))| (name, value.to_json()));
                members.filter(|(_, value)| !value.is_null()).collect()
            }
        }
    }

    /// A list's items.
    pub fn items(self) -> Option<impl Iterator<Item = Self>> {
        self.is(Collection::List).then(|| self.children())
    }

    pub(super) fn member(self, name: &str) -> Option<Self> {
        let mut last = None;
        self.each_member(&mut |key, value| {
            if key.text() == Some(name) {
                last = Some(value);
            }
        });
        last
    }

    pub(super) fn has_style(self, wanted: Style) -> bool {
        matches!(self.cell(), Cell::Scalar { style, .. } if style == wanted)
    }

    pub(super) fn json_bytes(self) -> usize {
        if let Cell::Collection { json_bytes, .. } = self.cell() { json_bytes as usize } else { 0 }
    }

    fn is(self, wanted: Collection) -> bool {
        matches!(self.cell(), Cell::Collection { collection, .. } if collection == wanted)
    }

    /// Of two members with one name the later counts. As in kubectl, that goes for those of a `<<` too.
    fn each_member(self, each: &mut dyn FnMut(Self, Self)) {
        if !self.is(Collection::Map) {
            return;
        }
        let mut children = self.children();
        while let (Some(key), Some(value)) = (children.next(), children.next()) {
            if key.text() != Some("<<") || !key.has_style(Style::Plain) {
                each(key, value);
            } else if let Some(maps) = value.items() {
                Vec::from_iter(maps).into_iter().rev().for_each(|map| map.each_member(each));
            } else {
                value.each_member(each);
            }
        }
    }

    fn children(self) -> impl Iterator<Item = Self> {
        let after = move |index: usize| match self.document.cells[index] {
            Cell::Collection { end, .. } => end as usize,
            _ => index + 1,
        };
        let within = move |index: usize| (index < after(self.index)).then_some(index);
        std::iter::successors(within(self.index + 1), move |&index| within(after(index)))
            .map(move |index| Self::at(self.document, index))
    }
}
