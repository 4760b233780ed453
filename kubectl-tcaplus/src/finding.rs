//! Errors and warnings, and the places that they and changes point to.

use std::{fmt, path::Path, rc::Rc};

use tcaplus_schema::{Location, Printable, Severity};

/// The path that stands for standard input.
pub const STDIN: &str = "-";

/// A line of a file that was read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Line {
    pub path: Rc<Path>,
    pub number: usize,
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", shown(&self.path), self.number)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Place {
    /// In a `.proto` file of its own.
    File(Location, Line),
    /// In a `.proto` file inside a manifest, and on that line of the manifest.
    Embedded(Location, Line),
    /// In a manifest's own fields.
    Manifest(Line),
}

impl Place {
    /// What an editor or a code review can point at.
    pub fn line(&self) -> &Line {
        let (Self::File(_, line) | Self::Embedded(_, line) | Self::Manifest(line)) = self;
        line
    }

    pub fn location(&self) -> Option<&Location> {
        match self {
            Self::File(location, _) | Self::Embedded(location, _) => Some(location),
            Self::Manifest(_) => None,
        }
    }
}

/// Standard input cannot be opened, so there the file's own name and line say more.
impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Embedded(at, line) if *line.path == *STDIN => {
                write!(f, "{}:{}", Printable(&at.file), at.line)
            }
            _ => self.line().fmt(f),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    pub severity: Severity,
    pub message: String,
    pub place: Option<Box<Place>>,
}

impl Finding {
    pub fn error(message: impl AsRef<str>) -> Self {
        Self { severity: Severity::Error, message: Printable(message.as_ref()).to_string(), place: None }
    }

    pub fn warning(message: impl AsRef<str>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(message) }
    }

    pub fn at(self, place: Place) -> Self {
        Self { place: Some(Box::new(place)), ..self }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub fn label(&self) -> &'static str {
        if self.is_error() { "error" } else { "warning" }
    }
}

/// One line, which editors can follow.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let message = &self.message;
        match self.place.as_deref() {
            Some(Place::File(at, line)) => write!(f, "{line}:{}: {message}", at.column),
            Some(Place::Embedded(at, line)) => {
                write!(f, "{}:{}:{}: {message}", Printable(&at.file), at.line, at.column)?;
                if *line.path == *STDIN { Ok(()) } else { write!(f, " ({line})") }
            }
            Some(Place::Manifest(line)) => write!(f, "{line}: {message}"),
            None => f.write_str(message),
        }
    }
}

/// A path in a message.
pub fn shown(path: &Path) -> String {
    match path.strip_prefix(".") {
        _ if path == STDIN => "standard input".to_owned(),
        Ok(rest) if rest != "" => Printable(&rest.to_string_lossy()).to_string(),
        _ => Printable(&path.to_string_lossy()).to_string(),
    }
}
