//! The fourth step: the record that each resource has in the cluster, from the versions that it has been through.

use std::{collections::HashMap, path::PathBuf, rc::Rc};

use kubectl_tcaplus::manifest::Name;
use tcaplus_api::DeletionPolicy;
use tcaplus_planner::{Acceptance, Guard, Record, check_pin};

use crate::{
    compile::Checked,
    console::list,
    finding::Finding,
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

#[derive(Clone)]
pub struct Known {
    /// `None` if no version that was in force has been seen.
    pub record: Option<Rc<Record>>,
    /// Every version has been seen, so nothing else is kept or spent.
    pub is_whole: bool,
    /// The guard holds its last version.
    pub is_held: bool,
    /// With a target, the resource and its group.
    realm: Option<Rc<(Name, [String; 3])>>,
}

/// What a new schema finds in the cluster.
pub struct Start {
    pub before: Before,
    pub known: Known,
    /// The resource from which it takes tables.
    pub adopted: Option<Name>,
    pub claim: Option<Claim>,
}

/// Another resource has, or had, a table that it declares.
pub enum Claim {
    Conflict(String),
    Doubt(String),
}

/// From one version to the next.
pub struct Step {
    pub starts: Vec<Start>,
    /// By their indexes, those that nothing carries on, without the tables that were taken from them.
    pub left: Vec<(usize, Known)>,
}

impl Memory {
    /// A version whose past is not known, and that is taken to be in force.
    pub fn starting_from(schemas: Vec<Checked>) -> Self {
        let mut records = HashMap::new();
        let known = schemas.iter().map(|checked| Known {
            record: records
                .entry((checked.input.digest(), wrong_pin(checked).is_some()))
                .or_insert_with(|| in_force(checked))
                .clone(),
            is_whole: false,
            is_held: false,
            realm: realm(checked),
        });
        Self { known: known.collect(), schemas }
    }

    /// Deploys the next version.
    pub fn after(self, schemas: Vec<Checked>) -> Self {
        let Step { starts, left } = self.step(&schemas, &[]);
        let (mut replays, mut distinct) = (HashMap::new(), Vec::<Rc<Record>>::new());
        let mut known = Vec::new();
        for (new, start) in schemas.iter().zip(&starts) {
            let mut own = Known { realm: realm(new), ..start.known.clone() };
            let resource = new.input.resource();
            if resource.is_some() && matches!(start.before, Before::Files(_)) {
                (own.record, own.is_whole) = (Some(Rc::default()), true);
            }
            let is_stopped = wrong_pin(new).is_some()
                || resource
                    .is_some_and(|it| it.is_suspended || new.input.findings.iter().any(Finding::is_error))
                || matches!(start.claim, Some(Claim::Conflict(_)));
            match (&own.record, new.compiled()) {
                _ if new.sources().is_none() => (own.record, own.is_whole) = (None, false),
                (None, _) => own.record = in_force(new),
                (Some(record), Some(files)) if !is_stopped => {
                    let (guard, has_target) = (resource.map(|it| &it.guard), new.input.target().is_some());
                    // The entry holds the record, so that no other gets its address.
                    let key = (Rc::as_ptr(record), new.input.digest(), guard, has_target);
                    let (_, next) = replays.entry(key).or_insert_with(|| {
                        let next = match guard {
                            Some(guard) => Acceptance::replay(guard, files, record, has_target),
                            None => Acceptance::replay(&allowing_all(record, new), files, record, false),
                        };
                        // Realms that opened at different times mostly come to the same record.
                        let next = next.map(|next| {
                            distinct.iter().find(|it| ***it == next).cloned().unwrap_or_else(|| {
                                distinct.push(Rc::new(next));
                                Rc::clone(&distinct[distinct.len() - 1])
                            })
                        });
                        (Rc::clone(record), next)
                    });
                    own.is_held = next.is_none();
                    own.record = next.clone().or(own.record);
                }
                _ => {}
            }
            known.push(own);
        }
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
        Self { schemas, known }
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
        // A resource that comes back finds its record in the service.
        let own = Vec::from_iter(new.iter().zip(&befores).map(|(new, before)| {
            let is_it = |(index, name): &&(usize, &Name)| {
                *index >= self.schemas.len() && Some(*name) == new.input.resource().map(|it| it.name())
            };
            before.index().or_else(|| Some(in_group(new).iter().find(is_it)?.0))
        }));
        let mut successors = vec![None; self.known.len()];
        for ((new, before), own) in new.iter().zip(&befores).zip(&own) {
            let is_only_files =
                |old: &usize| *before == Before::Files(*old) && self.schemas[*old].input.resource().is_some();
            own.filter(|old| !is_only_files(old)).into_iter().for_each(|old| successors[old] = Some(new));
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

        let nothing = Known { record: Some(Rc::default()), is_whole: true, is_held: false, realm: None };
        let starts = new.iter().zip(befores).zip(own).map(|((new, before), own)| {
            let mut start = Start { known: own.map_or(&nothing, |own| &known[own]).clone(), before, adopted: None, claim: None };
            // What was accepted before there was a target says nothing about the database.
            if matches!(start.before, Before::Same(old) if self.schemas[old].input.group() != new.input.group()) {
                start.known.record = Some(Rc::new(start.known.record.unwrap_or_default().without(|_| true)));
            }
            for &(index, name) in in_group(new).iter().filter(|(index, _)| Some(*index) != own) {
                let Some(taking) = self.taking(new, start.known.record.as_deref(), index, name) else { continue };
                let other = &self.known[index];
                match taking {
                    Ok(tables) => {
                        let both = start.known.record.as_ref().zip(other.record.as_ref());
                        start.known.record = both.map(|(own, other)| Rc::new(own.adopting(other, &tables)));
                        start.known.is_whole &= other.is_whole;
                        start.adopted = Some(name.clone());
                    }
                    Err(claim) => start.claim = Some(claim),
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
    ) -> Option<Result<Vec<&'n str>, Claim>> {
        let target = new.input.target()?;
        let mut wanted = new.table_names().filter(|table| own.is_none_or(|own| !own.knows(table)));
        let Some(other) = &self.known[index].record else {
            let doubt = format!(
                "the tables of Tcaplus {name}, in the same table group, are not known; give its files too"
            );
            return wanted.next().map(|_| Err(Claim::Doubt(doubt)));
        };
        let tables = Vec::from_iter(wanted.filter(|table| other.knows(table)));
        let is_live = tables.iter().any(|table| other.in_force().table(table).is_some());
        let (names, remedy) = (list(&tables), "name it in spec.target.adoptFrom");
        Some(match adopts_from(target, name) {
            _ if tables.is_empty() => return None,
            true if name.namespace.is_none() => Err(Claim::Doubt(format!(
                "Tcaplus {name} names no namespace, so spec.target.adoptFrom may not mean it; give -n"
            ))),
            true => Ok(tables),
            false if target.adopt && !is_live => Ok(tables),
            false if is_live && !target.adopt => Err(Claim::Conflict(format!(
                "Tcaplus {name} has {names} in this table group, so this one would get TableConflict; {remedy}"
            ))),
            false => {
                Err(Claim::Doubt(format!("{names} may still bear the mark of Tcaplus {name}; {remedy}")))
            }
        })
    }
}

pub fn wrong_pin(checked: &Checked) -> Option<String> {
    Some(check_pin(checked.input.declared()?.pin.as_deref(), checked.input.digest()?).err()?.message)
}

fn in_force(checked: &Checked) -> Option<Rc<Record>> {
    let compiled = checked.compiled().filter(|_| wrong_pin(checked).is_none())?;
    Some(Rc::new(Record::starting_from(compiled.schema.clone())))
}

fn realm(checked: &Checked) -> Option<Rc<(Name, [String; 3])>> {
    Some(Rc::new((checked.input.resource()?.name().clone(), checked.input.group()?.map(Into::into))))
}

/// Where the resource is not in sight, neither are its approvals. So each version counts as applied.
fn allowing_all(record: &Record, new: &Checked) -> Guard {
    let guard = Guard { rebuild: new.table_names().map(Into::into).collect(), ..Guard::default() };
    Guard { approved: new.compiled().and_then(|files| guard.judge(record, files).id), ..guard }
}
