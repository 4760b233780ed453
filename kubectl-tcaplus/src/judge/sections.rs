//! Builds a report in which resources that share their files share one section.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
    rc::Rc,
};

use kubectl_tcaplus::manifest::Name;
use tcaplus_schema::Diagnostic;

use crate::{
    compile::Checked,
    finding::Finding,
    input::{Origin, Sources},
    report::{Command, Comparison, Delay, Report, Section, Subject},
};

/// Tells sets of files apart. Equal copies in manifests count as one, unless one has faults of its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Identity<'a> {
    Missing(&'a Name),
    Content(&'a str),
    Only(*const Sources),
}

impl<'a> Identity<'a> {
    pub fn of(checked: &'a Checked) -> Self {
        match &checked.input.sources {
            Err(name) => Self::Missing(name),
            Ok(sources) if checked.input.declared().is_some() && sources.findings.is_empty() => {
                Self::Content(&sources.digest)
            }
            Ok(sources) => Self::Only(Rc::as_ptr(sources)),
        }
    }
}

/// Equal for sections that say the same.
fn gist(section: &Section<'_>) -> u64 {
    let mut hasher = DefaultHasher::new();
    section
        .changes
        .iter()
        .for_each(|change| (change.rule, change.is_approved, &change.message).hash(&mut hasher));
    section.findings.iter().for_each(|finding| finding.message.hash(&mut hasher));
    section.removal.hash(&mut hasher);
    hasher.finish()
}

#[derive(Default)]
pub struct Sections<'a> {
    sections: Vec<Section<'a>>,
    by_key: HashMap<(Identity<'a>, u64), usize>,
    /// The section that all the resources and ConfigMaps that are gone share.
    dropped: Option<usize>,
    subjects: usize,
    notes: Vec<String>,
}

impl<'a> Sections<'a> {
    /// The index of the section that says this of these files.
    pub fn find(&mut self, files: &'a Checked, section: Section<'a>) -> usize {
        let index = *self.by_key.entry((Identity::of(files), gist(&section))).or_insert(self.sections.len());
        if index == self.sections.len() {
            self.sections.push(section);
        }
        index
    }

    pub fn add(&mut self, section: usize, subject: Subject<'a>) {
        let subjects = &mut self.sections[section].subjects;
        // Most sections have one, and a first push would make room for four.
        subjects.reserve_exact(usize::from(subjects.is_empty()));
        subjects.push(Subject { position: self.subjects, ..subject });
        self.subjects += 1;
    }

    pub fn add_alone(&mut self, section: Section<'a>, subject: Subject<'a>) {
        self.sections.push(section);
        self.add(self.sections.len() - 1, subject);
    }

    pub fn add_dropped(&mut self, subject: Subject<'a>) {
        let section = *self.dropped.get_or_insert_with(|| {
            self.sections.push(Section::default());
            self.sections.len() - 1
        });
        self.add(section, subject);
    }

    pub fn note(&mut self, note: String) {
        self.notes.push(note);
    }

    pub fn finish(self, command: Command) -> Report<'a> {
        Report { command, sections: self.sections, notes: self.notes, is_strict: false }
    }
}

/// With all that is wrong with the files, errors first.
pub fn section_of(checked: &Checked) -> Section<'_> {
    let sources = match &checked.input.sources {
        Ok(sources) => sources,
        Err(name) => {
            let message = format!("its ConfigMap {name} is not in the manifests, so it is not checked");
            return Section { findings: vec![Finding::warning(message)], ..Section::default() };
        }
    };
    let located = |Diagnostic { severity, location, message }: &Diagnostic| Finding {
        severity: *severity,
        message: message.clone(),
        place: location.as_ref().and_then(|location| sources.place(location)).map(Box::new),
    };
    let no_table = "no message sets option (tcaplusservice.tcaplus_primary_key), so there is no table";
    let mut findings = match checked.input.origin {
        Origin::TreeWithoutTables(_) => vec![Finding::error(no_table)],
        _ => checked.diagnostics().iter().map(located).collect(),
    };
    if checked.compiled().is_some() && checked.tables().is_empty() {
        findings.push(Finding::warning(no_table));
    }
    findings.extend(sources.findings.iter().cloned());
    findings.sort_by_key(|finding| finding.severity);
    let (files, digest, tables) = (Some(&*sources.files), checked.input.digest(), checked.tables());
    Section { files, digest, tables, findings, ..Section::default() }
}

pub fn subject_of(checked: &Checked) -> Subject<'_> {
    Subject {
        position: 0,
        title: &checked.input.title,
        place: Box::new(checked.input.place()),
        findings: Vec::new(),
        changes: Vec::new(),
        comparison: Comparison::NotMade,
        delay: Delay::default(),
    }
}
