//! Gathers those who ask the same at the same time. What they share always begins after the last of them has asked.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use serde_json::Value;
use tokio::{sync::OnceCell, time::Instant};

use crate::rate_limit::lock;

/// While several groups read, this is the time from one call to the next. A group that is alone never waits.
const GATHERING: Duration = Duration::from_millis(200);
/// For this long after a call, another group with the same question expects company.
const BUSY_FOR: Duration = Duration::from_secs(3);

/// A cluster, as one set of credentials sees it. What was read in one scope must not be used in another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scope(pub(crate) [u8; 32]);

#[derive(Default)]
pub(crate) struct Gathering(Mutex<HashMap<Question, Stop>>);

/// An action, and its request without the members' ids.
pub(crate) type Question = (Scope, &'static str, String);

/// Where the reads with one question gather.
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
    pub fn board(&self, question: &Question, group: &str, ids: &[String], load: f64) -> Option<Arc<Trip>> {
        let (mut stops, now) = (lock(&self.0), Instant::now());
        let is_busy = |stop: &Stop| {
            let is_awaited = |boarding: &Boarding| Arc::strong_count(&boarding.trip) > 1;
            now < stop.last_left + BUSY_FOR || stop.boarding.as_ref().is_some_and(is_awaited)
        };
        let has_company =
            |stop: &&mut Stop| is_busy(stop) && (stop.boarding.is_some() || stop.last_group != group);
        let Some(stop) = stops.get_mut(question).filter(has_company) else {
            stops.retain(|_, stop| is_busy(stop));
            stops.insert(
                question.clone(),
                Stop { last_left: now, last_group: group.to_owned(), boarding: None },
            );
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
    pub fn close(&self, question: &Question, trip: &Arc<Trip>, group: &str) -> Vec<Vec<String>> {
        if let Some(stop) = lock(&self.0).get_mut(question)
            && stop.boarding.take_if(|boarding| Arc::ptr_eq(&boarding.trip, trip)).is_some()
        {
            (stop.last_left, stop.last_group) = (Instant::now(), group.to_owned());
        }
        lock(&trip.members).clone()
    }
}
