//! What a scalar means to kubectl, which follows YAML 1.1.

/// A value that is neither a map nor a list.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Scalar<'a> {
    /// `null`, `~` or nothing.
    Null,
    /// Also `yes`, `no`, `on` and `off`.
    Bool(bool),
    /// A whole number or a fraction.
    Number(f64),
    /// Anything else.
    Text(&'a str),
}

impl<'a> Scalar<'a> {
    /// The meaning of text that has no quotes.
    pub(super) fn of_plain(text: &'a str) -> Self {
        match text {
            "" | "~" | "null" | "Null" | "NULL" => Self::Null,
            "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => {
                Self::Bool(true)
            }
            "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => {
                Self::Bool(false)
            }
            _ => number(text).map_or(Self::Text(text), Self::Number),
        }
    }
}

/// One that overflows, as the commit `48e7315` does, is text.
fn number(text: &str) -> Option<f64> {
    if !text.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '+' | '-' | '.')) {
        return None;
    }
    let text = text.replace('_', "");
    let sign = if text.starts_with('-') { -1.0 } else { 1.0 };
    let digits = text.strip_prefix(['+', '-']).unwrap_or(&text).to_ascii_lowercase();
    let whole = [("0x", 16), ("0o", 8), ("0b", 2), ("0", 8)]
        .into_iter()
        .find_map(|(prefix, radix)| u64::from_str_radix(digits.strip_prefix(prefix)?, radix).ok());
    whole.map(|whole| sign * whole as f64).or_else(|| text.parse().ok()).filter(|number| number.is_finite())
}

/// The size of a string as kubectl writes it, with `<`, `>` and `&` as six-character escapes.
pub fn json_bytes(text: &str) -> usize {
    let size = |byte| match byte {
        b'"' | b'\\' | b'\n' | b'\r' | b'\t' => 2,
        b'<' | b'>' | b'&' | ..b' ' => 6,
        _ => 1,
    };
    text.bytes().map(size).sum::<usize>() + 2
}
