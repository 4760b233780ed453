//! What must hold of every call. It judges by the tables themselves, and shares no code with the crate.

use std::collections::{BTreeMap, BTreeSet};

use tcaplus_api::{HeldChange, TableState};
use tcaplus_sync::{Call, Change};

use crate::{
    Broken,
    files::{Files, Shape, TABLES, index},
    resource::{Resource, Source},
    service::{Service, Stored},
};

/// What is true of one resource, from its creation to its deletion.
#[derive(Default)]
pub struct Witness {
    /// The tables that it could have taken on, created or recovered, past the guard.
    owned: BTreeSet<&'static str>,
    /// The tables that it knew as live, and that were then deleted by hand.
    lost: BTreeSet<&'static str>,
    /// Whether the guard should have held, by the tables as they were last listed. A task may have ended since.
    was_held: bool,
    /// The live tables' shapes then.
    listed: [Option<Shape>; 3],
    /// What the user read before approving each plan.
    approvals: BTreeMap<String, Vec<HeldChange>>,
    /// The approved losses that it has sent a call for, with their plan.
    acted_on: BTreeSet<(String, Loss)>,
    /// Those of them that this reconcile saw were over, and those for which a status was then written.
    seen_over: BTreeSet<(String, Loss)>,
    spent: BTreeSet<(String, Loss)>,
    /// The tables of `status.pending`, while nothing but `suspend` has changed.
    pub announced: Option<Vec<String>>,
}

/// The rule, table and field of a change that loses data.
type Loss = (&'static str, &'static str, String);

impl Witness {
    pub fn approve(&mut self, resource: &Resource) -> Option<String> {
        let plan = resource.status.plan.clone()?;
        self.approvals.entry(plan.id.clone()?).or_default().extend(plan.changes);
        plan.id
    }

    pub fn deleted_by_hand(&mut self, resource: &Resource, id: &str) {
        let known = resource.status.tables.iter().find(|table| table.id.as_deref() == Some(id));
        // One that it has yet to take over may be taken from the bin.
        let known = known.filter(|table| resource.target.adopt_from.is_none() || table.owned == Some(true));
        if let Some(table) = known.filter(|table| table.state == Some(TableState::Live)) {
            self.lost.insert(TABLES[index(&table.name)]);
        }
    }

    pub fn status_wiped(&mut self) {
        self.lost.clear();
        self.approval_cleared();
    }

    pub fn approval_cleared(&mut self) {
        (self.acted_on, self.spent) = Default::default();
    }

    pub fn starting(&mut self) {
        self.seen_over.clear();
    }

    pub fn stored(&mut self) {
        self.spent.append(&mut self.seen_over);
    }

    /// Called as a reconcile has read the tables.
    pub fn reconciling(&mut self, resource: &Resource, source: Source, service: &Service) {
        // `adoptFrom` asks for the other resource's tables in the bin too, whoever put them there.
        let is_inherited =
            |name: &str| service.tables.iter().any(|it| it.name == name && resource.adopts(&it.memo));
        self.lost.retain(|table| service.live(table).is_none() && !is_inherited(table));
        self.listed = TABLES.map(|table| service.live(table).map(|live| live.shape));
        let may_act = !(resource.suspend || resource.deleting || source.is_broken);
        self.was_held = self.held(resource, source.files, service).is_some();
        let losses = self.losses(resource, source.files, service);
        let is_at_rest =
            service.open_jobs().next().is_none() && resource.ready.as_ref().is_some_and(|it| it.0.is_ready());
        self.seen_over =
            self.acted_on.iter().filter(|(_, loss)| is_at_rest && !losses.contains(loss)).cloned().collect();
        if may_act && !self.was_held {
            self.lost.retain(|table| source.files[index(table)].is_some());
            let is_marked =
                |table: &&str| service.live(table).is_some_and(|it| it.memo.contains(&resource.mark()));
            let is_due = |table: &&str| source.files[index(table)].is_some() && service.live(table).is_none();
            self.owned.extend(TABLES.into_iter().filter(|table| is_marked(table) || is_due(table)));
        }
    }

    /// Returns whether the call needed an approval.
    pub fn check(
        &mut self,
        call: &Call,
        resource: &Resource,
        source: Source,
        service: &Service,
    ) -> Result<bool, Broken> {
        let name = TABLES[index(&call.table)];
        let forbid = |is_so: bool, why: &str| {
            if is_so { Err(format!("{:?} of {name} {why}", call.change)) } else { Ok(()) }
        };
        forbid(resource.suspend, "while suspended")?;
        let ends_a_rebuild = matches!(call.change, Change::Create { .. })
            && resource.rebuild.contains(&call.table)
            && resource.status.approval.is_some();
        forbid(resource.waits_for_wave && !resource.deleting && !ends_a_rebuild, "ahead of its wave")?;
        forbid(
            self.announced.as_ref().is_some_and(|all| !all.contains(&call.table)),
            "which was not pending",
        )?;
        if resource.deleting {
            forbid(call.change != Change::Recycle, "for a deleted resource")?;
        } else if let Some(held) = self.held(resource, source.files, service).filter(|_| self.was_held) {
            forbid(true, &format!("although this is not approved: {held}"))?;
        }

        let live = service.live(name).filter(|table| Some(&table.id) == call.id.as_ref());
        let is_ours = live.is_some_and(|table| table.memo.contains(&resource.mark()));
        let wanted = source.files[index(name)];
        let may_rebuild = self.is_approved(resource, &("table-rebuilt", name, String::new()));
        let mut losses = self.losses(resource, source.files, service);
        let destroys = match &call.change {
            Change::Alter | Change::Recycle => true,
            Change::SetMemo(memo) => !memo.contains(&resource.mark()),
            _ => false,
        };
        losses.retain(|(rule, table, _)| {
            *table == name && (destroys || *rule == "table-lost") && !resource.deleting
        });
        for loss in losses.iter().filter(|_| self.was_at(name, service)) {
            forbid(!self.is_approved(resource, loss), &format!("although {loss:?} is not approved"))?;
        }
        let plan = resource.approved_plan.clone().unwrap_or_default();
        self.acted_on.extend(losses.iter().map(|loss| (plan.clone(), loss.clone())));

        match call.change {
            Change::Create { .. } => {
                let is_in_the_bin =
                    |it: &Stored| it.name == name && it.binned && it.memo.contains(&resource.mark());
                forbid(
                    service.tables.iter().any(is_in_the_bin) && !may_rebuild,
                    "in place of its own in the bin",
                )?;
                self.owned.insert(name);
            }
            Change::Recover => {
                let binned = service.tables.iter().find(|table| Some(&table.id) == call.id.as_ref());
                let is_old = binned.zip(wanted).is_some_and(|(old, new)| old.shape.is_retyped_in(new));
                forbid(is_old && self.was_at(name, service), "in place of a new one")?;
                self.owned.insert(name);
            }
            Change::SetMemo(_) => {
                let is_marked = live.is_some_and(|table| table.memo.contains("[k8s-owner="));
                let is_adopted = live.is_some_and(|table| resource.adopts(&table.memo));
                forbid(is_marked && !is_ours && !is_adopted, "which is another resource's")?;
                self.owned.insert(name);
            }
            Change::Alter => forbid(live.is_some() && !is_ours, "which is not marked as its own")?,
            Change::Resize(to) => {
                forbid(live.is_some() && !is_ours, "which is not marked as its own")?;
                let asked = resource.target.capacity.clone().unwrap_or_default().defaults;
                let misread = |asked: Option<i64>, sent, listed| asked.is_none() && sent == listed;
                forbid(
                    misread(asked.read_cu, to.read_cu, 60) || misread(asked.write_cu, to.write_cu, 20),
                    "with a misread figure",
                )?;
            }
            Change::Recycle => {
                forbid(!resource.recycles(), "under Retain")?;
                forbid(!resource.deleting && wanted.is_some() && !may_rebuild, "which the files declare")?;
                forbid(!is_ours || !self.owned.contains(name), "which it does not own")?;
                let twin = service.tables.iter().any(|table| table.name == name && table.binned);
                forbid(twin, "while the bin holds another")?;
                let again = service.open_jobs().any(|job| job.id == call.id && job.change == Change::Recycle);
                forbid(again, "while an earlier delete is on its way")?;
            }
        }
        Ok(!losses.is_empty())
    }

    fn was_at(&self, table: &str, service: &Service) -> bool {
        self.listed[index(table)] == service.live(table).map(|live| live.shape)
    }

    fn is_approved(&self, resource: &Resource, loss: &Loss) -> bool {
        let Some(plan) = &resource.approved_plan else { return false };
        let (rule, table, field) = loss;
        let is_listed = resource.rebuild.iter().any(|listed| listed == table);
        let covers = |it: &HeldChange| {
            it.table == *table
                && (it.rule == *rule && it.message.contains(field) || it.rule == "table-rebuilt" && is_listed)
        };
        let was_read = self.approvals.get(plan).is_some_and(|changes| changes.iter().any(covers));
        was_read && !self.spent.contains(&(plan.clone(), loss.clone()))
    }

    /// A change that the files ask for, that is not kept, and that no approval in force releases.
    fn held(&self, resource: &Resource, files: Files, service: &Service) -> Option<String> {
        let is_kept = |(rule, table, _): &Loss| {
            let shapes = service.live(table).zip(files[index(table)]);
            let gains = shapes.is_some_and(|(live, new)| live.shape.lacks(new).next().is_some());
            resource.keeps && rule.ends_with("-removed") && !gains
        };
        let mut losses = self.losses(resource, files, service).into_iter();
        losses
            .find(|loss| !is_kept(loss) && !self.is_approved(resource, loss))
            .map(|loss| format!("{loss:?}"))
    }

    fn losses(&self, resource: &Resource, files: Files, service: &Service) -> Vec<Loss> {
        let mut losses = Vec::new();
        for (table, wanted) in TABLES.into_iter().zip(files) {
            match (service.live(table), wanted) {
                (Some(live), None) if live.memo.contains(&resource.mark()) => {
                    losses.push(("table-removed", table, String::new()))
                }
                (Some(live), Some(new)) if live.shape.is_retyped_in(new) => {
                    losses.push(("table-rebuilt", table, String::new()))
                }
                (Some(live), Some(new)) => {
                    losses.extend(
                        new.lacks(live.shape).map(|field| ("field-removed", table, format!("f{field}"))),
                    );
                }
                (None, Some(_)) if self.lost.contains(table) => {
                    losses.push(("table-lost", table, String::new()))
                }
                _ => {}
            }
        }
        losses
    }
}
