/// Hex digits that stand for `text`. They are stored in names and ids, so they must never change.
pub fn hex_digest(text: &str, digits: usize) -> String {
    let digest = ring::digest::digest(&ring::digest::SHA256, text.as_bytes());
    hex::encode(&digest.as_ref()[..digits / 2])
}
