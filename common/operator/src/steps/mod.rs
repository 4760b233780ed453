//! One reconcile of one resource, as a list of steps. It is the same for both operators, and never asks which it is in.
//!
//! All I/O goes through [`Cluster`] and [`Service`], so the model test drives these very steps. A reconcile never waits
//! for the service's tasks. It records them and asks to be requeued, so a restart carries on from the same place.

mod failure;
mod memory;
mod observe;
mod ports;
mod prune;
mod send;
mod tables;

use std::sync::Arc;

use tcaplus_api::{RECYCLE_FINALIZER, Reason, Tcaplus, TcaplusStatus};
use tcaplus_planner::{
    Acceptance, Desired, Record, Refusal, Report, Requeue, Turn, Unreadable, carried_over, check_pin,
    check_table_count, check_windows, deletion_has_work, left_behind,
};
use tcaplus_runtime::api_server::ApiError;
use tcaplus_schema::Compiled;

pub use self::{
    failure::Failure,
    memory::Memory,
    ports::{Cluster, Lookup, Service, Since, Uploaded},
};
use crate::{source::Source, strategy::Loaded};

/// Takes the resource one step towards its spec. `check_drift` makes it look at the database even if spec and files
/// are unchanged.
///
/// # Errors
///
/// The API server failed, or the resource has changed meanwhile. Any other trouble goes into status.
pub async fn reconcile(cluster: &mut impl Cluster, check_drift: bool) -> Result<Requeue, ApiError> {
    let resource = cluster.resource();
    if resource.metadata.deletion_timestamp.is_some() {
        return finalize(cluster).await;
    }
    if !resource.spec.is_suspended() {
        cluster.set_finalizer(recycles(cluster.resource())).await?;
    }
    let (record, mut status) = match open(cluster) {
        Ok(opened) => opened,
        Err(cause) => return write(cluster, unreadable(cluster.resource(), cause)).await,
    };

    let (source, is_written) = match cluster.load().await? {
        Loaded::Files { source, .. } => (source, true),
        Loaded::Unwritten(source) => (source, false),
        Loaded::Unavailable { reason, message, retry } => {
            let requeue = if retry { Requeue::Backoff } else { Requeue::No };
            return write(cluster, Report::new(status, reason, message).then(requeue)).await;
        }
    };
    if is_written && !check_drift && is_applied(cluster.resource(), &record, &source) {
        return Ok(Requeue::No);
    }
    if !source.is_compiled() && cluster.offload().is_crowded(source.size()) {
        return Ok(Requeue::Poll);
    }
    status.source_digest = Some(source.digest().into());

    let applied = async {
        let mut report = match admit(cluster, &source).await {
            Err(Refusal { reason, message }) => Report::new(status.clone(), reason, message),
            Ok(files) if cluster.resource().spec.target.is_none() => {
                accept(cluster, (files, &source), record, status.clone()).await?
            }
            Ok(files) => {
                let desired = desired(cluster.resource(), files, &source);
                tables::sync(cluster, desired, record, status.clone(), (source.size(), check_drift)).await?
            }
        };
        if !is_written && report.reason.is_ready() {
            report = Report::paused(report.status, &Turn::Go);
        }
        write(cluster, report).await
    };
    match applied.await {
        Err(error) if error.is_too_large() => report_too_large(cluster, &source).await,
        written => written,
    }
}

/// The record, with what this process knows of its calls and could not yet store; and the status to go on from.
fn open(cluster: &impl Cluster) -> Result<(Record, TcaplusStatus), Unreadable> {
    let resource = cluster.resource();
    let record = Record::of(resource)?;
    let status = carried_over(resource, &record);
    match resource.spec.target.as_ref().and_then(|_| cluster.memory().settled(&record)) {
        Some(text) => Ok((Record::decode(&text)?, TcaplusStatus { record: Some(text), ..status })),
        None => Ok((record, status)),
    }
}

fn is_applied(resource: &Tcaplus, record: &Record, source: &Source) -> bool {
    resource.status.as_ref().is_some_and(|status| {
        is_about(resource, source.digest())
            && status.ready().is_some_and(|ready| ready.reason == Reason::Applied.as_str())
            && status.record.is_some()
            && !record.has_leftovers()
    })
}

/// Whether status describes the present spec, and the files with this digest.
fn is_about(Tcaplus { metadata, status, .. }: &Tcaplus, digest: &str) -> bool {
    let status = status.as_ref().filter(|status| Some(status.observed_generation) == metadata.generation);
    status.is_some_and(|status| status.source_digest.as_deref() == Some(digest))
}

fn desired(resource: &Tcaplus, files: Arc<Compiled>, source: &Source) -> Desired {
    Desired::new(resource, Some((files, source.digest()))).caused_by(source.change_cause())
}

/// Checks the windows and the pin, and compiles.
async fn admit(cluster: &impl Cluster, source: &Source) -> Result<Arc<Compiled>, Refusal> {
    let spec = &cluster.resource().spec;
    check_windows(&spec.windows)?;
    check_pin(spec.pin().as_deref(), source.digest())?;
    let files = source.compile(cluster.offload()).await.clone();
    let files = files.map_err(|message| Refusal { reason: Reason::InvalidSchema, message })?;
    spec.target.as_ref().map_or(Ok(()), |_| check_table_count(&files.schema))?;
    Ok(files)
}

/// Without a target, to apply files is to record them.
async fn accept(
    cluster: &impl Cluster,
    (files, source): (Arc<Compiled>, &Source),
    record: Record,
    status: TcaplusStatus,
) -> Result<Report, ApiError> {
    let bytes = source.size().max(status.record.as_ref().map_or(0, String::len));
    let desired = desired(cluster.resource(), files.clone(), source);
    let acceptance = cluster.offload().run(bytes, move || Acceptance::new(desired, files, record)).await;
    let around =
        tables::ask_around(cluster, source.digest(), || acceptance.has_loss(), || acceptance.proposal())
            .await?;
    let now = cluster.now();
    Ok(cluster.offload().run(bytes, move || acceptance.finish(around, status, now)).await)
}

/// A deleted resource's ConfigMap is left to the garbage collector, and its tables stay unless their loss is approved.
async fn finalize(cluster: &mut impl Cluster) -> Result<Requeue, ApiError> {
    let resource = cluster.resource();
    let has = |finalizer: &str| resource.metadata.finalizers.iter().flatten().any(|it| it == finalizer);
    let mut warning = None;
    if has(RECYCLE_FINALIZER) && !has("orphan") && recycles(resource) {
        let desired = Desired::new(resource, None);
        warning = match open(cluster) {
            Ok((record, status)) if deletion_has_work(&desired, &record) => {
                let mut report = tables::sync(cluster, desired, record, status, (0, false)).await?;
                if report.reason != Reason::Applied {
                    report.message = format!(
                        "Deletion waits for the tables to reach the recycle bin. {} To finish without recycling, set \
                         spec.target.deletionPolicy to Retain.",
                        report.message
                    );
                    return write(cluster, report).await;
                }
                left_behind(&report.status)
            }
            // With no record to go by, no deletion is approved.
            _ => resource.status.as_ref().and_then(left_behind),
        };
    }
    cluster.set_finalizer(false).await?;
    warning.iter().for_each(|warning| cluster.warn_of_tables(warning));
    Ok(Requeue::No)
}

fn recycles(resource: &Tcaplus) -> bool {
    resource.spec.target.as_ref().is_some_and(|target| target.deletion_policy.recycles())
}

/// Any change might be unsafe, so status stays as it is but for its conditions.
fn unreadable(resource: &Tcaplus, cause: Unreadable) -> Report {
    let advice = match (cause, &resource.spec.target) {
        (Unreadable::Newer, _) => "Run the release that wrote it.",
        (_, Some(_)) => "Remove status, and the record is read back from its copy in TcaplusDB.",
        (_, None) => "Restore status; or remove all of it, to start from the present files.",
    };
    let status = TcaplusStatus { plan: None, ..resource.status.clone().unwrap_or_default() };
    Report::new(
        status,
        Reason::IncompatibleChange,
        format!("No change is made, since status.record {cause}. {advice}"),
    )
}

/// etcd limits the size of the whole object, so what is in force stays, and only the conditions change.
async fn report_too_large(cluster: &mut impl Cluster, source: &Source) -> Result<Requeue, ApiError> {
    let spec = serde_json::to_string(&cluster.resource().spec)?;
    let message = format!(
        "The resource would be too large for etcd with the status of these files: its spec alone is stored as {} KiB, \
         where each '<', '>' and '&' takes six bytes. Split the tables among several resources, or move the files to a \
         ConfigMap and use configMapRef.",
        (spec.len() + 5 * spec.matches(['<', '>', '&']).count()) >> 10
    );
    let status =
        open(cluster).map_or_else(|_| cluster.resource().status.clone().unwrap_or_default(), |it| it.1);
    let status = TcaplusStatus { source_digest: Some(source.digest().into()), ..status };
    let mut report = Report::new(status, Reason::InvalidSchema, message);
    match write(cluster, report.clone()).await {
        // The list of tables is only for show, and can make room.
        Err(error) if error.is_too_large() => report.status.tables.clear(),
        written => return written,
    }
    write(cluster, report).await
}

/// Writes status if it differs.
async fn write(cluster: &mut impl Cluster, report: Report) -> Result<Requeue, ApiError> {
    let now = cluster.now();
    let requeue = report.next_look(cluster.resource(), now);
    let status = report.into_status(cluster.resource(), now);
    if Some(&status) != cluster.resource().status.as_ref() {
        cluster.write_status(status).await?;
        if cluster.resource().spec.target.is_some() {
            cluster.memory().stored();
        }
    }
    Ok(requeue)
}
