//! Faults of the cluster that a reconcile reports beside its own verdict.

use std::collections::BTreeSet;

use tcaplus_api::{Reason, TcaplusStatus};
use tcaplus_runtime::api_server::ApiError;
use tcaplus_sync::{Report, Requeue, message, status::FirstSeen};

use super::{Outcome, Reconciler};
use crate::{conditions, resource::Resource, strategy::Strategy};

impl<S: Strategy> Reconciler<S> {
    /// Warns of a repair that the strategy has put off, and sees that it is tried again.
    pub(super) fn follow_up_repair(&self, resource: &Resource, outcome: Option<&mut Outcome>) {
        let Some(unrepaired) = self.strategy.take_unrepaired(&resource.key) else { return };
        if unrepaired.is_news {
            tracing::warn!(resource = %resource.key, warning = unrepaired.message, "repairs are being undone");
            self.events.publish_later(resource, Reason::ConfigMapConflict, &unrepaired.message);
        }
        if let Some(outcome) = outcome.filter(|outcome| outcome.requeue == Requeue::No) {
            outcome.requeue = Requeue::Backoff;
        }
    }

    /// A status was refused for fields that the CRD lacks, so nothing that it would have recorded was done.
    /// Only the conditions change.
    pub(super) async fn report_outdated_crd<'a>(
        &self,
        resource: &mut Resource,
        fields: impl Iterator<Item = &'a str>,
    ) -> Result<Outcome, ApiError> {
        let without_index = |field: &str| field.replace(|c: char| c.is_ascii_digit() || "[]".contains(c), "");
        let message = format!(
            "The Tcaplus CRD is older than this operator, and cannot store {}. No change is made until you apply the \
             CRD: {} crd | kubectl apply -f -",
            message::list(BTreeSet::from_iter(fields.map(without_index))),
            S::NAME
        );
        let stored = &resource.status;
        let report =
            Report::new(TcaplusStatus { plan: None, ..stored.clone() }, Reason::CrdOutdated, &message);
        let mut status = conditions::status(report, resource, jiff::Timestamp::now());
        // A status of 0.1 tells by its Ready condition and its generation what it owns and has approved, so those stay.
        if stored.ready().is_some() && FirstSeen::is_needed(stored, &resource.spec) {
            let stalled = status.condition("Stalled").cloned();
            status = stored.clone();
            status.conditions.retain(|condition| !matches!(&*condition.type_, "Stalled" | "Reconciling"));
            status.conditions.extend(stalled);
        }
        if status != *stored {
            resource.write_status(&self.api, status).await?;
            tracing::error!(resource = %resource.key, error = message, "the CRD is outdated");
            self.events.publish_later(resource, Reason::CrdOutdated, &message);
        }
        Ok(Outcome::only(Requeue::Backoff))
    }
}
