//! What a person does who reads a realm's status.

use tcaplus_api::{Reason, RemovalPolicy, Reservation, TableState, Tcaplus, TcaplusStatus, WaitingFor};

use crate::{
    api::{Key, is_deleted, reason},
    files::{TABLES, index},
    group::Table,
    servers::HOUR,
    state::State,
    story::{Alias, Console, Edit, Release, Server, Step},
};

pub const NAME_IN_THE_BIN: &str = "may still hold the name";

/// No step if it is Ready, or gone.
pub fn remedy(state: &State, realm: usize) -> Result<Vec<Step>, String> {
    let mut steps = Vec::new();
    for (key, object) in state.api.all().filter(|(key, _)| key.0 == realm) {
        let status = object.status.as_ref().ok_or("it has no status")?;
        steps = match reason(status).ok_or("it has no reason")? {
            _ if status.waiting.is_some() && message(status).contains("servers") => {
                return Ok(new_servers(state, is_deleted(object)));
            }
            _ if status.waiting.as_ref().is_some_and(|it| it.cause == WaitingFor::Window) => {
                vec![Step::Seconds(HOUR - state.now.as_second() % HOUR)]
            }
            _ if is_deleted(object) => return in_the_console(state, key, status),
            Reason::WaitingForRollout | Reason::RemovalPending => {
                in_earlier_waves(state, realm, message(status))?
            }
            reason if reason.is_ready() => Vec::new(),
            Reason::TableConflict => take_over(state, key, status)?,
            Reason::CloudRejected | Reason::ManualStepRequired => in_the_console(state, key, status)?,
            _ => past_the_guard(realm, status, object.spec.removal_policy == Some(RemovalPolicy::Keep))?,
        };
    }
    Ok(steps)
}

fn new_servers(state: &State, is_retired: bool) -> Vec<Step> {
    let first = if is_retired { Server::End } else { Server::Start };
    let steps = [(0, first), (0, Server::Ready), (1, Server::End)];
    let all =
        (0..state.setup.realms).flat_map(|realm| steps.map(|(slot, step)| Step::Server(realm, slot, step)));
    all.chain([Step::AllowPods(true)]).collect()
}

fn past_the_guard(realm: usize, status: &TcaplusStatus, keeps: bool) -> Result<Vec<Step>, String> {
    let plan = status.plan.as_ref().ok_or("it is stuck for no reason")?;
    if keeps && plan.changes.iter().all(|change| change.rule.ends_with("-removed")) {
        return Err("rule 1: under Keep a removal holds the release".into());
    }
    Ok(match plan.id {
        Some(_) => vec![Step::Edit(realm, Edit::Approve)],
        None => plan
            .changes
            .iter()
            .map(|it| Step::Edit(realm, Edit::Rebuild(TABLES[index(&it.table)], true)))
            .collect(),
    })
}

fn in_earlier_waves(state: &State, realm: usize, message: &str) -> Result<Vec<Step>, String> {
    let differing = (1..=realm).filter(|other| state.files(*other) != state.files(0));
    let promotions = Vec::from_iter(differing.map(|other| Step::Release(other, Release::Promote)));
    let has_plan = |object: &Tcaplus| object.status.as_ref().is_some_and(|status| status.plan.is_some());
    let keeping =
        state.api.all().find(|(key, object)| key.0 < realm && has_plan(object)).map(|(key, _)| key.0);
    match keeping {
        _ if message.contains("No other resource") => Ok(vec![Step::Edit(realm, Edit::LeaveWaves)]),
        _ if message.contains("clear spec.target.adoptFrom there") => {
            Ok((0..realm).map(|other| Step::Edit(other, Edit::AdoptFrom(None))).collect())
        }
        _ if !promotions.is_empty() => Ok(promotions),
        Some(other) => Ok(vec![Step::Edit(other, Edit::Approve)]),
        None => Err("it waits for realms that are Ready with the same files".into()),
    }
}

fn take_over(state: &State, key @ (realm, _): Key, status: &TcaplusStatus) -> Result<Vec<Step>, String> {
    let predecessor = state.api.get(key).and_then(|it| it.spec.target.as_ref()?.adopt_from.as_deref());
    let is_due = |it: &Table| state.files(realm)[it.index].is_some() && it.owner() == predecessor;
    let is_adopting = predecessor.is_some() && state.groups[realm].tables.iter().any(is_due);
    let message = message(status);
    let table =
        status.tables.iter().find(|it| it.state == Some(TableState::Conflict)).map(|it| index(&it.name));
    let owner =
        Alias::ALL.into_iter().find(|it| message.contains(&format!("owned by Tcaplus {}", it.name(realm))));
    let step = match (owner, table) {
        (_, Some(table))
            if state.groups[realm].live(table).is_none() && message.contains("in the console") =>
        {
            Step::Console(realm, TABLES[table], Console::Recover)
        }
        // `adoptFrom` names one resource at a time.
        (Some(owner), Some(table)) if is_adopting && Some(&*owner.name(realm)) != predecessor => {
            Step::Release(realm, Release::RemoveTable(TABLES[table]))
        }
        (Some(owner), _) => Step::Edit(realm, Edit::AdoptFrom(Some(owner))),
        _ if message.contains("is unmarked") => Step::Edit(realm, Edit::Adopt(true)),
        _ => return Err("it is in a conflict with no way out".into()),
    };
    Ok(vec![step])
}

fn in_the_console(state: &State, (realm, _): Key, status: &TcaplusStatus) -> Result<Vec<Step>, String> {
    let (table, error) = status
        .tables
        .iter()
        .find_map(|it| Some((index(&it.name), it.error.as_ref()?)))
        .ok_or("it is stuck for no reason")?;
    let console = |action| Step::Console(realm, TABLES[table], action);
    let has_twin = state.groups[realm].tables.iter().any(|it| it.index == table && it.is_binned);
    let step = match error {
        _ if error.contains("Set both readCu and writeCu") => Step::Edit(
            realm,
            Edit::Capacity(Reservation { volume_gb: None, read_cu: Some(100), write_cu: Some(100) }),
        ),
        _ if has_twin && (error.contains("older table") || message(status).contains(NAME_IN_THE_BIN)) => {
            console(Console::Purge)
        }
        _ if error.contains("under Retain") || error.contains("never sent twice") => console(Console::Bin),
        _ if error.contains("to ask again") => Step::Edit(realm, Edit::AskAgain),
        _ => return Err("it has failed, and names no way out".into()),
    };
    Ok(vec![step])
}

fn message(status: &TcaplusStatus) -> &str {
    status.ready().map_or("", |ready| &ready.message)
}
