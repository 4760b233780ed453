/// Ten hex digits that stand for `text`. They are stored in names, so they must never change.
pub fn short_hash(text: &str) -> String {
    let digest = ring::digest::digest(&ring::digest::SHA256, text.as_bytes());
    digest.as_ref()[..5].iter().map(|byte| format!("{byte:02x}")).collect()
}
