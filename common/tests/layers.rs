//! Imports run one way: `lib.rs` lists its modules in groups, and each may use only the groups below it.

use std::{fs, path::Path};

fn text_of(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| text_of(&entry.unwrap().path())).collect(),
        Err(_) => fs::read_to_string(path.with_extension("rs")).unwrap(),
    }
}

/// The first segment of each path that follows `crate::`.
fn imports(text: &str) -> Vec<&str> {
    let word = |text: &'_ str| text.find(|c: char| !(c.is_alphanumeric() || c == '_')).unwrap_or(text.len());
    let mut found = Vec::new();
    for path in text.split("crate::").skip(1) {
        let (mut depth, mut starts) = (0, vec![0]);
        for (at, character) in path.char_indices().take_while(|_| path.starts_with('{')) {
            depth += i32::from(character == '{') - i32::from(character == '}');
            match (depth, character) {
                (0, _) => break,
                (1, '{' | ',') => starts.push(at + 1),
                _ => {}
            }
        }
        found.extend(
            starts.into_iter().map(|start| path[start..].trim_start()).map(|rest| &rest[..word(rest)]),
        );
    }
    found.retain(|name| !name.is_empty());
    found
}

#[test]
fn each_module_imports_only_from_those_below_it() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let lib = text_of(&source.join("lib"));
    let modules = |group: &str| -> Vec<String> {
        let declared = group.lines().filter_map(|line| line.trim_start_matches("pub ").strip_prefix("mod "));
        declared.map(|name| name.trim_end_matches(';').to_owned()).collect()
    };
    let groups: Vec<_> = lib.split("\n\n").map(modules).filter(|group| !group.is_empty()).collect();
    assert_eq!(groups[0], ["process"]);

    for (level, group) in groups.iter().enumerate() {
        let below = groups[level + 1..].concat();
        for module in group {
            for import in imports(&text_of(&source.join(module))) {
                assert!(below.iter().any(|allowed| allowed == import), "{module} imports crate::{import}");
            }
        }
    }
}
