//! kubectl-tcaplus through the life of a release. Whatever calls TcaplusDB here calls the simulator.

mod agreement;
mod approve;
mod builds;
mod export;
mod fleet;
mod on_call;
mod page;
mod past;
mod release;
mod tasks;
mod wait;

use std::{fs, process::Output};

use tcaplus_simulator::{self as simulator, Simulator};

use crate::prelude::*;

/// All that a command printed, if it ended with this status.
#[track_caller]
fn ended(output: Output, code: i32) -> String {
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(code), "{said}");
    said
}

#[track_caller]
fn plugin(lab: &Lab, line: &str, code: i32) -> String {
    ended(lab.plugin(line, ""), code)
}

#[track_caller]
fn plugin_json(lab: &Lab, line: &str) -> Value {
    serde_json::from_slice(&lab.plugin(&format!("{line} -o json"), "").stdout).unwrap()
}

fn with_cloud(variant: Variant) -> (Lab, Simulator, Operator) {
    let (lab, cloud) = (Lab::shared(), Simulator::start());
    lab.add_credentials();
    lab.add_credentials_named("tencent-cloud");
    let operator = lab.start(variant, &format!("--tencent-endpoint {}", cloud.endpoint()));
    (lab, cloud, operator)
}

/// What points `export` at the simulator.
fn cloud_variables(cloud: &Simulator) -> [(&'static str, String); 3] {
    [
        ("TCAPLUS_TENCENT_ENDPOINT", cloud.endpoint()),
        ("TENCENTCLOUD_SECRET_ID", simulator::SECRET_ID.into()),
        ("TENCENTCLOUD_SECRET_KEY", format!("{}\n", simulator::SECRET_KEY)),
    ]
}

/// One that is true.
fn condition(type_: &str, reason: &str, generation: i64) -> Value {
    json!({
        "type": type_, "status": "True", "reason": reason, "message": format!("{reason}."),
        "observedGeneration": generation, "lastTransitionTime": "2025-01-01T00:00:00Z",
    })
}

fn text(files: &proto::Files) -> &str {
    &files["game.proto"]
}

fn save(lab: &Lab, files: &proto::Files) {
    fs::write(lab.dir().join("game.proto"), text(files)).unwrap();
}

/// A resource on the ConfigMap `shared`.
fn realm(lab: &Lab, name: &str, wave: &str, mut spec: Value) {
    spec["configMapRef"] = json!({ "name": "shared" });
    lab.create(Tcaplus, name, json!({ "metadata": { "labels": { "wave": wave } }, "spec": spec }));
}

/// As an operator would, or a restore.
fn set_status(lab: &Lab, name: &str, status: Value) {
    lab.patch(Tcaplus, &format!("{name}/status"), json!({ "status": status }));
}
