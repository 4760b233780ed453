//! For a random history of commits, `plan --from` says what the planner says that has lived through them.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use fastrand::Rng;
use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};
use tcaplus_api::{Reason, RemovalPolicy, Tcaplus};
use tcaplus_planner::{Acceptance, Desired, Guard, Record, Surroundings, carried_over};
use tcaplus_schema::{Files, compile};

use crate::support::Project;

const COMMITS: usize = 14;
const TABLES: [&str; 2] = ["guild", "hero"];

/// By table and number, a field's declaration, or `None` if the number is reserved.
type Tables = BTreeMap<&'static str, BTreeMap<u32, Option<String>>>;

struct Studio {
    /// Each version of the files; the last is the present one.
    versions: Vec<Tables>,
    /// As the cluster has it.
    resource: Tcaplus,
    /// Every id that the cluster has shown.
    ids: Vec<String>,
}

impl Studio {
    fn new() -> Self {
        let resource = json!({ "metadata": { "name": "t" }, "spec": { "configMapRef": { "name": "c" } } });
        let hero = BTreeMap::from([(2, Some("int64 a2".into())), (3, Some("int64 a3".into())), (4, None)]);
        Self {
            versions: vec![[("hero", hero)].into()],
            resource: serde_json::from_value(resource).unwrap(),
            ids: Vec::new(),
        }
    }

    fn edit(&mut self, rng: &mut Rng) {
        let (spec, status) = (&mut self.resource.spec, self.resource.status.as_ref().unwrap());
        let (held, mut tables) = (status.plan.as_ref(), self.versions.last().unwrap().clone());
        let (table, number) = (if rng.u8(..4) == 0 { "guild" } else { "hero" }, rng.u32(2..6));
        let field = format!(
            "{} {}{number}",
            ["int64", "int64", "string"][rng.usize(..3)],
            ["a", "a", "b"][rng.usize(..3)]
        );
        match rng.u8(..16) {
            0..8 if held.is_some_and(|plan| plan.id.is_none()) => {
                tables = self.versions[self.versions.len().saturating_sub(2)].clone()
            }
            0..6 if held.is_some() => spec.approved_plan = held.and_then(|plan| plan.id.clone()),
            0..3 | 8 => _ = tables.entry(table).or_default().remove(&number),
            3..8 => _ = tables.entry(table).or_default().entry(number).or_default().get_or_insert(field),
            9 => _ = tables.entry(table).or_default().insert(number, Some(field).filter(|_| rng.bool())),
            10 => _ = tables.remove("guild"),
            11 | 12 => tables = rng.choice(&self.versions).unwrap().clone(),
            13 => spec.approved_plan = rng.choice(&self.ids).filter(|_| rng.bool()).cloned(),
            14 => spec.removal_policy = spec.removal_policy.xor(Some(RemovalPolicy::Keep)),
            _ if rng.bool() => spec.suspend = spec.suspend.xor(Some(true)),
            _ => spec.rebuild = TABLES.into_iter().filter(|_| rng.bool()).map(Into::into).collect(),
        }
        self.versions.push(tables);
    }

    fn text(&self) -> String {
        let mut text = "syntax = \"proto3\";\nimport \"tcaplusservice.optionv1.proto\";\n".to_owned();
        for (table, fields) in self.versions.last().unwrap() {
            text += &format!(
                "message {table} {{\noption (tcaplusservice.tcaplus_primary_key) = \"id\";\nint64 id = 1;\n"
            );
            text.extend(fields.iter().map(|(number, field)| match field {
                Some(field) => format!("{field} = {number};\n"),
                None => format!("reserved {number};\n"),
            }));
            text += "}\n";
        }
        text
    }

    fn write(&self, project: &Project) {
        let manifest = Tcaplus { status: None, ..self.resource.clone() };
        project.write("proto/game.proto", self.text()).write("deploy/t.json", json!(manifest).to_string());
    }

    /// One reconcile, by the steps of an operator. Returns what `plan` must have said: its exit status, the id that
    /// status shows, the id that was used, and the changes.
    fn deploy(&mut self) -> Value {
        let files = Files::from_iter([("game.proto".to_owned(), self.text().into_bytes())]);
        let (compiled, resource) = (Arc::new(compile(&files).unwrap()), &mut self.resource);
        let (record, now) = (Record::of(resource).unwrap(), Timestamp::UNIX_EPOCH);
        let ruling = Guard::of(&resource.spec).judge(&record, &compiled);
        let (status, desired) = (
            carried_over(resource, &record),
            Desired::new(resource, Some((compiled.clone(), &files.digest()))),
        );
        let report = Acceptance::new(desired, compiled, record).finish(Surroundings::default(), status, now);
        let code = match report.reason {
            Reason::Accepted | Reason::Suspended => 0,
            Reason::ApprovalRequired => 3,
            Reason::IncompatibleChange => 1,
            other => panic!("{other}"),
        };
        let shown = report.status.plan.as_ref().and_then(|plan| plan.id.clone());
        self.ids.extend(shown.clone());
        resource.status = Some(report.into_status(resource, now));
        let changes = ruling.plan.changes().len() + ruling.kept.changes().len();
        json!([code, shown, ruling.id.as_ref().filter(|_| ruling.is_approved()), changes])
    }
}

#[test]
fn the_plugin_and_the_planner_agree_on_every_commit_of_a_history() {
    let cases = std::env::var("TCAPLUS_HISTORY_CASES").map_or(16, |cases| cases.parse().unwrap());
    let mut seen = BTreeSet::new();
    for seed in 0..cases {
        let (mut rng, mut studio, project) = (Rng::with_seed(seed), Studio::new(), Project::new());
        studio.resource.spec.removal_policy = (seed % 2 == 0).then_some(RemovalPolicy::Keep);
        studio.write(&project);
        studio.deploy();
        for commit in 0..COMMITS {
            project.sh("git init -q -b main; git add -A; git commit -q --allow-empty -m change");
            let approval = studio.resource.spec.approved_plan.clone();
            studio.edit(&mut rng);
            studio.write(&project);
            let (run, expected) = (project.run("plan --from HEAD proto deploy -o json"), studio.deploy());
            // It may decline only a new approval that does nothing.
            if run.code == 2 && approval != studio.resource.spec.approved_plan && expected[2].is_null() {
                continue;
            }
            let report = run.json();
            let (open, used) = match report["approved"] == true {
                true => (&Value::Null, &report["id"]),
                false => (&report[if run.code == 0 { "removalId" } else { "id" }], &Value::Null),
            };
            let rules = report["changes"]
                .as_array()
                .unwrap()
                .iter()
                .map(|it| it["rule"].as_str().unwrap().to_owned());
            let rules = Vec::from_iter(rules.filter(|rule| rule != "suspended" && rule != "resumed"));
            assert_eq!(
                json!([run.code, open, used, rules.len()]),
                expected,
                "seed {seed}, commit {commit}: {rules:?}\n{}",
                studio.text()
            );
            seen.extend(rules.into_iter().chain(used.as_str().map(|_| "approved".into())));
        }
    }
    for rule in
        ["approved", "kept", "field-removed", "field-number-reused", "number-repurposed", "table-removed"]
    {
        assert!(seen.contains(rule), "no history has {rule}: {seen:?}");
    }
}
