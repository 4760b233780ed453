//! Says once what is wrong with many resources.

use std::{
    cmp::Reverse,
    fmt::{self, Display},
};

use kube::ResourceExt;
use tcaplus_api::Tcaplus;
use tcaplus_schema::Printable;

use super::state;
use crate::{
    console::{STRONG, count, list},
    group::group_by,
};

/// A resource, with a reason and a message.
pub type Complaint<'a> = (&'a Tcaplus, (&'a str, &'a str));

pub struct Problem<'a> {
    pub reason: &'a str,
    /// As the first resource has it.
    pub message: &'a str,
    pub resources: Vec<&'a Tcaplus>,
}

/// Stalls first, since the rest often wait for them; then the most widespread.
pub fn group<'a>(complaints: impl IntoIterator<Item = Complaint<'a>>) -> Vec<Problem<'a>> {
    let groups =
        group_by(complaints, |(resource, (reason, message))| (reason, impersonal(resource, message)));
    let mut problems = Vec::from_iter(groups.into_iter().map(|((reason, _), members)| {
        let (_, (_, message)) = members[0];
        Problem { reason, message, resources: members.into_iter().map(|(resource, _)| resource).collect() }
    }));
    problems.sort_by_key(|Problem { resources, .. }| {
        (state::stall(resources[0]).is_none(), Reverse(resources.len()))
    });
    problems
}

/// Two messages are the same problem if each only quotes its own ConfigMap, namespace or table group.
fn impersonal(resource: &Tcaplus, message: &str) -> String {
    let own = [
        resource.spec.config_map_name().map(|name| format!("ConfigMap {name:?}")),
        resource.spec.target.as_ref().map(|target| format!("table group {:?}", target.table_group_id)),
        resource.namespace().map(|namespace| format!("namespace {namespace}.")),
    ];
    own.iter().flatten().fold(message.to_owned(), |message, own| message.replace(own, ""))
}

pub fn shown(problems: &[Problem<'_>], with_namespaces: bool) -> impl Display {
    let name =
        move |resource: &&Tcaplus| if with_namespaces { state::title(resource) } else { resource.name_any() };
    fmt::from_fn(move |f| {
        problems.iter().try_for_each(|Problem { reason, message, resources }| {
            let (number, names) = (count(resources.len(), "resource"), list(resources.iter().map(name)));
            writeln!(
                f,
                "{STRONG}{}{STRONG:#}, {number}: {names}\n  {}",
                Printable(reason),
                Printable(message)
            )
        })
    })
}
