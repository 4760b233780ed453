//! Deletes the files that a resource uploaded and nothing uses.
//!
//! The service can only list a whole cluster's files, so the process keeps track of a resource's own. It lists them only
//! when an upload may have gone unnoticed, as after a crash.

use std::collections::BTreeSet;

use tcaplus_planner::{Decision, ListedTable, Observed, Requeue};
use tcaplus_tencent::Error;

use super::{
    failure::retry_after,
    memory::Memory,
    ports::{Service, Since},
};

/// Says when to try again. `Ready` does not wait for that.
pub(super) async fn prune(
    service: &impl Service,
    memory: &Memory,
    decision: &mut Decision,
    observed: &Observed,
) -> Requeue {
    if !decision.may_prune() {
        return Requeue::No;
    }
    match delete(service, memory, decision, observed).await {
        Ok(true) => {
            decision.pruned();
            Requeue::No
        }
        Ok(false) => Requeue::Backoff,
        Err(error) => {
            let resource = decision.desired().name();
            tracing::warn!(
                resource,
                error = error.to_string(),
                "cannot remove unused schema files; will retry"
            );
            retry_after(&error)
        }
    }
}

/// Returns whether none is left.
async fn delete(
    service: &impl Service,
    memory: &Memory,
    decision: &mut Decision,
    observed: &Observed,
) -> Result<bool, Error> {
    let desired = decision.desired();
    if !memory.knows_all_files.get() {
        let signature = desired.signature();
        memory.add_files(&service.files(Since::Now, |name| name.starts_with(&signature)).await?);
        memory.knows_all_files.set(true);
    }
    // A copy goes only once a later one is there.
    let newest = decision.record().copy().map(|copy| copy.id);
    let mut files = Vec::from_iter(memory.files.borrow().iter().cloned());
    if files.iter().any(|file| desired.is_record_name(&file.name) && newest.is_some_and(|id| file.id > id)) {
        // Its upload went unnoticed. A new copy replaces both.
        decision.forget_copy();
        return Ok(false);
    }
    files.retain(|file| !desired.is_record_name(&file.name) || Some(file.id) < newest);

    let is_current = decision.batches().is_empty();
    let live = if is_current { used(&observed.live) } else { used(&service.live(usize::MAX).await?) };
    files.retain(|file| !live.contains(&file.id));
    if files.is_empty() {
        return Ok(true);
    }
    let binned = match observed.bin.as_ref().filter(|_| is_current) {
        Some(bin) => used(bin),
        None => used(&service.bin().await?),
    };
    files.retain(|file| !binned.contains(&file.id));

    let settled = service.delete_files(&files).await?;
    memory.files.borrow_mut().retain(|file| !settled.contains(&file.id));
    Ok(settled.len() == files.len())
}

fn used(tables: &[ListedTable]) -> BTreeSet<i64> {
    tables.iter().flat_map(|table| &table.files).map(|file| file.id).collect()
}
