//! Judges files against what is in force for resources in a cluster.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};
use kube::ResourceExt;
use kubectl_tcaplus::manifest::{Name, Owner};
use tcaplus_api::{OtherTable, TableState, Target, Tcaplus, TcaplusStatus};
use tcaplus_planner::{Clearance, Guard, MOST_TABLES, Record, check_pin};
use tcaplus_schema::{Compiled, Rule};

use super::{
    check::{subjects, too_many_tables},
    guard,
    sections::{Sections, section_of},
    spec,
};
use crate::{
    compile::Checked,
    console::list,
    finding::Finding,
    report::{Command, Comparison, Report},
};

/// With `is_fleet`, the report goes by the resources' names and not by the paths.
pub fn against<'a>(resources: &'a [Tcaplus], schemas: &'a [Checked], is_fleet: bool) -> Result<Report<'a>> {
    let subjects = subjects(schemas, None);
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
        if let Err(config_map) = &new.input.sources {
            bail!("ConfigMap {config_map} is not in the manifests");
        }

        let record = Record::of(resource).with_context(|| format!("cannot plan against {name}"))?;
        without_schema.extend((record == Record::default()).then_some(name));
        let (mut section, mut subject) = (section_of(new), subject.clone());
        // A resource in the manifests replaces the cluster's, and its guard with it.
        let declared = new.input.resource().filter(|_| belongs_to(new, resource));
        if declared.is_none() {
            section.findings.append(&mut subject.findings);
            let other = if is_fleet { "these" } else { name };
            let doubt = format!("{} is another resource than {other}", new.input.title);
            section.findings.extend(new.input.resource().map(|_| Finding::warning(doubt)));
            let pin = new.input.digest().and_then(|it| check_pin(resource.spec.pin().as_deref(), it).err());
            subject.findings.extend(pin.map(|refusal| Finding::error(refusal.message)));
            subject.findings.extend(resource.spec.target.as_ref().and_then(|_| too_many_tables(new)));
        }
        if let Some(compiled) = new.compiled() {
            let live = resource.spec.target.as_ref();
            let target = declared.map_or(live, |declared| declared.target.as_deref());
            // A target without a table can still be corrected, and then starts anew.
            let has_tables = resource.status.as_ref().is_some_and(TcaplusStatus::fixes_target);
            let live = live.filter(|live| has_tables || target.is_some_and(|it| it.is_same_group(live)));
            if declared.is_some() {
                let had = |table: &str| record.in_force().table(table).is_some();
                spec::of_target(live, new, had, &mut subject);
            }
            let mut guard =
                declared.map_or_else(|| Guard::of(&resource.spec), |declared| declared.guard.clone());
            if let Some(id) = outliving_approval(resource, &guard, &record, compiled) {
                section.findings.push(Finding::warning(format!(
                    "spec.approvedPlan: {id} is set in the cluster, and a deploy that does not name it may leave it \
                     there; to keep the data, clear it first"
                )));
                guard.approved = Some(id.into());
            }
            let ruling = guard.judge(&record, compiled);
            subject.comparison = guard::show(&ruling, &[new], &mut section);
            subject.delay = match declared {
                Some(it) => guard::delay(&ruling, it.servers.as_deref(), &it.windows),
                None => guard::delay(&ruling, resource.spec.servers.as_ref(), &resource.spec.windows),
            };
            if let Some(target) = target {
                let unseen = TcaplusStatus::default();
                let status = resource.status.as_ref().filter(|_| live.is_some()).unwrap_or(&unseen);
                if target.deletion_policy.recycles() {
                    let released =
                        list(status.other_tables.iter().filter(|it| it.released).map(|it| &it.name));
                    guard::approved_deletion(&guard, &record, &ruling, &released, &mut subject);
                }
                let own = format!("{}/{name}", resource.namespace().unwrap_or_default());
                let group = Group { own: &own, target, status, record: &record };
                subject.findings.extend(group.conflicts(new));
                if let Some(doubt) = group.doubt(new) {
                    subject.comparison = Comparison::Impossible(doubt);
                }
            }
            subject.comparison = guard::with_own(subject.comparison, &subject.changes);
        }
        section.findings.sort_by_key(|finding| finding.severity);
        subject.title = if is_fleet { name } else { subject.title };
        let section = sections.find(new, section);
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
    record: &Record,
    files: &Compiled,
) -> Option<&'a str> {
    let id = resource.spec.approval().filter(|_| guard.approved.is_none())?;
    let without = guard.judge(record, files);
    (without.id.as_deref() == Some(id) && without.clearance == Clearance::Safe).then_some(id)
}

/// What status says of the table group, beside the tables in the record.
struct Group<'a> {
    /// The resource's `NAMESPACE/NAME`.
    own: &'a str,
    target: &'a Target,
    status: &'a TcaplusStatus,
    record: &'a Record,
}

impl Group<'_> {
    /// The group's other tables that the files declare. A live one hides its namesakes in the bin.
    fn namesakes(&self, files: &Checked) -> Vec<&OtherTable> {
        let is_new = |table: &str| files.declares(table) && self.record.in_force().table(table).is_none();
        let mut others = Vec::from_iter(self.status.other_tables.iter().filter(|other| is_new(&other.name)));
        others.sort_by_key(|other| (&other.name, other.recycled, self.is_anothers(other)));
        others.dedup_by_key(|other| &other.name);
        others
    }

    fn is_anothers(&self, table: &OtherTable) -> bool {
        table.owner.as_deref().is_some_and(|owner| owner != self.own)
    }

    fn conflicts(&self, files: &Checked) -> Vec<Finding> {
        let taken = self
            .namesakes(files)
            .into_iter()
            .filter(|it| self.is_anothers(it) && it.owner != self.target.adopt_from);
        Vec::from_iter(taken.map(|table| {
            Finding::error(format!(
                "table {} is owned by Tcaplus {}; to take it over, name that in spec.target.adoptFrom",
                table.name,
                table.owner.as_deref().unwrap_or_default()
            ))
        }))
    }

    /// Why the operator, which reads the service, may rule otherwise.
    fn doubt(&self, files: &Checked) -> Option<String> {
        const TO_KNOW: &str = "deploy the files with spec.suspend: true, and status shows the verdict";
        let Self { status, record, .. } = self;
        let in_state =
            |state| status.tables.iter().filter(move |it| it.state == Some(state)).map(|it| &it.name);
        let held = status.plan.iter().flat_map(|plan| &plan.changes);
        let unrecorded = held.filter(|it| it.rule == Rule::RecordLost.id()).map(|it| &it.table);
        let drifted = list(in_state(TableState::Drifted).chain(unrecorded));
        if !drifted.is_empty() {
            return Some(format!("what is live differs from the record for {drifted}; {TO_KNOW}"));
        }
        let others = self.namesakes(files).into_iter();
        let unknown = others.filter(|it| !record.knows(&it.name) || self.is_anothers(it)).map(|it| &it.name);
        let disputed = in_state(TableState::Conflict).filter(|table| files.declares(table));
        let unknown = list(BTreeSet::from_iter(unknown.chain(disputed)));
        if !unknown.is_empty() {
            return Some(format!(
                "the table group or its recycle bin already holds {unknown}, and only the service has the schema; {TO_KNOW}"
            ));
        }
        let is_listed = status.record.is_some() && status.other_tables.len() < MOST_TABLES;
        (!is_listed && files.table_names().any(|table| !record.knows(table)))
            .then(|| format!("status does not say which tables the group holds; {TO_KNOW}"))
    }
}

fn belongs_to(checked: &Checked, resource: &Tcaplus) -> bool {
    let (Name { namespace, name }, wanted) = match checked.input.declared().map(|declared| &declared.owner) {
        Some(Owner::Tcaplus(found)) => (found, resource.metadata.name.as_deref()),
        Some(Owner::ConfigMap(found)) => (found, resource.spec.config_map_name()),
        None => return false,
    };
    Some(name.as_str()) == wanted && (namespace.is_none() || *namespace == resource.metadata.namespace)
}
