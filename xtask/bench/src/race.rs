//! The contestants and the floor, each on a cluster of its own with the same workload.

use anyhow::Result;
use tcaplus_e2e::Variant;

use crate::{
    Options,
    contestant::{Contestant, Running},
    edits::{Editor, MEDIAN, take_turns},
    figures::{Figures, OURS},
    start::{START, cold_start},
    workload::Workload,
};

const CPU_PER_EDIT: &str = "CPU per edit (ms)";
const CPU_PER_UNRELATED: &str = "CPU per unrelated edit (ms)";
pub const RESIDENT: &str = "Resident memory (MiB)";
pub const HEADLINES: [&str; 5] = [MEDIAN, CPU_PER_EDIT, CPU_PER_UNRELATED, START, RESIDENT];

/// In each round. Starts cannot be interleaved as edits are, so it takes more of them to tell two apart.
const STARTS: usize = 3;

struct Entrant {
    contestant: Contestant,
    workload: Workload,
}

pub fn run(variant: Variant, options: &Options) -> Result<Figures> {
    eprintln!("{}: filling the clusters", variant.operator());
    // The floor writes our status again, so our operator runs there once.
    let floor = Workload::with_resources(variant, options.resources)?;
    let peak_alone = cold_start(&Contestant::Ours, &floor)?.0.peak_mib()?;
    floor.add_unrelated(options.unrelated);

    let others =
        options.contestant.iter().zip(1..).map(|(line, number)| Contestant::Other(number, line.clone()));
    let mut entrants = Vec::new();
    for contestant in [Contestant::Ours, Contestant::Textbook].into_iter().chain(others) {
        let workload = Workload::with_resources(variant, options.resources)?;
        workload.add_unrelated(options.unrelated);
        entrants.push(Entrant { contestant, workload });
    }

    let mut figures = Figures::default();
    for number in 1..=options.rounds.into() {
        eprintln!("{}: round {number}", variant.operator());
        round(number, &entrants, &floor, options.edits, &mut figures)?;
        entrants.rotate_left(1);
    }
    figures.add("Peak memory after start, without the unrelated ConfigMaps (MiB)", OURS, peak_alone);
    Ok(figures)
}

fn round(
    number: usize,
    entrants: &[Entrant],
    floor: &Workload,
    edits: usize,
    figures: &mut Figures,
) -> Result<()> {
    let mut operators = Vec::new();
    for _ in 0..STARTS {
        operators.clear();
        entrants.iter().for_each(|entrant| entrant.workload.reset(edits));
        for Entrant { contestant, workload } in entrants {
            let (running, start) = cold_start(contestant, workload)?;
            start.record(&contestant.name(), figures);
            figures.add("Peak memory after start (MiB)", &contestant.name(), running.peak_mib()?);
            operators.push(running);
        }
    }

    let cpu = operators.iter().map(Running::cpu_ms).collect::<Result<Vec<_>>>()?;
    let editors = entrants.iter().map(|one| Editor::beside_operator(one.contestant.name(), &one.workload));
    take_turns(editors.chain([Editor::floor(floor)]).collect(), edits, number, figures)?;
    for ((entrant, running), before) in entrants.iter().zip(&operators).zip(cpu) {
        figures.add(CPU_PER_EDIT, &entrant.contestant.name(), (running.cpu_ms()? - before) / edits as f64);
    }

    for (entrant, running) in entrants.iter().zip(&operators) {
        let (name, before) = (entrant.contestant.name(), running.cpu_ms()?);
        (0..edits).for_each(|n| entrant.workload.edit_unrelated(n, &format!("round {number}")));
        running.await_rest()?;
        figures.add(CPU_PER_UNRELATED, &name, (running.cpu_ms()? - before) / edits as f64);
        figures.add(RESIDENT, &name, running.resident_mib()?);
    }

    for (Entrant { contestant, workload }, running) in entrants.iter().zip(operators) {
        let writes = workload.writes();
        running.await_rest()?;
        drop(running);
        let (requests, cpu) = (workload.reads() + workload.writes(), workload.api_server_cpu_seconds());
        contestant.start(workload)?.await_rest()?;
        let name = contestant.name();
        figures.add("API server CPU in a restart (s)", &name, workload.api_server_cpu_seconds() - cpu);
        figures.add("Requests in a restart", &name, workload.reads() + workload.writes() - requests);
        figures.add("Writes at rest and on a restart", &name, workload.writes() - writes);
    }
    Ok(())
}
