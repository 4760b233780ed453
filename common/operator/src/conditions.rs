//! From a report to the next status. Pure.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use tcaplus_api::TcaplusStatus;
use tcaplus_sync::{Report, message, stored_time};

use crate::resource::Resource;

const MESSAGE_BYTES: usize = 2048;

/// `now` is used only for a condition that flips, so the same report always gives the same status.
pub(crate) fn status(report: Report, resource: &Resource, now: jiff::Timestamp) -> TcaplusStatus {
    let Report { mut status, reason, message, .. } = report;
    let (message, generation) = (message::fit(&message, MESSAGE_BYTES), resource.stored.generation);
    let now = stored_time(now);
    let condition = |type_: &str, holds: bool| {
        let value = if holds { "True" } else { "False" };
        let unchanged = resource.status.condition(type_).filter(|earlier| earlier.status == value);
        Condition {
            type_: type_.into(),
            status: value.into(),
            reason: reason.as_str().into(),
            message: message.clone(),
            observed_generation: Some(generation),
            last_transition_time: unchanged.map_or(&now, |earlier| &earlier.last_transition_time).clone(),
        }
    };
    let while_true = [("Reconciling", reason.is_reconciling()), ("Stalled", reason.is_stalled())];
    let others = (resource.status.conditions.iter())
        .filter(|other| other.type_ != "Ready" && while_true.iter().all(|(type_, _)| other.type_ != *type_));
    status.conditions = std::iter::once(condition("Ready", reason.is_ready()))
        .chain(while_true.iter().filter(|(_, holds)| *holds).map(|(type_, _)| condition(type_, true)))
        .chain(others.cloned())
        .collect();
    status.observed_generation = generation;
    status.table_count = Some(status.tables.len() as i64);
    status
}
