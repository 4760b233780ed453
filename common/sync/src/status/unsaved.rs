//! What a process knows of its calls and could not yet put in status.

use std::collections::VecDeque;

use tcaplus_api::TcaplusStatus;

/// Only a write that timed out can be stored after a later one was tried.
const MOST_KEPT: usize = 4;

/// Without this, a delete that was recorded and then surely not sent would be left to a person.
///
/// Every reconcile starts with [`recall`](Self::recall), so whichever status is written next records the fact,
/// even one that only says that the files are invalid. Drop it once any status has been written.
#[derive(Clone, Debug, Default)]
pub struct Unsaved(VecDeque<(TcaplusStatus, TcaplusStatus)>);

impl Unsaved {
    /// While the tables in status are those of `recorded`, they are in truth those of `actual`.
    pub fn remember(&mut self, recorded: &TcaplusStatus, actual: &TcaplusStatus) {
        let tables_of = |status: &TcaplusStatus| {
            let mut tables = TcaplusStatus::default();
            copy_tables(status, &mut tables);
            tables
        };
        self.0.truncate(MOST_KEPT - 1);
        self.0.push_front((tables_of(recorded), tables_of(actual)));
    }

    /// Corrects a status that was read.
    pub fn recall(&self, status: &mut TcaplusStatus) {
        if let Some((_, actual)) = self.0.iter().find(|(recorded, _)| recorded.tables == status.tables) {
            copy_tables(actual, status);
        }
    }
}

fn copy_tables(from: &TcaplusStatus, to: &mut TcaplusStatus) {
    to.tables.clone_from(&from.tables);
    to.applied_capacity.clone_from(&from.applied_capacity);
}
