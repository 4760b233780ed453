//! One change to one table.

use super::{
    rule::{Rule, Verdict},
    site::{Part, Site},
};
use crate::{hash, text::Printable};

/// One change to one table.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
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
    pub(super) extent: Extent,
    place: Vec<i32>,
    lacking: Option<String>,
}

/// How much of a table a change is about.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Extent {
    Table,
    /// It stands for all the table's changes of its verdict.
    Abridged,
    /// A rebuild that has no cause but smaller sizes.
    Sizes,
    Type,
    /// With its name: the old one if it is removed, or else the new.
    Member(String),
}

impl Change {
    pub(super) fn new(rule: Rule, table: &str, message: String, subject: impl Into<String>) -> Self {
        Self {
            rule,
            table: table.to_owned(),
            message,
            subject: subject.into(),
            site: Site::in_table(Part::Name),
            extent: Extent::Table,
            place: Vec::new(),
            lacking: None,
        }
    }

    pub(super) fn at(self, site: Site) -> Self {
        Self { site, ..self }
    }

    pub(super) fn about(self, extent: Extent, place: Vec<i32>) -> Self {
        Self { extent, place, ..self }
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
        let only_shrinks =
            incompatible.iter().all(|change| matches!(change.rule, Rule::SizeShrunk | Rule::ListNumShrunk));
        let extent = if only_shrinks { Extent::Sizes } else { Extent::Table };
        Self { extent, ..Self::new(Rule::TableRebuilt, &first.table, message, causes) }.at(first.site.clone())
    }

    /// If the new files merely lack something, or ask for less of it: what to put back in them. The old table
    /// then serves the new files as it is.
    pub fn lacking(&self) -> Option<&str> {
        self.lacking.as_deref()
    }

    /// The field numbers from the table's own message down to the changed member, whose number is the last,
    /// or down to the changed type. Of several ways there it is a shortest. It is empty for a change to the
    /// table as a whole, and in a plan too large to list every change.
    pub fn place(&self) -> &[i32] {
        &self.place
    }

    /// A new table, as [`compare`](crate::compare) gives it.
    pub fn table_added(table: &str) -> Self {
        Self::new(Rule::TableAdded, table, format!("table {} is added", Printable(table)), "")
    }

    /// A live table has no record. An approval holds for that version only.
    pub fn record_lost(table: &str, live_version: &str) -> Self {
        let message = format!(
            "the record of table {} is missing from the TcaplusDB cluster's files; approval starts a new one, \
             which does not know the numbers that were removed",
            Printable(table)
        );
        Self::new(Rule::RecordLost, table, message, live_version)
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
