//! Joins parsed files into one set of types, with the checks that `protoc` makes.

mod builtin;
mod enums;
mod extensions;
mod fields;
mod imports;
mod linker;
mod names;
mod numbers;
mod option_rules;
mod options;
mod standard;
mod symbols;
mod takes;

pub(crate) use self::{
    builtin::home as builtin_home,
    imports::{Units, resolve_imports},
    linker::Extension,
    options::TableOption,
};
use self::{
    linker::{Extensions, Linker},
    standard::Place,
    symbols::{Scopes, SymbolId, Symbols},
};
use crate::{
    diagnostic::Report,
    model::{Message, Shape, Traits, Type, TypeId},
    syntax::ast,
};

/// Every message and enum of the files.
#[derive(Default)]
pub(crate) struct Linked<'a> {
    pub types: Vec<Type>,
    /// The users' own messages, in the order of their ids.
    pub messages: Vec<Declared<'a>>,
    pub extensions: Vec<Extension>,
}

impl Linked<'_> {
    fn define(&mut self, id: TypeId, (shape, traits): (Shape, Traits)) {
        self.types[id.index()].shape = shape;
        self.types[id.index()].edit_traits(|own| *own = traits);
    }
}

pub(crate) struct Declared<'a> {
    pub id: TypeId,
    pub source: &'a ast::Message<'a>,
    pub options: Vec<TableOption<'a>>,
}

pub(crate) fn link<'a>(units: &'a Units<'a>, report: &mut Report) -> Linked<'a> {
    let mut symbols = Symbols::new();
    let mut linked = Linked::default();
    let scopes: Vec<_> = units.iter().map(|unit| symbols.declare(unit, &mut linked.types, report)).collect();
    let mut extensions = Extensions::default();
    for (unit, scopes) in units.iter().zip(&scopes) {
        let (symbols, extensions, report) = (&symbols, &mut extensions, &mut *report);
        Linker { units, unit, symbols, extensions, report }.file(scopes, &mut linked);
    }
    Linked { extensions: extensions.fields, ..linked }
}

impl<'a> Linker<'a, '_> {
    fn file(&mut self, scopes: &Scopes, linked: &mut Linked<'a>) {
        let (tree, by_name_only) = (self.unit.tree, self.unit.id.describes_protobuf());
        for (source, &(scope, id)) in tree.messages.iter().zip(&scopes.messages) {
            if by_name_only {
                let message = Message { syntax: tree.syntax, ..Message::default() };
                linked.define(id, (Shape::Message(message), Traits::NONE));
            } else {
                linked.define(id, self.message(source, scope));
            }
            if self.unit.id.is_users() {
                let options = self.table_options(&source.options, scopes.of(source.parent));
                linked.messages.push(Declared { id, source, options });
            }
        }
        for (source, &id) in tree.enums.iter().zip(&scopes.enums) {
            linked.define(id, self.enumeration(source, scopes.of(source.parent)));
        }
        if self.unit.id.is_users() {
            self.options(&tree.options, Place::File, scopes.package);
            self.check_lite_runtime();
            let package = tree.package.as_ref().map_or("", |name| &name.text);
            for extend in &tree.extends {
                let outer = extend.parent.map(|index| &linked.types[scopes.messages[index].1.index()].name);
                self.extend(extend, scopes.of(extend.parent), &outer.map_or(package, |name| name).into());
            }
            tree.services.iter().for_each(|service| self.service(service, scopes.package));
        }
    }

    fn service(&mut self, service: &'a ast::Service<'a>, scope: SymbolId) {
        self.options(&service.options, Place::Service, scope);
        for method in &service.methods {
            self.options(&method.options, Place::Method, scope);
            self.message_named(&method.request, scope);
            self.message_named(&method.response, scope);
        }
    }
}
