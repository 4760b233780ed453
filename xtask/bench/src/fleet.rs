//! Realms of 100 tables in one cluster and one account, against the simulator with the service's rate limit.

use std::{
    collections::BTreeMap,
    thread::sleep,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use serde_json::json;
use tcaplus_e2e::{
    Kind, Variant,
    proto::{self, Files, digest},
    target, until,
};
use tcaplus_simulator::{Call, DOCUMENTED_LIMIT, SECRET_ID, Simulator};

use crate::{
    Options,
    contestant::{Contestant, Running, cpu_ms},
    figures::Figures,
    statuses::Statuses,
    workload::{Workload, in_parallel, name},
};

const TABLES: usize = 100;
const OLD_TASKS: usize = 200_000;
/// The resource of another account, its Secret and its secret id.
const OTHER: &str = "other";
const SHARED_CONFIG_MAP: &str = "fleet";
const CPU: [&str; 3] = ["CPU for that: operator (s)", "Simulator (s)", "API server (s)"];

/// One file of tables with ten fields, of which the first table has `added` more.
fn schema(added: usize) -> Files {
    let table = |n| proto::table(&format!("t{n:03}"), &proto::fields(if n == 0 { 9 + added } else { 9 }));
    proto::file((0..TABLES).map(table).collect::<String>())
}

fn group(realm: usize) -> String {
    (1001 + realm).to_string()
}

struct Fleet {
    workload: Workload,
    cloud: Simulator,
    realms: usize,
}

pub fn run(variant: Variant, options: &Options) -> Result<Figures> {
    let mut figures = Figures::default();
    for &realms in &options.realms {
        eprintln!("{}: {realms} realms", variant.operator());
        let fleet = Fleet::open(variant, realms)?;
        fleet.cloud.set_task_duration(Duration::from_millis(options.task_ms));
        fleet.measure(&mut |figure, sample| figures.add(figure, &realms.to_string(), sample))?;
    }
    Ok(figures)
}

impl Fleet {
    /// Has an operator create every group and table, with no rate limit.
    fn open(variant: Variant, realms: usize) -> Result<Self> {
        let fleet =
            Self { workload: Workload::on(variant, &["tencent-cloud"])?, cloud: Simulator::start(), realms };
        let (lab, cloud, files) = (&fleet.workload.lab, &fleet.cloud, schema(0));
        cloud.set_drops_replies(true);
        cloud.add_key(OTHER, "other-key", None);
        lab.add_credentials();
        let key = json!({ "TENCENTCLOUD_SECRET_ID": OTHER, "TENCENTCLOUD_SECRET_KEY": "other-key" });
        lab.create(Kind::Secret, OTHER, json!({ "stringData": key }));
        let mut other = target("1");
        other["credentialsSecretRef"]["name"] = OTHER.into();
        lab.add(variant, OTHER, &proto::version(1), json!({ "target": other }));

        lab.set_config_map(SHARED_CONFIG_MAP, &files);
        in_parallel(0..realms, |n| {
            let mut spec = json!({ "target": target(&group(n)) });
            spec["target"]["tableGroupName"] = format!("realm_{n}").into();
            spec["target"]["deletionPolicy"] = "Recycle".into();
            match variant {
                Variant::Owned => spec["configMapTemplate"] = json!({ "name": name(n), "data": files }),
                Variant::External => spec["configMapRef"] = json!({ "name": SHARED_CONFIG_MAP }),
            }
            lab.create(Kind::Tcaplus, &name(n), json!({ "spec": spec }));
        });
        let statuses = Statuses::watch(lab);
        let operator = fleet.start(&["--tencent-action-rate", "10000"])?;
        statuses.await_ready(realms, &digest(&files))?;
        fleet.await_rest(&operator)?;
        Ok(fleet)
    }

    fn measure(&self, record: &mut dyn FnMut(&'static str, f64)) -> Result<()> {
        let per_realm = |calls: usize| calls as f64 / self.realms as f64;
        self.cloud.set_action_limit(Some(DOCUMENTED_LIMIT));
        let first = self.cloud.call_count();
        // A resync would fall into the counts of a large fleet.
        let operator = self.start(&["--resync", "0"])?;
        operator.await_log("watching");
        let restart = self.calls_since(first, "a restart", &operator)?;
        let alone = self.edit_other(2)?;

        let cpu = self.cpu_seconds(&operator)?;
        let (statuses, before, sent) =
            (Statuses::watch(&self.workload.lab), self.cloud.call_count(), Instant::now());
        self.edit(&schema(1));
        until("the fleet's calls", || self.cloud.call_count() > before + DOCUMENTED_LIMIT.min(self.realms));
        let meanwhile = self.edit_other(3)?;
        let took = statuses.await_ready(self.realms, &digest(&schema(1)))? - sent;
        record("One added field, until all are `Applied` (s)", took.as_secs_f64());
        record("Calls per realm for that", per_realm(self.calls_since(before, "a field", &operator)?));
        for ((figure, after), before) in CPU.into_iter().zip(self.cpu_seconds(&operator)?).zip(cpu) {
            record(figure, after - before);
        }
        record("An edit under another account meanwhile (s)", meanwhile.as_secs_f64());
        record("That edit alone (s)", alone.as_secs_f64());

        // This time the upload replaces a schema file that no other table uses, beside the copy of the record.
        let before = self.cloud.call_count();
        record("A second field (s)", self.release(2)?);
        record(
            "Calls per realm for that one",
            per_realm(self.calls_since(before, "a second field", &operator)?),
        );
        record("Peak memory so far (MiB)", operator.peak_mib()?);

        self.form_waves();
        self.await_rest(&operator)?;
        let before = self.cloud.call_count();
        record("A third field, in three waves (s)", self.release(3)?);
        record("Calls per realm for those", per_realm(self.calls_since(before, "three waves", &operator)?));
        let altered = self.cloud.all_tables().into_iter().filter(|table| table.fields.len() == 13).count();
        ensure!(altered == self.realms, "{altered} tables have all three fields");
        // A realm has the files of two uploads, and the other account's resource of one. Each has a copy of its record.
        ensure!(self.cloud.files().len() == 3 * self.realms + 2, "unused files are left");
        record("Calls per realm for a restart", per_realm(restart));

        record("Calls to delete one realm under `Recycle`", self.delete(0, &operator)? as f64);
        let groups: Vec<String> = (0..self.realms).map(group).collect();
        self.cloud.add_old_tasks(&Vec::from_iter(groups.iter().map(String::as_str)), OLD_TASKS);
        record("The same, beside 200,000 old tasks", self.delete(1, &operator)? as f64);

        let is_throttled = |call: &&Call| call.error_code() == Some("RequestLimitExceeded");
        record(
            "Throttled calls in all of this",
            self.cloud.calls_after(first).iter().filter(is_throttled).count() as f64,
        );
        record("Peak memory (MiB)", operator.peak_mib()?);
        Ok(())
    }

    fn start(&self, flags: &[&str]) -> Result<Running> {
        Contestant::Ours
            .start_with(&self.workload, &[&["--tencent-endpoint", &self.cloud.endpoint()], flags].concat())
    }

    fn edit(&self, files: &Files) {
        match self.workload.variant {
            Variant::Owned => in_parallel(0..self.realms, |n| self.workload.edit(n, files)),
            Variant::External => self.workload.lab.set_config_map(SHARED_CONFIG_MAP, files),
        }
    }

    /// Returns the seconds until every realm has these files.
    fn release(&self, added: usize) -> Result<f64> {
        let (statuses, files, sent) = (Statuses::watch(&self.workload.lab), schema(added), Instant::now());
        self.edit(&files);
        Ok((statuses.await_ready(self.realms, &digest(&files))? - sent).as_secs_f64())
    }

    /// One canary, a tenth of the realms, and the rest, with no soak.
    fn form_waves(&self) {
        in_parallel(0..self.realms, |n| {
            let wave = usize::from(n > 0) + usize::from(n > self.realms.div_ceil(10));
            let labels = |wave: usize| json!({ "wave": wave.to_string() });
            let rollout = wave.checked_sub(1).map(|last| json!({ "after": { "matchLabels": labels(last) } }));
            let patch = json!({ "metadata": { "labels": labels(wave) }, "spec": { "rollout": rollout } });
            self.workload.lab.patch(Kind::Tcaplus, &name(n), patch);
        });
    }

    /// In the order of [`CPU`].
    fn cpu_seconds(&self, operator: &Running) -> Result<[f64; 3]> {
        let simulator = cpu_ms(std::process::id(), |thread| thread == "simulator")?;
        Ok([operator.cpu_ms()? / 1e3, simulator / 1e3, self.workload.api_server_cpu_seconds()])
    }

    fn edit_other(&self, version: usize) -> Result<Duration> {
        let (statuses, files, sent) =
            (Statuses::watch(&self.workload.lab), proto::version(version), Instant::now());
        self.workload.lab.edit(OTHER, &files);
        Ok(statuses.await_ready(1, &digest(&files))? - sent)
    }

    /// Returns how many calls it took, once it was approved.
    fn delete(&self, realm: usize, operator: &Running) -> Result<usize> {
        let lab = &self.workload.lab;
        lab.patch_spec(&name(realm), json!({ "approvedPlan": lab.status(&name(realm)).deletion_plan }));
        self.await_rest(operator)?;
        let before = self.cloud.call_count();
        lab.delete(Kind::Tcaplus, &name(realm));
        lab.await_gone(Kind::Tcaplus, &name(realm));
        ensure!(self.cloud.recycled(&group(realm)).len() == TABLES, "not every table is in the bin");
        self.calls_since(before, "a deletion", operator)
    }

    /// How many calls the fleet's account has made after the `first`, once it is at rest.
    fn calls_since(&self, first: usize, what: &str, operator: &Running) -> Result<usize> {
        self.await_rest(operator)?;
        let mut by_action = BTreeMap::new();
        for call in self.cloud.calls_after(first).into_iter().filter(|call| call.secret_id == SECRET_ID) {
            let by_name = if call.body["Filters"][0]["Name"] == "TableName" { " by name" } else { "" };
            *by_action.entry(call.action + by_name).or_insert(0) += 1;
        }
        eprintln!("  {what}: {by_action:?}");
        Ok(by_action.values().sum())
    }

    fn await_rest(&self, operator: &Running) -> Result<()> {
        loop {
            let before = self.cloud.call_count();
            operator.await_rest()?;
            sleep(Duration::from_secs(1));
            if self.cloud.call_count() == before {
                return Ok(());
            }
        }
    }
}
