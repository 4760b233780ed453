//! Gathers those who ask the same at the same time. What they share always begins after the last of them has asked.

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex, Weak,
        atomic::{AtomicU64, Ordering::SeqCst},
    },
    time::Duration,
};

use serde_json::Value;
use tokio::{sync::OnceCell, time::Instant};

use crate::rate_limit::lock;

/// While several groups read, this is the time from one call to the next. A group that is alone never waits.
const GATHERING: Duration = Duration::from_millis(300);

/// A cluster, as one set of credentials sees it. What was read in one scope must not be used in another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scope(pub(crate) [u8; 32]);

#[derive(Default)]
pub(crate) struct Gathering(Mutex<HashMap<(Scope, &'static str), Stop>>);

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

pub(crate) struct Trip {
    pub leaves: Instant,
    /// Each member's ids.
    members: Mutex<Vec<Vec<String>>>,
    pub reply: OnceCell<Option<Value>>,
}

impl Gathering {
    /// The call to take part in, or `None` to read alone and at once.
    pub fn board(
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
    pub fn close(&self, place: (Scope, &'static str), trip: &Arc<Trip>, group: &str) -> Vec<Vec<String>> {
        if let Some(stop) = lock(&self.0).get_mut(&place)
            && stop.boarding.take_if(|boarding| Arc::ptr_eq(&boarding.trip, trip)).is_some()
        {
            (stop.last_left, stop.last_group) = (Instant::now(), group.to_owned());
        }
        lock(&trip.members).clone()
    }
}

/// A long read that each scope makes one at a time. All who asked during one share the next.
pub(crate) struct Turns<T>(Mutex<HashMap<Scope, Weak<Turn<T>>>>);

struct Turn<T> {
    begun: AtomicU64,
    /// The last answer, and how many reads had begun before it. Locked during a read.
    last: tokio::sync::Mutex<Option<(u64, T)>>,
}

impl<T: Clone> Turns<T> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    /// If the caller that reads is dropped, the next takes over.
    pub async fn share(&self, scope: Scope, read: impl Future<Output = T>) -> T {
        let turn = self.of(scope);
        let too_early = turn.begun.load(SeqCst);
        let mut last = turn.last.lock().await;
        if let Some((_, answer)) = last.as_ref().filter(|(earlier, _)| *earlier >= too_early) {
            return answer.clone();
        }
        let earlier = turn.begun.fetch_add(1, SeqCst);
        last.insert((earlier, read.await)).1.clone()
    }

    fn of(&self, scope: Scope) -> Arc<Turn<T>> {
        let mut turns = lock(&self.0);
        turns.get(&scope).and_then(Weak::upgrade).unwrap_or_else(|| {
            turns.retain(|_, turn| turn.strong_count() > 0);
            let turn = Arc::new(Turn { begun: 0.into(), last: None.into() });
            turns.insert(scope, Arc::downgrade(&turn));
            turn
        })
    }
}
