//! Our operator alone: far more resources, an edit during a resync, and one ConfigMap for many.

use std::{thread::sleep, time::Instant};

use anyhow::{Context, Result};
use serde_json::json;
use tcaplus_e2e::{Kind, Variant, proto::digest};

use crate::{
    Options,
    contestant::Contestant,
    edits::BETWEEN_EDITS,
    figures::{Figures, milliseconds},
    race::RESIDENT,
    start::cold_start,
    statuses::Statuses,
    workload::{Workload, base, edited, in_parallel},
};

const SHARERS: usize = 1000;
/// What the operator logs at the end of a resync.
const RESYNCED: &str = "listed the ConfigMaps";

pub fn run(variant: Variant, options: &Options) -> Result<Figures> {
    let (few, many) = (options.resources, options.scale);
    let mut workload = Workload::with_resources(variant, few)?;
    let (mut measured, mut peak) = (Vec::new(), 0.0);
    for resources in [few, many] {
        eprintln!("{}: {resources} resources", variant.operator());
        workload.reset(0);
        workload.grow_to(resources);
        let (running, start) = cold_start(&Contestant::Ours, &workload)?;
        measured.push((resources.to_string(), start, running.resident_mib()?));
        peak = running.peak_mib()?;
    }

    let (mut figures, column) = (Figures::default(), &many.to_string());
    for (column, start, resident) in measured.iter().rev() {
        start.record(column, &mut figures);
        figures.add(RESIDENT, column, *resident);
    }
    figures.add(
        "Memory per further resource (KiB)",
        column,
        (measured[1].2 - measured[0].2) * 1024.0 / (many - few) as f64,
    );

    figures.add("Peak memory in that start (MiB)", column, peak);
    edit_during_resyncs(&workload, &mut |figure, sample| figures.add(figure, column, sample))?;

    if variant == Variant::External {
        let (lab, running) = (&workload.lab, Contestant::Ours.start(&workload)?);
        let statuses = Statuses::watch(lab);
        running.await_log(RESYNCED);
        lab.set_config_map("shared", &base());
        in_parallel(0..SHARERS, |n| {
            drop(lab.create(
                Kind::Tcaplus,
                &format!("s{n}"),
                json!({ "spec": { "configMapRef": { "name": "shared" } } }),
            ))
        });
        statuses.await_ready(SHARERS, &digest(&base()))?;
        running.await_rest()?;

        let reads = workload.requests(&["GET"], &["configmaps"]);
        let sent = Instant::now();
        lab.patch(Kind::ConfigMap, "shared", json!({ "data": edited(1) }));
        let took = statuses.await_ready(SHARERS, &digest(&edited(1)))? - sent;
        figures.add("One edit for 1,000 resources: until all are Ready (s)", column, took.as_secs_f64());
        figures.add(
            "One edit for 1,000 resources: reads and compiles",
            column,
            workload.requests(&["GET"], &["configmaps"]) - reads,
        );
    }
    Ok(figures)
}

/// Restarts the operator, and keeps editing until its first resync and a periodic one have ended.
fn edit_during_resyncs(workload: &Workload, record: &mut dyn FnMut(&'static str, f64)) -> Result<()> {
    let (statuses, started) = (Statuses::watch(&workload.lab), Instant::now());
    // Longer than the start and its resync take, or the two resyncs would overlap and pass for each other.
    let period = format!("{}s", 20 + workload.resources / 500);
    let running = Contestant::Ours.start_with(workload, &["--resync", &period])?;
    running.await_log("watching");
    record("A restart, until it watches (s)", started.elapsed().as_secs_f64());

    // A resync goes by name, so it would reach these resources last.
    let (mut resources, watching) = ((0..workload.resources).rev(), Instant::now());
    let mut edit_until = |resyncs, figure| {
        let mut latencies = Vec::new();
        while latencies.is_empty() || running.logged(RESYNCED) < resyncs {
            let (n, sent) = (resources.next().context("no resource is left to edit")?, Instant::now());
            workload.edit(n, &edited(n));
            latencies.push((figure, milliseconds(statuses.await_ready(1, &digest(&edited(n)))? - sent)));
            sleep(BETWEEN_EDITS);
        }
        anyhow::Ok((latencies, watching.elapsed()))
    };
    let (first, took) = edit_until(1, "Edits during the resync that follows (ms)")?;
    let (periodic, _) = edit_until(2, "Edits from then until a periodic resync has ended (ms)")?;
    first.into_iter().chain(periodic).for_each(|(figure, latency)| record(figure, latency));
    record("That first resync (s)", took.as_secs_f64());
    record("Peak memory since that restart (MiB)", running.peak_mib()?);
    Ok(())
}
