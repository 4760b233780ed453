use std::{collections::BTreeMap, path::Path};

use tcaplus_api::{Reason, TableState, TcaplusStatus};
use tcaplus_simulator::{Call, Simulator, Table};

use super::GROUP;
use crate::prelude::*;

/// A namespace, a simulator, and an operator of some release that serves both.
pub struct Rig {
    pub lab: Lab,
    pub cloud: Simulator,
    pub operator: Operator,
    /// What was there when the operator started.
    pub before: Before,
    variant: Variant,
}

pub struct Before {
    pub status: TcaplusStatus,
    tables: Vec<Table>,
    versions: BTreeMap<String, Value>,
}

impl Rig {
    pub fn start(lab: Lab, cloud: Simulator, program: &Path, variant: Variant, flags: &str) -> Self {
        lab.add_credentials();
        let status = lab.find(Tcaplus, "t").map(|_| lab.status("t")).unwrap_or_default();
        let before = Before { status, tables: cloud.all_tables(), versions: lab.versions() };
        let flags = format!("--namespace {} --tencent-endpoint {} {flags}", lab.namespace, cloud.endpoint());
        let operator = lab.spawn_program(program, lab.proxy(), variant, &flags).ready();
        Self { lab, cloud, operator, before, variant }
    }

    #[track_caller]
    pub fn add(&self, files: &proto::Files, spec: Value, reason: Reason) -> TcaplusStatus {
        self.lab.add(self.variant, "t", files, spec);
        self.lab.await_verdict("t", files, reason)
    }

    #[track_caller]
    pub fn approve(&self, held: &TcaplusStatus) {
        self.lab.patch_spec("t", json!({ "approvedPlan": held.plan.as_ref().unwrap().id.as_ref().unwrap() }));
    }

    /// Deletes the resource, and waits until it is gone with what it owns.
    #[track_caller]
    pub fn delete(&self) {
        let config_map = self.lab.find(ConfigMap, "t");
        self.lab.delete(Tcaplus, "t");
        self.lab.await_gone(Tcaplus, "t");
        if config_map.is_some_and(|it| it["metadata"]["ownerReferences"].is_array()) {
            self.lab.await_gone(ConfigMap, "t");
        }
    }

    #[track_caller]
    pub fn await_table(&self, name: &str, state: TableState) {
        self.lab.await_status("t", |status| {
            status.tables.iter().any(|table| table.name == name && table.state == Some(state))
        });
    }

    /// Waits until it has reconciled twice since its start, so that it has also read whatever it wrote.
    #[track_caller]
    pub fn await_second_look(&self) {
        until("two reconciles", || self.operator.metric("tcaplus_reconciles_total") >= 2.0);
    }

    #[track_caller]
    pub fn await_pruned_files(&self) {
        eventually("unused files to go", || {
            let used: Vec<i64> =
                self.cloud.all_tables().into_iter().flat_map(|table| table.file_ids).collect();
            let unused: Vec<_> = self.cloud.files().into_iter().filter(|it| !used.contains(&it.id)).collect();
            if unused.is_empty() { Ok(()) } else { Err(format!("{unused:?}")) }
        });
        self.lab.await_status("t", |status| !status.leftover_files);
    }

    /// The resource has this reason, and the operator sends no write at all.
    #[track_caller]
    pub fn assert_at_rest(&self, reason: Reason) {
        self.assert_unchanged(reason);
        assert_eq!(self.operator.writes(), [""; 0]);
        assert_eq!(Vec::from_iter(self.cloud.writes().iter().map(|call| &call.action)), [""; 0]);
    }

    /// The resource has this reason, and whatever the operator sends changes no object and no table.
    #[track_caller]
    pub fn assert_unchanged(&self, reason: Reason) {
        assert_eq!(ready(&self.before.status).0, reason.as_str());
        self.await_second_look();
        assert_eq!(self.lab.status("t"), self.before.status);
        assert_eq!(self.lab.versions(), self.before.versions);
        assert_eq!(json!(self.cloud.all_tables()), json!(self.before.tables));
    }

    /// The live table is the very one that was there at the start, live or in the bin.
    #[track_caller]
    pub fn assert_same_table(&self, name: &str) {
        let before = self.before.tables.iter().find(|table| table.name == name).unwrap();
        assert_eq!(self.table(name).id, before.id);
    }

    #[track_caller]
    pub fn assert_tables(&self, live: &[&str], binned: &[&str]) {
        let names = |tables: Vec<Table>| Vec::from_iter(tables.into_iter().map(|table| table.name));
        assert_eq!(names(self.cloud.tables(GROUP)), live, "live");
        assert_eq!(names(self.cloud.recycled(GROUP)), binned, "in the bin");
        assert_eq!(names(self.cloud.erased(GROUP)), [""; 0], "erased");
    }

    #[track_caller]
    pub fn table(&self, name: &str) -> Table {
        self.cloud.table(GROUP, name).unwrap()
    }

    /// The changes to tables that this operator has asked for, such as `DeleteTables guild`.
    pub fn sent(&self) -> Vec<String> {
        let changes = self.cloud.calls().into_iter().filter(Call::changes_tables);
        changes.map(|call| format!("{} {}", call.action, call.tables().join(" "))).collect()
    }

    /// `[k8s-KIND=NAMESPACE/t]`.
    pub fn mark(&self, kind: &str) -> String {
        format!("[k8s-{kind}={}/t]", self.lab.namespace)
    }
}
