//! A cluster with the resources and ConfigMaps to measure on.

use std::{ops::Range, path::PathBuf};

use anyhow::Result;
use serde_json::{Value, json};
use tcaplus_e2e::{
    Bed, Kind, Lab, Variant,
    proto::{self, Files},
};

const UNRELATED_BYTES: usize = 20 << 10;

/// One table of 30 fields.
pub fn base() -> Files {
    proto::version(29)
}

/// One field more, under a name that depends on `n`, so that no two edits have the same digest.
pub fn edited(n: usize) -> Files {
    proto::file(proto::table("player", &format!("{}uint32 added_{n} = 99;", proto::fields(29))))
}

pub fn name(n: usize) -> String {
    format!("r{n:06}")
}

pub struct Workload {
    pub lab: Lab,
    pub variant: Variant,
    pub resources: usize,
    strangers: Lab,
}

impl Workload {
    pub fn with_resources(variant: Variant, resources: usize) -> Result<Self> {
        let mut workload = Self::on(variant, &[])?;
        workload.grow_to(resources);
        Ok(workload)
    }

    /// An empty cluster with these components of `deploy/`.
    pub fn on(variant: Variant, components: &[&str]) -> Result<Self> {
        let bed = Bed::start(components);
        let workload =
            Self { lab: Lab::on(bed.clone()), strangers: Lab::on(bed.clone()), variant, resources: 0 };
        bed.cluster.write_kubeconfig(
            &workload.kubeconfig(),
            bed.token(variant),
            &variant.namespace(),
            None,
        )?;
        Ok(workload)
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.lab.dir().join("kubeconfig")
    }

    pub fn grow_to(&mut self, resources: usize) {
        in_parallel(self.resources..resources, |n| self.lab.add(self.variant, &name(n), &base(), json!({})));
        self.resources = resources;
    }

    pub fn add_unrelated(&self, count: usize) {
        in_parallel(0..count, |n| {
            drop(self.strangers.create(Kind::ConfigMap, &name(n), unrelated(n, "new")))
        });
    }

    pub fn edit_unrelated(&self, n: usize, mark: &str) {
        self.strangers.patch(Kind::ConfigMap, &name(n), unrelated(n, mark));
    }

    /// One write, to the template or to the ConfigMap.
    pub fn edit(&self, n: usize, files: &Files) {
        match self.variant {
            Variant::Owned => self.lab.patch(
                Kind::Tcaplus,
                &name(n),
                json!({ "spec": { "configMapTemplate": { "data": files } } }),
            ),
            Variant::External => self.lab.patch(Kind::ConfigMap, &name(n), json!({ "data": files })),
        };
    }

    /// Back to where no operator has run. Only the first `edited` resources have other files.
    pub fn reset(&self, edited: usize) {
        in_parallel(0..self.resources, |n| {
            if n < edited {
                self.edit(n, &base());
            }
            self.set_status(n, json!({ "observedGeneration": -1 }));
        });
        let owned = (self.variant == Variant::Owned).then_some(Kind::ConfigMap);
        for kind in owned.into_iter().chain([Kind::Event]) {
            self.lab.bed.admin.must("DELETE", &kind.collection(&self.lab.namespace), None);
        }
    }

    /// As our operators write it.
    pub fn set_status(&self, n: usize, status: Value) {
        let patch = json!([{ "op": "add", "path": "/status", "value": status }]);
        self.lab.patch(Kind::Tcaplus, &format!("{}/status", name(n)), patch);
    }

    /// How many requests with these verbs on these resources the API server has counted.
    pub fn requests(&self, verbs: &[&str], resources: &[&str]) -> f64 {
        let has = |line: &str, label: &str, values: &[&str]| {
            values.iter().any(|value| line.contains(&format!(",{label}=\"{value}\"")))
        };
        self.metric("apiserver_request_total", |line| {
            has(line, "verb", verbs) && has(line, "resource", resources)
        })
    }

    pub fn api_server_cpu_seconds(&self) -> f64 {
        self.metric("process_cpu_seconds_total", |_| true)
    }

    pub fn reads(&self) -> f64 {
        self.requests(&["GET", "LIST"], &["tcaplus", "configmaps"])
    }

    pub fn writes(&self) -> f64 {
        self.requests(&["POST", "PUT", "PATCH", "APPLY", "DELETE"], &["tcaplus", "configmaps", "events"])
    }

    /// The sum of the wanted series of one of the API server's metrics.
    fn metric(&self, name: &str, wanted: impl Fn(&str) -> bool) -> f64 {
        let metrics = self.lab.kubectl("get --raw /metrics");
        let series = metrics.lines().filter(|line| line.starts_with(name) && wanted(line));
        series.filter_map(|line| line.rsplit_once(' ')?.1.parse::<f64>().ok()).sum()
    }
}

/// Every other one carries kubectl's copy of itself, which a metadata watch delivers too.
fn unrelated(n: usize, mark: &str) -> Value {
    let line = format!("setting = \"{mark}\" # of some other application\n");
    let data = json!({ "app.conf": line.repeat(UNRELATED_BYTES / line.len()) });
    let applied = n.is_multiple_of(2).then(
        || json!({ "kubectl.kubernetes.io/last-applied-configuration": json!({ "data": data }).to_string() }),
    );
    json!({ "data": data, "metadata": { "annotations": applied } })
}

pub fn in_parallel(range: Range<usize>, each: impl Fn(usize) + Sync) {
    const THREADS: usize = 8;
    std::thread::scope(|scope| {
        for first in 0..THREADS {
            let (share, each) = (range.clone().skip(first).step_by(THREADS), &each);
            scope.spawn(move || share.for_each(each));
        }
    });
}
