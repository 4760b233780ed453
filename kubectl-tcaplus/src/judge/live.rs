//! Judges files against what is in force for resources in a cluster.

use anyhow::{Context, Result, bail};
use kubectl_tcaplus::manifest::{Name, Owner};
use tcaplus_api::{TableState, Tcaplus};
use tcaplus_planner::{Approvals, Guard};
use tcaplus_schema::{Plan, Rule, Schema, compare};

use super::{
    check::{stand_in, subjects},
    guard,
    sections::{Identity, Sections, gist, section_of},
    target,
};
use crate::{
    compile::Checked,
    console::list,
    finding::Finding,
    input::Target,
    report::{Command, Report},
};

/// With `is_fleet`, the report goes by the resources' names and not by the paths.
pub fn against<'a>(resources: &'a [Tcaplus], schemas: &'a [Checked], is_fleet: bool) -> Result<Report<'a>> {
    let (subjects, stand_in) = (Vec::from_iter(subjects(schemas)), stand_in(schemas));
    let (mut sections, mut without_schema) = (Sections::default(), Vec::new());
    for resource in resources {
        let name = resource.metadata.name.as_deref().unwrap_or_default();
        let mut own = schemas
            .iter()
            .zip(&subjects)
            .filter(|(checked, _)| schemas.len() == 1 || belongs_to(checked, resource));
        let (Some((new, subject)), None) = (own.next(), own.next()) else {
            bail!("the paths hold several schemas, and not exactly one of them belongs to {name}");
        };
        let files = match (&new.input.sources, stand_in) {
            (Ok(_), _) => new,
            (Err(_), Some(files)) => files,
            (Err(config_map), None) => bail!("ConfigMap {config_map} is not in the manifests"),
        };

        let recorded = resource.status.as_ref().and_then(|status| status.schema.as_deref());
        without_schema.extend(recorded.is_none().then_some(name));
        let in_force = recorded
            .map(Schema::decode)
            .transpose()
            .with_context(|| format!("cannot plan against {name}"))?;
        let in_force = in_force.unwrap_or_default();
        let (mut section, mut subject) = (section_of(files), subject.clone());
        // A resource in the manifests replaces the cluster's, and its guard with it.
        let declared = new.input.resource().filter(|_| belongs_to(new, resource));
        if declared.is_none() {
            section.findings.append(&mut subject.findings);
            let other = if is_fleet { "these" } else { name };
            let doubt = format!("{} is another resource than {other}", new.input.title);
            section.findings.extend(new.input.resource().map(|_| Finding::warning(doubt)));
        }
        if let Some(compiled) = files.compiled() {
            let plan = compare(&in_force, &compiled.schema);
            if declared.is_some() {
                let live = resource.spec.target.as_ref().map(Target::from);
                subject.changes =
                    target::changes(live.as_ref(), new, |table| in_force.table(table).is_some());
                subject.findings.extend(target::renamed_group(live.as_ref(), new));
                subject.findings.extend(target::unseen_adoption(live.as_ref(), new));
            }
            section.findings.extend(blind_spots(resource, &plan).into_iter().map(Finding::warning));
            let mut guard =
                declared.map_or_else(|| Guard::of(&resource.spec), |declared| declared.guard.clone());
            let approvals = resource.status.as_ref().map(Approvals::of).unwrap_or_default();
            if let Some(id) = outliving_approval(resource, &guard, &plan, &approvals) {
                section.findings.push(Finding::warning(format!(
                    "spec.approvedPlan: {id} is set in the cluster, and a deploy that does not name it may leave it \
                     there; to keep the data, clear it first"
                )));
                guard.approved = Some(id.into());
            }
            let comparison = guard::rule(plan, &guard, &approvals, &[files], &mut section);
            subject.comparison = guard::with_own(comparison, &subject.changes);
        }
        section.findings.sort_by_key(|finding| finding.severity);
        subject.title = if is_fleet { name } else { subject.title };
        let section = sections.find((Identity::of(files), None, gist(&section)), || section);
        sections.add(section, subject);
    }
    let is_selected = |checked: &&Checked| resources.iter().any(|resource| belongs_to(checked, resource));
    let declared =
        schemas.iter().filter(|checked| is_fleet && schemas.len() > 1 && checked.input.declared().is_some());
    let others = list(declared.filter(|checked| !is_selected(checked)).map(|checked| &checked.input.title));
    if !others.is_empty() {
        sections.note(format!("not selected in the cluster, and so not compared: {others}"));
    }
    match &without_schema[..] {
        [] => {}
        [name] => sections.note(format!("{name} has no schema in force yet, so every table counts as new")),
        names => sections
            .note(format!("{} have no schema in force yet, so every table counts as new", list(names))),
    }
    Ok(sections.finish(Command::Plan))
}

/// An approval that the manifests leave out, as they do one from `approve`, if it removes what they would keep.
fn outliving_approval<'a>(
    resource: &'a Tcaplus,
    guard: &Guard,
    plan: &Plan,
    approvals: &Approvals,
) -> Option<&'a str> {
    let id = resource.spec.approval().filter(|_| guard.approved.is_none())?;
    let without = guard.rule(plan.clone(), approvals);
    let with = Guard { approved: Some(id.into()), ..guard.clone() }.rule(plan.clone(), approvals);
    (!without.is_held && with.kept.changes().len() < without.kept.changes().len()).then_some(id)
}

/// With a target, the operator judges against the service's tables, and status does not show them all.
fn blind_spots(resource: &Tcaplus, plan: &Plan) -> Vec<String> {
    let added = plan.changes().iter().filter(|change| change.rule == Rule::TableAdded);
    let added = list(added.map(|change| &change.table));
    let tables = resource.status.iter().flat_map(|status| &status.tables);
    let is_disputed = |state| matches!(state, TableState::Drifted | TableState::Lost | TableState::Conflict);
    let disputed = list(tables.filter(|table| table.state.is_some_and(is_disputed)).map(|table| &table.name));

    let mut warnings = Vec::new();
    if resource.spec.target.is_some() && !added.is_empty() {
        warnings.push(format!(
            "cannot know whether the table group or its recycle bin already holds {added}, as after an earlier \
             removal; if so, the operator compares with that table, and may refuse"
        ));
    }
    if !disputed.is_empty() {
        warnings.push(format!(
            "cannot know the operator's verdict on {disputed}, since the live table is not as status records \
             it; see kubectl tcaplus status"
        ));
    }
    warnings
}

fn belongs_to(checked: &Checked, resource: &Tcaplus) -> bool {
    let (Name { namespace, name }, wanted) = match checked.input.declared().map(|declared| &declared.owner) {
        Some(Owner::Tcaplus(found)) => (found, resource.metadata.name.as_deref()),
        Some(Owner::ConfigMap(found)) => (found, resource.spec.config_map_name()),
        None => return false,
    };
    Some(name.as_str()) == wanted && (namespace.is_none() || *namespace == resource.metadata.namespace)
}
