//! `status.tables` and `status.otherTables`.

use std::collections::HashSet;

use tcaplus_api::{
    Action, Operation, OtherTable, TableState, TableStatus, TableType, TcaplusStatus, UnknownFields,
};
use tcaplus_schema::{Schema, Table};

use super::report::stored_time;
use crate::{
    desired::Desired,
    guard::MOST_TABLES,
    message,
    record::{Presence, Request, Ticket},
    tables::{
        managed::{Edit, ManagedTable, Next},
        marks::Mark,
        observed::{ListedTable, Observed},
    },
};

pub(crate) fn describe(table: &Table) -> TableStatus {
    let type_ = match table.kind() {
        tcaplus_schema::TableType::Generic => TableType::Generic,
        tcaplus_schema::TableType::List => TableType::List,
        tcaplus_schema::TableType::SortList => TableType::SortList,
    };
    TableStatus::declared(table.name().into(), type_, table.primary_key().to_vec())
}

/// Under a hold no table is on its way, so only those that have existed are shown.
pub(crate) fn is_shown(table: &ManagedTable, is_held: bool) -> bool {
    matches!(table.presence(), Some(Presence::Live | Presence::Lost))
        || table.entry.request.is_some()
        || table.is_declared && (!is_held || table.found.is_some())
}

/// It is described by the first of `schemas` that has it.
pub(crate) fn row<'a>(table: &ManagedTable, schemas: impl IntoIterator<Item = &'a Schema>) -> TableStatus {
    let described = schemas.into_iter().find_map(|schema| schema.table(&table.name)).map(describe);
    let instance = table.entry.instance.as_ref().filter(|it| it.presence != Presence::Recycled);
    TableStatus {
        id: instance.map(|instance| instance.id.clone()).filter(|id| !id.is_empty()),
        state: Some(state(table)),
        owned: Some(table.is_ours()),
        error: table.entry.failure.as_ref().map(|failure| failure.message.clone()),
        operation: table.entry.request.as_ref().map(operation),
        ..described
            .unwrap_or_else(|| TableStatus::declared(table.name.clone(), TableType::Generic, Vec::new()))
    }
}

pub(crate) fn state(table: &ManagedTable) -> TableState {
    match &table.entry.request {
        _ if table.next == Next::Halt => TableState::Failed,
        Some(Request { ticket: Ticket::Application(_), .. }) => TableState::AwaitingApproval,
        Some(request) => match request.write.action() {
            Action::Create => TableState::Creating,
            Action::Alter => TableState::Altering,
            Action::Resize => TableState::Resizing,
            Action::Recover => TableState::Recovering,
            Action::Recycle => TableState::Recycling,
            Action::Mark => TableState::Pending,
        },
        None if table.conflict().is_some() => TableState::Conflict,
        None if table.entry.failure.is_some() => TableState::Failed,
        None if table.presence() == Some(Presence::Lost) => TableState::Lost,
        None if table.edit == Edit::Drifted => TableState::Drifted,
        None if table.presence() == Some(Presence::Live) && table.next == Next::Idle => TableState::Live,
        None => TableState::Pending,
    }
}

fn operation(request: &Request) -> Operation {
    let (task, application) = match &request.ticket {
        Ticket::Tasks(ids) => (ids.last().cloned(), None),
        Ticket::Application(id) | Ticket::Declined(id) => (None, Some(id.clone())),
        Ticket::Unanswered | Ticket::Unclear | Ticket::Done => (None, None),
    };
    Operation {
        action: request.write.action(),
        started_at: stored_time(request.at),
        task,
        application,
        unknown: UnknownFields::new(),
    }
}

/// The tables of the group that the resource does not have.
#[derive(Clone, Debug)]
pub(crate) struct Others {
    tables: Vec<OtherTable>,
    has_bin: bool,
}

impl Others {
    pub fn new(desired: &Desired, managed: &[ManagedTable], observed: &Observed) -> Self {
        let own = managed.iter().filter_map(ManagedTable::in_reach).filter(|found| !found.is_binned);
        let own: HashSet<&String> = own.map(|found| &found.table.id).collect();
        let other = |table: &ListedTable, recycled: bool| {
            let mark = Mark::of(&table.memo);
            let owner = if let Mark::Owner(owner) = mark { Some(message::fit(owner, 320)) } else { None };
            let released = !recycled && mark == Mark::Released(&desired.name);
            OtherTable { name: table.name.clone(), owner, released, recycled }
        };
        let live =
            observed.live.iter().filter(|table| !own.contains(&table.id)).map(|table| other(table, false));
        let binned = observed.bin.iter().flatten().map(|table| other(table, true));
        Self { tables: live.chain(binned).collect(), has_bin: observed.bin.is_some() }
    }

    /// The bin is not read in every reconcile, and is then shown as it was.
    pub fn show(&self, status: &mut TcaplusStatus) {
        status.other_tables.retain(|table| table.recycled && !self.has_bin);
        status.other_tables.extend(self.tables.iter().cloned());
        status.other_tables.sort();
        status.other_tables.dedup();
        status.other_tables.truncate(MOST_TABLES);
        let unmanaged = self.tables.iter().filter(|table| !table.recycled && table.owner.is_none());
        status.unmanaged_tables = Some(unmanaged.count() as i64).filter(|tables| *tables > 0);
    }
}

/// What a deleted resource that recycles has to say of the tables that it leaves live, if there are any.
pub fn left_behind(status: &TcaplusStatus) -> Option<String> {
    let is_live = |table: &&TableStatus| {
        let is_on_its_way = matches!(table.state, Some(TableState::Creating | TableState::Recovering));
        is_on_its_way
            || table.owned != Some(false) && table.id.is_some() && table.state != Some(TableState::Lost)
    };
    let own = message::list(status.tables.iter().filter(is_live).map(|table| &table.name));
    let released =
        message::list(status.other_tables.iter().filter(|table| table.released).map(|table| &table.name));
    let sentences = [
        (!own.is_empty()).then(|| {
            format!(
                "Its deletion was not approved, so these tables stay live and billed, with its mark: {own}."
            )
        }),
        (!released.is_empty())
            .then(|| format!("These were released earlier, and stay live and billed: {released}.")),
    ];
    Some(Vec::from_iter(sentences.into_iter().flatten()).join(" ")).filter(|message| !message.is_empty())
}
