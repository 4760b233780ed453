//! Imports run one way: between crates, and between the modules of each.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
    process::Command,
};

use serde_json::Value;
use syn::{UseTree, visit::Visit};
use tcaplus_testkit::{repo_root, stdout_of};

/// The segments of a path, from the crate's root.
type Name = Vec<String>;

/// What the modules of one crate name, outside their tests.
#[derive(Default)]
struct Imports {
    current: Name,
    modules: BTreeSet<Name>,
    /// Each path as it is written, with the module that has it.
    paths: Vec<(Name, Name)>,
    /// The path that a `use` gave this name to.
    aliases: BTreeMap<Name, Name>,
}

impl Imports {
    fn read(&mut self, path: &Path) {
        let (outer, name) = (self.current.clone(), path.file_stem().unwrap().to_str().unwrap());
        if !["src", "lib", "main", "mod"].contains(&name) {
            self.current.push(name.into());
        }
        self.modules.insert(self.current.clone());
        match fs::read_dir(path) {
            _ if name == "tests" => {}
            Ok(entries) => entries.for_each(|entry| self.read(&entry.unwrap().path())),
            Err(_) if path.extension().is_some_and(|extension| extension == "rs") => {
                self.visit_file(&syn::parse_file(&fs::read_to_string(path).unwrap()).unwrap())
            }
            Err(_) => {}
        }
        self.current = outer;
    }

    fn add_use(&mut self, mut path: Name, tree: &UseTree) {
        let (item, alias) = match tree {
            UseTree::Path(next) => {
                return self.add_use([path, vec![next.ident.to_string()]].concat(), &next.tree);
            }
            UseTree::Group(group) => return group.items.iter().for_each(|it| self.add_use(path.clone(), it)),
            UseTree::Glob(_) => return self.paths.push((self.current.clone(), path)),
            UseTree::Name(it) => (&it.ident, &it.ident),
            UseTree::Rename(it) => (&it.ident, &it.rename),
        };
        path.push(item.to_string());
        self.aliases.insert([self.current.clone(), vec![alias.to_string()]].concat(), path.clone());
        self.paths.push((self.current.clone(), path));
    }

    /// The module that defines what `path` names, behind any re-export. For another crate's item, `from`.
    fn home(&self, from: &Name, path: &[String]) -> Name {
        let mut module = from.clone();
        for (position, segment) in path.iter().enumerate() {
            let inner = [module.clone(), vec![segment.clone()]].concat();
            match (segment.as_str(), self.aliases.get(&inner)) {
                ("crate", _) => module.clear(),
                ("super", _) => drop(module.pop()),
                ("self", _) => {}
                _ if self.modules.contains(&inner) => module = inner,
                (_, Some(target)) if position > 0 => return self.home(&module, target),
                _ => break,
            }
        }
        module
    }

    /// The imports between siblings that lie on a circle. A module is part of its parent, so those two make none.
    fn circles(&self) -> Vec<String> {
        let between_siblings = |(from, path): &(Name, Name)| {
            let to = self.home(from, path);
            let level = from.iter().zip(&to).position(|(a, b)| a != b)?;
            Some((from[..=level].join("::"), to[..=level].join("::")))
        };
        let mut edges: BTreeSet<_> = self.paths.iter().filter_map(between_siblings).collect();
        loop {
            let (importers, imported): (BTreeSet<_>, BTreeSet<_>) = edges.iter().cloned().unzip();
            if importers == imported {
                return edges.iter().map(|(from, to)| format!("{from} -> {to}")).collect();
            }
            edges.retain(|(from, to)| imported.contains(from) && importers.contains(to));
        }
    }
}

impl Visit<'_> for Imports {
    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        if module.ident != "tests" {
            self.current.push(module.ident.to_string());
            self.modules.insert(self.current.clone());
            syn::visit::visit_item_mod(self, module);
            self.current.pop();
        }
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_use(Name::new(), &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.paths
            .push((self.current.clone(), path.segments.iter().map(|it| it.ident.to_string()).collect()));
        syn::visit::visit_path(self, path);
    }
}

fn cargo(arguments: &str) -> String {
    stdout_of(Command::new(env!("CARGO")).current_dir(repo_root()).args(arguments.split(' '))).unwrap()
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    let workspace: Value = serde_json::from_str(&cargo("metadata --no-deps --format-version 1")).unwrap();
    let mut circles = BTreeMap::new();
    for package in workspace["packages"].as_array().unwrap() {
        let mut imports = Imports::default();
        imports.read(&Path::new(package["manifest_path"].as_str().unwrap()).with_file_name("src"));
        assert!(!imports.paths.is_empty(), "nothing was read of {}", package["name"]);
        circles.insert(package["name"].as_str().unwrap(), imports.circles());
    }
    circles.retain(|_, edges| !edges.is_empty());
    assert!(circles.is_empty(), "{circles:#?}");
}

#[test]
fn a_circle_is_found_at_any_level_and_behind_a_re_export() {
    let source = "mod outer {
        pub use a::A;
        mod a { mod deep { fn f() { super::super::b::g() } } }
        mod b { use crate::outer::{A, c}; }
        mod c {}
    }";
    let mut imports = Imports::default();
    imports.visit_file(&syn::parse_file(source).unwrap());
    assert_eq!(imports.circles(), ["outer::a -> outer::b", "outer::b -> outer::a"]);
}

#[test]
fn no_crate_depends_on_what_it_must_not_know() {
    for (package, allowed, forbidden) in [
        ("tcaplus-runtime", &["tcaplus-net"][..], &[][..]),
        ("tcaplus-tencent", &["tcaplus-net"], &["k8s-openapi", "kube"]),
        ("tcaplus-schema", &[], &["k8s-openapi", "kube", "tokio"]),
    ] {
        let tree = cargo(&format!("tree --locked --edges normal --prefix none --package {package}"));
        for dependency in tree.lines().skip(1).filter_map(|line| line.split(' ').next()) {
            let is_ours = dependency.starts_with("tcaplus-");
            let may_know =
                if is_ours { allowed.contains(&dependency) } else { !forbidden.contains(&dependency) };
            assert!(may_know, "{package} depends on {dependency}");
        }
    }
}
