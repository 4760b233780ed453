//! Judges files against what is in force for a resource in a cluster.

use anyhow::{Context, Result, bail};
use kubectl_tcaplus::manifest::{Name, Owner};
use tcaplus_api::{TableState, Tcaplus};
use tcaplus_schema::{Plan, Rule, Schema, compare};

use super::{
    check::subjects,
    guard::{self, Ruling},
    sections::{Sections, section_of},
    target,
};
use crate::{
    compile::Checked,
    console::list,
    finding::Finding,
    input::Target,
    report::{Command, Report, Section},
};

pub fn against<'a>(resource: &Tcaplus, schemas: &'a [Checked]) -> Result<Report<'a>> {
    let name = resource.metadata.name.as_deref().unwrap_or_default();
    let mut candidates = schemas.iter().zip(subjects(schemas));
    let mut own =
        candidates.by_ref().filter(|(checked, _)| schemas.len() == 1 || belongs_to(checked, resource));
    let (Some((new, mut subject)), None) = (own.next(), own.next()) else {
        bail!("the paths hold several schemas, and not exactly one of them belongs to {name}");
    };
    if let Err(config_map) = &new.input.sources {
        bail!("ConfigMap {config_map} is not in the manifests");
    }

    let mut sections = Sections::default();
    let recorded = resource.status.as_ref().and_then(|status| status.schema.as_deref());
    if recorded.is_none() {
        sections.note(format!("{name} has no schema in force yet, so every table counts as new"));
    }
    let in_force =
        recorded.map(Schema::decode).transpose().with_context(|| format!("cannot plan against {name}"))?;
    let in_force = in_force.unwrap_or_default();
    let mut section = section_of(new);
    if let Some(compiled) = new.compiled() {
        let plan = compare(&in_force, &compiled.schema);
        // A resource in the manifests replaces the cluster's, and its approval with it.
        let approved =
            new.input.resource().map_or(&resource.spec.approved_plan, |declared| &declared.approved_plan);
        if new.input.resource().is_some() && belongs_to(new, resource) {
            let live = resource.spec.target.as_ref().map(Target::from);
            subject.changes = target::changes(live.as_ref(), new, |table| in_force.table(table).is_some());
        } else if new.input.resource().is_some() {
            subject.findings.push(Finding::warning(format!("it is another resource than {name}")));
        }
        subject.findings.extend(blind_spots(resource, &plan).into_iter().map(Finding::warning));
        subject.comparison =
            guard::with_own(Ruling::of(&plan).given(approved.as_deref(), false), &subject.changes);
        section = Section { changes: guard::changes(&plan, &[new]), ..section };
    }
    sections.add_alone(section, subject);
    Ok(sections.finish(Command::Plan))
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
