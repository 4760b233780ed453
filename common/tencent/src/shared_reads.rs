//! Lets the groups of one cluster share a read.
//!
//! A shared call leaves only after the last of its members has asked, so nobody gets an answer that is older
//! than the question. It is one try for one page. If that fails in any way, each member reads for itself, so
//! one group's trouble is never another's.

use std::{collections::BTreeSet, sync::atomic::Ordering::Relaxed};

use ring::digest::{Context, SHA256};
use serde_json::Value;
use tokio::time::sleep_until;

use crate::{
    BATCH, Group, Scope,
    paging::{Listed, Page},
};

/// One group's part in a listing that selects by a list of ids.
pub(crate) struct Ask<'a> {
    pub action: &'static str,
    /// The request, without that list.
    pub query: Value,
    /// The name of the list.
    pub member: &'static str,
    pub ids: &'a [String],
    /// How many items to expect.
    pub items: usize,
    /// How much of the largest reply that should be asked for they take, from 0 to 1.
    pub bulk: f64,
}

impl Group {
    /// What this group shares with others: its cluster and its credentials.
    pub fn scope(&self) -> Scope {
        let mut hash = Context::new(&SHA256);
        let ([id, key, token], location) = (self.credentials.proof(), &self.location);
        for part in [id, key, token, &location.region, &location.cluster_id] {
            hash.update(&part.len().to_le_bytes());
            hash.update(part.as_bytes());
        }
        Scope(hash.finish().as_ref().try_into().expect("SHA-256 has 32 bytes"))
    }

    /// The items of a call that was shared with other groups, theirs among them. `None` means: read alone.
    pub(crate) async fn read_shared<T: Listed>(&self, ask: Ask<'_>) -> Option<Vec<T>> {
        let Ask { action, mut query, member, ids, items, bulk } = ask;
        let page_size = self.shared.page_size.load(Relaxed);
        let load = bulk.max(ids.len() as f64 / BATCH as f64).max(items as f64 / page_size as f64);
        if load > 0.5 {
            return None;
        }
        let (question, group) = ((self.scope(), action, query.to_string()), &self.location.table_group_id);
        let trip = self.shared.gathering.board(&question, group, ids, load)?;
        // Whichever member comes first makes the call. If that one is dropped, the next takes over.
        let call = async || {
            sleep_until(trip.leaves).await;
            // Others may still join while the call waits for the rate limit.
            let admission = self.admit(action).await;
            let members = self.shared.gathering.close(&question, &trip, group);
            query[member] = Value::from_iter(BTreeSet::from_iter(members.concat()));
            (query["Offset"], query["Limit"]) = (0.into(), page_size.into());
            self.read_once(admission, &query).await.ok()
        };
        let page: Page<T> =
            serde::Deserialize::deserialize(trip.reply.get_or_init(call).await.as_ref()?).ok()?;
        (page.items.len() == page.total).then_some(page.items)
    }
}
