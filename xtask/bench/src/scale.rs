//! Our operator alone: far more resources, an edit during a resync, and one ConfigMap for many.

use std::{thread::sleep, time::Instant};

use anyhow::Result;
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
    edit_during_resync(&workload, &mut |figure, sample| figures.add(figure, column, sample))?;

    if variant == Variant::External {
        let (lab, running) = (&workload.lab, Contestant::Ours.start(&workload)?);
        let statuses = Statuses::watch(lab);
        running.await_log("watching");
        running.await_rest()?;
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

/// Restarts the operator, and keeps editing until its resync has ended.
fn edit_during_resync(workload: &Workload, record: &mut dyn FnMut(&'static str, f64)) -> Result<()> {
    let (statuses, started) = (Statuses::watch(&workload.lab), Instant::now());
    let running = Contestant::Ours.start(workload)?;
    running.await_log("watching");
    record("A restart, until it watches (s)", started.elapsed().as_secs_f64());

    // A resync goes by name, so it would reach these resources last.
    let watching = Instant::now();
    for (edits, n) in (1..).zip((0..workload.resources).rev()) {
        let sent = Instant::now();
        workload.edit(n, &edited(n));
        let took = statuses.await_ready(1, &digest(&edited(n)))? - sent;
        record("Edits during the resync that follows (ms)", milliseconds(took));
        // An edit takes the place of its resource's resync.
        if running.logged("a resync") + edits >= workload.resources {
            break;
        }
        sleep(BETWEEN_EDITS);
    }
    record("That resync (s)", watching.elapsed().as_secs_f64());
    record("Peak memory since that restart (MiB)", running.peak_mib()?);
    Ok(())
}
