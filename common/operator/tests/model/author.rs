//! Makes up stories. Steps picked one by one would seldom get far, so it strings together what a studio does, with
//! faults and stray steps in between.

use fastrand::Rng;
use tcaplus_api::{DeletionPolicy, Reservation};

use crate::{
    files::{Member, NUMBERS, TABLES},
    story::{
        Alias, Console, Edit, Ending, Fault, Io, Mishap, Release, Restore, Server, Setup, Step, Story, Trait,
    },
};

pub const LENGTH: usize = 200;
const POLICIES: [DeletionPolicy; 4] =
    [DeletionPolicy::Retain, DeletionPolicy::Recycle, DeletionPolicy::Recycle, DeletionPolicy::Ephemeral];

pub fn story(seed: u64) -> Story {
    let mut rng = Rng::with_seed(seed);
    let realms = [1, 1, 1, 2, 2, 3][rng.usize(..6)];
    let odds = [
        (Trait::SharedConfigMap, 2),
        (Trait::ThreeWaves, 2),
        (Trait::Soak, 2),
        (Trait::Servers, 3),
        (Trait::Windows, 4),
        (Trait::BinHidesMemos, 3),
        (Trait::BinFreesNames, 2),
        (Trait::MisreportsCu, 4),
        (Trait::NeedsConsoleApproval, 5),
        (Trait::ResizesInTwoTasks, 3),
        (Trait::ListsNewestTaskFirst, 2),
    ];
    let traits: Vec<_> =
        odds.into_iter().filter(|(_, one_in)| rng.u8(..one_in) == 0).map(|(it, _)| it).collect();
    let without_target = Some(rng.usize(..8)).filter(|realm| *realm < realms);
    let unrest = [3, 8, 20][rng.usize(..3)];
    let mut author =
        Author { rng, realms, has_servers: traits.contains(&Trait::Servers), unrest, steps: Vec::new() };
    author.open();
    while author.steps.len() < LENGTH {
        author.episode();
    }
    author.steps.truncate(LENGTH);
    Story { setup: Setup { realms, without_target, traits }, steps: author.steps }
}

struct Author {
    rng: Rng,
    realms: usize,
    has_servers: bool,
    /// How many steps in a hundred go wrong.
    unrest: u8,
    steps: Vec<Step>,
}

impl Author {
    fn open(&mut self) {
        let (keeps, policy) = (self.rng.bool(), self.pick(POLICIES));
        for realm in 0..self.realms {
            self.steps.extend([Edit::Keep(keeps), Edit::Policy(policy)].map(|edit| Step::Edit(realm, edit)));
            // The others open later.
            if realm == 0 || !self.one_in(4) {
                self.steps.push(Step::Deploy(realm));
            }
        }
        self.fleet();
    }

    fn episode(&mut self) {
        let (realm, table, number) =
            (self.rng.usize(..self.realms), self.table(), self.pick([2, 2, 3, 4, 5, 6]));
        let set = |member| Release::Set(table, number, member);
        if self.one_in(2) {
            self.say([Step::Unsuspend(realm), Step::Deploy(realm), Step::Mend(realm)]);
            self.run(realm);
        }
        match self.rng.u8(..24) {
            19 | 20 => {
                (0..self.realms).for_each(|realm| self.say([Step::Edit(realm, Edit::Keep(true))]));

                self.ship(Release::Set(table, if number == 2 { 5 } else { 2 }, None));
                self.ship(set(Some(Member::USUAL)));
                self.approve(realm);
            }
            21 => {
                self.say([Step::Backup(0)]);
                self.ship(set(None));
                self.approve(0);
                let restore = self.pick([Restore::WithOldStatus, Restore::Etcd]);
                self.say([Step::Release(0, set(Some(Member::USUAL))), Step::Restore(0, restore)]);
                self.ship(set(Some(Member::USUAL)));
            }
            0 | 1 => {
                let release = self.release();
                self.ship(release);
            }
            2..=4 => {
                self.ship(set(Some(Member::USUAL)));
                self.ship(set(None));
                self.approve(realm);
                if self.one_in(3) {
                    self.restore(realm);
                }
                let member = self.pick([Member::USUAL, Member::USUAL, Member::RENAMED, Member::RETYPED]);
                self.maybe(Step::Edit(realm, Edit::Withdraw));
                self.ship(set(Some(member)));
                let back = self.rng.usize(1..4);
                let last = self.pick([Step::Revert(realm, back), Step::Edit(realm, Edit::ApproveAgain(0))]);
                self.say([last, Step::Deploy(realm)]);
                self.ship(set(None));
            }
            5 | 6 => {
                self.ship(Release::RemoveTable(table));
                self.approve(realm);
                if self.one_in(2) {
                    self.ship(Release::AddTable(table));
                }
            }
            7 | 8 => {
                (0..self.realms).for_each(|realm| self.say([Step::Edit(realm, Edit::Rebuild(table, true))]));
                let member = self.pick([Member::RETYPED, Member::RETYPED, Member::USUAL]);
                self.ship(Release::Set(table, 2, Some(member)));
                self.approve(realm);
                self.run(realm);
            }
            9 | 10 => self.rename(realm),
            11 => self.retire(realm),
            12 => self.restore(realm),
            13 => {
                let console = self.console();
                self.say([Step::Console(realm, table, console), Step::Resync(realm)]);
                self.approve(realm);
            }
            14 | 15 => self.overtake(realm, table),
            16 => {
                let (edit, back) = (self.edit(), self.rng.usize(1..6));
                let step = self.pick([Step::Edit(realm, edit), Step::Revert(realm, back)]);
                self.say([step, Step::Deploy(realm)]);
                self.run(realm);
            }
            17 => {
                let capacity = self.capacity();
                self.say([Step::Edit(realm, Edit::Capacity(capacity))]);
                self.run(realm);
            }
            18 => {
                self.say([Step::Deploy(realm), Step::Prune(realm), Step::Edit(realm, Edit::Suspend(false))]);
                self.approve(realm);
            }
            _ => (0..6).for_each(|_| self.stray()),
        }
    }

    fn ship(&mut self, release: Release) {
        self.say([Step::Release(0, release)]);
        (1..self.realms).for_each(|realm| self.say([Step::Release(realm, Release::Promote)]));
        self.fleet();
    }

    fn approve(&mut self, realm: usize) {
        let step =
            if self.one_in(3) { Step::Edit(realm, Edit::Approve) } else { Step::ApproveEverywhere(realm) };
        self.say([step]);
        self.fleet();
    }

    fn rename(&mut self, realm: usize) {
        let alias = self.pick(Alias::ALL);
        self.say([Step::Rename(realm, alias)]);
        self.replace(realm);
        if self.one_in(2) {
            self.say([Step::Revert(realm, 1)]);
            self.replace(realm);
        }
    }

    /// A deploy tool creates and prunes in any order.
    fn replace(&mut self, realm: usize) {
        let mut steps = [Step::Deploy(realm), Step::Prune(realm)];
        self.rng.shuffle(&mut steps);
        for step in steps {
            let fault = self.fault();
            self.say([step, Step::ReconcileFormer(realm, fault)]);
            self.run(realm);
        }
    }

    fn retire(&mut self, realm: usize) {
        self.maybe(Step::Edit(realm, Edit::ApproveDeletion));
        self.say([Step::Delete(realm)]);
        self.run(realm);
        self.say([Step::Deploy(realm)]);
        self.run(realm);
    }

    fn restore(&mut self, realm: usize) {
        let restore = self.pick([
            Restore::WithoutStatus,
            Restore::WithoutStatus,
            Restore::WithOldStatus,
            Restore::Etcd,
        ]);
        self.say([Step::Restore(realm, restore)]);
        self.run(realm);
        self.maybe(Step::Backup(realm));
    }

    /// A write is slow, and life goes on: under the same resource, a restored one or its heir.
    fn overtake(&mut self, realm: usize, table: &'static str) {
        let (deletes, mishap) =
            (self.rng.bool(), self.pick([Mishap::Late, Mishap::Late, Mishap::CrashWhileLate]));
        let slow = match self.one_in(4) {
            true => Fault(Mishap::PauseBefore, self.pick([Io::Upload, Io::Submit]), 0),
            false => Fault(mishap, Io::Submit, 0),
        };
        let add = |number| Step::Release(realm, Release::Set(table, number, Some(Member::USUAL)));
        let [first, second] = match deletes {
            true => [Step::Edit(realm, Edit::ApproveDeletion), Step::Delete(realm)],
            false => [Step::Release(realm, Release::AddTable(table)), add(3)],
        };
        if deletes {
            self.say([Step::Edit(realm, Edit::Policy(DeletionPolicy::Recycle)), Step::Deploy(realm)]);
            self.run(realm);
        }
        self.say([Step::Backup(realm), first, second, Step::Reconcile(realm, Some(slow))]);
        let alias = self.pick([Alias::First, Alias::Renamed, Alias::Renamed]);
        match self.rng.u8(..5) {
            0 | 1 => {
                self.say([Step::Rename(realm, alias), Step::Edit(realm, Edit::Withdraw), Step::Deploy(realm)])
            }
            2 => self.say([Step::Restore(realm, Restore::WithoutStatus)]),
            3 => self.say([Step::Restore(realm, Restore::Etcd)]),
            _ => self.say([Step::Seconds(70)]),
        }
        self.run(realm);
        match deletes {
            true => self.say([Step::Edit(realm, Edit::ApproveDeletion), Step::Delete(realm)]),
            false => self.say([add(4)]),
        }
        self.run(realm);
        self.say([Step::Resume, Step::Arrive(realm), Step::Work(realm), Step::ReconcileFormer(realm, None)]);
        self.say([Step::Seconds(700), Step::Prune(realm), Step::Deploy(realm)]);
        self.run(realm);
    }

    fn fleet(&mut self) {
        let mut realms = Vec::from_iter(0..self.realms);
        if self.one_in(3) {
            self.rng.shuffle(&mut realms);
        }
        for realm in realms {
            if realm > 0 && !self.one_in(4) {
                self.say([Step::Seconds(700)]);
            }
            self.run(realm);
            if self.has_servers && self.one_in(2) {
                self.replace_servers(realm);
            }
        }
    }

    fn replace_servers(&mut self, realm: usize) {
        let other =
            self.pick([Server::End, Server::End, Server::End, Server::Start, Server::StartWithoutDigest]);
        self.say([Step::Server(realm, 0, Server::Start), Step::Server(realm, 1, other)]);
        if !self.one_in(4) {
            self.say([Step::Server(realm, 0, Server::Ready)]);
        }
        self.run(realm);
    }

    fn run(&mut self, realm: usize) {
        // The first reconcile is the one that writes.
        let faults = [self.fault().or_else(|| self.fault()).or_else(|| self.fault()), self.fault()];
        self.say([Step::Reconcile(realm, faults[0]), Step::Work(realm), Step::Reconcile(realm, faults[1])]);
        if faults.iter().any(Option::is_some) && self.one_in(2) {
            self.say([Step::Seconds(700), Step::Work(realm), Step::Reconcile(realm, None)]);
        }
    }

    fn say(&mut self, steps: impl IntoIterator<Item = Step>) {
        for step in steps {
            if self.rng.u8(..100) < self.unrest {
                self.stray();
            }
            self.steps.push(step);
        }
    }

    fn maybe(&mut self, step: Step) {
        if self.rng.bool() {
            self.say([step]);
        }
    }

    fn stray(&mut self) {
        let realm = self.rng.usize(..self.realms);
        let step = match self.rng.u8(..if self.has_servers { 30 } else { 24 }) {
            24..=28 => {
                let all =
                    [Server::Start, Server::StartWithoutDigest, Server::Ready, Server::Fail, Server::End];
                Step::Server(realm, self.rng.usize(..2), self.pick(all))
            }
            29 => Step::AllowPods(!self.one_in(3)),
            0..=2 => Step::Release(realm, self.release()),
            3..=6 => Step::Edit(realm, self.edit()),
            7 | 8 => Step::Console(realm, self.table(), self.console()),
            9 | 10 => Step::Reconcile(realm, Some(self.any_fault())),
            11 => Step::ReconcileFormer(realm, self.fault()),
            12 => Step::Resync(realm),
            13 => self.pick([Step::Resume, Step::Restart]),
            14 | 15 => Step::Seconds(self.pick([6, 70, 310, 700, 100_000])),
            16 | 17 => {
                let endings =
                    [Ending::Done, Ending::Failed, Ending::StuckWithEffect, Ending::StuckWithoutEffect];
                Step::EndTask(realm, self.pick(endings))
            }
            18 => self.pick([Step::Decline(realm), Step::Work(realm)]),
            19 => Step::Arrive(realm),
            20 | 21 => Step::Backup(realm),
            22 => Step::Restore(
                realm,
                self.pick([Restore::WithoutStatus, Restore::WithOldStatus, Restore::Etcd]),
            ),
            _ => self.pick([Step::Deploy(realm), Step::Prune(realm), Step::Delete(realm)]),
        };
        self.steps.push(step);
    }

    fn release(&mut self) -> Release {
        match self.rng.u8(..10) {
            0..=4 => Release::Set(self.table(), self.rng.usize(NUMBERS), self.member()),
            5 => Release::AddTable(self.pick(TABLES)),
            6 => Release::RemoveTable(self.table()),
            7 => Release::Promote,
            _ => Release::RollBack,
        }
    }

    fn edit(&mut self) -> Edit {
        match self.rng.u8(..13) {
            0 | 1 => Edit::Keep(self.rng.bool()),
            2 => Edit::Policy(self.pick(POLICIES)),
            3 => Edit::Rebuild(self.table(), self.rng.bool()),
            4 => Edit::Suspend(self.rng.bool()),
            5 => Edit::Capacity(self.capacity()),
            6 => Edit::Adopt(self.rng.bool()),
            7 => Edit::AdoptFrom(Some(self.pick(Alias::ALL)).filter(|_| self.rng.bool())),
            8 => Edit::Approve,
            9 => Edit::ApproveDeletion,
            10 | 11 => Edit::ApproveAgain(self.rng.usize(..4)),
            _ => Edit::Withdraw,
        }
    }

    fn console(&mut self) -> Console {
        let set = Console::Set(self.rng.usize(NUMBERS), self.member());
        self.pick([
            set,
            set,
            Console::Create,
            Console::Bin,
            Console::Recover,
            Console::Erase,
            Console::Purge,
            Console::Unmark,
        ])
    }

    fn capacity(&mut self) -> Reservation {
        let [volume_gb, read_cu, write_cu] =
            [1, 100, 100].map(|unit| Some(unit * self.rng.i64(0..3)).filter(|figure| *figure > 0));
        Reservation { volume_gb, read_cu, write_cu }
    }

    fn fault(&mut self) -> Option<Fault> {
        (self.rng.u8(..100) < self.unrest).then(|| self.any_fault())
    }

    fn any_fault(&mut self) -> Fault {
        let mishap = self.pick([
            Mishap::Refused,
            Mishap::Rejected,
            Mishap::Failed,
            Mishap::FailedWithEffect,
            Mishap::RequestLost,
            Mishap::ReplyLost,
            Mishap::Late,
            Mishap::CrashBefore,
            Mishap::CrashAfter,
            Mishap::CrashWhileLate,
            Mishap::PauseBefore,
            Mishap::PauseAfter,
        ]);
        match self.rng.u8(..10) {
            0 | 1 => Fault(mishap, Io::Read, self.rng.usize(..16)),
            2..=4 => Fault(mishap, Io::Status, self.rng.usize(..2)),
            5 | 6 => Fault(mishap, Io::Upload, self.pick([0, 0, 0, 1])),
            7 | 8 => Fault(mishap, Io::Submit, self.pick([0, 0, 0, 1])),
            _ => Fault(mishap, Io::Prune, 0),
        }
    }

    fn member(&mut self) -> Option<Member> {
        let usual = Some(Member::USUAL);
        self.pick([
            usual,
            usual,
            usual,
            usual,
            None,
            None,
            None,
            Some(Member::RENAMED),
            Some(Member::RETYPED),
        ])
    }

    fn table(&mut self) -> &'static str {
        TABLES[self.pick([0, 0, 0, 0, 1, 1, 2])]
    }

    fn pick<T, const N: usize>(&mut self, all: [T; N]) -> T {
        self.rng.choice(all).expect("there is a choice")
    }

    fn one_in(&mut self, times: u8) -> bool {
        self.rng.u8(..times) == 0
    }
}
