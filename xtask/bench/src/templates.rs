//! Whether the memory of large templates comes back once they are deleted.

use std::{thread::sleep, time::Duration};

use anyhow::Result;
use serde_json::json;
use tcaplus_e2e::{
    Kind, Variant,
    proto::{self, digest},
};

use crate::{
    contestant::Contestant,
    figures::{Figures, OURS},
    statuses::Statuses,
    workload::{Workload, in_parallel, name},
};

const TEMPLATES: usize = 120;
const BYTES: usize = 900 << 10;

pub fn run() -> Result<Figures> {
    let mut text = proto::table("player", &proto::fields(29));
    while text.len() < BYTES {
        text += &format!("message m{} {{ {} }}\n", text.len(), proto::fields(29));
    }
    let (files, workload) = (proto::file(text), Workload::on(Variant::Owned, &[])?);
    let (running, statuses) = (Contestant::Ours.start(&workload)?, Statuses::watch(&workload.lab));
    running.await_log("watching");
    let mut figures = Figures::default();
    figures.add("Resident memory when idle (MiB)", OURS, running.resident_mib()?);

    in_parallel(0..TEMPLATES, |n| workload.lab.add(Variant::Owned, &name(n), &files, json!({})));
    statuses.await_ready(TEMPLATES, &digest(&files))?;
    figures.add("At its peak (MiB)", OURS, running.peak_mib()?);

    in_parallel(0..TEMPLATES, |n| workload.lab.delete(Kind::Tcaplus, &name(n)));
    sleep(Duration::from_secs(60));
    figures.add("A minute after they are deleted (MiB)", OURS, running.resident_mib()?);
    Ok(figures)
}
