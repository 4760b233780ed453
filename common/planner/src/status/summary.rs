//! How far the tables are, in one reason and one message.

use tcaplus_api::{Reason, TableState, TcaplusStatus};

use super::{
    report::{Report, Requeue},
    tables::state,
};
use crate::{
    message::list,
    record::{FailureKind, Presence, Ticket},
    tables::{
        managed::{ManagedTable, Next},
        refresh::IN_THE_CONSOLE,
    },
};

const NAME_IN_THE_BIN: &str = " The old table is in the recycle bin, where it may still hold the name. To have it \
    back, revert the files. Only if the create failed for its name, erase it in the console, which cannot be undone.";

pub(crate) fn conflicts(tables: &[ManagedTable], is_barred: bool, status: &TcaplusStatus) -> Option<Report> {
    let conflicts =
        Some(list(tables.iter().filter_map(ManagedTable::conflict))).filter(|it| !it.is_empty())?;
    let has_tables = tables.iter().any(|table| table.is_ours() || table.entry.request.is_some());
    let deletion = if has_tables {
        ""
    } else {
        " It owns no table, so delete it if it has been replaced or names the wrong group."
    };
    let message = format!(
        "Not this resource's: {conflicts}. To leave them alone, take them out of this resource's files.{deletion} To \
         take over an unmarked table, set spec.target.adopt; to take one from another resource, spec.target.adoptFrom."
    );
    // No watch reports that the other resource has gone.
    let requeue = if is_barred || tables.iter().any(ManagedTable::is_waiting) {
        Requeue::Poll
    } else {
        Requeue::Backoff
    };
    Some(Report::new(status.clone(), Reason::TableConflict, message).then(requeue))
}

/// What a person should know beside a hold.
pub(crate) fn beside_hold(tables: &[ManagedTable]) -> String {
    let those = |text: &str, applies: &dyn Fn(&ManagedTable) -> bool| match list(
        tables.iter().filter(|table| applies(table)).map(|table| &table.name),
    ) {
        none if none.is_empty() => none,
        names => format!(" {text}: {names}."),
    };
    // The operator has no right to decide applications, so it cannot take one back.
    let in_console = those(
        "An earlier change still waits in the Tencent Cloud console; reject it there to stop it",
        &|it| {
            it.entry.request.as_ref().is_some_and(|request| matches!(request.ticket, Ticket::Application(_)))
        },
    );
    in_console
        + &those("In the recycle bin now", &|it| {
            it.presence() == Some(Presence::Recycled) && it.in_reach().is_some()
        })
}

/// `None` if no table is at work or has failed.
pub(crate) fn work(tables: &[ManagedTable], status: &TcaplusStatus) -> Option<Report> {
    let failures =
        Vec::from_iter(tables.iter().filter_map(|table| Some((table, table.entry.failure.as_ref()?))));
    let in_hand = tables.iter().filter(|table| match table.next {
        _ if table.entry.failure.is_some() => false,
        Next::Wait(_) => true,
        // Removals wait for the other tables, so they are no work in hand while one of those has failed.
        Next::Due(_) => !table.is_leaving() || failures.is_empty(),
        _ => false,
    });
    let in_hand = list(in_hand.map(activity));
    if !in_hand.is_empty() {
        let message = format!("Waiting for TcaplusDB: {in_hand}.");
        return Some(Report::new(status.clone(), Reason::Applying, message).then(Requeue::Poll));
    }

    let worst = failures.iter().map(|(_, failure)| failure.kind).max()?;
    let all =
        list(failures.iter().map(|(table, failure)| format!("table {}: {}", table.name, failure.message)));
    let may_be_taken =
        failures.iter().any(|(table, it)| table.replaces_binned() && it.kind == FailureKind::Refused);
    let advice = if may_be_taken { NAME_IN_THE_BIN } else { "" };
    let (reason, message) = match worst {
        FailureKind::Transient => (Reason::CloudUnavailable, format!("TcaplusDB did not apply {all}.")),
        FailureKind::Manual => (Reason::ManualStepRequired, format!("Waiting for a person to see to {all}.")),
        FailureKind::Refused => (Reason::CloudRejected, format!("TcaplusDB did not apply {all}.{advice}")),
    };
    let requeue = if tables.iter().any(ManagedTable::is_waiting) { Requeue::Poll } else { Requeue::Backoff };
    Some(Report::new(status.clone(), reason, message).then(requeue))
}

fn activity(table: &ManagedTable) -> String {
    let name = &table.name;
    match (state(table), &table.next) {
        (_, Next::Wait(Some(news))) => format!("{name} {news}"),
        (TableState::AwaitingApproval, _) => format!("{name} {IN_THE_CONSOLE}"),
        (state, _) => format!("{name} is {}", format!("{state:?}").to_lowercase()),
    }
}
