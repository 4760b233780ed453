//! Our operator alone: far more resources, an edit during a resync, and one ConfigMap for many.

use std::time::Instant;

use anyhow::Result;
use serde_json::json;
use tcaplus_e2e::{Kind, Variant, proto::digest};

use crate::{
    Options,
    contestant::Contestant,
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
    let mut measured = Vec::new();
    for resources in [few, many] {
        eprintln!("{}: {resources} resources", variant.operator());
        workload.reset(0);
        workload.grow_to(resources);
        let (running, start) = cold_start(&Contestant::Ours, &workload)?;
        measured.push((resources.to_string(), start, running.resident_mib()?));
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

    // The resync goes by name, so it would reach this resource last.
    let statuses = Statuses::watch(&workload.lab);
    let running = Contestant::Ours.start(&workload)?;
    running.await_log("watching");
    let sent = Instant::now();
    workload.edit(many - 1, &edited(0));
    figures.add(
        "An edit during a restart's resync (ms)",
        column,
        milliseconds(statuses.await_ready(1, &digest(&edited(0)))? - sent),
    );
    running.await_log("listed the ConfigMaps");
    figures.add("That resync (s)", column, sent.elapsed().as_secs_f64());
    figures.add("Peak memory in that restart (MiB)", column, running.peak_mib()?);
    running.await_rest()?;

    if variant == Variant::External {
        let lab = &workload.lab;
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
