//! What a reconcile has to say.

use tcaplus_api::{Reason, TableNote, TableStatus, TableType, TcaplusStatus};
use tcaplus_schema::{Compiled, Schema, Table};

use crate::{desired::Pause, guard::Guard, message};

const MOST_NOTES: usize = 50;

pub(crate) const HOW_TO_DECLARE: &str = "To declare a table, import \"tcaplusservice.optionv1.proto\" and set \
    option (tcaplusservice.tcaplus_primary_key) = \"id\" in a message.";

/// What a reconcile has to say.
#[derive(Clone, Debug)]
pub struct Report {
    /// The next status, but for its conditions and what is derived from other fields.
    pub status: TcaplusStatus,
    /// The reason of `Ready`.
    pub reason: Reason,
    /// Its message.
    pub message: String,
    /// When to reconcile again.
    pub requeue: Requeue,
}

/// When a resource wants its next reconcile, if no event comes before then.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Requeue {
    /// At the next resync.
    No,
    /// Soon: work is under way elsewhere, or has to wait its turn.
    Poll,
    /// After a growing pause: something was refused, and asking often would not help.
    Backoff,
}

impl Report {
    /// A report that asks for no requeue.
    pub fn new(status: TcaplusStatus, reason: Reason, message: impl Into<String>) -> Self {
        Self { status, reason, message: message.into(), requeue: Requeue::No }
    }

    /// Work is pending, and `pause` keeps it from being done.
    pub fn paused(status: TcaplusStatus, pause: &Pause) -> Self {
        match pause {
            Pause::Suspended => {
                Self::new(status, Reason::Suspended, "Changes are pending. Unset spec.suspend to apply them.")
            }
            Pause::Wave(wait) => Self::new(status, wait.reason(), &wait.message),
        }
    }

    /// The same report with another requeue.
    #[must_use]
    pub fn then(self, requeue: Requeue) -> Self {
        Self { requeue, ..self }
    }

    /// The same report, as that of a resource whose deletion has to wait.
    #[must_use]
    pub fn delaying_deletion(self) -> Self {
        let message = format!(
            "Deletion waits for the tables to reach the recycle bin. {} To finish without recycling, set \
             spec.target.deletionPolicy to Retain.",
            self.message
        );
        Self { message, ..self }
    }
}

pub(crate) fn describe(table: &Table) -> TableStatus {
    let type_ = match table.kind() {
        tcaplus_schema::TableType::Generic => TableType::Generic,
        tcaplus_schema::TableType::List => TableType::List,
        tcaplus_schema::TableType::SortList => TableType::SortList,
    };
    TableStatus::declared(table.name().into(), type_, table.primary_key().to_vec())
}

/// A bounded list of tables and messages, and a count of the rest.
pub(crate) fn notes<'a>(mut all: impl Iterator<Item = (&'a str, String)>) -> (Vec<TableNote>, Option<i64>) {
    let note =
        |(table, text): (&str, String)| TableNote { table: table.into(), message: message::fit(&text, 400) };
    let listed = all.by_ref().take(MOST_NOTES).map(note).collect();
    (listed, Some(all.count() as i64).filter(|rest| *rest > 0))
}

pub(crate) fn unknown_rebuilds(guard: &Guard, files: &Schema) -> String {
    match message::list(guard.rebuild.iter().filter(|table| files.table(table).is_none())) {
        none if none.is_empty() => none,
        some => format!(" spec.rebuild names what is no table: {some}."),
    }
}

pub(crate) fn with_warnings(summary: String, compiled: &Compiled) -> String {
    match compiled.warnings.len() {
        0 => summary,
        some => {
            format!("{summary} {}: {}", message::count(some, "warning"), message::list(&compiled.warnings))
        }
    }
}
