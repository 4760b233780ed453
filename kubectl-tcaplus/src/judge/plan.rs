//! Judges each new schema against the old ones that it was paired with.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

use tcaplus_schema::{Change, Plan, Rule, Schema, Verdict, compare};

use super::{
    check::{stand_in, subjects, wrong_pin},
    guard::{self, Ruling},
    leftovers,
    sections::{Identity, Sections, section_of, subject_of},
    target,
};
use crate::{
    compile::Checked,
    console::list,
    finding::{Finding, shown},
    input::{Origin, Target},
    pair::{Before, Pair, Pairing},
    report::{Command, Comparison, Report, Section, Subject},
};

/// What `--from` names.
pub struct Old<'a> {
    pub name: String,
    /// Those of the paths that it does not have at all.
    pub lacks: HashSet<&'a Path>,
}

/// The new schemas, then the old ones that do not compile, then the leftovers.
pub fn between<'a>(new: &'a [Checked], pairing: &Pairing<'a>, from: &Old<'_>) -> Report<'a> {
    let has_plain_files = new.iter().any(|new| new.input.declared().is_none());
    let has_stand_in = stand_in(new).is_some();
    let has_tables = new.iter().any(|new| !new.tables().is_empty());
    let for_plain_files = common_approval(new);
    let (mut sections, mut rulings) = (Sections::default(), HashMap::new());
    for (pair, mut subject) in pairing.pairs.iter().zip(subjects(new)) {
        if let Some(old) = pair
            .predecessor()
            .filter(|_| pair.new.input.declared().is_none() && pair.new.input.digest().is_none())
        {
            leftovers::emptied(&mut sections, old);
            // A tree may lose its last table. A folder that loses its last file is no schema any more.
            if matches!(pair.new.input.origin, Origin::TreeWithoutTables(_)) && !old.tables().is_empty() {
                continue;
            }
        }
        let obstacle = obstacle(pair, has_plain_files).or_else(|| only_types(pair).filter(|_| !has_tables));
        // Its files are judged as the folder that they are, so only its own changes are left.
        let is_stood_in_for = has_stand_in && pair.new.sources().is_none();
        let compared = obstacle.is_none().then(|| olds(pair).map(Identity::of).collect());
        let mut ruling = None;
        let make = || {
            let plan = if obstacle.is_none() { plan(pair) } else { None };
            ruling = Some(plan.as_ref().map(Ruling::of));
            let versions = Vec::from_iter([pair.new].into_iter().chain(olds(pair)));
            let changes = plan.map(|plan| guard::changes(&plan, &versions)).unwrap_or_default();
            if is_stood_in_for { Section::default() } else { Section { changes, ..section_of(pair.new) } }
        };
        let section = sections.find((Identity::of(pair.new), compared), make);
        rulings.extend(ruling.map(|ruling| (section, ruling)));

        let approved =
            pair.new.input.declared().map_or(for_plain_files, |declared| declared.approved_plan.as_deref());
        let comparison = match (obstacle, &rulings[&section]) {
            (Some(reason), _) => Comparison::Impossible(reason),
            (None, Some(ruling)) => ruling.given(approved, false),
            (None, None) if is_stood_in_for && pair.predecessor().is_some() => {
                Comparison::Made(Verdict::Safe, None)
            }
            (None, None) => Comparison::NotMade,
        };
        add_own(&mut subject, pair, from);
        subject.comparison = guard::with_own(comparison, &subject.changes);
        sections.add(section, subject);
    }

    let mut seen = HashSet::new();
    for old in
        pairing.pairs.iter().flat_map(olds).filter(|old| old.sources().is_some() && old.compiled().is_none())
    {
        if seen.insert(Identity::of(old)) {
            let message = "the old version does not compile; give --from the version that is in force";
            sections.add_alone(
                section_of(old),
                Subject { findings: vec![Finding::error(message)], ..subject_of(old) },
            );
        }
    }
    leftovers::report(&mut sections, &pairing.leftovers, new);
    sections.finish(Command::Plan)
}

/// A folder holds no approval. It has that of the resources beside it, if each of them would go ahead.
fn common_approval(new: &[Checked]) -> Option<&str> {
    let resources = new.iter().filter(|new| new.sources().is_none()).filter_map(|new| new.input.declared());
    let mut approvals = resources.map(|resource| resource.approved_plan.as_deref().map(str::trim));
    approvals.next()?.filter(|first| approvals.all(|other| other == Some(first)))
}

fn olds<'a>(pair: &Pair<'a>) -> impl Iterator<Item = &'a Checked> {
    pair.predecessor().into_iter().chain(pair.donors.iter().copied())
}

/// Why a comparison that is needed cannot be made.
fn obstacle(pair: &Pair<'_>, has_plain_files: bool) -> Option<String> {
    if let Before::Unclear(olds) = &pair.before {
        let olds = list(olds.iter().map(|old| &old.input.title));
        return Some(format!("its old version could be any of {olds}; give --from the one that it replaces"));
    }
    if let Before::Same(old) = pair.before
        && old.input.declared().map(|old| &old.owner) != pair.new.input.declared().map(|new| &new.owner)
        && old.input.target().is_some_and(Target::recycles)
    {
        return Some(format!(
            "in another namespace it would replace {}, and recycle its tables; give -n",
            old.input.title
        ));
    }
    let missing =
        [pair.new].into_iter().chain(olds(pair)).find_map(|version| version.input.sources.as_ref().err());
    // Beside a folder, a resource is there for its target: the folder holds the files.
    // That says nothing of a resource that turns to another ConfigMap.
    let lacks_the_same = |version: &Checked| {
        version.sources().is_none() && version.input.config_map() == pair.new.input.config_map()
    };
    let is_excused =
        olds(pair).next().is_none() || has_plain_files && olds(pair).chain([pair.new]).all(lacks_the_same);
    let version = if pair.new.sources().is_none() { "new" } else { "old" };
    missing.filter(|_| !is_excused).map(|name| {
        let remedy = match has_plain_files {
            true => "put it into both versions, as pack prints it",
            false => "render them with it, or name its .proto files too",
        };
        format!("the {version} manifests lack ConfigMap {name}; {remedy}")
    })
}

/// Changed files with no table, as `git diff --name-only` may list them. Their types are judged through tables.
fn only_types(pair: &Pair<'_>) -> Option<String> {
    let old = pair.predecessor().filter(|old| old.compiled().is_some() && old.tables().is_empty())?;
    (pair.new.input.declared().is_none() && old.input.digest() != pair.new.input.digest()).then(|| {
        "it has changed, but declares no table; name the files that import it too, or their tree with -R"
            .into()
    })
}

/// `None` unless every version compiles.
fn plan(pair: &Pair<'_>) -> Option<Plan> {
    let new = pair.new.compiled()?;
    let mut plan = match pair.predecessor() {
        Some(old) => new.changes_since(old.compiled()?),
        None => compare(&Schema::default(), &new.schema),
    };
    for donor in &pair.donors {
        let since = new.changes_since(donor.compiled()?);
        let is_taken_over = |table: &str| pair.gains(table) && donor.declares(table);
        let is_arrival = |change: &&Change| change.rule == Rule::TableAdded && is_taken_over(&change.table);
        let kept = plan.changes().iter().filter(|change| !is_arrival(change));
        plan =
            guard::plan_of(kept.chain(since.changes().iter().filter(|change| is_taken_over(&change.table))));
    }
    Some(plan)
}

fn add_own(subject: &mut Subject<'_>, pair: &Pair<'_>, from: &Old<'_>) {
    let new = pair.new;
    // A resource that joins a known manifest is plainly new. A path may only be misspelt, or a copy.
    let is_unknown_path = || {
        new.input.declared().is_none() || new.input.path().ancestors().any(|path| from.lacks.contains(path))
    };
    match pair.before {
        Before::Same(old) if new.input.resource().is_some() => {
            subject.changes = target::changes(old.input.target(), new, |table| old.declares(table));
        }
        Before::Nothing if pair.donors.is_empty() && new.compiled().is_some() && is_unknown_path() => {
            let message =
                format!("{} is not in {}, so its tables count as new", shown(new.input.path()), from.name);
            subject.findings.push(Finding::warning(message));
        }
        _ => {}
    }
    if let Some(fault) = pair.predecessor().and_then(|old| wrong_pin(old, old)) {
        subject
            .findings
            .push(Finding::warning(format!("the old version may never have been applied: {fault}")));
    }
}
