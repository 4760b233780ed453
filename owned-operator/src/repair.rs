//! Makes the template's ConfigMap equal to the template, and checks what was stored.

use std::{cell::RefCell, rc::Rc, time::Instant};

use k8s_openapi::api::core::v1::ConfigMap;
use kube::ResourceExt;
use tcaplus_api::{ConfigMapTemplate, Reason};
use tcaplus_operator::{ApiError, Freshness, Loaded, Resource, Source};

use crate::{
    config_map::ConfigMaps,
    disputes::{Disputes, Revision, Wait},
    drift::Drift,
    ownership::{OwningResource, Standing},
};

pub struct Repair<'a> {
    pub config_maps: &'a ConfigMaps<'a>,
    pub resource: &'a Resource,
    pub template: &'a ConfigMapTemplate,
    pub source: Rc<Source>,
    pub disputes: &'a RefCell<Disputes>,
}

impl Repair<'_> {
    /// Creates, adopts or repairs the ConfigMap.
    pub async fn run(self, freshness: Freshness<'_>) -> Result<Loaded, ApiError> {
        let (resource, owner) = (self.resource, OwningResource::of(self.resource));
        if let Some(stored) = self.write_unread(freshness).await
            && !Drift::of(Some(&stored), self.template).is_in_data()
        {
            return Ok(self.files(&stored));
        }

        let existing = self.config_maps.get(&self.template.name).await?;
        let standing = existing.as_ref().map(|existing| owner.standing(existing));
        if let Some(Standing::Taken(message)) = standing {
            return Ok(conflict(message, false));
        }
        let desired = owner.desired(existing.as_ref().unwrap_or(&ConfigMap::default()), self.template);
        if existing.as_ref() == Some(&desired) {
            self.disputes.borrow_mut().found_in_order(&resource.key, Instant::now());
            return Ok(self.files(&desired));
        }
        if resource.spec.is_suspended() {
            return Ok(Loaded::Unwritten(self.source));
        }
        let drift = Drift::of(existing.as_ref(), self.template);
        if let Some(loaded) = self.put_off(existing.as_ref(), &drift) {
            return Ok(loaded);
        }
        // `--cascade=orphan` and our own release both leave a ConfigMap adoptable, and may be ahead of the store.
        if standing == Some(Standing::Adoptable) {
            let live = self.config_maps.live_resource().await?;
            if !live
                .is_some_and(|live| live.uid().as_deref() == Some(owner.uid) && live.spec == resource.spec)
            {
                return Err(ApiError::Refused { code: 409, message: "the resource has changed".into() });
            }
        }
        self.write(existing.as_ref(), desired, drift).await
    }

    /// The two common cases need no read first: a new resource, and an edit of a ConfigMap that the last reconcile
    /// left in order. Either write fails if things are otherwise, and the read then finds out how.
    async fn write_unread(&self, freshness: Freshness<'_>) -> Option<ConfigMap> {
        let Self { config_maps, resource, template, source, disputes } = self;
        if resource.spec.is_suspended() || disputes.borrow().is_open(&resource.key) {
            return None;
        }
        if resource.status().config_map.is_none() {
            return config_maps
                .create(&OwningResource::of(resource).desired(&ConfigMap::default(), template))
                .await
                .ok();
        }
        let edited =
            resource.is_edited() && resource.status().source_digest.as_deref() != Some(source.digest());
        config_maps.set_data_at(freshness.last_version.filter(|_| edited)?, template).await.ok()
    }

    /// What to go by, if the last repair is too recent for another.
    fn put_off(&self, existing: Option<&ConfigMap>, drift: &Drift) -> Option<Loaded> {
        let complaint = || {
            let author = existing.and_then(|existing| drift.author(existing));
            format!(
                "ConfigMap \"{}\" does not stay as the template has it: {} {} after each repair. Repairs now come \
                 ever more slowly. Stop that writer, or use spec.configMapRef.",
                self.template.name,
                author.map_or("another writer".into(), |manager| format!("the field manager {manager:?}")),
                drift.deed()
            )
        };
        let (disputes, key) = (&mut *self.disputes.borrow_mut(), &self.resource.key);
        Some(match (disputes.wait(key, &self.revision(), Instant::now(), complaint)?, existing) {
            (Wait::Undone(_), Some(_)) if drift.spares_the_files() => {
                disputes.leave_unrepaired(key);
                // No version of it is known to be in order, so no edit is written to it unread.
                Loaded::Files { source: self.source.clone(), version: String::new() }
            }
            (Wait::Undone(message) | Wait::Altered(message), _) => conflict(message, true),
        })
    }

    async fn write(
        &self,
        existing: Option<&ConfigMap>,
        desired: ConfigMap,
        drift: Drift,
    ) -> Result<Loaded, ApiError> {
        let name = &self.template.name;
        let (written, reason) = match existing {
            None => (self.config_maps.create(&desired).await, Reason::ConfigMapNotFound),
            Some(frozen) if frozen.immutable == Some(true) && drift.is_in_data() => {
                if frozen.metadata.deletion_timestamp.is_some() {
                    let problem =
                        "is immutable, and its finalizers keep it from being replaced. Remove them.";
                    return Ok(conflict(format!("ConfigMap \"{name}\" {problem}"), false));
                }
                (self.config_maps.recreate(desired).await, Reason::ConfigMapConflict)
            }
            Some(_) => (self.config_maps.replace(&desired).await, Reason::ConfigMapConflict),
        };
        let stored = match written {
            Ok(stored) => stored,
            Err(error) => return refused(error, reason, &format!("ConfigMap \"{name}\" cannot be written")),
        };

        let by_admission = Drift::of(Some(&stored), self.template);
        let altered = by_admission.is_in_data().then(|| {
            format!(
                "ConfigMap \"{name}\" is not stored as it is sent: a mutating webhook or admission policy {}. Exempt \
                 ConfigMaps with the label app.kubernetes.io/managed-by=owned-operator, or use spec.configMapRef.",
                by_admission.deed()
            )
        });
        let disputes = &mut *self.disputes.borrow_mut();
        disputes.repaired(&self.resource.key, self.revision(), drift, altered.clone(), Instant::now());
        Ok(altered.map_or_else(|| self.files(&stored), |message| conflict(message, true)))
    }

    fn files(&self, stored: &ConfigMap) -> Loaded {
        Loaded::Files { source: self.source.clone(), version: stored.resource_version().unwrap_or_default() }
    }

    fn revision(&self) -> Revision {
        (self.resource.uid().into(), self.resource.generation())
    }
}

fn conflict(message: String, retry: bool) -> Loaded {
    Loaded::Unavailable { reason: Reason::ConfigMapConflict, message, retry }
}

/// A quota, an admission policy, the size limit or a terminating namespace is for the user to see.
pub fn refused(error: ApiError, reason: Reason, what: &str) -> Result<Loaded, ApiError> {
    match error {
        ApiError::Refused { code: 400 | 403 | 413 | 422, message } => {
            Ok(Loaded::Unavailable { reason, message: format!("{what}: {message}"), retry: true })
        }
        other => Err(other),
    }
}
