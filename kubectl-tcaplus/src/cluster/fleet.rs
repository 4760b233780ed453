//! `status` for many resources: a row for each, and each problem once.

use std::fmt::{self, Formatter};

use anyhow::Result;
use kube::ResourceExt;
use serde_json::{Value, json};
use tcaplus_api::{Tcaplus, TcaplusStatus};
use tcaplus_schema::Printable;

use super::{
    problems::{self, Problem},
    session::Session,
    state::{self, Approval, Plan},
};
use crate::{
    args::Selection,
    console::{self, count},
    outcome::Outcome,
    output::{View, print_json, text},
};

pub fn fleet(session: &Session, selection: &Selection, view: View) -> Result<Outcome> {
    let resources = session.select(selection)?;
    let unready = resources.iter().filter(|resource| !state::is_ready(resource));
    let problems = problems::group(unready.map(|resource| (resource, state::condition(resource))));
    match view {
        View::Json => print_json(&json!({
            "resources": Value::from_iter(resources.iter().map(as_json)),
            "problems": Value::from_iter(problems.iter().map(problem_as_json)),
        }))?,
        View::Text if resources.is_empty() => {
            console::note(format_args!("there are no {}", Printable(&session.describe(selection))))
        }
        View::Text => {
            console::print(fmt::from_fn(|f| describe(f, &resources, &problems, session.is_everywhere)))?
        }
    }
    Ok(Outcome::Fine)
}

fn describe(
    f: &mut Formatter<'_>,
    resources: &[Tcaplus],
    problems: &[Problem<'_>],
    with_namespaces: bool,
) -> fmt::Result {
    let mut rows = vec![
        ["NAMESPACE", "NAME", "GROUP", "TABLES", "READY", "REASON", "IN FORCE", "NOTES"].map(String::from),
    ];
    rows.extend(resources.iter().map(row));
    if !with_namespaces {
        rows.iter_mut().for_each(|row| row[0].clear());
    }
    text::columns(f, &rows)?;
    let ready = resources.iter().filter(|resource| state::is_ready(resource)).count();
    writeln!(f, "\n{ready} of {} ready", count(resources.len(), "resource"))?;
    if !problems.is_empty() {
        write!(f, "\n{}", problems::shown(problems, with_namespaces))?;
    }
    Ok(())
}

fn row(resource: &Tcaplus) -> [String; 8] {
    let unseen = TcaplusStatus::default();
    let status = resource.status.as_ref().unwrap_or(&unseen);
    let or_dash = |cell: Option<String>| cell.unwrap_or_else(|| "-".into());
    let total = |listed: usize, omitted: Option<i64>| {
        Some(listed as i64 + omitted.unwrap_or(0)).filter(|all| *all > 0)
    };
    let notes = [
        resource.metadata.deletion_timestamp.as_ref().map(|_| "being deleted".into()),
        resource.spec.is_suspended().then(|| "suspended".into()),
        total(status.retained.len(), status.retained_omitted).map(|all| format!("{all} retained")),
        total(status.pending.len(), status.pending_omitted).map(|all| format!("{all} pending")),
        status.unmanaged_tables.map(|tables| format!("{tables} unmanaged")),
        matches!(state::approval(resource), Some((_, Approval::Unused))).then(|| "unused approval".into()),
        matches!(state::approval(resource), Some((_, Approval::Deletion)))
            .then(|| "deletion approved".into()),
    ];
    [
        resource.namespace().unwrap_or_default(),
        resource.name_any(),
        or_dash(resource.spec.target.as_ref().map(|target| target.table_group_id.clone())),
        or_dash(status.table_count.map(|tables| tables.to_string())),
        if state::is_ready(resource) { "True" } else { "False" }.into(),
        state::condition(resource).0.into(),
        or_dash(
            status
                .applied_digest
                .as_ref()
                .map(|digest| format!("{:.12}", digest.trim_start_matches("sha256:"))),
        ),
        Vec::from_iter(notes.into_iter().flatten()).join(", "),
    ]
}

fn as_json(resource: &Tcaplus) -> Value {
    let ((reason, message), plan) = (state::condition(resource), state::plan(resource));
    // The record is long, and is for the guard alone.
    let status = resource.status.clone().map(|status| TcaplusStatus { record: None, ..status });
    json!({
        "namespace": resource.namespace(),
        "name": resource.name_any(),
        "tableGroupId": resource.spec.target.as_ref().map(|target| &target.table_group_id),
        "ready": state::is_ready(resource),
        "stalled": state::stall(resource).is_some(),
        "reason": reason,
        "message": message,
        "id": if let Some(Plan::Held(plan)) = plan { plan.id.as_ref() } else { None },
        "removalId": if let Some(Plan::Kept(plan)) = plan { plan.id.as_ref() } else { None },
        "approval": state::approval(resource).map(|(id, state)| json!({ "id": id, "state": state })),
        "status": status,
    })
}

fn problem_as_json(Problem { reason, message, resources }: &Problem<'_>) -> Value {
    let titles = Value::from_iter(resources.iter().copied().map(state::title));
    json!({ "reason": reason, "message": message, "count": resources.len(), "resources": titles })
}
