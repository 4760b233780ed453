use std::{
    collections::BTreeMap,
    io::Write,
    path::PathBuf,
    process::{Command, Output, Stdio},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use jiff::Timestamp;
use serde_json::{Value, json};
use tcaplus_api::{Reason, TABLES_ANNOTATION, TcaplusStatus};
use tcaplus_planner::Record;
use tcaplus_simulator as simulator;

use crate::{
    Bed, Kind, Variant, binary, eventually,
    proto::{Files, digest},
    until,
};

/// One test's namespace.
#[derive(Clone)]
pub struct Lab {
    pub bed: Arc<Bed>,
    pub namespace: String,
}

/// A `spec.target` in the simulator, with the Secret of [`Lab::add_credentials`].
pub fn target(group: &str) -> Value {
    json!({
        "region": simulator::REGION,
        "clusterId": simulator::CLUSTER_ID,
        "tableGroupId": group,
        "credentialsSecretRef": { "name": "tencent" },
    })
}

/// The `spec.servers` that selects the pods of [`Lab::add_server`].
pub fn servers(realm: &str) -> Value {
    json!({ "selector": { "matchLabels": { "app": "game", "realm": realm } } })
}

/// The reason and message of `Ready`; both empty before there is one.
pub fn ready(status: &TcaplusStatus) -> (&str, &str) {
    status.ready().map_or(("", ""), |ready| (&ready.reason, &ready.message))
}

/// Whether the record says that uploaded files have yet to be pruned.
pub fn has_leftovers(record: Option<&str>) -> bool {
    record.is_some_and(|text| Record::decode(text).unwrap().has_leftovers())
}

/// Whether a stored file is the copy of a record, which no table lists.
pub fn is_record_copy(file: &simulator::StoredFile) -> bool {
    file.name.get(13..).is_some_and(|rest| rest.starts_with("record"))
}

impl Lab {
    pub fn shared() -> Self {
        Self::on(Bed::shared())
    }

    pub fn on(bed: Arc<Bed>) -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(1);
        Self::named(bed, &format!("lab-{}", NEXT.fetch_add(1, Ordering::Relaxed)))
    }

    pub fn named(bed: Arc<Bed>, namespace: &str) -> Self {
        bed.admin.must("POST", "/api/v1/namespaces", Some(&json!({ "metadata": { "name": namespace } })));
        std::fs::create_dir_all(bed.cluster.dir().join(namespace)).unwrap();
        Self { bed, namespace: namespace.into() }
    }

    /// A folder for the test's files.
    pub fn dir(&self) -> PathBuf {
        self.bed.cluster.dir().join(&self.namespace)
    }

    pub fn path(&self, kind: Kind, name: &str) -> String {
        format!("{}/{name}", kind.collection(&self.namespace))
    }

    #[track_caller]
    pub fn find(&self, kind: Kind, name: &str) -> Option<Value> {
        match self.bed.admin.call("GET", &self.path(kind, name), None) {
            Ok(object) => Some(object),
            Err((404, _)) => None,
            Err(failure) => panic!("cannot read {kind:?} {name}: {failure:?}"),
        }
    }

    #[track_caller]
    pub fn get(&self, kind: Kind, name: &str) -> Value {
        self.bed.admin.must("GET", &self.path(kind, name), None)
    }

    pub fn list(&self, kind: Kind) -> Vec<Value> {
        serde_json::from_value(
            self.bed.admin.must("GET", &kind.collection(&self.namespace), None)["items"].take(),
        )
        .unwrap()
    }

    pub fn try_create(&self, kind: Kind, name: &str, mut object: Value) -> Result<Value, (u16, String)> {
        if kind == Kind::Tcaplus {
            (object["apiVersion"], object["kind"]) = ("example.blazehu.com/v1".into(), "Tcaplus".into());
        }
        object["metadata"]["name"] = name.into();
        self.bed.admin.call("POST", &kind.collection(&self.namespace), Some(&object))
    }

    #[track_caller]
    pub fn create(&self, kind: Kind, name: &str, object: Value) -> Value {
        self.try_create(kind, name, object).unwrap()
    }

    #[track_caller]
    pub fn patch(&self, kind: Kind, name: &str, patch: Value) -> Value {
        self.bed.admin.must("PATCH", &self.path(kind, name), Some(&patch))
    }

    #[track_caller]
    pub fn patch_spec(&self, name: &str, spec: Value) {
        self.patch(Kind::Tcaplus, name, json!({ "spec": spec }));
    }

    #[track_caller]
    pub fn delete(&self, kind: Kind, name: &str) {
        self.bed.admin.must("DELETE", &self.path(kind, name), None);
    }

    /// Approves the loss of a resource's tables, and deletes it.
    #[track_caller]
    pub fn retire(&self, name: &str) {
        self.patch_spec(
            name,
            json!({ "approvedPlan": self.status(name).deletion_plan.expect("it has tables") }),
        );
        self.delete(Kind::Tcaplus, name);
    }

    #[track_caller]
    pub fn await_gone(&self, kind: Kind, name: &str) {
        eventually(&format!("{kind:?} {name} to go"), || {
            self.find(kind, name).map_or(Ok(()), |left| Err(left.to_string()))
        });
    }

    /// Creates a resource whose ConfigMap has the same name, and for the external variant that ConfigMap too.
    #[track_caller]
    pub fn add(&self, variant: Variant, name: &str, files: &Files, mut spec: Value) {
        match variant {
            Variant::Owned => spec["configMapTemplate"] = json!({ "name": name, "data": files }),
            Variant::External => {
                self.set_config_map(name, files);
                spec["configMapRef"] = json!({ "name": name });
            }
        }
        self.create(Kind::Tcaplus, name, json!({ "spec": spec }));
    }

    /// Sets the files of a resource of either variant.
    #[track_caller]
    pub fn edit(&self, name: &str, files: &Files) {
        let spec = self.get(Kind::Tcaplus, name)["spec"].take();
        match spec["configMapRef"]["name"].as_str() {
            Some(config_map) => self.set_config_map(config_map, files),
            None => self.patch_spec(name, json!({ "configMapTemplate": { "data": replacing(&spec["configMapTemplate"]["data"], files) } })),
        }
    }

    #[track_caller]
    pub fn set_config_map(&self, name: &str, files: &Files) {
        match self.find(Kind::ConfigMap, name) {
            Some(existing) => {
                self.patch(Kind::ConfigMap, name, json!({ "data": replacing(&existing["data"], files) }))
            }
            None => self.create(Kind::ConfigMap, name, json!({ "data": files })),
        };
    }

    /// Lets an operator see this namespace's pods.
    pub fn allow_pods(&self, variant: Variant) {
        let account = format!("{}:{}", variant.namespace(), variant.operator());
        self.kubectl("create role pods --verb=list,watch --resource=pods");
        self.kubectl(&format!("create rolebinding pods --role=pods --serviceaccount={account}"));
    }

    /// Creates a pod of this realm that is not Ready yet. No node ever runs it.
    pub fn add_server(&self, realm: &str, name: &str, built_from: Option<&Files>) {
        let annotations = built_from.map(|files| json!({ TABLES_ANNOTATION: digest(files) }));
        let pod = json!({
            "metadata": { "labels": { "app": "game", "realm": realm }, "annotations": annotations },
            "spec": { "containers": [{ "name": "game", "image": "game" }] },
        });
        // No controller creates the account that a pod needs.
        if self.try_create(Kind::Pod, name, pod.clone()).is_err() {
            self.try_create(Kind::ServiceAccount, "default", json!({})).ok();
            self.create(Kind::Pod, name, pod);
        }
    }

    /// As a kubelet would report it.
    pub fn set_server_ready(&self, name: &str, is_ready: bool) {
        let (status, now) = (if is_ready { "True" } else { "False" }, Timestamp::now());
        let conditions = json!([{ "type": "Ready", "status": status, "lastTransitionTime": now }]);
        self.patch(
            Kind::Pod,
            &format!("{name}/status"),
            json!({ "status": { "phase": "Running", "conditions": conditions } }),
        );
    }

    pub fn add_credentials(&self) {
        self.add_credentials_named("tencent");
    }

    pub fn add_credentials_named(&self, name: &str) {
        // With the newline that `echo` leaves.
        let key = format!("{}\n", simulator::SECRET_KEY);
        let data = json!({ "TENCENTCLOUD_SECRET_ID": simulator::SECRET_ID, "TENCENTCLOUD_SECRET_KEY": key });
        self.create(Kind::Secret, name, json!({ "stringData": data }));
    }

    #[track_caller]
    pub fn status(&self, name: &str) -> TcaplusStatus {
        serde_json::from_value(self.get(Kind::Tcaplus, name)["status"].take()).unwrap()
    }

    /// Waits for a status of the current generation that satisfies `holds`.
    #[track_caller]
    pub fn await_status(&self, name: &str, holds: impl Fn(&TcaplusStatus) -> bool) -> TcaplusStatus {
        eventually(&format!("the status of {}/{name}", self.namespace), || {
            let resource = self.get(Kind::Tcaplus, name);
            let status: TcaplusStatus = serde_json::from_value(resource["status"].clone()).unwrap();
            let current = resource["metadata"]["generation"] == status.observed_generation;
            if current && holds(&status) {
                Ok(status)
            } else {
                Err(format!("{:.4000}", resource["status"].to_string()))
            }
        })
    }

    #[track_caller]
    pub fn await_reason(&self, name: &str, reason: Reason) -> TcaplusStatus {
        self.await_status(name, |status| ready(status).0 == reason.as_str())
    }

    /// Waits until the operator has seen exactly these files, and reports `reason` for them.
    #[track_caller]
    pub fn await_verdict(&self, name: &str, files: &Files, reason: Reason) -> TcaplusStatus {
        let digest = Some(digest(files));
        self.await_status(name, |status| status.source_digest == digest && ready(status).0 == reason.as_str())
    }

    /// [`Self::edit`], then [`Self::await_verdict`].
    #[track_caller]
    pub fn submit(&self, name: &str, files: &Files, reason: Reason) -> TcaplusStatus {
        self.edit(name, files);
        self.await_verdict(name, files, reason)
    }

    /// Waits until `count` resources have these files in force, and nothing left to prune.
    #[track_caller]
    pub fn await_all_applied(&self, count: usize, files: &Files) {
        let digest = digest(files);
        until(&format!("{count} resources to apply the files"), || {
            let applied = |resource: &&Value| {
                resource["status"]["appliedDigest"] == digest.as_str()
                    && !has_leftovers(resource["status"]["record"].as_str())
            };
            self.list(Kind::Tcaplus).iter().filter(applied).count() == count
        });
    }

    #[track_caller]
    pub fn await_config_map(&self, name: &str, holds: impl Fn(&Value) -> bool) -> Value {
        eventually(&format!("ConfigMap {name}"), || match self.find(Kind::ConfigMap, name) {
            Some(found) if holds(&found) => Ok(found),
            other => Err(format!("{other:?}")),
        })
    }

    /// The resourceVersion of every resource and ConfigMap, but for the barriers of [`crate::Operator::settle`].
    pub fn versions(&self) -> BTreeMap<String, Value> {
        let objects = [Kind::Tcaplus, Kind::ConfigMap]
            .into_iter()
            .flat_map(|kind| self.list(kind).into_iter().map(move |one| (kind, one)));
        let versions = objects.map(|(kind, one)| {
            (format!("{kind:?} {}", one["metadata"]["name"]), one["metadata"]["resourceVersion"].clone())
        });
        versions.filter(|(name, _)| !name.contains("barrier")).collect()
    }

    /// Runs kubectl in this namespace, and returns what it printed.
    #[track_caller]
    pub fn kubectl(&self, line: &str) -> String {
        let output = self.try_kubectl(line, "");
        assert!(output.status.success(), "kubectl {line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn try_kubectl(&self, line: &str, input: &str) -> Output {
        run(self.bed.kubectl(line).args(["-n", &self.namespace]), input)
    }

    /// Runs kubectl-tcaplus against this namespace.
    pub fn plugin(&self, line: &str, input: &str) -> Output {
        let mut plugin = Command::new(binary("kubectl-tcaplus"));
        plugin.current_dir(self.dir()).args(line.split(' ')).args(["-n", &self.namespace, "--kubeconfig"]);
        run(plugin.arg(self.bed.cluster.kubeconfig()), input)
    }
}

/// The merge patch that turns `old` into exactly `files`.
fn replacing(old: &Value, files: &Files) -> Value {
    let removed = old.as_object().into_iter().flatten().map(|(key, _)| (key.clone(), Value::Null));
    Value::Object(
        removed.chain(files.iter().map(|(key, text)| (key.clone(), text.as_str().into()))).collect(),
    )
}

fn run(command: &mut Command, input: &str) -> Output {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A command that fails early does not read its input.
    child.stdin.take().unwrap().write_all(input.as_bytes()).ok();
    child.wait_with_output().unwrap()
}
