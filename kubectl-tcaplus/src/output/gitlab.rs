//! A Code Quality report, which GitLab shows on the merge request.

use std::collections::HashMap;

use serde::Serialize;
use tcaplus_planner::hex_digest;
use tcaplus_schema::{Printable, Verdict};

use super::{
    review::Paths,
    wording::{endings, titles},
};
use crate::{
    finding::Place,
    report::{Conclusion, Report},
};

#[derive(Serialize)]
pub struct Issue {
    description: String,
    check_name: &'static str,
    fingerprint: String,
    severity: &'static str,
    location: Location,
}

#[derive(Serialize)]
struct Location {
    path: String,
    lines: Lines,
}

#[derive(Serialize)]
struct Lines {
    begin: usize,
}

pub fn issues(report: &Report<'_>) -> Vec<Issue> {
    let mut issues = Issues { paths: Paths::new(), list: Vec::new(), seen: HashMap::new() };
    for section in &report.sections {
        for (subjects, finding) in section.all_findings() {
            let severity = if finding.is_error() { "blocker" } else { "minor" };
            let place = finding.place.as_deref().unwrap_or(&subjects[0].place);
            issues.add(
                finding.label(),
                severity,
                format!("{}: {}", titles(subjects), finding.message),
                place,
            );
        }
        for (subjects, change) in section.all_changes() {
            let severity = match change.verdict {
                Verdict::Safe => "info",
                Verdict::NeedsApproval => "major",
                Verdict::Incompatible => "blocker",
            };
            issues.add(
                change.rule,
                severity,
                format!("{}: {}", titles(subjects), change.message),
                &change.place,
            );
        }
        // The other endings only sum up the above.
        for ending in endings(report, section) {
            let (name, severity) = match ending.conclusion {
                Conclusion::NeedsApproval(_) => ("needs-approval", "major"),
                Conclusion::CannotTell(_) => ("not-compared", "blocker"),
                _ => continue,
            };
            issues.add(name, severity, ending.line(), &ending.subjects[0].place);
        }
    }
    issues.list
}

struct Issues {
    paths: Paths,
    list: Vec<Issue>,
    seen: HashMap<String, usize>,
}

impl Issues {
    fn add(&mut self, check_name: &'static str, severity: &'static str, description: String, place: &Place) {
        let (path, begin) = match (self.paths.of(place.line()), place.location()) {
            (Some(path), _) => (path, place.line().number),
            (None, Some(at)) => (at.file.clone(), at.line),
            (None, None) => ("-".to_owned(), place.line().number),
        };
        let (path, description) = (Printable(&path).to_string(), Printable(&description).to_string());
        // GitLab shows one issue for each fingerprint. It leaves the line out, so that it outlasts other edits.
        let identity = format!("{check_name}\n{path}\n{description}");
        let repeat = self.seen.entry(identity.clone()).and_modify(|repeat| *repeat += 1).or_default();
        let fingerprint = hex_digest(&format!("{repeat}\n{identity}"), 32);
        let location = Location { path, lines: Lines { begin } };
        self.list.push(Issue { description, check_name, fingerprint, severity, location });
    }
}
