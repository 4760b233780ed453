//! A resource without a target, which applies files by recording them.

use std::{rc::Rc, sync::Arc};

use jiff::Timestamp;
use serde_json::{Value, json};
use tcaplus_api::Tcaplus;
use tcaplus_planner::{
    Acceptance, Desired, Follower, Peers, Pod, Pods, Record, Surroundings, Turn, carried_over, hex_digest,
};
use tcaplus_schema::{Compiled, compare, compile};

/// 2023-11-14T22:13:20Z, and so many seconds.
pub fn at(seconds: i64) -> Timestamp {
    Timestamp::from_second(1_700_000_000 + seconds).unwrap()
}

pub fn table(name: &str, fields: &str) -> String {
    format!(
        "message {name} {{ option (tcaplusservice.tcaplus_primary_key) = \"id\"; int64 id = 1; {fields} }}\n"
    )
}

pub fn compiled(tables: &str) -> Arc<Compiled> {
    let text = format!("syntax = \"proto3\";\nimport \"tcaplusservice.optionv1.proto\";\n{tables}");
    Arc::new(compile(&[("game.proto".to_owned(), text.into_bytes())].into_iter().collect()).unwrap())
}

/// With the pods that its `spec.servers` selects.
pub struct Realm(pub Tcaplus, pub Pods);

impl Realm {
    pub fn new(name: &str, wave: &str, spec: Value) -> Self {
        let metadata = json!({ "namespace": "game", "name": name, "uid": "u", "generation": 1, "labels": { "wave": wave } });
        let mut resource = json!({ "metadata": metadata, "spec": spec });
        resource["spec"]["configMapRef"] = json!({ "name": name });
        Self(serde_json::from_value(resource).unwrap(), Pods::default())
    }

    /// A pod that was built from these tables has become Ready, or is not.
    pub fn set_pod(&mut self, name: &str, tables: &str, is_ready: bool, now: Timestamp) {
        let pod = Pod { digest: Some(hex_digest(tables, 16).into()), ready_since: is_ready.then_some(now) };
        self.1.set(name, Some(pod), now);
    }

    /// The reason and message of `Ready`.
    pub fn ready(&self) -> (&str, &str) {
        let ready = self.0.status.as_ref().unwrap().ready().unwrap();
        (&ready.reason, &ready.message)
    }

    /// Whether the tables in force are exactly these.
    pub fn has(&self, tables: &str) -> bool {
        compare(self.record().in_force(), &compiled(tables).schema).changes().is_empty()
    }

    pub fn record(&self) -> Record {
        Record::of(&self.0).unwrap()
    }

    /// Reconciles once, after those of `others` that it waits for.
    pub fn release(&mut self, tables: &str, others: &[&Self], now: Timestamp) -> Turn {
        let (files, digest, record) = (compiled(tables), hex_digest(tables, 16), self.record());
        let mut status = carried_over(&self.0, &record);
        status.source_digest = Some(digest.clone());
        let acceptance =
            Acceptance::new(Desired::new(&self.0, Some((files.clone(), &digest))), files, record);

        let mut peers = Peers::default();
        others.iter().chain([&&*self]).for_each(|realm| peers.insert(&realm.0));
        let turn =
            self.0.spec.rollout.clone().zip(acceptance.proposal()).map_or(Turn::Go, |(rollout, proposal)| {
                let name = self.0.metadata.name.clone().unwrap();
                let follower =
                    Follower { config_map: name.clone(), name, rollout, proposal: Rc::new(proposal) };
                peers.turns([&follower], &|_| Ok(others[0].1.readiness()), now).remove(0)
            });
        let around = Surroundings { waves: turn.clone(), old_pods: Ok(self.1.old(&digest)) };
        self.0.status = Some(acceptance.finish(around, status, now).into_status(&self.0, now));
        turn
    }

    /// Releases the files, approves the plan that holds them, and reconciles again.
    pub fn release_approved(&mut self, tables: &str, others: &[&Self], now: Timestamp) -> Turn {
        self.release(tables, others, now);
        self.0.spec.approved_plan = self.0.status.clone().unwrap().plan.expect("it is held").id;
        self.release(tables, others, now)
    }
}
