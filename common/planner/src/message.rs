//! Makes text fit for a condition or an event: one line, bounded, and the same on every reconcile.

use std::fmt::Display;

use tcaplus_schema::Printable;

/// Leaves room in an event's 1 kB note for the sentence that says what to do.
const LIST_BYTES: usize = 640;

/// As many items as fit, and a count of the rest.
pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    let mut items = items.into_iter();
    let mut text = items.next().map(|first| fit(&first.to_string(), LIST_BYTES)).unwrap_or_default();
    while let Some(item) = items.next() {
        let longer = format!("{text}; {item}");
        if longer.len() > LIST_BYTES {
            return format!("{text}; and {} more", items.count() + 1);
        }
        text = longer;
    }
    text
}

/// Escapes control and direction characters, and cuts to `bytes` between characters with a count of those left out.
pub fn fit(text: &str, bytes: usize) -> String {
    const COUNT_BYTES: usize = 36;
    let line = Printable(text).to_string();
    if line.len() <= bytes {
        return line;
    }
    let (kept, rest) = line.split_at(line.floor_char_boundary(bytes.saturating_sub(COUNT_BYTES)));
    format!("{kept}... ({} more characters)", rest.chars().count())
}

pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_cut_between_characters_with_a_count() {
        assert_eq!(fit(&"表".repeat(100), 43), "表表... (98 more characters)");
        assert_eq!(fit("a\nb\x1b[0m", 43), r"a\nb\u{1b}[0m");
        assert_eq!(fit("a\u{202e}b\u{200f}\u{e0041}", 43), r"a\u{202e}b\u{200f}\u{e0041}");
    }

    #[test]
    fn a_long_list_counts_what_it_leaves_out() {
        assert_eq!(list(["a", "b"]), "a; b");
        let item = "x".repeat(300);
        assert_eq!(list([&item; 7]), format!("{item}; {item}; and 5 more"));
    }
}
