//! What is wrong between the objects of one version, and not in any one of them.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

use tcaplus_planner::{Wait, WaitCause};

use crate::{
    compile::Checked,
    finding::Finding,
    input::{Declared, adopts_from},
    waves::stuck,
};

/// By the index of the schema that it concerns.
pub type Findings = Vec<(usize, Finding)>;

pub fn findings(schemas: &[Checked], old: Option<&[Checked]>) -> Findings {
    [shared_tables(schemas), shared_config_maps(schemas), waves(schemas, old)].concat()
}

fn resources(schemas: &[Checked]) -> impl Iterator<Item = (usize, &Declared)> + Clone {
    schemas.iter().enumerate().filter_map(|(index, checked)| Some((index, checked.input.resource()?)))
}

fn shared_tables(schemas: &[Checked]) -> Findings {
    let mut groups: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, group) in
        schemas.iter().enumerate().filter_map(|(index, it)| Some((index, it.input.group()?)))
    {
        groups.entry(group).or_default().push(index);
    }
    let mut findings = Vec::new();
    for (group, members) in groups.into_iter().filter(|(_, members)| members.len() > 1) {
        let mut owners = HashMap::new();
        for (index, own) in members.into_iter().map(|index| (index, &schemas[index].input)) {
            let name = |index: usize| schemas[index].input.resource().map(Declared::name);
            let owners = Vec::from_iter(
                schemas[index].table_names().map(|table| (table, *owners.entry(table).or_insert(index))),
            );
            let Some((table, other)) = owners.into_iter().find(|(_, other)| name(*other) != name(index))
            else {
                continue;
            };
            let adopts = |a: usize, b| {
                schemas[a].input.target().zip(name(b)).is_some_and(|(target, name)| adopts_from(target, name))
            };
            let title = |index: usize| &schemas[index].input.title;
            let finding = match [(index, other), (other, index)]
                .into_iter()
                .find(|&(a, b)| adopts(a, b) && !adopts(b, a))
            {
                Some((a, b)) => Finding::warning(format!(
                    "{} adopts the tables of {}, which gets TableConflict; delete that one",
                    title(a),
                    title(b)
                )),
                None => Finding::error(format!(
                    "{} and {} both declare table {table} in table group {}; one of them would get TableConflict",
                    title(other),
                    own.title,
                    group[2]
                )),
            };
            findings.push((index, finding.at(own.place_of("tableGroupId"))));
        }
    }
    findings
}

/// A template's ConfigMap must be no other resource's, and no manifest's.
fn shared_config_maps(schemas: &[Checked]) -> Findings {
    // Environments use the same names, each in its own manifest, unless they say where they belong.
    fn key<'d>(declared: &'d Declared, name: &'d str) -> (Result<&'d String, &'d Path>, &'d str) {
        (declared.name().namespace.as_ref().ok_or(&*declared.line.path), name)
    }
    let plain =
        schemas.iter().filter(|it| it.input.resource().is_none()).filter_map(|it| it.input.declared());
    let (mut owners, mut findings) =
        (HashMap::<_, _>::from_iter(plain.map(|it| (key(it, &it.name().name), it))), Vec::new());
    for (index, resource) in resources(schemas) {
        let Some(name) = &resource.template else { continue };
        let other = owners.entry(key(resource, name)).or_insert(resource);
        if other.owner != resource.owner {
            let message = format!(
                "ConfigMap {name:.253} is also that of {}, so one would get ConfigMapConflict",
                other.owner
            );
            findings.push((index, Finding::error(message).at(resource.place_of(""))));
        }
    }
    findings
}

/// An earlier wave may be in manifests that were not given. It is surely missing only if this change is the cause.
fn waves(schemas: &[Checked], old: Option<&[Checked]>) -> Findings {
    let before =
        HashSet::<_>::from_iter(stuck(old.unwrap_or_default()).into_iter().map(|(_, wait)| wait.message));
    let has_waves = |schemas| resources(schemas).any(|(_, it)| it.rollout.is_some());
    let is_fleet =
        resources(schemas).nth(1).is_some() || old.is_some_and(|old| resources(old).nth(1).is_some());
    let mut findings = Vec::from_iter(stuck(schemas).into_iter().map(|(index, Wait { cause, message })| {
        let is_certain = cause == WaitCause::Cycle || old.is_some() && is_fleet && !before.contains(&message);
        let finding = if is_certain { Finding::error(message) } else { Finding::warning(message) };
        (index, finding.at(schemas[index].input.place_of("rollout")))
    }));
    if old.is_some_and(has_waves) && !has_waves(schemas) && resources(schemas).nth(1).is_some() {
        let message = "no resource waits for another any more, so there is no canary, and each change reaches all at once";
        findings.extend(resources(schemas).map(|(index, _)| (index, Finding::warning(message))));
    }
    findings
}

/// The committed manifests that held a folder's files, and have not followed an edit of them.
pub fn stale_packs<'a>(old: &[Checked], new: &'a [Checked]) -> Vec<(&'a Checked, Finding)> {
    let holds = |folder: &Checked, object: &Checked| {
        let (Some(folder), Some(object)) = (folder.sources(), object.sources()) else { return false };
        object.files.iter().all(|(key, _)| folder.files.text(key) == object.files.text(key))
    };
    let stale = folders(old).filter_map(|was| {
        let is = folders(new)
            .find(|is| is.input.path() == was.input.path() && is.input.digest() != was.input.digest())?;
        let packed = objects(old).find(|object| holds(was, object))?;
        // Another may stay behind on purpose, as production does.
        let is_followed = objects(new)
            .any(|object| holds(is, object) && is.table_names().all(|table| object.declares(table)));
        let object =
            objects(new).find(|object| !is_followed && object.input.digest() == packed.input.digest())?;
        let message =
            format!("it held the files of {}, and lacks this change; run pack again", is.input.title);
        Some((object, Finding::error(message).at(object.input.place())))
    });
    stale.collect()
}

fn folders(all: &[Checked]) -> impl Iterator<Item = &Checked> {
    all.iter().filter(|it| it.input.declared().is_none())
}

/// One for each set of files.
fn objects(all: &[Checked]) -> impl Iterator<Item = &Checked> {
    let mut digests = HashSet::new();
    all.iter().filter(move |it| {
        it.input.declared().is_some() && it.input.digest().is_some_and(|it| digests.insert(it))
    })
}
