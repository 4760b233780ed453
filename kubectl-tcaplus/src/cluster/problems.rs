//! Says once what is wrong with many resources.

use std::{
    cmp::Reverse,
    fmt::{self, Display},
};

use jiff::Timestamp;
use kube::ResourceExt;
use tcaplus_api::{Tcaplus, WaitingFor};
use tcaplus_schema::Printable;

use super::{next, state};
use crate::{
    console::{STRONG, count, list},
    group::group_by,
};

/// In place of a reason: the tables lack something of `--files`.
pub const NOT_LIVE: &str = "NotLive";

/// A resource, with a reason and a message.
pub type Complaint<'a> = (&'a Tcaplus, (&'a str, &'a str));

pub struct Problem<'a> {
    pub reason: &'a str,
    /// As the first resource has it.
    pub message: &'a str,
    pub resources: Vec<&'a Tcaplus>,
}

impl Problem<'_> {
    /// `None` where that follows from another problem of these resources.
    pub fn next(&self, now: Timestamp) -> Option<String> {
        let (reason, message) = state::condition(self.resources[0]);
        if reason == self.reason && message.starts_with(self.message) {
            return Some(next::step(&self.resources, now));
        }
        let has_other_files = self.reason == NOT_LIVE && self.resources.iter().any(|it| state::is_ready(it));
        has_other_files.then(|| "deploy files that have this, or start another build".into())
    }

    pub fn names(&self, with_namespaces: bool) -> String {
        list(self.resources.iter().map(|it| if with_namespaces { state::title(it) } else { it.name_any() }))
    }
}

/// Each resource's own reason and message.
pub fn of<'a>(resources: impl IntoIterator<Item = &'a Tcaplus>) -> Vec<Problem<'a>> {
    group(resources.into_iter().map(|resource| (resource, state::condition(resource))))
}

/// Stalls first, since the rest often wait for them; then the most widespread.
pub fn group<'a>(complaints: impl IntoIterator<Item = Complaint<'a>>) -> Vec<Problem<'a>> {
    let groups =
        group_by(complaints, |(resource, (reason, message))| (reason, impersonal(resource, message)));
    let mut problems = Vec::from_iter(groups.into_iter().map(|((reason, _), members)| {
        let (first, (_, message)) = members[0];
        let message = if members.len() > 1 { without_pods(first, message) } else { message };
        Problem { reason, message, resources: members.into_iter().map(|(resource, _)| resource).collect() }
    }));
    problems.sort_by_key(|Problem { resources, .. }| {
        (state::stall(resources[0]).is_none(), Reverse(resources.len()))
    });
    problems
}

/// Two messages are the same problem if each only quotes its own ConfigMap, namespace, table group or pods.
fn impersonal(resource: &Tcaplus, message: &str) -> String {
    let message = without_pods(resource, message);
    let own = [
        resource.spec.config_map_name().map(|name| format!("ConfigMap {name:?}")),
        resource.spec.target.as_ref().map(|target| format!("table group {:?}", target.table_group_id)),
        resource.namespace().map(|namespace| format!("namespace {namespace}.")),
    ];
    own.iter().flatten().fold(message.to_owned(), |message, own| message.replace(own, ""))
}

/// The names of the old pods end the message.
fn without_pods<'m>(resource: &Tcaplus, message: &'m str) -> &'m str {
    const BEFORE_NAMES: &str = " to end";
    let is_about_pods = state::waiting(resource).is_some_and(|it| it.cause == WaitingFor::Servers);
    message
        .find(BEFORE_NAMES)
        .filter(|_| is_about_pods)
        .map_or(message, |at| &message[..at + BEFORE_NAMES.len()])
}

pub fn shown(problems: &[Problem<'_>], with_namespaces: bool, now: Timestamp) -> impl Display {
    fmt::from_fn(move |f| {
        problems.iter().try_for_each(|problem @ Problem { reason, message, resources }| {
            let (number, names) = (count(resources.len(), "resource"), problem.names(with_namespaces));
            writeln!(
                f,
                "{STRONG}{}{STRONG:#}, {number}: {names}\n  {}",
                Printable(reason),
                Printable(message)
            )?;
            problem
                .next(now)
                .map_or(Ok(()), |next| writeln!(f, "  {STRONG}Next:{STRONG:#} {}", Printable(&next)))
        })
    })
}
