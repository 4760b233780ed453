//! `status -o html`: one page that can go in a CI artifact. The template escapes every text, and has no script.

use std::collections::HashMap;

use anyhow::Result;
use askama::Template;
use jiff::Timestamp;
use kube::ResourceExt;
use tcaplus_api::{Reason, Tcaplus};
use tcaplus_schema::Printable;

use super::{
    build::Build,
    clock,
    problems::{self, Problem},
    state::{self, OUT_OF_DATE},
    waves,
};
use crate::{console::count, group::group_by};

/// More cells that say the same are folded away, so that every wave stays in sight.
const MOST_UNFOLDED: usize = 24;

#[derive(Template)]
#[template(path = "fleet.html")]
struct Page {
    headline: String,
    selection: String,
    time: String,
    causes: Vec<Cause>,
    waves: Vec<Wave>,
}

struct Cause {
    mood: Mood,
    reason: String,
    realms: String,
    message: String,
    next: Option<String>,
}

struct Wave {
    title: String,
    tally: String,
    groups: Vec<Group>,
}

/// The realms of a wave that are alike.
struct Group {
    likeness: Likeness,
    realms: String,
    is_open: bool,
    cells: Vec<Cell>,
}

#[derive(PartialEq)]
struct Likeness {
    mood: Mood,
    state: String,
    files: String,
    change_cause: Option<String>,
    /// Their numbers.
    causes: Vec<usize>,
}

struct Cell {
    name: String,
    age: Option<String>,
    notes: String,
}

/// Worst first. Each has a border of its own, so that none depends on colour.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mood {
    Stalled,
    Waiting,
    Done,
}

impl Mood {
    fn class(self) -> &'static str {
        match self {
            Self::Stalled => "stalled",
            Self::Waiting => "waiting",
            Self::Done => "done",
        }
    }
}

pub fn render(
    resources: &[Tcaplus],
    selection: &str,
    build: Option<Build<'_>>,
    with_namespaces: bool,
    now: Timestamp,
) -> Result<String> {
    let lacks = build.map(|build| build.lacks(resources)).unwrap_or_default();
    let mut problems = problems::of(resources.iter().filter(|resource| !state::is_at_rest(resource)));
    problems.extend(lacks.problems());
    let mut numbers = HashMap::<_, Vec<_>>::new();
    for (index, problem) in problems.iter().enumerate() {
        problem.resources.iter().for_each(|it| numbers.entry(state::title(it)).or_default().push(index + 1));
    }

    let has_waves = waves::has_waves(resources);
    let wave = |wave: waves::Wave<'_>| {
        let causes = |resource| numbers.get(&state::title(resource)).cloned().unwrap_or_default();
        let mut alike = group_by(wave.resources.iter().copied(), |it| likeness(it, causes(it)));
        alike.sort_by_key(|(likeness, _)| likeness.mood);
        let done: usize =
            alike.iter().filter(|(it, _)| it.mood == Mood::Done).map(|(_, all)| all.len()).sum();
        let title = match wave.resources[0].namespace() {
            _ if has_waves => wave.title(with_namespaces),
            namespace => namespace.unwrap_or_default(),
        };
        Wave {
            title: text(&title),
            tally: format!("{done} of {} done", wave.resources.len()),
            groups: alike.into_iter().map(|(likeness, realms)| group(likeness, &realms, now)).collect(),
        }
    };
    let page = Page {
        headline: headline(resources, build.map(|build| (build, lacks.resources().len()))),
        selection: text(selection),
        time: clock::utc(now),
        causes: problems.iter().map(|problem| cause(problem, with_namespaces, now)).collect(),
        waves: waves::in_order(resources).into_iter().map(wave).collect(),
    };
    Ok(page.render()? + "\n")
}

/// A build comes with the number of realms that lack something for it.
fn headline(resources: &[Tcaplus], build: Option<(Build<'_>, usize)>) -> String {
    let (all, having) = (count(resources.len(), "realm"), |is: fn(&Tcaplus) -> bool| {
        resources.iter().filter(|it| is(it)).count()
    });
    let progress = match build {
        _ if resources.is_empty() => return "No realm is selected".into(),
        Some((build, lacking)) => {
            format!("{} of {all} ready for build {}", resources.len() - lacking, state::short(build.digest))
        }
        None => format!("{} of {all} done", having(state::is_at_rest)),
    };
    match having(|resource| state::stall(resource).is_some()) {
        0 => progress,
        1 => format!("{progress}, 1 needs a person"),
        stalled => format!("{progress}, {stalled} need a person"),
    }
}

fn cause(problem: &Problem<'_>, with_namespaces: bool, now: Timestamp) -> Cause {
    let Problem { reason, message, resources } = problem;
    let is_stall = state::stall(resources[0]).is_some_and(|stall| stall.reason == *reason);
    let digest = resources[0].status.as_ref().and_then(|status| status.source_digest.as_deref());
    let message = digest.map_or(message.to_string(), |digest| message.replace(digest, &state::short(digest)));
    Cause {
        mood: if is_stall { Mood::Stalled } else { Mood::Waiting },
        reason: text(reason),
        realms: problem.names(with_namespaces),
        message: text(&message),
        next: problem.next(now).as_deref().map(text),
    }
}

fn likeness(resource: &Tcaplus, causes: Vec<usize>) -> Likeness {
    let (reason, _) = state::condition(resource);
    let (mood, state) = match (state::waiting(resource), reason.parse::<Reason>().ok()) {
        _ if state::stall(resource).is_some() => (Mood::Stalled, "Needs a person".into()),
        _ if causes.is_empty() => (Mood::Done, "Done".into()),
        _ if state::is_at_rest(resource) => (Mood::Waiting, "Waits for these files".into()),
        _ if reason == OUT_OF_DATE => (Mood::Waiting, "Waits for the operator".into()),
        (Some(waiting), _) => (Mood::Waiting, format!("Waits for {}", state::awaited(waiting))),
        (_, Some(Reason::Applying | Reason::CloudUnavailable)) => {
            (Mood::Waiting, "Waits for TcaplusDB".into())
        }
        (_, Some(Reason::ConfigMapNotFound | Reason::ChecksumMismatch)) => {
            (Mood::Waiting, "Waits for its files".into())
        }
        _ => (Mood::Waiting, text(reason)),
    };
    let files = match state::wants_and_has(resource) {
        [Some(wants), has] if has.as_ref() != Some(&wants) => {
            format!("wants {wants}, has {}", has.as_deref().unwrap_or("nothing"))
        }
        [_, has] => format!("has {}", has.as_deref().unwrap_or("nothing")),
    };
    let latest = resource.status.as_ref().and_then(|status| status.history.first());
    let change_cause = latest.and_then(|version| version.change_cause.as_deref()).map(text);
    Likeness { mood, state, files: text(&files), change_cause, causes }
}

fn group(likeness: Likeness, realms: &[&Tcaplus], now: Timestamp) -> Group {
    let cell = |resource: &&Tcaplus| Cell {
        name: resource.name_any(),
        age: state::since(resource).map(|since| clock::age(since, now)),
        notes: state::notes(resource).join(", "),
    };
    let is_open = realms.len() <= MOST_UNFOLDED;
    let oldest = realms.iter().filter_map(|resource| state::since(resource)).min().filter(|_| !is_open);
    let longest = oldest.map(|since| format!(", for up to {}", clock::age(since, now)));
    Group {
        likeness,
        realms: count(realms.len(), "realm") + &longest.unwrap_or_default(),
        is_open,
        cells: realms.iter().map(cell).collect(),
    }
}

/// Escaping markup leaves the characters that hide text or turn it round.
fn text(users: &str) -> String {
    Printable(users).to_string()
}
