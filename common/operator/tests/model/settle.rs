//! What must happen once the faults stop: each realm comes to rest, and is Ready once a person does what it asks.

use tcaplus_api::{Reason, RemovalPolicy, Reservation, TableState, TcaplusStatus};

use crate::{
    api::{Key, is_deleted, reason, uid},
    files::{TABLES, index},
    state::State,
    story::{Alias, Console, Edit, Release, Step},
    tally::Count,
    world::World,
};

const MOST_ROUNDS: usize = 20;
const MOST_REMEDIES: usize = 40;
const NAME_IN_THE_BIN: &str = "may still hold the name";

pub fn settle(world: &mut World) -> Result<(), String> {
    let realms = 0..world.state.borrow().setup.realms;
    world.play(&Step::Seconds(100_000))?;
    comes_to_rest(world)?;
    for realm in realms.clone() {
        [Step::Prune(realm), Step::Edit(realm, Edit::Suspend(false))]
            .iter()
            .try_for_each(|it| world.play(it))?;
    }
    let mut done = Vec::new();
    while done.len() < MOST_REMEDIES {
        comes_to_rest(world)?;
        let asked =
            realms.clone().map(|realm| remedy(world, realm)).find(|it| !it.as_ref().is_ok_and(Vec::is_empty));
        let Some(steps) =
            asked.transpose().map_err(|why| format!("{why}: after {done:?}, {}", described(world)))?
        else {
            return stays_quiet(world).and_then(|()| is_in_step(&world.state.borrow()));
        };
        steps.iter().try_for_each(|step| world.play(step)).map_err(|why| format!("{why}: after {done:?}"))?;
        done.extend(steps);
    }
    Err(format!(
        "doing as status asks never ends: after {:?}, {}",
        &done[MOST_REMEDIES - 6..],
        described(world)
    ))
}

/// Returns whether nothing was written.
fn round(world: &mut World) -> Result<bool, String> {
    let writes = |state: &State| {
        let files = state.groups.iter().flat_map(|group| &group.files).map(|file| file.stored.id);
        (state.api.writes, state.tally.of(Count::Calls), Vec::from_iter(files))
    };
    world.play(&Step::Seconds(1000))?;
    let (before, realms) = (writes(&world.state.borrow()), world.state.borrow().setup.realms);
    for realm in 0..realms {
        [Step::Work(realm), Step::ReconcileFormer(realm, None), Step::Resync(realm)]
            .iter()
            .try_for_each(|it| world.play(it))?;
    }
    Ok(before == writes(&world.state.borrow()))
}

fn comes_to_rest(world: &mut World) -> Result<(), String> {
    for rounds in 0..MOST_ROUNDS {
        // A create is tried again for as long as the bin keeps its name.
        if round(world)? || rounds > 4 && described(world).contains(NAME_IN_THE_BIN) {
            return Ok(());
        }
    }
    Err(format!("it never comes to rest: {}", described(world)))
}

fn stays_quiet(world: &mut World) -> Result<(), String> {
    world.play(&Step::Restart)?;
    if round(world)? { Ok(()) } else { Err(format!("a restart makes it write: {}", described(world))) }
}

fn remedy(world: &World, realm: usize) -> Result<Vec<Step>, String> {
    let state = world.state.borrow();
    let mut steps = Vec::new();
    for (key, object) in state.api.all().filter(|(key, _)| key.0 == realm) {
        let status = object.status.as_ref().ok_or("it has no status")?;
        steps = match reason(status).ok_or("it has no reason")? {
            _ if is_deleted(object) => return in_the_console(&state, key, status),
            reason if reason.is_ready() => Vec::new(),
            Reason::WaitingForRollout => in_earlier_waves(world, realm, message(status))?,
            Reason::TableConflict => take_over(&state, key, status)?,
            Reason::CloudRejected | Reason::ManualStepRequired => in_the_console(&state, key, status)?,
            _ => past_the_guard(realm, status, object.spec.removal_policy == Some(RemovalPolicy::Keep))?,
        };
    }
    Ok(steps)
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

/// Every earlier realm is Ready by now.
fn in_earlier_waves(world: &World, realm: usize, message: &str) -> Result<Vec<Step>, String> {
    let state = world.state.borrow();
    let differing = (1..=realm).filter(|other| state.files(*other) != state.files(0));
    let promotions = Vec::from_iter(differing.map(|other| Step::Release(other, Release::Promote)));
    let keeping = (0..realm).find(|other| world.status(*other).is_some_and(|it| it.plan.is_some()));
    match keeping {
        _ if message.contains("No other resource") => Ok(vec![Step::Edit(realm, Edit::LeaveWaves)]),
        _ if !promotions.is_empty() => Ok(promotions),
        Some(other) => Ok(vec![Step::Edit(other, Edit::Approve)]),
        None => Err("it waits for realms that are Ready with the same files".into()),
    }
}

fn take_over(state: &State, (realm, _): Key, status: &TcaplusStatus) -> Result<Vec<Step>, String> {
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

/// Ready is true, and no file is left over.
fn is_in_step(state: &State) -> Result<(), String> {
    for ((realm, alias), object) in state.api.all() {
        let (name, group, spec) = (alias.name(realm), &state.groups[realm], &object.spec);
        let asked = spec.target.as_ref().and_then(|it| it.capacity.clone()).unwrap_or_default().defaults;
        for (table, wanted) in state.files(realm).into_iter().enumerate() {
            let live = group.live(table).filter(|it| it.is_owned_by(&name));
            let is_kept = spec.removal_policy == Some(RemovalPolicy::Keep)
                && live.is_some_and(|live| wanted.unwrap_or_default().beyond(live.shape).next().is_none());
            let has_capacity = live.filter(|_| wanted.is_some()).map(|it| it.capacity).is_none_or(|set| {
                let figures = [
                    (asked.volume_gb, set.volume_gb),
                    (asked.read_cu, set.read_cu),
                    (asked.write_cu, set.write_cu),
                ];
                figures.into_iter().all(|(asked, set)| asked.is_none_or(|asked| asked == set))
            });
            if live.map(|it| it.shape) != wanted && !is_kept || !has_capacity {
                return Err(format!("Ready is untrue: {name} has {live:?} for {wanted:?} with {asked:?}"));
            }
        }
        let own = group.files.iter().filter(|file| file.keeper == Some(uid(object))).map(|file| &file.stored);
        let unused = Vec::from_iter(own.filter(|file| group.tables.iter().all(|table| table.file != **file)));
        if unused.len() > 1 || unused.iter().any(|file| !file.name.contains("record")) {
            return Err(format!("files are left over: {name} has {unused:?}"));
        }
    }
    Ok(())
}

fn message(status: &TcaplusStatus) -> &str {
    status.ready().map_or("", |ready| &ready.message)
}

fn described(world: &World) -> String {
    let state = world.state.borrow();
    let all = state
        .api
        .all()
        .filter_map(|((realm, alias), it)| Some((alias.name(realm), it.status.as_ref()?.ready()?)));
    all.map(|(name, ready)| format!("\n  {name} is {}: {}", ready.reason, ready.message)).collect()
}
