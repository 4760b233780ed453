//! What `check` and `plan` have found, in a form that every output format can print.

use std::collections::HashMap;

use tcaplus_schema::{Files, Table, Verdict};

use crate::{
    finding::{Finding, Place},
    outcome::Outcome,
};

/// In place of a rule, for a change that `removalPolicy: Keep` leaves undone.
pub const KEPT: &str = "kept";

pub struct Report<'a> {
    pub command: Command,
    pub sections: Vec<Section<'a>>,
    /// For standard error, and for a comment, whose readers do not see that. They decide nothing.
    pub notes: Vec<String>,
    /// Warnings fail it.
    pub is_strict: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Command {
    Check,
    Plan,
}

/// What follows from one set of files, and from one old version of them. It is said once, for all its subjects.
#[derive(Default)]
pub struct Section<'a> {
    pub files: Option<&'a Files>,
    pub digest: Option<&'a str>,
    pub tables: &'a [Table],
    pub findings: Vec<Finding>,
    pub changes: Vec<Change>,
    /// The id of the plan that would remove what is kept, if nothing else needs approval.
    pub removal: Option<String>,
    pub subjects: Vec<Subject<'a>>,
}

/// A folder, resource or ConfigMap, with what concerns it alone.
#[derive(Clone)]
pub struct Subject<'a> {
    /// Among all subjects of the report.
    pub position: usize,
    pub title: &'a str,
    pub place: Box<Place>,
    pub findings: Vec<Finding>,
    pub changes: Vec<Change>,
    pub comparison: Comparison,
    pub delay: Delay,
}

/// What an approved loss will wait for in the cluster.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Delay {
    pub servers: bool,
    pub window: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    pub rule: &'static str,
    pub verdict: Verdict,
    pub is_approved: bool,
    /// `None` if it concerns more than one.
    pub table: Option<String>,
    pub message: String,
    pub place: Place,
}

impl Change {
    pub fn label(&self) -> String {
        if self.is_approved { "approved".into() } else { self.verdict.to_string() }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Comparison {
    /// None was asked for, or there is nothing to compare and that does no harm.
    NotMade,
    /// The object is gone, and a finding says what that does.
    Deleted,
    /// One is needed, and cannot be made for this reason.
    Impossible(String),
    /// The worst verdict of its changes.
    Made(Verdict, Option<Approval>),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Approval {
    pub id: String,
    pub standing: Standing,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Standing {
    Given,
    Wanted,
    /// It is given, but a person has to move the old table to the recycle bin.
    Manual,
}

impl Approval {
    pub fn is_given(&self) -> bool {
        self.standing == Standing::Given
    }
}

/// A subject's last word.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Conclusion<'r> {
    Invalid,
    Valid {
        tables: usize,
        digest: &'r str,
    },
    NotChecked,
    NotCompared,
    Deleted,
    CannotTell(&'r str),
    Incompatible,
    /// With no approval if it is a deletion that none releases.
    NeedsApproval(Option<&'r Approval>),
    Approved(&'r Approval, Delay),
    Safe {
        changes: usize,
    },
    /// Safe, since what the files lack is kept.
    Kept {
        removal: Option<&'r str>,
    },
}

impl Conclusion<'_> {
    pub fn outcome(self) -> Outcome {
        match self {
            Self::Invalid | Self::Incompatible => Outcome::Refused,
            Self::CannotTell(_) => Outcome::CannotTell,
            Self::NeedsApproval(_) => Outcome::NeedsApproval,
            _ => Outcome::Fine,
        }
    }
}

impl<'a> Report<'a> {
    pub fn conclusion<'r>(&self, section: &'r Section<'a>, subject: &'r Subject<'a>) -> Conclusion<'r> {
        // Errors come first in a section, so that this stays quick with many warnings and many subjects.
        if section.findings.iter().take(1).chain(&subject.findings).any(Finding::is_error) {
            return Conclusion::Invalid;
        }
        match (&subject.comparison, self.command, section.digest) {
            (_, Command::Check, Some(digest)) => Conclusion::Valid { tables: section.tables.len(), digest },
            (_, Command::Check, None) => Conclusion::NotChecked,
            (Comparison::NotMade, ..) => Conclusion::NotCompared,
            (Comparison::Deleted, ..) => Conclusion::Deleted,
            (Comparison::Impossible(reason), ..) => Conclusion::CannotTell(reason),
            (Comparison::Made(Verdict::Incompatible, _), ..) => Conclusion::Incompatible,
            (Comparison::Made(Verdict::NeedsApproval, Some(approval)), ..) if approval.is_given() => {
                Conclusion::Approved(approval, subject.delay)
            }
            (Comparison::Made(Verdict::NeedsApproval, approval), ..) => {
                Conclusion::NeedsApproval(approval.as_ref())
            }
            _ if section.changes.last().is_some_and(|change| change.rule == KEPT) => {
                Conclusion::Kept { removal: section.removal.as_deref() }
            }
            (Comparison::Made(Verdict::Safe, _), ..) => {
                Conclusion::Safe { changes: section.changes.len() + subject.changes.len() }
            }
        }
    }

    pub fn subjects(&self) -> impl Iterator<Item = (&Section<'a>, &Subject<'a>)> {
        self.sections
            .iter()
            .flat_map(|section| section.subjects.iter().map(move |subject| (section, subject)))
    }

    pub fn conclusions(&self) -> impl Iterator<Item = Conclusion<'_>> {
        self.subjects().map(|(section, subject)| self.conclusion(section, subject))
    }

    pub fn fails_for_warnings(&self) -> bool {
        self.is_strict
            && self.sections.iter().flat_map(Section::all_findings).any(|(_, finding)| !finding.is_error())
    }

    pub fn outcome(&self) -> Outcome {
        let strict = self.fails_for_warnings().then_some(Outcome::Refused);
        self.conclusions().map(Conclusion::outcome).chain(strict).max().unwrap_or_default()
    }
}

impl<'a> Section<'a> {
    /// Each once, with the subjects that it concerns.
    pub fn all_findings(&self) -> impl Iterator<Item = (Vec<&Subject<'a>>, &Finding)> {
        self.with_subjects(&self.findings, |subject| &subject.findings, |finding| &finding.message)
    }

    /// Each once, with the subjects that it concerns.
    pub fn all_changes(&self) -> impl Iterator<Item = (Vec<&Subject<'a>>, &Change)> {
        self.with_subjects(&self.changes, |subject| &subject.changes, |change| &change.message)
    }

    /// What several subjects say in the same words is placed where the first has it.
    fn with_subjects<'s, T>(
        &'s self,
        shared: &'s [T],
        own: fn(&'s Subject<'a>) -> &'s Vec<T>,
        message: fn(&T) -> &String,
    ) -> impl Iterator<Item = (Vec<&'s Subject<'a>>, &'s T)> {
        let (mut groups, mut indexes) = (Vec::<(Vec<_>, _)>::new(), HashMap::new());
        for subject in &self.subjects {
            for item in own(subject) {
                let index = *indexes.entry(message(item)).or_insert(groups.len());
                if index == groups.len() {
                    groups.push((Vec::new(), item));
                }
                groups[index].0.push(subject);
            }
        }
        shared.iter().map(|item| (Vec::from_iter(&self.subjects), item)).chain(groups)
    }
}
