//! Saves a namespace and its simulator as JSON, and brings them back.

use std::{
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
    sync::Arc,
};

use k8s_openapi::jiff::Timestamp;
use tcaplus_simulator::{Handle, Simulator};

use crate::prelude::*;

/// The resource `t`, its ConfigMap, and the simulator.
pub struct Fixture(Value);

impl Fixture {
    pub fn capture(lab: &Lab, cloud: &Handle) -> Self {
        let resource = lab.get(Tcaplus, "t");
        let config_map = lab.find(ConfigMap, "t").map(|config_map| {
            let metadata = pick(&config_map["metadata"], &["labels", "annotations", "ownerReferences"]);
            json!({ "metadata": metadata, "data": config_map["data"] })
        });
        let metadata =
            ["namespace", "generation", "finalizers", "labels", "annotations", "deletionTimestamp"];
        Self(json!({
            "capturedAt": Timestamp::now().strftime("%FT%TZ").to_string(),
            "resource": {
                "metadata": pick(&resource["metadata"], &metadata),
                "spec": resource["spec"],
                "status": resource["status"],
            },
            "configMap": config_map,
            "simulator": cloud.snapshot(),
        }))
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

    /// Marks and file prefixes name the namespace, so it is the one that was captured.
    pub fn restore(&self, bed: Arc<Bed>) -> (Lab, Simulator) {
        let lab = Lab::named(bed, self.0["resource"]["metadata"]["namespace"].as_str().unwrap());
        let uid = self.restore_resource(&lab)["metadata"]["uid"].take();
        let mut config_map = self.0["configMap"].clone();
        if let Some(owner) = config_map.pointer_mut("/metadata/ownerReferences/0/uid") {
            *owner = uid;
        }
        if !config_map.is_null() {
            lab.create(ConfigMap, "t", config_map);
        }
        (lab, Simulator::restore(&self.0["simulator"]).unwrap())
    }

    fn restore_resource(&self, lab: &Lab) -> Value {
        let (metadata, spec) = (&self.0["resource"]["metadata"], &self.0["resource"]["spec"]);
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
        lab.create(Tcaplus, "t", first);
        for edits_left in (0..edits).rev() {
            lab.patch_spec("t", json!({ "checksum": checksum(edits_left) }));
        }
        let status = self.status_as_of_now();
        lab.patch(Tcaplus, "t/status", json!({ "status": status }));
        if is_deleted {
            lab.delete(Tcaplus, "t");
        }

        let restored = lab.get(Tcaplus, "t");
        assert_eq!(restored["metadata"]["generation"], metadata["generation"]);
        assert_eq!(restored["status"], status, "the CRD prunes or defaults what a release stored");
        restored
    }

    /// Each operation is as old as it was when captured, so that a test means the same in any year.
    fn status_as_of_now(&self) -> Value {
        let time = |value: &Value| value.as_str().unwrap().parse::<Timestamp>().unwrap();
        let since = Timestamp::now().duration_since(time(&self.0["capturedAt"]));
        let mut status = self.status().clone();
        let tables = status.get_mut("tables").and_then(Value::as_array_mut).into_iter().flatten();
        for started in tables.filter_map(|table| table.pointer_mut("/operation/startedAt")) {
            *started = (time(started) + since).strftime("%FT%TZ").to_string().into();
        }
        status
    }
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
