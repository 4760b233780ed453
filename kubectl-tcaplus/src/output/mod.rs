//! The last step: a report for people, for scripts, or for a code review.

mod github;
mod gitlab;
mod json;
mod markdown;
mod review;
pub mod text;
mod wording;

use std::{
    fmt,
    io::{self, Write},
};

use anyhow::Result;
use tcaplus_schema::Printable;

use crate::{console, report::Report};

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// With source snippets, and colour on a terminal
    #[default]
    Text,
    /// One JSON object
    Json,
    /// Workflow commands, which GitHub Actions shows on the pull request
    Github,
    /// A Code Quality report, which GitLab shows on the merge request
    Gitlab,
    /// A comment for a pull request
    Markdown,
}

/// For what a cluster holds.
#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum View {
    /// For people
    #[default]
    Text,
    /// One JSON object
    Json,
}

/// For `status`.
#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum FleetView {
    /// For people
    #[default]
    Text,
    /// One JSON object
    Json,
    /// One page, which makes no request
    Html,
}

impl Format {
    pub fn print(self, report: &Report<'_>) -> Result<()> {
        match self {
            Self::Text => console::print(fmt::from_fn(|f| text::report(f, report))),
            Self::Json => print_json(&json::Whole(report)),
            Self::Github => console::print_exactly(fmt::from_fn(|f| github::report(f, report))),
            Self::Gitlab => print_json(&gitlab::issues(report)),
            Self::Markdown => console::print(markdown::comment(report)),
        }
    }
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    console::stream(|stdout| {
        serde_json::to_writer_pretty(Escaping(stdout), value)?;
        stdout.write_all(b"\n")
    })
}

/// Escapes direction marks and hidden characters, which JSON allows raw, and the `##` of a CI runner's commands.
/// serde_json writes whole characters.
struct Escaping<'a>(&'a mut dyn Write);

impl Write for Escaping<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.iter().all(|byte| *byte <= b'~' && *byte != b'#') {
            return self.0.write(bytes);
        }
        let text = str::from_utf8(bytes).map_err(io::Error::other)?.replace("##", r"#\u0023");
        write!(self.0, "{}", Printable(&text).in_json()).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
