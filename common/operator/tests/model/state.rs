//! All that outlives the operator's process, and the witnesses that watch it.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use tcaplus_api::{LabelSelector, Reason, Tcaplus, TcaplusStatus, WaitingFor};
use tcaplus_planner::{Pods, PodsUnknown, Record, Write};

use crate::{
    api::{Api, Key, reason, uid},
    files::{self, Shape, Shapes, TABLES},
    group::{Group, Job, SMALLEST, Sender, Table},
    rules::{Plans, View, Witness},
    servers::Servers,
    story::{Alias, Setup},
    tally::{Count, Tally},
    waves::{Earlier, Reported},
};

pub struct State {
    pub setup: Setup,
    pub now: Timestamp,
    pub api: Api,
    /// The versions of each ConfigMap, oldest first.
    pub config_maps: Vec<Vec<Shapes>>,
    /// A realm without a target has one too, which follows its record.
    pub groups: Vec<Group>,
    /// Status writes that have timed out, and may yet be stored.
    pub late_statuses: Vec<(Key, View, TcaplusStatus)>,
    /// What each resource last saw of its group, with [`Group::touches`], and when it listed all of it.
    pub listings: BTreeMap<Key, (Vec<Table>, [u32; TABLES.len()], Timestamp)>,
    pub servers: Vec<Servers>,
    pub may_read_pods: bool,
    /// Each uid, generation and files for which status was written while a window was open.
    begun: BTreeSet<String>,
    pub witnesses: Vec<Witness>,
    /// By uid.
    pub reported: BTreeMap<String, Reported>,
    pub plans: Plans,
    pub tally: Tally,
    /// What has happened, if the story is played to be printed.
    pub trace: Option<Vec<String>>,
    /// The first rule that was broken.
    pub verdict: Result<(), String>,
}

impl State {
    pub fn new(setup: &Setup) -> Self {
        let now = Timestamp::constant(1_700_000_000, 0);
        Self {
            setup: setup.clone(),
            now,
            api: Api::default(),
            config_maps: vec![vec![[Some(Shape::first()), Some(Shape::first()), None]]; setup.realms],
            groups: (0..setup.realms).map(|realm| Group::new(setup, realm, now)).collect(),
            late_statuses: Vec::new(),
            listings: BTreeMap::new(),
            servers: vec![Servers::default(); setup.realms],
            may_read_pods: true,
            begun: BTreeSet::new(),
            witnesses: (0..setup.realms).map(|_| Witness::default()).collect(),
            reported: BTreeMap::new(),
            plans: Plans::default(),
            tally: Tally::default(),
            trace: None,
            verdict: Ok(()),
        }
    }

    pub fn files(&self, realm: usize) -> Shapes {
        *self.config_maps[self.setup.config_map(realm)].last().expect("it has a version")
    }

    pub fn index(&self, selector: &LabelSelector) -> Result<&Pods, PodsUnknown> {
        let realm: usize = selector.match_labels["realm"].parse().expect("a number");
        self.may_read_pods.then(|| &self.servers[realm].index).ok_or(PodsUnknown::Forbidden)
    }

    pub fn tell(&mut self, line: impl FnOnce() -> String) {
        if let Some(trace) = &mut self.trace {
            trace.push(line());
        }
    }

    pub fn note(&mut self, verdict: Result<(), String>) {
        if self.verdict.is_ok() {
            self.verdict = verdict;
        }
    }

    /// Has the rules judge a write that is about to leave.
    pub fn job(&mut self, realm: usize, view: &View, mut job: Job) -> Job {
        job.sender = Sender {
            name: view.name.clone(),
            uid: uid(&view.object),
            approved: view.object.spec.approved_plan.clone(),
            seen: view.live(job.table).map(|table| table.shape),
            touches: view.touches[job.table],
        };
        let shape = job.file.as_ref().map(|(_, shape)| format!(" {shape:?}")).unwrap_or_default();
        self.tell(|| {
            format!("    {} sends {:?} for {}{shape}", view.name, job.write.action(), TABLES[job.table])
        });
        let verdict =
            self.witnesses[realm].check(&job, view, &self.groups[realm], &self.plans, &mut self.tally);
        self.note(verdict);
        let is_live_change = matches!(job.write, Write::Alter(_) | Write::Recycle | Write::Release(_));
        let is_finishing = view.was_at_work && self.begun.contains(&revision(view));
        if is_live_change && !view.object.spec.windows.is_empty() && !view.saw_window && !is_finishing {
            self.note(Err(format!("a live table changes outside the windows: {:?}", job.write)));
        }
        job
    }

    /// Lets the service act, and has the rules judge what came of it.
    pub fn in_group<T>(&mut self, realm: usize, act: impl FnOnce(&mut Group) -> T) -> T {
        let result = act(&mut self.groups[realm]);
        for effect in std::mem::take(&mut self.groups[realm].effects) {
            let verdict = self.witnesses[realm].took_effect(&effect, &self.groups[realm]);
            self.note(verdict);
        }
        result
    }

    /// `None` if the resource has changed since it was read.
    pub fn write_status(&mut self, key: Key, view: &View, status: TcaplusStatus) -> Option<Tcaplus> {
        if !self.api.is_current(key, &view.object) {
            return None;
        }
        let (realm, reason, mut view) = (key.0, reason(&status), view.clone());
        if status.ready() != view.object.status.as_ref().and_then(TcaplusStatus::ready) {
            self.tell(|| {
                format!("    {} says {:.160}", view.name, status.ready().map_or("", |it| &it.message))
            });
        }
        self.count_wait(&status);
        if view.saw_window {
            self.begun.insert(revision(&view));
        }
        view.object = self.api.store(key, Tcaplus { status: Some(status), ..view.object });

        for file in
            self.groups[realm].files.iter_mut().filter(|file| view.unrecorded.contains(&file.stored.id))
        {
            file.keeper = Some(uid(&view.object));
        }
        if !self.setup.has_target(realm) {
            self.follow_record(realm, &mut view);
        }
        if view.tables.is_some() && !matches!(reason, Some(Reason::CloudUnavailable | Reason::TableConflict))
        {
            let reported = self.reported.entry(uid(&view.object)).or_default();
            for (table, (old, new)) in
                reported.files.into_iter().flatten().zip(view.files.unwrap_or_default()).enumerate()
            {
                reported.file_ages.note(table, old, new, self.now);
            }
            (reported.files, reported.touches) = (view.files, Some(view.touches));
            reported.tables = std::array::from_fn(|table| view.live(table).map(|it| it.shape));
        }
        if reason.is_some_and(Reason::is_ready) && view.has_old_listing {
            self.note(Err("Ready goes by an old listing".into()));
        }
        if reason == Some(Reason::Applied) && !view.object.spec.is_suspended() {
            self.witnesses[realm].applied(&view, &self.groups[realm]);
        }
        let lacks = |table| {
            let (wanted, live) = (view.files.and_then(|files| files[table]), view.live(table));
            wanted.is_some_and(|wanted| live.is_none_or(|live| wanted.beyond(live.shape).next().is_some()))
        };
        if reason == Some(Reason::RemovalPending) && (0..TABLES.len()).any(lacks) {
            self.note(Err(format!("Ready is untrue: new servers of {} lack something", view.name)));
        }
        Some(view.object)
    }

    fn count_wait(&mut self, status: &TcaplusStatus) {
        let is_unready = status.ready().is_some_and(|ready| ready.message.contains("The soak starts again"));
        match status.waiting.as_ref().map(|waiting| waiting.cause) {
            Some(WaitingFor::Servers) => self.tally.add(Count::WaitsForServers),
            Some(WaitingFor::Window) => self.tally.add(Count::WaitsForWindow),
            _ if is_unready => self.tally.add(Count::SoaksRestarted),
            _ => {}
        }
    }

    /// The realms that must have a change before this resource makes it.
    pub fn earlier(&self, realm: usize, object: &Tcaplus) -> Vec<Earlier> {
        let (mut all, mut waits) = (Vec::new(), object.spec.rollout.is_some());
        for wave in (0..self.setup.wave(realm)).rev() {
            let is_in_wave = |((realm, alias), _): &(Key, _)| {
                waits && self.setup.wave(*realm) == wave && *alias != Alias::Moved
            };
            let members = Vec::from_iter(self.api.all().filter(is_in_wave));
            waits = members.iter().any(|(_, it)| it.spec.rollout.is_some());
            all.extend(members.into_iter().map(|(key, object)| self.as_earlier(key, object)));
        }
        all
    }

    fn as_earlier(&self, (realm, alias): Key, object: &Tcaplus) -> Earlier {
        let (name, group) = (alias.name(realm), &self.groups[realm]);
        let is_stalled = object.status.as_ref().is_some_and(|it| it.condition("Stalled").is_some());
        Earlier {
            is_stopped: is_stalled || object.spec.is_suspended(),
            reported: self.reported.get(&uid(object)).cloned().unwrap_or_default(),
            live: std::array::from_fn(|table| group.live(table).map(|it| it.shape)),
            owned: std::array::from_fn(|table| {
                group.live(table).filter(|it| it.is_owned_by(&name)).map(|it| it.shape)
            }),
            ages: self.witnesses[realm].ages,
            touches: group.touches,
            ready_since: match object.spec.servers {
                Some(_) => self.servers[realm].ready_since().filter(|_| self.may_read_pods),
                None => Some(Timestamp::UNIX_EPOCH),
            },
            soak: SignedDuration::from_secs(self.setup.soak_seconds()),
            now: self.now,
            name,
        }
    }

    /// Without a target, a change to the record is judged as the writes that would make it.
    fn follow_record(&mut self, realm: usize, view: &mut View) {
        for (table, new) in recorded_tables(&view.object).into_iter().enumerate() {
            let old = self.groups[realm].live(table).cloned();
            let (create, witness) =
                (Write::Create(SMALLEST, format!("[k8s-owner={}]", view.name)), &self.witnesses[realm]);
            let writes = match (&old, new) {
                _ if old.as_ref().map(|it| it.shape) == new => continue,
                (None, _) => vec![create],
                (_, None) => vec![Write::Recycle],
                (Some(old), Some(new)) => {
                    let clashes = new.beyond(old.shape).any(|(at, it)| {
                        old.shape.at(at).is_some()
                            || witness
                                .removed_member(old, at)
                                .is_some_and(|was| was.is_string != it.is_string)
                    });
                    let is_rebuilt = clashes && self.plans.approves_rebuild(&view.object, table);
                    if is_rebuilt { vec![Write::Recycle, create] } else { vec![Write::Alter(None)] }
                }
            };
            for write in writes {
                self.tally.add(Count::ChangesWithoutTarget);
                let group = &mut self.groups[realm];
                view.tables = Some(group.tables.clone());
                let (id, file) = (
                    group.live(table).map(|it| it.id.clone()),
                    new.map(|it| (group.store_by_hand(table, it), it)),
                );
                let job = self.job(realm, view, Job { table, id, write, file, sender: Sender::default() });
                self.in_group(realm, |group| group.apply(job));
            }
        }
        view.tables = Some(self.groups[realm].tables.clone());
    }

    /// Without a target, all is forgotten with the status.
    pub fn start_over(&mut self, realm: usize) {
        let tables = self.api.get((realm, Alias::First)).map(recorded_tables).unwrap_or_default();
        let mut group = Group::new(&self.setup, realm, self.now);
        for (table, shape) in (0..TABLES.len()).filter_map(|table| Some((table, tables[table]?))) {
            let write = Write::Create(SMALLEST, format!("[k8s-owner={}]", Alias::First.name(realm)));
            let file = Some((group.store_by_hand(table, shape), shape));
            group.apply(Job { table, id: None, write, file, sender: Sender::default() });
        }
        group.effects.clear();
        (self.groups[realm], self.witnesses[realm]) = (group, Witness::default());
    }
}

fn revision(view: &View) -> String {
    format!("{} {:?} {:?}", uid(&view.object), view.object.metadata.generation, view.files)
}

fn recorded_tables(object: &Tcaplus) -> Shapes {
    files::read_schema(Record::of(object).expect("the record can be read").in_force())
}
