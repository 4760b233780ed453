//! Standard output and standard error, and the words that every command uses.

use std::{
    fmt::Display,
    io::{BufWriter, ErrorKind, Write},
};

use annotate_snippets::renderer::{AnsiColor, Style};
use anstream::adapter::strip_str;
use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::outcome::Outcome;

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const HELD: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const STRONG: Style = Style::new().bold();

/// Writes for people to standard output, without colour unless that is a terminal.
pub fn print(text: impl Display) -> Result<()> {
    print_exactly(inert(text))
}

/// Writes for a program.
pub fn print_exactly(text: impl Display) -> Result<()> {
    stream(|stdout| write!(stdout, "{text}"))
}

/// As [`print_exactly`], for output that is not held in memory.
pub fn stream(write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<()> {
    let mut stdout = BufWriter::with_capacity(1 << 16, anstream::stdout().lock());
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        // The reader has seen enough, as `head` does; the exit status still gives the verdict.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

/// CI runners take orders from a job's log: GitHub from a line that starts with `::`, and it, Azure Pipelines and
/// TeamCity from a marker anywhere. A backslash keeps users' text from being one.
fn inert(text: impl Display) -> String {
    let text = ["##", "##vso", "##teamcity"]
        .iter()
        .fold(text.to_string(), |text, marker| text.replace(&format!("{marker}["), &format!("{marker}\\[")));
    let is_command =
        |line: &str| line.contains("::") && strip_str(line).to_string().trim_start().starts_with("::");
    let escape = |line: &str| if is_command(line) { line.replacen(':', "\\:", 1) } else { line.to_owned() };
    text.split_inclusive('\n').map(escape).collect()
}

pub fn note(message: impl Display) {
    anstream::eprintln!("{HELD}note{HELD:#}: {}", inert(message));
}

pub fn warn(message: impl Display) {
    anstream::eprintln!("{HELD}warning{HELD:#}: {}", inert(message));
}

pub fn complain(message: impl Display) {
    anstream::eprintln!("{BAD}error{BAD:#}: {}", inert(message));
}

pub fn refuse(message: impl Display) -> Outcome {
    complain(message);
    Outcome::Refused
}

/// A bar on standard error, drawn only if that is a terminal. It leaves nothing behind.
pub fn progress(action: &'static str, total: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix} [{bar:30}] {pos}/{len} {elapsed} {wide_msg}");
    ProgressBar::new(total as u64)
        .with_style(style.expect("the template is valid").progress_chars("=> "))
        .with_prefix(action)
        .with_finish(ProgressFinish::AndClear)
}

pub fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first few, and the number of the rest.
pub fn list(items: impl IntoIterator<Item: Display>) -> String {
    const SHOWN: usize = 5;
    let mut items = items.into_iter();
    let shown = Vec::from_iter(items.by_ref().take(SHOWN).map(|item| item.to_string())).join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
