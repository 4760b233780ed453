//! What pods cost in memory: those that some realm selects, and those that none does.

use anyhow::Result;
use serde_json::json;
use tcaplus_e2e::{Variant, proto::digest, servers};

use crate::{
    contestant::{Contestant, Running},
    figures::{Figures, OURS},
    statuses::Statuses,
    workload::{Workload, base, in_parallel, name},
};

const REALMS: usize = 100;
const SELECTED: usize = 5000;
const UNRELATED: usize = 20_000;

pub fn run() -> Result<Figures> {
    let workload = Workload::on(Variant::External, &["servers"])?;
    let (lab, mut figures) = (&workload.lab, Figures::default());
    in_parallel(0..REALMS, |n| {
        lab.add(Variant::External, &name(n), &base(), json!({ "servers": servers(&name(n)) }))
    });
    let mut running = Contestant::Ours.start(&workload)?;
    Statuses::watch(lab).await_ready(REALMS, &digest(&base()))?;
    let resident = |running: &Running| running.await_rest().and_then(|()| running.resident_mib());
    let mut before = resident(&running)?;
    figures.add("Resident memory with no pod (MiB)", OURS, before);

    // The unrelated ones differ only in a label's value, so the API server sends them too.
    let kinds = [
        (["More with 5,000 selected pods (MiB)", "The same after a restart (MiB)"], 0..SELECTED, 0),
        (
            ["More with 20,000 unrelated pods (MiB)", "That after a restart (MiB)"],
            SELECTED..SELECTED + UNRELATED,
            REALMS,
        ),
    ];
    for ([as_watched, as_listed], pods, first_realm) in kinds {
        in_parallel(pods, |n| lab.add_server(&name(first_realm + n % REALMS), &name(n), Some(&base())));
        let watched = resident(&running)?;
        drop(running);
        running = Contestant::Ours.start(&workload)?;
        lab.patch_spec(&name(0), json!({ "checksum": as_listed }));
        lab.await_status(&name(0), |_| true);
        let listed = resident(&running)?;
        figures.add(as_watched, OURS, watched - before);
        figures.add(as_listed, OURS, listed - before);
        before = listed;
    }
    Ok(figures)
}
