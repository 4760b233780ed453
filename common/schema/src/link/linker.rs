//! What the checks of one file share.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use super::{
    imports::{Unit, Units},
    symbols::{Kind, SymbolId, Symbols},
};
use crate::{
    diagnostic::Report,
    model::{Field, Ranges, TypeId},
    source::{FileId, Span},
    syntax::ast,
};

/// Checks one file against the names of all.
pub struct Linker<'a, 'l> {
    pub units: &'a Units<'a>,
    pub unit: &'a Unit<'a>,
    pub symbols: &'l Symbols<'a>,
    pub extensions: &'l mut Extensions,
    pub report: &'l mut Report,
}

/// The numbers that messages set aside for extensions, and those that each file takes.
#[derive(Default)]
pub struct Extensions {
    pub offered: HashMap<TypeId, Offer>,
    pub taken: HashSet<(FileId, TypeId, i32)>,
    pub fields: Vec<Extension>,
}

/// Worked out once for each extended message, however many fields extend it.
pub struct Offer {
    pub numbers: Ranges,
    pub is_message_set: bool,
}

/// A field that extends one of the users' messages.
pub struct Extension {
    pub extendee: TypeId,
    pub extendees_file: FileId,
    /// The package or message that declares it.
    pub scope: Arc<str>,
    pub field: Field,
    pub span: Span,
}

impl<'a> Linker<'a, '_> {
    pub fn message_named(
        &mut self,
        name: &ast::Name<'_>,
        scope: SymbolId,
    ) -> Option<(TypeId, &'a ast::Message<'a>)> {
        if let Kind::Message(id, message) = self.type_named(name, scope)? {
            return Some((id, message));
        }
        self.report.error(name.span, format_args!("{} is not a message", name.text));
        None
    }

    /// A message or an enum.
    pub fn type_named(&mut self, name: &ast::Name<'_>, scope: SymbolId) -> Option<Kind<'a>> {
        match self.symbols.resolve(&name.text, scope, self.unit, Kind::is_type) {
            Ok(kind) if kind.is_type() => return Some(kind),
            Ok(_) => self.report.error(name.span, format_args!("{} is not a type", name.text)),
            Err(missing) => {
                self.report
                    .error(name.span, format_args!("type {} {}", name.text, missing.explain(self.units)));
            }
        }
        None
    }
}
