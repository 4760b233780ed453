//! Random edits under random faults, checked against a model that shares no code with the operators.
//!
//! A run is a series of rounds: some seconds of chaos, then calm, then the checks. A new leader's resync would
//! cover up a missed change, so one check at the very end would prove little.

mod check;
mod edits;
mod faults;
mod model;
mod waves;

use std::{
    fmt,
    sync::Arc,
    time::{Duration, Instant},
};

use fastrand::Rng;
use tcaplus_simulator::Simulator;

use crate::{Bed, Lab, eventually};

const ROUND: Duration = Duration::from_secs(10);
const EDITS_IN_THE_LAST_GAP: usize = 8;
const LONGEST_PAUSE_MS: u64 = 150;

/// What a run did.
#[derive(Debug, Default)]
pub struct Tally {
    pub edits: usize,
    pub faults: usize,
    pub checks: usize,
    /// Deletes that the operator left to a person, because it could not know whether it had sent them.
    pub deletes_unconfirmed: usize,
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { edits, faults, checks, deletes_unconfirmed } = self;
        write!(
            f,
            "{edits} edits, {faults} faults, {checks} checks, {deletes_unconfirmed} deletes left to a person"
        )
    }
}

/// The steps so far, printed with the seed if the run panics.
struct Journal {
    seed: u64,
    steps: Vec<String>,
}

impl Drop for Journal {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- seed {} failed after these steps\n{}", self.seed, self.steps.join("\n"));
        }
    }
}

/// Panics if an invariant is broken. The seed fixes the random choices; their timing still varies. With an odd
/// seed the service behaves as in the vendor's captured replies.
pub fn run(bed: Arc<Bed>, seed: u64, duration: Duration) -> Tally {
    let (lab, cloud, mut rng) = (Lab::on(bed), Simulator::start(), Rng::with_seed(seed));
    lab.add_credentials();
    cloud.set_task_duration(Duration::from_millis(300));
    cloud.set_as_captured(seed % 2 == 1);
    let mut fleet = faults::Fleet::start(&lab, &cloud);
    let mut model = model::Model::new(&lab);
    let mut waves = waves::Waves::new(&lab);
    let (mut journal, mut tally) = (Journal { seed, steps: Vec::new() }, Tally::default());

    let mut left = duration;
    while !left.is_zero() {
        let (started, length) = (Instant::now(), left.min(ROUND));
        left -= length;
        let with_crashes = rng.u8(..3) > 0;
        while started.elapsed() < length {
            // A generator per step, so that how one step went does not shift the choices of the next.
            let mut choices = rng.fork();
            let step = if choices.u8(..4) == 0 {
                tally.faults += 1;
                fleet.strike(&cloud, with_crashes, &mut choices)
            } else {
                tally.edits += 1;
                match choices.u8(..8) {
                    0 => waves.edit(&lab, &mut choices),
                    _ => edits::apply(&mut model, &lab, &mut choices),
                }
            };
            journal.steps.push(format!("{:>6.2?} {step}", started.elapsed()));
            fleet.restart_exited();
            check::tables_are_safe(&model, &cloud);
            std::thread::sleep(Duration::from_millis(choices.u64(..LONGEST_PAUSE_MS)));
        }

        journal.steps.push("calm".into());
        fleet.calm(&cloud);
        // Last of all, so that no later event makes up for one that was missed.
        fleet.in_a_gap(|| {
            waves::Waves::release_the_canary(&lab);
            for _ in 0..EDITS_IN_THE_LAST_GAP {
                journal.steps.push(format!("in a gap: {}", edits::apply(&mut model, &lab, &mut rng.fork())));
            }
        });
        tally.edits += EDITS_IN_THE_LAST_GAP;
        tally.deletes_unconfirmed += check::converges(&model, &lab, &cloud, &mut fleet);
        eventually("the last wave", || {
            fleet.restart_exited();
            waves.are_done(&lab, &cloud)
        });
        check::stays_quiet(&lab, &cloud, &mut fleet);
        check::tables_are_safe(&model, &cloud);
        tally.checks += 1;
    }
    tally
}
