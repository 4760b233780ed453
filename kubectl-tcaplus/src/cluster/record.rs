//! The writes that put an approval into a resource.

use std::{
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use kube::ResourceExt;
use serde_json::json;
use tcaplus_api::Tcaplus;

use super::{
    session::{Conflict, FIELD_MANAGER, Forbidden, Session},
    state,
};

const PATIENCE: Duration = Duration::from_secs(60);
const PAUSE: Duration = Duration::from_millis(200);

/// Writes nothing if the resource is no longer the one that was shown.
pub fn approval(session: &Session, shown: &Tcaplus, id: &str) -> Result<()> {
    let set = |resource: &Tcaplus, id: Option<&str>| {
        ensure_same_files(session, resource)?;
        session.patch(resource, json!({ "spec": { "approvedPlan": id } }))
    };
    let approved = if state::is_spent(shown, id) {
        let cleared = set(shown, None)?;
        let generation = cleared.metadata.generation;
        let again = until(session, cleared, |latest| {
            ensure!(latest.metadata.generation == generation && latest.uid() == shown.uid(), Stale);
            if !state::is_current(latest) || state::is_spent(latest, id) {
                return Ok(None);
            }
            ensure!(state::plan(latest) == state::plan(shown), Stale);
            set(latest, Some(id)).map(Some)
        });
        again.context("its spent approval is cleared, and the new one is not set")?
    } else {
        set(shown, Some(id))?
    };
    until(session, approved, |latest| disown(session, latest).map(Some))
        .context("it is approved, but a server-side apply of spec.approvedPlan will need --force-conflicts")
}

#[derive(Debug, thiserror::Error)]
#[error("its spec or its plan has changed; run the command again")]
struct Stale;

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
fn disown(session: &Session, resource: &Tcaplus) -> Result<()> {
    let others =
        resource.managed_fields().iter().filter(|entry| entry.manager.as_deref() != Some(FIELD_MANAGER));
    session.patch(resource, json!({ "metadata": { "managedFields": Vec::from_iter(others) } })).map(drop)
}

/// Tries on ever later versions. The operator writes status meanwhile, so a conflict is no failure.
fn until<T>(
    session: &Session,
    mut latest: Tcaplus,
    attempt: impl Fn(&Tcaplus) -> Result<Option<T>>,
) -> Result<T> {
    let started = Instant::now();
    loop {
        match attempt(&latest) {
            Ok(Some(done)) => return Ok(done),
            Err(error) if !error.is::<Conflict>() => return Err(error),
            _ if started.elapsed() > PATIENCE => {
                bail!("gave up after {PATIENCE:?}; check that the operator runs, and run the command again")
            }
            Ok(None) => thread::sleep(PAUSE),
            Err(_) => {}
        }
        latest = session.get(&latest.name_any())?;
    }
}
