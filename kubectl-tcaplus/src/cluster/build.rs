//! `--files`: what the tables lack for a build of the game servers.

use tcaplus_api::Tcaplus;
use tcaplus_planner::unmet_needs;
use tcaplus_schema::Schema;

use super::problems::{self, NOT_LIVE, Problem};
use crate::console::list;

/// The files that the servers were built from.
#[derive(Clone, Copy)]
pub struct Build<'a> {
    pub schema: &'a Schema,
    pub digest: &'a str,
}

/// The resources in which a build may not start, each with the cause.
#[derive(Default)]
pub struct Lacks<'a>(Vec<(&'a Tcaplus, String)>);

impl Build<'_> {
    pub(super) fn unmet_needs(self, resource: &Tcaplus) -> Vec<String> {
        unmet_needs(resource, self.schema)
    }

    pub(super) fn may_start(self, resource: &Tcaplus) -> bool {
        self.unmet_needs(resource).is_empty()
    }

    pub(super) fn lacks<'a>(self, resources: impl IntoIterator<Item = &'a Tcaplus>) -> Lacks<'a> {
        let all = resources.into_iter().map(|resource| (resource, list(self.unmet_needs(resource))));
        Lacks(all.filter(|(_, unmet)| !unmet.is_empty()).collect())
    }
}

impl<'a> Lacks<'a> {
    pub fn resources(&self) -> Vec<&'a Tcaplus> {
        self.0.iter().map(|(resource, _)| *resource).collect()
    }

    pub fn problems(&self) -> Vec<Problem<'_>> {
        problems::group(self.0.iter().map(|(resource, unmet)| (*resource, (NOT_LIVE, unmet.as_str()))))
    }
}
