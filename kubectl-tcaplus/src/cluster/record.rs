//! The writes that put an approval into a resource.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use kube::ResourceExt;
use serde_json::json;
use tcaplus_api::Tcaplus;

use super::session::{Conflict, FIELD_MANAGER, Forbidden, Session};

const PATIENCE: Duration = Duration::from_secs(60);

/// Writes nothing if the resource is no longer the one that was shown.
pub fn approval(session: &Session, shown: &Tcaplus, id: &str) -> Result<()> {
    ensure_same_files(session, shown)?;
    let approved = session.patch(shown, json!({ "spec": { "approvedPlan": id } }))?;
    disown(session, approved)
        .context("it is approved, but a server-side apply of spec.approvedPlan will need --force-conflicts")
}

/// An edit of an external ConfigMap leaves the resource as it is. With other files, the same id may remove what
/// `Keep` would keep.
fn ensure_same_files(session: &Session, resource: &Tcaplus) -> Result<()> {
    let (Some(config_map), Some(status)) = (&resource.spec.config_map_ref, &resource.status) else {
        return Ok(());
    };
    match session.digest(&resource.namespace().unwrap_or_default(), &config_map.name) {
        Ok(now) if now == status.source_digest => Ok(()),
        Ok(_) => bail!("external-operator has not seen what the ConfigMap holds now; run the command again"),
        // The rights on the resource are enough to approve.
        Err(error) if error.is::<Forbidden>() => Ok(()),
        Err(error) => Err(error),
    }
}

/// A field that nobody manages is no conflict for a deploy that comes to set it.
fn disown(session: &Session, mut latest: Tcaplus) -> Result<()> {
    let started = Instant::now();
    loop {
        let others =
            latest.managed_fields().iter().filter(|entry| entry.manager.as_deref() != Some(FIELD_MANAGER));
        match session.patch(&latest, json!({ "metadata": { "managedFields": Vec::from_iter(others) } })) {
            // The operator writes status meanwhile.
            Err(error) if error.is::<Conflict>() && started.elapsed() < PATIENCE => {}
            result => return result.map(drop),
        }
        latest = session.get(&latest.name_any())?;
    }
}
