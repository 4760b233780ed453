//! Resources with a target, against the simulator.

mod advice;
mod calls;
mod captured;
mod chart;
mod crashes;
mod deletion;
mod drift;
mod facts;
mod grace;
mod groups;
mod keyless;
mod load;
mod namespaces;
mod ownership;
mod proxy;
mod rebuild;
mod rename;
mod rollback;
mod rules;
mod service;
mod size;
mod tables;
mod targets;
mod waves;

use tcaplus_api::{TableState, TcaplusStatus};
use tcaplus_simulator::Simulator;

use crate::prelude::*;

const GROUP: &str = "1";
/// Soon stops waiting for a write that never arrives.
const IMPATIENT: &str = "--tencent-timeout 2s --tencent-request-lifetime 3s";

/// A namespace with credentials, a simulator, and an operator that calls it.
struct Rig {
    lab: Lab,
    cloud: Simulator,
    operator: Operator,
    variant: Variant,
}

impl Rig {
    fn new(variant: Variant, flags: &str) -> Self {
        let (lab, cloud) = (Lab::shared(), Simulator::start());
        lab.add_credentials();
        let operator = lab.start(variant, &format!("--tencent-endpoint {} {flags}", cloud.endpoint()));
        Self { lab, cloud, operator, variant }
    }

    /// With a resource `t` that has `version(1)` live.
    fn applied(variant: Variant, flags: &str, settings: Value) -> Self {
        let rig = Self::new(variant, flags);
        rig.add("t", &version(1), settings);
        rig.lab.await_verdict("t", &version(1), Applied);
        rig
    }

    /// `settings` are further fields of the target.
    fn add(&self, name: &str, files: &proto::Files, settings: Value) {
        self.lab.add(self.variant, name, files, spec(settings));
    }

    fn restart(&mut self) {
        self.operator.process.signal(Signal::Kill).ok();
        self.operator.exit();
        self.operator = self.operator.twin().ready();
    }

    fn fields(&self, table: &str) -> Vec<String> {
        self.cloud.table(GROUP, table).unwrap().fields
    }

    /// How many calls of this action have reached the service.
    fn count(&self, action: &str) -> usize {
        self.cloud.calls().iter().filter(|call| call.action == action).count()
    }

    fn delete_and_wait(&self) {
        self.lab.delete(Tcaplus, "t");
        self.lab.await_gone(Tcaplus, "t");
    }

    /// Approves the loss of its tables first.
    fn retire_and_wait(&self) {
        self.lab.retire("t");
        self.lab.await_gone(Tcaplus, "t");
    }

    /// How many calls have changed a table, or tried to.
    fn changes(&self) -> usize {
        self.cloud.calls().iter().filter(|call| call.changes_tables()).count()
    }

    fn live(&self) -> Vec<String> {
        self.cloud.tables(GROUP).into_iter().map(|table| table.name).collect()
    }

    /// Makes the operator look at the database, as a resync does.
    fn resync(&self) {
        self.lab.patch_spec("t", json!({ "checksum": fastrand::u64(..).to_string() }));
    }

    fn approve(&self, held: &TcaplusStatus) {
        self.lab.patch_spec("t", json!({ "approvedPlan": held.plan.as_ref().unwrap().id.as_ref().unwrap() }));
    }

    /// Pruning can end after `Applied`, so this first waits until the status of `t` says that it has.
    #[track_caller]
    fn assert_no_leftover_files(&self) {
        self.lab.await_status("t", |status| !has_leftovers(status.record.as_deref()));
        let used: Vec<i64> = self.cloud.all_tables().into_iter().flat_map(|table| table.file_ids).collect();
        let unused: Vec<_> = self.cloud.files().into_iter().filter(|file| !used.contains(&file.id)).collect();
        assert!(matches!(&unused[..], [copy] if is_record_copy(copy)), "{unused:?}");
    }
}

fn spec(settings: Value) -> Value {
    let mut target = target(GROUP);
    target.as_object_mut().unwrap().extend(settings.as_object().unwrap().clone());
    json!({ "target": target })
}

fn recycle() -> Value {
    json!({ "deletionPolicy": "Recycle" })
}

fn ephemeral() -> Value {
    json!({ "deletionPolicy": "Ephemeral" })
}

fn states(status: &TcaplusStatus) -> Vec<(&str, TableState)> {
    status.tables.iter().map(|table| (table.name.as_str(), table.state.unwrap())).collect()
}

/// The tables `guild` and `player`, with this many value fields each.
fn two_tables(guild: usize, player: usize) -> proto::Files {
    file(table("guild", &fields(guild)) + &table("player", &fields(player)))
}
