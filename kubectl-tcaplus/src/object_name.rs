//! Names of objects, and the suffix that kustomize gives a generated ConfigMap.

const LENGTH: usize = 10;
/// No vowel and no digit that looks like one, so that a suffix spells no word.
const ALPHABET: &[u8; 16] = b"2456789bcdfghkmt";

/// Why the API server would refuse a name.
pub fn fault(name: &str) -> Option<String> {
    let is_label = |label: &str| {
        let is_allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
        !label.is_empty() && label.trim_matches('-') == label && label.bytes().all(is_allowed)
    };
    (name.len() > 253 || !name.split('.').all(is_label)).then(|| {
        format!(
            "\"{name:.80}\" cannot be an object's name; use 1 to 253 lower-case letters, digits, '-' and '.'"
        )
    })
}

/// `digest` is `sha256:` and hex digits.
pub fn with_hash(name: &str, digest: &str) -> String {
    let digits = digest.trim_start_matches("sha256:").chars().filter_map(|digit| digit.to_digit(16));
    let suffix: String = digits.take(LENGTH).map(|digit| char::from(ALPHABET[digit as usize])).collect();
    format!("{name}-{suffix}")
}

pub fn without_hash(name: &str) -> &str {
    let is_hash =
        |suffix: &str| suffix.len() == LENGTH && suffix.bytes().all(|byte| ALPHABET.contains(&byte));
    name.rsplit_once('-').filter(|(_, suffix)| is_hash(suffix)).map_or(name, |(name, _)| name)
}
