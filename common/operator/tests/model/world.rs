//! Plays a story's steps.

use std::{cell::RefCell, rc::Rc};

use jiff::{SignedDuration, Timestamp};
use tcaplus_api::{Capacity, RemovalPolicy, Tcaplus, TcaplusSpec, TcaplusStatus};

use crate::{
    api::{Manifest, uid},
    files::{Shape, Shapes, index},
    process::Process,
    remedies::remedy,
    state::State,
    story::{Alias, Edit, Ending, Release, Restore, Setup, Step},
    tally::Count,
    waves::Reported,
};

pub struct World {
    pub state: Rc<RefCell<State>>,
    process: Process,
    realms: Vec<Realm>,
    /// Every id that was ever approved, oldest first.
    approvals: Vec<String>,
}

/// What the studio keeps of a realm.
struct Realm {
    manifest: Manifest,
    /// What came before each edit and release, oldest first.
    history: Vec<(Manifest, Shapes)>,
    backup: Option<(Alias, Tcaplus, Reported)>,
}

impl World {
    pub fn new(setup: &Setup) -> Self {
        let realm =
            |realm| Realm { manifest: Manifest::first(setup, realm), history: Vec::new(), backup: None };
        let (state, realms) =
            (Rc::new(RefCell::new(State::new(setup))), (0..setup.realms).map(realm).collect());
        Self { state, process: Process::default(), realms, approvals: Vec::new() }
    }

    fn alias(&self, realm: usize) -> Alias {
        self.realms[realm].manifest.alias
    }

    fn status(&self, realm: usize) -> Option<TcaplusStatus> {
        self.state.borrow().api.get((realm, self.alias(realm)))?.status.clone()
    }

    pub fn play(&mut self, step: &Step) -> Result<(), String> {
        self.wait(SignedDuration::from_millis(100));
        let shared = self.state.clone();
        let state = || shared.borrow_mut();
        state().tell(|| format!("  {step:?}"));
        match *step {
            Step::Release(realm, ref release) => self.release(realm, release),
            Step::Edit(realm, ref edit) => self.edit(realm, edit),
            Step::ApproveEverywhere(realm) => {
                let approvals = self.approvals.len();
                self.edit(realm, &Edit::Approve);
                for other in (0..self.realms.len()).filter(|other| *other != realm) {
                    if self.approvals.len() > approvals {
                        self.edit(other, &Edit::ApproveAgain(0));
                    }
                }
            }
            Step::Deploy(realm) => self.deploy(realm),
            Step::Rename(realm, alias) => self.rename(realm, alias),
            Step::Revert(realm, versions) => self.revert(realm, versions),
            Step::Prune(realm) => self.former(realm).for_each(|alias| state().api.delete((realm, alias))),
            Step::Delete(realm) => state().api.delete((realm, self.alias(realm))),
            Step::Backup(realm) => self.back_up(realm),
            Step::Restore(realm, how) => self.restore(realm, how),
            Step::Console(realm, table, action) => {
                let mut state = state();
                if state.setup.has_target(realm) && state.groups[realm].by_hand(index(table), action) {
                    state.witnesses[realm].by_hand(index(table), action);
                }
            }
            Step::Server(realm, slot, step) => {
                let state = &mut *state();
                let files = state.files(realm);
                state.servers[realm].play(slot, step, files, state.now);
            }
            Step::AllowPods(may) => state().may_read_pods = may,
            Step::Reconcile(realm, fault) => {
                self.process.reconcile(&shared, (realm, self.alias(realm)), false, fault)
            }
            Step::Resync(realm) => self.process.reconcile(&shared, (realm, self.alias(realm)), true, None),
            Step::ReconcileFormer(realm, fault) => {
                self.former(realm)
                    .for_each(|alias| self.process.reconcile(&shared, (realm, alias), true, fault));
            }
            Step::Mend(realm) => {
                let steps = remedy(&shared.borrow(), realm).unwrap_or_default();
                steps.iter().try_for_each(|step| self.play(step))?;
            }
            Step::Unsuspend(realm) => self.unsuspend(realm),
            Step::Resume => self.process.resume(Timestamp::MAX),
            Step::Restart => {
                self.process = Process::default();
                let State { servers, now, .. } = &mut *state();
                servers.iter_mut().for_each(|servers| servers.restart(*now));
            }
            Step::Seconds(seconds) => self.wait(SignedDuration::from_secs(seconds)),
            Step::Work(realm) => {
                while state().in_group(realm, |it| it.decide_application(true) || it.end_task(Ending::Done)) {
                }
            }
            Step::EndTask(realm, ending) => drop(state().in_group(realm, |group| group.end_task(ending))),
            Step::Decline(realm) => drop(state().in_group(realm, |group| group.decide_application(false))),
            Step::Arrive(realm) => {
                state().in_group(realm, |group| group.deliver(Timestamp::MAX));
                self.store_late_statuses();
            }
        }
        state().verdict.clone()
    }

    fn wait(&mut self, time: SignedDuration) {
        let later = self.state.borrow().now + time;
        self.process.resume(later);
        if time.as_secs() > 60 {
            self.store_late_statuses();
        }
        let mut state = self.state.borrow_mut();
        for realm in 0..self.realms.len() {
            state.in_group(realm, |group| group.deliver(later));
            state.groups[realm].now = later;
        }
        state.now = later;
    }

    fn store_late_statuses(&self) {
        let mut state = self.state.borrow_mut();
        for (key, view, status) in std::mem::take(&mut state.late_statuses) {
            state.write_status(key, &view, status);
        }
    }

    fn former(&self, realm: usize) -> impl Iterator<Item = Alias> + use<> {
        let present = self.alias(realm);
        Alias::ALL.into_iter().filter(move |alias| *alias != present)
    }

    fn commit(&mut self, realm: usize) {
        let Realm { manifest, history, .. } = &mut self.realms[realm];
        history.push((manifest.clone(), self.state.borrow().files(realm)));
    }

    fn publish(&self, realm: usize, files: Shapes) {
        let mut state = self.state.borrow_mut();
        if files != state.files(realm) {
            let config_map = state.setup.config_map(realm);
            state.config_maps[config_map].push(files);
        }
    }

    fn release(&mut self, realm: usize, release: &Release) {
        self.commit(realm);
        let state = self.state.borrow();
        let (mut files, versions) = (state.files(realm), &state.config_maps[state.setup.config_map(realm)]);
        match *release {
            Release::Set(table, number, member) => {
                files[index(table)] = files[index(table)].map(|it| it.with(number, member))
            }
            Release::AddTable(table) => {
                let last = versions.iter().rev().find_map(|files| files[index(table)]);
                files[index(table)] = last.or(Some(Shape::first()));
            }
            Release::RemoveTable(table) => files[index(table)] = None,
            Release::RollBack => files = versions[versions.len().saturating_sub(2)],
            Release::Promote => files = state.files(0),
        }
        drop(state);
        self.publish(realm, files);
    }

    fn edit(&mut self, realm: usize, edit: &Edit) {
        self.commit(realm);
        let (status, mut state) = (self.status(realm).unwrap_or_default(), self.state.borrow_mut());
        let Manifest { alias, spec } = &mut self.realms[realm].manifest;
        let read = match edit {
            Edit::Approve => state.plans.read(&status),
            Edit::ApproveDeletion => state.plans.read_deletion(&status),
            _ => None,
        };
        self.approvals.extend(read.clone());
        match (edit, &mut spec.target) {
            (Edit::Keep(keeps), _) => spec.removal_policy = keeps.then_some(RemovalPolicy::Keep),
            (Edit::Rebuild(table, is_listed), _) => {
                spec.rebuild.retain(|other| other != table);
                spec.rebuild.extend(is_listed.then(|| table.to_string()));
            }
            (Edit::Suspend(is_suspended), _) => spec.suspend = Some(*is_suspended),
            (Edit::Approve | Edit::ApproveDeletion, _) => {
                spec.approved_plan = read.or(spec.approved_plan.take())
            }
            (Edit::ApproveAgain(ago), _) => {
                spec.approved_plan = self.approvals.iter().rev().nth(*ago).cloned()
            }
            (Edit::Withdraw, _) => spec.approved_plan = None,
            (Edit::LeaveWaves, _) => spec.rollout = None,
            (Edit::AskAgain, _) => spec.checksum = Some(state.now.to_string()),
            (Edit::Policy(policy), Some(target)) => target.deletion_policy = *policy,
            (Edit::Capacity(defaults), Some(target)) => {
                target.capacity = Some(Capacity { defaults: *defaults, ..Capacity::default() })
            }
            (Edit::Adopt(adopts), Some(target)) => target.adopt = *adopts,
            (Edit::AdoptFrom(other), Some(target)) => target.adopt_from = other.map(|it| it.name(realm)),
            (_, None) => {}
        }
        let is_deployed = state.api.get((realm, *alias)).is_some();
        drop(state);
        if is_deployed {
            self.deploy(realm);
        }
    }

    fn deploy(&self, realm: usize) {
        let mut state = self.state.borrow_mut();
        if !state.setup.has_target(realm) && state.api.get((realm, Alias::First)).is_none() {
            state.start_over(realm);
        }
        let wave = state.setup.wave(realm);
        state.api.apply(realm, wave, self.realms[realm].manifest.clone());
    }

    fn unsuspend(&mut self, realm: usize) {
        self.realms[realm].manifest.spec.suspend = None;
        let mut state = self.state.borrow_mut();
        for alias in Alias::ALL {
            if let Some(spec) = state.api.get((realm, alias)).map(|it| it.spec.clone()) {
                let wave = state.setup.wave(realm);
                state.api.apply(realm, wave, Manifest { alias, spec: TcaplusSpec { suspend: None, ..spec } });
            }
        }
    }

    fn rename(&mut self, realm: usize, new: Alias) {
        self.commit(realm);
        let Manifest { alias, spec } = &mut self.realms[realm].manifest;
        if let Some(target) = spec.target.as_mut().filter(|_| *alias != new) {
            target.adopt_from = Some(std::mem::replace(alias, new).name(realm));
        }
    }

    fn revert(&mut self, realm: usize, versions: usize) {
        let Some((manifest, files)) = self.realms[realm].history.iter().rev().nth(versions - 1).cloned()
        else {
            return;
        };
        self.commit(realm);
        self.realms[realm].manifest = manifest;
        self.publish(realm, files);
    }

    fn back_up(&mut self, realm: usize) {
        let (state, alias) = (self.state.borrow(), self.alias(realm));
        let reported = |object| state.reported.get(&uid(object)).cloned().unwrap_or_default();
        self.realms[realm].backup = state.api.get((realm, alias)).map(|it| (alias, it.clone(), reported(it)));
    }

    fn restore(&mut self, realm: usize, how: Restore) {
        let mut state = self.state.borrow_mut();
        if how == Restore::WithoutStatus {
            state.tally.add(Count::Restores);
            state.api.remove((realm, self.alias(realm)));
            drop(state);
            return self.deploy(realm);
        }
        let Some((alias, mut object, reported)) = self.realms[realm].backup.clone() else { return };
        state.tally.add(Count::Restores);
        // The backup knows nothing of later uploads.
        state.groups[realm].files.iter_mut().for_each(|file| file.keeper = None);
        match how {
            // The operator starts again after that.
            Restore::Etcd => self.process = Process::default(),
            _ => object.metadata.uid = state.api.uid(),
        }
        if how == Restore::Etcd || !state.setup.has_target(realm) {
            state.reported.insert(uid(&object), Reported { touches: None, ..reported });
        }
        self.realms[realm].manifest = Manifest { alias, spec: object.spec.clone() };
        state.api.store((realm, alias), object);
        if !state.setup.has_target(realm) {
            state.start_over(realm);
        }
    }
}
