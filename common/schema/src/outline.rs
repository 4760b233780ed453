//! A quick look at one file, for picking a schema out of a large tree.

use crate::{
    diagnostic::{Location, Sweep},
    syntax::{
        lexer::{Kind, Lexer},
        literal,
    },
    text,
};

const KEY_OPTION: &str = "tcaplus_primary_key";

/// An import statement.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Import {
    /// The path, for [`Keys::find`](crate::Keys::find).
    pub path: String,
    /// Where the path is written.
    pub location: Location,
}

/// Whether a file has to be compiled to learn its tables. It is false only if the file surely means
/// to declare none: a table with a syntax error, a misspelt option or the wrong encoding counts.
pub fn may_declare_table(bytes: &[u8]) -> bool {
    let (mut text, _) = text::decode(bytes);
    if text.contains('\0') {
        // UTF-16 without a mark, which the compiler has to refuse aloud.
        text = text.replace('\0', "").into();
    }
    let text = text.to_ascii_lowercase();
    if !text.contains("tcaplus") {
        return false;
    }
    let (mut previous, mut in_option_name) = ("", false);
    Lexer::new(&text).any(|(_, range)| {
        let token = &text[range];
        // A copy of the options file declares the key's option as a string, and sets nothing.
        let names_key = token.contains(KEY_OPTION) && previous != "string";
        in_option_name = match token {
            "option" => true,
            "=" | ";" | "{" => false,
            _ => in_option_name,
        };
        previous = token;
        names_key || (in_option_name && token.starts_with("tcaplus"))
    })
}

/// The imports of a file, whatever else is wrong with it. `name` is only put into their locations.
pub fn imports(name: &str, bytes: &[u8]) -> Vec<Import> {
    let (text, _) = text::decode(bytes);
    let mut tokens = Lexer::new(&text).peekable();
    let (mut imports, mut sweep) = (Vec::new(), Sweep::new(name, &text));
    while let Some((_, range)) = tokens.next() {
        if &text[range] != "import" {
            continue;
        }
        tokens.next_if(|(_, range)| matches!(&text[range.clone()], "public" | "weak"));
        let (mut path, mut written) = (Vec::new(), None);
        while let Some((_, range)) = tokens.next_if(|(kind, _)| matches!(kind, Ok(Kind::String))) {
            // A bad escape is the compiler's to report.
            _ = literal::unescape(&text[range.clone()], &mut path);
            written.get_or_insert(range.clone()).end = range.end;
        }
        if let Some(range) = written {
            imports.push(Import { path: String::from_utf8_lossy(&path).into(), location: sweep.to(range) });
        }
    }
    imports
}
