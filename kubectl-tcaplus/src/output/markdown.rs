//! A comment for a pull request: the verdict, a table, and how to approve.

use std::{cmp::Reverse, fmt::Write};

use tcaplus_schema::{Printable, Verdict};

use super::{
    review::Paths,
    wording::{Ending, STRICT, endings, titles},
};
use crate::{
    console::count,
    finding::Place,
    outcome::Outcome,
    report::{Command, Conclusion, Report, Section, Standing},
};

/// GitHub takes 65,536 characters. Bytes are counted here, and some are left for the job to add its own.
const MAX_BYTES: usize = 64_000;
const MAX_ENDINGS_BYTES: usize = 16_000;
const MAX_REALMS: usize = 200;
const MAX_CELL_CHARS: usize = 400;

struct Row<'r> {
    /// The worst come first, so that those are never the ones to be cut.
    rank: u8,
    verdict: String,
    subjects: String,
    message: &'r str,
    rule: Option<&'static str>,
    place: &'r Place,
}

pub fn comment(report: &Report<'_>) -> String {
    let mut endings = Vec::from_iter(report.sections.iter().flat_map(|section| endings(report, section)));
    endings.sort_by_key(|ending| Reverse(ending.conclusion.outcome()));
    let mut tail = fit(endings.iter().map(ending), MAX_ENDINGS_BYTES, "result");
    if report.fails_for_warnings() {
        _ = writeln!(tail, "- {}", code(STRICT));
    }
    report.notes.iter().for_each(|note| _ = writeln!(tail, "- Note: {}", code(note)));
    let is_held = |ending: &Ending<'_>| matches!(ending.conclusion, Conclusion::NeedsApproval(Some(approval)) if approval.standing == Standing::Wanted);
    if endings.iter().any(is_held) {
        tail.push_str(
            "\nTo approve, commit that id as `spec.approvedPlan` of the `Tcaplus` resource in this pull request. \
             It releases these changes and no others.\n",
        );
    }

    let mut comment = format!("### TcaplusDB tables: {}\n\n", headline(report));
    comment += &losses(report);
    let (rows, paths) = (rows(report), Paths::new());
    if !rows.is_empty() {
        comment.push_str("| Verdict | In | What | Rule | Where |\n|---|---|---|---|---|\n");
        let room = MAX_BYTES - comment.len() - tail.len();
        comment += &fit(rows.iter().map(|row| row.line(&paths)), room, "row");
        comment.push('\n');
    }
    comment + &tail
}

/// What an approval releases comes before all else, with every realm that it concerns.
fn losses(report: &Report<'_>) -> String {
    let approved =
        report.sections.iter().flat_map(Section::all_changes).filter(|(_, change)| change.is_approved);
    let lines = Vec::from_iter(approved.map(|(subjects, change)| {
        let realms =
            Vec::from_iter(subjects.iter().map(|subject| code(subject.title.trim_start_matches("Tcaplus "))));
        let realms = if realms.len() > MAX_REALMS { code(&titles(subjects)) } else { realms.join(", ") };
        format!("- {} in {realms}\n", code(&change.message))
    }));
    match lines.len() {
        0 => String::new(),
        _ => format!(
            "**This change approves a loss of data:**\n\n{}\n",
            fit(lines.into_iter(), MAX_ENDINGS_BYTES, "loss")
        ),
    }
}

fn headline(report: &Report<'_>) -> &'static str {
    let any = |wanted: fn(Conclusion<'_>) -> bool| report.conclusions().any(wanted);
    match report.outcome() {
        _ if any(|conclusion| conclusion == Conclusion::Invalid) => "invalid",
        _ if any(|conclusion| conclusion == Conclusion::Incompatible) => "incompatible",
        Outcome::Refused => "refused for warnings",
        Outcome::CannotTell => "cannot be compared",
        Outcome::NeedsApproval => "needs approval",
        Outcome::Fine if report.command == Command::Check => "valid",
        Outcome::Fine if any(|conclusion| matches!(conclusion, Conclusion::Approved(..))) => "approved",
        Outcome::Fine if any(|conclusion| conclusion == Conclusion::Deleted) => "something is deleted",
        Outcome::Fine if any(|conclusion| conclusion != Conclusion::Safe { changes: 0 }) => "safe",
        Outcome::Fine => "no changes",
    }
}

fn rows<'r>(report: &'r Report<'r>) -> Vec<Row<'r>> {
    let mut rows = Vec::new();
    for section in &report.sections {
        rows.extend(section.all_findings().map(|(subjects, finding)| Row {
            rank: if finding.is_error() { 0 } else { 3 },
            verdict: finding.label().to_owned(),
            subjects: titles(subjects.iter().copied()),
            message: &finding.message,
            rule: None,
            place: finding.place.as_deref().unwrap_or(&subjects[0].place),
        }));
        rows.extend(section.all_changes().map(|(subjects, change)| Row {
            rank: match change.verdict {
                Verdict::Incompatible => 1,
                Verdict::NeedsApproval => 2,
                Verdict::Safe => 4,
            },
            verdict: change.label(),
            subjects: titles(subjects),
            message: &change.message,
            rule: Some(change.rule),
            place: &change.place,
        }));
    }
    rows.sort_by_key(|row| row.rank);
    rows
}

impl Row<'_> {
    fn line(&self, paths: &Paths) -> String {
        let line = self.place.line();
        let place =
            paths.of(line).map_or_else(|| self.place.to_string(), |path| format!("{path}:{}", line.number));
        let cells = [&*self.subjects, self.message, self.rule.unwrap_or_default(), &place].map(cell);
        format!("| {} | {} |\n", self.verdict, cells.join(" | "))
    }
}

fn ending(ending: &Ending<'_>) -> String {
    let (verdict, rest) = ending.words();
    let rest = code(rest.trim_start_matches([';', ',', ' ']));
    format!("- {}: **{verdict}** {rest}", code(&ending.title())).trim_end().to_owned() + "\n"
}

/// As many whole lines as there is room for, and the number of the rest.
fn fit(mut lines: impl ExactSizeIterator<Item = String>, room: usize, noun: &str) -> String {
    const LAST_LINE_BYTES: usize = 100;
    let mut text = String::new();
    while let Some(line) = lines.next() {
        if text.len() + line.len() + LAST_LINE_BYTES > room {
            return format!(
                "{text}\nLeft out for size: {}. `-o text` lists all.\n",
                count(lines.len() + 1, noun)
            );
        }
        text += &line;
    }
    text
}

/// Only a code span keeps GitHub from making links, mentions and emoji of users' text.
fn code(text: &str) -> String {
    let mut text = Printable(text).to_string();
    if let Some((cut, _)) = text.char_indices().nth(MAX_CELL_CHARS) {
        text.replace_range(cut.., "...");
    }
    match text.split(|c| c != '`').map(str::len).max() {
        _ if text.is_empty() => text,
        Some(longest @ 1..) => format!("{0} {text} {0}", "`".repeat(longest + 1)),
        _ => format!("`{text}`"),
    }
}

/// A table is cut into cells before its code spans are read. Renderers differ on a backslash before the
/// escape of a `|`, so the two are kept apart.
fn cell(text: &str) -> String {
    code(text).replace("\\|", "\\ |").replace('|', "\\|")
}
