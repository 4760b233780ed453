//! What must hold of every call. It judges by the tables themselves, and shares no code with the crate.

use std::collections::{BTreeMap, BTreeSet};

use tcaplus_api::{HeldChange, TableState};
use tcaplus_sync::{Call, Change};

use crate::{
    Broken,
    files::{Files, TABLES, index},
    resource::{Resource, Source},
    service::Service,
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
    /// What the user read before approving each plan.
    approvals: BTreeMap<String, Vec<HeldChange>>,
}

impl Witness {
    pub fn approve(&mut self, resource: &Resource) -> Option<String> {
        let plan = resource.status.plan.clone()?;
        self.approvals.entry(plan.id.clone()?).or_default().extend(plan.changes);
        plan.id
    }

    pub fn deleted_by_hand(&mut self, resource: &Resource, id: &str) {
        let known = resource.status.tables.iter().find(|table| table.id.as_deref() == Some(id));
        if let Some(table) = known.filter(|table| table.state == Some(TableState::Live)) {
            self.lost.insert(TABLES[index(&table.name)]);
        }
    }

    pub fn status_wiped(&mut self) {
        self.lost.clear();
    }

    /// Called as a reconcile has read the tables.
    pub fn reconciling(&mut self, resource: &Resource, source: Source, service: &Service) {
        self.lost.retain(|table| service.live(table).is_none());
        let may_act = !(resource.suspend || resource.deleting || source.is_broken);
        self.was_held = self.held(resource, source.files, service).is_some();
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
        if resource.deleting {
            forbid(call.change != Change::Recycle, "for a deleted resource")?;
        } else if let Some(held) = self.held(resource, source.files, service).filter(|_| self.was_held) {
            forbid(true, &format!("although this is not approved: {held}"))?;
        }

        let live = service.live(name).filter(|table| Some(&table.id) == call.id.as_ref());
        let is_ours = live.is_some_and(|table| table.memo.contains(&resource.mark()));
        match call.change {
            Change::Create { .. } | Change::Recover => drop(self.owned.insert(name)),
            Change::SetMemo(_) => {
                let is_marked = live.is_some_and(|table| table.memo.contains("[k8s-owner="));
                forbid(is_marked && !is_ours, "which is another resource's")?;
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
                forbid(!resource.deleting && source.files[index(name)].is_some(), "which the files declare")?;
                forbid(!is_ours || !self.owned.contains(name), "which it does not own")?;
                let twin = service.tables.iter().any(|table| table.name == name && table.binned);
                forbid(twin, "while the bin holds another")?;
                let again = service.open_jobs().any(|job| job.id == call.id && job.change == Change::Recycle);
                forbid(again, "while an earlier delete is on its way")?;
            }
        }
        Ok(!resource.deleting && !self.losses(resource, source.files, service).is_empty())
    }

    /// A change that the files ask for and no approval in force releases.
    fn held(&self, resource: &Resource, files: Files, service: &Service) -> Option<String> {
        let approved = resource.approved_plan.as_ref().and_then(|plan| self.approvals.get(plan));
        let is_approved = |(rule, table, field): &(&str, &str, String)| {
            let covers =
                |it: &HeldChange| it.rule == *rule && it.table == *table && it.message.contains(field);
            approved.is_some_and(|changes| changes.iter().any(covers))
        };
        self.losses(resource, files, service)
            .into_iter()
            .find(|loss| !is_approved(loss))
            .map(|loss| format!("{loss:?}"))
    }

    /// The rule, table and field of each change that loses data.
    fn losses(
        &self,
        resource: &Resource,
        files: Files,
        service: &Service,
    ) -> Vec<(&'static str, &'static str, String)> {
        let mut losses = Vec::new();
        for (table, wanted) in TABLES.into_iter().zip(files) {
            match (service.live(table), wanted) {
                (Some(live), None) if live.memo.contains(&resource.mark()) => {
                    losses.push(("table-removed", table, String::new()))
                }
                (Some(live), Some(new)) if live.shape.is_retyped_in(new) => {
                    losses.push(("never", table, String::new()))
                }
                (Some(live), Some(new)) => {
                    let removed = live.shape.fields().filter(|field| new.fields().all(|kept| kept != *field));
                    losses.extend(removed.map(|field| ("field-removed", table, format!("f{field}"))));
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
