//! One change to one table.

use super::{
    rule::{Rule, Verdict},
    site::{Part, Site},
};
use crate::{hash, text::Printable};

/// One change to one table.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    /// Its kind.
    pub rule: Rule,
    /// The table's name.
    pub table: String,
    /// What changes, on one line, for a person.
    pub message: String,
    /// What tells it from other changes of its rule and table. Approvals in users' repositories
    /// depend on this, so its form must never change.
    pub(super) subject: String,
    pub(crate) site: Site,
    lacking: Option<String>,
}

impl Change {
    pub(super) fn new(rule: Rule, table: &str, message: String, subject: impl Into<String>) -> Self {
        Self {
            rule,
            table: table.to_owned(),
            message,
            subject: subject.into(),
            site: Site::in_table(Part::Name),
            lacking: None,
        }
    }

    pub(super) fn at(self, site: Site) -> Self {
        Self { site, ..self }
    }

    pub(super) fn for_lack_of(self, lacking: Option<String>) -> Self {
        Self { lacking, ..self }
    }

    /// Takes the place of one table's changes. An approval holds for these incompatible ones only.
    pub(super) fn table_rebuilt(first: &Self, incompatible: &[&Self]) -> Self {
        let more = match incompatible.len() {
            1 => String::new(),
            all => format!(", and {} more", all - 1),
        };
        let message = format!(
            "table {} is rebuilt, and all its records are lost: {}{more}",
            first.table, first.message
        );
        // Only the message tells a change from its undoing. Rewording one voids such approvals.
        let causes = hash::short(incompatible.iter().map(|change| change.fingerprint() + &change.message));
        Self::new(Rule::TableRebuilt, &first.table, message, causes).at(first.site.clone())
    }

    /// If the new files merely lack something, or ask for less of it: what to put back in them. The old table
    /// then serves the new files as it is.
    pub fn lacking(&self) -> Option<&str> {
        self.lacking.as_deref()
    }

    /// A live table was deleted outside the operator. An approval holds for that instance only.
    pub fn table_lost(table: &str, instance_id: &str) -> Self {
        let message = format!(
            "table {} was deleted outside the operator; approval recovers it from the recycle bin, or else \
             creates it empty",
            Printable(table)
        );
        Self::new(Rule::TableLost, table, message, instance_id)
    }

    /// A live table was altered outside the operator. An approval holds for that version only.
    pub fn table_drifted(table: &str, live_version: &str) -> Self {
        let message = format!(
            "table {} was altered outside the operator; approval puts it back to the files",
            Printable(table)
        );
        Self::new(Rule::TableDrifted, table, message, live_version)
    }

    /// The verdict of its rule.
    pub fn verdict(&self) -> Verdict {
        self.rule.verdict()
    }

    /// A short hash of this change, which does not depend on the wording of its message.
    pub fn fingerprint(&self) -> String {
        hash::short([self.rule.id(), &self.table, &self.subject])
    }
}
