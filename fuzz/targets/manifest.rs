//! Reads a manifest, walks each object in it, and compiles its schemas.

#![no_main]

use kubectl_tcaplus::manifest::{self, Node};
use libfuzzer_sys::fuzz_target;

fuzz_target!(|input: &[u8]| {
    let read = manifest::visit(input, |object| {
        walk(object.node, input.len() + 1);
        assert!(!object.found.owner.to_string().contains(char::is_control));
        if let Ok(content) = &object.found.content {
            assert!(content.files.iter().map(|(key, _)| key).eq(object.spans.keys()));
            _ = tcaplus_schema::compile(&content.files);
        }
    });
    if let Err(error) = read {
        assert!(!error.to_string().contains(char::is_control));
    }
});

/// Each value is exactly one of a scalar, a map and a list, and lies within the text.
fn walk(node: Node<'_>, most_lines: usize) {
    assert!((1..=most_lines + 1).contains(&node.line()));
    let (members, items) = (node.members(), node.items());
    assert_eq!([node.scalar().is_some(), members.is_some(), items.is_some()].map(u8::from).iter().sum::<u8>(), 1);
    let values = members.into_iter().flatten().map(|(_, (_, value))| value);
    values.chain(items.into_iter().flatten()).for_each(|value| walk(value, most_lines));
}
