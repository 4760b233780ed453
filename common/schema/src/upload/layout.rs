//! Shares out a schema's types among files: one package and syntax in each, and no circle of imports.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use crate::{
    limits, link,
    model::{Field, Schema, Syntax, Type},
};

/// What has a name in a package or a message.
#[derive(Clone, Copy)]
pub enum Item<'a> {
    Type(&'a Type),
    /// With the message that it extends.
    Extension(&'a Type, &'a Field),
    /// A message that only holds other items.
    Scope,
}

pub struct File {
    pub package: String,
    pub syntax: Syntax,
    /// The full names of its outermost items.
    pub items: Vec<String>,
    /// Positions among the files.
    pub imports: BTreeSet<usize>,
    pub builtin_imports: BTreeSet<&'static str>,
}

pub struct Layout<'a> {
    pub schema: &'a Schema,
    /// By full name.
    pub items: BTreeMap<String, Item<'a>>,
    pub files: Vec<File>,
}

/// An outermost item, with all that is declared inside it.
#[derive(Default)]
struct Block<'a> {
    syntax: Option<Syntax>,
    /// The full names of the types that it names.
    uses: BTreeSet<&'a str>,
}

impl<'a> Layout<'a> {
    /// A name does not say where its package ends, so that is before the first part that is one of the
    /// schema's types or of the users' `messages`.
    pub fn new(schema: &'a Schema, messages: &HashSet<String>) -> Self {
        let own = || schema.types.iter().filter(|ty| link::builtin_home(&ty.name).is_none());
        let mut items: BTreeMap<_, _> = own().map(|ty| (ty.name.clone(), Item::Type(ty))).collect();
        for ty in own() {
            items.extend(extensions(ty).map(|(name, field)| (name, Item::Extension(ty, field))));
        }
        let types: HashSet<_> = own().map(|ty| ty.name.as_str()).collect();
        let outermost = |name: &str| {
            let mut outer = name.match_indices('.').map(|(at, _)| &name[..at]);
            outer.find(|&outer| types.contains(outer) || messages.contains(outer)).unwrap_or(name).to_owned()
        };
        let type_of = |field: &Field| Some(schema.ty(field.ty.target()?).name.as_str());

        let mut blocks: BTreeMap<String, Block<'_>> = BTreeMap::new();
        for (name, item) in items.clone() {
            let top = outermost(&name);
            for (at, _) in name.match_indices('.').filter(|&(at, _)| at >= top.len()) {
                items.entry(name[..at].to_owned()).or_insert(Item::Scope);
            }
            let block = blocks.entry(top).or_default();
            match item {
                Item::Type(ty) => {
                    block.syntax = block.syntax.or(ty.syntax());
                    block.uses.extend(
                        ty.fields().iter().filter(|f| !ty.is_extension(f.number)).filter_map(type_of),
                    );
                }
                Item::Extension(ty, field) => {
                    block.syntax = Some(Syntax::Proto2);
                    block.uses.extend(type_of(field).into_iter().chain([ty.name.as_str()]));
                }
                Item::Scope => {}
            }
        }
        // Format 1 does not record an enum's syntax; proto3 can use only its own.
        let in_proto3 = blocks.values().filter(|block| block.syntax == Some(Syntax::Proto3));
        let open: HashSet<_> = in_proto3.flat_map(|block| &block.uses).map(|name| outermost(name)).collect();
        let kinds: Vec<_> = (blocks.iter())
            .map(|(top, block)| {
                (parent(top), block.syntax.map_or(open.contains(top), |s| s == Syntax::Proto3))
            })
            .collect();
        let positions: HashMap<_, _> = blocks.keys().zip(0..).collect();
        let position = |name: &&str| positions.get(&outermost(name)).copied();
        let uses: Vec<Vec<usize>> =
            blocks.values().map(|b| b.uses.iter().filter_map(position).collect()).collect();

        let keys: Vec<_> = levels(&kinds, &uses).into_iter().zip(&kinds).collect();
        let order = Vec::from_iter(keys.iter().collect::<BTreeSet<_>>());
        let file_of = |block: usize| order.partition_point(|&key| *key < keys[block]);
        let file = |&&(_, &(package, is_proto3)): &&(usize, &(&str, bool))| File {
            package: package.to_owned(),
            syntax: if is_proto3 { Syntax::Proto3 } else { Syntax::Proto2 },
            items: Vec::new(),
            imports: BTreeSet::new(),
            builtin_imports: BTreeSet::new(),
        };
        let mut files: Vec<_> = order.iter().map(file).collect();
        for (at, (top, block)) in blocks.iter().enumerate() {
            let file = &mut files[file_of(at)];
            file.items.push(top.clone());
            file.imports
                .extend(uses[at].iter().map(|&used| file_of(used)).filter(|&used| used != file_of(at)));
            file.builtin_imports.extend(block.uses.iter().filter_map(|name| link::builtin_home(name)));
        }
        Self { schema, items, files }
    }
}

/// For each block, the least level that is above those it uses of another kind, and not below the rest.
fn levels<K: PartialEq>(kinds: &[K], uses: &[Vec<usize>]) -> Vec<usize> {
    let mut users = vec![Vec::new(); uses.len()];
    uses.iter().enumerate().for_each(|(user, used)| used.iter().for_each(|&used| users[used].push(user)));
    let (mut levels, mut pending) = (vec![0; uses.len()], Vec::from_iter(0..uses.len()));
    while let Some(used) = pending.pop() {
        for &user in &users[used] {
            // A circle across packages ends at the limit, and compiling then reports it.
            let least = (levels[used] + usize::from(kinds[user] != kinds[used])).min(limits::IMPORT_DEPTH);
            if levels[user] < least {
                levels[user] = least;
                pending.push(user);
            }
        }
    }
    levels
}

/// A message's extensions, by their full names.
pub fn extensions(ty: &Type) -> impl Iterator<Item = (String, &Field)> {
    let scopes = ty.traits().extensions.iter();
    scopes.filter_map(|(&number, scope)| ty.field(number).map(|field| (join(scope, &field.name), field)))
}

pub fn parent(name: &str) -> &str {
    name.rsplit_once('.').map_or("", |(parent, _)| parent)
}

pub fn join(scope: &str, name: &str) -> String {
    if scope.is_empty() { name.to_owned() } else { format!("{scope}.{name}") }
}
