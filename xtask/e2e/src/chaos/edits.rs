//! What users do.

use fastrand::Rng;
use serde_json::{Value, json};

use super::model::{Content, Model, READ_CU, STRANGER};
use crate::{Kind, Lab, Variant, target};

/// Makes one random change to the cluster and to the model, and describes it.
pub fn apply(model: &mut Model, lab: &Lab, rng: &mut Rng) -> String {
    let n = rng.usize(..model.slots.len());
    model.serial += 1;
    let slot = &mut model.slots[n];
    let fresh_name = format!("{}-{}", slot.name, model.serial);
    let existing = lab.find(Kind::Tcaplus, &slot.name);

    let (Some(variant), Some(existing)) = (slot.variant, &existing) else {
        if existing.is_some() {
            // Still being deleted. A label makes the operator's conditional writes meet conflicts.
            let label = json!({ "metadata": { "labels": { "serial": model.serial.to_string() } } });
            lab.bed.admin.call("PATCH", &lab.path(Kind::Tcaplus, &slot.name), Some(&label)).ok();
            return format!("label {}", slot.name);
        }
        (slot.variant, slot.config_map, slot.content) =
            (rng.choice(Variant::BOTH), fresh_name, Content::Good);
        return publish(model, n, lab, "create");
    };

    let verb = match (rng.u8(..20), variant) {
        (0, _) => {
            (slot.variant, slot.deletions) = (None, slot.deletions + 1);
            lab.delete(Kind::Tcaplus, &slot.name);
            return format!("delete {}", slot.name);
        }
        (1..=2, _) => {
            slot.variant = Variant::BOTH.into_iter().find(|other| *other != variant);
            slot.config_map = fresh_name;
            "switch"
        }
        (3..=4, _) => {
            slot.config_map = fresh_name;
            "rename"
        }
        (5, Variant::Owned) => {
            slot.config_map = STRANGER.into();
            "collide"
        }
        (6..=8, Variant::Owned) if slot.config_map != STRANGER => return tamper(lab, &slot.config_map, rng),
        (5..=6, Variant::External) if slot.content != Content::Missing => {
            slot.content = Content::Missing;
            model.untouchable.remove(&slot.config_map);
            lab.delete(Kind::ConfigMap, &slot.config_map);
            return format!("delete ConfigMap {}", slot.config_map);
        }
        // Until something is in force, there is nothing for the guard to defend.
        (9..=12, _) if existing["status"]["appliedDigest"].is_string() => {
            slot.content = rng.choice([Content::Broken, Content::Removal, Content::Retype]).unwrap();
            "spoil"
        }
        _ => {
            (slot.content, slot.fields) = (Content::Good, (slot.fields + 1).min(120));
            "grow"
        }
    };
    if slot.content == Content::Missing {
        slot.content = Content::Good;
    }
    publish(model, n, lab, verb)
}

/// Writes what the slot says.
fn publish(model: &mut Model, n: usize, lab: &Lab, verb: &str) -> String {
    let slot = &model.slots[n];
    let mut spec = if slot.variant == Some(Variant::Owned) {
        json!({ "configMapRef": null, "configMapTemplate": { "name": slot.config_map, "data": slot.files() } })
    } else {
        lab.set_config_map(&slot.config_map, &slot.files());
        let version = lab.get(Kind::ConfigMap, &slot.config_map)["metadata"]["resourceVersion"].take();
        model.untouchable.insert(slot.config_map.clone(), version);
        json!({ "configMapTemplate": null, "configMapRef": { "name": slot.config_map } })
    };
    if verb == "create" {
        if let Some(group) = &slot.group {
            spec["target"] = target(group);
            spec["target"]["deletionPolicy"] = if slot.recycles { "Ephemeral" } else { "Retain" }.into();
            spec["target"]["capacity"] = json!({ "readCu": READ_CU + slot.deletions % 2, "writeCu": 30 });
        }
        lab.create(Kind::Tcaplus, &slot.name, json!({ "spec": spec }));
    } else {
        lab.patch_spec(&slot.name, spec);
    }
    format!(
        "{verb} {}: {:?} {} {:?} with {} fields",
        slot.name,
        slot.variant.unwrap(),
        slot.config_map,
        slot.content,
        slot.fields
    )
}

fn tamper(lab: &Lab, config_map: &str, rng: &mut Rng) -> String {
    let patches = [
        json!({ "data": { "game.proto": "tampered", "extra.proto": "" } }),
        json!({ "metadata": { "ownerReferences": null } }),
        json!({ "immutable": true }),
        Value::Null,
    ];
    let patch = rng.choice(patches).filter(|patch| !patch.is_null());
    // It may not exist yet, or be immutable.
    let method = if patch.is_some() { "PATCH" } else { "DELETE" };
    let done = lab.bed.admin.call(method, &lab.path(Kind::ConfigMap, config_map), patch.as_ref()).is_ok();
    format!("tamper with {config_map}: {method} {} ({done})", patch.unwrap_or_default())
}
