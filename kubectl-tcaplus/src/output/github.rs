//! For GitHub Actions, which turns workflow commands into annotations.

use std::{
    cmp::Reverse,
    fmt::{Formatter, Result},
};

use tcaplus_schema::{Printable, Verdict};

use super::{
    review::Paths,
    wording::{STRICT, endings, titles},
};
use crate::{
    finding::{Finding, Place},
    outcome::Outcome,
    report::{Change, Report, Subject},
};

/// Every line is a command: a bare one could start with a user's `::`. GitHub shows a step's first ten of each level,
/// so the verdicts come first, and the worst of those.
pub fn report(f: &mut Formatter<'_>, report: &Report<'_>) -> Result {
    if report.fails_for_warnings() {
        writeln!(f, "::error::{STRICT}")?;
    }
    let mut endings = Vec::from_iter(report.sections.iter().flat_map(|section| endings(report, section)));
    endings.sort_by_key(|ending| Reverse(ending.conclusion.outcome()));
    for ending in endings {
        let level = if ending.conclusion.outcome() == Outcome::Fine { "notice" } else { "error" };
        writeln!(f, "::{level}::{}", message(&ending.line()))?;
    }
    let paths = Paths::new();
    for section in &report.sections {
        section.all_findings().try_for_each(|(subjects, found)| finding(f, &paths, subjects, found))?;
        section.all_changes().try_for_each(|(_, changed)| change(f, &paths, changed))?;
    }
    Ok(())
}

fn finding(f: &mut Formatter<'_>, paths: &Paths, subjects: Vec<&Subject<'_>>, finding: &Finding) -> Result {
    let (level, place) = (finding.label(), finding.place.as_deref());
    match (place, place.and_then(|place| position(paths, place))) {
        (Some(Place::File(at, _)), Some(position)) => {
            let (column, end) = (at.column, at.column + at.length);
            writeln!(f, "::{level} {position},col={column},endColumn={end}::{}", message(&finding.message))
        }
        (_, position) => {
            let position = position.map(|position| format!(",{position}")).unwrap_or_default();
            writeln!(
                f,
                "::{level} title={}{position}::{}",
                property(&titles(subjects)),
                message(&finding.to_string())
            )
        }
    }
}

fn change(f: &mut Formatter<'_>, paths: &Paths, change: &Change) -> Result {
    let level = match change.verdict {
        Verdict::Safe => "notice",
        Verdict::NeedsApproval => "warning",
        Verdict::Incompatible => "error",
    };
    let Change { rule, message: text, place, .. } = change;
    match position(paths, place) {
        Some(position) => writeln!(f, "::{level} title={rule},{position}::{}", message(text)),
        None => writeln!(f, "::{level} title={rule}::{}", message(&format!("{text} ({place})"))),
    }
}

fn position(paths: &Paths, place: &Place) -> Option<String> {
    Some(format!("file={},line={}", property(&paths.of(place.line())?), place.line().number))
}

fn message(text: &str) -> String {
    Printable(text).to_string().replace('%', "%25")
}

fn property(text: &str) -> String {
    message(text).replace(':', "%3A").replace(',', "%2C")
}
