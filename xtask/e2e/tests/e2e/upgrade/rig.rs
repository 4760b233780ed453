use std::{collections::BTreeSet, path::Path};

use tcaplus_api::{Reason, TableState, TcaplusStatus};
use tcaplus_simulator::{Call, Simulator, StoredFile, Table};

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
    /// The status as the release wrote it, with the fields that this tree's types lack.
    pub stored: Value,
    tables: Vec<Table>,
    files: Vec<StoredFile>,
    resources: usize,
}

impl Rig {
    pub fn start(lab: Lab, cloud: Simulator, program: &Path, variant: Variant, flags: &str) -> Self {
        lab.add_credentials();
        let status = lab.find(Tcaplus, "t").map(|_| lab.status("t")).unwrap_or_default();
        let stored = lab.find(Tcaplus, "t").unwrap_or_default()["status"].take();
        let resources = lab.list(Tcaplus).len();
        let before = Before { status, stored, tables: cloud.all_tables(), files: cloud.files(), resources };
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
        self.lab.patch_spec("t", json!({ "approvedPlan": plan_id(held).unwrap() }));
    }

    /// Deletes the resource, with the approval that status offers for that. Waits until it is gone with what it owns.
    #[track_caller]
    pub fn delete(&self) {
        if let Some(id) = self.lab.get(Tcaplus, "t")["status"]["deletionPlan"].as_str() {
            self.lab.patch_spec("t", json!({ "approvedPlan": id }));
        }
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

    /// Waits until it has reconciled each resource twice since its start, so that it has also read whatever it wrote.
    #[track_caller]
    pub fn await_second_look(&self) {
        let goal = 2.0 * self.before.resources as f64;
        until("two reconciles", || self.operator.metric("tcaplus_reconciles_total") >= goal);
    }

    /// Holds the service's tasks, does `act`, and waits until status has recorded a task.
    pub fn begin(&self, act: impl FnOnce()) {
        self.cloud.hold_tasks();
        act();
        self.lab.await_status("t", |status| {
            status.tables.iter().any(|table| table.operation.as_ref().is_some_and(|it| it.task.is_some()))
        });
    }

    /// Lets the operator find the tasks running, and then lets them end.
    pub fn let_tasks_end(&self) {
        self.await_second_look();
        assert_eq!((self.cloud.running_tasks(), self.sent()), (1, vec![]));
        assert_ne!(ready(&self.lab.status("t")).0, "Applied");
        self.cloud.release_tasks();
    }

    /// Waits until every file is some table's, but for one record.
    #[track_caller]
    pub fn await_pruned_files(&self) {
        eventually("unused files to go", || match &self.unused_files()[..] {
            [] => Ok(()),
            [file] if self.may_be_record(file) => Ok(()),
            unused => Err(format!("{unused:?}")),
        });
    }

    fn unused_files(&self) -> Vec<StoredFile> {
        let used: Vec<i64> = self.cloud.all_tables().into_iter().flat_map(|table| table.file_ids).collect();
        self.cloud.files().into_iter().filter(|file| !used.contains(&file.id)).collect()
    }

    pub fn may_be_record(&self, file: &StoredFile) -> bool {
        !self.before.files.contains(file) && !file.text.contains("tcaplus_primary_key")
    }

    /// [`Self::assert_undisturbed`], and a plan keeps its id.
    #[track_caller]
    pub fn assert_at_rest(&self, reason: Reason) {
        self.assert_undisturbed(reason);
        assert_eq!(plan_id(&self.lab.status("t")), plan_id(&self.before.status));
    }

    /// [`Self::assert_unchanged`]. For each resource the operator writes at most its status, once, and one record.
    #[track_caller]
    pub fn assert_undisturbed(&self, reason: Reason) {
        self.assert_unchanged(reason);
        let writes = self.operator.writes();
        let statuses: BTreeSet<_> = writes.iter().filter(|write| write.ends_with("/status")).collect();
        assert_eq!(writes.len(), statuses.len(), "{writes:?}");
        assert_eq!(self.sent(), [""; 0]);

        let (old, new): (Vec<_>, Vec<_>) =
            self.cloud.files().into_iter().partition(|file| self.before.files.contains(file));
        assert_eq!(old, self.before.files);
        assert!(new.iter().all(|file| self.may_be_record(file)), "{new:?}");
        assert!(self.cloud.writes().len() <= self.before.resources, "{:?}", self.cloud.writes());
    }

    /// The resource keeps this reason, its digests and its history. Whatever the operator sends changes no table.
    #[track_caller]
    pub fn assert_unchanged(&self, reason: Reason) {
        self.await_second_look();
        let (before, now) = (&self.before.status, self.lab.status("t"));
        assert_eq!([ready(before).0, ready(&now).0], [reason.as_str(); 2], "{now:?}");
        assert_eq!(
            (&now.source_digest, &now.applied_digest),
            (&before.source_digest, &before.applied_digest)
        );
        // The first release kept no history, and what it applied becomes the first entry.
        match &before.history[..] {
            [] => assert!(now.history.iter().map(|it| &it.digest).eq(&before.applied_digest), "{now:?}"),
            history => assert_eq!(now.history, history),
        }
        assert_eq!(json!(self.cloud.all_tables()), json!(self.before.tables));
    }

    /// With a target, the live table has these fields.
    #[track_caller]
    pub fn assert_fields(&self, name: &str, fields: &[&str]) {
        if self.lab.get(Tcaplus, "t")["spec"]["target"].is_object() {
            assert_eq!(self.table(name).fields, fields);
        }
    }

    /// The id that a table had at the start, live or in the bin.
    #[track_caller]
    pub fn former_id(&self, name: &str) -> &str {
        &self.before.tables.iter().find(|table| table.name == name).unwrap().id
    }

    /// The live table is the very one that was there at the start, live or in the bin.
    #[track_caller]
    pub fn assert_same_table(&self, name: &str) {
        assert_eq!(self.table(name).id, self.former_id(name));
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

pub fn plan_id(status: &TcaplusStatus) -> Option<&str> {
    status.plan.as_ref()?.id.as_deref()
}
