//! For scripts. The top level has the same members for one schema as for several.
//!
//! It is written as it is made: thousands of resources that share their tables give a long text.

use serde::{Serialize, Serializer, ser::SerializeMap};
use serde_json::{Value, json};
use tcaplus_schema::{Table, Verdict, path_of};

use crate::{
    finding::{Finding, Place, shown},
    outcome::Outcome,
    report::{Approval, Change, Command, Comparison, Conclusion, Report, Section, Subject},
};

pub struct Whole<'r>(pub &'r Report<'r>);

struct One<'r>(&'r Report<'r>, &'r Section<'r>, &'r Subject<'r>);

/// A list that is made while it is written.
struct List<F>(F);

impl<F: Fn() -> I, I: Iterator<Item: Serialize>> Serialize for List<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}

impl Serialize for Whole<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(report) = *self;
        let mut each =
            Vec::from_iter(report.subjects().map(|(section, subject)| One(report, section, subject)));
        each.sort_by_key(|One(.., subject)| subject.position);
        if let [one] = &each[..] {
            return one.serialize(serializer);
        }
        let sections = || report.sections.iter();
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("name", &())?;
        if report.command == Command::Check {
            map.serialize_entry(
                "digest",
                &only(each.iter().filter_map(|One(_, section, _)| section.digest)),
            )?;
            map.serialize_entry(
                "tables",
                &List(|| sections().flat_map(|section| section.tables).map(table)),
            )?;
        } else {
            let approvals = || each.iter().filter_map(One::approval);
            let is_approved =
                approvals().any(|approval| approval.is_given()) && report.outcome() == Outcome::Fine;
            let is_open =
                report.conclusions().any(|conclusion| matches!(conclusion, Conclusion::CannotTell(_)));
            let worst =
                each.iter().filter_map(One::verdict).max().filter(|&worst| worst > Verdict::Safe || !is_open);
            map.serialize_entry("verdict", &worst.map(verdict))?;
            map.serialize_entry("id", &only(approvals().map(|approval| &approval.id)))?;
            map.serialize_entry("approved", &is_approved)?;
            map.serialize_entry(
                "removalId",
                &only(sections().filter_map(|section| section.removal.as_ref())),
            )?;
            let changes = || sections().flat_map(Section::all_changes).map(|(_, changed)| change(changed));
            map.serialize_entry("changes", &List(changes))?;
        }
        let findings = || sections().flat_map(Section::all_findings).map(|(_, found)| diagnostic(found));
        map.serialize_entry(
            "diagnostics",
            &List(|| findings().chain(each.iter().filter_map(One::obstacle))),
        )?;
        map.serialize_entry("schemas", &each)?;
        map.end()
    }
}

impl Serialize for One<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(report, section, subject) = *self;
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("name", subject.title)?;
        if report.command == Command::Check {
            map.serialize_entry("digest", &section.digest)?;
            map.serialize_entry("tables", &List(|| section.tables.iter().map(table)))?;
        } else {
            map.serialize_entry("verdict", &self.verdict().map(verdict))?;
            map.serialize_entry("id", &self.approval().map(|approval| &approval.id))?;
            map.serialize_entry("approved", &self.approval().is_some_and(Approval::is_given))?;
            map.serialize_entry("removalId", &section.removal)?;
            map.serialize_entry(
                "changes",
                &List(|| section.changes.iter().chain(&subject.changes).map(change)),
            )?;
        }
        let findings = || section.findings.iter().chain(&subject.findings).map(diagnostic);
        map.serialize_entry("diagnostics", &List(|| findings().chain(self.obstacle())))?;
        map.end()
    }
}

impl One<'_> {
    fn verdict(&self) -> Option<Verdict> {
        if let Comparison::Made(verdict, _) = self.2.comparison { Some(verdict) } else { None }
    }

    fn approval(&self) -> Option<&Approval> {
        if let Comparison::Made(_, approval) = &self.2.comparison { approval.as_ref() } else { None }
    }

    fn obstacle(&self) -> Option<Value> {
        let Comparison::Impossible(reason) = &self.2.comparison else { return None };
        Some(diagnostic(&Finding::error(format!("{} cannot be compared; {reason}", self.2.title))))
    }
}

fn only<T: PartialEq>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|first| items.all(|other| other == *first))
}

fn table(table: &Table) -> impl Serialize {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Row<'t> {
        name: &'t str,
        primary_key: &'t [String],
        r#type: String,
    }
    Row { name: table.name(), primary_key: table.primary_key(), r#type: table.kind().to_string() }
}

fn diagnostic(finding: &Finding) -> Value {
    let place = finding.place.as_deref();
    let (file, line) = place.map(file_and_line).unzip();
    let column = place.and_then(Place::location).map(|at| at.column);
    json!({ "severity": finding.label(), "file": file, "line": line, "column": column, "message": finding.message })
}

fn change(change: &Change) -> impl Serialize {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Row<'c> {
        rule: &'c str,
        table: Option<&'c str>,
        verdict: &'c str,
        message: &'c str,
        file: String,
        line: usize,
        path: String,
        path_line: usize,
    }
    let Change { rule, table, message, place, .. } = change;
    let ((file, line), at) = (file_and_line(place), place.line());
    let (table, verdict) = (table.as_deref(), verdict(change.verdict));
    Row { rule, table, verdict, message, file, line, path: shown(&at.path), path_line: at.number }
}

/// A `.proto` file goes by its key or, in a tree, by its path from the root.
fn file_and_line(place: &Place) -> (String, usize) {
    match place {
        Place::File(at, line) if line.path.ends_with(path_of(&at.file)) => {
            (shown(path_of(&at.file).as_ref()), at.line)
        }
        Place::File(at, _) | Place::Embedded(at, _) => (shown(at.file.as_ref()), at.line),
        Place::Manifest(line) => (shown(&line.path), line.number),
    }
}

fn verdict(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Safe => "safe",
        Verdict::NeedsApproval => "needsApproval",
        Verdict::Incompatible => "incompatible",
    }
}
