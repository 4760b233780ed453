//! Times edits. The editors take turns edit by edit, so that the machine's slow spells hit all alike.

use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::{Value, json};
use tcaplus_e2e::{
    Kind, Variant,
    proto::{Files, digest},
};

use crate::{
    figures::{FLOOR, Figures, milliseconds, quantile},
    statuses::Statuses,
    workload::{self, Workload, edited},
};

pub const MEDIAN: &str = "Edit to status, median (ms)";
const TAIL: &str = "Edit to status, 99th percentile (ms)";
const SERVER_CPU: &str = "API server CPU per edit (ms)";

/// Lets whatever one edit set off end before the next, so that no contestant pays for another.
pub const BETWEEN_EDITS: Duration = Duration::from_millis(20);

/// Edits the resources of one cluster.
pub struct Editor<'a> {
    name: String,
    workload: &'a Workload,
    /// Where no operator runs: the resources, whose status the editor then writes itself.
    unattended: Option<Vec<Value>>,
    statuses: Statuses,
    latencies: Vec<f64>,
}

impl<'a> Editor<'a> {
    pub fn beside_operator(name: String, workload: &'a Workload) -> Self {
        let statuses = Statuses::watch(&workload.lab);
        Self { name, workload, unattended: None, statuses, latencies: Vec::new() }
    }

    /// The user's write and then the operator's, back to back.
    pub fn floor(workload: &'a Workload) -> Self {
        let unattended = Some(workload.lab.list(Kind::Tcaplus));
        Self { unattended, ..Self::beside_operator(FLOOR.into(), workload) }
    }

    fn time(&mut self, n: usize, files: &Files) -> Result<()> {
        let (workload, digest) = (self.workload, digest(files));
        let status = self.unattended.as_mut().map(|resources| {
            let mut status = resources[n]["status"].take();
            (status["sourceDigest"], status["appliedDigest"]) = (json!(digest), json!(digest));
            status
        });

        let sent = Instant::now();
        workload.edit(n, files);
        if let Some(status) = status {
            if workload.variant == Variant::Owned {
                workload.lab.patch(Kind::ConfigMap, &workload::name(n), json!({ "data": files }));
            }
            workload.set_status(n, status);
        }
        self.latencies.push(milliseconds(self.statuses.await_ready(1, &digest)? - sent));
        Ok(())
    }
}

/// Each editor adds a field to its first `edits` resources. No two rounds add the same one.
pub fn take_turns(mut editors: Vec<Editor>, edits: usize, round: usize, figures: &mut Figures) -> Result<()> {
    let server_cpu: Vec<f64> =
        editors.iter().map(|editor| editor.workload.api_server_cpu_seconds()).collect();
    let mut order: Vec<usize> = (0..editors.len()).collect();
    let mut dice = fastrand::Rng::with_seed(round as u64);
    for n in 0..edits {
        let files = edited(round * edits + n);
        dice.shuffle(&mut order);
        for &turn in &order {
            editors[turn].time(n, &files)?;
            std::thread::sleep(BETWEEN_EDITS);
        }
    }
    for (Editor { name, workload, latencies, .. }, before) in editors.iter().zip(server_cpu) {
        for (figure, rank) in [(MEDIAN, 0.5), (TAIL, 0.99)] {
            figures.add(figure, name, quantile(latencies.clone(), rank).unwrap_or_default());
        }
        figures.add(SERVER_CPU, name, (workload.api_server_cpu_seconds() - before) * 1e3 / edits as f64);
    }
    Ok(())
}
