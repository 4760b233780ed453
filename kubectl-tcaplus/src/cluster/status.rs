//! `status`: a resource's tables, held changes and next step.

use std::fmt::{self, Formatter};

use anyhow::Result;
use jiff::Timestamp;
use kube::ResourceExt;
use tcaplus_api::{DeletionPolicy, HeldPlan, TableNote, TableStatus, Tcaplus, TcaplusStatus};
use tcaplus_schema::{Printable, Rule, Verdict};

use super::{
    clock, next,
    state::{self, Approval, Plan, is_current},
};
use crate::{
    console::{self, BAD, GOOD, HELD, STRONG},
    outcome::Outcome,
    output::text,
};

pub fn status(resource: &Tcaplus) -> Result<Outcome> {
    let unseen = TcaplusStatus::default();
    console::print(fmt::from_fn(|f| describe(f, resource, resource.status.as_ref().unwrap_or(&unseen))))?;
    Ok(Outcome::Fine)
}

fn describe(f: &mut Formatter<'_>, resource: &Tcaplus, status: &TcaplusStatus) -> fmt::Result {
    write!(f, "{STRONG}{}/{}{STRONG:#}: ", resource.namespace().unwrap_or_default(), resource.name_any())?;
    match state::stall(resource).or(status.ready()) {
        Some(ready) => {
            let (style, state) = match state::stall(resource) {
                None if !is_current(resource) => (HELD, "out of date"),
                None if state::is_ready(resource) => (GOOD, "ready"),
                _ => (BAD, "not ready"),
            };
            writeln!(
                f,
                "{style}{state}{style:#} ({})\n  {}",
                Printable(&ready.reason),
                Printable(&ready.message)
            )?;
        }
        None => writeln!(f, "{HELD}not seen by an operator yet{HELD:#}")?,
    }
    let now = Timestamp::now();
    let waiting = state::waiting(resource).map(|it| format!("for {}", state::awaited(it)));
    let since = state::since(resource).map(|since| clock::moment(since, now));
    let cause = status.history.first().and_then(|version| version.change_cause.clone());
    let sources = [
        ("ConfigMap", &status.config_map),
        ("Source", &status.source_digest),
        ("In force", &status.applied_digest),
        ("Change cause", &cause),
        ("Waiting", &waiting),
        ("Since", &since),
        (
            "Suspended",
            &resource.spec.is_suspended().then(|| "no table changes until spec.suspend is unset".into()),
        ),
        ("Approval", &approval(resource)),
        ("Deletion", &deletion(resource)),
        ("Unmanaged", &status.unmanaged_tables.map(unmanaged)),
    ];
    let rows = sources.into_iter().filter_map(|(label, value)| Some([format!("{label}:"), value.clone()?]));
    text::columns(f, &rows.collect::<Vec<_>>())?;

    if !status.tables.is_empty() {
        writeln!(f, "\n{STRONG}Tables{STRONG:#}")?;
        text::columns(f, &status.tables.iter().map(row).collect::<Vec<_>>())?;
    }
    notes(f, "Retained", &status.retained, status.retained_omitted)?;
    notes(f, "Pending", &status.pending, status.pending_omitted)?;
    match state::plan(resource) {
        Some(Plan::Held(plan)) => {
            writeln!(f, "\n{STRONG}Held changes{STRONG:#}")?;
            held_changes(f, plan)?;
        }
        Some(Plan::Kept(HeldPlan { id: Some(id), .. })) => {
            let (name, namespace) = (resource.name_any(), resource.namespace().unwrap_or_default());
            let command = format!("kubectl tcaplus approve {name} -n {namespace} --plan {}", Printable(id));
            writeln!(f, "\nTo remove what is retained, with its data: {command}")?;
        }
        _ => {}
    }
    writeln!(f, "\n{STRONG}Next:{STRONG:#} {}", Printable(&next::step(&[resource], now)))
}

fn approval(resource: &Tcaplus) -> Option<String> {
    let (id, standing) = state::approval(resource)?;
    let words = match standing {
        Approval::Unseen => "set",
        Approval::Unused => "set and unused; it is spent once a table gains something",
        Approval::Deletion => &format!("the deletion plan: {}", state::deletion(resource)),
        Approval::Waiting => match state::waiting(resource) {
            Some(waiting) => &format!("approved; the loss waits for {}", state::awaited(waiting)),
            None => "approved; the loss has not begun",
        },
        Approval::UnderWay => "being carried out",
        Approval::Spent => "spent; it releases nothing more, and can be cleared",
    };
    Some(format!("{id:.80}, {words}"))
}

fn deletion(resource: &Tcaplus) -> Option<String> {
    let id = state::deletion_plan(resource).filter(|id| resource.spec.approval() != Some(id))?;
    Some(match resource.spec.target.as_ref()?.deletion_policy {
        DeletionPolicy::Ephemeral => {
            format!("moves the tables that it created to the recycle bin; all, once {id} is approved")
        }
        _ => format!("leaves the tables live, unless {id} is approved"),
    })
}

fn unmanaged(tables: i64) -> String {
    format!("{} in the group that no resource manages", console::count(tables as usize, "table"))
}

fn notes(f: &mut Formatter<'_>, title: &str, notes: &[TableNote], omitted: Option<i64>) -> fmt::Result {
    if !notes.is_empty() {
        writeln!(f, "\n{STRONG}{title}{STRONG:#}")?;
        text::columns(
            f,
            &Vec::from_iter(notes.iter().map(|note| [note.table.clone(), note.message.clone()])),
        )?;
    }
    omitted.map_or(Ok(()), |omitted| writeln!(f, "  and {omitted} more"))
}

fn row(table: &TableStatus) -> [String; 6] {
    [
        table.name.clone(),
        format!("{:?}", table.type_).to_uppercase(),
        table.primary_key.join(", "),
        table.id.clone().unwrap_or_default(),
        table.state.map(|state| format!("{state:?}")).unwrap_or_default(),
        table.error.clone().unwrap_or_default(),
    ]
}

pub fn held_changes(f: &mut Formatter<'_>, plan: &HeldPlan) -> fmt::Result {
    // A newer operator may have rules that this command does not know.
    let otherwise = if plan.id.is_some() { Verdict::NeedsApproval } else { Verdict::Incompatible };
    for change in &plan.changes {
        let verdict = change.rule.parse().map_or(otherwise, Rule::verdict);
        text::change(f, (verdict, &verdict.to_string()), &change.rule, &change.message)?;
        writeln!(f)?;
    }
    match plan.omitted {
        Some(omitted @ 1..) => writeln!(f, "  and {omitted} more, which `kubectl tcaplus plan` lists"),
        _ => Ok(()),
    }
}
