//! Two resources, one operator process and one table group, and what each step of a story does to them.

use jiff::Timestamp;
use tcaplus_api::{Capacity, Target, TcaplusStatus};
use tcaplus_sync::status::Unsaved;

use crate::{
    Broken,
    files::{Shape, index},
    operator::{End, Reconcile},
    resource::{Resource, Source},
    rules::Witness,
    service::Service,
    story::{Faults, Quirks, Step, User},
    tally::Tally,
};

/// A name under which resources come and go.
#[derive(Default)]
pub struct Slot {
    pub source: Source,
    pub resource: Option<Resource>,
    pub witness: Witness,
    unsaved: Unsaved,
}

pub struct World {
    pub slots: [Slot; 2],
    pub service: Service,
    process_started: Timestamp,
    pub tally: Tally,
}

impl World {
    pub fn new(quirks: Quirks) -> Self {
        let service = Service::new(quirks);
        Self { slots: Default::default(), process_started: service.now, service, tally: Tally::default() }
    }

    pub fn play(&mut self, step: &Step) -> Result<(), Broken> {
        self.tally.operations += 1;
        match step {
            Step::User(slot, user) => self.user(*slot, user),
            Step::Console(table, action) => {
                let before = self.service.live(table).map(|live| live.id.clone());
                self.service.by_hand(table, action);
                let deleted = before.filter(|_| self.service.live(table).is_none());
                for Slot { resource, witness, .. } in &mut self.slots {
                    if let (Some(resource), Some(id)) = (resource, &deleted) {
                        witness.deleted_by_hand(resource, id);
                    }
                }
            }
            Step::Reconcile(slot, faults) => self.reconcile(*slot, *faults)?,
            Step::Restart => self.restart(),
            Step::Task(ending) => drop(self.service.end_task(*ending)),
            Step::Application { approved } => drop(self.service.decide_application(*approved)),
            Step::DelayedRequestsArrive => self.service.deliver_delayed(Timestamp::MAX),
            Step::Seconds(seconds) => self.service.wait(*seconds),
        }
        self.service.harm.take().map_or(Ok(()), Err)
    }

    fn reconcile(&mut self, slot: usize, faults: Faults) -> Result<(), Broken> {
        let other =
            self.slots[1 - slot].resource.as_ref().filter(|other| other.has_target && !other.deleting);
        let has_heir = other.is_some_and(|other| other.target.adopt_from.is_some());
        let Slot { source, resource: Some(resource), witness, unsaved } = &mut self.slots[slot] else {
            return Ok(());
        };
        let takeovers = self.tally.takeovers;
        let (service, process_started, tally) = (&mut self.service, self.process_started, &mut self.tally);
        let end = Reconcile {
            resource,
            source: *source,
            unsaved,
            witness,
            service,
            process_started,
            faults,
            has_heir,
            tally,
        }
        .run()?;

        self.tally.faults += usize::from(faults != Faults::default());
        self.tally.kept += usize::from(!resource.status.retained.is_empty());
        if self.tally.takeovers > takeovers {
            self.record_is_gone();
        }
        match end {
            End::Finished => {}
            End::Crashed => self.restart(),
            End::Gone => self.remove(slot),
        }
        Ok(())
    }

    fn restart(&mut self) {
        self.process_started = self.service.now;
        self.slots.iter_mut().for_each(|slot| slot.unsaved = Unsaved::default());
    }

    fn remove(&mut self, slot: usize) {
        self.slots[slot] = Slot { source: self.slots[slot].source, ..Slot::default() };
        self.record_is_gone();
    }

    /// Nothing can know of a request that is still on its way when its record goes, or its table goes to another
    /// resource. That limit is documented.
    fn record_is_gone(&mut self) {
        self.service.deliver_delayed(Timestamp::MAX);
    }

    fn user(&mut self, at: usize, user: &User) {
        let others_files = self.slots[1 - at].source.files;
        let slot = &mut self.slots[at];
        let resource = match (user, &mut slot.resource) {
            (User::Declare(table, shape), _) => return slot.source.files[index(table)] = *shape,
            (User::CopyFiles, _) => return slot.source.files = others_files,
            (User::Retype(table), _) => {
                let declared = &mut slot.source.files[index(table)];
                return *declared = declared.map(Shape::retyped);
            }
            (User::BreakFiles | User::MendFiles, _) => {
                return slot.source.is_broken = *user == User::BreakFiles;
            }
            (&User::Create { target, policy, suspend }, None) => {
                return slot.resource = Some(Resource {
                    name: format!("game/r{at}"),
                    generation: 1,
                    deleting: false,
                    has_finalizer: false,
                    has_target: target,
                    target: Target { deletion_policy: policy, ..Target::default() },
                    approved_plan: None,
                    keeps: false,
                    rebuild: Vec::new(),
                    suspend,
                    waits_for_wave: false,
                    status: TcaplusStatus::default(),
                    ready: None,
                });
            }
            (User::Create { .. }, _) | (_, None) => return,
            (_, Some(resource)) => resource,
        };
        resource.generation += 1;
        match *user {
            User::Delete if resource.has_finalizer => resource.deleting = true,
            User::Delete => self.remove(at),
            User::AddTarget => resource.has_target = true,
            User::Approve => {
                resource.approved_plan = slot.witness.approve(resource).or(resource.approved_plan.take())
            }
            User::Withdraw => {
                resource.approved_plan = None;
                slot.witness.approval_cleared();
            }
            User::Keep(keeps) => resource.keeps = keeps,
            User::Rebuild(table, listed) => {
                resource.rebuild.retain(|other| other != table);
                resource.rebuild.extend(listed.then(|| table.into()));
            }
            User::AdoptFrom(adopts) => {
                resource.target.adopt_from = adopts.then(|| format!("game/r{}", 1 - at))
            }
            User::Suspend(suspend) => resource.suspend = suspend,
            User::WaitForWave(waits) => resource.waits_for_wave = waits,
            User::Policy(policy) => resource.target.deletion_policy = policy,
            User::Adopt(adopt) => resource.target.adopt = adopt,
            User::Capacity(defaults) => {
                resource.target.capacity = Some(Capacity { defaults, ..Capacity::default() })
            }
            User::WipeStatus => {
                (resource.status, resource.ready) = Default::default();
                slot.witness.status_wiped();
                self.record_is_gone();
            }
            User::Create { .. }
            | User::Declare(..)
            | User::Retype(_)
            | User::CopyFiles
            | User::BreakFiles
            | User::MendFiles => {}
        }
    }
}
