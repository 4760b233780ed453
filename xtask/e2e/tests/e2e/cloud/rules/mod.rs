//! The rules that keep a studio's data safe from replayed manifests, prunes, restores and slow calls.

mod adoption;
mod approvals;
mod deletion;
mod growth;
mod record;
mod requests;
mod servers;
mod waves;
mod windows;
mod wording;

use tcaplus_api::Reason;

use super::*;

const GOLD: &str = "int64 gold = 3;";

/// Each `removalPolicy`, and the reason that it gives to a removal that is not approved.
const POLICIES: [(&str, Reason); 2] = [("Hold", ApprovalRequired), ("Keep", Applied)];

fn hero(fields: &str) -> proto::Files {
    file(table("hero", fields))
}

fn gold() -> proto::Files {
    hero(GOLD)
}

fn gold_and_guild() -> proto::Files {
    hero("int64 gold = 3; string guild = 4;")
}

fn gold_and_gems() -> proto::Files {
    hero("int64 gold = 3; int64 gems = 5;")
}

fn retyped() -> proto::Files {
    hero("string gold = 3;")
}

fn hero_and_mail() -> proto::Files {
    file(table("hero", GOLD) + &table("mail", ""))
}

/// The spec of a realm with a table group of its own.
fn realm(group: &str, policy: &str) -> Value {
    json!({ "target": target(group), "removalPolicy": policy })
}

#[track_caller]
fn plan_id(status: &TcaplusStatus) -> String {
    status.plan.as_ref().and_then(|plan| plan.id.clone()).unwrap_or_else(|| panic!("no plan id: {status:?}"))
}

fn held_rules(status: &TcaplusStatus) -> Vec<&str> {
    status.plan.iter().flat_map(|plan| &plan.changes).map(|change| change.rule.as_str()).collect()
}

impl Rig {
    /// With a resource `t` that has these files live.
    fn with(files: &proto::Files, spec: Value) -> Self {
        let rig = Self::new(External, "");
        rig.open("t", files, spec);
        rig
    }

    #[track_caller]
    fn open(&self, name: &str, files: &proto::Files, spec: Value) -> TcaplusStatus {
        self.lab.add(self.variant, name, files, spec);
        self.lab.await_verdict(name, files, Applied)
    }

    /// The value fields of a group's live `hero`, by name.
    #[track_caller]
    fn hero(&self, group: &str) -> String {
        let mut fields = self.cloud.table(group, "hero").expect("hero is live").fields;
        fields.retain(|field| field != "id");
        fields.sort();
        fields.join(" ")
    }

    /// The tables that are live, and those in the bin. None may be erased.
    #[track_caller]
    fn assert_tables(&self, live: &[&str], binned: &[&str]) {
        let names =
            |tables: Vec<tcaplus_simulator::Table>| Vec::from_iter(tables.into_iter().map(|it| it.name));
        assert_eq!(names(self.cloud.tables(GROUP)), live, "live");
        assert_eq!(names(self.cloud.recycled(GROUP)), binned, "in the bin");
        assert_eq!(names(self.cloud.erased(GROUP)), [""; 0], "erased");
    }

    /// `name` as `adoptFrom` and a mark spell it.
    fn qualified(&self, name: &str) -> String {
        format!("{}/{name}", self.lab.namespace)
    }

    /// The spec of a resource that recycles, and takes over from `name`.
    fn heir_of(&self, name: &str) -> Value {
        spec(json!({ "deletionPolicy": "Recycle", "adoptFrom": self.qualified(name) }))
    }

    #[track_caller]
    fn assert_owner(&self, table: &str, name: &str) {
        let mark = format!("[k8s-owner={}]", self.qualified(name));
        assert_eq!(self.cloud.table(GROUP, table).expect("it is live").memo, mark);
    }

    fn set_approval(&self, name: &str, id: &str) {
        self.lab.patch_spec(name, json!({ "approvedPlan": id }));
    }

    /// Applies files that lose something, with the approval of that. Returns its id.
    #[track_caller]
    fn lose(&self, name: &str, files: &proto::Files) -> String {
        self.lab.edit(name, files);
        let is_offered = |it: &TcaplusStatus| it.source_digest == Some(digest(files)) && it.plan.is_some();
        let id = plan_id(&self.lab.await_status(name, is_offered));
        self.set_approval(name, &id);
        self.lab.await_status(name, |status| status.ready().is_some_and(|ready| ready.status == "True"));
        id
    }

    #[track_caller]
    fn prune(&self, name: &str) {
        self.lab.delete(Tcaplus, name);
        self.lab.await_gone(Tcaplus, name);
    }

    /// Deletes a resource with the approval that its status offers for that. Returns its id.
    #[track_caller]
    fn retire(&self, name: &str) -> String {
        let id = self.lab.status(name).deletion_plan.expect("status.deletionPlan");
        self.lab.retire(name);
        self.lab.await_gone(Tcaplus, name);
        id
    }

    /// Brings `t` back from a backup that has no status. `meanwhile` happens while no operator runs.
    fn restore(&mut self, meanwhile: impl FnOnce(&Self)) {
        self.operator.stop();
        let mut backup = self.lab.patch(Tcaplus, "t", json!({ "metadata": { "finalizers": null } }));
        self.prune("t");
        self.lab.create(Tcaplus, "t", json!({ "spec": backup["spec"].take() }));
        meanwhile(self);
        self.operator = self.operator.twin().ready();
    }

    #[track_caller]
    fn await_saying(&self, name: &str, text: &str) -> TcaplusStatus {
        self.lab.await_status(name, |status| ready(status).1.contains(text))
    }
}
