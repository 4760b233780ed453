//! What must happen once the faults stop: each realm comes to rest, and is Ready once a person does what it asks.

use tcaplus_api::RemovalPolicy;

use crate::{
    api::uid,
    remedies::{NAME_IN_THE_BIN, remedy},
    servers::HOUR,
    state::State,
    story::Step,
    tally::Count,
    world::World,
};

const MOST_ROUNDS: usize = 20;
const MOST_REMEDIES: usize = 40;

pub fn settle(world: &mut World) -> Result<(), String> {
    let realms = 0..world.state.borrow().setup.realms;
    world.play(&Step::Seconds(100_000))?;
    comes_to_rest(world)?;
    for realm in realms.clone() {
        [Step::Prune(realm), Step::Unsuspend(realm)].iter().try_for_each(|it| world.play(it))?;
    }
    let mut done = Vec::new();
    while done.len() < MOST_REMEDIES {
        comes_to_rest(world)?;
        let asked = realms
            .clone()
            .map(|realm| remedy(&world.state.borrow(), realm))
            .find(|it| !it.as_ref().is_ok_and(Vec::is_empty));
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
    // Each round starts as a window opens.
    let rest_of_hour = HOUR - world.state.borrow().now.as_second() % HOUR;
    world.play(&Step::Seconds(rest_of_hour))?;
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

fn described(world: &World) -> String {
    let state = world.state.borrow();
    let all = state
        .api
        .all()
        .filter_map(|((realm, alias), it)| Some((alias.name(realm), it.status.as_ref()?.ready()?)));
    all.map(|(name, ready)| format!("\n  {name} is {}: {}", ready.reason, ready.message)).collect()
}
