//! How a report ends for its subjects, in the same words in every format.

use std::collections::HashMap;

use crate::{
    console::{count, list},
    report::{Approval, Conclusion, Delay, Report, Section, Standing, Subject},
};

pub const STRICT: &str = "with --strict, a warning fails the command";

/// The subjects of a section that end alike, in one line.
pub struct Ending<'r> {
    pub subjects: Vec<&'r Subject<'r>>,
    pub conclusion: Conclusion<'r>,
}

pub fn endings<'r>(report: &'r Report<'r>, section: &'r Section<'r>) -> Vec<Ending<'r>> {
    let (mut endings, mut indexes) = (Vec::new(), HashMap::new());
    for subject in &section.subjects {
        let conclusion = report.conclusion(section, subject);
        let index = *indexes.entry(conclusion).or_insert(endings.len());
        if index == endings.len() {
            endings.push(Ending { subjects: Vec::new(), conclusion });
        }
        endings[index].subjects.push(subject);
    }
    endings
}

pub fn titles<'r>(subjects: impl IntoIterator<Item = &'r Subject<'r>>) -> String {
    list(subjects.into_iter().map(|subject| subject.title))
}

impl Ending<'_> {
    pub fn title(&self) -> String {
        titles(self.subjects.iter().copied())
    }

    /// The verdict, and what follows it in the line.
    pub fn words(&self) -> (String, String) {
        let (verdict, rest) = match self.conclusion {
            Conclusion::Invalid => ("invalid", String::new()),
            Conclusion::Valid { tables, digest } => return (count(tables, "table"), format!(", {digest}")),
            Conclusion::NotChecked => ("not checked", String::new()),
            Conclusion::NotCompared => ("not compared", String::new()),
            Conclusion::Deleted => ("deleted", String::new()),
            Conclusion::CannotTell(reason) => ("cannot be compared", format!("; {reason}")),
            Conclusion::Incompatible => ("incompatible", "; no approval releases this".to_owned()),
            Conclusion::NeedsApproval(Some(Approval { standing: Standing::Manual, .. })) => (
                "needs a manual step",
                "; the rebuild is approved, but under Retain the operator deletes no table; set deletionPolicy: \
                 Recycle, or delete the table in the console"
                    .to_owned(),
            ),
            Conclusion::NeedsApproval(approval) => {
                ("needs approval", format!("; {}", how_to_approve(approval)))
            }
            Conclusion::Approved(Approval { id, .. }, Delay { servers, window }) => {
                let wait = match (servers, window) {
                    (true, true) => "; the loss waits for the last old pod, and for a window",
                    (true, false) => "; the loss waits for the last old pod",
                    (false, true) => "; the loss waits for a window",
                    (false, false) => "",
                };
                ("approved", format!(" by spec.approvedPlan: {id}{wait}"))
            }
            Conclusion::Kept { removal } => {
                let removal = removal.map(|id| format!("; to remove it, set spec.approvedPlan: {id}"));
                ("safe", format!("; what the files lack is kept{}", removal.unwrap_or_default()))
            }
            Conclusion::Safe { changes: 0 } => ("no changes", String::new()),
            Conclusion::Safe { changes } => return (count(changes, "safe change"), String::new()),
        };
        (verdict.to_owned(), rest)
    }

    pub fn line(&self) -> String {
        let (verdict, rest) = self.words();
        format!("{}: {verdict}{rest}", self.title())
    }
}

fn how_to_approve(approval: Option<&Approval>) -> String {
    match approval {
        Some(Approval { id, .. }) => format!("set spec.approvedPlan: {id}"),
        None => "give the resource that uses it too, and the report has the id".to_owned(),
    }
}
