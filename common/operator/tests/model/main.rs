//! Drives the operators' own reconcile through seeded stories of releases, approvals, renames, restores and faults.
//!
//! Kubernetes and TcaplusDB are in memory, and the clock is the story's. `rules.rs` and `waves.rs` judge every write.
//! After the last step the faults stop, and `settle.rs` says what must follow. A failure is shrunk to a short story.

mod api;
mod author;
mod files;
mod group;
mod ports;
mod process;
mod remedies;
mod rules;
mod servers;
mod settle;
mod state;
mod story;
mod tally;
mod waves;
mod world;

use std::{collections::BTreeMap, ops::Range, sync::Mutex, thread};

use story::Story;
use tally::{Count, Tally};
use world::World;

const CALM: &str = "The faults stop.";

#[test]
fn no_story_breaks_a_rule() {
    let tally = run_seeds(0..150);
    // Stories that never got this far would prove nothing.
    for (count, least) in [
        (Count::Faults, 250),
        (Count::Crashes, 60),
        (Count::Pauses, 40),
        (Count::LateCalls, 25),
        (Count::Restores, 100),
        (Count::FollowUps, 100),
        (Count::ApprovedLosses, 200),
        (Count::KeptAlters, 20),
        (Count::Deletes, 40),
        (Count::DeletesWithResource, 40),
        (Count::Rebuilds, 20),
        (Count::Takeovers, 60),
        (Count::ChangesAfterAWave, 120),
        (Count::ChangesWithoutTarget, 100),
        (Count::WaitsForServers, 30),
        (Count::LossesAfterServers, 30),
        (Count::WaitsForWindow, 30),
        (Count::SoaksRestarted, 5),
    ] {
        assert!(tally.of(count) >= least, "too few {count:?}: {tally:#?}");
    }
}

#[test]
#[ignore = "slow; docs/development.md has the command"]
fn a_million_operations_break_no_rule() {
    let first = std::env::var("TCAPLUS_MODEL_SEED").map_or(0, |seed| seed.parse().expect("a number"));
    let tally = run_seeds(first..first + 1_000_000 / author::LENGTH as u64);
    assert_eq!(tally.of(Count::Operations), 1_000_000);
}

fn run_seeds(seeds: Range<u64>) -> Tally {
    let (seeds, failures) = (Mutex::new(seeds), Mutex::new(BTreeMap::<_, Vec<_>>::new()));
    let next = || seeds.lock().unwrap().next();
    let attempt = |seed| {
        let fail = |why: String| failures.lock().unwrap().entry(kind(&why)).or_default().push(seed);
        run(&author::story(seed)).map_err(fail).ok()
    };
    let tally: Tally = thread::scope(|scope| {
        let threads = 0..thread::available_parallelism().map_or(1, usize::from);
        let work = || std::iter::from_fn(next).filter_map(attempt).sum::<Tally>();
        Vec::from_iter(threads.map(|_| scope.spawn(work))).into_iter().map(|it| it.join().unwrap()).sum()
    });
    println!("{tally:?}");
    let failures = failures.into_inner().unwrap();
    for (failure, seeds) in &failures {
        let fails = |story: &Story| run(story).is_err_and(|why| kind(&why) == *failure);
        let story = author::story(seeds[0]).shrink(fails);
        println!("Seed {}, one of {}: {}\n", seeds[0], seeds.len(), told(&story));
    }
    assert!(failures.is_empty(), "{:#?}", failures.keys());
    tally
}

/// The failure, and each step with what the operator did in it.
fn told(story: &Story) -> String {
    let mut world = World::new(&story.setup);
    world.state.borrow_mut().trace = Some(Vec::new());
    let failure = play(story, &mut world).expect_err("it fails again");
    let trace = world.state.borrow_mut().trace.take().unwrap_or_default();
    // The rounds after the last step are many, and most do nothing.
    let calm = trace.iter().position(|line| line == CALM).unwrap_or(trace.len());
    let is_idle = |line: &str| ["  Seconds", "  Work", "  Re"].iter().any(|step| line.starts_with(step));
    let lines = trace
        .iter()
        .enumerate()
        .filter(|(at, line)| *at < calm || !is_idle(line) || line.contains("Release"));
    let lines = Vec::from_iter(lines.map(|(_, line)| line.as_str()).take(calm + 30));
    format!("{failure}\n{:?}\n{}", story.setup, lines.join("\n"))
}

fn run(story: &Story) -> Result<Tally, String> {
    play(story, &mut World::new(&story.setup))
}

fn play(story: &Story, world: &mut World) -> Result<Tally, String> {
    for step in &story.steps {
        world.play(step)?;
        world.state.borrow_mut().tally.add(Count::Operations);
    }
    let tally = world.state.borrow().tally.clone();
    world.state.borrow_mut().tell(|| CALM.into());
    settle::settle(world).map(|()| tally)
}

/// Failures that begin with the same words are taken for one.
fn kind(failure: &str) -> String {
    Vec::from_iter(failure.split([' ', '(']).take(if failure.starts_with("rule") { 7 } else { 4 })).join(" ")
}
