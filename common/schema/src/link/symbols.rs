//! Every declared name, and protobuf's rules for finding one.

use std::{
    collections::{HashMap, hash_map::Entry},
    fmt,
};

use fixedbitset::FixedBitSet;

use super::imports::{Unit, Units};
use crate::{
    diagnostic::Report,
    limits,
    model::{Syntax, Type, TypeId},
    source::{FileId, Span},
    syntax::ast,
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SymbolId(u32);

const ROOT: SymbolId = SymbolId(0);

#[derive(Clone, Copy)]
pub enum Kind<'a> {
    Package,
    Message(TypeId, &'a ast::Message<'a>),
    Enum(TypeId, &'a ast::Enum<'a>, Syntax),
    EnumValue(TypeId),
    /// With the scope that it is declared in.
    Extension(&'a ast::Extend<'a>, &'a ast::Field<'a>, SymbolId),
    Service,
    /// A field, oneof or method.
    Member,
}

impl Kind<'_> {
    pub fn is_type(self) -> bool {
        matches!(self, Self::Message(..) | Self::Enum(..))
    }

    fn holds_names(self) -> bool {
        self.is_type() || matches!(self, Self::Package | Self::Service)
    }
}

struct Symbol<'a> {
    parent: SymbolId,
    file: FileId,
    kind: Kind<'a>,
}

/// What one file's declarations were entered as.
pub struct Scopes {
    pub package: SymbolId,
    pub messages: Vec<(SymbolId, TypeId)>,
    pub enums: Vec<TypeId>,
}

impl Scopes {
    pub fn of(&self, parent: ast::Parent) -> SymbolId {
        parent.map_or(self.package, |index| self.messages[index].0)
    }
}

/// Why a name was not found.
pub enum Missing {
    Undefined,
    NotImported(FileId),
}

impl Missing {
    pub fn explain(self, units: &Units<'_>) -> impl fmt::Display {
        fmt::from_fn(move |f| match self {
            Self::Undefined => f.write_str("is not defined"),
            Self::NotImported(file) => write!(f, "needs an import of {}", units.name(file)),
        })
    }
}

pub struct Symbols<'a> {
    symbols: Vec<Symbol<'a>>,
    children: HashMap<(SymbolId, &'a str), SymbolId>,
    /// The files in or under each package.
    packages: HashMap<SymbolId, FixedBitSet>,
    /// The scope of each enum's values, which is the enum's own parent.
    value_scopes: HashMap<TypeId, SymbolId>,
}

impl<'a> Symbols<'a> {
    pub fn new() -> Self {
        Self {
            symbols: vec![Symbol { parent: ROOT, file: FileId::OPTIONS, kind: Kind::Package }],
            children: HashMap::with_capacity(64),
            packages: HashMap::new(),
            value_scopes: HashMap::new(),
        }
    }

    /// Enters a file's names, and adds a type without members for each message and enum.
    pub fn declare(&mut self, unit: &Unit<'a>, types: &mut Vec<Type>, report: &mut Report) -> Scopes {
        let tree = unit.tree;
        let mut scopes =
            Scopes { package: self.package(unit, report), messages: Vec::new(), enums: Vec::new() };
        let package = tree.package.as_ref().map(|name| &*name.text);

        for message in &tree.messages {
            let id =
                new_type(&message.name, message.parent.map(|i| scopes.messages[i].1), package, types, report);
            let scope =
                self.add(scopes.of(message.parent), &message.name, Kind::Message(id, message), report);
            scopes.messages.push((scope, id));
            for name in message.oneofs.iter().map(|o| &o.name).chain(message.fields.iter().map(|f| &f.name)) {
                self.add(scope, name, Kind::Member, report);
            }
        }
        for source in &tree.enums {
            let id =
                new_type(&source.name, source.parent.map(|i| scopes.messages[i].1), package, types, report);
            let scope = scopes.of(source.parent);
            self.add(scope, &source.name, Kind::Enum(id, source, tree.syntax), report);
            self.value_scopes.insert(id, scope);
            scopes.enums.push(id);
            for value in &source.values {
                self.add(scope, &value.name, Kind::EnumValue(id), report);
            }
        }
        for extend in &tree.extends {
            let scope = scopes.of(extend.parent);
            for field in &extend.fields {
                self.add(scope, &field.name, Kind::Extension(extend, field, scope), report);
            }
        }
        for service in &tree.services {
            let scope = self.add(scopes.package, &service.name, Kind::Service, report);
            for method in &service.methods {
                self.add(scope, &method.name, Kind::Member, report);
            }
        }
        scopes
    }

    fn package(&mut self, unit: &Unit<'a>, report: &mut Report) -> SymbolId {
        let Some(name) = &unit.tree.package else { return ROOT };
        name.text.split('.').fold(ROOT, |parent, part| {
            let id = match self.children.get(&(parent, part)) {
                Some(id) if self.packages.contains_key(id) => *id,
                _ => self.insert(parent, part, name.span, Kind::Package, report),
            };
            self.packages.entry(id).or_default().grow_and_insert(unit.id.index());
            id
        })
    }

    fn add(
        &mut self,
        parent: SymbolId,
        name: &'a ast::Name<'a>,
        kind: Kind<'a>,
        report: &mut Report,
    ) -> SymbolId {
        self.insert(parent, &name.text, name.span, kind, report)
    }

    fn insert(
        &mut self,
        parent: SymbolId,
        name: &'a str,
        span: Span,
        kind: Kind<'a>,
        report: &mut Report,
    ) -> SymbolId {
        let id = SymbolId(self.symbols.len() as u32);
        match self.children.entry((parent, name)) {
            Entry::Vacant(entry) => _ = entry.insert(id),
            Entry::Occupied(entry) => {
                let first = &self.symbols[entry.get().0 as usize];
                let place = match kind {
                    _ if first.file != span.file => " in another file",
                    Kind::EnumValue(_) => "; enum values share the scope that holds their enum",
                    _ => "",
                };
                report.error(span, format_args!("{name} is already defined{place}"));
            }
        }
        self.symbols.push(Symbol { parent, file: span.file, kind });
        id
    }

    fn get(&self, id: SymbolId) -> &Symbol<'a> {
        &self.symbols[id.0 as usize]
    }

    pub fn child(&self, scope: SymbolId, name: &str) -> Option<Kind<'a>> {
        self.children.get(&(scope, name)).map(|&id| self.get(id).kind)
    }

    pub fn has_value(&self, enumeration: TypeId, name: &str) -> bool {
        matches!(self.child(self.value_scopes[&enumeration], name), Some(Kind::EnumValue(id)) if id == enumeration)
    }

    /// Searches outwards from `scope`. A plain name passes over what is not `wanted`; a dotted one
    /// commits to the first scope that has its first part.
    pub fn resolve(
        &self,
        name: &str,
        mut scope: SymbolId,
        unit: &Unit<'_>,
        wanted: fn(Kind<'a>) -> bool,
    ) -> Result<Kind<'a>, Missing> {
        if let Some(absolute) = name.strip_prefix('.') {
            return self.descend(ROOT, absolute, unit);
        }
        let first = name.split_once('.').map(|(first, _)| first);
        let mut missing = Missing::Undefined;
        loop {
            match (self.descend(scope, first.unwrap_or(name), unit), first) {
                (Ok(kind), Some(_)) if kind.holds_names() => return self.descend(scope, name, unit),
                (Ok(kind), None) if wanted(kind) => return Ok(kind),
                (Err(Missing::NotImported(_)), _) => {
                    if let Err(hidden @ Missing::NotImported(_)) = self.descend(scope, name, unit) {
                        missing = hidden;
                    }
                }
                _ => {}
            }
            if scope == ROOT {
                return Err(missing);
            }
            scope = self.get(scope).parent;
        }
    }

    fn descend(&self, scope: SymbolId, path: &str, unit: &Unit<'_>) -> Result<Kind<'a>, Missing> {
        let found = path.split('.').try_fold(scope, |scope, part| self.children.get(&(scope, part)).copied());
        let id = found.ok_or(Missing::Undefined)?;
        let symbol = self.get(id);
        let is_visible = match symbol.kind {
            Kind::Package => !self.packages[&id].is_disjoint(&unit.sees),
            _ => unit.sees.contains(symbol.file.index()),
        };
        if is_visible { Ok(symbol.kind) } else { Err(Missing::NotImported(symbol.file)) }
    }
}

fn new_type(
    name: &ast::Name<'_>,
    parent: Option<TypeId>,
    package: Option<&str>,
    types: &mut Vec<Type>,
    report: &mut Report,
) -> TypeId {
    let full_name = match parent.map(|id| types[id.index()].name.as_str()).or(package) {
        Some(outer) if outer.len() + name.text.len() < limits::NAME_BYTES => {
            [outer, ".", &name.text].concat()
        }
        Some(_) => {
            let limit = limits::NAME_BYTES;
            report.error(
                name.span,
                format_args!("the full name of {} passes the limit of {limit} bytes", name.text),
            );
            name.text.to_string()
        }
        None => name.text.to_string(),
    };
    types.push(Type { name: full_name, ..Type::default() });
    TypeId::new(types.len() - 1)
}
