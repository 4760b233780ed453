//! What must hold of every write. It judges by the tables themselves, and shares no decision with the planner.
//!
//! The service has no conditional write. So a write is judged by the table as its sender last listed it, and again
//! when it takes effect, unless a person has changed that table in the console in between.

use std::collections::{BTreeMap, BTreeSet};

use tcaplus_api::{DeletionPolicy, HeldChange, Tcaplus, TcaplusStatus};
use tcaplus_planner::{Capacity, Write};

use crate::{
    api::{is_deleted, uid},
    files::{Member, Shape, Shapes, TABLES},
    group::{Effect, Group, Job, Table},
    story::Console,
    tally::{Count, Tally},
    waves::{Ages, Change, Earlier},
};

/// What one reconcile has read.
#[derive(Clone)]
pub struct View {
    pub name: String,
    pub object: Tcaplus,
    pub files: Option<Shapes>,
    /// The group's tables when it last listed the live ones.
    pub tables: Option<Vec<Table>>,
    pub touches: [u32; TABLES.len()],
    pub earlier: Vec<Earlier>,
    /// The resources that it has found gone.
    pub gone: Vec<String>,
    pub has_written: bool,
    /// It has read only some tables, and knows the others from an earlier reconcile more than ten seconds ago.
    pub has_old_listing: bool,
    /// When it asked, no pod was built from other files.
    pub saw_new_servers: bool,
    /// A window was open at some look at the clock.
    pub saw_window: bool,
    /// Its status did not say that it was done, or waiting.
    pub was_at_work: bool,
    /// The ids of the files that a crash would orphan: copies, and what it has uploaded before it wrote any status.
    pub unrecorded: Vec<i64>,
}

impl View {
    fn asks_for_capacity(&self) -> bool {
        self.object.spec.target.as_ref().is_some_and(|target| target.capacity.is_some())
    }

    pub fn live(&self, table: usize) -> Option<&Table> {
        self.tables.iter().flatten().find(|it| it.index == table && !it.is_binned)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Loss {
    Member(usize, char),
    /// A removed number returns under this name.
    Meaning(usize, char),
    Table,
    /// A table that was deleted by hand comes back, perhaps empty.
    Records,
}

/// What people have read in status beside each id.
#[derive(Default)]
pub struct Plans(BTreeMap<String, Vec<HeldChange>>);

impl Plans {
    pub fn read(&mut self, status: &TcaplusStatus) -> Option<String> {
        let plan = status.plan.clone()?;
        self.0.entry(plan.id.clone()?).or_default().extend(plan.changes);
        plan.id
    }

    pub fn read_deletion(&mut self, status: &TcaplusStatus) -> Option<String> {
        let removal = |table: &str| HeldChange {
            rule: "table-removed".into(),
            table: table.into(),
            message: String::new(),
        };
        self.0
            .entry(status.deletion_plan.clone()?)
            .or_default()
            .extend(status.tables.iter().map(|it| removal(&it.name)));
        status.deletion_plan.clone()
    }

    fn says(&self, object: &Tcaplus, table: usize, rules: &[&str], name: &str) -> bool {
        let changes = object.spec.approved_plan.as_ref().and_then(|id| self.0.get(id)).into_iter().flatten();
        changes
            .filter(|it| it.table == TABLES[table] && rules.contains(&&*it.rule))
            .any(|it| it.message.contains(name))
    }

    pub fn approves_rebuild(&self, object: &Tcaplus, table: usize) -> bool {
        object.spec.rebuild.iter().any(|it| it == TABLES[table])
            && self.says(object, table, &["table-rebuilt"], "")
    }
}

/// What the operators must remember of one table name.
#[derive(Clone, Default)]
struct Past {
    /// By instance and number, what last stood there.
    members: BTreeMap<(String, usize), Member>,
    /// The losses that an id may no longer release: to a resource of that name, or from that instance.
    spent: BTreeSet<(String, String, Loss)>,
}

#[derive(Default)]
struct History {
    past: Past,
    /// As it was when a resource last said Applied. What came later, a person can undo before any operator sees it.
    noticed: Past,
    /// The resource that has said Applied with this table, and has not given it up since.
    applied_by: Option<String>,
    is_being_rebuilt: bool,
    /// The instances that another has replaced. What is forgotten of those, an approval of `record-lost` makes up for.
    replaced: BTreeSet<String>,
    /// What the table that a rebuild has binned reserved, if the spec asked for nothing.
    reserved: Option<Capacity>,
    /// The numbers that have ever been in use.
    used: BTreeSet<usize>,
    /// Those of them that a person has given a meaning in the console. The files may go by that or by the earlier one.
    muddled: BTreeSet<usize>,
}

/// What is true of one realm.
#[derive(Default)]
pub struct Witness {
    tables: [History; TABLES.len()],
    pub ages: Ages,
}

fn require(holds: bool, otherwise: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}

impl Witness {
    /// A write is about to leave.
    pub fn check(
        &mut self,
        job: &Job,
        view: &View,
        group: &Group,
        plans: &Plans,
        tally: &mut Tally,
    ) -> Result<(), String> {
        let history = &mut self.tables[job.table];
        let mut judge = Judge { job, view, plans, history, tally };
        let verdict = judge.authority(group).and_then(|()| judge.changes()).and_then(|changes| {
            if !changes.is_empty() && !view.earlier.is_empty() {
                judge.tally.add(Count::ChangesAfterAWave);
            }
            view.earlier
                .iter()
                .try_for_each(|it| changes.iter().try_for_each(|change| it.check(job.table, *change)))
        });
        if matches!(job.write, Write::Recycle | Write::Release(_)) {
            history.applied_by = None;
            let is_rebuilt =
                view.files.is_some_and(|files| files[job.table].is_some()) && !view.asks_for_capacity();
            history.reserved = view.live(job.table).filter(|_| is_rebuilt).map(|table| table.capacity);
        }
        verdict.map_err(|why| format!("{why}: {} sends {:?} for {}", view.name, job.write, TABLES[job.table]))
    }

    /// A write has been carried out.
    pub fn took_effect(&mut self, Effect { job, before, id }: &Effect, group: &Group) -> Result<(), String> {
        let (history, sender) = (&mut self.tables[job.table], &job.sender);
        let is_untouched = sender.touches == group.touches[job.table];
        let (old, new) = (before.as_ref().map(|it| it.shape), job.file.as_ref().map(|(_, shape)| *shape));
        let fail =
            |why: &str| Err(format!("{why}: {:?} of {} by {}", job.write, TABLES[job.table], sender.name));
        let mut spent = Vec::new();
        match (&job.write, old, new) {
            (Write::Recycle, ..) if before.as_ref().is_some_and(|it| it.is_binned) && is_untouched => {
                return fail("a table is erased for good");
            }
            (Write::Recycle | Write::Release(_), ..) => {
                history.applied_by = None;
                spent.push(Loss::Table);
                self.ages.note(job.table, old, None, group.now);
            }
            (Write::Alter(_) | Write::Create(..), _, Some(new)) => {
                let (had, seen) = (old.unwrap_or_default(), sender.seen.unwrap_or_default());
                if let Some((number, member)) =
                    had.beyond(new).find(|(at, it)| seen.at(*at) != Some(*it) && is_untouched)
                {
                    return fail(&format!(
                        "rule 1: a write that was overtaken drops {}",
                        member.name(number)
                    ));
                }
                // What is gained while an id stands in the spec is no more that id's to drop than what it has dropped.
                spent.extend(
                    seen.beyond(new).chain(new.beyond(seen)).map(|(at, it)| Loss::Member(at, it.letter)),
                );
                spent.extend(new.beyond(seen).map(|(at, it)| Loss::Meaning(at, it.letter)));
                if old.is_none() {
                    spent.push(Loss::Table);
                    (history.is_being_rebuilt, history.reserved) = (false, None);
                }
                history.used.extend(new.members().map(|(at, _)| at));
                history.muddled.retain(|at| new.at(*at).is_none());
                let members =
                    seen.members().filter(|(at, _)| !history.muddled.contains(at)).chain(new.members());
                history.past.members.extend(members.map(|(at, it)| ((id.clone(), at), it)));
                if is_untouched {
                    self.ages.note(job.table, old, Some(new), group.now);
                }
            }
            (Write::Recover, ..) => {
                spent.push(Loss::Table);
                self.ages.note(job.table, None, old, group.now);
            }
            _ => {}
        }
        for (approved, loss) in
            sender.approved.iter().flat_map(|id| spent.iter().map(move |loss| (id, *loss)))
        {
            if is_untouched {
                history
                    .past
                    .spent
                    .extend([id, &sender.name].map(|holder| (holder.clone(), approved.clone(), loss)));
            }
        }
        Ok(())
    }

    /// A reconcile has read its files, or is that of a deleted resource.
    pub fn wants(&mut self, view: &View, group: &Group, plans: &Plans) {
        for (table, history) in self.tables.iter_mut().enumerate() {
            let binned = group
                .tables
                .iter()
                .filter(|it| it.index == table && it.is_binned && group.live(table).is_some());
            history.replaced.extend(binned.map(|it| it.id.clone()));
            if plans.says(&view.object, table, &["record-lost"], "") {
                history.past.members.retain(|(id, _), _| !history.replaced.contains(id));
            }
            history.is_being_rebuilt |= plans.approves_rebuild(&view.object, table);
            history.reserved.take_if(|_| view.asks_for_capacity());
            if view.files.is_none_or(|files| files[table].is_none()) {
                (history.applied_by, history.reserved) = (None, None);
            }
        }
    }

    /// A resource has listed the tables, and said Applied.
    pub fn applied(&mut self, view: &View, group: &Group) {
        for (table, history) in self.tables.iter_mut().enumerate() {
            let is_as_listed = |it: &&Table| {
                group.live(table).is_some_and(|now| (&now.file, &now.memo) == (&it.file, &it.memo))
            };
            let Some(live) = view.live(table).filter(|it| it.is_owned_by(&view.name)).filter(is_as_listed)
            else {
                continue;
            };
            history.past.members.extend(live.shape.members().map(|(at, it)| ((live.id.clone(), at), it)));
            history.noticed = history.past.clone();
            history.applied_by = view.files.and_then(|files| files[table]).map(|_| view.name.clone());
            history.is_being_rebuilt = false;
        }
    }

    pub fn by_hand(&mut self, table: usize, action: Console) {
        let History { past, noticed, applied_by, used, muddled, .. } = &mut self.tables[table];
        past.spent.retain(|it| noticed.spent.contains(it));
        past.members.retain(|key, member| noticed.members.get(key) == Some(member));
        match action {
            Console::Set(number, Some(_)) => {
                past.members.retain(|(_, at), _| *at != number);
                muddled.extend(Some(number).filter(|_| !used.insert(number)));
            }
            Console::Create | Console::Unmark => *applied_by = None,
            _ => {}
        }
    }

    pub fn removed_member(&self, table: &Table, number: usize) -> Option<Member> {
        self.tables[table.index].past.members.get(&(table.id.clone(), number)).copied()
    }
}

struct Judge<'a> {
    job: &'a Job,
    view: &'a View,
    plans: &'a Plans,
    history: &'a History,
    tally: &'a mut Tally,
}

impl Judge<'_> {
    fn declared(&self) -> Option<Shape> {
        self.view.files?[self.job.table]
    }

    /// Whether this resource may write to this table at all.
    fn authority(&mut self, group: &Group) -> Result<(), String> {
        let Self { job, view, .. } = *self;
        let (spec, target) = (&view.object.spec, view.object.spec.target.as_ref());
        match is_deleted(&view.object) {
            true => require(job.write == Write::Recycle, "a deleted resource does more than delete")?,
            false => require(!spec.is_suspended(), "it is suspended")?,
        }
        let may_arrive =
            |other: &Job| other.table == job.table && other.sender.touches == group.touches[job.table];
        require(!group.jobs_on_the_way().any(may_arrive), "rule 5: an earlier write may still arrive")?;

        let owner = view.live(job.table).and_then(Table::owner);
        match (&job.write, owner) {
            (Write::Create(..) | Write::Recover | Write::Mark(_), _) if self.declared().is_none() => {
                Err("rule 3: the files do not declare it".into())
            }
            (Write::Mark(_), Some(owner)) => {
                self.tally.add(Count::Takeovers);
                require(
                    target.and_then(|it| it.adopt_from.as_deref()) == Some(owner),
                    "rule 3: it is another's",
                )?;
                let is_near = owner.split('/').next() == view.name.split('/').next();
                require(is_near || view.gone.iter().any(|it| it == owner), "rule 3: its owner still exists")
            }
            (Write::Create(..) | Write::Recover | Write::Mark(_), _) => Ok(()),
            (Write::Recycle, _) if target.is_some_and(|it| it.deletion_policy == DeletionPolicy::Retain) => {
                Err("the policy is Retain".into())
            }
            _ => require(owner == Some(&view.name), "it does not own the table"),
        }
    }

    /// Checks the losses, and returns the changes that the earlier waves must have.
    fn changes(&mut self) -> Result<Vec<Change>, String> {
        let Self { job, view, .. } = *self;
        let (live, new) = (view.live(job.table), job.file.as_ref().map(|(_, shape)| *shape));
        let additions = |shape: Shape| Vec::from_iter(shape.members().map(|(at, it)| Change::Add(at, it)));
        match (&job.write, live, new) {
            (Write::Alter(_), Some(live), Some(new)) => self.alter(live, new),
            (Write::Recycle, Some(live), _) if is_deleted(&view.object) => {
                self.tally.add(Count::DeletesWithResource);
                let policy = view.object.spec.target.as_ref().map(|it| it.deletion_policy);
                if policy != Some(DeletionPolicy::Ephemeral) || live.creator != uid(&view.object) {
                    self.approved("rule 3", Loss::Table, &["table-removed"], "")?;
                }
                Ok(Vec::new())
            }
            (Write::Recycle, ..) if self.declared().is_some() => {
                self.tally.add(Count::Rebuilds);
                self.approved("rule 1", Loss::Table, &["table-rebuilt"], "")?;
                require(new == self.declared(), "rule 5: the service has not accepted the new files")?;
                Ok(additions(new.unwrap_or_default()))
            }
            (Write::Recycle | Write::Release(_), ..) => {
                self.tally.add(Count::Deletes);
                require(self.declared().is_none(), "the files declare it")?;
                self.approved("rule 1", Loss::Table, &["table-removed"], "")?;
                Ok(vec![Change::RemoveTable])
            }
            (Write::Create(figures, _), ..) if self.history.is_being_rebuilt => {
                let is_kept =
                    self.history.reserved.is_none_or(|old| old == *figures || view.asks_for_capacity());
                require(is_kept, "rule 5: a rebuild changes the capacity").map(|()| Vec::new())
            }
            (Write::Recover, ..) if self.history.is_being_rebuilt => Ok(Vec::new()),
            (Write::Create(..) | Write::Recover, ..) => {
                let predecessor = view.object.spec.target.as_ref().and_then(|it| it.adopt_from.as_ref());
                let is_lost = self
                    .history
                    .applied_by
                    .as_ref()
                    .is_some_and(|it| *it == view.name || Some(it) == predecessor);
                if is_lost && job.write != Write::Recover {
                    self.approved("rule 5", Loss::Records, &["table-lost"], "")?;
                }
                // A repair brings back what the realm had.
                match self.plans.says(&view.object, job.table, &["table-lost"], "") {
                    true => Ok(Vec::new()),
                    false => Ok([additions(new.unwrap_or_default()), vec![Change::AddTable]].concat()),
                }
            }
            _ => Ok(Vec::new()),
        }
    }

    fn alter(&mut self, live: &Table, new: Shape) -> Result<Vec<Change>, String> {
        let (old, declared, mut changes) = (live.shape, self.declared().unwrap_or_default(), Vec::new());
        if new != declared {
            self.tally.add(Count::KeptAlters);
        }
        for (number, member) in old.beyond(new) {
            require(declared.at(number) != Some(member), "rule 1: it drops what the files have")?;
            let rules = ["field-removed", "enum-value-removed"];
            self.approved("rule 1", Loss::Member(number, member.letter), &rules, &member.name(number))?;
            changes.push(Change::Remove(number, member));
        }
        for (number, member) in new.beyond(old) {
            require(declared.at(number) == Some(member), "it adds what the files lack")?;
            let was = old.at(number).or(self.history.past.members.get(&(live.id.clone(), number)).copied());
            require(
                was.is_none_or(|was| was.is_string == member.is_string),
                "rule 5: a number returns with another type",
            )?;
            if was.is_some_and(|was| was != member) {
                self.approved(
                    "rule 5",
                    Loss::Meaning(number, member.letter),
                    &["number-repurposed"],
                    &member.name(number),
                )?;
            }
            changes.push(Change::Add(number, member));
        }
        Ok(changes)
    }

    fn approved(&mut self, rule: &str, loss: Loss, changes: &[&str], name: &str) -> Result<(), String> {
        let Self { job, view, .. } = *self;
        self.tally.add(Count::ApprovedLosses);
        if !self.plans.says(&view.object, job.table, changes, name) {
            return Err(format!("{rule}: nobody has approved the loss of {loss:?}"));
        }
        if view.object.spec.servers.is_some() && loss != Loss::Records {
            self.tally.add(Count::LossesAfterServers);
            require(view.saw_new_servers, "a loss overtakes an old server")?;
        }
        let id = job.sender.approved.clone().unwrap_or_default();
        let is_spent =
            |holder: &String| self.history.past.spent.contains(&(holder.clone(), id.clone(), loss));
        match job.id.iter().chain([&view.name]).any(is_spent) {
            true => Err(format!("rule 2: a spent id releases the loss of {loss:?}")),
            false => Ok(()),
        }
    }
}
