//! Lets the groups of one cluster share a read.
//!
//! A shared call leaves only after the last of its members has asked, so nobody gets an answer that is older
//! than the question. It is one try for one page. If that fails in any way, each member reads for itself, so
//! one group's trouble is never another's.

use std::{
    collections::{BTreeSet, HashMap},
    sync::{Arc, Mutex, atomic::Ordering::Relaxed},
    time::Duration,
};

use ring::digest::{Context, SHA256};
use serde_json::Value;
use tokio::{
    sync::OnceCell,
    time::{Instant, sleep_until},
};

use crate::{
    BATCH, Group,
    limit::lock,
    paging::{Listed, Page},
};

/// While several groups read, this is the time from one call to the next. A group that is alone never waits.
const GATHERING: Duration = Duration::from_millis(300);

/// A cluster, as one set of credentials sees it. What was read in one scope must not be used in another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scope([u8; 32]);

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

#[derive(Default)]
pub(crate) struct Sharing(Mutex<HashMap<(Scope, &'static str), Stop>>);

/// Where the reads of one action gather.
struct Stop {
    last_left: Instant,
    last_group: String,
    boarding: Option<Boarding>,
}

struct Boarding {
    trip: Arc<Trip>,
    load: f64,
}

struct Trip {
    leaves: Instant,
    /// Each member's ids.
    members: Mutex<Vec<Vec<String>>>,
    reply: OnceCell<Option<Value>>,
}

impl Sharing {
    /// The call to take part in, or `None` to read alone and at once.
    fn board(
        &self,
        place: (Scope, &'static str),
        group: &str,
        ids: &[String],
        load: f64,
    ) -> Option<Arc<Trip>> {
        let (mut stops, now) = (lock(&self.0), Instant::now());
        let is_busy = |stop: &Stop| now < stop.last_left + GATHERING;
        let has_company =
            |stop: &&mut Stop| is_busy(stop) && (stop.boarding.is_some() || stop.last_group != group);
        let Some(stop) = stops.get_mut(&place).filter(has_company) else {
            stops.retain(|_, stop| is_busy(stop));
            stops.insert(place, Stop { last_left: now, last_group: group.to_owned(), boarding: None });
            return None;
        };
        let leaves = stop.last_left + GATHERING;
        stop.boarding.take_if(|full| full.load + load > 1.0);
        let boarding = stop.boarding.get_or_insert_with(|| Boarding {
            trip: Arc::new(Trip { leaves, members: Mutex::default(), reply: OnceCell::new() }),
            load: 0.0,
        });
        boarding.load += load;
        lock(&boarding.trip.members).push(ids.to_vec());
        Some(Arc::clone(&boarding.trip))
    }

    /// Takes no more members, and gives the ids of those that it has.
    fn close(&self, place: (Scope, &'static str), trip: &Arc<Trip>, group: &str) -> Vec<Vec<String>> {
        if let Some(stop) = lock(&self.0).get_mut(&place)
            && stop.boarding.take_if(|boarding| Arc::ptr_eq(&boarding.trip, trip)).is_some()
        {
            (stop.last_left, stop.last_group) = (Instant::now(), group.to_owned());
        }
        lock(&trip.members).clone()
    }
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
        let (place, group) = ((self.scope(), action), &self.location.table_group_id);
        let trip = self.shared.sharing.board(place, group, ids, load)?;
        // Whichever member comes first makes the call. If that one is dropped, the next takes over.
        let call = async || {
            sleep_until(trip.leaves).await;
            let members = self.shared.sharing.close(place, &trip, group);
            if members.len() == 1 {
                return None;
            }
            query[member] = Value::from_iter(BTreeSet::from_iter(members.concat()));
            (query["Offset"], query["Limit"]) = (0.into(), page_size.into());
            self.read_once(action, &query).await.ok()
        };
        let page: Page<T> =
            serde::Deserialize::deserialize(trip.reply.get_or_init(call).await.as_ref()?).ok()?;
        (page.items.len() == page.total).then_some(page.items)
    }
}
