//! A rough look at `.proto` text. It only picks files to look at more closely, and errs towards too many.

use std::collections::HashSet;

pub fn words(bytes: &[u8]) -> Vec<String> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    words.map(str::to_owned).collect()
}

/// The names of its messages and enums, and any word that follows those two in a comment.
pub fn type_names(bytes: &[u8]) -> HashSet<String> {
    let words = words(bytes);
    let names = words.array_windows().filter(|[word, _]| word == "message" || word == "enum");
    names.map(|[_, name]| name.clone()).collect()
}
