//! The trees of the built-in files, and the users' copies of those files.

use std::sync::OnceLock;

use crate::{
    builtin::{BUILTINS, LATER_OPTIONS, is_options_name},
    diagnostic::Report,
    key,
    source::FileId,
    syntax::{self, ast},
};

/// Parsed on first use.
pub fn tree(id: FileId) -> &'static ast::File<'static> {
    static TREES: [OnceLock<ast::File<'static>>; BUILTINS.len()] =
        [const { OnceLock::new() }; BUILTINS.len()];
    TREES[id.index()].get_or_init(|| parse(id, BUILTINS[id.index()].text))
}

/// The path of the built-in file that declares a type.
pub fn home(full_name: &str) -> Option<&'static str> {
    let outermost = full_name.strip_prefix("google.protobuf.")?.split('.').next()?;
    BUILTINS.iter().map(|builtin| builtin.path).find(|path| {
        FileId::builtin(path).map(tree).is_some_and(|tree| {
            let messages = tree.messages.iter().map(|message| (message.parent, &message.name));
            let mut types = messages.chain(tree.enums.iter().map(|source| (source.parent, &source.name)));
            types.any(|(parent, name)| parent.is_none() && name.text == outermost)
        })
    })
}

pub fn later_options() -> &'static ast::File<'static> {
    static TREE: OnceLock<ast::File<'static>> = OnceLock::new();
    TREE.get_or_init(|| parse(FileId::DESCRIPTOR, LATER_OPTIONS))
}

fn parse(id: FileId, text: &'static str) -> ast::File<'static> {
    syntax::parse(id, text, &mut Report::default()).expect("built-in files parse")
}

/// The built-in file that one of the users' files is a copy of.
pub fn original_of(name: &str, tree: &ast::File<'_>) -> Option<FileId> {
    let declares_key = || extension_names(tree).any(|name| name == "tcaplus_primary_key");
    match tree.package.as_ref().map(|package| &*package.text) {
        _ if is_options_name(name) => Some(FileId::OPTIONS),
        Some("tcaplusservice") if declares_key() && tree.messages.is_empty() && tree.enums.is_empty() => {
            Some(FileId::OPTIONS)
        }
        Some("google.protobuf") => {
            let path = key::path_of(name).to_ascii_lowercase();
            let name = path.rsplit_once("google/protobuf/").map_or(&*path, |(_, name)| name);
            FileId::builtin(&format!("google/protobuf/{name}"))
        }
        _ => None,
    }
}

pub fn extension_names<'a>(tree: &'a ast::File<'_>) -> impl Iterator<Item = &'a str> {
    tree.extends.iter().flat_map(|extend| &extend.fields).map(|field| &*field.name.text)
}
