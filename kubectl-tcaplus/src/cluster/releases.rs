//! `history` for many resources: each release once, with the realms that it has reached.

use std::fmt::{self, Formatter};

use anyhow::Result;
use jiff::Timestamp;
use kube::ResourceExt;
use serde_json::{Value, json};
use tcaplus_api::{AppliedChange, AppliedVersion, Tcaplus};
use tcaplus_schema::Printable;

use super::state;
use crate::{
    console::{self, HELD, STRONG, count, list},
    group::group_by,
    outcome::Outcome,
    output::{View, print_json},
};

/// A resource's versions with one digest, in a row and newest first. A removal may follow its additions.
type Stay<'a> = (&'a Tcaplus, &'a [AppliedVersion]);

/// One set of files on its way through the fleet. A return to them is another release.
struct Release<'a> {
    digest: &'a str,
    stays: Vec<Stay<'a>>,
}

pub fn releases(resources: &[Tcaplus], view: View) -> Result<Outcome> {
    let releases = newest_first(resources);
    let is_partly_applied = |it: &&Tcaplus| it.status.as_ref().is_some_and(|it| it.partly_applied.is_some());
    let partly = list(resources.iter().filter(is_partly_applied).map(Tcaplus::name_any));
    match view {
        View::Json => print_json(&json!({
            "releases": Value::from_iter(releases.iter().map(Release::as_json)),
            "resources": Value::from_iter(resources.iter().map(as_json)),
        }))?,
        View::Text if releases.is_empty() && partly.is_empty() => {
            console::print("there is no history yet; it starts with the next version that is applied\n")?
        }
        View::Text => console::print(fmt::from_fn(|f| {
            if !partly.is_empty() {
                writeln!(f, "{HELD}partly applied{HELD:#} in {partly}")?;
            }
            releases.iter().try_for_each(|release| release.describe(f, resources.len()))
        }))?,
    }
    Ok(Outcome::Fine)
}

fn history(resource: &Tcaplus) -> &[AppliedVersion] {
    resource.status.as_ref().map_or(&[], |status| &status.history)
}

/// A resource joins the latest release of its files, unless it has been past that one.
fn newest_first(resources: &[Tcaplus]) -> Vec<Release<'_>> {
    let mut stays = Vec::new();
    for (realm, resource) in resources.iter().enumerate() {
        let own = history(resource).chunk_by(|a, b| a.digest == b.digest).rev().enumerate();
        stays.extend(
            own.map(|(turn, versions)| (versions[versions.len() - 1].applied_at.0, turn, realm, versions)),
        );
    }
    stays.sort_by_key(|&(arrival, turn, ..)| (arrival, turn));
    let (mut releases, mut passed) = (Vec::<Release<'_>>::new(), vec![0; resources.len()]);
    for (_, _, realm, versions) in stays {
        let digest = versions[0].digest.as_str();
        let latest = (passed[realm]..releases.len()).rfind(|index| releases[*index].digest == digest);
        let index = latest.unwrap_or(releases.len());
        if latest.is_none() {
            releases.push(Release { digest, stays: Vec::new() });
        }
        releases[index].stays.push((&resources[realm], versions));
        passed[realm] = index + 1;
    }
    releases.reverse();
    releases
}

impl<'a> Release<'a> {
    fn versions(&self) -> impl Iterator<Item = &'a AppliedVersion> {
        self.stays.iter().flat_map(|(_, versions)| versions.iter().rev())
    }

    fn span(&self) -> [Timestamp; 2] {
        let times = || self.versions().map(|version| version.applied_at.0);
        [times().min(), times().max()].map(Option::unwrap_or_default)
    }

    fn distinct(&self, text: fn(&'a AppliedVersion) -> Option<&'a String>) -> Vec<&'a String> {
        group_by(self.versions().filter_map(text), |text| text).into_iter().map(|(text, _)| text).collect()
    }

    fn causes(&self) -> Vec<&'a String> {
        self.distinct(|version| version.change_cause.as_ref())
    }

    fn approvals(&self) -> Vec<&'a String> {
        self.distinct(|version| version.changes.approved_plan.as_ref())
    }

    /// Each once, with the resources that list it.
    fn changes(&self) -> Vec<(&'a AppliedChange, Vec<&'a Tcaplus>)> {
        let all = self.stays.iter().flat_map(|(resource, versions)| {
            versions
                .iter()
                .rev()
                .flat_map(|version| &version.changes.changes)
                .map(|change| (*resource, change))
        });
        let with_resources = |(change, members): (_, Vec<(&'a Tcaplus, _)>)| {
            let mut resources = Vec::from_iter(members.into_iter().map(|(resource, _)| resource));
            resources.dedup_by_key(|resource| resource.name_any());
            (change, resources)
        };
        group_by(all, |(_, change)| change).into_iter().map(with_resources).collect()
    }

    /// The most changes that a resource has made and does not list.
    fn omitted(&self) -> i64 {
        let omitted = |it: &AppliedVersion| it.changes.change_count - it.changes.changes.len() as i64;
        self.stays.iter().map(|(_, versions)| versions.iter().map(omitted).sum()).max().unwrap_or(0)
    }

    fn describe(&self, f: &mut Formatter<'_>, selected: usize) -> fmt::Result {
        let [first, last] = self.span();
        write!(f, "{STRONG}{first}{STRONG:#}  {}", Printable(self.digest))?;
        if let approvals @ [_, ..] = &self.approvals()[..] {
            write!(f, "  {HELD}approved{HELD:#} as {}", Printable(&list(approvals)))?;
        }
        let names = list(self.stays.iter().map(|(resource, _)| resource.name_any()));
        writeln!(f, "\n  In {} of {} by {last}: {names}", self.stays.len(), count(selected, "resource"))?;
        if let causes @ [_, ..] = &self.causes()[..] {
            writeln!(f, "  Cause: {}", Printable(&list(causes)))?;
        }
        let changes = self.changes();
        for (change, resources) in &changes {
            write!(f, "  {} [{}]", Printable(&change.message), Printable(&change.rule))?;
            if resources.len() < self.stays.len() {
                write!(f, " in {}", list(resources.iter().map(|resource| resource.name_any())))?;
            }
            writeln!(f)?;
        }
        match self.omitted() {
            more @ 1.. => writeln!(f, "  and up to {more} more"),
            _ if changes.is_empty() => writeln!(f, "  no change recorded"),
            _ => Ok(()),
        }
    }

    fn as_json(&self) -> Value {
        let [first, last] = self.span();
        json!({
            "digest": self.digest,
            "firstAppliedAt": first,
            "lastAppliedAt": last,
            "changeCauses": self.causes(),
            "approvedPlans": self.approvals(),
            "changes": Vec::from_iter(self.changes().into_iter().map(|(change, _)| change)),
            "resources": Value::from_iter(self.stays.iter().map(|(resource, _)| state::title(resource))),
        })
    }
}

fn as_json(resource: &Tcaplus) -> Value {
    json!({
        "namespace": resource.namespace(),
        "name": resource.name_any(),
        "history": history(resource),
        "partlyApplied": resource.status.as_ref().and_then(|status| status.partly_applied.as_ref()),
    })
}
