//! Judges each new schema against the old ones that it was paired with.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
    rc::Rc,
};

use tcaplus_planner::Record;
use tcaplus_schema::{Schema, Verdict};

use super::{
    check::{stand_in, subjects, wrong_pin},
    guard, leftovers,
    policy::Policy,
    sections::{Identity, Sections, gist, section_of, subject_of},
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
    let for_plain_files = Policy::for_plain_files(&pairing.pairs);
    let (mut sections, mut rulings) = (Sections::default(), HashMap::new());
    let mut judge = |sections: &mut Sections<'a>, pair: &Pair<'a>, is_possible: bool| {
        let policy = Policy::of(pair).unwrap_or_else(|| for_plain_files.clone());
        let (files, compared) =
            (Identity::of(pair.new), is_possible.then(|| olds(pair).map(Identity::of).collect()));
        let ruling = rulings.entry((files, compared.clone(), policy.clone())).or_insert_with(|| {
            // Its files are judged as the folder that they are, so only its own changes are left.
            let is_stood_in_for = has_stand_in && pair.new.sources().is_none();
            let mut section = if is_stood_in_for { Section::default() } else { section_of(pair.new) };
            let versions = Vec::from_iter([pair.new].into_iter().chain(olds(pair)));
            let judged = pair.new.compiled().zip(is_possible.then(|| record(pair)).flatten()).map(
                |(files, record)| {
                    let ruling = policy.guard.judge(&record, files);
                    let comparison = guard::show(&ruling, &versions, &mut section);
                    let comparison =
                        policy.doubt(&record, files, &ruling).map_or(comparison, Comparison::Impossible);
                    if matches!(comparison, Comparison::Impossible(_)) {
                        section.changes.iter_mut().for_each(|change| change.is_approved = false);
                    }
                    Rc::new((comparison, record, ruling))
                },
            );
            (sections.find((files, compared, gist(&section)), || section), judged)
        });
        ruling.clone()
    };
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
        let (section, ruled) = judge(&mut sections, pair, obstacle.is_none());
        let is_stood_in_for = has_stand_in && pair.new.sources().is_none();
        let comparison = match (obstacle, &ruled) {
            (Some(reason), _) => Comparison::Impossible(reason),
            (None, Some(judged)) => judged.0.clone(),
            (None, None) if is_stood_in_for && pair.predecessor().is_some() => {
                Comparison::Made(Verdict::Safe, None)
            }
            (None, None) => Comparison::NotMade,
        };
        add_own(&mut subject, pair, from);
        subject.comparison = comparison;
        if let Some(policy) = Policy::of(pair) {
            subject.findings.extend(policy.blind_spot());
            let is_news = !policy.was_approved && pair.new.input.target().is_some_and(Target::recycles);
            if let Some((_, record, ruling)) = ruled.as_deref().filter(|_| is_news) {
                guard::approved_deletion(&policy.guard, record, ruling, "", &mut subject);
            }
        }
        subject.comparison = guard::with_own(subject.comparison, &subject.changes);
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
            "in another namespace it would replace {}, and not have its tables; give -n",
            old.input.title
        ));
    }
    if let Some(old) = olds(pair).find(|old| pair.adopts(old) && old.input.namespace().is_none()) {
        return Some(format!(
            "{} names no namespace, so spec.target.adoptFrom may not mean it; give -n",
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

/// The tables that it had, and those that it takes over. `None` unless every old version compiles.
fn record(pair: &Pair<'_>) -> Option<Record> {
    let mut parts = Vec::new();
    if let Some(old) = pair.predecessor() {
        let (schema, is_own) = (&old.compiled()?.schema, !pair.adopts(old));
        parts.extend(
            old.table_names().filter(|table| is_own || pair.new.declares(table)).map(|it| (schema, it)),
        );
    }
    for donor in &pair.donors {
        let schema = &donor.compiled()?.schema;
        parts.extend(donor.table_names().filter(|table| pair.gains(table)).map(|table| (schema, table)));
    }
    Some(Record::starting_from(Schema::gather(parts)))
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
        Before::Renamed(old) if pair.adopts(old) => {
            subject.changes = target::changes(old.input.target(), new, |table| old.declares(table));
        }
        Before::Nothing if pair.donors.is_empty() && new.compiled().is_some() && is_unknown_path() => {
            let message =
                format!("{} is not in {}, so its tables count as new", shown(new.input.path()), from.name);
            subject.findings.push(Finding::warning(message));
        }
        _ => {}
    }
    subject
        .changes
        .extend(olds(pair).find(|old| pair.adopts(old)).and_then(|old| target::adoption(old, new)));
    let earlier = pair.predecessor().and_then(|old| old.input.target());
    subject.findings.extend(target::renamed_group(earlier, new));
    if !olds(pair).any(|old| new.input.adopts_from(&old.input)) {
        subject.findings.extend(target::unseen_adoption(earlier, new));
    }
    if let Some(fault) = pair.predecessor().and_then(|old| wrong_pin(old, old)) {
        subject
            .findings
            .push(Finding::warning(format!("the old version may never have been applied: {fault}")));
    }
}
