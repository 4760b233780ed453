//! YAML documents. Like kubectl, this first cuts the stream at its `---` lines.

use std::io::{BufRead, BufReader, Read};

use base64::{Engine, engine::general_purpose::STANDARD as BASE64};
use libyaml_safer::{EventData, Parser, ScalarStyle, Scanner, TokenData};

use super::{
    error::Error,
    tree::{Builder, Collection, Style},
};

/// The text of each document, and the line on which it starts.
pub fn split(text: &str, first_line: usize) -> impl Iterator<Item = (&str, usize)> {
    let mut lines = text.split_inclusive('\n').zip(first_line..);
    let mut next = Some((0, first_line));
    let mut offset = 0;
    std::iter::from_fn(move || {
        let (start, start_line) = next.take()?;
        for (line, number) in lines.by_ref() {
            let end = offset;
            offset += line.len();
            let Some(rest) = line.strip_prefix("---") else { continue };
            if rest.trim().is_empty() || rest.trim_start().starts_with('#') {
                next = Some((offset, number + 1));
            } else if rest.starts_with([' ', '\t']) {
                next = Some((end, number));
            } else {
                continue;
            }
            return Some((&text[start..end], start_line));
        }
        Some((&text[start..], start_line))
    })
}

/// Builds the one document that [`split`] found.
pub fn build(text: &str, first_line: usize, builder: &mut Builder) -> Result<(), Error> {
    builder.start();
    if text.lines().all(|line| line.is_empty() || line.starts_with("%YAML")) {
        return Ok(());
    }

    let text = text.replace("\r\n", "\n");
    let text = text.trim_start_matches('\u{feff}');
    refuse_comma_after_tag(text, first_line)?;
    let mut parser = Parser::new();
    parser.set_input(input(text));
    loop {
        let event = parser.parse().map_err(|error| syntax_error(&error, text, first_line))?;
        let line = first_line + event.start_mark.line as usize;
        match event.data {
            EventData::StreamStart { .. } | EventData::DocumentStart { .. } => {}
            EventData::Scalar { value, tag, anchor, .. }
                if tag.as_deref() == Some("tag:yaml.org,2002:binary") =>
            {
                let bytes = BASE64.decode(value.replace(['\r', '\n'], ""));
                let bytes =
                    bytes.map_err(|_| Error::Syntax(format!("line {line}: !!binary needs base64")))?;
                builder.scalar(&String::from_utf8_lossy(&bytes), Style::Quoted, line, anchor);
            }
            EventData::Scalar { value, tag, style, anchor, .. } => {
                builder.scalar(&value, style_of(style, tag.as_deref()), line, anchor);
            }
            EventData::MappingStart { anchor, .. } => builder.open(Collection::Map, line, anchor)?,
            EventData::SequenceStart { anchor, .. } => builder.open(Collection::List, line, anchor)?,
            EventData::MappingEnd | EventData::SequenceEnd => builder.close(),
            EventData::Alias { anchor } => builder.alias(&anchor, line)?,
            EventData::DocumentEnd { .. } | EventData::StreamEnd => {
                return check_rest(&text[text.floor_char_boundary(event.start_mark.index as usize)..], line);
            }
        }
    }
}

/// kubectl ends every line with a line feed, the last one too.
fn input(text: &str) -> impl BufRead {
    let last_line_feed: &[u8] = if text.ends_with('\n') { b"" } else { b"\n" };
    BufReader::with_capacity(1024, text.as_bytes().chain(last_line_feed))
}

/// libyaml-safer 0.3 panics on `[!tag, a]`, and kubectl takes that comma for part of the tag. So wherever
/// a word has a comma after a `!`, a copy with a space before that comma is scanned first.
fn refuse_comma_after_tag(text: &str, first_line: usize) -> Result<(), Error> {
    if !text.contains('!') {
        return Ok(());
    }
    let (mut spaced, mut spaces, mut may_be_tag) = (String::new(), Vec::new(), false);
    for c in text.chars() {
        may_be_tag = c == '!' || may_be_tag && !matches!(c, ' ' | '\n');
        if c == ',' && may_be_tag && !spaced.ends_with("!<tag:yaml.org") {
            spaces.push(spaced.len() as u64);
            spaced.push(' ');
        }
        spaced.push(c);
    }
    let mut scanner = Scanner::new();
    scanner.set_input(input(&spaced));
    for token in scanner.take_while(|_| !spaces.is_empty()) {
        let token = token.map_err(|error| syntax_error(&error, text, first_line))?;
        if matches!(token.data, TokenData::Tag { .. }) && spaces.binary_search(&token.end_mark.index).is_ok()
        {
            let line = first_line + token.end_mark.line as usize;
            return Err(Error::Syntax(format!("line {line}: put a space between a tag and a comma")));
        }
    }
    Ok(())
}

fn style_of(style: ScalarStyle, tag: Option<&str>) -> Style {
    match (style, tag.map(|tag| tag.strip_prefix("tag:yaml.org,2002:"))) {
        (ScalarStyle::Plain, None) | (_, Some(Some("null" | "bool" | "int" | "float" | "merge"))) => {
            Style::Plain
        }
        (ScalarStyle::Literal, _) => Style::Literal,
        _ => Style::Quoted,
    }
}

/// kubectl drops what follows a document's end without a word, and other tools apply it.
fn check_rest(rest: &str, line: usize) -> Result<(), Error> {
    let mut lines = rest.split(['\n', '\r']).filter(|line| !line.trim_start().starts_with('#'));
    if lines.any(|line| line.contains(".proto") || line.contains("Tcaplus")) {
        return Err(Error::Syntax(format!(
            "line {line}: a document ends here, and kubectl would drop the rest; start the next one with a \
             line of ---, and end lines with LF or CRLF"
        )));
    }
    Ok(())
}

fn syntax_error(error: &libyaml_safer::Error, text: &str, first_line: usize) -> Error {
    // Only an error about a control character has no position.
    let has_control = |line: &str| line.contains(|c: char| c.is_control() && !c.is_whitespace());
    let index =
        error.problem_mark().map(|mark| mark.line as usize).or_else(|| text.lines().position(has_control));
    let index = index.unwrap_or(0);
    // The causes that cannot be seen in an editor.
    let near = || text.lines().take(index + 1).skip(index.saturating_sub(1));
    let hint = if near().any(|line| line.trim_start_matches(' ').starts_with('\t')) {
        "; indent with spaces, not tabs"
    } else if near().any(|line| line.contains(['\u{a0}', '\u{3000}'])) {
        "; a no-break or wide space there must be a plain one"
    } else {
        ""
    };
    Error::Syntax(format!("line {}: {}{hint}", first_line + index, error.problem()))
}
