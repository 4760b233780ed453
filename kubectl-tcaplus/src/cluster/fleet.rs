//! `status` for many resources: a row for each, wave by wave, and each problem once.

use std::{
    collections::HashSet,
    fmt::{self, Formatter},
};

use anyhow::Result;
use jiff::Timestamp;
use kube::ResourceExt;
use serde_json::{Value, json};
use tcaplus_api::{Tcaplus, TcaplusStatus};
use tcaplus_schema::Printable;

use super::{
    build::Build,
    clock, next, page,
    problems::{self, Problem},
    session::Session,
    state::{self, Plan},
    waves,
};
use crate::{
    args::Selection,
    console::{self, STRONG, count},
    outcome::Outcome,
    output::{FleetView, print_json, text},
};

const HEADINGS: [&str; 10] =
    ["NAMESPACE", "NAME", "GROUP", "TABLES", "READY", "REASON", "WANTS", "HAS", "FOR", "NOTES"];

pub fn fleet(
    session: &Session,
    selection: &Selection,
    build: Option<Build<'_>>,
    view: FleetView,
) -> Result<Outcome> {
    let (resources, now) = (session.select(selection)?, Timestamp::now());
    let fleet = Fleet { resources: &resources, build, with_namespaces: session.is_everywhere, now };
    match view {
        FleetView::Json => print_json(&fleet.as_json())?,
        FleetView::Html => console::print_exactly(page::render(
            &resources,
            &session.describe(selection),
            build,
            session.is_everywhere,
            now,
        )?)?,
        FleetView::Text if resources.is_empty() => {
            console::note(format_args!("there are no {}", Printable(&session.describe(selection))))
        }
        FleetView::Text => console::print(fmt::from_fn(|f| fleet.describe(f)))?,
    }
    Ok(Outcome::Fine)
}

struct Fleet<'a> {
    resources: &'a [Tcaplus],
    build: Option<Build<'a>>,
    with_namespaces: bool,
    now: Timestamp,
}

impl Fleet<'_> {
    /// With a build, only the resources that lack something for it.
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let lacks = self.build.map(|build| build.lacks(self.resources));
        let shown = lacks.as_ref().map_or_else(|| self.resources.iter().collect(), |lacks| lacks.resources());
        if !shown.is_empty() {
            self.table(f, &shown)?;
            writeln!(f)?;
        }
        let all = count(self.resources.len(), "resource");
        match self.build {
            Some(_) => writeln!(f, "{} of {all} ready for this build", self.resources.len() - shown.len())?,
            None => writeln!(f, "{} of {all} ready", shown.iter().filter(|it| state::is_ready(it)).count())?,
        }
        let own = problems::of(shown.into_iter().filter(|resource| !state::is_at_rest(resource)));
        let problems = Vec::from_iter(lacks.iter().flat_map(|lacks| lacks.problems()).chain(own));
        if !problems.is_empty() {
            write!(f, "\n{}", problems::shown(&problems, self.with_namespaces, self.now))?;
        }
        Ok(())
    }

    /// The waves share their columns.
    fn table(&self, f: &mut Formatter<'_>, shown: &[&Tcaplus]) -> fmt::Result {
        let shown: HashSet<_> = shown.iter().copied().map(state::title).collect();
        let mut waves = waves::in_order(self.resources);
        waves.iter_mut().for_each(|wave| wave.resources.retain(|it| shown.contains(&state::title(it))));
        waves.retain(|wave| !wave.resources.is_empty());

        let mut rows = vec![HEADINGS.map(String::from)];
        rows.extend(waves.iter().flat_map(|wave| &wave.resources).map(|resource| self.row(resource)));
        if !self.with_namespaces {
            rows.iter_mut().for_each(|row| row[0].clear());
        }
        let table = fmt::from_fn(|f| text::columns(f, &rows)).to_string();
        let (mut lines, has_waves) = (table.split_inclusive('\n'), waves::has_waves(self.resources));
        f.write_str(lines.next().unwrap_or_default())?;
        for wave in &waves {
            if has_waves {
                writeln!(f, "{STRONG}{}{STRONG:#}", Printable(&wave.title(self.with_namespaces)))?;
            }
            lines.by_ref().take(wave.resources.len()).try_for_each(|line| f.write_str(line))?;
        }
        Ok(())
    }

    fn row(&self, resource: &Tcaplus) -> [String; 10] {
        let [wants, has] = state::wants_and_has(resource);
        let waiting = state::waiting(resource).map(|it| format!("waits for {}", state::awaited(it)));
        [
            resource.namespace(),
            Some(resource.name_any()),
            resource.spec.target.as_ref().map(|target| target.table_group_id.clone()),
            resource.status.as_ref().and_then(|status| status.table_count).map(|tables| tables.to_string()),
            Some(if state::is_ready(resource) { "True" } else { "False" }.into()),
            Some(state::condition(resource).0.into()),
            wants,
            has,
            state::since(resource).map(|since| clock::age(since, self.now)),
            Some(Vec::from_iter(state::notes(resource).into_iter().chain(waiting)).join(", ")),
        ]
        .map(|cell| cell.unwrap_or_else(|| "-".into()))
    }

    fn as_json(&self) -> Value {
        let problems = problems::of(self.resources.iter().filter(|resource| !state::is_ready(resource)));
        let problem = |it @ Problem { reason, message, resources }: &Problem<'_>| {
            let titles = Value::from_iter(resources.iter().copied().map(state::title));
            json!({ "reason": reason, "message": message, "count": resources.len(), "resources": titles, "next": it.next(self.now) })
        };
        let wave = |wave: waves::Wave<'_>| {
            let titles = Value::from_iter(wave.resources.iter().copied().map(state::title));
            json!({ "title": wave.title(self.with_namespaces), "resources": titles })
        };
        json!({
            "resources": Value::from_iter(self.resources.iter().map(|resource| self.resource_as_json(resource))),
            "problems": Value::from_iter(problems.iter().map(problem)),
            "waves": Value::from_iter(waves::in_order(self.resources).into_iter().map(wave)),
        })
    }

    fn resource_as_json(&self, resource: &Tcaplus) -> Value {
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
            "since": state::since(resource),
            "next": next::step(&[resource], self.now),
            "lacks": self.build.map(|build| build.unmet_needs(resource)),
            "id": if let Some(Plan::Held(plan)) = plan { plan.id.as_ref() } else { None },
            "removalId": if let Some(Plan::Kept(plan)) = plan { plan.id.as_ref() } else { None },
            "approval": state::approval(resource).map(|(id, state)| json!({ "id": id, "state": state })),
            "status": status,
        })
    }
}
