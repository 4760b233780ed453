//! Runs `decide` through seeded stories of edits, changes by hand and faults, against a model of the service.
//!
//! After each step the rules in `rules.rs` must hold. After the last, the faults stop: each resource must come
//! to rest, and reach `Applied` once a person does what its status asks. A failure is shrunk to a short story.

mod calm;
mod files;
mod operator;
mod resource;
mod rules;
mod service;
mod story;
mod tally;
mod told;
mod world;

use std::{ops::Range, thread};

use story::Story;
use tally::Tally;
use world::World;

/// Why a story failed.
type Broken = String;

#[test]
fn no_story_harms_a_table() {
    let tally = run_seeds(0..500);
    // Stories that never got this far would prove nothing.
    assert!(tally.deletes > 30 && tally.approved_calls > 30 && tally.faults > 1000, "{tally:?}");
    assert!(tally.rebuilds > 3 && tally.takeovers > 3 && tally.kept > 30, "{tally:?}");
}

#[test]
#[ignore = "slow; run it with --release"]
fn a_million_operations_harm_no_table() {
    let first = std::env::var("TCAPLUS_MODEL_SEED").map_or(0, |seed| seed.parse().expect("a number"));
    let tally = run_seeds(first..first + 1_000_000 / story::LENGTH as u64);
    println!("{tally:#?}");
    assert_eq!(tally.operations, 1_000_000);
}

fn run_seeds(seeds: Range<u64>) -> Tally {
    let threads = thread::available_parallelism().map_or(1, usize::from);
    let share = |first: usize| {
        let stories = seeds.clone().skip(first).step_by(threads).map(|seed| (seed, Story::random(seed)));
        stories
            .map(|(seed, story)| run(&story).unwrap_or_else(|_| panic!("seed {seed}: {}", shrink(story))))
            .sum()
    };
    thread::scope(|scope| {
        let running: Vec<_> = (0..threads).map(|first| scope.spawn(move || share(first))).collect();
        running.into_iter().map(|thread| -> Tally { thread.join().expect("no story fails") }).sum()
    })
}

fn run(story: &Story) -> Result<Tally, Broken> {
    let mut world = World::new(story.quirks);
    story.steps.iter().try_for_each(|step| world.play(step))?;
    let tally = world.tally;
    calm::converges(&mut world)?;
    Ok(tally)
}

/// Takes out every step, fault and quirk that the failure does not need.
fn shrink(mut story: Story) -> String {
    while let Some(simpler) = story.simpler().find(|simpler| run(simpler).is_err()) {
        story = simpler;
    }
    format!("{}\n{story}", run(&story).expect_err("it still fails"))
}
