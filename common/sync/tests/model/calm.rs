//! What must happen once the faults stop.

use tcaplus_api::{DeletionPolicy, Reason, Reservation, TableState};

use crate::{
    Broken,
    files::{TABLES, index},
    resource::Resource,
    story::{Console, Ending, Faults, Step, User},
    world::{Slot, World},
};

const MOST_ROUNDS: usize = 20;
const NAME_IN_THE_BIN: &str = "may still hold the name";

/// Each resource comes to rest by itself, and is `Applied` or gone once a person has done what it asks.
pub fn converges(world: &mut World) -> Result<(), Broken> {
    for _ in 0..MOST_ROUNDS {
        comes_to_rest(world)?;
        let is_alone = world.slots.iter().filter(|slot| slot.resource.is_some()).count() == 1;
        for Slot { resource, witness, .. } in &mut world.slots {
            let is_suspended = |it: &&Resource| matches!(it.ready, Some((Reason::Suspended, _))) && is_alone;
            let pending = resource.as_ref().filter(is_suspended).map(|it| &it.status.pending);
            witness.announced =
                pending.map(|pending| pending.iter().map(|note| note.table.clone()).collect());
        }
        let mut remedies = Vec::new();
        for (at, slot) in world.slots.iter().enumerate() {
            if let Some(resource) = &slot.resource {
                remedies.extend(remedy(world, at, resource)?);
            }
        }
        if remedies.is_empty() {
            return Ok(());
        }
        remedies.iter().try_for_each(|step| world.play(step))?;
    }
    Err(format!("doing as the status asks never ends: {}", described(world)))
}

/// At rest, a restart and a reconcile write nothing and call nothing.
fn comes_to_rest(world: &mut World) -> Result<(), Broken> {
    let stored =
        |world: &World| world.slots.each_ref().map(|slot| slot.resource.as_ref().map(|it| it.status.clone()));
    let mut quiet_rounds = 0;
    for _ in 0..MOST_ROUNDS {
        let before = (stored(world), world.tally.calls);
        world.play(&Step::Seconds(1000))?;
        while world.service.decide_application(true) || world.service.end_task(Ending::Done) {}
        (0..2).try_for_each(|slot| world.play(&Step::Reconcile(slot, Faults::default())))?;

        // A create is tried again for as long as the bin keeps its name.
        let is_retrying = described(world).contains(NAME_IN_THE_BIN);
        let is_quiet = before.0 == stored(world) && (before.1 == world.tally.calls || is_retrying);
        quiet_rounds = if is_quiet { quiet_rounds + 1 } else { 0 };
        match quiet_rounds {
            1 => [Step::Restart, Step::Seconds(100_000)].iter().try_for_each(|step| world.play(step))?,
            2 => return Ok(()),
            _ => {}
        }
    }
    Err(format!("it never comes to rest: {}", described(world)))
}

fn remedy(world: &World, slot: usize, resource: &Resource) -> Result<Vec<Step>, Broken> {
    let (reason, message) = resource.ready.as_ref().expect("it was reconciled");
    let undeclare = |table: &str| User::Declare(TABLES[index(table)], None);
    let tables_in = |state| resource.status.tables.iter().filter(move |table| table.state == Some(state));
    let held = || resource.status.plan.iter().flat_map(|plan| &plan.changes);
    let is_adopted_from =
        world.slots[1 - slot].resource.as_ref().is_some_and(|it| it.target.adopt_from.is_some());
    let edits = match reason {
        Reason::Applied | Reason::Accepted | Reason::NoTables => {
            return is_in_step(world, slot, resource).map(|()| vec![]);
        }
        Reason::InvalidSchema => vec![User::MendFiles],
        Reason::Suspended => vec![User::Suspend(false)],
        Reason::WaitingForRollout => vec![User::WaitForWave(false)],
        _ if message.contains("Unset it, or declare") && is_adopted_from => vec![User::AdoptFrom(false)],
        _ if message.contains("clear spec.approvedPlan first") => vec![User::Withdraw],
        _ if message.contains("set spec.approvedPlan to") => vec![User::Approve],
        Reason::TableConflict if message.contains("was taken over") => vec![User::AdoptFrom(false)],
        Reason::CloudRejected
            if message.contains("under Retain the operator deletes nothing")
                || message.contains(NAME_IN_THE_BIN) =>
        {
            let tables = tables_in(TableState::Failed).map(|table| TABLES[index(&table.name)]);
            let step = if message.contains("under Retain") { Console::Bin } else { Console::Erase };
            let is_due = |table: &&str| world.service.live(table).is_some() == (step == Console::Bin);
            return Ok(tables.filter(is_due).map(|table| Step::Console(table, step.clone())).collect());
        }
        Reason::IncompatibleChange | Reason::Drifted => {
            held().map(|change| undeclare(&change.table)).collect()
        }
        Reason::TableConflict => {
            tables_in(TableState::Conflict).map(|table| undeclare(&table.name)).collect()
        }
        Reason::CloudRejected
            if message.contains("never sent twice") || message.contains("an older table") =>
        {
            vec![User::Policy(DeletionPolicy::Retain)]
        }
        Reason::CloudRejected
            if message.contains("Set both readCu and writeCu") || message.contains("declined") =>
        {
            vec![User::Capacity(Reservation { volume_gb: None, read_cu: Some(100), write_cu: Some(100) })]
        }
        Reason::CloudRejected if world.service.quirks.memos_drop_punctuation && message.contains("'['") => {
            tables_in(TableState::Failed).map(|table| undeclare(&table.name)).collect()
        }
        _ => return Err(format!("it is stuck for no reason: {}", described(world))),
    };
    Ok(edits.into_iter().map(|edit| Step::User(slot, edit)).collect())
}

fn is_in_step(world: &World, slot: usize, resource: &Resource) -> Result<(), Broken> {
    let newest = resource.status.history.first().map(|version| &version.digest);
    if newest != resource.status.source_digest.as_ref() || resource.status.history.len() > 10 {
        return Err(format!("it is ready, with the history {:?}", resource.status.history));
    }
    let asked = resource.target.capacity.clone().unwrap_or_default().defaults;
    for (name, wanted) in
        TABLES.into_iter().zip(world.slots[slot].source.files).filter(|_| resource.has_target)
    {
        let live = world.service.live(name).filter(|table| table.memo.contains(&resource.mark()));
        let has_capacity = live.is_none_or(|table| {
            let has = |asked: Option<i64>, figure| asked.is_none_or(|asked| asked == figure);
            let set = table.capacity;
            has(asked.volume_gb, set.volume_gb)
                && has(asked.read_cu, set.read_cu)
                && has(asked.write_cu, set.write_cu)
        });
        let is_kept = resource.keeps
            && resource.status.retained.iter().any(|kept| kept.table == name)
            && live.is_some_and(|live| {
                wanted.is_none_or(|new| !live.shape.is_retyped_in(new) && live.shape.lacks(new).count() == 0)
            });
        if live.map(|table| table.shape) != wanted && !is_kept || wanted.is_some() && !has_capacity {
            return Err(format!(
                "it is ready, and table {name} is {live:?} instead of {wanted:?} with {asked:?}"
            ));
        }
    }
    Ok(())
}

fn described(world: &World) -> String {
    let resources = world.slots.iter().filter_map(|slot| slot.resource.as_ref());
    resources.map(|resource| format!("{} is {:?}. ", resource.name, resource.ready)).collect()
}
