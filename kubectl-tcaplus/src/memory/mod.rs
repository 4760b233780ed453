//! The fourth step: the record that each resource has in the cluster, from the versions that it has been through.

mod deploy;
mod history;
mod known;

use std::{collections::HashMap, path::PathBuf, rc::Rc};

use kubectl_tcaplus::manifest::Name;
use tcaplus_api::DeletionPolicy;
use tcaplus_planner::{Clearance, Record};

pub use self::{
    deploy::deploy,
    history::History,
    known::{Known, Obstacle, Start, wrong_pin},
};
use crate::{
    compile::Checked,
    console::list,
    input::{Group, adopts_from},
    pair::{Before, pair},
};

/// What is known once a version has been deployed.
#[derive(Default)]
pub struct Memory {
    pub schemas: Vec<Checked>,
    /// One for each schema, and then for each deleted resource whose tables are still in their group.
    known: Vec<Known>,
}

/// From one version to the next.
pub struct Step {
    pub starts: Vec<Start>,
    /// By their indexes, those that nothing carries on, without the tables that were taken from them.
    pub left: Vec<(usize, Known)>,
}

impl Memory {
    /// A version whose past is not known, and that is taken to be in force.
    fn starting_from(schemas: Vec<Checked>) -> Self {
        let mut alike = HashMap::new();
        let known = schemas.iter().map(|checked| {
            let key = (checked.input.digest(), wrong_pin(checked).is_some(), known::is_suspended(checked));
            alike.entry(key).or_insert_with(|| Known::starting_from(checked)).clone().of(checked)
        });
        Self { known: known.collect(), schemas }
    }

    /// Deploys the next version. Also returns whether every resource that is not suspended has applied it.
    fn known_after(&self, schemas: &[Checked]) -> (Vec<Known>, bool) {
        let Step { starts, left } = self.step(schemas, &[]);
        let deployed = deploy(schemas, &starts);
        let is_applied = schemas
            .iter()
            .zip(&deployed)
            .all(|(new, it)| known::is_suspended(new) || !it.is_stopped && it.waits_for.is_none());
        let mut known = Vec::from_iter(deployed.into_iter().map(|it| it.known));
        for (index, mut gone) in left.into_iter().filter(|(_, gone)| gone.realm.is_some()) {
            let old = self
                .schemas
                .get(index)
                .filter(|old| old.input.recycles())
                .and_then(|old| old.input.resource());
            if let Some((old, record)) = old.zip(gone.record.as_mut()) {
                let ruling = old.guard.judge_deletion(record);
                let is_ephemeral =
                    old.target.as_ref().is_some_and(|it| it.deletion_policy == DeletionPolicy::Ephemeral);
                if ruling.is_approved() || is_ephemeral {
                    let mut recycled = record.recycled();
                    ruling.id.iter().filter(|_| ruling.is_approved()).for_each(|id| recycled.spend(id));
                    *record = Rc::new(recycled);
                }
            }
            known.push(gone);
        }
        (known, is_applied)
    }

    /// A table is known by its group and name, whichever resource has it.
    pub fn step<'a>(&'a self, new: &'a [Checked], roots: &[PathBuf]) -> Step {
        let befores = pair(&self.schemas, new, roots);
        let mut groups: HashMap<Group<'_>, Vec<(usize, &Name)>> = HashMap::new();
        for (index, realm) in
            self.known.iter().enumerate().filter_map(|(index, it)| Some((index, it.realm.as_deref()?)))
        {
            groups.entry(realm.1.each_ref().map(String::as_str)).or_default().push((index, &realm.0));
        }
        let in_group = |it: &'a Checked| {
            it.input.group().and_then(|group| groups.get(&group)).map_or(&[][..], |all| all)
        };
        // A resource that comes back finds its record in the service. What the group has counts before what some
        // files had.
        let own = Vec::from_iter(new.iter().zip(&befores).map(|(new, before)| {
            let is_it = |(index, name): &&(usize, &Name)| {
                *index >= self.schemas.len() && Some(*name) == new.input.resource().map(|it| it.name())
            };
            let has_its_tables = |(index, _): &(usize, &Name)| {
                self.known[*index]
                    .record
                    .as_ref()
                    .is_some_and(|it| new.table_names().any(|name| it.knows(name)))
            };
            let returning = || Some(in_group(new).iter().find(is_it)?.0);
            match *before {
                Before::Same(old) if self.schemas[old].input.group() == new.input.group() => Some(old),
                Before::Files(_) if in_group(new).iter().any(has_its_tables) => returning(),
                _ => returning().or(before.index()),
            }
        }));
        let mut successors = vec![None; self.known.len()];
        for ((new, before), own) in new.iter().zip(&befores).zip(&own) {
            let carries_on = |old: &usize| match (self.schemas.get(*old), before) {
                (None, _) => true,
                (Some(old), Before::Files(_)) => old.input.resource().is_none(),
                (Some(old), _) => old.input.group().is_none_or(|group| new.input.group() == Some(group)),
            };
            own.iter()
                .copied()
                .chain(before.index())
                .filter(carries_on)
                .for_each(|old| successors[old] = Some(new));
        }

        let mut known = self.known.clone();
        for (new, target) in new.iter().filter_map(|new| Some((new, new.input.target()?))) {
            for &(index, _) in in_group(new).iter().filter(|(_, name)| adopts_from(target, name)) {
                let is_gone = |table: &str| {
                    new.declares(table) && successors[index].is_none_or(|it| !it.declares(table))
                };
                known[index].record =
                    known[index].record.as_ref().map(|record| Rc::new(record.without(is_gone)));
            }
        }

        let (nothing, mut manual_steps) = (Known::nothing(), HashMap::new());
        let starts = new.iter().zip(befores).zip(own).map(|((new, before), own)| {
            let mut known = own.map_or(&nothing, |own| &known[own]).clone();
            let is_paired = own.is_some() && own == before.index();
            // What was accepted for no group, or for another, says nothing about this one.
            if is_paired && matches!(before, Before::Same(old) if self.schemas[old].input.group() != new.input.group()) {
                let record = Some(Rc::new(known.record.unwrap_or_default().without(|_| true)));
                known = Known { record, is_whole: known.is_whole, ..Known::default() };
            }
            let is_borrowed = is_paired && matches!(before, Before::Files(_));
            // What a resource kept goes with it, and is no loss of the files that stay.
            if let Some(old) = own.and_then(|old| self.schemas.get(old)).filter(|old| old.input.resource().is_some())
                && new.input.resource().is_none()
            {
                known.record = Known::starting_from(old).record.or(known.record);
            }
            let mut start = Start { known, before, is_borrowed, adopted: None, obstacle: None };
            for &(index, name) in in_group(new).iter().filter(|(index, _)| Some(*index) != own) {
                let Some(taking) = self.taking(new, start.known.record.as_deref(), index, name) else { continue };
                let other = &self.known[index];
                match taking {
                    Ok(tables) => {
                        let known = &mut start.known;
                        let adopting = |other: &Option<Rc<Record>>| {
                            Some(Rc::new(known.record.as_ref()?.adopting(other.as_ref()?, &tables)))
                        };
                        let before_manual_step = adopting(&other.before_manual_step);
                        known.record = adopting(&other.record);
                        known.before_manual_step = before_manual_step.or(known.before_manual_step.take());
                        known.is_whole &= other.is_whole;
                        known.is_guess |= other.is_guess;
                        start.adopted = Some(name.clone());
                    }
                    Err(obstacle) => start.obstacle = Some(obstacle),
                }
            }
            if let Some((record, before)) = start.known.record.clone().zip(start.known.before_manual_step.clone()) {
                let guard = new.input.resource().map(|it| &it.guard);
                let key = (Rc::as_ptr(&record), Rc::as_ptr(&before), new.input.digest(), guard);
                // The entry holds the records, so that no others get their addresses.
                let (unmade, ..) = manual_steps
                    .entry(key)
                    .or_insert_with(|| (without_manual_step(new, &record, &before), record, Rc::clone(&before)));
                if *unmade == Some(Clearance::Safe) {
                    let doubt = "this undoes an approved rebuild, which is incompatible if its table has been deleted by hand; \
                                 kubectl tcaplus plan NAME knows";
                    start.obstacle = Some(Obstacle::Doubt(doubt.into()));
                }
                if unmade.is_some() {
                    (start.known.record, start.known.before_manual_step) = (Some(before), None);
                }
            }
            start
        });
        let starts = starts.collect();
        Step {
            starts,
            left: known.into_iter().enumerate().filter(|(index, _)| successors[*index].is_none()).collect(),
        }
    }

    /// The tables that `new` takes from another resource of its group, if it declares any of them.
    fn taking<'n>(
        &self,
        new: &'n Checked,
        own: Option<&Record>,
        index: usize,
        name: &Name,
    ) -> Option<Result<Vec<&'n str>, Obstacle>> {
        let target = new.input.target()?;
        let mut wanted = new.table_names().filter(|table| own.is_none_or(|own| !own.knows(table)));
        let Some(other) = &self.known[index].record else {
            let doubt = format!(
                "the tables of Tcaplus {name}, in the same table group, are not known; give its files too"
            );
            return wanted.next().map(|_| Err(Obstacle::Doubt(doubt)));
        };
        let tables = Vec::from_iter(wanted.filter(|table| other.knows(table)));
        let is_live = tables.iter().any(|table| other.in_force().table(table).is_some());
        let (names, remedy) = (list(&tables), "name it in spec.target.adoptFrom");
        Some(match adopts_from(target, name) {
            _ if tables.is_empty() => return None,
            true if name.namespace.is_none() => Err(Obstacle::Doubt(format!(
                "Tcaplus {name} names no namespace, so spec.target.adoptFrom may not mean it; give -n"
            ))),
            true => Ok(tables),
            false if target.adopt && !is_live => Ok(tables),
            false if is_live && !target.adopt => Err(Obstacle::Conflict(format!(
                "Tcaplus {name} has {names} in this table group, so this one would get TableConflict; {remedy}"
            ))),
            false => {
                Err(Obstacle::Doubt(format!("{names} may still bear the mark of Tcaplus {name}; {remedy}")))
            }
        })
    }
}

/// Git does not show whether a person has made a manual step. It counts as made, until a version goes another way if it
/// was not: that has the operator rebuild the table, or takes the rebuild back.
fn without_manual_step(new: &Checked, made: &Record, unmade: &Record) -> Option<Clearance> {
    let (guard, files) = (&new.input.resource()?.guard, new.compiled()?);
    match guard.judge(unmade, files).clearance {
        Clearance::Approved => Some(Clearance::Approved),
        Clearance::Safe if guard.judge(made, files).clearance == Clearance::Held => Some(Clearance::Safe),
        _ => None,
    }
}
