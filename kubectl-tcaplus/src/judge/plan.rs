//! Judges each new schema by the record that the versions before it have left.

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
    rc::Rc,
};

use tcaplus_planner::{Clearance, Guard, Record, Ruling};
use tcaplus_schema::{Compiled, Verdict};

use super::{
    check::subjects,
    fleet, guard, leftovers,
    sections::{Identity, Sections, section_of, subject_of},
    spec,
};
use crate::{
    compile::Checked,
    console::list,
    finding::{Finding, shown},
    input::{Declared, Origin, adopts_from},
    memory::{Known, Memory, Obstacle, Start, Step, deploy, wrong_pin},
    pair::Before,
    report::{Command, Comparison, Report, Subject},
};

/// How often one loss is taken to have come back, when an approval is looked for among its later ids.
const MOST_RETURNS: usize = 8;
const WHO_KNOWS: &str = "kubectl tcaplus plan NAME knows";

/// What `--from` names.
pub struct Old {
    pub name: String,
    /// As [`crate::input::Versions`] has them.
    pub roots: Vec<PathBuf>,
    /// Those of the paths that it does not have at all.
    pub lacks: Vec<PathBuf>,
}

/// The new schemas, then the old ones that do not compile, then the leftovers.
pub fn between<'a>(new: &'a [Checked], memory: &'a Memory, from: &Old) -> Report<'a> {
    let (Step { starts, left }, olds) = (memory.step(new, &from.roots), &memory.schemas[..]);
    // One that has changed its group leaves its tables behind, but is not deleted.
    let paired = HashSet::<_>::from_iter(starts.iter().filter_map(|start| match start.before {
        Before::Same(old) => Some(old),
        _ => None,
    }));
    let left = Vec::from_iter(left.into_iter().filter(|(old, _)| *old < olds.len() && !paired.contains(old)));
    let has_waves = new.iter().any(|it| it.input.resource().is_some_and(|it| it.rollout.is_some()));
    let deployed = if has_waves { deploy(new, &starts) } else { Vec::new() };
    let mut waits = deployed.iter().map(|it| Some(&new[it.waits_for?].input.title));
    // Plain files that are set against manifests say nothing about the resources in those.
    let is_files_only =
        !from.roots.is_empty() && !new.is_empty() && new.iter().all(|it| it.input.declared().is_none());
    let has_plain_files = new.iter().any(|new| new.input.declared().is_none());
    let has_tables = new.iter().any(|new| !new.tables().is_empty());
    let (mut sections, mut rulings, mut judged) = (Sections::default(), HashMap::new(), Vec::new());
    let (no_guard, mut explained, mut broken) = (Guard::default(), HashSet::new(), Vec::new());
    let mut unsure = Vec::new();

    for ((new, start), mut subject) in new.iter().zip(&starts).zip(subjects(new, Some(olds))) {
        subject.findings.extend(waits.next().flatten().map(|other| {
            Finding::warning(format!(
                "it waits for {other}, which is stalled, is suspended or lacks one of these changes"
            ))
        }));
        let old = start.before.index().map(|old| &olds[old]);
        if let Some(old) = old.filter(|_| new.input.declared().is_none() && new.input.digest().is_none()) {
            leftovers::files(&mut sections, old);
            // A tree may lose its last table. A folder that loses its last file is no schema any more.
            if matches!(new.input.origin, Origin::TreeWithoutTables(_)) && !old.tables().is_empty() {
                continue;
            }
        }
        let guard = new.input.resource().map_or(&no_guard, |resource| &resource.guard);
        let earlier = old.and_then(|old| old.input.resource()).map(|resource| &resource.guard);
        let adopts = |old: &&Declared| {
            let is_itself = new.input.resource().is_some_and(|it| it.name() == old.name());
            !is_itself && new.input.target().is_some_and(|it| adopts_from(it, old.name()))
        };
        let is_in_group = |old: &&Checked| old.input.group() == new.input.group();
        let named = new.input.target().and_then(|it| it.adopt_from.as_ref());
        let predecessor = named
            .and_then(|_| olds.iter().filter(is_in_group).filter_map(|it| it.input.resource()).find(adopts));
        let was_approved = earlier.is_some_and(|earlier| earlier.approved == guard.approved);
        let obstacle = match &start.before {
            Before::Unclear(all) => Some(unclear(all.iter().map(|&old| &olds[old]))),
            Before::Nothing if is_files_only && !left.is_empty() => {
                Some(unclear(left.iter().map(|(old, _)| &olds[*old])))
            }
            _ => old.and_then(|old| obstacle(old, new, &start.known, has_plain_files, has_tables)),
        };
        broken.extend(old.filter(|old| {
            start.known.record.is_none() && old.sources().is_some() && old.compiled().is_none()
        }));

        let inputs = start.known.record.as_ref().zip(new.compiled()).filter(|_| obstacle.is_none());
        let key = (
            Identity::of(new),
            inputs.map(|(record, _)| Rc::as_ptr(record)),
            guard,
            was_approved,
            start.known.is_whole,
            new.input.recycles(),
        );
        let (section, ruled) = rulings.entry(key).or_insert_with(|| {
            let mut section = section_of(new);
            let ruled = inputs.map(|(record, files)| {
                let ruling = guard.judge(record, files);
                let comparison =
                    guard::show(&ruling, &Vec::from_iter([new].into_iter().chain(old)), &mut section);
                let doubt = (!start.known.is_whole)
                    .then(|| doubt(guard, was_approved, record, files, &ruling))
                    .flatten();
                let doubt =
                    doubt.or_else(|| new.input.recycles().then(|| in_the_bin(record, &ruling)).flatten());
                section.changes.iter_mut().for_each(|change| change.is_approved &= doubt.is_none());
                (doubt.map_or(comparison, Comparison::Impossible), ruling)
            });
            (sections.find(new, section), ruled)
        });
        add_own(&mut subject, old, new, start, from);
        if start.adopted.is_some() || predecessor.is_none() {
            spec::of_adoption(
                old.and_then(|old| old.input.target()),
                new,
                start.adopted.as_ref(),
                &mut subject,
            );
        }
        subject.comparison = obstacle.map_or(Comparison::NotMade, Comparison::Impossible);
        let mut unexplained = None;
        if let Some(((comparison, ruling), (record, _))) = ruled.as_ref().zip(inputs) {
            subject.comparison = comparison.clone();
            if let Some(resource) = new.input.resource() {
                subject.delay = guard::delay(ruling, resource.servers.as_deref(), &resource.windows);
                let was = old.and_then(|old| old.input.resource());
                if was.is_some_and(|was| spec::may_undo_approval(was, resource, record, ruling)) {
                    unsure.push(subject.title);
                }
            }
            subject.findings.extend(warnings(
                earlier.or(predecessor.map(|it| &it.guard)),
                new,
                &start.known,
                ruling,
            ));
            let takes_unknown = new.input.target().is_some_and(|it| it.adopt)
                || named.is_some() && start.adopted.is_none() && predecessor.is_none();
            if takes_unknown && guard.approved.is_some() && is_starting(earlier, new, &start.known) {
                let doubt = "spec.approvedPlan may release a loss in the tables that it adopts; adopt them without it first";
                subject.comparison = Comparison::Impossible(doubt.into());
            } else if let Some(id) = guard.approved.as_ref().filter(|_| !was_approved) {
                let is_deletion =
                    new.input.recycles() && guard::approved_deletion(guard, record, ruling, "", &mut subject);
                if ruling.is_approved() || is_deletion || record.is_spent(id) {
                    explained.insert(id);
                } else if earlier.is_some() && ruling.clearance == Clearance::Safe {
                    unexplained = Some(id);
                }
            }
        }
        match &start.obstacle {
            Some(Obstacle::Doubt(doubt)) => subject.comparison = Comparison::Impossible(doubt.clone()),
            Some(Obstacle::Conflict(conflict)) if !subject.findings.iter().any(Finding::is_error) => {
                subject.findings.push(Finding::error(conflict).at(new.input.place_of("tableGroupId")));
            }
            _ => {}
        }
        judged.push((*section, subject, unexplained));
    }
    if !unsure.is_empty() {
        sections.note(format!(
            "the loss that was approved before counts as made in {}; if it still waits for a wave, servers or a \
             window, this change holds it again; {WHO_KNOWS}",
            list(unsure)
        ));
    }
    // A fleet shares its approval, also with the realms that never had what is lost.
    for (section, mut subject, unexplained) in judged {
        if let Some(id) = unexplained.filter(|id| !explained.contains(id)) {
            let doubt = format!(
                "spec.approvedPlan: {id:.80} names no plan that these versions show; {WHO_KNOWS} what it releases"
            );
            subject.comparison = Comparison::Impossible(doubt);
        }
        // No version shows whether the old target was ever reached.
        if spec::moves_target(&subject)
            && !matches!(subject.comparison, Comparison::Made(Verdict::Incompatible, _))
        {
            let doubt = format!("spec.target can be corrected only if it has no table yet; {WHO_KNOWS}");
            subject.comparison = Comparison::Impossible(doubt);
        }
        sections.add(section, subject);
    }

    let mut seen = HashSet::new();
    for old in broken.into_iter().filter(|old| seen.insert(Identity::of(old))) {
        let findings = vec![Finding::error(
            "the old version does not compile; give --from the version that is in force",
        )];
        sections.add_alone(section_of(old), Subject { findings, ..subject_of(old) });
    }
    if !is_files_only {
        leftovers::report(&mut sections, left.iter().map(|(old, known)| (&olds[*old], known)), new);
    }
    for (checked, finding) in fleet::stale_packs(olds, new) {
        sections.add_alone(Default::default(), Subject { findings: vec![finding], ..subject_of(checked) });
    }
    sections.finish(Command::Plan)
}

fn unclear<'c>(olds: impl Iterator<Item = &'c Checked>) -> String {
    format!(
        "its old version could be any of {}; give --from the one that it replaces",
        list(olds.map(|old| &old.input.title))
    )
}

/// Why a comparison that is needed cannot be made.
fn obstacle(
    old: &Checked,
    new: &Checked,
    known: &Known,
    has_plain_files: bool,
    has_tables: bool,
) -> Option<String> {
    if old.input.recycles()
        && new.input.resource().is_some()
        && old.input.namespace() != new.input.namespace()
    {
        return Some(format!(
            "in another namespace it would replace {}, and not have its tables; give -n",
            old.input.title
        ));
    }
    let is_same_config_map = old.input.config_map() == new.input.config_map();
    let lacks = |it: &Checked| it.sources().is_none() || !is_same_config_map && it.input.stand_in().is_some();
    // Beside folders, a resource is there for its target: they hold the files.
    let is_excused = has_plain_files && is_same_config_map && lacks(old) && lacks(new);
    let both_resources = old.input.resource().and(new.input.resource()).is_some();
    let lacking = [("new", new), ("old", old)]
        .into_iter()
        .find(|(_, it)| lacks(it) && (both_resources || it.sources().is_none()));
    if let Some((version, it)) = lacking.filter(|_| !is_excused) {
        let name = it.input.config_map().unwrap_or_default();
        return Some(format!(
            "the {version} manifests lack ConfigMap {name}; render them with it, or name its .proto files too"
        ));
    }
    if let Some(fault) = wrong_pin(old).filter(|_| known.record.is_none()) {
        return Some(format!(
            "the old version is not in force, and nothing shows what is: {fault} {WHO_KNOWS}"
        ));
    }
    if let Some((was, is)) = old.input.resource().zip(new.input.resource()).filter(|(_, is)| !is.is_suspended)
    {
        let may_rebuild = was.guard.retains
            && new.input.recycles()
            && !known.is_whole
            && is.guard.approved.is_some()
            && is.guard.approved == was.guard.approved
            && !is.guard.rebuild.is_empty();
        let pending = [(known.is_guess, "spec.suspend"), (may_rebuild, "deletionPolicy: Retain")];
        if let Some((_, cause)) = pending.into_iter().find(|(is_so, _)| *is_so) {
            return Some(format!(
                "these versions do not show what {cause} has held back; a longer history may, and {WHO_KNOWS}"
            ));
        }
    }
    // Changed files with no table, as `git diff --name-only` may list them. Their types are judged through tables.
    let is_only_types =
        !has_tables && old.compiled().is_some() && old.tables().is_empty() && new.input.declared().is_none();
    (is_only_types && old.input.digest() != new.input.digest()).then(|| {
        "it has changed, but declares no table; name the files that import it too, or their tree with -R"
            .into()
    })
}

/// Why a cluster that remembers earlier versions may make something else of the approval.
fn doubt(
    guard: &Guard,
    was_approved: bool,
    record: &Record,
    files: &Compiled,
    ruling: &Ruling,
) -> Option<String> {
    let id = guard.approved.as_ref()?;
    if ruling.is_approved() {
        return was_approved.then(|| {
            format!("the old version has spec.approvedPlan: {id} too, so it may be spent; {WHO_KNOWS}")
        });
    }
    let mut later = record.clone();
    let ids = std::iter::successors(ruling.id.clone(), |spent| {
        later.spend(spent);
        guard.judge(&later, files).id
    });
    ids.take(MOST_RETURNS)
        .any(|next| next == *id)
        .then(|| format!("{id} approves this only if the same loss has happened before; {WHO_KNOWS}"))
}

/// A table that comes back is judged as it was only while the recycle bin holds it.
fn in_the_bin(record: &Record, ruling: &Ruling) -> Option<String> {
    let held =
        Vec::from_iter(ruling.plan.changes().iter().filter(|change| change.verdict() != Verdict::Safe));
    let first = held
        .first()
        .filter(|_| held.iter().all(|change| record.in_force().table(&change.table).is_none()))?;
    Some(format!(
        "table {} went to the recycle bin, and is new unless it is still there; {WHO_KNOWS}",
        first.table
    ))
}

/// Whether the resource gets its first tables now.
fn is_starting(earlier: Option<&Guard>, new: &Checked, known: &Known) -> bool {
    let has_none = known.record.as_ref().is_some_and(|it| it.in_force().tables().is_empty());
    let is_at_work = new.input.resource().is_some_and(|it| !it.is_suspended) && !new.tables().is_empty();
    is_at_work && (earlier.is_none() || has_none)
}

fn warnings(
    earlier: Option<&Guard>,
    new: &Checked,
    known: &Known,
    ruling: &Ruling,
) -> impl Iterator<Item = Finding> {
    let resource = new.input.resource();
    let is_adopting = is_starting(earlier, new, known) && new.input.target().is_some_and(|it| it.adopt);
    let warnings = [
        (!known.is_whole && earlier.is_some_and(|it| it.keeps) && resource.is_some_and(|it| !it.guard.keeps))
            .then_some("removalPolicy is no longer Keep, so what was kept earlier will be held"),
        (known.is_held && ruling.clearance == Clearance::Held).then_some(
            "by the history, the old version is held too; if it was approved outside Git, give --since the commit that was",
        ),
        (resource.is_some_and(|it| it.is_suspended) && !ruling.plan.changes().is_empty())
            .then_some("it is suspended, so its changes wait until spec.suspend is unset"),
        is_adopting.then_some(
            "cannot know which tables spec.target.adopt finds; the operator compares the files with them, and may refuse",
        ),
    ];
    warnings.into_iter().flatten().map(Finding::warning)
}

fn add_own(subject: &mut Subject<'_>, old: Option<&Checked>, new: &Checked, start: &Start, from: &Old) {
    // A resource that joins a known manifest is plainly new. A path may only be misspelt, or a copy.
    let is_unknown_path =
        || new.input.declared().is_none() || from.lacks.iter().any(|path| new.input.path().starts_with(path));
    let earlier =
        old.filter(|_| matches!(start.before, Before::Same(_))).and_then(|old| old.input.resource());
    if let Some(earlier) = earlier {
        let had = |table: &str| old.is_some_and(|old| old.declares(table));
        spec::of_target(earlier.target.as_deref(), new, had, subject);
        spec::of_release(earlier, new, subject);
    } else if old.is_some_and(|old| old.input.resource().is_none()) {
        spec::of_target(None, new, |_| true, subject);
    } else if start.before == Before::Nothing
        && start.adopted.is_none()
        && new.compiled().is_some()
        && is_unknown_path()
    {
        let message =
            format!("{} is not in {}, so its tables count as new", shown(new.input.path()), from.name);
        subject.findings.push(Finding::warning(message));
    }
}
