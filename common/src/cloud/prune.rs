//! Deletes the files that a resource uploaded and no table uses.

use std::collections::HashSet;

use tcaplus_api::Reason;
use tcaplus_sync::{Report, Requeue};
use tcaplus_tencent::{Error, Group};

use super::failure::retry_after;
use crate::key::Key;

/// A failure changes only when the report asks to be requeued: `Ready` does not wait for this.
pub(super) async fn unused_files(group: &Group, prefix: &str, report: &mut Report, resource: &Key) {
    let retry = match delete(group, prefix).await {
        Ok(true) => {
            // A table that is being retried uploads again, and that is not recorded.
            report.status.leftover_files = report.reason != Reason::Applied;
            return;
        }
        Ok(false) => Requeue::Backoff,
        Err(error) => {
            tracing::warn!(%resource, error = error.to_string(), "cannot remove unused schema files; will retry");
            retry_after(&error)
        }
    };
    if report.requeue == Requeue::No {
        report.requeue = retry;
    }
}

/// Returns whether none is left.
async fn delete(group: &Group, prefix: &str) -> Result<bool, Error> {
    let mut files = group.files().await?;
    files.retain(|file| file.name.starts_with(prefix));
    let tables = [group.tables().await?, group.recycled_tables().await?].concat();
    let used: HashSet<_> = tables.iter().flat_map(|table| &table.file_ids).collect();
    files.retain(|file| !used.contains(&file.id));

    let kept = group.delete_files(&files).await?;
    // A file that the service keeps for a reason of its own, such as use in another group, is not a leftover.
    Ok(!kept.iter().any(|(_, fault)| fault.as_ref().is_some_and(|fault| fault.is_transient())))
}
