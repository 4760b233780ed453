//! The invariants.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tcaplus_simulator::{Simulator, TableState};
use tcaplus_testkit::proxy::{Fault, Seen};

use super::{
    faults::Fleet,
    model::{Content, Model, POISON, READ_CU, STRANGER, Slot, TABLES},
    waves::Waves,
};
use crate::{Kind, Lab, Variant, eventually, proto::digest, until};

/// These hold at every moment.
pub fn tables_are_safe(model: &Model, cloud: &Simulator) {
    Waves::are_in_order(cloud);
    for table in cloud.all_tables().into_iter().filter(|table| !Waves::has(&table.group)) {
        let slot = model.slots.iter().find(|slot| slot.group.as_ref() == Some(&table.group)).unwrap();
        let has = |field: &str| table.fields.iter().any(|name| name == field);
        assert_ne!(table.state, TableState::Erased, "a table was erased: {table:?}");
        assert!(has("f2") && !has(POISON), "a held change reached a table: {table:?}");
        let allowed = if slot.recycles { slot.deletions } else { 0 };
        assert!(
            cloud.counts(&table.group, &table.name).deletes.received <= allowed,
            "a delete too many: {table:?}"
        );
    }
}

/// Waits until the cluster and the tables are as the model says. Returns how many deletes needed a person.
pub fn converges(model: &Model, lab: &Lab, cloud: &Simulator, fleet: &mut Fleet) -> usize {
    let mut unconfirmed = 0;
    eventually("the cluster to match the model", || {
        fleet.restart_exited();
        let (resources, config_maps) = (by_name(lab, Kind::Tcaplus), by_name(lab, Kind::ConfigMap));
        for (name, version) in &model.untouchable {
            let now = config_maps.get(name).map(|config_map| &config_map["metadata"]["resourceVersion"]);
            assert_eq!(now, Some(version), "someone else's ConfigMap {name} was written");
        }
        for (name, resource) in &resources {
            let stuck = resource["status"]["conditions"][0]["message"]
                .as_str()
                .is_some_and(|text| text.contains("never sent twice"));
            if stuck && resource["spec"]["target"]["deletionPolicy"] == "Ephemeral" {
                let retain = json!({ "spec": { "target": { "deletionPolicy": "Retain" } } });
                unconfirmed += usize::from(
                    lab.bed.admin.call("PATCH", &lab.path(Kind::Tcaplus, name), Some(&retain)).is_ok(),
                );
            }
        }
        model.slots.iter().try_for_each(|slot| {
            let resource = resources.get(&slot.name);
            matches(slot, resource, &config_maps, cloud).map_err(|wrong| {
                format!(
                    "{wrong}\nmodel: {slot:?}\nstatus: {}",
                    resource.map_or(&Value::Null, |found| &found["status"])
                )
            })
        })
    });
    unconfirmed
}

fn matches(
    slot: &Slot,
    resource: Option<&Value>,
    config_maps: &BTreeMap<String, Value>,
    cloud: &Simulator,
) -> Result<(), &'static str> {
    let expect = |holds: bool, wrong| if holds { Ok(()) } else { Err(wrong) };
    let owns = slot.variant == Some(Variant::Owned) && slot.config_map != STRANGER;
    let controlled = config_maps
        .iter()
        .filter(|(_, config_map)| config_map["metadata"]["ownerReferences"][0]["name"] == slot.name.as_str());
    // While the name that it wants is taken, it keeps the ConfigMap that it had.
    let waits = slot.variant == Some(Variant::Owned) && !owns;
    expect(
        waits || controlled.map(|(name, _)| name).eq(owns.then_some(&slot.config_map)),
        "it controls the wrong ConfigMaps",
    )?;
    expect(
        !owns || config_maps[&slot.config_map]["data"] == json!(slot.files()),
        "its ConfigMap differs from the template",
    )?;

    expect(resource.is_some() == slot.variant.is_some(), "its deletion has not finished")?;
    let Some(resource) = resource else { return Ok(()) };
    let (status, digest) = (&resource["status"], json!(digest(&slot.files())));
    expect(
        status["observedGeneration"] == resource["metadata"]["generation"],
        "status is of an older generation",
    )?;
    expect(status["conditions"][0]["reason"] == slot.reason().as_str(), "status has the wrong reason")?;
    if slot.content == Content::Missing || slot.config_map == STRANGER {
        return Ok(());
    }
    expect(status["sourceDigest"] == digest, "status is of other files")?;
    expect(
        (status["appliedDigest"] == digest) == (slot.content == Content::Good),
        "the wrong files are in force",
    )?;
    if let (Some(group), Content::Good) = (&slot.group, slot.content) {
        let in_step = |name: &&str| {
            cloud.table(group, name).is_some_and(|table| {
                table.fields.len() == slot.fields + 1
                    && table.capacity.read_cu as usize == READ_CU + slot.deletions % 2
            })
        };
        expect(
            TABLES.iter().all(in_step) && !crate::has_leftovers(status["record"].as_str()),
            "its tables differ from the files",
        )?;
    }
    Ok(())
}

/// Makes the leaders look at every resource again, and expects no write from that.
pub fn stays_quiet(lab: &Lab, cloud: &Simulator, fleet: &mut Fleet) {
    // Held resources may still be following tasks that began before they were held.
    until("the last task to be noticed", || {
        fleet.restart_exited();
        let polling = |resource: &Value| {
            resource["status"]["plan"].is_object()
                && resource["status"]["tables"].to_string().contains("startedAt")
        };
        cloud.running_tasks() == 0 && !lab.list(Kind::Tcaplus).iter().any(polling)
    });
    resync(fleet);
    let before = (lab.versions(), cloud.writes().len());
    resync(fleet);
    assert_eq!((lab.versions(), cloud.writes().len()), before, "there was a write at rest");
}

fn resync(fleet: &mut Fleet) {
    const EXPIRED: &str = "tcaplus_watch_restarts_total{watch=\"configmaps\",cause=\"expired\"}";
    let is_config_map_watch = |seen: &Seen| seen.is_watch() && seen.path.ends_with("/configmaps");
    let mut resynced = [false; 2];
    let mut expired = BTreeMap::new();
    until("each leader to resync", || {
        fleet.restart_exited();
        for (n, replica) in fleet.replicas().iter().enumerate().filter(|(_, replica)| replica.leads()) {
            // It strikes when the watch next renews itself.
            let before = *expired.entry(replica.process.pid()).or_insert_with(|| {
                let before = replica.metric(EXPIRED);
                replica.proxy.inject(is_config_map_watch, Fault::GoneInStream, 1);
                before
            });
            resynced[n % 2] |= replica.metric(EXPIRED) > before
                && replica.metric("tcaplus_watch_up") == 2.0
                && replica.metrics(&["tcaplus_queue_depth", "tcaplus_reconciles_running"]) == 0.0;
        }
        resynced == [true; 2]
    });
}

fn by_name(lab: &Lab, kind: Kind) -> BTreeMap<String, Value> {
    lab.list(kind)
        .into_iter()
        .map(|object| (object["metadata"]["name"].as_str().unwrap().to_owned(), object))
        .collect()
}
