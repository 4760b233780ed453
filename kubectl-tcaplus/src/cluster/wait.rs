//! `wait`: what a deploy job runs before it starts the game servers.
//!
//! An edit of an external ConfigMap does not raise the resource's generation. So a status counts, as done or as
//! stalled, only if it is about the files that the ConfigMap holds. With `--files` the tables decide what is done,
//! and a stall counts only if it is about those very files: any other may be from before the deploy.

use std::{
    collections::HashMap,
    thread,
    time::{Duration, Instant},
};

use anyhow::Result;
use indicatif::ProgressBar;
use jiff::Timestamp;
use kube::ResourceExt;
use tcaplus_api::{ABANDONED, Reason, Tcaplus};
use tcaplus_schema::Printable;

use super::{
    build::Build,
    problems::{self, NOT_LIVE, Problem},
    session::{Session, Unavailable},
    state::{self, OUT_OF_DATE},
};
use crate::{
    args::{Selection, Wait},
    console::{self, GOOD, count, list},
    group::group_by,
    outcome::Outcome,
};

const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const SECOND_LOOK: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Applied,
    Stalled,
    /// Its status says why.
    Waiting,
    /// It waits for a change that an earlier wave has given up.
    Abandoned,
    /// Its status is about other files.
    Behind,
    Deleting,
    /// It has applied files that lack something of `--files`.
    Lacking,
}

/// Each resource, as it was at one look.
struct Round(Vec<(Tcaplus, Stage)>);

/// By namespace and name, so that a hundred realms on one ConfigMap read it once.
type Digests = HashMap<(String, String), Option<String>>;

pub fn wait(session: &Session, args: &Wait, build: Option<Build<'_>>) -> Result<Outcome> {
    let (started, mut digests, mut pause) = (Instant::now(), Digests::new(), SHORTEST_PAUSE);
    // An API server that was never reached is more likely misnamed than restarting.
    let mut round = look(session, &args.selection, build, &mut digests)?;
    let mut progress = Progress::new();
    // A follower may hear of a release that is tried again before its canary does, so one look is not enough.
    let mut was_abandoned = false;
    while !(round.is_final() || was_abandoned && round.is_abandoned()) && started.elapsed() < args.timeout {
        if round.is_abandoned() {
            pause = pause.max(SECOND_LOOK);
        }
        progress.show(&round);
        thread::sleep(pause.min(args.timeout.saturating_sub(started.elapsed())));
        let asked = Instant::now();
        match look(session, &args.selection, build, &mut digests) {
            Ok(next) => (was_abandoned, round) = (round.is_abandoned(), next),
            Err(error) if error.is::<Unavailable>() => progress.warn(format!("{error:#}; trying again")),
            Err(error) => return Err(error),
        }
        // A large fleet or a slow server is asked less often.
        pause = (pause * 2).min(LONGEST_PAUSE).max(asked.elapsed());
    }
    drop(progress);

    let (headline, problems, outcome) = if round.count(Stage::Stalled) > 0 {
        ("stalled".to_owned(), round.problems(|stage| stage == Stage::Stalled), Outcome::Refused)
    } else if was_abandoned && round.is_abandoned() {
        let problems = round.problems(|stage| stage == Stage::Abandoned);
        ("an earlier wave has given the release up".to_owned(), problems, Outcome::Refused)
    } else if round.is_final() {
        let names = list(round.0.iter().map(|(resource, _)| resource.name_any()));
        let done = if build.is_some() { "ready for this build" } else { "applied" };
        console::print(format_args!("{} {GOOD}{done}{GOOD:#}: {names}\n", count(round.0.len(), "resource")))?;
        return Ok(Outcome::Fine);
    } else {
        let timeout = humantime::format_duration(args.timeout);
        (
            format!("timed out after {timeout}"),
            round.problems(|stage| ![Stage::Applied, Stage::Lacking].contains(&stage)),
            Outcome::CannotTell,
        )
    };
    let lacks =
        build.map(|build| build.lacks(round.0.iter().map(|(resource, _)| resource))).unwrap_or_default();
    let problems = Vec::from_iter(lacks.problems().into_iter().chain(problems));
    let problems = problems::shown(&problems, session.is_everywhere, Timestamp::now()).to_string();
    console::complain(format_args!("{headline}, with {}\n{}", round.tally(), problems.trim_end()));
    Ok(outcome)
}

/// A round that ends the wait goes only by ConfigMaps that were read after its resources.
fn look(
    session: &Session,
    selection: &Selection,
    build: Option<Build<'_>>,
    digests: &mut Digests,
) -> Result<Round> {
    let resources = session.select_some(selection)?;
    let mut fresh = Digests::new();
    let mut judge = |resources: Vec<Tcaplus>, earlier: &Digests| {
        let judged = resources.into_iter().map(|resource| {
            let stage = stage(&resource, build, |key, seen| {
                if let Some(digest) =
                    fresh.get(&key).or(earlier.get(&key).filter(|digest| digest.as_deref() == seen))
                {
                    return Ok(digest.clone());
                }
                let digest = session.digest(&key.0, &key.1)?;
                fresh.insert(key, digest.clone());
                Ok(digest)
            })?;
            Ok((resource, stage))
        });
        judged.collect::<Result<_>>().map(Round)
    };
    let mut round = judge(resources, digests)?;
    if round.is_final() || round.is_abandoned() {
        round = judge(round.0.into_iter().map(|(resource, _)| resource).collect(), &Digests::new())?;
    }
    digests.extend(fresh);
    Ok(round)
}

/// `digest_of` is given a ConfigMap, and the digest that the operator saw in it.
fn stage(
    resource: &Tcaplus,
    build: Option<Build<'_>>,
    digest_of: impl FnOnce((String, String), Option<&str>) -> Result<Option<String>>,
) -> Result<Stage> {
    if let Some(build) = build {
        let seen = resource.status.as_ref().and_then(|status| status.source_digest.as_deref());
        match resource.metadata.deletion_timestamp {
            _ if build.may_start(resource) => return Ok(Stage::Applied),
            Some(_) => {}
            None if state::is_ready(resource) => return Ok(Stage::Lacking),
            None if seen != Some(build.digest) => return Ok(Stage::Waiting),
            None => {}
        }
    }
    let (Some(status), Some(config_map)) = (&resource.status, resource.spec.config_map_name()) else {
        return Ok(Stage::Waiting);
    };
    let (stall, is_deleted) = (state::stall(resource), resource.metadata.deletion_timestamp.is_some());
    let is_abandoned =
        state::is_current(resource) && !state::is_ready(resource) && status.condition(ABANDONED).is_some();
    match stall {
        // A template is part of the generation, and a deletion is not about the files at all.
        Some(_) if resource.spec.config_map_ref.is_none() || is_deleted => return Ok(Stage::Stalled),
        None if is_deleted => return Ok(Stage::Deleting),
        None if !state::is_ready(resource) && !is_abandoned => return Ok(Stage::Waiting),
        _ => {}
    }
    let seen = status.source_digest.as_deref();
    let now = digest_of((resource.namespace().unwrap_or_default(), config_map.into()), seen)?;
    Ok(match stall {
        _ if now.is_none() || now.as_deref() != seen => Stage::Behind,
        Some(_) => Stage::Stalled,
        None if is_abandoned => Stage::Abandoned,
        None if status.applied_digest == now => Stage::Applied,
        None => Stage::Behind,
    })
}

impl Round {
    fn count(&self, stage: Stage) -> usize {
        self.0.iter().filter(|(_, own)| *own == stage).count()
    }

    fn is_final(&self) -> bool {
        self.count(Stage::Stalled) > 0 || self.count(Stage::Applied) == self.0.len()
    }

    /// While any resource is still catching up, what a follower says of it may be out of date.
    fn is_abandoned(&self) -> bool {
        let is_moving = |(resource, stage): &(Tcaplus, Stage)| {
            *stage == Stage::Behind
                || [OUT_OF_DATE, Reason::Applying.as_str()].contains(&state::condition(resource).0)
        };
        self.count(Stage::Abandoned) > 0 && !self.0.iter().any(is_moving)
    }

    fn tally(&self) -> String {
        format!("{} of {} applied", self.count(Stage::Applied), self.0.len())
    }

    fn problems(&self, concerns: impl Fn(Stage) -> bool) -> Vec<Problem<'_>> {
        problems::group(self.0.iter().filter(|(_, stage)| concerns(*stage)).map(|(resource, stage)| {
            let condition = match stage {
                Stage::Behind => (OUT_OF_DATE, "No operator has seen what the ConfigMap holds now."),
                Stage::Deleting => ("Deleting", "The resource is being deleted."),
                Stage::Lacking => (NOT_LIVE, ""),
                _ => state::condition(resource),
            };
            (resource, condition)
        }))
    }
}

/// A bar on a terminal. Elsewhere, as in a job's log, a line for each change.
struct Progress {
    bar: ProgressBar,
    last: String,
    last_warning: String,
}

impl Progress {
    fn new() -> Self {
        Self { bar: console::progress("Applied", 0), last: String::new(), last_warning: String::new() }
    }

    fn show(&mut self, round: &Round) {
        let problems = round.problems(|stage| stage != Stage::Applied);
        let reasons = group_by(&problems, |problem| problem.reason).into_iter().map(|(reason, problems)| {
            format!(
                "{} {}",
                problems.iter().map(|problem| problem.resources.len()).sum::<usize>(),
                Printable(reason)
            )
        });
        let reasons = list(reasons);
        let line = format!("{}; {reasons}", round.tally());
        if self.bar.is_hidden() && line != self.last {
            console::note(&line);
        }
        self.last = line;
        self.bar.update(|bar| {
            bar.set_len(round.0.len() as u64);
            bar.set_pos(round.count(Stage::Applied) as u64);
        });
        self.bar.set_message(reasons);
    }

    fn warn(&mut self, warning: String) {
        if warning != self.last_warning {
            self.bar.suspend(|| console::warn(Printable(&warning)));
        }
        self.last_warning = warning;
    }
}
