//! For people.

use std::fmt::{Formatter, Result};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet, renderer::Style};
use tcaplus_schema::{Files, Printable, Table, Verdict};

use super::wording::{STRICT, endings, titles};
use crate::{
    console::{BAD, GOOD, HELD, STRONG},
    finding::Finding,
    outcome::Outcome,
    report::{Command, Conclusion, Report, Section},
};

/// Findings after these get one line each.
const SNIPPETS: usize = 50;
/// Characters shown on each side of a position, since a whole file may be one line.
const CONTEXT: usize = 60;

pub fn report(f: &mut Formatter<'_>, report: &Report<'_>) -> Result {
    for section in &report.sections {
        findings(f, section)?;
        for (_, it) in section.all_changes() {
            change(f, (it.verdict, &it.label()), it.rule, &it.message)?;
            writeln!(f, " {}", it.place)?;
        }
        for ending in endings(report, section) {
            let style = match (ending.conclusion, ending.conclusion.outcome()) {
                (Conclusion::NotChecked | Conclusion::NotCompared | Conclusion::Deleted, _) => Style::new(),
                (_, Outcome::Fine) => GOOD,
                (_, Outcome::NeedsApproval) => HELD,
                (_, Outcome::CannotTell | Outcome::Refused) => BAD,
            };
            let (verdict, rest) = ending.words();
            writeln!(f, "{STRONG}{}{STRONG:#}: {style}{verdict}{style:#}{rest}", ending.title())?;
        }
        if report.command == Command::Check {
            let row = |table: &Table| {
                [table.name().to_owned(), table.kind().to_string(), table.primary_key().join(", ")]
            };
            columns(f, &section.tables.iter().map(row).collect::<Vec<_>>())?;
        }
    }
    if report.fails_for_warnings() {
        writeln!(f, "{BAD}error{BAD:#}: {STRICT}")?;
    }
    Ok(())
}

/// The start of a change's line.
pub fn change(f: &mut Formatter<'_>, (verdict, label): (Verdict, &str), rule: &str, message: &str) -> Result {
    let style = match verdict {
        Verdict::Safe => GOOD,
        Verdict::NeedsApproval => HELD,
        Verdict::Incompatible => BAD,
    };
    write!(f, "  {style}{label:14}{style:#}  {} [{}]", Printable(message), Printable(rule))
}

pub fn findings(f: &mut Formatter<'_>, section: &Section<'_>) -> Result {
    for (index, (subjects, finding)) in section.all_findings().enumerate() {
        let (style, level) = if finding.is_error() { (BAD, Level::ERROR) } else { (HELD, Level::WARNING) };
        write!(f, "{style}{}{style:#}: ", finding.label())?;
        if subjects.len() < section.subjects.len() && finding.place.is_none() {
            write!(f, "{}: ", titles(subjects))?;
        }
        writeln!(f, "{finding}")?;
        let files = section.files.filter(|_| index < SNIPPETS);
        if let Some(snippet) = files.and_then(|files| snippet(files, finding, level)) {
            writeln!(f, "{snippet}")?;
        }
    }
    Ok(())
}

fn snippet(files: &Files, finding: &Finding, level: Level<'_>) -> Option<String> {
    let location = finding.place.as_ref()?.location()?;
    let text = files.text(&location.file)?;
    // A CI log is no place for the hash of a cipher password.
    let line = text.lines().nth(location.line - 1).filter(|line| !line.contains("cipher_md5"))?;
    let part = |skip: usize, take: usize| {
        let part: String = line.chars().skip(skip).take(take).collect();
        Printable(&part.replace('\t', "    ")).to_string()
    };
    let start = location.column - 1;
    let before = part(start.saturating_sub(CONTEXT), start.min(CONTEXT));
    let (marked, after) = (part(start, location.length), part(start + location.length, CONTEXT));
    let annotation = AnnotationKind::Primary.span(before.len()..before.len() + marked.len());
    let snippet = Snippet::source(before + &marked + &after).line_start(location.line).annotation(annotation);
    Some(Renderer::styled().render(&[Group::with_level(level).element(snippet)]))
}

/// Indented rows, with their cells aligned.
pub fn columns<const N: usize>(f: &mut Formatter<'_>, rows: &[[String; N]]) -> Result {
    let widths: [_; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    for row in rows {
        let cells = row.iter().zip(widths).filter(|&(_, width)| width > 0);
        let line: String = cells.map(|(cell, width)| format!("  {cell:0$}", width.min(CONTEXT))).collect();
        writeln!(f, "{}", Printable(line.trim_end()))?;
    }
    Ok(())
}
