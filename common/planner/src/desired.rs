//! What the user asks for.

use std::sync::Arc;

use tcaplus_api::{CHANGE_CAUSE_ANNOTATION, HeldPlan, Reservation, Target, Tcaplus, Window};
use tcaplus_schema::{Compiled, Schema};

use crate::{guard::Guard, hash::hex_digest, record::migration};

/// A resource's spec and files.
#[derive(Clone, Debug)]
pub struct Desired {
    pub(crate) name: String,
    pub(crate) uid: String,
    /// `None` while the resource is being deleted, when it wants no table.
    pub(crate) files: Option<Arc<Compiled>>,
    pub(crate) digest: String,
    pub(crate) target: Target,
    pub(crate) guard: Guard,
    pub(crate) is_suspended: bool,
    pub(crate) has_servers: bool,
    pub(crate) windows: Vec<Window>,
    /// Those of the ConfigMap and the resource.
    pub(crate) change_causes: [Option<String>; 2],
    /// Stands for the present spec and files.
    pub(crate) revision: String,
    /// The plan that an earlier release was holding, which keeps its id.
    pub(crate) held_before: Option<HeldPlan>,
}

impl Desired {
    /// `files` comes with its digest, and is `None` for a resource that is being deleted.
    pub fn new(resource: &Tcaplus, files: Option<(Arc<Compiled>, &str)>) -> Self {
        let Tcaplus { metadata, spec, .. } = resource;
        let (files, digest) = files.unzip();
        let digest = digest.unwrap_or_default();
        Self {
            name: [&metadata.namespace, &metadata.name].map(|it| it.as_deref().unwrap_or_default()).join("/"),
            uid: metadata.uid.clone().unwrap_or_default(),
            files,
            digest: digest.into(),
            target: spec.target.clone().unwrap_or_default(),
            guard: Guard::of(spec),
            is_suspended: spec.is_suspended(),
            has_servers: spec.servers.is_some(),
            windows: spec.windows.clone(),
            change_causes: [
                None,
                metadata.annotations.as_ref().and_then(|all| all.get(CHANGE_CAUSE_ANNOTATION).cloned()),
            ],
            revision: hex_digest(&format!("{} {digest}", metadata.generation.unwrap_or_default()), 10),
            held_before: migration::held_plan(resource),
        }
    }

    /// The same, with the change cause of the ConfigMap that the files came from.
    #[must_use]
    pub fn caused_by(mut self, cause: Option<&str>) -> Self {
        self.change_causes[0] = cause.map(Into::into);
        self
    }

    /// That of the files. It is empty while the resource is being deleted.
    pub fn digest(&self) -> &str {
        &self.digest
    }

    /// `NAMESPACE/NAME`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// `spec.target`.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// The tables of the files.
    pub fn schema(&self) -> Option<&Schema> {
        self.files.as_ref().map(|files| &files.schema)
    }

    /// The resource that `adoptFrom` names, unless that is this one.
    pub fn predecessor(&self) -> Option<&str> {
        self.target.adopt_from.as_deref().filter(|other| *other != self.name && self.files.is_some())
    }

    pub(crate) fn declares(&self, table: &str) -> bool {
        self.schema().is_some_and(|schema| schema.table(table).is_some())
    }

    pub(crate) fn capacity(&self, table: &str) -> Reservation {
        self.target.capacity.as_ref().map_or(Reservation::default(), |capacity| capacity.of(table))
    }
}
