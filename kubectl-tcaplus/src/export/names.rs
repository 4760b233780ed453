//! What to call a stored file. The service takes any text for a name, and a ConfigMap or a folder does not.

use tcaplus_planner::{hex_digest, without_file_prefix};
use tcaplus_schema::key_of;
use tcaplus_tencent::FileContent;

/// Leaves room in a key, and in a file's name, for the id that tells namesakes apart.
const LONGEST: usize = 220;

/// The name that the service's own imports find.
pub fn stored(file: &FileContent) -> String {
    format!("{}.proto", file.name.trim_end_matches(".proto"))
}

/// The name that its author gave it.
pub fn own(file: &FileContent) -> String {
    let stored = stored(file);
    without_file_prefix(&stored).map(Into::into).unwrap_or(stored)
}

/// Whether an operator wrote it from a schema.
pub fn is_rendered(file: &FileContent) -> bool {
    let hash = without_file_prefix(&file.name).and_then(|name| name.strip_prefix("kept")?.split_once('_'));
    hash.is_some_and(|(hash, _)| hash.len() == 8 && hash.bytes().all(|digit| digit.is_ascii_hexdigit()))
}

/// A ConfigMap key, which is also one plain part of a path on every system.
pub fn key(own: &str) -> String {
    let is_plain = |key: &String| {
        key.len() <= LONGEST
            && !key.starts_with(['.', '-'])
            && key.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.'))
    };
    let path = own.replace('\\', "/");
    let candidates = [Some(path.clone()), key_of(&path).ok(), path.rsplit('/').next().map(Into::into)];
    candidates
        .into_iter()
        .flatten()
        .find(is_plain)
        .unwrap_or_else(|| format!("file-{}.proto", hex_digest(own, 10)))
}

/// Points imports at the new names. Files need not be UTF-8, and stay as they are otherwise.
pub fn with_imports(bytes: &[u8], renamed: &[(String, String)]) -> Vec<u8> {
    let (mut rewritten, mut previous) = (Vec::with_capacity(bytes.len()), None);
    for piece in bytes.split_inclusive(|byte| matches!(byte, b'"' | b'\'')) {
        let (&end, text) = piece.split_last().expect("a piece is not empty");
        match renamed.iter().find(|(old, _)| previous == Some(end) && old.as_bytes() == text) {
            Some((_, new)) => rewritten.extend(new.bytes().chain([end])),
            None => rewritten.extend(piece),
        }
        previous = Some(end);
    }
    rewritten
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_leads_out_of_the_folder() {
        for (own, expected) in [
            ("game.proto", "game.proto"),
            ("mail__types.proto", "mail__types.proto"),
            ("mail/types.proto", "mail__types.proto"),
            ("../../up.proto", "up.proto"),
            ("a/.proto", "a__.proto"),
            ("/root.proto", "root.proto"),
            ("C:\\tables\\game.proto", "game.proto"),
        ] {
            assert_eq!(key(own), expected);
        }
        for own in
            [".proto", "...proto", "玩家.proto", "a b.proto", "-o.proto", "a\0.proto", &"a".repeat(300)]
        {
            assert_eq!(key(own), format!("file-{}.proto", hex_digest(own, 10)));
        }
    }

    #[test]
    fn only_a_whole_quoted_name_is_rewritten() {
        let renamed = [("a.proto".to_owned(), "b.proto".to_owned())];
        let text = b"// it's \xb5 a.proto\nimport 'a.proto'; import \"aa.proto\"; import \"a.proto\";";
        let expected = b"// it's \xb5 a.proto\nimport 'b.proto'; import \"aa.proto\"; import \"b.proto\";";
        assert_eq!(with_imports(text, &renamed), expected);
    }
}
