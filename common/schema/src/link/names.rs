//! Names as code generators spell them.

/// A name as `protoc` compares them for generated code: without case or underscores.
pub fn folded(name: &str) -> String {
    let mut folded = name.to_ascii_lowercase();
    folded.retain(|c| c != '_');
    folded
}

pub fn pascal_case(name: &str) -> String {
    let words = name.split('_').filter_map(|word| word.split_at_checked(1));
    words.map(|(initial, rest)| initial.to_ascii_uppercase() + rest).collect()
}
