//! Saves a namespace and its simulator as JSON, and brings them back.

use std::{
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use k8s_openapi::jiff::{SignedDuration, Timestamp};
use serde_json::Map;
use tcaplus_simulator::{Handle, Simulator};

use crate::prelude::*;

const TIME: &str = "%FT%TZ";

/// The resource `t` and its ConfigMap, any `others` by their name, and the simulator.
pub struct Fixture(Value);

impl Fixture {
    pub fn capture(lab: &Lab, cloud: &Handle) -> Self {
        let objects = [Tcaplus, ConfigMap].into_iter().flat_map(|kind| lab.list(kind));
        let names = objects.map(|object| object["metadata"]["name"].as_str().unwrap().to_owned());
        let others: Map<_, _> = names
            .filter(|name| name != "t" && name != "kube-root-ca.crt")
            .map(|name| (name.clone(), capture_pair(lab, &name)))
            .collect();

        let mut fixture = capture_pair(lab, "t");
        fixture["capturedAt"] = Timestamp::now().strftime(TIME).to_string().into();
        fixture["simulator"] = cloud.snapshot();
        if !others.is_empty() {
            fixture["others"] = others.into();
        }
        Self(fixture)
    }

    pub fn save(&self, path: &Path) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, layout(&self.0, "") + "\n").unwrap();
    }

    /// A release that is older than the scene has none.
    pub fn of_every_release(scene: &str) -> Vec<Self> {
        let releases = entries(&stored()).filter(|path| path.is_dir());
        releases.filter_map(|release| Self::read(&release.join(format!("{scene}.json")))).collect()
    }

    pub fn of_release(release: &str) -> Vec<Self> {
        entries(&stored().join(release)).filter_map(|path| Self::read(&path)).collect()
    }

    fn read(path: &Path) -> Option<Self> {
        match fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            bytes => Some(Self(serde_json::from_slice(&bytes.unwrap()).unwrap())),
        }
    }

    pub fn status(&self) -> &Value {
        &self.0["resource"]["status"]
    }

    /// Marks and file prefixes name the namespace, so it is the one that was captured. Each time in a status is as
    /// old as it was then, and `pause` older, so that a test means the same in any year.
    pub fn restore(&self, bed: Arc<Bed>, pause: Duration) -> (Lab, Simulator) {
        let lab = Lab::named(bed, self.0["resource"]["metadata"]["namespace"].as_str().unwrap());
        let shift = (Timestamp::now() - pause).duration_since(time(&self.0["capturedAt"]));
        restore_pair(&lab, "t", &self.0, shift);
        for (name, pair) in self.0["others"].as_object().into_iter().flatten() {
            restore_pair(&lab, name, pair, shift);
        }
        (lab, Simulator::restore(&self.0["simulator"]).unwrap())
    }
}

/// The resource and the ConfigMap of one name. Either may be null.
fn capture_pair(lab: &Lab, name: &str) -> Value {
    let resource = lab.find(Tcaplus, name).map(|resource| {
        let members = ["namespace", "generation", "finalizers", "labels", "annotations", "deletionTimestamp"];
        let metadata = pick(&resource["metadata"], &members);
        json!({ "metadata": metadata, "spec": resource["spec"], "status": resource["status"] })
    });
    let config_map = lab.find(ConfigMap, name).map(|config_map| {
        let metadata = pick(&config_map["metadata"], &["labels", "annotations", "ownerReferences"]);
        json!({ "metadata": metadata, "data": config_map["data"] })
    });
    json!({ "resource": resource, "configMap": config_map })
}

fn restore_pair(lab: &Lab, name: &str, pair: &Value, shift: SignedDuration) {
    let mut config_map = pair["configMap"].clone();
    if !pair["resource"].is_null() {
        let uid = restore_resource(lab, name, &pair["resource"], shift)["metadata"]["uid"].take();
        if let Some(owner) = config_map.pointer_mut("/metadata/ownerReferences/0/uid") {
            *owner = uid;
        }
    }
    if !config_map.is_null() {
        lab.create(ConfigMap, name, config_map);
    }
}

fn restore_resource(lab: &Lab, name: &str, resource: &Value, shift: SignedDuration) -> Value {
    let (metadata, spec) = (&resource["metadata"], &resource["spec"]);
    let is_deleted = metadata["deletionTimestamp"].is_string();
    // Only the server sets a generation: it counts each edit of the spec, and the deletion.
    let edits = metadata["generation"].as_u64().unwrap() - 1 - u64::from(is_deleted);
    let checksum = |edits_left: u64| match edits_left {
        0 => spec["checksum"].clone(),
        _ => json!(format!("restoring {edits_left}")),
    };
    let mut first =
        json!({ "metadata": pick(metadata, &["finalizers", "labels", "annotations"]), "spec": spec });
    first["spec"]["checksum"] = checksum(edits);
    lab.create(Tcaplus, name, first);
    for edits_left in (0..edits).rev() {
        lab.patch_spec(name, json!({ "checksum": checksum(edits_left) }));
    }
    let status = shifted(resource["status"].clone(), shift);
    lab.patch(Tcaplus, &format!("{name}/status"), json!({ "status": status }));
    if is_deleted {
        lab.delete(Tcaplus, name);
    }

    let restored = lab.get(Tcaplus, name);
    assert_eq!(restored["metadata"]["generation"], metadata["generation"]);
    assert_eq!(restored["status"], status, "the CRD prunes or defaults what a release stored");
    restored
}

fn shifted(mut status: Value, shift: SignedDuration) -> Value {
    for (list, pointer) in
        [("tables", "/operation/startedAt"), ("history", "/appliedAt"), ("conditions", "/lastTransitionTime")]
    {
        let items = status.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten();
        for at in items.filter_map(|item| item.pointer_mut(pointer)) {
            *at = (time(at) + shift).strftime(TIME).to_string().into();
        }
    }
    status
}

fn time(value: &Value) -> Timestamp {
    value.as_str().unwrap().parse().unwrap()
}

pub fn path(release: &str, scene: &str) -> PathBuf {
    stored().join(format!("{release}/{scene}.json"))
}

fn stored() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/e2e/stored")
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

fn pick(object: &Value, members: &[&str]) -> Value {
    members.iter().filter_map(|&name| Some((name, object.get(name)?.clone()))).collect()
}

/// JSON with each small value, such as a table or a task, on one line.
fn layout(value: &Value, indent: &str) -> String {
    let (line, deeper) = (value.to_string(), format!("{indent}  "));
    let (open, items, close): (_, Vec<String>, _) = match value {
        _ if line.len() <= 200 => return line,
        Value::Array(items) => ('[', items.iter().map(|item| layout(item, &deeper)).collect(), ']'),
        Value::Object(members) => {
            let member = |(name, member)| format!("{}: {}", json!(name), layout(member, &deeper));
            ('{', members.iter().map(member).collect(), '}')
        }
        _ => return line,
    };
    format!("{open}\n{deeper}{}\n{indent}{close}", items.join(&format!(",\n{deeper}")))
}
