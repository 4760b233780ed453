//! `spec.target.tableGroupName`. A missing group reads as an empty one, and is created only on the way to its first
//! table, so whatever holds the tables back holds the group back too.

use tcaplus_api::Reason;
use tcaplus_sync::{Desired, Report};
use tcaplus_tencent::{Error, Group, Table};

use super::{Tables, failure::Failure};

/// The name to create the group under, if it is missing. One that is missing and has no name, or that has another
/// name, is an error.
pub(super) async fn to_create(
    group: &Group,
    desired: &Desired,
    live: &[Table],
) -> Result<Option<String>, Error> {
    match &desired.target.table_group_name {
        None if live.is_empty() => group.name().await.map(|_| None),
        None => Ok(None),
        Some(name) if live.first().is_some_and(|table| table.group_name == *name) => Ok(None),
        Some(name) => match group.check_name(name).await {
            Err(Error::GroupNotFound(_)) if live.is_empty() => Ok(Some(name.clone())),
            checked => checked.map(|()| None),
        },
    }
}

impl Tables<'_> {
    /// Files that declare no table are applied only once the group is there.
    pub(super) async fn create_empty_group(
        &mut self,
        group: &Group,
        name: &str,
        desired: &Desired,
        report: Report,
    ) -> Result<Report, Failure> {
        if report.reason != Reason::Applied || desired.files.is_none() {
            return Ok(report);
        }
        if let Some(pause) = &desired.pause {
            return Ok(Report::paused(self.status.clone(), pause));
        }
        // This changes nothing, and stops a reconcile that went by a stale spec.
        self.resource.write_status(self.api, self.resource.status.clone()).await?;
        group.ensure(name).await?;
        Ok(report)
    }
}
